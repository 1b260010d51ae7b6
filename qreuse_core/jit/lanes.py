"""Floats that a kernel treats as one value, and that the processor holds in vector registers.

A plain loop over them would be vectorised too, but would spend more time on getting started than on
the arithmetic. Their number, the *width*, is part of their array's type, so a kernel is compiled
for each width that it meets.

Each function is written twice: here in NumPy, which says what it means and serves when kernels are
not compiled, and in `vectors`. Lanes also add and multiply, and round as single floats do.
"""

import numpy as np
from numpy.typing import NDArray

Lanes = NDArray[np.float64]
LanesArray = NDArray[np.void]

_CACHE_LINE = 64


def lanes_array(length: int, width: int) -> LanesArray:
    """It begins at a cache line, so that no vector straddles two."""
    room = np.zeros(length * width + _CACHE_LINE // 8)
    skipped = -room.ctypes.data % _CACHE_LINE // 8
    return room[skipped : skipped + length * width].view([("lanes", np.float64, (width,))])


def spread(like: LanesArray, value: float) -> Lanes:
    return np.full(like.dtype["lanes"].shape, value)


def load(array: LanesArray, index: int) -> Lanes:
    return np.array(array["lanes"][index])


def store(array: LanesArray, index: int, lanes: Lanes) -> Lanes:
    array["lanes"][index] = lanes
    return lanes


def replace_first(lanes: Lanes, count: int, value: float) -> Lanes:
    return np.where(np.arange(len(lanes)) < count, value, lanes)
