"""How a source's Q table is carried over to the task."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from qreuse_core.registry import RULES, SOURCES
from qreuse_core.specs.base import Flag, Index, Items, NonNegative, Number, Spec
from qreuse_core.specs.mdp_parts import IndexOrName


class Cell(Spec):
    """One cell of a Q table."""

    step: Index = 0
    """From 0."""
    state: IndexOrName = 0
    """An index, or a name."""
    action: IndexOrName = 0
    """An index, or a name."""


class Selector(Spec):
    """A set of cells. A field left out means all."""

    step: Index | None = None
    """From 0."""
    state: IndexOrName | None = None
    """An index, or a name."""
    action: IndexOrName | None = None
    """An index, or a name."""


class Noise(Spec):
    """Uniform noise on each known cell, drawn for each seed."""

    epsilon: NonNegative
    """Its greatest size, in the MDP's own units."""
    direction: Literal["below", "above", "both"] = "both"
    """Whether it lowers values, raises them, or may do either."""


class Source(Spec):
    kind: str


SourceSpec = Annotated[Source, SOURCES]


class Rule(Spec):
    kind: str


RuleSpec = Annotated[Rule, RULES]


@RULES.register("qreuse_core.transfer.first_table:scaled")
class Scaling(Rule):
    """Multiplies the known values."""

    kind: Literal["scale"]
    factor: NonNegative
    """Below 1, the table keeps its policy, but is sooner overruled."""


@RULES.register("qreuse_core.transfer.first_table:adjusted")
class Adjustment(Rule):
    """Makes each cell `level` + `weight` × (its value - m), and an unknown one `level`.

    m is the mean, over the states that the table knows, of their best values.
    """

    kind: Literal["adjust"]
    level: Number
    """Where the states' values then lie, on average. Higher ones make the learner explore."""
    weight: NonNegative = 1.0
    """Below 1, the table keeps its policy, but is sooner overruled."""


@RULES.register("qreuse_core.transfer.first_table:filled")
class Filling(Rule):
    """Gives the unknown cells a value, so that `freeze` holds them too."""

    kind: Literal["fill"]
    value: Number
    """A cost, if the MDP has costs."""


class Reuse(Spec):
    """Start from another Q table. The fields apply in the order listed."""

    condition_fields = "source", "noise", "unknown", "unknown_random"

    source: SourceSpec
    """Where the table comes from."""
    state_map: Items[IndexOrName | None] | None = None
    """For each state, the source's, or null for unknown. By default, the same name or index."""
    action_map: Items[IndexOrName | None] | None = None
    """For each action, the source's, or null for unknown. By default, the same name or index."""
    rescale: Flag = False
    """Stretch each step's known values over all that can be earned from there. Keeps the policy."""
    unknown: Annotated[list[Selector], Field(max_length=10_000, fail_fast=True)] = []
    """Cells to forget."""
    unknown_random: Index = 0
    """How many more known cells to forget, drawn for each seed."""
    shuffle: Flag = False
    """Shuffle each step's known values among its known cells, for each seed: a control."""
    noise: Noise | None = None
    """Added to each known cell."""
    rule: RuleSpec | None = None
    """Turns the table into another: `scale`, `adjust`, `fill`, or a plugin's."""
    margin: Number = 0.0
    """Added to each known cell."""
    visits: Index = 0
    """The visit count that known cells start with. With 0, a cell's first visit wipes it."""
    freeze: Flag = False
    """Known cells never change: assumption A2."""
    cap: Flag = False
    """Known cells learn, but never rise above the value that they started with."""

    @property
    def is_drawn(self) -> bool:
        """Whether each seed changes the source's table in its own way."""
        return bool(self.noise or self.unknown_random or self.shuffle)


def without(*fields: str, why: str) -> AfterValidator:
    """For the `reuse` of a learner that cannot honour these fields."""

    def check(reuse: Reuse | None) -> Reuse | None:
        for field in fields:
            if getattr(reuse, field, None):
                raise ValueError(f"remove `{field}`: {why}")
        return reuse

    return AfterValidator(check)
