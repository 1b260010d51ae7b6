"""The table that a learner would reach if it knew the task: Q* under the learner's own γ."""

import numpy as np

from qreuse_core.mdps.model import Floats, Mdp, Outline
from qreuse_core.mdps.solver import solve

# In place of γ = 1. Of equal actions it prefers the quicker, by more than rounding, so that the
# greedy policy does not walk in circles.
_ALMOST_ONE = 1 - 1e-6
# A Q* that is finite comes to an end long before this many steps.
_MOST_STEPS = 1e4


def planned_table(mdp: Mdp, seen: Outline) -> Floats:
    """[layers, S, A] for a learner that sees the task so, with NaN for an unavailable action.

    Where no one table is right for all steps, it is that of step 0.
    """
    q = None
    if not seen.has_steps and mdp.outline.steps_alike:
        q = solve(mdp.under(min(seen.discount, _ALMOST_ONE), continuing=True)).q
        is_finite = np.abs(q.max(axis=2)).max() <= _MOST_STEPS * np.abs(mdp.rewards).max()
        q = q if seen.discount < 1 or is_finite else None
    if q is None:
        q = solve(mdp.under(seen.discount, continuing=False)).q[: seen.layers]
    return np.where(mdp.available, q, np.nan)
