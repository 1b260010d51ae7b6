"""What is kept of a run. Every statistic needs only the small `RunRecord`, never the series."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, mean
from typing import NamedTuple, Self

import numpy as np
from pydantic import JsonValue

from qreuse_core.analysis.reports import Arm, Report
from qreuse_core.mdps.model import Floats, Indices, Integers
from qreuse_core.specs.base import Role

# Raised only when the results for some seed change.
ENGINE_VERSION = 4

MOST_BINS = 1000


class RunRecord(NamedTuple):
    seed: int
    total_regret: float
    first_regret: float
    halfway_regret: float
    """The sum up to episode ⌊K/2⌋."""
    final_regret: float
    """The mean over the last ⌈K/10⌉ episodes."""
    last_mistake: int
    min_optimism: float | None
    lost_optimism: bool | None
    """Whether a learning cell fell below Q* by more than rounding; null if none can be told."""
    start_value: float
    bound: float | None
    known_cells: int | None = None
    max_error: float | None = None
    underestimated_cells: int | None = None
    source_regret: float | None = None
    learns: bool = True
    """False where every cell is frozen."""
    random_regret: float | None = None
    """An episode's regret under uniformly random actions. The first release did not record it."""
    task_regret: list[float] | None = None
    """In a sequence, the total regret on each task."""
    shares: list[float] | None = None
    """In a hedge, the share of the episodes that each learner played."""
    policy_regret: float | None = None
    """What the greedy policy of its last table loses from the start; null without a table."""
    mean_reward: float | None = None
    """On a continuing task, the reward a step, or the cost."""
    learning_return: float | None = None
    """With `afterwards`, this and the next two are those of an assessment's ways."""
    final_return: float | None = None
    score: float | None = None


class Run(NamedTuple):
    record: RunRecord
    bins: Floats
    """The regret summed up to each of `bin_ends`, from the one before."""
    regret: Floats
    q: Floats | None
    """With `keep_q`, unless the algorithm has no table. In a sequence, of the last task."""
    visits: Indices | None


class ArmFacts(Report):
    """What statistics must know of an arm beside its runs. Early engines stored only some of it."""

    algorithm: int
    """Its number in the spec."""
    key: str
    """Equal for arms that have the same runs."""
    problem: str
    """Equal for arms that have the same MDP and K."""
    conditions: Sequence[str] = ()
    """The swept paths that change what the user faces, as opposed to what they choose."""
    role: Role | None = None
    afterwards: int | None = None
    settings: Mapping[str, JsonValue] = {}
    """Of Q-learning in an assessment: what `Way` shows of it, unless tuning replaces that."""
    tasks: int = 1
    """More than 1 for a sequence."""
    tuned: bool = False
    pools_steps: bool = False
    lower_ceiling: bool | None = False
    """None for a kind without a ceiling, or where the candidates or a hedge's learners differ."""
    open_ends: Mapping[str, Sequence[bool]] = {}
    """For each tuned number, whether its field allows values below its list, and above it."""
    learners: Sequence[str] = ()
    """In a hedge, their labels."""
    table_shape: Sequence[int] = ()
    """Of a kept Q table. Where it is empty, that of the visits."""
    own_table: bool = False
    """Whether it reuses a table that the user wrote out."""
    assumed_order: str | None = None
    horizon: int = 0
    discount: float = 1.0
    continuing: bool = False
    costs: bool = False
    start: str = ""
    models_of_log: bool = False
    """Whether each run meets another model that a log allows."""


class CandidateRuns(NamedTuple):
    """A tuned arm's candidate, with its finished runs on the tuning seeds."""

    params: dict[str, JsonValue]
    records: list[RunRecord]


@dataclass(frozen=True, eq=False)
class ArmRuns:
    """The finished runs of an arm, in the order of the spec's seeds."""

    arm: Arm
    episodes: int
    records: list[RunRecord]
    bins: Floats
    """[runs, bins]."""
    facts: ArmFacts
    candidates: Sequence[CandidateRuns] = ()
    chosen: int | None = None
    """The winning candidate, once tuning has ended."""

    def averaged(self) -> Self:
        """With one curve, the mean. That is small enough to hold for all the arms at once."""
        return replace(self, bins=self.bins.mean(axis=0, keepdims=True)) if self.records else self

    @property
    def total_regret(self) -> float:
        return fmean(run.total_regret for run in self.records)

    @property
    def final_regret(self) -> float:
        return fmean(run.final_regret for run in self.records)

    @cached_property
    def random_regret(self) -> float | None:
        return mean_of(run.random_regret for run in self.records)

    @property
    def learns(self) -> bool:
        return any(run.learns for run in self.records)


def mean_of(values: Iterable[float | None]) -> float | None:
    """Of the values that are defined."""
    defined = [float(value) for value in values if value is not None]
    return mean(defined) if defined else None


def bin_ends(episodes: int) -> Integers:
    """Bin j = 1…B ends at episode ⌊jK/B⌋."""
    bins = min(episodes, MOST_BINS)
    return np.arange(1, bins + 1) * episodes // bins


def binned(regret: Floats) -> Floats:
    if len(regret) <= MOST_BINS:
        return regret
    return np.add.reduceat(regret, np.append(0, bin_ends(len(regret))[:-1]))
