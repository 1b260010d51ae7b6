"""What does my table earn, and will it help? The two questions, as a user asks them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, WithJsonSchema

from qreuse_core.specs import sources
from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec
from qreuse_core.specs.base import Count, Fraction, Index, Items, Name, Spec, Tag, either
from qreuse_core.specs.experiment import Measure, Rewards, Seeds, TuningSeeds
from qreuse_core.specs.mdp_parts import IndexOrName, Names
from qreuse_core.specs.mdps import MayNameFile, MdpSpec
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


class PolicySource(MayNameFile):
    """What to do in each state."""

    kind: Literal["policy"]
    actions: (
        Annotated[sources.Nested[IndexOrName | None], WithJsonSchema(sources.ANY_LIST)] | None
    ) = None
    """An action's index or name for each state: `[S]`, `[H][S]`, or with an axis for each part of
    the state. Null is any, at random."""
    probabilities: Items[Items[Fraction]] | None = None
    """In place of `actions`: the probability of each action in each state, `[S][A]`."""
    state_names: Names | None = None
    """Of the entries, to match them with an MDP's named states."""
    action_names: Names | None = None
    """Of the indices or columns, to match them with an MDP's named actions."""
    state_order: sources.StateOrder | None = None
    """How entries without names are ordered, as for a table."""
    first_id: sources.FirstId | None = sources.absent()
    """1 if its ids count from 1."""

    _one_form = either("actions", "probabilities")


class EvaluationSpec(Spec):
    """A table or a policy, and the task on which to follow it."""

    mdp: MdpSpec
    """The task."""
    source: Annotated[
        sources.TableSource | PolicySource | sources.OptimalSource, Field(discriminator="kind")
    ]
    """A policy; or a table, or another MDP's Q*, which is followed greedily."""
    tie_break: Literal["random", "first"] = "first"
    """The choice among equal values. `first` is what `np.argmax` does."""
    state_map: Items[IndexOrName | None] | None = None
    """For each state, the source's, or null for unknown."""
    action_map: Items[IndexOrName | None] | None = None
    """For each action, the source's, or null for unknown."""
