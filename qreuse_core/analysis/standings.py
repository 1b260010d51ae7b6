"""Which arm to recommend in each condition. One rule decides, in `_recommend`."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.pairs import Pair, judge
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import Outcome, Recommendation, Status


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
