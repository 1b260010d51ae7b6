"""What a learner is told, and what it must offer. It can reach nothing of the true MDP."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array
from typing_extensions import TypeIs

from qreuse_core.engine.policy import Policy, Step, write_all_weights
from qreuse_core.jit import compile_method
from qreuse_core.mdps.model import Flags, Floats, Integers, Outline


class PastExperience(NamedTuple):
    """What a planner takes as already seen: `samples` tries of each cell of another MDP."""

    samples: int
    transitions: list[csr_array]
    """Probabilities [S × A, S]: one matrix for each step, or one for them all."""
    rewards: Floats
    """[H or 1, S × A], in learner units."""


class Task(NamedTuple):
    """All that a learner knows before its first episode."""

    outline: Outline
    """With the learner's own units and discount, and the layers of its table."""
    available: Flags
    """[S, A]."""
    episodes: int
    reused: Floats | None
    """[layers, S, A] in learner units, with NaN where unknown."""
    experience: PastExperience | None
    random_rewards: bool
    tolerance: float
    """In learner units, values this close are tied."""
    most_transitions: int
    """How many distinct (s, a, s') one step can show, which sizes a model."""
    best_return: Callable[[], float]
    """In own units: a bound on every value, from the rewards alone."""
    new_generator: Callable[[], np.random.Generator]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.outline.shape

    @property
    def end_value(self) -> Floats:
        """[layers, 1, 1]: the end state's value, which is 0 in own units, in learner units."""
        return self.outline.to_learner(np.zeros((self.outline.layers, 1, 1)))


class CompiledLearner(Protocol):
    """A `NamedTuple` of arrays and numbers, whose two methods are compiled into the episode loop.

    It changes its table through `set_value` and `refresh_step`, and allocates nothing.
    """

    @property
    def policy(self) -> Policy: ...

    def plan(self) -> None:
        """Before an episode that it will play."""

    def observe(self, step: Step) -> None:
        """After each step of an episode, whoever played it."""


class InterpretedLearner(Protocol):
    """A learner in plain Python, which sees an episode at a time."""

    def probabilities(self) -> Floats:
        """π for the next episode, [H × S, A]."""

    def observe(self, states: Integers, actions: Integers, rewards: Floats) -> None: ...

    def table(self) -> Floats | None:
        """Its Q in learner units, [H, S, A], if it has one."""


Learner = CompiledLearner | InterpretedLearner


def is_compiled(learner: Learner) -> TypeIs[CompiledLearner]:
    return isinstance(learner, tuple)


class ReadyLearner(NamedTuple):
    """A learner that has been started on a task."""

    learner: Learner
    task: Task
    optimistic: Flags | None
    """[H, S, A]: the cells that it claims to keep above Q*."""

    @property
    def first_of_ties(self) -> bool:
        return is_compiled(self.learner) and self.learner.policy.first_of_ties

    def first_weights(self) -> Floats:
        """By cell, the π from which its log's changes start."""
        weights = np.zeros(self.task.outline.cells)
        if is_compiled(self.learner):
            write_all_weights(self.learner.policy, weights)
        return weights

    def table(self) -> Floats | None:
        """Its Q in learner units, [layers, S, A], if it has one."""
        if is_compiled(self.learner):
            return self.learner.policy.q.reshape(self.task.shape)
        return self.learner.table()


compile_method(CompiledLearner.plan)
compile_method(CompiledLearner.observe)
