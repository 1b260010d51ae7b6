"""Total regret as a function of one or two fields, each of which may be swept or tuned."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic import JsonValue
from pydantic_core import to_json

from qreuse_core.analysis.naming import Names, brief, short_path
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.reports import ArmSummary, Axis, Stat, Summary

Position = tuple[int | None, ...]
"""The number of a value of each field; None where the arm does not depend on the field."""


class Trace(NamedTuple):
    """One algorithm in one panel."""

    algorithm: int
    label: str
    is_tuning: bool
    """Whether its figures are those of candidates, on the tuning seeds."""
    regrets: dict[Position, Stat]
    arms: list[int]


def axes_of(arms: Sequence[ArmSummary], names: Names, conditions: Collection[str]) -> list[Axis]:
    """The swept fields, and then the tuned ones. Tuned fields of one name make one axis."""
    swept = [
        Axis(
            path=path,
            name=short_path(path, names.varying),
            tuned=False,
            condition=path in conditions,
            values=names.texts(path),
        )
        for path in names.varying
    ]
    tuned: defaultdict[str, list[JsonValue]] = defaultdict(list)
    for arm in arms:
        for candidate in arm.tuning.candidates if arm.tuning else ():
            for path, value in candidate.params.items():
                tuned[short_path(path)].append(value)
    return swept + [
        Axis(path=name, name=name, tuned=True, values=brief(_in_order(values)))
        for name, values in tuned.items()
    ]


class Field:
    """What an option such as `x` names: a whole path, or the end of one."""

    def __init__(self, option: str, given: str, summary: Summary, names: Names) -> None:
        self._given, arms = given, summary.arms
        self.swept = [path for path in arms[0].params if path == given] or [
            path for path in arms[0].params if path.endswith(f".{given}")
        ]
        if any(len(set(self.swept) - set(arm.unused_params)) > 1 for arm in arms):
            raise OptionError(option, f"that could be {' or '.join(self.swept)}; give one of them")
        self._linked = {*self.swept, *names.following(self.swept)}
        values = [arm.params[path] for arm in arms for path in self.swept]
        for arm in arms:
            if arm.tuning and (path := self.tuned_path(arm)):
                values += [candidate.params[path] for candidate in arm.tuning.candidates]
        if not values:
            raise OptionError(option, advice(summary))
        self.values = _in_order(values)
        self.texts, self.name = brief(self.values), short_path(given, names.varying_but(self.swept))
        self._places = {_key(value): place for place, value in enumerate(self.values)}

    @property
    def numbers(self) -> list[float] | None:
        numbers = [each for each in map(_key, self.values) if isinstance(each, float)]
        return numbers if len(numbers) == len(self.values) else None

    def tuned_path(self, arm: ArmSummary) -> str | None:
        for path in arm.tuning.candidates[0].params if arm.tuning else ():
            spellings = (f".algorithms.{number}.{path}" for number in (arm.algorithm, "*"))
            if any(each.endswith(f".{self._given}") for each in spellings):
                return path
        return None

    def place(self, arm: ArmSummary, candidate: dict[str, JsonValue]) -> int | None:
        if path := self.tuned_path(arm):
            return self._places[_key(candidate[path])]
        if self._linked <= set(arm.unused_params):
            return None
        own = min(self.swept, key=lambda path: path in arm.unused_params)
        return self._places[_key(arm.params[own])]


def advice(summary: Summary) -> str:
    if not summary.axes:
        return "the experiment sweeps and tunes nothing, so there is no field to draw against"
    return f"give a swept or tuned field: {', '.join(axis.path for axis in summary.axes)}"


def traces(
    summary: Summary, names: Names, fields: Sequence[Field], shown: Collection[int]
) -> dict[str, list[Trace]]:
    """By panel's title. Other swept fields make panels; other tuned ones are at their best."""
    facets = names.varying_but(names.following([path for each in fields for path in each.swept]))
    groups: defaultdict[str, defaultdict[int, list[ArmSummary]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for arm in summary.arms:
        if arm.index in shown:
            groups[names.point(arm, facets)][arm.algorithm].append(arm)
    panels = {title: [_trace(a, fields) for a in each.values()] for title, each in groups.items()}
    return {title: each for title, each in panels.items() if _varies(each)} or panels


def _varies(panel: Sequence[Trace]) -> bool:
    """A panel in which a field has only one value says nothing about that field."""
    by_field = zip(*(position for trace in panel for position in trace.regrets), strict=True)
    return all(len(set(places) - {None}) != 1 for places in by_field)


def _trace(arms: Sequence[ArmSummary], fields: Sequence[Field]) -> Trace:
    first, regrets = arms[0], dict[Position, Stat]()
    is_tuning = any(field.tuned_path(first) for field in fields)
    for arm in arms:
        tried = arm.tuning.candidates if is_tuning and arm.tuning else []
        outcomes = [(each.params, each.total_regret) for each in tried]
        for candidate, regret in outcomes or [({}, arm.total_regret)]:
            position = tuple(field.place(arm, candidate) for field in fields)
            if regret and regret.mean <= regrets.get(position, regret).mean:
                regrets[position] = regret
    labels = {arm.caption or arm.label for arm in arms}
    label = labels.pop() if len(labels) == 1 else f"Algorithm {first.algorithm}"
    return Trace(first.algorithm, label, is_tuning, regrets, [arm.index for arm in arms])


def _key(value: JsonValue) -> float | bytes:
    """Equal for 1 and 1.0, but not for `true`."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number else to_json(value)  # type: ignore[arg-type]


def _in_order(values: Sequence[JsonValue]) -> list[JsonValue]:
    """Each once. Numbers ascend; anything else stays as it was listed."""
    distinct = {_key(value): value for value in values}
    if all(isinstance(key, float) for key in distinct):
        return [distinct[key] for key in sorted(distinct)]
    return list(distinct.values())
