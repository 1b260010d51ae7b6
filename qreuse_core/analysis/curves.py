"""Regret against episodes."""

from collections.abc import Iterable

import numpy as np

from qreuse_core.analysis.inference import estimate_regret
from qreuse_core.analysis.records import ArmRuns, bin_ends
from qreuse_core.analysis.reports import ArmCurves, Band, Curves, Status
from qreuse_core.mdps.model import Floats


def curves(status: Status, arms: Iterable[ArmRuns], level: float, points: int) -> Curves:
    return Curves(status=status, level=level, arms=[of_arm(arm, level, points) for arm in arms])


def of_arm(runs: ArmRuns, level: float, points: int, *, geometric: bool = False) -> ArmCurves:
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
        regret = _band(sums / np.diff(episodes, prepend=0), level)
        cumulative = _band(runs.bins.cumsum(axis=1)[:, kept - 1], level)
    return ArmCurves(
        **dict(runs.arm),
        runs=len(runs.records),
        episodes=episodes.tolist(),
        regret=regret,
        cumulative=cumulative,
    )


def _band(samples: Floats, level: float) -> Band:
    mean, _, low, high = estimate_regret(samples, level)
    return Band(
        mean=mean.tolist(),
        ci_low=None if low is None else low.tolist(),
        ci_high=None if high is None else high.tolist(),
    )
