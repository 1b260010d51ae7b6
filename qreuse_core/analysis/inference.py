"""Intervals and tests. Zero variance is normal here, since many runs are deterministic."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from qreuse_core.mdps.model import Floats

# Figures that differ by less, relative to their size, differ only by rounding.
_ROUNDING = 1e-12
_POWER = 0.8


class Estimate(NamedTuple):
    """Over the first axis. With one sample, there is only the mean."""

    mean: Floats
    std: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None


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
    return found if found.low is None else found._replace(low=np.maximum(found.low, 0.0))


def mean_of(values: Iterable[float | None]) -> float | None:
    """Of the values that are defined."""
    defined = [float(value) for value in values if value is not None]
    return statistics.mean(defined) if defined else None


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


def plain(figure: Floats | None) -> float | None:
    return None if figure is None else float(figure)
