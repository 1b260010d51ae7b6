"""Posterior sampling for reinforcement learning (Osband, Russo and Van Roy 2013)."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, refresh_step
from qreuse_core.jit import larger, smaller
from qreuse_core.learners.counts import Counts, count, layer_of, new_counts
from qreuse_core.learners.posterior import Model, back_up, draw_model, new_model
from qreuse_core.learners.tables import first_table, policy_of
from qreuse_core.mdps.model import Floats, Integers
from qreuse_core.specs.algorithms import Psrl

_MOST_SWEEPS = 2000
_PRECISION = 1e-6
# Value iteration would swing for ever on a periodic model if it took whole steps.
_DAMPING = 0.9
_NONE = -1


class PsrlLearner(NamedTuple):
    policy: Policy
    counts: Counts
    model: Model
    discount: float

    def plan(self) -> None:
        policy, (states, pairs) = self.policy, self.model.transitions.shape
        for step in range(policy.layers - 1, -1, -1):
            if len(self.counts.visits) > 1 or step == policy.layers - 1:
                draw_model(self.model, self.counts, layer_of(self.counts, step))
            later = policy.values[(step + 1) * states :]
            back_up(self.model, self.discount, later, policy.q[step * pairs :])
            refresh_step(policy, step)

    def observe(self, step: Step) -> None:
        pair = step.state * self.policy.actions + step.action
        count(self.counts, layer_of(self.counts, step.number), pair, step.reward, step.successor)


class ContinuingPsrlLearner(NamedTuple):
    policy: Policy
    counts: Counts
    model: Model
    discount: float
    relative: Floats
    """By state, V less a constant. The next plan starts from it."""
    ended: Integers
    """For an average reward: the pair of a terminal step, which leads to the next start."""
    ended_reward: Floats

    def plan(self) -> None:
        """Relative value iteration, until all states change alike."""
        policy, relative = self.policy, self.relative
        # For an average, the end state is never entered, and its own gain must not count.
        states = (
            self.model.unknown[-1] // policy.actions + 1 if self.discount == 1 else len(relative)
        )
        draw_model(self.model, self.counts, 0)
        for _ in range(_MOST_SWEEPS):
            for state in range(states, len(relative)):
                relative[state] = relative[0]
            back_up(self.model, self.discount, relative, policy.q)
            refresh_step(policy, 0)
            least, most, shift = np.inf, -np.inf, policy.values[0] - relative[0]
            for state in range(states):
                change = policy.values[state] - relative[state]
                least, most = smaller(least, change), larger(most, change)
                relative[state] += _DAMPING * (change - shift)
            if most - least < _PRECISION:
                break
        # What the constant is worth, so that the table holds Q itself, or on average the bias.
        worth = -1.0 if self.discount == 1 else self.discount / (1 - self.discount)
        for cell in range(len(policy.q)):
            policy.q[cell] += worth * (least + most) / 2

    def observe(self, step: Step) -> None:
        pair = step.state * self.policy.actions + step.action
        if self.ended[0] != _NONE:
            count(self.counts, 0, self.ended[0], self.ended_reward[0], step.state)
            self.ended[0] = _NONE
        if step.terminated and self.discount == 1:
            self.ended[0], self.ended_reward[0] = pair, step.reward
        else:
            count(self.counts, 0, pair, step.reward, step.successor)


def start(spec: Psrl, task: Task) -> PsrlLearner | ContinuingPsrlLearner:
    states = task.outline.states
    policy = policy_of(spec, task, first_table(task, 0.0))
    model = new_model(spec.prior or 1 / states, task)
    parts = policy, new_counts(spec, task), model, task.outline.discount
    if task.outline.continuing:
        return ContinuingPsrlLearner(*parts, np.zeros(states), np.full(1, _NONE), np.zeros(1))
    return PsrlLearner(*parts)
