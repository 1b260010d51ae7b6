"""UCBVI with the Hoeffding bonus (Azar, Osband and Munos 2017)."""

import math

import numpy as np

from qreuse_core.jit import inline, kernel
from qreuse_core.learners.base import Appetite, Learner, Setting
from qreuse_core.learners.model_based import Tally, empty_tally, play_episode
from qreuse_core.mdp import Dynamics, Floats, Outline, entries
from qreuse_core.policy import Draws, Policy, Trace, greedy_policy, refresh
from qreuse_core.specs.algorithms import Ucbvi


class UcbviLearner(Learner):
    def __init__(self, spec: Ucbvi, setting: Setting) -> None:
        mdp = setting.task.mdp
        horizon, cells = mdp.outline.horizon, mdp.outline.cells
        self.dynamics = mdp.dynamics
        self.tally = empty_tally(mdp)
        self.policy = greedy_policy(mdp.outline, np.full(cells, float(horizon)), spec.tie_break)
        log_term = math.log(5 * cells * setting.episodes) - math.log(spec.p)
        self.first_bonus = spec.c * horizon * log_term
        self.optimistic_rewards = np.full(mdp.outline.model_pairs, np.inf)

    @staticmethod
    def appetite(outline: Outline) -> Appetite:
        seconds = (30 * outline.horizon + 3 * outline.cells + 0.7 * outline.backups) * 1e-9
        counts = outline.backups if outline.rewards_vary else outline.nonzeros
        memory = 16 * outline.cells + 24 * outline.model_pairs + 8 * counts
        return Appetite(seconds, memory, outline.horizon * outline.states)

    def play(self, draws: Draws, trace: Trace) -> None:
        rewards = self.optimistic_rewards
        _play(self.first_bonus, rewards, self.dynamics, self.policy, self.tally, draws, trace)


@kernel
def _play(
    first_bonus: float,
    optimistic_rewards: Floats,
    dynamics: Dynamics,
    policy: Policy,
    tally: Tally,
    draws: Draws,
    trace: Trace,
) -> None:
    pairs = dynamics.states * dynamics.actions
    for episode in range(len(draws.starts)):
        _plan(optimistic_rewards, dynamics, policy, tally, trace)
        play_episode(dynamics, policy, tally, draws, trace, episode)
        for step in range(dynamics.horizon):
            counted = step * tally.stride + trace.path[episode, step] - step * pairs
            bonus = first_bonus / math.sqrt(tally.visits[counted])
            optimistic_rewards[counted] = tally.rewards[counted] + bonus


@inline
def _plan(
    optimistic_rewards: Floats, dynamics: Dynamics, policy: Policy, tally: Tally, trace: Trace
) -> None:
    """Q = min(Q, r + c H ln(5SAT / p) / √n + P̂V). Q starts at H, and stays there while n = 0."""
    for step in range(dynamics.horizon - 1, -1, -1):
        later = policy.values[(step + 1) * dynamics.states :]
        arrivals = tally.arrivals[step * tally.arrival_stride :]
        for state in range(dynamics.states):
            row, lowered = step * dynamics.states + state, False
            for action in range(dynamics.actions):
                cell, pair = row * dynamics.actions + action, state * dynamics.actions + action
                counted = step * tally.stride + pair
                if optimistic_rewards[counted] >= policy.q[cell]:
                    continue
                total = 0.0
                for entry in range(*entries(dynamics, step, pair)):
                    total += arrivals[entry] * later[dynamics.successors[entry]]
                value = optimistic_rewards[counted] + total / tally.visits[counted]
                lowered |= value < policy.q[cell]
                policy.q[cell] = min(policy.q[cell], value)
            if lowered:
                refresh(policy, row, trace)
