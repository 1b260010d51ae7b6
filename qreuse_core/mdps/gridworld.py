"""Gridworlds. A cell's state is row × width + column, and walls are states too."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from qreuse_core.mdps.assembly import Tables, fan_out
from qreuse_core.mdps.listing import note_on_absorbing
from qreuse_core.mdps.model import DIRECTIONS, Integers, Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import Gridworld

_FOREIGN_TILE = re.compile("[^.#SGX]")
MOVES = "left", "down", "right", "up"


def outline(spec: Gridworld) -> Outline:
    rows = _rows(spec)
    if spec.start is None and not any("S" in row for row in rows):
        raise invalid("mark a start cell with S, or give `start`", "layout")
    if set("".join(rows)) == {"#"}:
        raise invalid("every cell is a wall; leave one free", "layout")
    states = len(rows) * len(rows[0]) + spec.terminal_goal
    return Outline(
        spec.steps,
        states,
        actions=4,
        nonzeros=states * 4 * (4 if spec.slip else 1),
        absorbing=spec.terminal_goal,
        most_successors=4,
        tiles=rows,
        action_names=MOVES,
        notes=(note_on_absorbing(states - 1),) if spec.terminal_goal else (),
    )


def tables(spec: Gridworld) -> Tables:
    grid = tile_array(_rows(spec))
    tiles, aimed_at = grid.ravel(), _neighbours(*grid.shape)
    states = np.arange(tiles.size).reshape(-1, 1)
    stays = (tiles[aimed_at] == b"#") | np.isin(tiles[states], [b"#", b"X"])
    arrivals = np.where(stays, states, aimed_at)
    paid = (tiles == b"G")[arrivals]
    if spec.terminal_goal:
        end, on_goal = tiles.size, tiles[states] == b"G"
        arrivals = np.vstack([np.where(paid | on_goal, end, arrivals), [end] * 4])
        paid = np.vstack([paid & ~on_goal, [False] * 4])

    # By state, action and the move that happens. Without slip, only the intended one does.
    moves = np.tile(np.arange(4), (4, 1)) if spec.slip else np.arange(4).reshape(4, 1)
    intended = moves == np.arange(4).reshape(4, 1)
    probabilities = np.where(intended, 1 - spec.slip, spec.slip / 3)
    rewards = (paid[:, moves] * probabilities).sum(axis=-1).clip(max=1)
    return fan_out(arrivals[:, moves], probabilities, rewards)._replace(
        start=(tiles == b"S").astype(np.float64),
        places=tiles != b"#",
        outcome_rewards=paid[:, moves].ravel(),
    )


def _rows(spec: Gridworld) -> tuple[str, ...]:
    """The layout in our alphabet."""
    legend = {ord(theirs): ours for theirs, ours in (spec.legend or {}).items()}
    rows = tuple(row.translate(legend) for row in spec.layout)
    for number, row in enumerate(rows):
        if foreign := _FOREIGN_TILE.search(row):
            # YAML joins the lines of unmarked text with spaces.
            joined = foreign[0] == " " and len(rows) == 1
            advice = "in YAML, write `layout: |` above the lines; otherwise " * joined
            raise invalid(
                f"{foreign[0]!r} is none of . free, # wall, S start, G goal and X trap; "
                f"{advice}say which it stands for in `legend`",
                "layout",
                number,
            )
    return rows


def tile_array(rows: Sequence[str]) -> NDArray[np.bytes_]:
    """[rows, columns]."""
    return np.frombuffer("".join(rows).encode(), dtype="S1").reshape(len(rows), -1)


def _neighbours(height: int, width: int) -> Integers:
    """[S, 4]: the cell in each direction, or the cell itself at an edge."""
    down, right = np.array([DIRECTIONS[move] for move in MOVES]).T
    rows = np.clip(np.arange(height).reshape(-1, 1, 1) + down, 0, height - 1)
    columns = np.clip(np.arange(width).reshape(-1, 1) + right, 0, width - 1)
    cells: Integers = (rows * width + columns).reshape(-1, len(MOVES))
    return cells
