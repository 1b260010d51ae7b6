"""Did it help? Each arm against a baseline, paired by seed."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from qreuse_core.analysis import findings
from qreuse_core.analysis.advice import ROLES, Trial, advise
from qreuse_core.analysis.conclusion import conclude, recommendations
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.pairs import judge
from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Comparisons, Status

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
    runs: Iterable[ArmRuns],
    level: float,
    baseline: int = 0,
    baseline_arm: int | None = None,
) -> Comparisons:
    """Against algorithm `baseline` at each sweep point, or else against the one `baseline_arm`."""
    arms = [each.averaged() for each in runs]
    baselines = _baselines(arms, baseline, baseline_arm)
    rivals = [(arm, base) for arm, base in baselines.items() if arm is not base]
    pairs = judge(rivals, status, level)
    ended = status not in UNFINISHED
    found = recommendations(arms, set(baselines.values()), status, level) if ended else []
    report = Comparisons(
        status=status,
        level=level,
        comparisons=[pair.report for pair in pairs],
        findings=[*findings.of_status(status, arms), *findings.of_pairs(pairs, arms)],
        leading_arms=sorted(arm for each in found for arm in each.leading_arms),
    )
    if tuple(each.facts.role for each in arms) == ROLES and arms[0].facts.afterwards is not None:
        return report.model_copy(update=_of_an_assessment(arms, status, level))
    recommended = [each for each in found if each.outcome in ("winner", "baseline")]
    answer = {
        "conclusion": conclude(found, arms, status),
        "recommendations": found,
        "recommended_arms": [each.arm for each in recommended],
        "best_arms": [each.arm for each in recommended if not each.unbeaten],
    }
    return report.model_copy(update=answer)


def _of_an_assessment(arms: list[ArmRuns], status: Status, level: float) -> dict[str, object]:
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


def _trial(arm: ArmRuns) -> Trial:
    learning, final = np.array([(run.learning_return, run.final_return) for run in arm.records]).T
    chosen = {} if arm.chosen is None else arm.candidates[arm.chosen].params
    tuned = {_SETTINGS[path]: value for path, value in chosen.items() if path in _SETTINGS}
    return Trial(learning, final, {**arm.facts.settings, **tuned})


def _baselines(arms: list[ArmRuns], algorithm: int, arm: int | None) -> dict[ArmRuns, ArmRuns]:
    """For each arm that has one."""
    if arm is None:
        if not 0 <= algorithm <= (last := arms[-1].facts.algorithm):
            raise OptionError("baseline", f"give an algorithm's index, from 0 to {last}")
        return {each: arms[each.arm.index - each.facts.algorithm + algorithm] for each in arms}
    if algorithm:
        raise OptionError("baseline_arm", "give either baseline or baseline_arm")
    if not 0 <= arm < len(arms):
        raise OptionError("baseline_arm", f"give an arm from 0 to {len(arms) - 1}")
    return {each: arms[arm] for each in arms if each.facts.problem == arms[arm].facts.problem}
