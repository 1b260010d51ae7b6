"""Will my table help? The question, as a user asks it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec
from qreuse_core.specs.base import Count, Index, Items, Name, Spec, Tag
from qreuse_core.specs.experiment import Measure, Rewards, Seeds, TuningSeeds
from qreuse_core.specs.mdp_parts import IndexOrName
from qreuse_core.specs.mdps import MdpSpec
from qreuse_core.specs.reuse import SourceSpec


def _can_take_the_table(learner: Algorithm) -> Algorithm:
    if "reuse" not in type(learner).model_fields:
        raise ValueError(f"{learner.kind} cannot start from a table; give one such as q_learning")
    if learner.reused():
        raise ValueError("remove `reuse`; the assessment tries each way to use the `source`")
    return learner


class Assessment(Spec):
    """Learning from scratch against the ways to use a table, and against planning."""

    name: Name | None = None
    """For people to read. By default, after the table and the task."""
    tags: Annotated[list[Tag], Field(max_length=32)] = ["assessment"]
    """To find it by."""
    mdp: MdpSpec
    """The new task."""
    source: SourceSpec
    """The table."""
    state_map: Items[IndexOrName | None] | None = None
    """For each state, the table's, or null for unknown."""
    action_map: Items[IndexOrName | None] | None = None
    """For each action, the table's, or null for unknown."""
    episodes: Count
    """How long the learner will have on the new task."""
    afterwards: Index | None = None
    """For how many episodes the result will then be used. By default, as many again."""
    tie_break: Literal["random", "first"] | None = None
    """The choice among equal values. For `q_learning` it is `first` by default, as `np.argmax`."""
    learner: Annotated[AlgorithmSpec, AfterValidator(_can_take_the_table)] | None = None
    """The one that you run. The fields that you give hold for every arm, and the others are tuned.
    By default `q_learning`, or `ucb_h` for a table with steps."""
    seeds: Seeds = "auto"
    """A count n, for seeds 0 to n - 1; a list of distinct seeds; or `auto`."""
    tuning_seeds: TuningSeeds = "auto"
    """How many other seeds tuning may use."""
    regret: Measure = "exact"
    """`sampled` is cheaper on a large MDP."""
    rewards: Rewards | None = None
    """What the learners are paid. By default `drawn`, where the MDP has outcomes."""
