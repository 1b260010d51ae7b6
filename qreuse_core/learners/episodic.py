"""Q-learning with the step size of Jin et al. (2018). A variant supplies only its bonus."""

from typing import NamedTuple, Protocol

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, cell_of, next_value, row_of, set_value
from qreuse_core.jit import compile_method, inline, signed, smaller
from qreuse_core.learners.tables import (
    FROZEN,
    ceilings,
    first_counts,
    first_limits,
    first_table,
    policy_of,
)
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.specs.algorithms import Episodic


class Bonus(Protocol):
    def at_visit(self, cell: int, t: int, value: float) -> float:
        """b_t, for a cell's t-th visit, which led to a state of this value."""


compile_method(Bonus.at_visit)


class EpisodicLearner(NamedTuple):
    policy: Policy
    bonus: Bonus
    horizon: int
    discount: float
    counts: Indices
    """By cell, the t of its latest update."""
    limits: Floats

    def plan(self) -> None:
        pass

    def observe(self, step: Step) -> None:
        """Q ← (1 - α_t) Q + α_t (r + γ v + b_t)."""
        policy, cell = self.policy, cell_of(self.policy, step)
        if self.counts[cell] == FROZEN:
            return
        t = self.counts[cell] = signed(self.counts[cell]) + 1
        alpha, value = step_size(self.horizon, t), next_value(policy, step)
        target = step.reward + self.discount * value + self.bonus.at_visit(cell, t, value)
        updated = (1 - alpha) * policy.q[cell] + alpha * target
        if len(self.limits):
            updated = smaller(updated, self.limits[cell])
        set_value(policy, row_of(policy, step), step.action, updated)


@inline
def step_size(horizon: float, t: int) -> float:
    """α_t = (H + 1) / (H + t)."""
    return (horizon + 1) / (horizon + t)


def episodic_learner(
    spec: Episodic, task: Task, bonus: Bonus, *, blank: Floats | None = None, epsilon: float = 0.0
) -> EpisodicLearner:
    """Cells that are not reused start at `blank`, by default the ceiling."""
    ceiling = ceilings(spec, task.outline)
    q = first_table(task, ceiling if blank is None else blank)
    return EpisodicLearner(
        policy_of(spec, task, q, ceiling=float(ceiling.max()), epsilon=epsilon),
        bonus,
        task.outline.horizon,
        task.outline.discount,
        first_counts(spec, task),
        first_limits(spec, task),
    )
