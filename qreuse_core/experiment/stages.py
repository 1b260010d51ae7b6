"""From the runs so far to the runs to do next. The library and the service both follow this.

An experiment runs in stages: the rounds of tuning, then each arm on `seeds`, and then, for
`keep_q: median`, one of those runs again with its tables kept. Every decision rests on runs that
an earlier stage asked for, so neither the order in which they finish nor further runs change it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from qreuse_core.analysis.records import RunRecord
from qreuse_core.mdps.model import Floats

# Each round of tuning has three times the seeds of the one before.
FIRST_ROUND_SEEDS = 10
_ROUND_GROWTH = 3
_MOST_HALVINGS = 4
_STANDARD_ERRORS = 2
# The rule of three: what did not happen in n runs has a probability under 3 / n, at the 95% level.
_UNSEEN_FAILURES = 3
_LEAST_BASELINE_REGRET = 1e-9


class Race(BaseModel, frozen=True):
    """The choice of one candidate for these arms: a single arm, or several with shared tuning."""

    arms: list[int]
    episodes: list[int]
    """Of each arm."""
    candidates: int
    baselines: list[int] = []
    """With shared tuning, each arm's baseline, whose race comes no later than this one."""
    is_tuned: bool = True
    """False for an untuned baseline, which runs only for shared tuning to measure others by it."""


class Design(BaseModel, frozen=True):
    """All that the stages need to know of an experiment."""

    arms: int
    seeds: list[int]
    tuning_seeds: list[int]
    races: list[Race]
    keep_q: bool | Literal["median"]
    goal: Literal["least regret", "highest score", "lowest score"] = "least regret"
    """By regret, a candidate is dropped only when it is clearly behind. By score, where there are
    many more of them, each round keeps a fixed share: successive halving."""

    @property
    def runs(self) -> int:
        """If no candidate is dropped but by halving."""
        tuning = sum(len(race.arms) * self.tuning_runs(race) for race in self.races)
        return self.arms * len(self.seeds) + tuning

    @property
    def rounds(self) -> list[int]:
        """For each round, on how many of the tuning seeds its candidates have run by its end."""
        count = len(self.tuning_seeds)
        if self.goal == "least regret":
            growing = (FIRST_ROUND_SEEDS * _ROUND_GROWTH**n for n in range(count.bit_length()))
            return [*(each for each in growing if each < count), count]
        shrinking = (count // _ROUND_GROWTH**n for n in range(_MOST_HALVINGS, 0, -1))
        return [*(each for each in shrinking if each), count]

    def entrants(self, race: Race, round: int) -> int:
        """At most. A lone candidate has won after the first round."""
        if race.candidates == 1 or self.goal == "least regret":
            return race.candidates if race.candidates > 1 or round == 0 else 0
        entrants: int = math.ceil(race.candidates ** (1 - round / len(self.rounds)))
        return entrants

    def tuning_runs(self, race: Race) -> int:
        """Of one of its arms."""
        added = enumerate(more - fewer for fewer, more in pairwise([0, *self.rounds]))
        return sum(self.entrants(race, round) * seeds for round, seeds in added)


class Score(NamedTuple):
    """What the stages need to know of a finished run."""

    total_regret: float
    random_regret: float | None
    policy_regret: float | None
    has_tables: bool
    score: float | None = None


Scores = Mapping[tuple[int, int], Mapping[int, Score]]
"""By arm and candidate, and then by seed. An arm that is not tuned is its own candidate 0."""


class Batch(NamedTuple):
    """Runs that one candidate lacks."""

    arm: int
    candidate: int
    role: Literal["tuning", "verdict", "tables"]
    seeds: list[int]
    keep_q: bool = False


class Stage(NamedTuple):
    batches: list[Batch]
    """The experiment has ended when there are none."""
    winners: dict[int, int]
    """By arm, for the tuned arms whose race has ended."""
    tried: dict[int, list[int]]
    """By tuned arm: on how many of the tuning seeds, from the first, each candidate has to run."""
    runs: int
    """The design's, less those that dropping has saved so far."""


def next_stage(design: Design, scores: Scores) -> Stage:
    stage = _tuning_stage(design, scores)
    if stage.batches:
        return stage
    batches = [
        batch
        for arm in range(design.arms)
        for batch in final_batches(design, arm, stage.winners.get(arm, 0), scores)
    ]
    return stage._replace(batches=batches)


def final_batches(design: Design, arm: int, candidate: int, scores: Scores) -> list[Batch]:
    """What an arm still lacks once its candidate is chosen."""
    done = scores.get((arm, candidate), {})
    whole = {seed for seed, run in done.items() if run.has_tables or design.keep_q is not True}
    if missing := [seed for seed in design.seeds if seed not in whole]:
        return [Batch(arm, candidate, "verdict", missing, keep_q=design.keep_q is True)]
    if design.keep_q == "median" and design.seeds:
        seed = median_seed({seed: done[seed] for seed in design.seeds})
        if not done[seed].has_tables:
            return [Batch(arm, candidate, "tables", [seed], keep_q=True)]
    return []


def median_seed(scores: Mapping[int, Score | RunRecord]) -> int:
    """The run of median `policy_regret`. The total regret breaks ties, or stands in for it."""

    def rank(seed: int) -> tuple[float, float, int]:
        return scores[seed].policy_regret or 0.0, scores[seed].total_regret, seed

    return sorted(scores, key=rank)[(len(scores) - 1) // 2]


def _tuning_stage(design: Design, scores: Scores) -> Stage:
    """Go through the rounds from the first, as far as their runs are there."""
    alive = [list(range(race.candidates)) for race in design.races]
    tried = [[0] * race.candidates for race in design.races]
    undecided = list(range(len(design.races)))
    leading_regret: dict[int, float] = {}
    batches: list[Batch] = []
    for round, count in enumerate(design.rounds):
        seeds = design.tuning_seeds[:count]
        for number in undecided:
            batches += _missing(design.races[number], alive[number], seeds, scores)
            for candidate in alive[number]:
                tried[number][candidate] = count
        if batches:
            break
        for number in undecided:
            race = design.races[number]
            if design.goal == "least regret":
                survivors = _judge(race, alive[number], seeds, scores, leading_regret)
            else:
                ranked = _by_score(race, alive[number], seeds, scores, design.goal)
                survivors = ranked[: design.entrants(race, round + 1) or 1]
            alive[number] = survivors[:1] if count == len(design.tuning_seeds) else survivors
        undecided = [number for number in undecided if len(alive[number]) > 1]

    stage, saved = Stage(batches, {}, {}, design.runs), 0
    for number, race in enumerate(design.races):
        racing = alive[number] if number in undecided else []
        most = sum(tried[number]) + sum(len(design.tuning_seeds) - tried[number][n] for n in racing)
        saved += len(race.arms) * max(0, design.tuning_runs(race) - most)
        if race.is_tuned:
            stage.tried.update(dict.fromkeys(race.arms, tried[number]))
        if race.is_tuned and not racing:
            stage.winners.update(dict.fromkeys(race.arms, alive[number][0]))
    return stage._replace(runs=design.runs - saved)


def _missing(race: Race, alive: list[int], seeds: list[int], scores: Scores) -> Iterator[Batch]:
    for arm in race.arms:
        for candidate in sorted(alive):
            done = scores.get((arm, candidate), {})
            if missing := [seed for seed in seeds if seed not in done]:
                yield Batch(arm, candidate, "tuning", missing)


def _by_score(
    race: Race, alive: list[int], seeds: list[int], scores: Scores, goal: str
) -> list[int]:
    """The best first, and in a tie the first candidate."""
    sign = -1 if goal == "highest score" else 1

    def total(candidate: int) -> float:
        runs = (scores[arm, candidate][seed] for arm in race.arms for seed in seeds)
        return sign * math.fsum(run.score or 0 for run in runs)

    return sorted(sorted(alive), key=total)


def _judge(
    race: Race, alive: list[int], seeds: list[int], scores: Scores, leading_regret: dict[int, float]
) -> list[int]:
    """The candidates that stay, the leader first. Notes the leader's mean regret on each arm."""
    alive = sorted(alive)
    # By arm, candidate and seed.
    regret = np.array(
        [
            [[scores[arm, candidate][seed].total_regret for seed in seeds] for candidate in alive]
            for arm in race.arms
        ]
    )
    means = regret.mean(axis=2)
    # A baseline is itself measured by its best candidate in each condition.
    leading_regret.update(zip(race.arms, means.min(axis=1), strict=True))
    units = [max(leading_regret[arm], _LEAST_BASELINE_REGRET) for arm in race.baselines]
    weights = 1 / np.array(units or [1.0])
    relative = (regret * weights[:, None, None]).sum(axis=0)

    # An exact sum makes equal runs tie, and then the first candidate leads.
    leader = min(range(len(alive)), key=lambda place: math.fsum(relative[place]))
    leading_regret.update(zip(race.arms, means[:, leader], strict=True))
    random_play = [
        episodes * (scores[arm, alive[leader]][seeds[0]].random_regret or 0.0)
        for arm, episodes in zip(race.arms, race.episodes, strict=True)
    ]
    behind = _clearly_behind(relative, leader, float((weights * random_play).sum()))
    others = [each for place, each in enumerate(alive) if place != leader and not behind[place]]
    return [alive[leader], *others]


def _clearly_behind(regret: Floats, leader: int, random_play: float) -> Sequence[bool]:
    """For each row of runs, whether it loses even if the leader has failures yet to show.

    Too little exploration looks best until the rare run in which it never finds the goal. Such a
    run is taken to cost as much as random play, or as the worst run so far.
    """
    runs = regret.shape[1]
    failure = max(random_play, regret.max()) - regret[leader].mean()
    excess = regret - regret[leader]
    least_excess = excess.mean(axis=1) - _STANDARD_ERRORS * excess.std(axis=1) / math.sqrt(runs)
    return list(least_excess > failure * _UNSEEN_FAILURES / runs)
