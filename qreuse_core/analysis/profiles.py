"""What findings and the conclusion must know of an arm, once its curves have been put aside.

Every threshold is a ratio, so that the MDP's units do not matter.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.inference import Differences, estimate, mean_of
from qreuse_core.analysis.records import ArmFacts, ArmRuns, CandidateRuns, RunRecord, bin_ends
from qreuse_core.analysis.reports import Arm
from qreuse_core.mdps.model import Floats

SETTLED = 0.1
"""A learner has settled at this share of the regret of random play."""
# An arm that keeps more than this share of random play's regret is hardly better than chance.
_POOR = 0.5
_NEXT_TO_NONE = 0.05
_ABOUT_EQUAL = 0.1
_SLIGHT = 0.02
_CLEAR_WIN = 0.05


class Edge(NamedTuple):
    """A tuned number that won at an end of its list."""

    path: str
    value: float
    is_lowest: bool
    saving: float
    """The share of regret that it saves, against the best candidate with another value."""


@dataclass(frozen=True, eq=False)
class Profile:
    arm: Arm
    facts: ArmFacts
    episodes: int
    records: list[RunRecord]
    edges: list[Edge]
    learned_nothing: bool = False
    """Whether it can learn, has something left to learn, and ends no better than it began."""

    @cached_property
    def total_regret(self) -> float:
        return fmean(run.total_regret for run in self.records)

    @cached_property
    def final_regret(self) -> float:
        return fmean(run.final_regret for run in self.records)

    @cached_property
    def random_regret(self) -> float | None:
        return mean_of(run.random_regret for run in self.records)

    @property
    def learns(self) -> bool:
        return any(run.learns for run in self.records)


def profile(runs: ArmRuns) -> Profile:
    edges = [] if runs.chosen is None else _edges(runs, runs.candidates[runs.chosen])
    arm = Profile(runs.arm, runs.facts, runs.episodes, runs.records, edges)
    has_curve = runs.bins.shape[-1] >= 2 * runs.facts.tasks
    if arm.learns and has_curve and _has_much_to_learn(arm):
        is_poor = arm.final_regret > _POOR * (arm.random_regret or math.inf)
        return replace(arm, learned_nothing=_ends_as_it_began(runs, or_worse=is_poor))
    return arm


def _has_much_to_learn(arm: Profile) -> bool:
    """Not if it loses next to nothing, or loses mostly by exploring."""
    facts, random_regret = arm.facts, arm.random_regret or 0
    # Turns a continuing task's discounted value, or its gain, into that of an episode.
    an_episode = facts.horizon * (1 - facts.discount or 1) if facts.continuing else 1
    policy_regret = mean_of(run.policy_regret for run in arm.records)
    greedy_regret = arm.final_regret if policy_regret is None else policy_regret * an_episode
    # Where a blunder is ruinous, random play is too easy to beat, so V* is a yardstick too. Where
    # a prize and the cost of reaching it nearly cancel in V*, the prize stands in for it.
    value = fmean(abs(run.start_value) for run in arm.records) * an_episode
    yardstick = min(filter(None, (max(value, facts.greatest_reward), random_regret)), default=0)
    slight = max(SETTLED * yardstick, min(_NEXT_TO_NONE * random_regret, yardstick))
    is_far = greedy_regret > SETTLED * yardstick and greedy_regret >= arm.final_regret / 2
    return is_far and arm.final_regret > slight


def _ends_as_it_began(runs: ArmRuns, *, or_worse: bool) -> bool:
    """Whether the last tenth is about as bad as the beginning.

    One episode is noisy, and a longer stretch may hold all the learning. So the beginning is taken
    at three lengths, and a clear fall from any of them counts as learning.
    """
    length = runs.episodes // runs.facts.tasks
    tenth = math.ceil(length / 10)
    endings = _mean_regret(runs, length - tenth, length)
    beginnings = [
        np.array([run.first_regret for run in runs.records]),
        _mean_regret(runs, 0, math.ceil(length / 100)),
        _mean_regret(runs, 0, tenth),
    ]
    ended, falls = endings.mean(), [each - endings for each in beginnings]
    if any(fall.mean() - 3 * _error(fall) > _SLIGHT * ended for fall in falls):
        return False
    # A clear fall in mean regret counts as learning, even if the intervals overlap.
    if ended < (1 - _ABOUT_EQUAL) * beginnings[-1].mean():
        return False
    most = max(each.mean() + 2 * _error(each) for each in beginnings)
    return or_worse or bool(ended <= (1 + _ABOUT_EQUAL) * most)


def _error(values: Floats) -> float:
    """Of their mean."""
    return float(values.std()) / math.sqrt(len(values))


def _mean_regret(runs: ArmRuns, start: int, stop: int) -> Floats:
    """Each run's, over these episodes of every task. A bin counts by the share of it that is in."""
    edges = np.append(0, bin_ends(runs.episodes))
    tasks, within = np.divmod(edges, runs.episodes // runs.facts.tasks)
    covered = tasks * (stop - start) + (within.clip(start, stop) - start)
    means: Floats = runs.bins @ (np.diff(covered) / np.diff(edges)) / covered[-1]
    return means


def _edges(runs: ArmRuns, winner: CandidateRuns) -> list[Edge]:
    edges = []
    for path, (open_below, open_above) in runs.facts.open_ends.items():
        values = [each.params[path] for each in runs.candidates]
        numbers = [each for each in values if isinstance(each, int | float)]
        ends = [min(numbers)] * open_below + [max(numbers)] * open_above
        rivals = [each for each in runs.candidates if each.params[path] != winner.params[path]]
        for end in ends:
            if end == winner.params[path] and (saving := _clear_saving(winner, rivals)):
                edges.append(Edge(path, end, end == min(numbers), saving))
    return edges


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
