"""Q-learning, SARSA and Expected SARSA as the textbook has them (Sutton and Barto 2018, ch. 6)."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, choose, mean_value, set_unsteady_value
from qreuse_core.jit import inline, larger, signed, smaller, unsigned
from qreuse_core.learners.tables import FROZEN, first_counts, first_limits, first_table, policy_of
from qreuse_core.mdps.model import Floats, Indices, Integers
from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.schedules import Power, Schedule

_NONE = -1


class Rate(NamedTuple):
    """After each episode it becomes rate × `decay` + `slope`, within its bounds."""

    now: Floats
    """One element."""
    decay: float = 1.0
    slope: float = 0.0
    least: float = 0.0
    most: float = 1.0


class Updates(NamedTuple):
    """All that the updates need beside the table."""

    gamma: float
    power: float
    """ω, for a step size of 1 / n^ω; otherwise 0."""
    alpha: Rate
    epsilon: Rate
    counts: Indices
    limits: Floats


class QLearner(NamedTuple):
    policy: Policy
    updates: Updates
    is_expected: bool

    def plan(self) -> None:
        pass

    def observe(self, step: Step) -> None:
        """The end state's row is 0, so v is 0 after a terminal step."""
        value = self.policy.values[unsigned(step.successor)]
        if self.is_expected:
            epsilon = self.policy.epsilon[0]
            value = (1 - epsilon) * value + epsilon * mean_value(self.policy, step.successor)
        _update(self.policy, self.updates, step.state, step.action, step.reward, value)
        if step.is_last:
            _next_episode(self.updates)


class SarsaLearner(NamedTuple):
    """An update waits for the next step, whose action is then chosen before it, as it must be."""

    policy: Policy
    updates: Updates
    continuing: bool
    waiting: Integers
    """The state and action of the update that waits, or _NONE."""
    waiting_reward: Floats

    def plan(self) -> None:
        pass

    def observe(self, step: Step) -> None:
        policy, waiting = self.policy, self.waiting
        if waiting[0] != _NONE:
            value = policy.q[step.state * policy.actions + step.action]
            _update(policy, self.updates, waiting[0], waiting[1], self.waiting_reward[0], value)
        waiting[0], waiting[1], self.waiting_reward[0] = step.state, step.action, step.reward
        if step.terminated or (step.is_last and not self.continuing):
            # No step follows, so it draws the action that it would have taken.
            action = choose(policy, step.successor, step.key, step.time)
            value = policy.q[step.successor * policy.actions + action]
            _update(policy, self.updates, step.state, step.action, step.reward, value)
            waiting[0] = _NONE
        if step.is_last:
            _next_episode(self.updates)


@inline
def _update(
    policy: Policy, updates: Updates, state: int, action: int, reward: float, value: float
) -> None:
    """Q(s, a) ← Q(s, a) + α (r + γ v - Q(s, a))."""
    q, cell, alpha = policy.q, unsigned(state * policy.actions + action), updates.alpha.now[0]
    if updates.counts[cell] == FROZEN:
        return
    if updates.power:
        visits = updates.counts[cell] = min(signed(updates.counts[cell]) + 1, FROZEN - 1)
        alpha = float(visits) ** -updates.power
    updated = q[cell] + alpha * (reward + updates.gamma * value - q[cell])
    if len(updates.limits):
        updated = smaller(updated, updates.limits[cell])
    set_unsteady_value(policy, state, action, updated)


@inline
def _next_episode(updates: Updates) -> None:
    for rate in updates.alpha, updates.epsilon:
        rate.now[0] = smaller(rate.most, larger(rate.least, rate.now[0] * rate.decay + rate.slope))


def start(spec: QLearning, task: Task) -> QLearner | SarsaLearner:
    sign, epsilon = task.outline.sign, _rate(spec.epsilon)
    initial = task.best_return() if spec.initial == "optimistic" else sign * spec.initial
    policy = policy_of(spec, task, first_table(task, initial))._replace(epsilon=epsilon.now)
    updates = Updates(
        gamma=task.outline.discount,
        power=spec.alpha.power if isinstance(spec.alpha, Power) else 0.0,
        alpha=_rate(spec.alpha),
        epsilon=epsilon,
        counts=first_counts(spec, task),
        limits=first_limits(spec, task),
    )
    if spec.update == "sarsa":
        continuing = task.outline.continuing
        return SarsaLearner(policy, updates, continuing, np.full(2, _NONE), np.zeros(1))
    return QLearner(policy, updates, spec.update == "expected")


def _rate(given: float | Schedule | Power) -> Rate:
    if not isinstance(given, Schedule):
        return Rate(np.full(1, 1.0 if isinstance(given, Power) else given))
    # A decay alone would never reach 0, but stay among the numbers that are slow to multiply.
    slope = (given.end - given.start) / given.episodes if given.episodes else -1e-300
    decay = 1.0 if given.decay is None else given.decay
    return Rate(np.full(1, given.start), decay, slope, *sorted([given.start, given.end]))
