"""How the arms of each condition stand, and which of them to recommend."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.pairs import NEGLIGIBLE, Pair, judge
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.reports import Status

# Arms whose regrets are within this share of each other are taken to behave alike.
_ALIKE = 0.05


@dataclass(frozen=True)
class Standings:
    ranked: list[Profile]
    """The distinct arms that have runs, with the least mean total regret first. A placebo is a
    control, which nobody would use, and so is not among them."""
    baseline: Profile
    """Where the baseline is swept, its arm with the least regret."""
    against_baseline: dict[Profile, Pair]
    against_leader: dict[Profile, Pair]
    against_placebo: dict[Profile, Pair]
    """For each arm whose table a placebo shuffles."""

    @property
    def leader(self) -> Profile:
        return self.ranked[0]

    @property
    def rivals(self) -> list[Profile]:
        return [arm for arm in self.ranked if arm is not self.baseline]

    @cached_property
    def front(self) -> list[Profile]:
        """The leader, and the arms that it does not beat."""
        tied = (arm for arm, pair in self.against_leader.items() if not pair.is_worse)
        return [self.leader, *tied]

    @cached_property
    def ahead(self) -> list[Profile]:
        """The arms that beat the baseline."""
        return [arm for arm in self.rivals if self.against_baseline[arm].is_better]

    @cached_property
    def behind(self) -> list[Profile]:
        return [arm for arm in self.rivals if self.against_baseline[arm].is_worse]

    @cached_property
    def sound(self) -> list[Profile]:
        """The arms that beat the baseline, and against which nothing speaks."""
        return [
            arm
            for arm in self.ahead
            if not (self.is_stuck(arm) or self.against_baseline[arm].earns_less)
            and self.beats_placebo(arm)
        ]

    @cached_property
    def nothing_learned(self) -> bool:
        learners = [arm for arm in self.ranked if arm.learns]
        return bool(learners) and all(arm.learned_nothing for arm in learners)

    @cached_property
    def choice(self) -> Profile | None:
        """The arm to use, if the runs speak for one."""
        if self.sound:
            return self._best_of(self.sound)
        pairs = self.against_baseline
        if self.is_stuck(self.baseline) or any(pairs[arm].earns_less for arm in self.behind):
            return None
        if self.ahead:
            is_overtaken = (self.is_stuck(arm) and pairs[arm].may_reverse for arm in self.ahead)
            return self.baseline if all(is_overtaken) else None
        return self.baseline if self.behind else None

    @property
    def has_best(self) -> bool:
        """Whether the choice beats every other arm."""
        return self.front == [self.choice] and len(self.ranked) > 1

    def beats_placebo(self, arm: Profile) -> bool:
        """True where there is none."""
        return arm not in self.against_placebo or self.against_placebo[arm].is_better

    def is_stuck(self, arm: Profile) -> bool:
        """Whether it stays short of the optimum."""
        return arm.learned_nothing or (self.acts_frozen(arm) and not arm.is_near_optimal)

    def acts_frozen(self, arm: Profile) -> bool:
        """Whether it is frozen, or ends as an arm does that freezes the same table."""
        if arm.facts.frozen or not arm.facts.reuses:
            return arm.facts.frozen
        frozen = (each for each in self.ranked if each.facts.frozen and not each.facts.placebo)
        return any(_share_a_table(arm, each) and _ends_like(arm, each) for each in frozen)

    def _best_of(self, arms: list[Profile]) -> Profile:
        """Among equals, one that can still learn is safer; and then the first in the spec."""
        safer = [arm for arm in arms if arm in self.front and not self.acts_frozen(arm)] or arms
        most = (1 + NEGLIGIBLE) * safer[0].total_regret
        equals = (arm for arm in safer if arm.total_regret <= most)
        return min(equals, key=lambda arm: (arm.facts.frozen, arm.arm.index))


def _share_a_table(one: Profile, other: Profile) -> bool:
    return list(one.facts.sources) == list(other.facts.sources)


def _ends_like(arm: Profile, frozen: Profile) -> bool:
    if arm.facts.learners:
        # A hedge loses a little more than the learner that it follows, by trying the others.
        return arm.final_regret >= (1 - _ALIKE) * frozen.final_regret
    figures = (arm.final_regret, frozen.final_regret), (arm.greedy_regret, frozen.greedy_regret)
    return all(math.isclose(ours, theirs, rel_tol=_ALIKE) for ours, theirs in figures)


def standings(
    baselines: Mapping[Profile, Profile], status: Status, level: float
) -> list[Standings]:
    """Of each condition whose baseline has runs. Their tests of one kind are corrected together."""
    numbers = {baseline.facts.algorithm for baseline in baselines.values()}
    keys = {baseline.facts.key for baseline in baselines.values()}
    fields, rankings, bases = [], [], []
    for arms in _by_condition(baselines):
        # One arm may be named as the baseline. In another condition, its algorithm stands in.
        own = [arm for arm in arms if arm.facts.algorithm in numbers]
        if found := [arm for arm in arms if arm.facts.key in keys] or own:
            fields.append(arms)
            bases.append(found[0])
            rankings.append([arm for arm in arms if arm is found[0] or not arm.facts.placebo])

    def against(references: Iterable[Mapping[Profile, Profile]]) -> list[dict[Profile, Pair]]:
        rivals = [{a: b for a, b in each.items() if a is not b} for each in references]
        pairs = iter(judge((pair for each in rivals for pair in each.items()), status, level))
        return [{arm: next(pairs) for arm in each} for each in rivals]

    leaders = [ranked[0] for ranked in rankings]
    tests = (
        against(map(dict.fromkeys, fields, bases)),
        against(map(dict.fromkeys, fields, leaders)),
        against(map(_placebos, fields)),
    )
    return list(map(Standings, rankings, bases, *tests))


def _by_condition(arms: Iterable[Profile]) -> list[list[Profile]]:
    """The distinct arms that have runs, with the least regret first."""
    names = Names(each.arm for each in arms)
    conditions: defaultdict[tuple[str, str], dict[str, Profile]] = defaultdict(dict)
    for each in arms:
        if each.records:
            condition = each.facts.problem, names.point(each.arm, names.conditions)
            conditions[condition].setdefault(each.facts.key, each)
    return [sorted(each.values(), key=lambda arm: arm.total_regret) for each in conditions.values()]


def _placebos(ranked: list[Profile]) -> dict[Profile, Profile]:
    """For each arm that has one, the best placebo of its table."""
    placebos = [arm for arm in reversed(ranked) if arm.facts.placebo]
    users = [arm for arm in ranked if arm.facts.reuses and not arm.facts.placebo]
    return {arm: each for each in placebos for arm in users if _share_a_table(arm, each)}
