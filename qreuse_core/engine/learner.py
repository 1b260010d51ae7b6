"""What a learner is told, and what it must offer. It can reach nothing of the true MDP."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array
from typing_extensions import TypeIs

from qreuse_core.engine.policy import Policy, Step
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
    continuing: bool
    """Whether the task really goes on from one episode into the next."""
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
    def nothing(self) -> Floats:
        """[layers, 1, 1]: what it is worth, in learner units, to be paid 0 from there on."""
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


compile_method(CompiledLearner.plan)
compile_method(CompiledLearner.observe)
