"""The recommendations in words: a template for each outcome, or a table for a sweep."""

from collections.abc import Sequence

from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.reports import UNFINISHED, Recommendation, Status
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


def conclude(advice: Sequence[Recommendation], arms: Sequence[ArmRuns], status: Status) -> str:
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
