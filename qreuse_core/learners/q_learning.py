"""Q-learning with the step size of Jin et al. (2018). A variant supplies only its bonus."""

from typing import NamedTuple, Protocol

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, greedy_policy, set_value
from qreuse_core.jit import compile_method, inline, signed, smaller, unsigned
from qreuse_core.learners.base import Estimate
from qreuse_core.learners.tables import ceilings, first_table
from qreuse_core.mdps.model import Floats, Indices, Outline
from qreuse_core.specs.algorithms import Greedy

# In place of a count. No real one gets there: `visits` and K are each under 2³¹.
_FROZEN = 2**32 - 1


class Bonus(Protocol):
    def at_visit(self, cell: int, t: int, value: float) -> float:
        """b_t, for a cell's t-th visit, which led to a state of this value."""


compile_method(Bonus.at_visit)


class ConstantBonus(NamedTuple):
    size: float

    def at_visit(self, cell: int, t: int, value: float) -> float:
        return self.size


class QLearner(NamedTuple):
    policy: Policy
    bonus: Bonus
    counts: Indices
    """By cell, the t of its latest update."""
    limits: Floats
    """By cell, what no update may exceed. Empty if nothing limits them."""

    def plan(self) -> None:
        pass

    def observe(self, step: int, state: int, action: int, reward: float, successor: int) -> None:
        """Q ← (1 - α_t) Q + α_t (r + v + b_t)."""
        policy = self.policy
        row = step * policy.states + state
        cell = unsigned(row * policy.actions + action)
        if self.counts[cell] == _FROZEN:
            return
        t = self.counts[cell] = signed(self.counts[cell]) + 1
        alpha = step_size(policy.horizon, t)
        value = policy.values[unsigned((step + 1) * policy.states + successor)]
        target = reward + value + self.bonus.at_visit(cell, t, value)
        updated = (1 - alpha) * policy.q[cell] + alpha * target
        if len(self.limits):
            updated = smaller(updated, self.limits[cell])
        set_value(policy, row, action, updated)


@inline
def step_size(horizon: int, t: int) -> float:
    """α_t = (H + 1) / (H + t)."""
    return (horizon + 1) / (horizon + t)


def q_learner(
    spec: Greedy, task: Task, bonus: Bonus, *, optimistic: bool = True, epsilon: float = 0.0
) -> QLearner:
    ceiling, reuse = ceilings(spec, Outline(*task.shape, 0)), spec.reused()
    q = first_table(task, ceiling if optimistic else 0.0)
    counts = np.zeros(q.shape, dtype=np.uint32)
    limits: Floats = np.full(q.shape, ceiling) if spec.has_lower_ceiling() else np.empty(0)
    if reuse and task.reused is not None:
        known = ~np.isnan(task.reused)
        counts[known] = _FROZEN if reuse.freeze else reuse.visits
        if reuse.cap:
            limits = np.where(known, q, limits if limits.size else np.inf)
    policy = greedy_policy(q, spec.tie_break, epsilon)
    return QLearner(policy, bonus, counts.ravel(), limits.ravel())


def estimate(spec: Greedy, outline: Outline) -> Estimate:
    # A step slows down as the tables outgrow one cache of the processor after another.
    step_seconds = (11 + 0.5 * outline.actions + outline.cells**0.3) * 1e-9
    reuse = spec.reused()
    limited = spec.has_lower_ceiling() or bool(reuse and reuse.cap)
    memory = (18 + 8 * limited) * outline.cells + 25 * outline.horizon * outline.states
    return Estimate(outline.horizon * step_seconds, memory, outline.horizon)
