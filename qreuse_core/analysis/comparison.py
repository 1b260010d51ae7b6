"""Did it help? Each arm against a baseline, paired by seed."""

from collections.abc import Iterable

from qreuse_core.analysis import findings
from qreuse_core.analysis.conclusion import conclude
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.pairs import judge
from qreuse_core.analysis.profiles import Profile, profile
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Comparisons, Status
from qreuse_core.analysis.standings import recommendations


def compare(
    status: Status,
    arms: Iterable[ArmRuns],
    level: float,
    baseline: int = 0,
    baseline_arm: int | None = None,
) -> Comparisons:
    """Against algorithm `baseline` at each sweep point, or else against the one `baseline_arm`."""
    profiles = [profile(arm) for arm in arms]
    if baseline_arm is None:
        baselines = _at_each_point(profiles, baseline)
    elif baseline:
        raise OptionError("baseline_arm", "give either baseline or baseline_arm")
    else:
        baselines = _on_one_problem(profiles, baseline_arm)
    others = ((arm, base) for arm, base in baselines.items() if arm is not base)
    pairs = judge(others, status, level)
    ended = status not in UNFINISHED
    advice = recommendations(profiles, set(baselines.values()), status, level) if ended else []
    recommended = [each for each in advice if each.outcome in ("winner", "baseline")]
    return Comparisons(
        status=status,
        level=level,
        comparisons=[pair.report for pair in pairs],
        findings=[*findings.of_status(status, profiles), *findings.of_pairs(pairs, profiles)],
        conclusion=conclude(advice, profiles, status),
        recommendations=advice,
        recommended_arms=[each.arm for each in recommended],
        best_arms=[each.arm for each in recommended if not each.unbeaten],
        leading_arms=sorted(arm for each in advice for arm in each.leading_arms),
    )


def _at_each_point(profiles: list[Profile], baseline: int) -> dict[Profile, Profile]:
    last = profiles[-1].facts.algorithm
    if not 0 <= baseline <= last:
        raise OptionError("baseline", f"give an algorithm's index, from 0 to {last}")
    return {each: profiles[each.arm.index - each.facts.algorithm + baseline] for each in profiles}


def _on_one_problem(profiles: list[Profile], baseline_arm: int) -> dict[Profile, Profile]:
    if not 0 <= baseline_arm < len(profiles):
        raise OptionError("baseline_arm", f"give an arm from 0 to {len(profiles) - 1}")
    base = profiles[baseline_arm]
    return {each: base for each in profiles if each.facts.problem == base.facts.problem}
