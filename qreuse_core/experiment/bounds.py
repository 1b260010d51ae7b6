"""The leading terms of the theorems that cover a run, without their constants."""

import math

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.learners.tables import learning, learning_cells
from qreuse_core.mdps.model import TIE_TOLERANCE
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.specs.algorithms import Algorithm, MaxOptimal, UcbB, UcbH
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import OptimalSource


def bound(spec: Algorithm, task: Task, solved: SolvedMdp) -> float | None:
    """In the MDP's own units."""
    if not isinstance(spec, UcbH | MaxOptimal | UcbB) or task.outline.discount < 1:
        return None
    horizon, states, actions = task.shape
    cells, steps = learning_cells(spec, task), task.episodes * horizon
    # A smaller ι only shrinks the bonus, as a smaller c does. It cannot improve on the theorem.
    iota = max(spec.iota or 0, spec.theorem_log_term(cells, task.episodes))
    reuse, span = spec.reused(), task.outline.scale.span
    if reuse is None:
        power = 3 if isinstance(spec, UcbB) else 4
        return span * math.sqrt(horizon**power * states * actions * steps * iota)
    if cells == 1 and not isinstance(spec, UcbB) and _meets_theorem_1(spec, reuse, task, solved):
        return span * math.sqrt(horizon**2 * steps * iota)
    return None


def _meets_theorem_1(spec: Algorithm, reuse: Reuse, task: Task, solved: SolvedMdp) -> bool:
    """For every seed, the one cell that learns is at step 0, and the others are frozen at Q*."""
    if task.reused is None or not (spec.is_frozen() and isinstance(reuse.source, OptimalSource)):
        return False
    learns, errors = learning(spec, task), np.abs(task.reused - task.outline.to_learner(solved.q))
    noise = reuse.noise and reuse.noise.epsilon
    is_changed = reuse.unknown_random or reuse.shuffle or reuse.margin or noise
    return not (is_changed or learns[1:].any() or (errors >= TIE_TOLERANCE).any())
