"""How many seeds an experiment gets, and which of its arms are tuned together."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from qreuse_core.experiment.arms import digest
from qreuse_core.experiment.plans import ArmPlan
from qreuse_core.experiment.stages import Design, Race
from qreuse_core.experiment.sweep import Sweep
from qreuse_core.experiment.tasks import Guard
from qreuse_core.specs.experiment import ExperimentSpec

# What `auto` spends. Prices are arithmetic on the spec, so every machine gets the same counts.
_TUNING_SECONDS = 8
_VERDICT_SECONDS = 3
_FEWEST_TUNING_SEEDS = 10
_FEWEST_SEEDS = 30
_MOST_SEEDS = 1000
_UNTUNED_SEEDS = 50
# Tuning by score halves its candidates, and so can afford as many seeds as the verdict.
_SCORING_SECONDS = 1.2
_FEWEST_SCORED_SEEDS = 20
_MOST_SCORED_SEEDS = 270


def with_seed_counts(spec: ExperimentSpec, arms: Sequence[ArmPlan]) -> ExperimentSpec:
    """The spec with a number for each `auto`, which later changes of prices cannot alter."""
    seeds, tuning_seeds = spec.seeds, spec.tuning_seeds
    tuned = [candidate for arm in arms if arm.facts.tuned for candidate in arm.candidates]
    if seeds is None:
        seeds = "auto" if tuned else _UNTUNED_SEEDS
    seconds = sum(arm.dearest.run_seconds for arm in arms)
    if spec.afterwards is not None:
        count = min(
            _MOST_SCORED_SEEDS, _affordable(_SCORING_SECONDS / seconds, _FEWEST_SCORED_SEEDS)
        )
        seeds = count if seeds == "auto" else seeds
        tuning_seeds = count if tuning_seeds == "auto" else tuning_seeds
    if seeds == "auto":
        seeds = _affordable(_VERDICT_SECONDS / seconds, _FEWEST_SEEDS)
    if tuning_seeds == "auto" and tuned:
        seconds = sum(candidate.price.run_seconds for candidate in tuned)
        tuning_seeds = _affordable(_TUNING_SECONDS / seconds, _FEWEST_TUNING_SEEDS)
    return spec.model_copy(update={"seeds": seeds, "tuning_seeds": tuning_seeds})


def _affordable(seeds: float, fewest: int) -> int:
    return max(fewest, min(_MOST_SEEDS, int(seeds) // 10 * 10))


def design_of(spec: ExperimentSpec, sweep: Sweep, arms: Sequence[ArmPlan], guard: Guard) -> Design:
    seeds, tuning = spec.seed_list(), _races(sweep, arms)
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


def _races(sweep: Sweep, arms: Sequence[ArmPlan]) -> list[Race]:
    tuned = [arm for arm in arms if arm.facts.tuned]
    if sweep.spec.tuning == "each" or not tuned:
        return [_race([arm]) for arm in tuned]
    # Arms share a race if they differ only in their conditions. The baseline's races come first.
    groups = defaultdict[str, list[ArmPlan]](list)
    for arm in sorted(arms, key=lambda arm: arm.facts.algorithm):
        if arm.facts.tuned or arm.facts.algorithm == 0:
            point = sweep.point(arm.arm.index // len(sweep.spec.algorithms))
            grid = [candidate.params for candidate in arm.candidates]
            groups[digest(arm.facts.algorithm, sweep.choices(point), grid)].append(arm)
    return [
        _race(group, [arm.arm.index - arm.facts.algorithm for arm in group])
        for group in groups.values()
    ]


def _race(arms: Sequence[ArmPlan], baselines: Sequence[int] = ()) -> Race:
    return Race(
        arms=[arm.arm.index for arm in arms],
        episodes=[arm.episodes for arm in arms],
        candidates=len(arms[0].candidates),
        baselines=list(baselines),
        is_tuned=arms[0].facts.tuned,
    )
