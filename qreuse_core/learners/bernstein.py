"""UCB-B: Algorithm 2 of Jin et al. (2018), whose bonus shrinks with the observed variance."""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.jit import inline, smaller, unsigned
from qreuse_core.learners.episodic import EpisodicLearner, episodic_learner, step_size
from qreuse_core.learners.tables import learning_cells
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.algorithms import UcbB

_OBSERVATIONS, _MEAN, _SQUARES, _BETA = map(unsigned, range(4))


class BernsteinBonus(NamedTuple):
    horizon: int
    c1: float
    c2: float
    iota: float
    lower_order: float
    """√(H⁷SA) ι."""
    seen: Floats
    """Four numbers a cell: the count, mean and squared deviations of its observed v, and β."""

    def at_visit(self, cell: int, t: int, value: float) -> float:
        """b_t = (β_t - (1 - α_t) β_(t-1)) / (2 α_t), with W_t kept by Welford's method."""
        seen, at = self.seen, unsigned(4) * cell
        observations, mean = seen[at + _OBSERVATIONS] + 1, seen[at + _MEAN]
        previous: float = seen[at + _BETA]
        if observations == 1 and t > 1:
            previous = _beta(self, t - 1, 0.0)
        new_mean = mean + (value - mean) / observations
        squares = seen[at + _SQUARES] + (value - mean) * (value - new_mean)
        beta = _beta(self, t, squares / observations)
        seen[at + _OBSERVATIONS], seen[at + _MEAN] = observations, new_mean
        seen[at + _SQUARES], seen[at + _BETA] = squares, beta
        alpha = step_size(self.horizon, t)
        return (beta - (1 - alpha) * previous) / (2 * alpha)


@inline
def _beta(bonus: BernsteinBonus, t: int, variance: float) -> float:
    """β_t = min(c1 (√(H (W_t + H) ι / t) + √(H⁷SA) ι / t), c2 √(H³ι / t))."""
    horizon = float(bonus.horizon)
    bernstein = math.sqrt(horizon * (variance + horizon) * bonus.iota / t) + bonus.lower_order / t
    return smaller(bonus.c1 * bernstein, bonus.c2 * math.sqrt(horizon**3 * bonus.iota / t))


def start(spec: UcbB, task: Task) -> EpisodicLearner:
    horizon, states, actions = task.shape
    iota = spec.log_term(learning_cells(spec, task), task.episodes)
    lower_order = math.sqrt(horizon**7 * states * actions) * iota
    seen = np.zeros(4 * horizon * states * actions)
    return episodic_learner(
        spec, task, BernsteinBonus(horizon, spec.c1, spec.c2, iota, lower_order, seen)
    )
