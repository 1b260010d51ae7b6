"""What a careful colleague would point out. A finding lists all its arms, and details the first."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median
from typing import TypeVar

from qreuse_core.analysis.diagnoses import best_at_edge, learned_nothing
from qreuse_core.analysis.inference import rare_failures
from qreuse_core.analysis.naming import Names, original, short_path
from qreuse_core.analysis.pairs import Pair, oppose
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import Arm, Finding, Status
from qreuse_core.analysis.wording import counted, listed, number, percent, roughly

Subject = TypeVar("Subject", ArmRuns, Pair)
Namer = Callable[[ArmRuns], str]
Remark = tuple[str, str]
"""A fact, and what to do about it."""

# Two curves that would cross after more than this many times K are not said to cross.
_FARTHEST_CROSSING = 10
# Each field of `ArmFacts` that favours an arm: its wording, and the option that evens it out.
_ADVANTAGES = {
    "tuned": ("is tuned", "`tune`"),
    "pools_steps": ("pools its steps", "`pool_steps: false`"),
    "lower_ceiling": ("has the lower ceiling", "`ceiling: steps_left`"),
}


def of_arms(arms: Sequence[ArmRuns]) -> list[Finding]:
    return _gathered(_OF_AN_ARM, [(each.arm, each) for each in arms], arms)


def of_pairs(pairs: Sequence[Pair], arms: Sequence[ArmRuns]) -> list[Finding]:
    return _gathered(_OF_A_PAIR, [(each.arm.arm, each) for each in pairs], arms)


def of_status(status: Status, arms: Sequence[ArmRuns]) -> list[Finding]:
    if status not in ("cancelled", "failed"):
        return []
    detail = (
        f"The experiment {'was cancelled' if status == 'cancelled' else 'failed'} before all its "
        "runs had ended. If it was stopped for what it showed, its verdicts cannot be trusted; "
        "resume it."
    )
    return [Finding(code="stopped_early", arms=[each.arm.index for each in arms], detail=detail)]


def _gathered(
    checks: Mapping[str, Callable[[Subject, Namer], Remark | None]],
    subjects: Sequence[tuple[Arm, Subject]],
    arms: Sequence[ArmRuns],
) -> list[Finding]:
    names, findings = Names([each.arm for each in arms]), []

    def name(each: ArmRuns) -> str:
        return f"“{names.of(each.arm)}”"

    for code, check in checks.items():
        remarks = [(arm, check(each, name)) for arm, each in subjects]
        if found := [(arm, remark) for arm, remark in remarks if remark]:
            fact, advice = found[0][1]
            others = [str(index) for index in dict.fromkeys(original(arm) for arm, _ in found)][1:]
            also = f" (likewise arm{'s' * (len(others) > 1)} {listed(others)})" if others else ""
            indices = [arm.index for arm, _ in found]
            findings.append(Finding(code=code, arms=indices, detail=f"{fact}{also}. {advice}."))
    return findings


def _nothing_to_learn(arm: ArmRuns, name: Namer) -> Remark | None:
    if arm.random_regret != 0 or any(run.total_regret for run in arm.records):
        return None
    fact = f"Even random play has no regret on the task of {name(arm)}"
    return fact, "Check that a reward can be reached from `start` within `horizon`"


def _nothing_learned(arm: ArmRuns, name: Namer) -> Remark | None:
    if not learned_nothing(arm):
        return None
    fact = (
        f"{name(arm)} learned nothing in {counted(arm.episodes, 'episode')}: it ends with about "
        f"the regret that it began with, or more: {number(arm.final_regret)} an episode"
    )
    if arm.random_regret:
        fact += f", or {percent(arm.final_regret / arm.random_regret)} of what random play loses"
    return fact, f"Try more episodes{'' if arm.facts.tuned else ', or tune the learner'}"


def _best_at_edge(arm: ArmRuns, name: Namer) -> Remark | None:
    if not (edge := best_at_edge(arm)):
        return None
    path, value, is_lowest, saving = edge
    fact = (
        f"For {name(arm)}, the {'lowest' if is_lowest else 'highest'} {short_path(path)} on the "
        f"list, {value:g}, had {percent(saving)} less regret than any other on the tuning seeds"
    )
    return fact, f"Add {'lower' if is_lowest else 'higher'} values to `tune`; they may do better"


def _rare_failures(arm: ArmRuns, name: Namer) -> Remark | None:
    if not (failures := rare_failures([run.total_regret for run in arm.records])):
        return None
    typical = median(run.total_regret for run in arm.records)
    fact = (
        f"{name(arm)} fails rarely and badly: {len(failures):,} of its {len(arm.records):,} "
        f"runs had a total regret of about {number(fmean(failures))}, where the median is "
        f"{number(typical)}"
    )
    return fact, "Its interval allows for failures that no seed has shown, and more seeds narrow it"


def _may_reverse(pair: Pair, name: Namer) -> Remark | None:
    if not oppose(pair.report.verdict, pair.report.final_verdict):
        return None
    ahead, behind = pair.sides
    fact = (
        f"{name(ahead)} is ahead in total, but {name(behind)} ends with less regret an episode "
        f"({number(behind.final_regret)} against {number(ahead.final_regret)})"
    )
    crossing = pair.report.crossing_episode
    if crossing and crossing <= _FARTHEST_CROSSING * ahead.episodes:
        fact += f", and at those rates would overtake it near episode {roughly(crossing)}"
    more = "episodes" if ahead.facts.tasks == 1 else "tasks or episodes"
    return fact, f"If you will learn for longer, ask again with more {more}"


def _earns_less(pair: Pair, name: Namer) -> Remark | None:
    if not oppose(pair.report.verdict, pair.report.reward_verdict):
        return None
    ahead, behind = map(name, pair.sides)
    loses = "pays more" if pair.arm.facts.costs else "earns less"
    fact = f"{ahead} has less regret than {behind}, but {loses} a step"
    return fact, "Regret charges a step into a trap only once, so compare their `mean_reward` too"


def _negligible(pair: Pair, name: Namer) -> Remark | None:
    if pair.report.verdict not in ("better", "worse") or not pair.is_negligible:
        return None
    ours, theirs = pair.totals
    fact = (
        f"{name(pair.arm)} is {pair.report.verdict} than {name(pair.baseline)} by only "
        f"{number(abs(ours - theirs))} in a total regret of {number(theirs)}, which is under 1%"
    )
    return fact, "Treat them as equal"


def _too_few_seeds(pair: Pair, name: Namer) -> Remark | None:
    report = pair.report
    if report.verdict != "inconclusive" or report.win_rate not in (0, 1):
        return None
    fact = (
        f"{name(pair.arm)} has {'less' if report.win_rate else 'more'} regret than "
        f"{name(pair.baseline)} on every seed, but a verdict needs more than "
        f"{counted(report.pairs, 'seed')}"
    )
    enough = f"at least {report.seeds_needed:,}" if report.seeds_needed else "more"
    return fact, f"Run it again with {enough} seeds, all of them new"


def _unequal_terms(pair: Pair, name: Namer) -> Remark | None:
    sides, levellers = [], []
    for side, other in (pair.arm, pair.baseline), (pair.baseline, pair.arm):
        held = [_ADVANTAGES[fact] for fact in _ADVANTAGES if _has_edge(fact, side, other)]
        if held:
            sides.append(f"only {name(side)} {listed(meaning for meaning, _ in held)}")
            levellers += [leveller for _, leveller in held]
    if not sides:
        return None
    fact = f"{name(pair.arm)} and {name(pair.baseline)} are on unequal terms: {listed(sides)}"
    return fact, f"That alone may explain a difference; level them with {listed(levellers)}"


def _has_edge(fact: str, side: ArmRuns, other: ArmRuns) -> bool:
    """An arm in which no cell learns has nothing to tune, and a role says what is to be tuned."""
    if fact == "tuned" and (not other.learns or (side.facts.role and other.facts.role)):
        return False
    return getattr(side.facts, fact) is True and getattr(other.facts, fact) is False


_OF_AN_ARM = {
    "nothing_to_learn": _nothing_to_learn,
    "nothing_learned": _nothing_learned,
    "best_at_edge": _best_at_edge,
    "rare_failures": _rare_failures,
}
_OF_A_PAIR = {
    "may_reverse": _may_reverse,
    "earns_less": _earns_less,
    "negligible": _negligible,
    "too_few_seeds": _too_few_seeds,
    "unequal_terms": _unequal_terms,
}
