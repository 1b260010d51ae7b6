"""Pairs of arms, tested seed by seed, and corrected as one family."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.inference import Differences, estimate, holm
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Comparison, Mean, Status, Verdict

_NEGLIGIBLE = 0.01
"""A difference under this share of the baseline's regret."""


class Pair(NamedTuple):
    arm: ArmRuns
    baseline: ArmRuns
    report: Comparison

    @property
    def totals(self) -> tuple[float, float]:
        return self.report.arm_mean or 0, self.report.baseline_mean or 0

    @property
    def is_negligible(self) -> bool:
        ours, theirs = self.totals
        return abs(ours - theirs) < _NEGLIGIBLE * theirs

    @property
    def is_ahead(self) -> bool:
        return self.totals[0] < self.totals[1] and not self.is_negligible

    @property
    def sides(self) -> tuple[ArmRuns, ArmRuns]:
        """The one with less regret, and then the other."""
        ours, theirs = self.totals
        return (self.arm, self.baseline) if ours <= theirs else (self.baseline, self.arm)


class _Test(NamedTuple):
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    seeds_needed: int | None = None


def judge(rivals: Sequence[tuple[ArmRuns, ArmRuns]], status: Status, level: float) -> list[Pair]:
    """Each arm against its baseline."""
    figures = "total_regret", "final_regret", "mean_reward"
    totals, finals, rewards = (_tests(rivals, figure, status, 1 - level) for figure in figures)
    return [
        Pair(arm, baseline, _report(arm, baseline, level, *tests))
        for (arm, baseline), *tests in zip(rivals, totals, finals, rewards, strict=True)
    ]


def _tests(
    rivals: Sequence[tuple[ArmRuns, ArmRuns]], figure: str, status: Status, alpha: float
) -> list[_Test]:
    """Of one figure, with Holm's correction over the distinct tests."""
    losses = [_losses(arm, baseline, figure) for arm, baseline in rivals]
    # A repeated test counts once, unless its p differs because it had other finished seeds.
    made = [
        (frozenset({arm.facts.key, baseline.facts.key}), loss.p_value() if loss else None)
        for (arm, baseline), loss in zip(rivals, losses, strict=True)
    ]
    # Two arms with one key have the same runs, so comparing them is no test.
    counted = {(keys, p): p for keys, p in made if len(keys) == 2 and p is not None}
    corrected, tests = dict(zip(counted, holm(list(counted.values())), strict=True)), []
    for loss, (keys, p) in zip(losses, made, strict=True):
        adjusted = None if p is None else corrected.get((keys, p), 1.0)
        if loss is None or status in UNFINISHED:
            tests.append(_Test(p, adjusted))
        elif adjusted is not None and adjusted < alpha:
            tests.append(_Test(p, adjusted, "better" if loss.mean < 0 else "worse"))
        else:
            needed = loss.seeds_needed(alpha / max(1, len(counted)))
            tests.append(_Test(p, adjusted, "inconclusive", needed))
    return tests


def _losses(arm: ArmRuns, baseline: ArmRuns, figure: str) -> Differences | None:
    """By how much the arm does worse, if they have this figure on a common seed."""
    ours, theirs = _paired(arm, baseline, figure)
    if not ours or None in ours:
        return None
    more_is_better = figure == "mean_reward" and not arm.facts.costs
    return Differences(theirs, ours) if more_is_better else Differences(ours, theirs)


def _paired(arm: ArmRuns, baseline: ArmRuns, figure: str) -> tuple[list[float], list[float]]:
    """The figure of each, on the seeds that both finished."""
    theirs = {run.seed: getattr(run, figure) for run in baseline.records}
    shared = [run for run in arm.records if run.seed in theirs]
    return [getattr(run, figure) for run in shared], [theirs[run.seed] for run in shared]


def _report(
    arm: ArmRuns, baseline: ArmRuns, level: float, total: _Test, final: _Test, reward: _Test
) -> Comparison:
    ours, theirs = _paired(arm, baseline, "total_regret")
    if not ours:
        return Comparison(arm=arm.arm.index, baseline_arm=baseline.arm.index, pairs=0)
    losses = Differences(ours, theirs).values
    difference = Mean(**estimate(losses, level).plain())
    final_gain = np.subtract(*_paired(baseline, arm, "final_regret")).mean()
    crosses = oppose(total.verdict, final.verdict) and arm.facts.tasks == 1
    return Comparison(
        arm=arm.arm.index,
        baseline_arm=baseline.arm.index,
        pairs=len(ours),
        arm_mean=fmean(ours),
        baseline_mean=fmean(theirs),
        difference=difference,
        regret_ratio=fmean(ours) / fmean(theirs) if any(theirs) else None,
        win_rate=(1 - np.sign(losses).mean()) / 2,
        jumpstart=np.subtract(*_paired(baseline, arm, "first_regret")).mean(),
        final_gain=final_gain,
        final_verdict=final.verdict,
        reward_verdict=reward.verdict,
        crossing_episode=arm.episodes + abs(difference.mean / final_gain) if crosses else None,
        **total._asdict(),
    )


def oppose(one: Verdict | None, other: Verdict | None) -> bool:
    return {one, other} == {"better", "worse"}
