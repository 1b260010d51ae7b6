"""An arm in a few figures."""

import math
from collections.abc import Iterable
from statistics import mean

import numpy as np

from qreuse_core.analysis import findings
from qreuse_core.analysis.failures import estimate_total
from qreuse_core.analysis.inference import Estimate, estimate, plain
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
    if not threshold >= 0:
        raise ValueError("threshold must be at least 0")
    summaries, profiles = [], []
    for arm in arms:
        summaries.append(_summarise_arm(arm, level, threshold))
        profiles.append(profile(arm))
    names = Names(summaries)
    layout = lay_out(summaries, [arm.algorithm for arm in summaries], names)
    return Summary(
        status=status,
        level=level,
        arms=[
            arm.model_copy(update={"name": names.of(arm), "style": _style(place)})
            for arm, place in zip(summaries, layout.places, strict=True)
        ],
        findings=findings.of_arms(profiles, findings.namer(profiles)),
        axes=axes_of(summaries, names),
        panels=layout.titles,
    )


def _style(place: PanelPlace) -> Style:
    colour, line = look(place.series)
    return Style(colour=colour, line=line, panel=place.panel)


def _summarise_arm(runs: ArmRuns, level: float, threshold: float) -> ArmSummary:
    records = runs.records
    described = dict(runs.arm) | {
        "algorithm": runs.facts.algorithm,
        "tuning": _tuning(runs, level),
        "learners": list(runs.facts.learners) or None,
    }
    if not records:
        return ArmSummary(**described, runs=0)
    random_regret = _mean(run.random_regret for run in records)
    by_task = zip(*(run.task_regret for run in records if run.task_regret), strict=True)
    by_learner = zip(*(run.shares for run in records if run.shares), strict=True)
    return ArmSummary(
        **described,
        runs=len(records),
        start_value=_mean(run.start_value for run in records),
        random_regret=random_regret,
        total_regret=_total_stat(records, runs.episodes, level),
        final_regret=_stat([run.final_regret for run in records], level),
        policy_regret=_stat_if_known([run.policy_regret for run in records], level),
        mean_reward=_stat_if_known([run.mean_reward for run in records], level),
        last_mistake=_stat([run.last_mistake for run in records], level),
        growth_exponent=_growth_exponent(records, runs.episodes),
        episodes_to_threshold=_episodes_to(threshold, runs),
        episodes_to_settle=(
            None if random_regret is None else _episodes_to(SETTLED * random_regret, runs)
        ),
        optimism_violation_rate=_mean(run.lost_optimism for run in records),
        # A bound of 0, from `iota: 0` in the first release, is one that no theorem promises.
        bound=_mean(run.bound or None for run in records),
        reuse=_reuse(records),
        task_regret=[_stat(list(task), level) for task in by_task] or None,
        shares=[mean(shares) for shares in by_learner] or None,
    )


def _tuning(runs: ArmRuns, level: float) -> Tuning | None:
    if not runs.facts.tuned:
        return None
    candidates = [
        TuningCandidate(
            params=params,
            total_regret=_total_stat(records, runs.episodes, level) if records else None,
        )
        for params, records in runs.candidates
    ]
    chosen = None if runs.chosen is None else candidates[runs.chosen].params
    return Tuning(chosen=chosen, candidates=candidates)


def _stat(values: list[float], level: float) -> Stat:
    samples = np.array(values, dtype=np.float64)
    return _described(samples, estimate(samples, level))


def _total_stat(records: list[RunRecord], episodes: int, level: float) -> Stat:
    totals = np.array([run.total_regret for run in records])
    random_play = episodes * (_mean(run.random_regret for run in records) or 0)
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


def _stat_if_known(values: list[float | None], level: float) -> Stat | None:
    known = [value for value in values if value is not None]
    return _stat(known, level) if known else None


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
        field: _mean(getattr(run, field) for run in records) for field in ReuseSummary.model_fields
    }
    return ReuseSummary.model_validate(means)


def _mean(values: Iterable[float | None]) -> float | None:
    """Of the values that are defined."""
    defined = [float(value) for value in values if value is not None]
    return mean(defined) if defined else None
