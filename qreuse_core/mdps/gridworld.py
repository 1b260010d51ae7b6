"""Gridworlds. Walls are states too, so that grids of one shape share their indices."""

import re

import numpy as np

from qreuse_core.mdps import grids, notes
from qreuse_core.mdps.assembly import Tables, fan_out
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import Gridworld

_FOREIGN_TILE = re.compile("[^.#SGX]")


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
        action_names=grids.MOVES,
        notes=(notes.on_absorbing(states - 1),) if spec.terminal_goal else (),
    )


def tables(spec: Gridworld) -> Tables:
    grid = grids.tile_array(_rows(spec))
    tiles, aimed_at = grid.ravel(), grids.neighbours(*grid.shape)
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
