"""Where a reused Q table comes from."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Tag, WithJsonSchema
from typing_extensions import TypeAliasType

from qreuse_core.registry import SOURCES
from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec, untuned
from qreuse_core.specs.base import Count, Flag, Index, Items, Name, Number, Spec
from qreuse_core.specs.mdp_parts import Names
from qreuse_core.specs.mdps import MayNameFile, MdpSpec
from qreuse_core.specs.reuse import Source, SourceSpec


def _has_table(algorithm: Algorithm) -> Algorithm:
    if reason := algorithm.why_no_table():
        raise ValueError(reason)
    return untuned(algorithm)


def _holds(items: object) -> str:
    is_nested = isinstance(items, list | tuple) and items and isinstance(items[0], list | tuple)
    return "lists" if is_nested else "cells"


def absent() -> Any:
    """A field that is left out of a spec's JSON while it is null."""
    return Field(None, exclude_if=lambda value: value is None)


StateOrder = Literal["index", "transposed", "sorted", "natural"]
Layout = Literal["array", "lists", "nested", "pairs", "wide", "long"]
FirstId = Annotated[Index, Field(le=1)]
Cell = TypeVar("Cell")
_Cells = Annotated[Items[Cell], Tag("cells")]
Nested = TypeAliasType(  # type: ignore[misc]
    "Nested",
    Annotated[_Cells[Cell] | Annotated[Items["Nested[Cell]"], Tag("lists")], Discriminator(_holds)],  # type: ignore[misc]
    type_params=(Cell,),
)
# Generators of clients cannot follow a schema that holds itself.
ANY_LIST = {"type": "array", "items": {}}


class Form(Spec):
    """How a table's file was laid out, so that what is saved for it looks the same."""

    layout: Layout | None = None
    """`array` and `lists` are a dict of those, where there are `states`."""
    states: list[Name] = []
    """The keys of the rows, as they were written."""
    actions: list[Name] = []
    """The keys of the columns, as they were written."""
    literal: Flag = False
    """Whether the keys are Python's values, each given by its `repr`."""
    pickled: Flag = False
    """Whether it came from a pickle."""
    default: Number | None = None
    """For a `defaultdict`: the value of the cells that it lacks."""
    headings: list[Name] = []
    """Of a CSV's columns that are no actions; or the one key above a whole table."""
    separator: Annotated[str, Field(pattern=r"^([\t;| ]|, *)$")] = ","
    """Between a CSV's cells, or between the state and the action in a key."""
    bracketed: Flag = False
    """Whether such a key is in parentheses."""
    decimal: Literal[".", ","] = "."
    """A CSV's decimal mark."""
    row_numbers: tuple[Name, Index] | None = None
    """The heading and the first number of a column that only counts a CSV's rows."""
    first_step: Index = 0
    """What a CSV's steps count from."""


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
class TableSource(Source, MayNameFile):
    """A Q table, written out."""

    kind: Literal["table"]
    q: Annotated[Items[Nested[Number | None]], WithJsonSchema(ANY_LIST | {"items": ANY_LIST})]
    """`[S][A]`, `[H][S][A]`, or with an axis for each part of the state; null is unknown."""
    state_names: Names | None = None
    """Of the rows, to match them with an MDP's named states."""
    action_names: Names | None = None
    """Of the columns, to match them with an MDP's named actions."""
    state_order: StateOrder | None = None
    """How rows without names are ordered: by the MDP's `index`; `transposed`, a grid's columns
    first; or by the states' names, `sorted` as text or in `natural` order, with s2 before s10."""
    costs: Flag | None = None
    """Whether it holds costs, of which less is better. By default, if the MDP has costs."""
    first_id: FirstId | None = absent()
    """1 if the ids among its labels, and in what is saved for it, count from 1."""
    form: Form | None = absent()
    """Reading a file sets this."""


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
