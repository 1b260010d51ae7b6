"""UCBVI with the Hoeffding bonus (Azar, Osband and Munos 2017)."""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.policy import Policy, greedy_policy, refresh_step
from qreuse_core.jit import inline, smaller, unsigned
from qreuse_core.learners.base import Estimate
from qreuse_core.learners.tables import ceilings, first_table, frozen_cells
from qreuse_core.learners.tally import Tally, count, layer_of, model_pairs, new_tally, tally_bytes
from qreuse_core.mdps.model import Flags, Floats, Outline
from qreuse_core.specs.algorithms import Ucbvi


class UcbviLearner(NamedTuple):
    policy: Policy
    tally: Tally
    first_bonus: float
    """c H ln(5SAT / p)."""
    optimistic_rewards: Floats
    """[layers, pairs]: r + first_bonus / √n, and infinite while n = 0."""
    frozen: Flags
    """By cell; empty if none is."""
    from_scratch: bool
    backups: Floats
    """By pair: room for one step's r + bonus + P̂V."""

    def plan(self) -> None:
        for step in range(self.policy.horizon - 1, -1, -1):
            _back_up(self, step)
            _lower(self, step)
            if self.from_scratch and _is_saturated(self.policy, step):
                break

    def observe(self, step: int, state: int, action: int, reward: float, successor: int) -> None:
        tally, pair = self.tally, state * self.policy.actions + action
        layer, at = layer_of(tally, step), unsigned(pair)
        count(tally, layer, pair, reward, successor)
        bonus = self.first_bonus / math.sqrt(tally.visits[layer, at])
        self.optimistic_rewards[layer, at] = tally.rewards[layer, at] + bonus


@inline
def _back_up(learner: UcbviLearner, step: int) -> None:
    """r + bonus + P̂V."""
    tally, backups, layer = learner.tally, learner.backups, layer_of(learner.tally, step)
    later = learner.policy.values[(step + 1) * learner.policy.states :]
    successors, arrivals = tally.successors[layer], tally.arrivals[layer]
    ends, entry = tally.offsets[layer, 1:], unsigned(0)
    for pair in range(len(backups)):
        total = 0.0
        # A `for` would be unrolled, at a cost that a few entries never repay.
        while entry != ends[pair]:
            total += arrivals[entry] * later[successors[entry]]
            entry += unsigned(1)
        backups[pair] = total
    visits, rewards = tally.visits[layer], learner.optimistic_rewards[layer]
    for pair in range(len(backups)):
        backups[pair] = rewards[pair] + backups[pair] / (visits[pair] or 1.0)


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
    """Whether V is still H in every state. From scratch, it then is at every earlier step too."""
    for row in range(step * policy.states, (step + 1) * policy.states):
        if policy.values[row] < policy.horizon:
            return False
    return True


def start(spec: Ucbvi, task: Task) -> UcbviLearner:
    q, tally = first_table(task, ceilings(spec, Outline(*task.shape, 0))), new_tally(spec, task)
    log_term = math.log(5 * q.size * task.episodes) - math.log(spec.p)
    first_bonus = spec.c * task.horizon * log_term
    bonus = first_bonus / math.sqrt(task.experience.samples) if task.experience else np.inf
    frozen = frozen_cells(spec, task)
    return UcbviLearner(
        policy=greedy_policy(q, spec.tie_break),
        tally=tally,
        first_bonus=first_bonus,
        optimistic_rewards=tally.rewards + bonus,
        frozen=np.empty(0, dtype=np.bool_) if frozen is None else frozen,
        from_scratch=task.reused is None,
        backups=np.empty(task.states * task.actions),
    )


def estimate(spec: Ucbvi, outline: Outline) -> Estimate:
    seconds = (45 * outline.horizon + 1.5 * outline.cells + 0.75 * outline.backups) * 1e-9
    memory = 16 * outline.cells + 8 * model_pairs(spec, outline) + tally_bytes(spec, outline)
    return Estimate(seconds, memory, outline.horizon * outline.states)
