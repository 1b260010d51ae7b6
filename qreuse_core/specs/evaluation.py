"""What does this table or policy earn on this task, without learning?"""

from typing import Annotated, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from qreuse_core.specs.base import Fraction, Items, Spec
from qreuse_core.specs.mdp_parts import IndexOrName, Names
from qreuse_core.specs.mdps import MdpSpec, refuse_file
from qreuse_core.specs.sources import (
    ANY_LIST,
    FirstId,
    Nested,
    OptimalSource,
    StateOrder,
    TableSource,
    absent,
)


class PolicySource(Spec):
    """What to do in each state."""

    kind: Literal["policy"]
    actions: Annotated[Nested[IndexOrName | None], WithJsonSchema(ANY_LIST)] | None = None
    """An action's index or name for each state: `[S]`, `[H][S]`, or with an axis for each part of
    the state. Null is any, at random."""
    probabilities: Items[Items[Fraction]] | None = None
    """In place of `actions`: the probability of each action in each state, `[S][A]`."""
    state_names: Names | None = None
    """Of the entries, to match them with an MDP's named states."""
    action_names: Names | None = None
    """Of the indices or columns, to match them with an MDP's named actions."""
    state_order: StateOrder | None = None
    """How entries without names are ordered, as for a table."""
    first_id: FirstId | None = absent()
    """1 if its ids count from 1."""

    _no_file = model_validator(mode="before")(refuse_file)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.actions is None) == (self.probabilities is None):
            raise ValueError("give either `actions` or `probabilities`")
        return self


class EvaluationSpec(Spec):
    """A table or a policy, and the task on which to follow it."""

    mdp: MdpSpec
    """The task."""
    source: Annotated[TableSource | PolicySource | OptimalSource, Field(discriminator="kind")]
    """A policy; or a table, or another MDP's Q*, which is followed greedily."""
    tie_break: Literal["random", "first"] = "first"
    """The choice among equal values. `first` is what `np.argmax` does."""
    state_map: Items[IndexOrName | None] | None = None
    """For each state, the source's, or null for unknown."""
    action_map: Items[IndexOrName | None] | None = None
    """For each action, the source's, or null for unknown."""
