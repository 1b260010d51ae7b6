"""RLSVI (Russo 2019): value iteration on the observed model, with noise on its rewards."""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, refresh_step
from qreuse_core.learners.counts import Counts, count, expect, layer_of, new_counts
from qreuse_core.learners.tables import first_table, learning, policy_of
from qreuse_core.mdps.model import Flags, Floats
from qreuse_core.specs.algorithms import Rlsvi


class RlsviLearner(NamedTuple):
    policy: Policy
    counts: Counts
    generator: np.random.Generator
    discount: float
    c: float
    learning: Flags
    """By pair."""
    expected: Floats
    """By pair: room for one step's P̂V."""

    def plan(self) -> None:
        """Q = r + w + γP̂V, with w ~ N(0, c² / (n + 1)). While n = 0, r and P̂ are 0."""
        policy, counts, pairs = self.policy, self.counts, len(self.expected)
        for step in range(policy.layers - 1, -1, -1):
            layer, q = layer_of(counts, step), policy.q[step * pairs :]
            expect(counts, layer, policy.values[(step + 1) * policy.states :], self.expected)
            for pair in range(pairs):
                if self.learning[pair]:
                    deviation = self.c / math.sqrt(counts.visits[layer, pair] + 1)
                    noise = deviation * self.generator.standard_normal()
                    reward = counts.rewards[layer, pair] + noise
                    q[pair] = reward + self.discount * self.expected[pair]
            refresh_step(policy, step)

    def observe(self, step: Step) -> None:
        pair = step.state * self.policy.actions + step.action
        count(self.counts, layer_of(self.counts, step.number), pair, step.reward, step.successor)


def start(spec: Rlsvi, task: Task) -> RlsviLearner:
    return RlsviLearner(
        policy=policy_of(spec, task, first_table(task, 0.0)),
        counts=new_counts(spec, task),
        generator=task.new_generator(),
        discount=task.outline.discount,
        c=spec.c,
        learning=learning(spec, task)[0].flatten(),
        expected=np.empty(task.available.size),
    )
