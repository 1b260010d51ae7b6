"""An experiment's arms and their candidates, checked and priced. These are plain data."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import JsonValue

from qreuse_core.analysis.records import MOST_BINS, ArmFacts
from qreuse_core.analysis.reports import Arm
from qreuse_core.experiment.prices import Price
from qreuse_core.experiment.stages import Design, Score, next_stage
from qreuse_core.specs.experiment import ExperimentSpec


class Candidate(NamedTuple):
    """A priced `ArmSpec`. A run is named by its key and a seed."""

    params: dict[str, JsonValue]
    """The tuned values; empty for an arm that is not tuned."""
    key: str
    reusable: bool
    """Whether another experiment's runs with this key may stand for its own."""
    plugins: dict[str, str]
    """The kinds that a worker needs, each with the version of its code."""
    price: Price


class ArmPlan(NamedTuple):
    arm: Arm
    facts: ArmFacts
    episodes: int
    shape: tuple[int, int, int]
    candidates: list[Candidate]
    """One, unless `facts.tuned`. Then each runs on the tuning seeds, and the winner on `seeds`."""

    @property
    def dearest(self) -> Price:
        """Any candidate may win, so this is the price of the arm's runs on `seeds`."""
        return max((each.price for each in self.candidates), key=lambda price: price.run_seconds)

    def run_bytes(self, *, keep_q: bool) -> int:
        """What a run stores, before compression."""
        regrets = self.episodes + min(self.episodes, MOST_BINS)
        return 200 + 8 * regrets + 12 * math.prod(self.shape) * keep_q


@dataclass(frozen=True)
class Plan:
    """Arms with one key cost what one does. A tuned arm is priced by its dearest candidate."""

    spec: ExperimentSpec
    """With its numbers of seeds written in. This is the one to store."""
    arms: list[ArmPlan]
    design: Design
    notes: list[str]
    shares_runs: bool
    """If not, equal arms are simulated, and priced, each by itself."""

    @property
    def runs(self) -> int:
        """Of every arm and candidate, simulated or not, if no candidate is dropped."""
        return self.design.runs

    @property
    def steps(self) -> int:
        return sum(runs * price.steps for price, runs, _ in self._work())

    @property
    def cpu_seconds(self) -> float:
        return sum(price.seconds(runs) for price, runs, _ in self._work())

    @property
    def stored_bytes(self) -> int:
        return sum(runs * size for _, runs, size in self._work())

    def left(self, stored: Mapping[str, Mapping[int, Score]]) -> tuple[int, float]:
        """The runs and CPU seconds still to go. Until tuning is done, that may be all of them."""
        named = {(a.arm.index, n): each for a in self.arms for n, each in enumerate(a.candidates)}
        scores = {name: stored.get(each.key, {}) for name, each in named.items()}
        batches = next_stage(self.design, scores).batches
        if not stored or any(batch.role == "tuning" for batch in batches):
            return self.runs, self.cpu_seconds
        work = {named[b[:2]].key: (named[b[:2]].price, len(b.seeds)) for b in batches}.values()
        return sum(runs for _, runs in work), sum(price.seconds(runs) for price, runs in work)

    def _work(self) -> Iterator[tuple[Price, int, int]]:
        tried = {
            arm: math.ceil(self.design.tuning_runs(race) / race.candidates)
            for race in self.design.races
            for arm in race.arms
        }
        distinct = {arm.facts.key: arm for arm in reversed(self.arms)}.values()
        for arm in distinct if self.shares_runs else self.arms:
            seeds, keep_q = len(self.design.seeds), self.spec.keep_q
            yield arm.dearest, seeds, arm.run_bytes(keep_q=keep_q is True)
            if keep_q == "median":
                yield arm.dearest, 1, arm.run_bytes(keep_q=True)
            for candidate in arm.candidates if arm.arm.index in tried else ():
                yield candidate.price, tried[arm.arm.index], arm.run_bytes(keep_q=False)
