"""Did it help? Each arm against a baseline, paired by seed."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from qreuse_core.analysis import findings
from qreuse_core.analysis.advice import ROLES, Trial, advise
from qreuse_core.analysis.conclusion import conclude
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.pairs import judge
from qreuse_core.analysis.profiles import Profile, profile
from qreuse_core.analysis.records import ArmFacts, ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Comparisons, Status
from qreuse_core.analysis.standings import recommendations

# By their tuned paths.
_SETTINGS = {
    "alpha": "alpha",
    "epsilon": "epsilon",
    "initial": "level",
    "reuse.rule.level": "level",
    "reuse.rule.weight": "weight",
}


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
    report = Comparisons(
        status=status,
        level=level,
        comparisons=[pair.report for pair in pairs],
        findings=[*findings.of_status(status, profiles), *findings.of_pairs(pairs, profiles)],
    )
    ended = status not in UNFINISHED
    found = recommendations(profiles, set(baselines.values()), status, level) if ended else []
    recommended = [each for each in found if each.outcome in ("winner", "baseline")]
    answer: dict[str, object] = {
        "conclusion": conclude(found, profiles, status),
        "recommendations": found,
        "recommended_arms": [each.arm for each in recommended],
        "best_arms": [each.arm for each in recommended if not each.unbeaten],
    }
    if is_assessment([each.facts for each in profiles]):
        answer = _of_an_assessment(profiles, status, level)
    leading = sorted(arm for each in found for arm in each.leading_arms)
    return report.model_copy(update=answer | {"leading_arms": leading})


def is_assessment(arms: Sequence[ArmFacts]) -> bool:
    return tuple(each.role for each in arms) == ROLES and arms[0].afterwards is not None


def _of_an_assessment(arms: list[Profile], status: Status, level: float) -> dict[str, object]:
    if status != "succeeded":
        return {
            "conclusion": f"Advice needs all the runs, and the assessment's status is {status}."
        }
    first, trials = arms[0], dict(zip(ROLES, map(_trial, arms), strict=True))
    facts, optimum = first.facts, None
    # A log's V* is too high, and a discounted one that never ends is no sum over `horizon` steps.
    if not (facts.models_of_log or facts.tasks > 1 or (facts.continuing and facts.discount < 1)):
        value = fmean(run.start_value for run in first.records)
        optimum = value * (facts.horizon if facts.continuing else 1)
    counts = first.episodes, facts.afterwards or 0
    advice = advise(trials, *counts, level, costs=facts.costs, optimal_return=optimum)
    advice = advice.model_copy(update={"assumed_order": arms[1].facts.assumed_order})
    return {"advice": advice} | advice.model_dump(include={"conclusion", "recommended_arms"})


def _trial(arm: Profile) -> Trial:
    learning, final = np.array([(run.learning_return, run.final_return) for run in arm.records]).T
    tuned = {_SETTINGS[path]: value for path, value in arm.tuned.items() if path in _SETTINGS}
    return Trial(learning, final, {**arm.facts.settings, **tuned})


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
