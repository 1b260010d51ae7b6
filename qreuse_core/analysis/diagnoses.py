"""Whether an arm learned nothing, and whether its tuning should have tried further values.

Every threshold is a ratio, so that the MDP's units do not matter.
"""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.inference import Differences, estimate
from qreuse_core.analysis.records import ArmRuns, CandidateRuns, bin_ends, mean_of

SETTLED = 0.1
"""A learner has settled at this share of the regret of random play."""
_ABOUT_EQUAL = 0.1
_CLEAR_WIN = 0.05


class Edge(NamedTuple):
    """A tuned number that won at an end of its list."""

    path: str
    value: float
    is_lowest: bool
    saving: float
    """The share of regret that it saves, against the best candidate with another value."""


def learned_nothing(arm: ArmRuns) -> bool:
    """Whether it can learn, has something left to learn, and ends no better than it began."""
    return arm.learns and _ends_as_it_began(arm) and _is_far(arm)


def _ends_as_it_began(arm: ArmRuns) -> bool:
    """All the learning may lie within the first tenth, so the first episode is a beginning too."""
    if (length := arm.episodes // arm.facts.tasks) < 2:
        return False
    tenth, first = math.ceil(length / 10), fmean(run.first_regret for run in arm.records)
    began = max(first, _mean_regret(arm, 0, tenth))
    return _mean_regret(arm, length - tenth, length) > (1 - _ABOUT_EQUAL) * began


def _is_far(arm: ArmRuns) -> bool:
    """Of its greedy policy. Where a blunder is ruinous, random play is too easy to beat."""
    facts, policy_regret = arm.facts, mean_of(run.policy_regret for run in arm.records)
    # Turns a continuing task's discounted value, or its gain, into that of an episode.
    an_episode = facts.horizon * (1 - facts.discount or 1) if facts.continuing else 1
    loss = arm.final_regret if policy_regret is None else policy_regret * an_episode
    value = fmean(abs(run.start_value) for run in arm.records) * an_episode
    return loss > SETTLED * min(filter(None, (value, arm.random_regret)), default=0)


def _mean_regret(arm: ArmRuns, start: int, stop: int) -> float:
    """Over these episodes of every task. A bin counts by the share of it that is in."""
    edges = np.append(0, bin_ends(arm.episodes))
    tasks, within = np.divmod(edges, arm.episodes // arm.facts.tasks)
    covered = tasks * (stop - start) + (within.clip(start, stop) - start)
    return float(arm.bins.mean(axis=0) @ (np.diff(covered) / np.diff(edges)) / covered[-1])


def best_at_edge(arm: ArmRuns) -> Edge | None:
    """It goes by regret, so it says nothing of tuning by score."""
    if arm.chosen is None or arm.facts.afterwards is not None:
        return None
    winner = arm.candidates[arm.chosen]
    for path, (open_below, open_above) in arm.facts.open_ends.items():
        values = [each.params[path] for each in arm.candidates]
        numbers = [each for each in values if isinstance(each, int | float)]
        ends = [min(numbers)] * open_below + [max(numbers)] * open_above
        rivals = [each for each in arm.candidates if each.params[path] != winner.params[path]]
        for end in ends:
            if end == winner.params[path] and (saving := _clear_saving(winner, rivals)):
                return Edge(path, end, end == min(numbers), saving)
    return None


def _clear_saving(winner: CandidateRuns, rivals: list[CandidateRuns]) -> float | None:
    """Against the closest rival. One that was dropped early is judged on the seeds that it ran."""
    ours = {run.seed: run.total_regret for run in winner.records}
    savings = []
    for rival in rivals:
        theirs = [run.total_regret for run in rival.records]
        gains = Differences(theirs, [ours[run.seed] for run in rival.records])
        gain, _, low, _ = estimate(gains.values, 0.95)
        if gain <= _CLEAR_WIN * fmean(theirs):
            return None
        savings.append((float(gain) / fmean(theirs), low is None or low > 0))
    saving, is_clear = min(savings)
    return saving if is_clear else None
