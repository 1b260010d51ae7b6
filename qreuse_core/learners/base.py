"""What the registry holds for a kind of learner."""

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from qreuse_core.engine.learner import Learner, Task
from qreuse_core.mdps.model import Outline, Scale
from qreuse_core.registry import ALGORITHMS
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.errors import invalid


class Estimate(NamedTuple):
    """What a learner costs on an MDP. It sets prices only: a wrong one harms no result."""

    episode_seconds: float
    memory_bytes: float
    episode_changes: int
    """How many rows of its policy change in an episode."""


class LearnerCode(Protocol):
    def estimate(self, spec: Any, outline: Outline) -> Estimate: ...

    def start(self, spec: Any, task: Task) -> Learner: ...


def as_seen_by(algorithm: Algorithm, outline: Outline) -> Outline:
    """An MDP with a learner's own units and discount, and the layers of that learner's table.

    To a learner with one table for all steps, every task goes on for ever.
    """
    if outline.continuing and not algorithm.can_continue:
        raise invalid(
            f"{algorithm.kind} keeps a table for each step, and a continuing task has no last "
            "step; use q_learning, optimistic_q or psrl, or give the MDP a horizon",
            "kind",
        )
    return replace(
        outline,
        discount=algorithm.own_discount(outline.discount),
        continuing=outline.continuing or not algorithm.has_steps,
        scale=Scale() if algorithm.in_own_units else outline.scale,
    )


def code_of(algorithm: Algorithm) -> LearnerCode:
    code: LearnerCode = ALGORITHMS.code(algorithm.kind)
    return code
