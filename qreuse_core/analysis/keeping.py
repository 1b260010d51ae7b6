"""Whose table a user should take home."""

from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.reports import Comparisons, Summary


def arm_to_keep(summary: Summary, comparisons: Comparisons) -> int:
    """The recommended one. If there is none, or it has no table, that with the best last policy."""
    losses = {arm.index: arm.policy_regret.mean for arm in summary.arms if arm.policy_regret}
    if not losses or comparisons.recommended_arms[1:]:
        why = "each condition has its own best arm" if losses else "no arm has a table"
        raise OptionError("arm", f"{why}; name the arm")
    recommended = [arm for arm in comparisons.recommended_arms if arm in losses]
    return min(recommended or losses, key=losses.__getitem__)
