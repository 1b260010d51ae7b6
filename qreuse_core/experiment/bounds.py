"""The leading terms of the theorems that cover a run, without their constants."""

import math

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.learners.tables import learning, learning_cells
from qreuse_core.mdps.model import TIE_TOLERANCE, Floats
from qreuse_core.specs.algorithms import Algorithm, MaxOptimal, UcbB, UcbH
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import OptimalSource


def bound(spec: Algorithm, task: Task, optimal: Floats) -> float | None:
    """In learner units, given Q* by cell."""
    if not isinstance(spec, UcbH | MaxOptimal | UcbB) or task.outline.discount < 1:
        return None
    horizon, states, actions = task.shape
    cells, steps = learning_cells(spec, task), task.episodes * horizon
    # A smaller ι only shrinks the bonus, as a smaller c does. It cannot improve on the theorem.
    iota = max(spec.iota or 0, spec.theorem_log_term(cells, task.episodes))
    reuse = spec.reused()
    if reuse is None:
        power = 3 if isinstance(spec, UcbB) else 4
        return math.sqrt(horizon**power * states * actions * steps * iota)
    if cells == 1 and not isinstance(spec, UcbB) and _meets_theorem_1(spec, reuse, task, optimal):
        return math.sqrt(horizon**2 * steps * iota)
    return None


def _meets_theorem_1(spec: Algorithm, reuse: Reuse, task: Task, optimal: Floats) -> bool:
    """For every seed, the one cell that learns is at step 0, and the others are frozen at Q*."""
    if task.reused is None or not spec.is_frozen():
        return False
    learns, errors = learning(spec, task), np.abs(task.reused.ravel() - optimal)
    return (
        isinstance(reuse.source, OptimalSource)
        and not (
            reuse.unknown_random
            or reuse.shuffle
            or reuse.margin
            or (reuse.noise and reuse.noise.epsilon)
        )
        and not learns[1:].any()
        and not (errors >= TIE_TOLERANCE).any()
    )
