"""An MDP that is known only by a log of what happened in it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from qreuse_core.registry import MDPS
from qreuse_core.specs.base import Count, Flag, Items, Number, Spec, storable
from qreuse_core.specs.mdp_parts import IndexOrName, MdpSeed, Names, Start
from qreuse_core.specs.mdps import MayNameFile, SingleMdp, rewards_or_costs

_Note = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(storable)]


class LoggedTransition(Spec):
    """Something that happened, once or more."""

    state: IndexOrName
    """Where the agent was."""
    action: IndexOrName
    """What it did."""
    reward: Number = 0.0
    """What it was paid."""
    cost: Number | None = Field(None, exclude_if=lambda cost: cost is None)
    """In place of `reward`, for a task in which less is better."""
    next_state: IndexOrName
    """Where it arrived."""
    terminal: Flag = False
    """Whether that ended the episode. A time limit does not count."""
    count: Count = 1
    """How often this happened."""


class LoggedRows(list[LoggedTransition]):
    """Every seed's copy of a spec shares its rows, so what is worked out from them is kept here."""

    def __init__(self, rows: list[LoggedTransition]) -> None:
        super().__init__(rewards_or_costs(rows))
        self.worked_out: dict[object, Any] = {}


@MDPS.register("qreuse_core.mdps.logged")
class Logged(SingleMdp, MayNameFile):
    """An MDP estimated from a log of transitions."""

    kind: Literal["logged"]
    start: Start | None = None
    """A state, or a probability for each. By default, uniform over those that have an action."""
    rows: Annotated[Items[LoggedTransition], AfterValidator(LoggedRows)]
    """What happened."""
    min_count: Count = 1
    """An action that was logged fewer times in a state is unavailable there."""
    seed: MdpSeed | None = None
    """Draws one of the models that the log allows, in place of its frequencies. `run` takes each
    run's own, and is an assessment's default."""
    states: Count | None = None
    """The number of states, if the last ones are not in the rows."""
    actions: Count | None = None
    """The number of actions, if the last ones are not in the rows."""
    state_names: Names | None = None
    """By index. By default, the names in the rows, in order of first appearance."""
    action_names: Names | None = None
    """By index. By default, the names in the rows, in order of first appearance."""
    unordered: Flag = Field(False, exclude_if=lambda unordered: not unordered)
    """Whether those lists are only in the order in which a file happened to show the names."""
    notes: Annotated[list[_Note], Field(max_length=20)] = []
    """What is known of how the log was made. Every answer repeats them."""
