"""Intervals and tests. Zero variance is normal here, since many runs are deterministic."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from qreuse_core.mdps.model import Floats

# Figures that differ by less, relative to their size, differ only by rounding.
_ROUNDING = 1e-12
_POWER = 0.8
_FEW = 0.1
# Caps an unseen failure. With a huge penalty, random play's regret would overstate it by far.
_MOST_TIMES_THE_WORST = 10


class Estimate(NamedTuple):
    """Over the first axis. With one sample, there is only the mean."""

    mean: Floats
    std: Floats | None = None
    ci_low: Floats | None = None
    ci_high: Floats | None = None

    def plain(self) -> dict[str, Any]:
        """As the fields of a report, in Python's own numbers and lists."""
        return {name: np.asarray(part).tolist() for name, part in self._asdict().items()}


def estimate(samples: Floats, level: float) -> Estimate:
    """The mean, with Student's t interval."""
    count = len(samples)
    # Summing equal values rounds, which would give a constant a spread.
    constant = samples.min(axis=0) == samples.max(axis=0)
    mean = np.where(constant, samples[0], samples.mean(axis=0))
    if count == 1:
        return Estimate(mean)
    std = np.where(constant, 0.0, samples.std(axis=0, ddof=1))
    half_width = -stdtrit(count - 1, (1 - level) / 2) * std / np.sqrt(count)
    return Estimate(mean, std, mean - half_width, mean + half_width)


def estimate_regret(samples: Floats, level: float) -> Estimate:
    """No regret is below 0, so neither is its interval."""
    found = estimate(samples, level)
    return found if found.ci_low is None else found._replace(ci_low=np.maximum(found.ci_low, 0.0))


def rare_failures(total_regrets: ArrayLike) -> list[float]:
    """Those of the few worst runs, if these carry most of the variance."""
    totals = np.asarray(total_regrets)
    if len(totals) * _FEW < 1:
        return []
    low, median, high = np.quantile(totals, [0.25, 0.5, 0.75])
    # Tukey's fence for outliers, with a floor for when most runs are equal and have no spread.
    is_far = totals > max(high + 3 * (high - low), 1.5 * median)
    squares = (totals - totals.mean()) ** 2
    is_rare = is_far.mean() <= _FEW and squares[is_far].sum() > squares.sum() / 2
    return totals[is_far].tolist() if is_rare else []


def estimate_total(totals: Floats, level: float, random_play: float) -> Estimate:
    """Student's interval is too low whenever the seeds missed the worst failures.

    So where there are any, its upper end is that of these runs and one more, which never learns.
    """
    seen = estimate_regret(totals, level)
    if not rare_failures(totals):
        return seen
    worst = totals.max()
    unseen = np.clip(random_play, worst, _MOST_TIMES_THE_WORST * worst)
    return seen._replace(ci_high=estimate_regret(np.append(totals, unseen), level).ci_high)


class Differences:
    """One figure of two arms, seed by seed: ours minus theirs."""

    def __init__(self, ours: Sequence[float] | Floats, theirs: Sequence[float] | Floats) -> None:
        self._rounding = _ROUNDING * max(map(abs, (*ours, *theirs)))
        exact = np.subtract(ours, theirs)
        self.values: Floats = np.where(np.abs(exact) <= self._rounding, 0.0, exact)
        self.mean = float(self.values.mean())
        self._constant = np.ptp(self.values) <= self._rounding

    def p_value(self) -> float | None:
        """The two-sided paired t-test; for a constant difference, which has no t, the sign test."""
        count = len(self.values)
        if count < 2:
            return None
        if not self.values.any():
            return 1.0
        if self._constant:
            return 2.0 ** (1 - count)
        t = self.mean / self.values.std(ddof=1) * np.sqrt(count)
        return float(2 * stdtr(count - 1, -abs(t)))

    def seeds_needed(self, alpha: float) -> int | None:
        """For `p_value` to fall below `alpha` four times in five, if the truth is as measured."""
        if len(self.values) < 2 or abs(self.mean) <= self._rounding:
            return None
        if self._constant:
            return math.floor(1 - math.log2(alpha)) + 1
        critical, effect = -ndtri(alpha / 2), self.mean / self.values.std(ddof=1)
        # The normal approximation. Its second term makes up for the heavier tails of t.
        seeds: float = ((critical + ndtri(_POWER)) / effect) ** 2 + critical**2 / 2
        return max(math.ceil(seeds), len(self.values) + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return [float(p) for p in adjusted]
