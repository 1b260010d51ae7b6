"""The start of a conclusion about several conditions, whose regrets cannot be pooled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.standings import Standings
from qreuse_core.analysis.wording import listed, percent

_MOST_SENTENCES = 6


def overview(conditions: Sequence[Standings], names: Names, count: int) -> Iterator[str]:
    """Where each method wins and loses. `count` includes the conditions that have no runs."""
    if all(len(each.ranked) == 1 for each in conditions):
        yield "Each condition of the sweep has one arm, so there is nothing to compare."
        return
    writer = _Writer(names, count)
    yield from writer.wins(conditions)
    yield from islice(writer.losses(conditions), _MOST_SENTENCES)
    if names.conditions == ["mdp.seed"]:
        yield "For one verdict over all such MDPs, give the MDP `seed: run` instead."


class _Writer:
    def __init__(self, names: Names, count: int) -> None:
        self._names, self._count = names, count

    def wins(self, conditions: Sequence[Standings]) -> Iterator[str]:
        groups: defaultdict[str | bool, list[Standings]] = defaultdict(list)
        for each in conditions:
            groups[self._name(each.choice) if each.choice else each.nothing_learned].append(each)
        for outcome, group in sorted(groups.items(), key=lambda item: -len(item[1])):
            where = self._where(group)
            if isinstance(outcome, str):
                yield f"Use {outcome} {where}: {self._margins(group)}."
            elif outcome:
                yield f"Nothing was learned {where}."
            else:
                yield f"No arm can be recommended {where}."

    def losses(self, conditions: Sequence[Standings]) -> Iterator[str]:
        """Methods that lose in the same conditions share a sentence. Those that also win lead."""
        winners = [self._name(each.choice) for each in conditions if each.choice]
        lost: dict[str, list[Standings]] = {name: [] for name in winners}
        for each in conditions:
            for arm in each.ranked:
                if arm not in each.front and arm is not each.choice:
                    lost.setdefault(self._name(arm), []).append(each)
        losers: defaultdict[str, list[str]] = defaultdict(list)
        for name, group in lost.items():
            if group:
                losers[self._where(group)].append(name)
        for where, names in losers.items():
            yield f"{listed(names)} {'lose' if names[1:] else 'loses'} to another arm {where}."

    def _margins(self, group: Sequence[Standings]) -> str:
        pairs = (each.against_baseline.get(each.choice or each.baseline) for each in group)
        wins = [pair for pair in pairs if pair]
        savings = sorted(pair.saving for pair in wins)
        best = sum(each.has_best for each in group)
        clauses = []
        if savings:
            span = " to ".join(dict.fromkeys(map(percent, (savings[0], savings[-1]))))
            rivals = listed(self._name(pair.baseline) for pair in wins)
            clauses.append(f"it has {span} less regret than {rivals}")
        if best:
            clauses.append(f"it is the best arm{f' in {best} of them' * (best < len(group))}")
        return listed(clauses or ["no arm has a lasting lead over it"])

    def _where(self, group: Sequence[Standings]) -> str:
        if len(group) == self._count:
            return f"in {'both' if len(group) == 2 else f'all {len(group)}'} conditions"
        points = (self._names.point(each.leader.arm, self._names.conditions) for each in group)
        return f"at {listed(f'({each})' if ', ' in each else each for each in points)}"

    def _name(self, each: Profile) -> str:
        return f"“{self._names.of(each.arm, self._names.conditions)}”"
