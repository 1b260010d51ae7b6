"""Recognising a grid in a log whose states are coordinates, so that it can be drawn as one."""

import re
from dataclasses import replace

import numpy as np

from qreuse_core.mdps.log import Log
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.mdp_parts import Start

_CELL = re.compile(r"\((\d{1,6}), (\d{1,6})\)")


def as_grid(outline: Outline, log: Log, start: Start | None) -> Outline:
    """With tiles and moves, if the states are named "(0, 0)", "(0, 1)"… row by row."""
    last = _CELL.fullmatch(log.state_names[-1]) if log.state_names else None
    rows, columns = (int(last[1]) + 1, int(last[2]) + 1) if last else (0, 0)
    if rows * columns != log.states:
        return outline
    if log.state_names != tuple(str(divmod(cell, columns)) for cell in range(log.states)):
        return outline
    steps = np.subtract(np.divmod(log.next_state, columns), np.divmod(log.state, columns)).T
    moves = _usual_moves(log, steps)
    if any(abs(change) > 1 for move in moves for change in move):
        return outline
    tiles = _tiles(log, start).reshape(rows, columns)
    return replace(outline, tiles=tuple(map("".join, tiles)), moves=moves)


def _usual_moves(log: Log, steps: np.ndarray) -> tuple[tuple[int, int], ...]:
    """For each action, its commonest change of place. Bumping into a wall does not count."""
    moved = steps.any(axis=1)
    kinds, group = np.unique(
        np.column_stack([log.action, steps])[moved], axis=0, return_inverse=True
    )
    shares = (log.count / log.samples[log.group])[moved]
    by_frequency = kinds[np.bincount(group, shares).argsort(kind="stable")].tolist()
    usual = {action: (down, right) for action, down, right in by_frequency}
    return tuple(usual.get(action, (0, 0)) for action in range(log.actions))


def _tiles(log: Log, start: Start | None) -> np.ndarray:
    """What was never reached is a wall. Of the endings, those that pay most are goals."""
    tiles = np.full(log.states, "#")
    ends, group = np.unique(log.next_state[log.terminal], return_inverse=True)
    counts, rewards = log.count[log.terminal], log.reward[log.terminal]
    if ends.size:
        pay = np.bincount(group, counts * rewards) / np.bincount(group, counts)
        tiles[ends] = np.where((pay > 0) | np.isclose(pay, pay.max()), "G", "X")
    tiles[log.live_states] = "."
    if isinstance(start, int) and start < log.states:
        tiles[start] = "S"
    return tiles
