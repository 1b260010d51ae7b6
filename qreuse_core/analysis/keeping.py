"""Whose table a user should take home."""

from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.reports import Advice, Comparisons, Summary


class NoAdviceError(ValueError):
    pass


def advice_in(comparisons: Comparisons) -> Advice:
    if comparisons.advice:
        return comparisons.advice
    if comparisons.status != "succeeded":
        raise NoAdviceError(f"advice needs all the runs, and the status is {comparisons.status}")
    raise NoAdviceError("this is no assessment, or one from before there was advice; assess again")


def arm_to_keep(summary: Summary, comparisons: Comparisons) -> int:
    """An assessment's best table; else the recommended arm, or that with the best last policy."""
    if advice := comparisons.advice:
        return advice.ways.index(advice.way(advice.best_table))
    losses = {arm.index: arm.policy_regret.mean for arm in summary.arms if arm.policy_regret}
    if not losses or comparisons.recommended_arms[1:]:
        why = "each condition has its own best arm" if losses else "no arm has a table"
        raise OptionError("arm", f"{why}; name the arm")
    recommended = [arm for arm in comparisons.recommended_arms if arm in losses]
    return min(recommended or losses, key=losses.__getitem__)
