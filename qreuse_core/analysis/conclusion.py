"""An experiment in a few plain sentences: what to use, what that is about, what to beware of."""

from collections.abc import Sequence

from qreuse_core.analysis import findings
from qreuse_core.analysis.advice import advice
from qreuse_core.analysis.cautions import cautions
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.overview import overview
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.reports import UNFINISHED, Status
from qreuse_core.analysis.scope import scope
from qreuse_core.analysis.standings import Standings


def conclude(conditions: Sequence[Standings], arms: Sequence[Profile], status: Status) -> str:
    """`arms` are those that were compared, with or without runs."""
    if status in UNFINISHED:
        return f"The experiment is still {status}. Nothing can be concluded until it has ended."
    names, full_name = Names(each.arm for each in arms), findings.namer(arms)
    count = len({(each.facts.problem, names.point(each.arm, names.conditions)) for each in arms})

    def name(each: Profile) -> str:
        return f"“{names.of(each.arm, names.conditions)}”"

    if not conditions:
        sentences = [f"Nothing can be concluded, since {_why_no_runs(arms)}."]
    else:
        lead = advice(conditions[0], name) if count == 1 else overview(conditions, names, count)
        sentences = [*lead, *scope(conditions, name), *cautions(conditions, full_name)]
    return " ".join([*sentences, *(each.detail for each in findings.of_status(status, arms))])


def _why_no_runs(arms: Sequence[Profile]) -> str:
    if any(arm.facts.tuned and not arm.tuned for arm in arms):
        return "it stopped before tuning had ended"
    if any(arm.records for arm in arms):
        return "the baseline has no finished run"
    return "no run has finished"
