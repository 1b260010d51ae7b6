"""Expanding an experiment into its arms, each checked and priced. A plan is plain data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import JsonValue

from qreuse_core.analysis.reports import Arm
from qreuse_core.experiment import costs
from qreuse_core.experiment.arms import Arms, ArmSpec, digest
from qreuse_core.experiment.design import races, with_seed_counts
from qreuse_core.experiment.facts import facts_of
from qreuse_core.experiment.grid import Point
from qreuse_core.experiment.labelling import captions, labels
from qreuse_core.experiment.limits import Guard, allow_all
from qreuse_core.experiment.price import Price
from qreuse_core.experiment.priced import ArmPlan, Candidate
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.stages import Design, Score, next_stage
from qreuse_core.experiment.sweep import Sweep
from qreuse_core.experiment.tasks import ResolvedMdp
from qreuse_core.experiment.tuning import Candidates
from qreuse_core.specs.errors import under
from qreuse_core.specs.experiment import ExperimentSpec

_MOST_NOTES = 50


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
    def seeds(self) -> Sequence[int]:
        return self.design.seeds

    @property
    def tuning_seeds(self) -> Sequence[int]:
        return self.design.tuning_seeds

    @property
    def runs(self) -> int:
        """Of every arm and candidate, simulated or not, if no candidate is dropped."""
        return self.design.runs

    @property
    def steps(self) -> int:
        return sum(runs * price.steps for price, runs, _ in self._work())

    @property
    def cpu_seconds(self) -> float:
        return sum(
            price.setup_seconds + runs * price.run_seconds for price, runs, _ in self._work()
        )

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
        seconds = sum(price.setup_seconds + runs * price.run_seconds for price, runs in work)
        return sum(runs for _, runs in work), seconds

    def _work(self) -> Iterator[tuple[Price, int, int]]:
        tried = {
            arm: math.ceil(self.design.tuning_runs(race) / race.candidates)
            for race in self.design.races
            for arm in race.arms
        }
        distinct = {arm.facts.key: arm for arm in reversed(self.arms)}.values()
        for arm in distinct if self.shares_runs else self.arms:
            if self.spec.keep_q == "median":
                yield arm.dearest, len(self.seeds), arm.tuning_run_stored_bytes
                yield arm.dearest, 1, arm.run_stored_bytes
            else:
                yield arm.dearest, len(self.seeds), arm.run_stored_bytes
            for candidate in arm.candidates if arm.arm.index in tried else ():
                yield candidate.price, tried[arm.arm.index], arm.tuning_run_stored_bytes


def plan(spec: ExperimentSpec, guard: Guard = allow_all, *, shares_runs: bool = True) -> Plan:
    """Raises `SpecError` for a spec that cannot run, or that the guard refuses."""
    guard("arms", len(spec.algorithms), "algorithms")
    arms = Arms(spec)
    guard("arms", len(arms), "sweep")
    pricer = _ArmPricer(arms, guard)
    planned = []
    for index in range(arms.sweep.size):
        with arms.sweep.blaming(point := arms.sweep.point(index)):
            planned += pricer.arms_at(point, index)
    spec = with_seed_counts(spec, planned)
    windows = sorted({arm.facts.horizon for arm in planned if arm.facts.continuing})
    endless = [f"The task never resets. An episode is {each:,} steps of it." for each in windows]
    notes = [*arms.sweep.notes(), *pricer.resolver.notes, *endless][:_MOST_NOTES]
    whole = Plan(spec, planned, _design(spec, arms.sweep, planned, guard), notes, shares_runs)
    guard("runs", whole.runs, "tuning_seeds")
    guard("stored_bytes", whole.stored_bytes, "seeds")
    guard("cpu_seconds", whole.cpu_seconds, "seeds")
    return whole


def _design(spec: ExperimentSpec, sweep: Sweep, arms: list[ArmPlan], guard: Guard) -> Design:
    seeds, tuning = spec.seed_list(), races(sweep, arms)
    guard("seeds", len(seeds), "seeds")
    guard("runs", len(arms) * len(seeds), "seeds")
    if tuning:
        guard("seeds", int(spec.tuning_seeds), "tuning_seeds")
    best_score: Any = "lowest score" if arms[0].facts.costs else "highest score"
    return Design(
        arms=len(arms),
        seeds=list(seeds),
        tuning_seeds=spec.tuning_seed_list() if tuning else [],
        races=tuning,
        keep_q=spec.keep_q,
        goal="least regret" if spec.afterwards is None else best_score,
    )


class _ArmPricer:
    def __init__(self, arms: Arms, guard: Guard) -> None:
        self._arms, self._sweep, self._guard = arms, arms.sweep, guard
        self.resolver = Resolver(guard, checks_gain=True)
        self._unused = cache(self._sweep.unused_by)
        self._first_arms: dict[tuple[int, ...], int] = {}
        self._captions = captions(self._sweep)

    def arms_at(self, point: Point, index: int) -> list[ArmPlan]:
        sweep, numbers = self._sweep, range(len(self._arms.experiment.algorithms))
        self._guard("episodes", sweep.episodes(point), "episodes")
        specs = [self._arms.at(point, sweep.algorithm(point, number)) for number in numbers]
        tasks = self.resolver.tasks(specs[0])
        plans = []
        for number, label in enumerate(labels([spec.algorithm for spec in specs])):
            place, unused = index * len(specs) + number, self._unused(number)
            used = (value for name, value in point.items() if name not in unused)
            first = self._first_arms.setdefault((number, *used), place)
            arm = Arm(
                index=place,
                label=label,
                caption=self._captions.get((number, label)),
                params=sweep.params(point),
                unused_params=unused,
                repeats=first if first < place else None,
            )
            with under("algorithms", number):
                plans.append(self._arm(arm, number, point, specs[number], tasks))
        return plans

    def _arm(
        self, arm: Arm, number: int, point: Point, spec: ArmSpec, tasks: list[ResolvedMdp]
    ) -> ArmPlan:
        written, outline = spec.algorithm, tasks[0].outline
        tuning = Candidates(written)
        tuning.refuse_swept(self._sweep.fields_of(number))
        self._guard("parts", tuning.size, "tune")
        variants, candidates = [], []
        for tuned in map(tuning.point, range(tuning.size)):
            # An assessment's candidates are none of the user's writing, so no fault names them.
            with tuning.blaming({} if written.role and spec.afterwards is not None else tuned):
                variants.append(tuning.algorithm(tuned))
                variant = self._arms.at(point, variants[-1])
                candidates.append(self._priced(variant, tuning.params(tuned)))
        keys = [candidate.key for candidate in candidates]
        key = digest(keys) if written.tune else keys[0]
        facts = facts_of(
            spec,
            variants,
            tasks,
            algorithm=number,
            key=key,
            open_ends=tuning.open_ends(),
            conditions=self._sweep.conditions,
        )
        keep_q = bool(self._arms.experiment.keep_q)
        stored = (costs.stored_bytes(outline, spec.episodes, kept) for kept in (keep_q, False))
        return ArmPlan(arm, facts, spec.episodes, outline.shape, candidates, *stored)

    def _priced(self, spec: ArmSpec, params: dict[str, JsonValue]) -> Candidate:
        price, plugins = self.resolver.arm(spec).price, spec.plugins()
        self._guard("run_memory_bytes", price.memory_bytes)
        self._guard("run_cpu_seconds", price.setup_seconds + price.run_seconds)
        return Candidate(
            params=params,
            key=spec.key(),
            reusable=all(plugin.is_versioned for plugin in plugins),
            plugins={plugin.kind: plugin.code_version for plugin in plugins},
            price=price,
        )
