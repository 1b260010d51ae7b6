"""Compiled and interpreted learners behind one face, so that one loop can drive either."""

from typing import Protocol

import numpy as np

from qreuse_core.engine import episodes
from qreuse_core.engine.environment import Environment
from qreuse_core.engine.episodes import Agent
from qreuse_core.engine.learner import CompiledLearner, InterpretedLearner, Task
from qreuse_core.engine.log import PolicyLog
from qreuse_core.engine.measures import Measures
from qreuse_core.engine.policy import write_all_weights
from qreuse_core.engine.streams import Keys
from qreuse_core.jit import with_fixed_types
from qreuse_core.mdps.model import Floats


class Player(Protocol):
    log: PolicyLog
    measures: Measures

    def first_weights(self) -> Floats:
        """By cell, the π from which the log's changes start."""

    def play(self, environment: Environment, keys: Keys, first: int, stop: int) -> int:
        """Play some of these episodes, none if the log is full, and return the next."""

    def watch(self, environment: Environment, keys: Keys, number: int) -> None:
        """Learn from the latest episode."""

    def table(self) -> Floats | None:
        """Its Q in learner units, [layers, S, A], if it has one."""


class CompiledPlayer:
    def __init__(self, learner: CompiledLearner, task: Task, log: PolicyLog, measures: Measures):
        self.log, self.measures, self._shape = log, measures, task.shape
        low, span = task.outline.scale
        self.agent = Agent(learner, float(low), 1 / span, log, measures)
        self._play = with_fixed_types(episodes.play)

    def first_weights(self) -> Floats:
        weights = np.empty_like(self.agent.learner.policy.q)
        write_all_weights(self.agent.learner.policy, weights)
        return weights

    def play(self, environment: Environment, keys: Keys, first: int, stop: int) -> int:
        return self._play(self.agent, environment, keys, first, stop)

    def watch(self, environment: Environment, keys: Keys, number: int) -> None:
        episodes.watch(self.agent, environment, keys, number)

    def table(self) -> Floats:
        return self.agent.learner.policy.q.reshape(self._shape)


class InterpretedPlayer:
    def __init__(self, learner: InterpretedLearner, task: Task, log: PolicyLog, measures: Measures):
        self.log, self.measures, self._learner, self._task = log, measures, learner, task
        self._previous = np.zeros(task.shape).reshape(-1, task.outline.actions)

    def first_weights(self) -> Floats:
        return np.zeros(self._previous.size)

    def play(self, environment: Environment, keys: Keys, first: int, stop: int) -> int:
        if 0 < len(self.log.rows) < self.log.change_count[0] + len(self._previous):
            return first
        given, watchers = self._learner.probabilities(), (self.log, self.measures)
        episodes.play_given(given, self._previous, *watchers, environment, keys, first)
        self.watch(environment, keys, first)
        return first + 1

    def watch(self, environment: Environment, keys: Keys, number: int) -> None:
        """It is shown H steps. After an ending, they stay in the end state and pay nothing."""
        episode, (low, span) = environment.episode, self._task.outline.scale
        # These arrays are its own, to keep or to change.
        states = np.concatenate([episode.states[:1], episode.successors], dtype=np.int64)
        actions, rewards = episode.actions.astype(np.int64), (episode.rewards - low) / span
        if (length := episode.length[0]) < len(actions):
            states[length:], actions[length:], rewards[length:] = environment.end, 0, -low / span
        self._learner.observe(states, actions, rewards)

    def table(self) -> Floats | None:
        return self._learner.table()
