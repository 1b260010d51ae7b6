"""Regret against episodes."""

import numpy as np

from qreuse_core.analysis.inference import estimate_regret
from qreuse_core.analysis.records import ArmRuns, bin_ends
from qreuse_core.analysis.reports import ArmCurves, Band


def curves_of(runs: ArmRuns, level: float, points: int, *, geometric: bool = False) -> ArmCurves:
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
        regret = Band(**estimate_regret(sums / np.diff(episodes, prepend=0), level).plain())
        cumulative = Band(**estimate_regret(runs.bins.cumsum(axis=1)[:, kept - 1], level).plain())
    return ArmCurves(
        **dict(runs.arm),
        runs=len(runs.records),
        episodes=episodes.tolist(),
        regret=regret,
        cumulative=cumulative,
    )
