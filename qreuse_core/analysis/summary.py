"""An arm in a few figures, and as a curve."""

import math
from collections.abc import Callable, Iterable
from statistics import mean

import numpy as np

from qreuse_core.analysis import findings, reports
from qreuse_core.analysis.diagnoses import SETTLED
from qreuse_core.analysis.inference import Estimate, estimate, estimate_regret, estimate_total
from qreuse_core.analysis.layout import lay_out, style_of
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.records import ArmRuns, RunRecord, bin_ends, mean_of
from qreuse_core.analysis.sweeps import axes_of
from qreuse_core.mdps.model import Floats


def summarise(
    status: reports.Status, runs: Iterable[ArmRuns], level: float, threshold: float
) -> reports.Summary:
    arms = [each.averaged() for each in runs]
    described = [each.arm for each in arms]
    names = Names(described)
    layout = lay_out(described, [each.facts for each in arms], names)
    summaries = [
        _summarise_arm(each, names.of(each.arm), style_of(at.series, at.panel), level, threshold)
        for each, at in zip(arms, layout.places, strict=True)
    ]
    return reports.Summary(
        status=status,
        level=level,
        arms=summaries,
        findings=findings.of_arms(arms),
        axes=axes_of(summaries, names, arms[0].facts.conditions),
        panels=layout.titles,
    )


def _summarise_arm(
    runs: ArmRuns, name: str, style: reports.Style, level: float, threshold: float
) -> reports.ArmSummary:
    records, random_regret = runs.records, runs.random_regret
    described = dict(runs.arm) | {
        "name": name,
        "style": style,
        "algorithm": runs.facts.algorithm,
        "costs": runs.facts.costs,
        "tuning": _tuning(runs, level),
        "learners": list(runs.facts.learners) or None,
    }
    if not records:
        return reports.ArmSummary(**described, runs=0)
    by_task = np.array([run.task_regret for run in records if run.task_regret]).T
    by_learner = zip(*(run.shares for run in records if run.shares), strict=True)
    return reports.ArmSummary(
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


def _tuning(runs: ArmRuns, level: float) -> reports.Tuning | None:
    if not runs.facts.tuned:
        return None
    candidates = [
        reports.TuningCandidate(
            params=params,
            total_regret=_total_stat(records, runs.episodes, level) if records else None,
            score=mean_of(run.score for run in records),
        )
        for params, records in runs.candidates
    ]
    chosen = None if runs.chosen is None else candidates[runs.chosen].params
    return reports.Tuning(chosen=chosen, candidates=candidates)


def _stat(
    values: Iterable[float | None],
    level: float,
    estimator: Callable[[Floats, float], Estimate] = estimate_regret,
) -> reports.Stat | None:
    samples = np.array([value for value in values if value is not None], dtype=np.float64)
    return _described(samples, estimator(samples, level)) if samples.size else None


def _total_stat(records: list[RunRecord], episodes: int, level: float) -> reports.Stat:
    totals = np.array([run.total_regret for run in records])
    random_play = episodes * (mean_of(run.random_regret for run in records) or 0)
    return _described(totals, estimate_total(totals, level, random_play))


def _described(samples: Floats, estimated: Estimate) -> reports.Stat:
    median = float(np.median(samples))
    return reports.Stat(**estimated.plain(), median=median, min=samples.min(), max=samples.max())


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


def _reuse(records: list[RunRecord]) -> reports.ReuseSummary | None:
    if records[0].known_cells is None:
        return None
    means = {
        field: mean_of(getattr(run, field) for run in records)
        for field in reports.ReuseSummary.model_fields
    }
    return reports.ReuseSummary.model_validate(means)


def curves_of(
    runs: ArmRuns, level: float, points: int, *, geometric: bool = False
) -> reports.ArmCurves:
    """With `geometric`, the points are spaced for a logarithmic axis."""
    ends = bin_ends(runs.episodes)
    points = min(points, len(ends))
    kept = np.arange(1, points + 1) * len(ends) // points
    if geometric:
        kept = np.unique(np.geomspace(len(ends), 1, points).round().astype(np.int64))
    episodes = ends[kept - 1]
    regret = cumulative = None
    if runs.records:
        sums = np.add.reduceat(runs.bins, np.append(0, kept[:-1]), axis=1)
        regret = reports.Band(**estimate_regret(sums / np.diff(episodes, prepend=0), level).plain())
        cumulative = reports.Band(
            **estimate_regret(runs.bins.cumsum(axis=1)[:, kept - 1], level).plain()
        )
    return reports.ArmCurves(
        **dict(runs.arm),
        runs=len(runs.records),
        episodes=episodes.tolist(),
        regret=regret,
        cumulative=cumulative,
    )
