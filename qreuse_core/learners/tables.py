"""The table that a learner starts with."""

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, greedy_policy
from qreuse_core.mdps.model import Flags, Floats, Indices, Outline
from qreuse_core.specs.algorithms import Algorithm, Greedy

FROZEN = 2**32 - 1
"""In place of a count of visits. A real count stops just short of it."""


def ceilings(algorithm: Algorithm, seen: Outline) -> Floats:
    """[layers, 1, 1]: where optimistic cells start, and where reused ones are capped."""
    steps_left = seen.objective.steps_left
    if algorithm.has_lower_ceiling():
        return steps_left
    return np.full(steps_left.shape, np.inf if algorithm.in_own_units else steps_left.max())


def first_table(task: Task, blank: Floats | float) -> Floats:
    """[layers, S, A]: the reused value in each known cell, and `blank` in the others.

    Every learner is given two facts: nothing follows the end of an episode, and an unavailable
    action is worth -∞.
    """
    q = np.full(task.shape, blank, dtype=np.float64)
    if task.reused is not None:
        np.copyto(q, task.reused, where=~np.isnan(task.reused))
    q[:, task.outline.own_states :] = task.end_value
    q[:, ~task.available] = -np.inf
    return q


def policy_of(
    spec: Greedy, task: Task, q: Floats, *, ceiling: float = np.inf, epsilon: float = 0.0
) -> Policy:
    step_rows = task.outline.states if task.outline.has_steps else 0
    return greedy_policy(q, step_rows, spec.tie_break == "first", task.tolerance, ceiling, epsilon)


def first_counts(algorithm: Algorithm, task: Task) -> Indices:
    """By cell, the visits that it starts with, or FROZEN."""
    counts = np.zeros(task.shape, dtype=np.uint32)
    if (reuse := algorithm.reused()) and task.reused is not None:
        counts[~np.isnan(task.reused)] = FROZEN if reuse.freeze else reuse.visits
    return counts.ravel()


def first_limits(algorithm: Algorithm, task: Task) -> Floats:
    """By cell, what no update may exceed. Empty if nothing limits them."""
    reuse = algorithm.reused()
    is_capped = reuse and reuse.cap and task.reused is not None
    if not (is_capped or algorithm.has_lower_ceiling()):
        return np.empty(0)
    ceiling = ceilings(algorithm, task.outline) if algorithm.has_lower_ceiling() else np.inf
    return (first_table(task, ceiling) if is_capped else np.full(task.shape, ceiling)).ravel()


def learning(algorithm: Algorithm, task: Task) -> Flags:
    """[layers, S, A]: the cells that can be visited, and are not frozen."""
    cells = np.full(task.shape, task.available)
    cells[:, task.outline.own_states :] = False
    if task.reused is not None and algorithm.is_frozen():
        cells &= np.isnan(task.reused)
    return cells


def learning_cells(algorithm: Algorithm, task: Task) -> int:
    return int(np.count_nonzero(learning(algorithm, task)))
