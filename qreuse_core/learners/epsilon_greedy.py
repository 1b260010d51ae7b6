"""ε-greedy Q-learning with a table for each step: no optimism and no bonus."""

from typing import NamedTuple

from qreuse_core.engine.learner import Task
from qreuse_core.learners.episodic import EpisodicLearner, episodic_learner
from qreuse_core.specs.algorithms import EpsilonGreedy


class NoBonus(NamedTuple):
    size: float = 0.0

    def at_visit(self, cell: int, t: int, value: float) -> float:
        return self.size


def start(spec: EpsilonGreedy, task: Task) -> EpisodicLearner:
    return episodic_learner(spec, task, NoBonus(), blank=task.end_value, epsilon=spec.epsilon)
