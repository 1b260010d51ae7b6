"""How kernels are compiled and cached.

Kernels release the GIL, so threads run them in parallel. They allocate nothing, which lets numba
leave out reference counting; with it, passing a tuple of arrays costs more than a step of learning.
There is no fast-math, so a result does not depend on how a loop was vectorised.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_numba: Any = numba
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

# In a kernel, `int` leaves an unsigned number unsigned, and sums with signed ones become floats.
signed = cast(Callable[[Any], int], np.int64)
# An unsigned index is not tested for being negative, which in a hot loop is much of the work.
unsigned = cast(Callable[[Any], int], np.uint64)


def _cache_folder() -> Path:
    """A folder for this very source: numba does not notice when a callee's file changes."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    folder = Path(_numba.config.CACHE_DIR or user_cache_path("qreuse")) / digest[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


_CACHE = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    users_folder, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(_CACHE)
    try:
        return cast(Function, _numba.njit(function, cache=os.access(_CACHE, os.W_OK), **_OPTIONS))
    finally:
        _numba.config.CACHE_DIR = users_folder


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, _numba.njit(function, forceinline=True, **_OPTIONS))


def template(function: Function) -> Function:
    """Like `inline`, for a function that takes another, which would otherwise defeat the cache."""
    return cast(Function, _numba.njit(function, inline="always", **_OPTIONS))


@inline
def smaller(one: float, other: float) -> float:
    """One instruction, where `min` spends several on NaN."""
    return one if one < other else other


@inline
def larger(one: float, other: float) -> float:
    return one if one > other else other
