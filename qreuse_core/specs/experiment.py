"""An experiment: an MDP, algorithms, seeds, and a sweep over any of their fields."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from qreuse_core.specs import paths
from qreuse_core.specs.algorithms import AlgorithmSpec
from qreuse_core.specs.base import Count, Flag, Index, Items, Name, Seed, Spec, Tag
from qreuse_core.specs.errors import Path
from qreuse_core.specs.mdps import MdpSpec
from qreuse_core.specs.paths import Axis

Measure = Literal["exact", "sampled"]
Rewards = Literal["expected", "drawn", "bernoulli"]

_LONGEST_LIST = 10**5


def _distinct(seeds: list[int]) -> list[int]:
    seed, count = Counter(seeds).most_common(1)[0]
    if count > 1:
        raise ValueError(f"seed {seed} is listed {count} times; list each seed once")
    return seeds


def _not_endless(items: object) -> object:
    """Validating millions of items would take seconds, only for a limit to refuse them."""
    if isinstance(items, list) and len(items) > _LONGEST_LIST:
        raise ValueError(f"give at most {_LONGEST_LIST:,} items; split the experiment")
    return items


_NOT_ENDLESS = BeforeValidator(_not_endless)
_SeedList = Annotated[Items[Seed], AfterValidator(_distinct), _NOT_ENDLESS]
Seeds = Count | _SeedList | Literal["auto"]
TuningSeeds = Count | Literal["auto"]
KeepQ = Flag | Literal["median"]
Axes = Annotated[list[Axis], Field(max_length=100)] | Axis


class ExperimentSpec(Spec):
    """Every algorithm runs on the MDP with every seed, at every point of the sweep."""

    condition_fields = "mdp", "episodes"

    name: Name = ""
    """For people to read."""
    tags: Annotated[list[Tag], Field(max_length=32)] = []
    """To find it by."""
    mdp: MdpSpec
    """The task, or a sequence of tasks."""
    algorithms: Annotated[Items[AlgorithmSpec], _NOT_ENDLESS]
    """The learners to compare. The first is the default baseline."""
    episodes: Count
    """K, the length of each run."""
    seeds: Seeds | None = None
    """A count n, for seeds 0 to n - 1; a list of distinct seeds; or `auto`, for as many as a fixed
    budget of work buys, from 30 to 1,000. By default `auto` if an arm is tuned, and else 50."""
    tuning_seeds: TuningSeeds = "auto"
    """How many other seeds each candidate of tuning runs on, unless it falls clearly behind.
    `auto` is as many as a fixed budget of work buys, from 10 to 1,000."""
    tuning: Literal["each", "shared"] = "each"
    """Whether an algorithm is tuned for each condition of the sweep, or once for them all."""
    afterwards: Index | None = None
    """The episodes for which the last table will then be used. With it, runs record their returns,
    and tuning goes by their mean over all the episodes instead of by regret."""
    regret: Measure = "exact"
    """`exact` evaluates each episode's policy; `sampled` sums the gaps along the episode."""
    rewards: Rewards = "expected"
    """What a learner is paid: the expected reward, that of the outcome, or a coin of that mean."""
    keep_q: KeepQ = False
    """Keep each run's final Q table and visit counts; or with `median`, only those of each arm's
    run of median `policy_regret`."""
    sweep: Axes = []
    """Axes, each mapping paths such as `mdp.states` or `algorithms.*.c` to lists of values.
    A single object is one axis for each of its paths."""

    def seed_list(self) -> Sequence[int]:
        if self.seeds is None or self.seeds == "auto":
            raise ValueError("the seeds are chosen on submission; ask the spec of the results")
        return range(self.seeds) if isinstance(self.seeds, int) else self.seeds

    def tuning_seed_list(self) -> list[int]:
        """The greatest integers below 2³² that are not among `seeds`."""
        taken = set(self.seeds) if isinstance(self.seeds, list) else self.seed_list()
        free = (seed for seed in reversed(range(2**32)) if seed not in taken)
        return list(islice(free, int(self.tuning_seeds)))

    @model_serializer(mode="wrap")
    def _dump(self, handler: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Where a kind is swept, leave out its defaults, which the other kinds would inherit.

        The return type stays unsaid, since pydantic would put it in the schema instead of ours.
        """
        document = handler(self)
        for path in self._swept_kinds():
            written, dumped = paths.child(self, path), _dumped_at(document, path)
            if isinstance(written, Spec):
                for name in dumped.keys() - written.model_fields_set:
                    del dumped[name]
        return document

    def _swept_kinds(self) -> Iterator[Path]:
        for axis in [self.sweep] if isinstance(self.sweep, dict) else self.sweep:
            for path in map(paths.split, axis):
                if path[-1] == "kind" and path[:2] == ("algorithms", "*"):
                    yield from (("algorithms", n, *path[2:-1]) for n in range(len(self.algorithms)))
                elif path[-1] == "kind" and len(path) > 1:
                    yield path[:-1]


def _dumped_at(document: Any, path: Path) -> dict[str, object]:
    try:
        for part in path:
            document = document[part]
    except (LookupError, TypeError):
        return {}
    return document if isinstance(document, dict) else {}
