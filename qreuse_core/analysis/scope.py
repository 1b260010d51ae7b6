"""The middle of a conclusion: the learner, the task and the table that the advice is about."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from qreuse_core.analysis.findings import Namer
from qreuse_core.analysis.naming import written
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.records import ArmFacts
from qreuse_core.analysis.standings import Standings
from qreuse_core.analysis.wording import counted, listed, number


def scope(conditions: Sequence[Standings], name: Namer) -> Iterator[str]:
    """What differs between the arms is left out, as is all that an old experiment did not store."""
    arms = [arm for each in conditions for arm in each.ranked]
    if len(conditions) == 1:
        yield from _last_policies(conditions[0], name)
    tasks = {_task(arm.facts) for arm in arms}
    parts = _learner(arms), tasks.pop() if len(tasks) == 1 else ""
    if about := ", in ".join(filter(None, parts)):
        yield f"This is about {about}."
    if len(conditions) == 1:
        yield from _tuning(conditions[0], name)
    if any(arm.facts.models_of_log for arm in arms):
        yield "Each run meets another model that the log allows, and regret is measured in that."
    if len(covers := set(filter(None, (_coverage(arm.facts) for arm in arms)))) == 1:
        yield covers.pop()


def _last_policies(field: Standings, name: Namer) -> Iterator[str]:
    """Of the arm whose table the user would keep, and of the one that it is held against."""
    choice = field.choice
    if choice is None or choice.policy_regret is None:
        return
    facts = choice.facts
    unit = "an episode"
    if facts.continuing:
        unit = "a step" if facts.discount == 1 else "from the start"
    sentence = (
        f"The last greedy policy of {name(choice)} loses {number(choice.policy_regret)} {unit}"
    )
    if choice is not field.baseline and (theirs := field.baseline.policy_regret) is not None:
        sentence += f", and that of {name(field.baseline)} {number(theirs)}"
    yield f"{sentence}."


def _learner(arms: Sequence[Profile]) -> str:
    """With the settings that all have. A frozen arm has its own, since it need not explore."""
    if len({arm.facts.learner for arm in arms}) > 1:
        return ""
    first, *others = [arm for arm in arms if not arm.facts.frozen] or arms
    shared = {
        field: value
        for field, value in first.facts.settings.items()
        if all(arm.facts.settings.get(field) == value for arm in others)
    }
    return f"{first.facts.learner} ({written(shared)})" if shared else first.facts.learner


def _task(facts: ArmFacts) -> str:
    if not facts.horizon:
        return ""
    steps = counted(facts.horizon, "step")
    discount = f" with a discount of {facts.discount:g}" * (facts.discount < 1)
    start = f" from {facts.start}" * bool(facts.start)
    if facts.continuing:
        return f"a continuing task{discount}{start}, where an episode is any {steps}"
    return f"episodes of up to {steps}{discount}{start}"


def _tuning(field: Standings, name: Namer) -> Iterator[str]:
    arms = dict.fromkeys([field.choice or field.leader, field.baseline])
    if chosen := [f"{_values(arm.tuned)} for {name(arm)}" for arm in arms if arm.tuned]:
        yield f"Tuning, on other seeds, chose {listed(chosen)}."


def _values(params: Mapping[str, JsonValue]) -> str:
    return f"({written(params)})" if len(params) > 1 else written(params)


def _coverage(facts: ArmFacts) -> str:
    steps, horizon = facts.table_steps, facts.horizon
    if not steps or steps == horizon:
        return ""
    if steps < horizon:
        return f"The table covers only the last {steps:,} of the {horizon:,} steps."
    return f"The table has {steps:,} steps, and its last {horizon:,} are used."
