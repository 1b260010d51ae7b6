"""The end of a conclusion: what should give pause. Each kind is said once, of its first case."""

from collections.abc import Iterator, Sequence

from qreuse_core.analysis import findings
from qreuse_core.analysis.findings import Namer
from qreuse_core.analysis.pairs import Pair
from qreuse_core.analysis.standings import Standings
from qreuse_core.analysis.wording import listed, number, percent


def cautions(conditions: Sequence[Standings], name: Namer) -> Iterator[str]:
    open_cases = [each for each in conditions if each.choice or not each.nothing_learned]
    yield from _of_the_choices(open_cases, name)
    choices = [each.choice for each in open_cases if each.choice]
    yield from (finding.detail for finding in findings.of_arms(choices, name))
    decisive = [pair for each in open_cases for pair in _decisive_pairs(each)]
    yield from (finding.detail for finding in findings.of_pairs(decisive, name))

    baselines = [each.baseline for each in open_cases if each.choice is not each.baseline]
    if idle := [name(arm) for arm in baselines if arm.learned_nothing]:
        yield f"{listed(idle)} learned nothing, which is easy to beat."
    if edged := [name(arm) for arm in baselines if arm.edges]:
        yield f"{listed(edged)} might do better with more values to tune."
    arms = [arm for each in conditions for arm in each.ranked]
    if any(arm.facts.tuned for arm in arms):
        yield "The regret spent on tuning is not charged to any arm."
    if any(run.source_regret for arm in arms for run in arm.records):
        yield "The regret spent on training a source is not charged."


def _of_the_choices(conditions: Sequence[Standings], name: Namer) -> Iterator[str]:
    choices = [each.choice for each in conditions if each.choice]
    if poor := next((arm for arm in choices if arm.is_poor), None):
        share = percent(poor.share_of_random or 0)
        yield f"Even {name(poor)} still ends at {share} of random play's regret."
    if fixed := next((arm for arm in choices if not arm.learns and arm.final_regret), None):
        loss = number(fixed.final_regret)
        yield f"{name(fixed)} is frozen, and will go on losing {loss} an episode."


def _decisive_pairs(field: Standings) -> list[Pair]:
    """Those on which the advice rests."""
    choice = field.choice
    if choice is None or choice is field.baseline:
        return [field.against_baseline[arm] for arm in field.rivals]
    pairs = [field.against_baseline[choice]]
    if choice is field.leader:
        # The beaten rivals are checked too, since one may be on course to win a longer run.
        others = (field.against_leader[arm] for arm in field.rivals[1:])
        pairs += [pair for pair in others if pair.is_worse]
    return pairs
