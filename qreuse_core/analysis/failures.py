"""Runs that fail rarely and badly, and an interval that allows for those that no seed has shown."""

import numpy as np
from numpy.typing import ArrayLike

from qreuse_core.analysis.inference import Estimate, estimate_regret
from qreuse_core.mdps.model import Floats

_FEW = 0.1
# Caps an unseen failure. With a huge penalty, random play's regret would overstate it by far.
_MOST_TIMES_THE_WORST = 10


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
    return seen._replace(high=estimate_regret(np.append(totals, unseen), level).high)
