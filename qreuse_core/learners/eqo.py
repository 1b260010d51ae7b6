"""EQO (Lee and Oh 2025): value iteration on the observed model, with a bonus of c / n."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, refresh_step
from qreuse_core.jit import smaller
from qreuse_core.learners.counts import Counts, count, expect, layer_of, new_counts
from qreuse_core.learners.tables import ceilings, first_table, learning, policy_of
from qreuse_core.mdps.model import Flags, Floats
from qreuse_core.specs.algorithms import Eqo


class EqoLearner(NamedTuple):
    policy: Policy
    counts: Counts
    discount: float
    c: float
    limits: Floats
    """[H, pairs]: the first table, which holds the ceiling or a reused value."""
    learning: Flags
    """[H, pairs]."""
    expected: Floats
    """By pair: room for one step's P̂V."""

    def plan(self) -> None:
        """Q = min(ceiling, r + γP̂V + c / n), and the ceiling while n = 0."""
        policy, counts, pairs = self.policy, self.counts, len(self.expected)
        for step in range(policy.layers - 1, -1, -1):
            layer, q = layer_of(counts, step), policy.q[step * pairs :]
            expect(counts, layer, policy.values[(step + 1) * policy.states :], self.expected)
            for pair in range(pairs):
                n = counts.visits[layer, pair]
                if n > 0 and self.learning[step, pair]:
                    backup = counts.rewards[layer, pair] + self.discount * self.expected[pair]
                    q[pair] = smaller(self.limits[step, pair], backup + self.c / n)
            refresh_step(policy, step)

    def observe(self, step: Step) -> None:
        pair = step.state * self.policy.actions + step.action
        count(self.counts, layer_of(self.counts, step.number), pair, step.reward, step.successor)


def start(spec: Eqo, task: Task) -> EqoLearner:
    q = first_table(task, ceilings(spec, task.outline))
    return EqoLearner(
        policy=policy_of(spec, task, q),
        counts=new_counts(spec, task),
        discount=task.outline.discount,
        c=spec.c,
        limits=q.reshape(len(q), -1).copy(),
        learning=learning(spec, task).reshape(len(q), -1),
        expected=np.empty(q[0].size),
    )
