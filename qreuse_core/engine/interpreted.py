"""The episode loop for a learner in plain Python, which is asked for its policy once an episode."""

import numpy as np

from qreuse_core.engine.environment import Environment
from qreuse_core.engine.episodes import play_given
from qreuse_core.engine.learner import InterpretedLearner, Task
from qreuse_core.engine.log import PolicyLog
from qreuse_core.engine.measures import Measures
from qreuse_core.engine.streams import Keys


class InterpretedAgent:
    """Its `play` and `watch` stand for those of `episodes`."""

    def __init__(self, learner: InterpretedLearner, task: Task, log: PolicyLog, measures: Measures):
        self.learner, self.log, self.measures = learner, log, measures
        self._scale = task.outline.scale
        self._previous = np.zeros(task.shape).reshape(-1, task.outline.actions)

    def play(self, environment: Environment, keys: Keys, first: int, stop: int) -> int:
        if 0 < len(self.log.rows) < self.log.change_count[0] + len(self._previous):
            return first
        given = self.learner.probabilities()
        play_given(given, self._previous, self.log, self.measures, environment, keys, first)
        self.watch(environment, keys, first)
        return first + 1

    def watch(self, environment: Environment, keys: Keys, number: int) -> None:
        """It is shown H steps. After an ending, they stay in the end state and pay nothing."""
        episode, (low, span) = environment.episode, self._scale
        # These arrays are its own, to keep or to change.
        states = np.concatenate([episode.states[:1], episode.successors], dtype=np.int64)
        actions, rewards = episode.actions.astype(np.int64), (episode.rewards - low) / span
        if (length := episode.length[0]) < len(actions):
            states[length:], actions[length:], rewards[length:] = environment.end, 0, -low / span
        self.learner.observe(states, actions, rewards)
