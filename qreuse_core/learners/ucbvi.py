"""UCBVI (Azar, Osband and Munos 2017): value iteration on the observed model, with a bonus."""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, Step, refresh_step
from qreuse_core.jit import inline, larger, smaller, unsigned
from qreuse_core.learners.counts import Counts, count, expect, layer_of, new_counts
from qreuse_core.learners.tables import ceilings, first_table, learning, policy_of
from qreuse_core.mdps.model import Flags, Floats
from qreuse_core.specs.algorithms import Ucbvi


class UcbviLearner(NamedTuple):
    """Its bonus is `by_root` / √n + `by_count` / n + `by_deviation` √(Var(V) / n)."""

    policy: Policy
    counts: Counts
    discount: float
    by_root: float
    by_count: float
    by_deviation: float
    optimistic_rewards: Floats
    """[layers, pairs]: r with the first two terms, and infinite while n = 0."""
    frozen: Flags
    """By cell; empty if none is."""
    saturates: bool
    """Whether a step at which V is still H in every state leaves all earlier steps so too."""
    backups: Floats
    """By pair: room for one step's r + bonus + γP̂V."""
    squares: Floats
    """By state and by pair: room for V², and for P̂V²."""
    mean_squares: Floats

    def plan(self) -> None:
        for step in range(self.policy.layers - 1, -1, -1):
            _back_up(self, step)
            _lower(self, step)
            if self.saturates and _is_saturated(self.policy, step):
                break

    def observe(self, step: Step) -> None:
        counts, pair = self.counts, step.state * self.policy.actions + step.action
        layer, at = layer_of(counts, step.number), unsigned(pair)
        count(counts, layer, pair, step.reward, step.successor)
        n = counts.visits[layer, at]
        bonus = self.by_root / math.sqrt(n) if self.by_root else self.by_count / n
        self.optimistic_rewards[layer, at] = counts.rewards[layer, at] + bonus


@inline
def _back_up(learner: UcbviLearner, step: int) -> None:
    """r + bonus + γP̂V."""
    counts, backups, layer = learner.counts, learner.backups, layer_of(learner.counts, step)
    later = learner.policy.values[(step + 1) * learner.policy.states :]
    expect(counts, layer, later, backups)
    if learner.by_deviation:
        _add_deviations(learner, layer, later)
    rewards = learner.optimistic_rewards[layer]
    for pair in range(len(backups)):
        backups[pair] = rewards[pair] + learner.discount * backups[pair]


@inline
def _add_deviations(learner: UcbviLearner, layer: int, later: Floats) -> None:
    means, visits = learner.backups, learner.counts.visits[layer]
    for state in range(len(learner.squares)):
        learner.squares[state] = later[state] ** 2
    expect(learner.counts, layer, learner.squares, learner.mean_squares)
    for pair in range(len(means)):
        variance = larger(0.0, learner.mean_squares[pair] - means[pair] ** 2)
        means[pair] += learner.by_deviation * math.sqrt(variance / (visits[pair] or 1.0))


@inline
def _lower(learner: UcbviLearner, step: int) -> None:
    """Q = min(Q, backup). So Q never exceeds its first value: the ceiling, or a reused one."""
    backups, first = learner.backups, step * len(learner.backups)
    for pair in range(len(backups) if len(learner.frozen) else 0):
        if learner.frozen[first + pair]:
            backups[pair] = np.inf
    q = learner.policy.q[first:]
    for pair in range(len(backups)):
        q[pair] = smaller(q[pair], backups[pair])
    refresh_step(learner.policy, step)


@inline
def _is_saturated(policy: Policy, step: int) -> bool:
    for row in range(step * policy.states, (step + 1) * policy.states):
        if policy.values[row] < policy.ceiling:
            return False
    return True


def start(spec: Ucbvi, task: Task) -> UcbviLearner:
    (horizon, states, actions), ceiling = task.shape, ceilings(spec, task.outline)
    q, counts = first_table(task, ceiling), new_counts(spec, task)
    log_term = math.log(5 * q.size * task.episodes) - math.log(spec.p)
    by_root, by_count, by_deviation = spec.c * horizon * log_term, 0.0, 0.0
    if spec.bonus == "bernstein":
        by_root, by_count, by_deviation = 0.0, 14 / 3 * by_root, spec.c * math.sqrt(8 * log_term)
    n = counts.visits.clip(min=1)
    optimistic_rewards = counts.rewards + by_root / np.sqrt(n) + by_count / n
    return UcbviLearner(
        policy=policy_of(spec, task, q, ceiling=float(ceiling.max())),
        counts=counts,
        discount=task.outline.discount,
        by_root=by_root,
        by_count=by_count,
        by_deviation=by_deviation,
        optimistic_rewards=np.where(counts.visits > 0, optimistic_rewards, np.inf),
        frozen=~learning(spec, task).ravel() if spec.is_frozen() else np.empty(0, dtype=np.bool_),
        saturates=task.reused is None and task.outline.discount == 1,
        backups=np.empty(states * actions),
        squares=np.empty(states),
        mean_squares=np.empty(states * actions),
    )
