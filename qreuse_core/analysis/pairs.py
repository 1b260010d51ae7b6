"""Pairs of arms, tested seed by seed, and corrected as one family."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.inference import Differences, estimate, holm, plain
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.reports import UNFINISHED, Comparison, Mean, Status, Verdict

NEGLIGIBLE = 0.01
"""A difference under this share of the baseline's regret."""


class Pair(NamedTuple):
    arm: Profile
    baseline: Profile
    report: Comparison

    @property
    def totals(self) -> tuple[float, float]:
        return self.report.arm_mean or 0, self.report.baseline_mean or 0

    @property
    def is_negligible(self) -> bool:
        ours, theirs = self.totals
        return abs(ours - theirs) < NEGLIGIBLE * theirs

    @property
    def is_ahead(self) -> bool:
        return self.totals[0] < self.totals[1] and not self.is_negligible

    @property
    def is_better(self) -> bool:
        return self.report.verdict == "better" and self.is_ahead

    @property
    def is_worse(self) -> bool:
        return self.report.verdict == "worse" and not self.is_negligible

    @property
    def sides(self) -> tuple[Profile, Profile]:
        """The one with less regret, and then the other."""
        ours, theirs = self.totals
        return (self.arm, self.baseline) if ours <= theirs else (self.baseline, self.arm)


def judge(arms: Iterable[tuple[Profile, Profile]], status: Status, level: float) -> list[Pair]:
    """Each arm against its baseline."""
    samples = [_Sample(arm, baseline) for arm, baseline in arms]
    on_totals = _HolmCorrection(samples, [each.total for each in samples], status, level)
    on_finals = _HolmCorrection(samples, [each.final for each in samples], status, level)
    on_rewards = _HolmCorrection(samples, [each.reward for each in samples], status, level)
    tests = zip(samples, on_totals.tests, on_finals.tests, on_rewards.tests, strict=True)
    return [
        sample.judged(total, final.verdict, reward.verdict, level)
        for sample, total, final, reward in tests
    ]


class _Test(NamedTuple):
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    seeds_needed: int | None = None


class _Sample:
    """The runs of two arms on the seeds that both finished."""

    def __init__(self, arm: Profile, baseline: Profile) -> None:
        self.arm, self.baseline = arm, baseline
        by_seed = {run.seed: run for run in baseline.records}
        self._runs = [(run, by_seed[run.seed]) for run in arm.records if run.seed in by_seed]
        self.total = Differences(*self._both("total_regret")) if self._runs else None
        self.final = Differences(*self._both("final_regret")) if self._runs else None
        self.reward = None
        if self._runs and arm.records[0].mean_reward is not None:
            ours, theirs = self._both("mean_reward")
            self.reward = Differences(*((ours, theirs) if arm.facts.costs else (theirs, ours)))

    def _both(self, figure: str) -> tuple[list[float], list[float]]:
        ours, theirs = ([getattr(pair[side], figure) for pair in self._runs] for side in (0, 1))
        return ours, theirs

    def judged(
        self,
        test: _Test,
        final_verdict: Verdict | None,
        reward_verdict: Verdict | None,
        level: float,
    ) -> Pair:
        arm, baseline, pairs = self.arm, self.baseline, len(self._runs)
        report = Comparison(arm=arm.arm.index, baseline_arm=baseline.arm.index, pairs=pairs)
        if self.total is None:
            return Pair(arm, baseline, report)
        ours, theirs = map(fmean, self._both("total_regret"))
        mean, _, low, high = estimate(self.total.values, level)
        final_gain = self._gain("final_regret")
        crosses = oppose(test.verdict, final_verdict) and arm.facts.tasks == 1
        figures = {
            "arm_mean": ours,
            "baseline_mean": theirs,
            "difference": Mean(mean=float(mean), ci_low=plain(low), ci_high=plain(high)),
            "regret_ratio": ours / theirs if theirs else None,
            "win_rate": float(1 - np.sign(self.total.values).mean()) / 2,
            "jumpstart": self._gain("first_regret"),
            "final_gain": final_gain,
            "final_verdict": final_verdict,
            "reward_verdict": reward_verdict,
            "crossing_episode": arm.episodes + abs(float(mean) / final_gain) if crosses else None,
        }
        return Pair(arm, baseline, report.model_copy(update=figures | test._asdict()))

    def _gain(self, figure: str) -> float:
        ours, theirs = self._both(figure)
        return float(np.subtract(theirs, ours).mean())


class _HolmCorrection:
    """Holm's correction over the distinct tests of one figure."""

    def __init__(
        self,
        samples: Sequence[_Sample],
        figures: Sequence[Differences | None],
        status: Status,
        level: float,
    ) -> None:
        self._alpha, self._has_ended = 1 - level, status not in UNFINISHED
        p_values = [figure.p_value() if figure else None for figure in figures]
        # A repeated test counts once, unless its p differs because it had other finished seeds.
        tests = [
            (frozenset({sample.arm.facts.key, sample.baseline.facts.key}), p)
            for sample, p in zip(samples, p_values, strict=True)
        ]
        # Two arms with one key have the same runs, so comparing them is no test.
        counted = {(keys, p): p for keys, p in tests if len(keys) == 2 and p is not None}
        adjusted = dict(zip(counted, holm(list(counted.values())), strict=True))
        self._size = max(1, len(counted))
        self.tests = [
            self._test(figure, p, None if p is None else adjusted.get((keys, p), 1.0))
            for figure, (keys, p) in zip(figures, tests, strict=True)
        ]

    def _test(self, figure: Differences | None, p: float | None, adjusted: float | None) -> _Test:
        if figure is None or not self._has_ended:
            return _Test(p, adjusted)
        if adjusted is not None and adjusted < self._alpha:
            return _Test(p, adjusted, "better" if figure.mean < 0 else "worse")
        return _Test(p, adjusted, "inconclusive", figure.seeds_needed(self._alpha / self._size))


def oppose(one: Verdict | None, other: Verdict | None) -> bool:
    return {one, other} == {"better", "worse"}
