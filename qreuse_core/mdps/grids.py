"""What gridworlds and lakes share. A cell's state is row × width + column."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from qreuse_core.mdps import notes
from qreuse_core.mdps.model import DIRECTIONS, Flags, Integers
from qreuse_core.specs.mdp_parts import Start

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


def goal_notes(rows: Sequence[str], start: Start | None, horizon: int) -> tuple[str, ...]:
    """Say so if no goal can be reached, in a grid where only goals pay."""
    if not any("G" in row for row in rows):
        return (notes.NO_GOAL,)
    tiles = tile_array(rows)
    goals, open_cells = tiles == b"G", (tiles != b"#") & (tiles != b"X")
    starts = (tiles == b"S") if start is None else _possible(start, tiles.size).reshape(tiles.shape)
    steps = min(horizon, tiles.size)
    reached = binary_dilation(starts & open_cells, iterations=steps, mask=open_cells)
    return () if (reached & goals).any() else (notes.OUT_OF_REACH,)


def _possible(start: Start, states: int) -> Flags:
    """A start that does not fit counts as anywhere. It is refused later."""
    if isinstance(start, list) and len(start) == states:
        return np.array(start) > 0
    if isinstance(start, int):
        possible: Flags = np.arange(states) == start
        return possible
    return np.ones(states, dtype=np.bool_)
