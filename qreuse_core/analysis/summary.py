"""An arm in a few figures."""

import math
from collections.abc import Callable, Iterable
from statistics import mean

import numpy as np

from qreuse_core.analysis import findings
from qreuse_core.analysis.failures import estimate_total
from qreuse_core.analysis.inference import Estimate, estimate, estimate_regret, mean_of, plain
from qreuse_core.analysis.layout import PanelPlace, lay_out, look
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.profiles import SETTLED, profile
from qreuse_core.analysis.records import ArmRuns, RunRecord, bin_ends
from qreuse_core.analysis.reports import (
    ArmSummary,
    ReuseSummary,
    Stat,
    Status,
    Style,
    Summary,
    Tuning,
    TuningCandidate,
)
from qreuse_core.analysis.sweeps import axes_of
from qreuse_core.mdps.model import Floats


def summarise(status: Status, arms: Iterable[ArmRuns], level: float, threshold: float) -> Summary:
    summaries, profiles = [], []
    for arm in arms:
        summaries.append(_summarise_arm(arm, level, threshold))
        profiles.append(profile(arm))
    names = Names(summaries)
    layout = lay_out(summaries, [each.facts for each in profiles], names)
    return Summary(
        status=status,
        level=level,
        arms=[
            arm.model_copy(update={"name": names.of(arm), "style": _style(place)})
            for arm, place in zip(summaries, layout.places, strict=True)
        ],
        findings=findings.of_arms(profiles),
        axes=axes_of(summaries, names, profiles[0].facts.conditions),
        panels=layout.titles,
    )


def _style(place: PanelPlace) -> Style:
    colour, line = look(place.series)
    return Style(colour=colour, line=line, panel=place.panel)


def _summarise_arm(runs: ArmRuns, level: float, threshold: float) -> ArmSummary:
    records = runs.records
    described = dict(runs.arm) | {
        "algorithm": runs.facts.algorithm,
        "costs": runs.facts.costs,
        "tuning": _tuning(runs, level),
        "learners": list(runs.facts.learners) or None,
    }
    if not records:
        return ArmSummary(**described, runs=0)
    random_regret = mean_of(run.random_regret for run in records)
    by_task = np.array([run.task_regret for run in records if run.task_regret]).T
    by_learner = zip(*(run.shares for run in records if run.shares), strict=True)
    return ArmSummary(
        **described,
        runs=len(records),
        start_value=mean_of(run.start_value for run in records),
        random_regret=random_regret,
        total_regret=_total_stat(records, runs.episodes, level),
        final_regret=_stat([run.final_regret for run in records], level),
        policy_regret=_stat([run.policy_regret for run in records], level),
        mean_reward=_stat([run.mean_reward for run in records], level, estimate),
        last_mistake=_stat([run.last_mistake for run in records], level),
        growth_exponent=_growth_exponent(records, runs.episodes),
        episodes_to_threshold=_episodes_to(threshold, runs),
        episodes_to_settle=(
            None if random_regret is None else _episodes_to(SETTLED * random_regret, runs)
        ),
        optimism_violation_rate=mean_of(run.lost_optimism for run in records),
        bound=mean_of(run.bound for run in records),
        reuse=_reuse(records),
        task_regret=[_described(task, estimate_regret(task, level)) for task in by_task] or None,
        shares=[mean(shares) for shares in by_learner] or None,
    )


def _tuning(runs: ArmRuns, level: float) -> Tuning | None:
    if not runs.facts.tuned:
        return None
    candidates = [
        TuningCandidate(
            params=params,
            total_regret=_total_stat(records, runs.episodes, level) if records else None,
            score=mean_of(run.score for run in records),
        )
        for params, records in runs.candidates
    ]
    chosen = None if runs.chosen is None else candidates[runs.chosen].params
    return Tuning(chosen=chosen, candidates=candidates)


def _stat(
    values: Iterable[float | None],
    level: float,
    estimator: Callable[[Floats, float], Estimate] = estimate_regret,
) -> Stat | None:
    samples = np.array([value for value in values if value is not None], dtype=np.float64)
    return _described(samples, estimator(samples, level)) if samples.size else None


def _total_stat(records: list[RunRecord], episodes: int, level: float) -> Stat:
    totals = np.array([run.total_regret for run in records])
    random_play = episodes * (mean_of(run.random_regret for run in records) or 0)
    return _described(totals, estimate_total(totals, level, random_play))


def _described(samples: Floats, estimated: Estimate) -> Stat:
    centre, std, low, high = estimated
    return Stat(
        mean=float(centre),
        std=plain(std),
        ci_low=plain(low),
        ci_high=plain(high),
        median=float(np.median(samples)),
        min=samples.min(),
        max=samples.max(),
    )


def _growth_exponent(records: list[RunRecord], episodes: int) -> float | None:
    halfway = math.fsum(run.halfway_regret for run in records)
    if halfway == 0:
        return None
    if all(run.last_mistake <= episodes // 2 for run in records):
        return 0.0
    total = math.fsum(run.total_regret for run in records)
    return (math.log(total) - math.log(halfway)) / math.log(episodes / (episodes // 2))


def _episodes_to(threshold: float, runs: ArmRuns) -> int | None:
    ends = bin_ends(runs.episodes)
    above = np.flatnonzero(runs.bins.mean(axis=0) / np.diff(ends, prepend=0) > threshold)
    settled = above[-1] + 1 if above.size else 0
    return int(ends[settled]) if settled < len(ends) else None


def _reuse(records: list[RunRecord]) -> ReuseSummary | None:
    if records[0].known_cells is None:
        return None
    means = {
        field: mean_of(getattr(run, field) for run in records)
        for field in ReuseSummary.model_fields
    }
    return ReuseSummary.model_validate(means)
