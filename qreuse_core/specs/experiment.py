"""An experiment: an MDP, algorithms, seeds, and a sweep over any of their fields."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, JsonValue
from pydantic import Tag as Form

from qreuse_core.specs.algorithms import AlgorithmSpec
from qreuse_core.specs.base import Count, Flag, Items, Label, Name, Seed, Spec, Tag, storable
from qreuse_core.specs.mdps import MdpSpec

Measure = Literal["exact", "sampled"]

_DEEPEST_VALUE = 10


def _plain(value: object, depth: int = 0) -> object:
    """Check that a swept value can be stored and served; the field it goes into checks the rest."""
    if depth > _DEEPEST_VALUE:
        raise ValueError("no field takes a value that is nested this deeply")
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("give a finite number")
    if isinstance(value, dict):
        return {_plain(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    return value


def _distinct(seeds: list[int]) -> list[int]:
    seed, count = Counter(seeds).most_common(1)[0]
    if count > 1:
        raise ValueError(f"seed {seed} is listed {count} times; list each seed once")
    return seeds


def _list_or_not(value: object) -> str:
    return "list" if isinstance(value, list | tuple | range) else "single"


Seeds = Annotated[
    Annotated[Count, Form("single")]
    | Annotated[Items[Seed], AfterValidator(_distinct), Form("list")],
    Discriminator(_list_or_not),
]
Axis = Annotated[
    dict[Label, Items[Annotated[JsonValue, BeforeValidator(_plain)]]], Field(max_length=100)
]
Sweep = Annotated[
    Annotated[list[Axis], Field(max_length=100), Form("list")] | Annotated[Axis, Form("single")],
    Discriminator(_list_or_not),
]


class ExperimentSpec(Spec):
    """Every algorithm runs on the MDP with every seed, at every point of the sweep."""

    name: Name = ""
    tags: Annotated[list[Tag], Field(max_length=32)] = []
    mdp: MdpSpec
    algorithms: Items[AlgorithmSpec]
    episodes: Count
    seeds: Seeds = 50
    """A count n, for seeds 0 to n - 1, or a list of distinct seeds."""
    regret: Measure = "exact"
    """`exact` evaluates each episode's policy; `sampled` sums the gaps along the episode."""
    keep_q: Flag = False
    """Keep each run's final Q table and visit counts."""
    sweep: Sweep = []
    """Axes, each mapping paths such as `mdp.states` or `algorithms.*.c` to lists of values.
    A single object is one axis for each of its paths."""

    def seed_list(self) -> Sequence[int]:
        return range(self.seeds) if isinstance(self.seeds, int) else self.seeds
