"""Optimistic Q-learning: Algorithm 1 of Wei et al. (2020), for tasks that never end."""

import math
from typing import NamedTuple

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, cell_of, next_value, set_value
from qreuse_core.jit import signed
from qreuse_core.learners.episodic import step_size
from qreuse_core.learners.tables import FROZEN, first_counts, first_table, policy_of
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.specs.algorithms import OptimisticQ


class OptimisticLearner(NamedTuple):
    policy: Policy
    """Of Q̂, the least that each cell of Q has held."""
    q: Floats
    counts: Indices
    gamma: float
    effective_horizon: float
    """L = 1 / (1 - γ)."""
    c: float

    def plan(self) -> None:
        pass

    def observe(self, step: Step) -> None:
        """Q ← (1 - α) Q + α (r + γ max Q̂(s') + c √(L / t)), and Q̂ ← min(Q̂, Q)."""
        policy, cell = self.policy, cell_of(self.policy, step)
        if self.counts[cell] == FROZEN:
            return
        t = self.counts[cell] = min(signed(self.counts[cell]) + 1, FROZEN - 1)
        alpha = step_size(self.effective_horizon, t)
        bonus = self.c * math.sqrt(self.effective_horizon / t)
        target = step.reward + self.gamma * next_value(policy, step) + bonus
        self.q[cell] = (1 - alpha) * self.q[cell] + alpha * target
        if self.q[cell] < policy.q[cell]:
            set_value(policy, step.state, step.action, self.q[cell])


def start(spec: OptimisticQ, task: Task) -> OptimisticLearner:
    gamma = task.outline.discount
    q = first_table(task, 1 / (1 - gamma))
    policy, counts = policy_of(spec, task, q), first_counts(spec, task)
    return OptimisticLearner(policy, q.flatten(), counts, gamma, 1 / (1 - gamma), spec.c)
