"""Where a reused Q table comes from."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from qreuse_core.registry import SOURCES
from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec, untuned
from qreuse_core.specs.base import Count, Flag, Items, Number
from qreuse_core.specs.mdp_parts import Names
from qreuse_core.specs.mdps import MdpSpec, refuse_file
from qreuse_core.specs.reuse import Source, SourceSpec


def _has_table(algorithm: Algorithm) -> Algorithm:
    if reason := algorithm.why_no_table():
        raise ValueError(reason)
    return untuned(algorithm)


def _table_form(q: object) -> str:
    first_row = q[0] if isinstance(q, list | tuple) and q else None
    first_value = first_row[0] if isinstance(first_row, list | tuple) and first_row else None
    return "by step" if isinstance(first_value, list | tuple) else "for all steps"


StateOrder = Literal["index", "transposed", "sorted", "natural"]
_Rows = Items[Items[Number | None]]


@SOURCES.register("qreuse_core.experiment.sources:optimal")
class OptimalSource(Source):
    """The Q* of an MDP."""

    kind: Literal["optimal"]
    mdp: MdpSpec | None = None
    """By default, the experiment's."""


@SOURCES.register("qreuse_core.experiment.sources:planned")
class PlannedSource(Source):
    """The task's Q* under the learner's own discount. For a log, that of its frequencies."""

    kind: Literal["planned"]


@SOURCES.register("qreuse_core.experiment.sources:trained")
class TrainedSource(Source):
    """The final Q of a learner trained anew for each seed, in the cells that it got to know."""

    kind: Literal["trained"]
    mdp: MdpSpec | None = None
    """By default, the experiment's."""
    algorithm: Annotated[AlgorithmSpec, AfterValidator(_has_table)]
    """Any that has a Q table. It may itself reuse one."""
    episodes: Count
    """How long it trains."""


@SOURCES.register("qreuse_core.experiment.sources:written")
class TableSource(Source):
    """A Q table, written out."""

    kind: Literal["table"]
    q: Annotated[
        Annotated[Items[_Rows], Tag("by step")] | Annotated[_Rows, Tag("for all steps")],
        Discriminator(_table_form),
    ]
    """`[S][A]`, `[H][S][A]`, or on a grid `[rows][columns][A]`; null is unknown."""
    state_names: Names | None = None
    """Of the rows, to match them with an MDP's named states."""
    action_names: Names | None = None
    """Of the columns, to match them with an MDP's named actions."""
    state_order: StateOrder | None = None
    """How rows without names are ordered: by the MDP's `index`; `transposed`, a grid's columns
    first; or by the states' names, `sorted` as text or in `natural` order, with s2 before s10."""
    costs: Flag | None = None
    """Whether it holds costs, of which less is better. By default, if the MDP has costs."""

    _no_file = model_validator(mode="before")(refuse_file)


@SOURCES.register("qreuse_core.experiment.sources:combined")
class CombinedSource(Source):
    """Several tables of one shape, merged cell by cell."""

    kind: Literal["combined"]
    sources: Annotated[Items[SourceSpec], Field(max_length=100)]
    """The tables to merge."""
    by: Literal["max", "mean"]
    """`max` is unknown where any table is; `mean` is over those that know the cell."""


@SOURCES.register("qreuse_core.experiment.sources:previous")
class PreviousSource(Source):
    """In a sequence: this run's final tables on the earlier tasks."""

    kind: Literal["previous"]
    by: Literal["last", "max", "mean"] = "last"
    """The latest table, or all of them merged as in `combined`."""
    after: Count = 1
    """How many tasks start from scratch."""
