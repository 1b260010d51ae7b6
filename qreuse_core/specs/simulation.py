"""What may be asked of a simulator. It runs the user's code, so no service takes these."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, AliasPath, Field

from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.base import Count, Discount, Flag, Index, Seed, Spec

_TIES = AliasChoices(AliasPath("learner", "tie_break"), "ties", "tie_break")


class Playing(Spec):
    horizon: Count | None = None
    discount: Discount = 1.0
    actions: Any = None
    """Their number or their list, for a simulator that has no `action_space`."""
    action_mask: Flag | None = None
    seed: Seed = 0
    progress: Flag | None = None


class Estimation(Playing):
    steps: Count = 1_000_000
    continuing: Flag | None = None
    average_hidden: Flag = False


class Judging(Playing):
    episodes: Count = 1_000
    state: Any = None
    """A function from an observation to the table's key, or `FILE.py:NAME`."""
    options: dict[str, Any] = {}
    """The keywords for whatever makes the simulator."""
    workers: Count | None = None
    ties: Literal["first", "random"] = Field("first", validation_alias=_TIES)
    action_names: list[Any] = []
    state_names: list[Any] = []
    costs: Flag | None = None


def _is_plain(learner: QLearning) -> QLearning:
    if learner.reuse or learner.initial == "optimistic":
        raise ValueError("in a simulator, give a number as `initial`, and no `reuse`")
    return learner


class Assessing(Judging):
    learner: Annotated[QLearning, AfterValidator(_is_plain)] = QLearning(kind="q_learning")
    afterwards: Index | None = None
    seeds: Annotated[Count, Field(le=10_000)] = 10
    steps: Count | None = None
    """The most to spend on the model."""
    name: str = "Your table in your simulator"
