"""The table that a learner starts with."""

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.mdps.model import Flags, Floats, Outline
from qreuse_core.specs.algorithms import Algorithm


def ceilings(algorithm: Algorithm, seen: Outline) -> Floats:
    """[layers, 1, 1]: where optimistic cells start, and where reused ones are capped."""
    steps_left = seen.objective.steps_left
    if algorithm.has_lower_ceiling():
        return steps_left
    return np.full(steps_left.shape, np.inf if algorithm.in_own_units else steps_left.max())


def first_table(task: Task, blank: Floats | float) -> Floats:
    """[H, S, A]: the reused value in each known cell, and `blank` in the others."""
    q = np.full(task.shape, blank, dtype=np.float64)
    if task.reused is not None:
        np.copyto(q, task.reused, where=~np.isnan(task.reused))
    return q


def frozen_cells(algorithm: Algorithm, task: Task) -> Flags | None:
    """By cell; None where no cell can be frozen."""
    if task.reused is None or not algorithm.is_frozen():
        return None
    frozen: Flags = ~np.isnan(task.reused.ravel())
    return frozen


def learning_cells(algorithm: Algorithm, task: Task) -> int:
    frozen = frozen_cells(algorithm, task)
    cells = task.horizon * task.states * task.actions
    return cells if frozen is None else cells - int(np.count_nonzero(frozen))
