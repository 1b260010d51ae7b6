"""Expanding an experiment into its arms, each checked and priced."""

from dataclasses import replace
from functools import cache

from pydantic import JsonValue

from qreuse_core.analysis.reports import Arm
from qreuse_core.experiment.arms import Arms, ArmSpec, digest
from qreuse_core.experiment.design import design_of, with_seed_counts
from qreuse_core.experiment.facts import facts_of
from qreuse_core.experiment.grid import Point
from qreuse_core.experiment.labelling import captions, labels
from qreuse_core.experiment.plans import ArmPlan, Candidate, Plan
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import Guard, ResolvedMdp, allow_all
from qreuse_core.experiment.tuning import Candidates
from qreuse_core.specs.errors import under
from qreuse_core.specs.experiment import ExperimentSpec

_MOST_NOTES = 50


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
    whole = Plan(spec, planned, design_of(spec, arms.sweep, planned, guard), notes, shares_runs)
    guard("runs", whole.runs, "tuning_seeds")
    guard("stored_bytes", whole.stored_bytes, "seeds")
    guard("cpu_seconds", whole.cpu_seconds, "seeds")
    return whole


class _ArmPricer:
    def __init__(self, arms: Arms, guard: Guard) -> None:
        self._arms, self._sweep, self._guard = arms, arms.sweep, guard
        self.resolver = Resolver(guard, checks_gain=True)
        self._unused = cache(self._sweep.unused_by)
        self._first_arms: dict[tuple[int, ...], int] = {}
        self._captions = captions(self._sweep)

    def arms_at(self, point: Point, index: int) -> list[ArmPlan]:
        sweep, numbers = self._sweep, range(len(self._arms.experiment.algorithms))
        self._guard("episodes", sweep.part(point, "episodes"), "episodes")
        specs = [self._arms.at(point, number) for number in numbers]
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
                plans.append(self._arm(arm, number, specs[number], tasks))
        return plans

    def _arm(self, arm: Arm, number: int, spec: ArmSpec, tasks: list[ResolvedMdp]) -> ArmPlan:
        written, tuning = spec.algorithm, Candidates(spec.algorithm)
        tuning.refuse_swept(self._sweep.fields_of(number))
        self._guard("parts", tuning.size, "tune")
        variants, candidates = [], []
        for tuned in map(tuning.point, range(tuning.size)):
            # An assessment's candidates are none of the user's writing, so no fault names them.
            with tuning.blaming({} if written.role and spec.afterwards is not None else tuned):
                variants.append(tuning.algorithm(tuned))
                variant = replace(spec, algorithm=variants[-1])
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
        return ArmPlan(arm, facts, spec.episodes, tasks[0].outline.shape, candidates)

    def _priced(self, spec: ArmSpec, params: dict[str, JsonValue]) -> Candidate:
        (_, price), plugins = self.resolver.arm(spec), spec.plugins()
        self._guard("run_memory_bytes", price.memory_bytes)
        self._guard("run_cpu_seconds", price.seconds(1))
        return Candidate(
            params=params,
            key=spec.key(),
            reusable=all(plugin.is_versioned for plugin in plugins),
            plugins={plugin.kind: plugin.code_version for plugin in plugins},
            price=price,
        )
