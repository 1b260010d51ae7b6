"""RandQL (Tiapkin et al. 2023), without stages: Q-learning that explores by drawing its step sizes.

At a cell's t-th visit, with n = t + n₀, each of J tables moves by a share Beta(H + 1, n) towards

    w (r + γ v) + (1 - w) (H - h),    w ~ Beta(n, n₀),

and the cell's Q falls to the greatest of their values, if that is lower.
"""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, cell_of, next_value, row_of, set_value
from qreuse_core.jit import larger
from qreuse_core.learners.tables import FROZEN, ceilings, first_counts, first_table, policy_of
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.specs.algorithms import RandQl


class RandQlLearner(NamedTuple):
    policy: Policy
    generator: np.random.Generator
    ensemble: Floats
    """[cells, J]."""
    counts: Indices
    steps_left: Floats
    prior: float
    discount: float

    def plan(self) -> None:
        pass

    def observe(self, step: Step) -> None:
        policy, cell = self.policy, cell_of(self.policy, step)
        if self.counts[cell] == FROZEN:
            return
        self.counts[cell] += 1
        n, values, greatest = self.counts[cell] + self.prior, self.ensemble[cell], -np.inf
        seen = step.reward + self.discount * next_value(policy, step)
        for table in range(len(values)):
            trust = self.generator.beta(n, self.prior)
            target = trust * seen + (1 - trust) * self.steps_left[step.number]
            share = self.generator.beta(len(self.steps_left) + 1.0, n)
            values[table] += share * (target - values[table])
            greatest = larger(greatest, values[table])
        if greatest < policy.q[cell]:
            set_value(policy, row_of(policy, step), step.action, greatest)


def start(spec: RandQl, task: Task) -> RandQlLearner:
    steps_left = ceilings(spec, task.outline)
    q = first_table(task, steps_left)
    return RandQlLearner(
        policy=policy_of(spec, task, q),
        generator=task.new_generator(),
        ensemble=q.reshape(-1, 1).repeat(spec.ensemble, axis=1),
        counts=first_counts(spec, task),
        steps_left=steps_left.flatten(),
        prior=spec.prior or 1 / task.outline.states,
        discount=task.outline.discount,
    )
