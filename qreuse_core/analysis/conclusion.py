"""Which arm to recommend in each condition, and why. One rule decides, in `_recommend`."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.pairs import Pair, judge
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Outcome, Recommendation, Status
from qreuse_core.analysis.wording import (
    aligned,
    counted,
    listed,
    number,
    percent,
    printable,
    roughly,
)

_AGAINST = "{regret}, {saving} less than the {baseline_regret} of “{baseline}”"
_SENTENCES = {
    "winner": f"Use “{{name}}”: its total regret is {_AGAINST}. {{rivals}}",
    "baseline": "Use the baseline, “{name}”: its total regret is {regret}. {rivals}",
    "control": (
        f"“{{name}}” has a total regret of {_AGAINST}. But a control is among the leading arms, so "
        "any first values of that size may do as well."
    ),
    "undecided": (
        f"“{{name}}” has a total regret of {_AGAINST}, but that may be luck. Run it again with "
        "{seeds} seeds, all of them new."
    ),
}
_CELLS = {
    "winner": "use “{name}”",
    "baseline": "use “{name}”",
    "control": "“{name}” may be no better than a control",
    "undecided": "“{name}” may be ahead by luck; try {seeds} seeds",
}


def recommendations(
    arms: Sequence[ArmRuns], baselines: Collection[ArmRuns], status: Status, level: float
) -> list[Recommendation]:
    """For each condition in which the baseline and another arm have runs."""
    names = Names([each.arm for each in arms])
    paths = [path for path in names.varying if path in arms[0].facts.conditions]
    by_condition = defaultdict[str, list[ArmRuns]](list)
    for each in arms:
        by_condition[names.point(each.arm, paths)] += [each] * bool(each.records)

    # One arm may be named as the baseline. In other conditions its namesake stands in, or else
    # its algorithm.
    methods = {names.of(each.arm, paths) for each in baselines}
    algorithms = {each.facts.algorithm for each in baselines}
    groups, references = [], []
    for group in by_condition.values():
        group.sort(key=lambda each: each.total_regret)
        own = [each for each in group if each.facts.algorithm in algorithms]
        namesakes = [each for each in own if names.of(each.arm, paths) in methods]
        if own and len({each.facts.key for each in group}) > 1:
            groups.append(group)
            references.append((namesakes or own)[0])

    against_baseline = _tests(groups, references, status, level)
    against_leader = _tests(groups, [group[0] for group in groups], status, level)
    return [
        _recommend(*each, names, paths)
        for each in zip(groups, against_baseline, against_leader, strict=True)
    ]


def _tests(
    groups: Sequence[list[ArmRuns]], references: Sequence[ArmRuns], status: Status, level: float
) -> list[list[Pair]]:
    """Each distinct arm against its condition's reference. All are corrected as one family."""
    rivals = [
        [(arm, reference) for arm in _distinct(group) if arm.facts.key != reference.facts.key]
        for group, reference in zip(groups, references, strict=True)
    ]
    pairs = iter(judge([pair for each in rivals for pair in each], status, level))
    return [[next(pairs) for _ in each] for each in rivals]


def _distinct(arms: Sequence[ArmRuns]) -> list[ArmRuns]:
    first: dict[str, ArmRuns] = {}
    return [each for each in arms if first.setdefault(each.facts.key, each) is each]


def _recommend(
    ranked: list[ArmRuns],
    against_baseline: list[Pair],
    against_leader: list[Pair],
    names: Names,
    paths: Sequence[str],
) -> Recommendation:
    """Of the arms that beat the baseline, that with the least regret; and else the baseline."""
    baseline = against_baseline[0].baseline
    behind = [pair for pair in against_leader if not pair.is_negligible]
    beaten = {pair.arm.facts.key for pair in behind if pair.report.verdict == "worse"}
    leading = [each for each in ranked if each.facts.key not in beaten]
    usable = [pair for pair in against_baseline if pair.arm.facts.role != "control"]
    hopefuls = [pair for pair in usable if pair.is_ahead]
    winners = [pair for pair in hopefuls if pair.report.verdict == "better"]

    outcome: Outcome = "undecided" if hopefuls else "baseline"
    if winners:
        outcome = "control" if any(each.facts.role == "control" for each in leading) else "winner"
    pair = next(iter(winners or hopefuls), None)
    arm = pair.arm if pair else baseline
    equals = [each for each in _distinct(leading) if each.facts.key != arm.facts.key]
    return Recommendation(
        condition=names.columns(arm.arm, paths),
        outcome=outcome,
        arm=arm.arm.index,
        name=names.of(arm.arm, paths),
        total_regret=pair.totals[0] if pair else arm.total_regret,
        baseline_arm=baseline.arm.index,
        baseline_name=names.of(baseline.arm, paths),
        baseline_regret=pair.totals[1] if pair else arm.total_regret,
        seeds_needed=pair.report.seeds_needed if pair else None,
        leading_arms=[each.arm.index for each in leading],
        unbeaten=[names.of(each.arm, paths) for each in equals],
    )


def conclude(advice: Sequence[Recommendation], arms: Sequence[ArmRuns], status: Status) -> str:
    """The recommendations in words: a template for each outcome, or a table for a sweep."""
    if status in UNFINISHED:
        return f"The experiment is still {status}. Nothing can be concluded until it has ended."
    if not advice:
        return "Nothing can be concluded, since no arm and its baseline both have runs to compare."
    about = printable(f"The setting: {', '.join(_shared_setting(arms))}.")
    if not advice[0].condition:
        return f"{printable(_SENTENCES[advice[0].outcome].format_map(_blanks(advice[0])))} {about}"
    return f"Each condition is judged by itself. {about}\n\n{aligned(list(map(_row, advice)))}"


def _shared_setting(arms: Sequence[ArmRuns]) -> list[str]:
    """What holds for every arm. An old experiment did not store all of it."""
    first, *others = map(_setting, arms)
    return [each for each in first if all(each in other for other in others)] or ["several tasks"]


def _setting(arm: ArmRuns) -> list[str]:
    facts = arm.facts
    phrases = {
        "a continuing task": facts.continuing,
        counted(arm.episodes, "episode"): True,
        f"{'up to ' * (not facts.continuing)}{counted(facts.horizon, 'step')} an episode": (
            facts.horizon
        ),
        f"a discount of {facts.discount:.12g}": facts.discount < 1,
        facts.start: facts.start,
        "a model drawn from the log for each seed": facts.models_of_log,
    }
    return [phrase for phrase, holds in phrases.items() if holds]


def _blanks(advice: Recommendation) -> dict[str, str]:
    unbeaten = [f"“{name}”" for name in advice.unbeaten]
    return {
        "name": advice.name,
        "regret": number(advice.total_regret),
        "baseline": advice.baseline_name,
        "baseline_regret": number(advice.baseline_regret),
        "saving": percent(advice.saving),
        "seeds": f"about {roughly(advice.seeds_needed)}" if advice.seeds_needed else "more",
        "rivals": (
            f"It does not clearly beat {listed(unbeaten, 'or')}."
            if unbeaten
            else "It beats every other arm."
        ),
    }


def _row(advice: Recommendation) -> dict[str, str]:
    blanks = _blanks(advice)
    # A swept field may have any name, so ours begin with a capital.
    return advice.condition | {
        "Advice": _CELLS[advice.outcome].format_map(blanks),
        "Total regret": blanks["regret"],
        "Baseline's": blanks["baseline_regret"],
        "Does not clearly beat": listed(advice.unbeaten) if advice.unbeaten else "",
    }
