"""An experiment in a few plain sentences: what to use, how much it wins by, what to beware of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from qreuse_core.analysis import findings
from qreuse_core.analysis.cautions import cautions
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.reports import UNFINISHED, Status
from qreuse_core.analysis.standings import Standings, is_stuck
from qreuse_core.analysis.wording import counted, listed, number, percent, roughly


def conclude(problems: Sequence[Standings], arms: Sequence[Profile], status: Status) -> str:
    """`arms` are those that were compared, with or without runs."""
    if status in UNFINISHED:
        return f"The experiment is still {status}. Nothing can be concluded until it has ended."
    writer = _Writer(arms)
    if not problems:
        some = any(arm.records for arm in arms)
        cause = "the baseline has no finished run" if some else "no run has finished"
        sentences = [f"Nothing can be concluded, since {cause}."]
    elif writer.problems == 1:
        sentences = [*writer.advice(problems[0]), *cautions(problems, writer.name)]
    else:
        sentences = [*writer.overview(problems), *cautions(problems, writer.full_name)]
    if status in findings.STOPPED:
        sentences.append(findings.stopped(status))
    return " ".join(sentences)


class _Writer:
    def __init__(self, arms: Sequence[Profile]) -> None:
        self._names = Names(each.arm for each in arms)
        self.problems = len({each.facts.problem for each in arms})
        self._paths = list(arms[0].arm.params)
        self._settings = [path for path in self._paths if not path.startswith("algorithms")]

    def advice(self, problem: Standings) -> Iterator[str]:
        choice, baseline = problem.choice, problem.baseline
        if choice and choice is not baseline:
            yield from self._for_a_winner(problem, choice)
        elif choice:
            yield from self._for_the_baseline(problem)
        elif problem.nothing_learned:
            tuning = "" if baseline.facts.tuned else "`tune: true`, "
            yield (
                f"Nothing was learned in {counted(baseline.episodes, 'episode')}, so no arm can "
                f"be recommended. Try {tuning}more episodes or a shorter horizon."
            )
        elif problem.ahead or problem.behind:
            yield "No arm can be recommended yet; try more episodes."
        else:
            yield _undecided(problem)
        if problem.leader is not choice:
            yield from self._against_the_leader(problem)

    def _for_a_winner(self, problem: Standings, choice: Profile) -> Iterator[str]:
        name, baseline = self.name(choice), problem.baseline
        ours, theirs = problem.against_baseline[choice].totals
        is_about_reuse = choice.facts.reuses and not baseline.facts.reuses
        yield f"Use the table, as {name} does." if is_about_reuse else f"Use {name}."
        yield (
            f"In {counted(choice.episodes, 'episode')} its regret, the reward lost against perfect "
            f"play, is {number(ours)}: {percent(1 - ours / theirs)} less than the "
            f"{number(theirs)} of {self.name(baseline)}."
        )
        runner_up = problem.ranked[1]
        if problem.has_best and runner_up is baseline:
            yield "It is the best arm."
        elif problem.has_best:
            total = number(runner_up.total_regret)
            yield f"It is the best arm, and beats the runner-up, {self.name(runner_up)} ({total})."
        elif choice in problem.front:
            equals = (arm for arm in problem.front if arm is not choice and not is_stuck(arm))
            if names := list(map(self.name, equals)):
                yield f"These runs do not separate it from {listed(names)}."

    def _for_the_baseline(self, problem: Standings) -> Iterator[str]:
        baseline, name = problem.baseline, self.name(problem.baseline)
        rivals_reuse = (
            all(arm.facts.reuses for arm in problem.against_baseline) and not baseline.facts.reuses
        )
        if problem.ahead:
            yield f"Use {name} for longer runs than these."
        elif problem.has_best:
            theirs, ours = problem.against_leader[problem.ranked[1]].totals
            yield f"{'The table does not help here. ' * rivals_reuse}Use {name}."
            yield (
                f"It is the best arm: in {counted(baseline.episodes, 'episode')} its regret, the "
                f"reward lost against perfect play, is {number(ours)}, against {number(theirs)} "
                f"for the runner-up, {self.name(problem.ranked[1])}."
            )
        else:
            worst = problem.behind[-1]
            theirs, ours = problem.against_baseline[worst].totals
            yield f"{'The table shows no clear benefit. ' * rivals_reuse}Keep to {name}."
            yield (
                f"No arm clearly beats its total regret of {number(ours)}, and it beats "
                f"{self._listed(problem.behind)} ({'up to ' * (len(problem.behind) > 1)}"
                f"{number(theirs)})."
            )

    def _against_the_leader(self, problem: Standings) -> Iterator[str]:
        leader = problem.leader
        leads = leader in problem.ahead or (leader.facts.frozen and problem.behind)
        if leads and is_stuck(leader):
            cause = "is frozen" if leader.facts.frozen else "does not improve"
            yield (
                f"{self.name(leader)} has the least regret so far, {number(leader.total_regret)}, "
                f"but it {cause}, and goes on losing {number(leader.final_regret)} an episode."
            )
        elif problem.choice is problem.baseline and not problem.ahead:
            pair = problem.against_baseline[leader]
            if not pair.is_negligible and (needed := pair.report.seeds_needed):
                yield (
                    f"{self.name(leader)} has the least mean regret, "
                    f"{number(leader.total_regret)}, but it would take about {roughly(needed)} "
                    "new seeds to tell whether that is luck."
                )

    def overview(self, problems: Sequence[Standings]) -> Iterator[str]:
        """Of a sweep over MDPs or episodes, whose regrets cannot be pooled."""
        if all(len(each.ranked) == 1 for each in problems):
            yield "Each setting of the sweep has one arm, so there is nothing to compare."
            return
        groups: defaultdict[str | bool, list[Standings]] = defaultdict(list)
        for each in problems:
            groups[self.name(each.choice) if each.choice else each.nothing_learned].append(each)
        for outcome, group in sorted(groups.items(), key=lambda item: -len(item[1])):
            where = self._where(group)
            if isinstance(outcome, str):
                yield f"Use {outcome} {where}: {self._margins(group)}."
            elif outcome:
                yield f"Nothing was learned {where}."
            else:
                yield f"No arm can be recommended {where}."
        if self._settings == ["mdp.seed"]:
            yield "For one verdict over all such MDPs, give the MDP `seed: run` instead."

    def _margins(self, group: Sequence[Standings]) -> str:
        wins = [each.against_baseline.get(each.choice or each.baseline) for each in group]
        savings = sorted(1 - pair.totals[0] / pair.totals[1] for pair in wins if pair)
        best = sum(each.has_best for each in group)
        clauses = []
        if savings:
            span = " to ".join(dict.fromkeys(map(percent, (savings[0], savings[-1]))))
            rivals = self._listed(pair.baseline for pair in wins if pair)
            clauses.append(f"it has {span} less regret than {rivals}")
        if best:
            clauses.append(f"it is the best arm{f' in {best} of them' * (best < len(group))}")
        return listed(clauses or ["no arm has a lasting lead over it"])

    def _where(self, group: Sequence[Standings]) -> str:
        if len(group) == self.problems:
            return f"in {'both' if len(group) == 2 else f'all {len(group)}'} settings of the sweep"
        others = [path for path in self._paths if path not in self._settings]
        settings = (self._names.values(each.leader.arm, others) for each in group)
        places = listed(f"({', '.join(each)})" if each[1:] else "".join(each) for each in settings)
        return f"at {places}"

    def name(self, arm: Profile) -> str:
        return f"“{self._names.of(arm.arm, self._settings)}”"

    def full_name(self, arm: Profile) -> str:
        return f"“{self._names.of(arm.arm)}”"

    def _listed(self, arms: Iterable[Profile]) -> str:
        return listed(map(self.name, arms))


def _undecided(problem: Standings) -> str:
    pairs = list(problem.against_baseline.values())
    if not pairs:
        return "There is only one distinct arm with runs, so there is nothing to compare."
    seeds = min(pair.report.pairs for pair in pairs)
    if seeds > 1 and all(pair.is_negligible or pair.totals[0] == pair.totals[1] for pair in pairs):
        return "Nothing speaks for one arm: their mean regrets are within 1% of the baseline's."
    needed = [pair.report.seeds_needed for pair in pairs if pair.report.seeds_needed]
    more = f"about {roughly(min(needed))}" if needed else "more"
    return (
        f"Nothing can be concluded: with {counted(seeds, 'seed')}, no arm clearly differs from "
        f"the baseline. Run it again with {more} seeds, all of them new."
    )
