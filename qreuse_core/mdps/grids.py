"""What gridworlds and lakes share. A cell's state is row × width + column."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from qreuse_core.mdps.model import DIRECTIONS, Integers

MOVES = "left", "down", "right", "up"


def tile_array(rows: Sequence[str]) -> NDArray[np.bytes_]:
    """[rows, columns]."""
    return np.frombuffer("".join(rows).encode(), dtype="S1").reshape(len(rows), -1)


def neighbours(height: int, width: int) -> Integers:
    """[S, 4]: the cell in each direction, or the cell itself at an edge."""
    down, right = np.array([DIRECTIONS[move] for move in MOVES]).T
    rows = np.clip(np.arange(height).reshape(-1, 1, 1) + down, 0, height - 1)
    columns = np.clip(np.arange(width).reshape(-1, 1) + right, 0, width - 1)
    cells: Integers = (rows * width + columns).reshape(-1, len(MOVES))
    return cells
