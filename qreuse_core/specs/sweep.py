"""A sweep's points, and the MDP, algorithms and episodes at each."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import JsonValue, TypeAdapter

from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec, Noise
from qreuse_core.specs.base import Count, Spec
from qreuse_core.specs.errors import Fault, Faults, Path, invalid, parse, under
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.mdps import BaseMdp, MdpSpec

_PARTS: dict[str | int, TypeAdapter[Any]] = {
    "episodes": TypeAdapter(Count),
    "mdp": TypeAdapter(MdpSpec),
    "algorithms": TypeAdapter(AlgorithmSpec),
}


class Dial(NamedTuple):
    """One swept path."""

    name: str
    values: list[JsonValue]
    origin: Path
    """Where it is written in the spec."""
    targets: dict[Path, Path]
    """The fields that it sets, by the part they lie in: the episodes, the MDP or an algorithm."""


Point = tuple[tuple[int, int], ...]
"""Pairs of a dial's number and the number of its value. The empty point is the spec as written."""


class Grid:
    """The cartesian product of a sweep's axes, the last varying fastest.

    Points that agree on the MDP, or on an algorithm, share one validated copy of it.
    """

    def __init__(self, spec: ExperimentSpec) -> None:
        self.spec = spec
        self.dials: list[Dial] = []
        self._axes: list[range] = []
        for origin, axis in _axes(spec):
            dials = [_dial(spec, name, values, (*origin, name)) for name, values in axis.items()]
            if len({len(dial.values) for dial in dials}) != 1:
                raise invalid("give an axis one or more paths, with equally long lists", *origin)
            self._axes.append(range(len(self.dials), len(self.dials) + len(dials)))
            self.dials += dials
        _refuse_overlaps(self.dials)
        self.size = math.prod(len(self.dials[axis[0]].values) for axis in self._axes)
        self._variant = cache(self._validate_variant)

    def point(self, index: int) -> Point:
        settings: list[tuple[int, int]] = []
        for axis in reversed(self._axes):
            index, value = divmod(index, len(self.dials[axis[0]].values))
            settings[:0] = [(dial, value) for dial in axis]
        return tuple(settings)

    def params(self, point: Point) -> dict[str, JsonValue]:
        return {self.dials[dial].name: self.dials[dial].values[value] for dial, value in point}

    def episodes(self, point: Point) -> int:
        episodes: int = self._part(("episodes",), point)
        return episodes

    def mdp(self, point: Point) -> BaseMdp:
        mdp: BaseMdp = self._part(("mdp",), point)
        return mdp

    def algorithm(self, point: Point, number: int) -> Algorithm:
        algorithm: Algorithm = self._part(("algorithms", number), point)
        return algorithm

    def variants(self, part: Path) -> int:
        """How many forms the MDP, or an algorithm, takes in the sweep."""
        return math.prod(
            len(self.dials[axis[0]].values)
            for axis in self._axes
            if any(part in self.dials[dial].targets for dial in axis)
        )

    def blame(self, fault: Fault, point: Point, faults_at: Callable[[Point], Faults]) -> Fault:
        """Move a fault to the swept value that causes it, unless the spec as written has it too."""
        if fault in faults_at(()):
            return fault
        causes = [one for one in point if fault not in faults_at(tuple(sorted({*point} - {one})))]

        def nearness(setting: tuple[int, int]) -> int:
            return max(
                _shared(path, fault.path) for path in self.dials[setting[0]].targets.values()
            )

        dial, value = max(causes or point, key=nearness)
        where = ", ".join(f"{name} = {_brief(item)}" for name, item in self.params(point).items())
        return Fault((*self.dials[dial].origin, value), f"at {where}: {fault}")

    def _part(self, part: Path, point: Point) -> Any:
        touching = (setting for setting in point if part in self.dials[setting[0]].targets)
        return self._variant(part, tuple(touching))

    def _validate_variant(self, part: Path, settings: Point) -> Any:
        variant = _child(self.spec, part)
        if not settings:
            return variant
        for dial, value in settings:
            field = self.dials[dial].targets[part][len(part) :]
            variant = _replace(variant, field, self.dials[dial].values[value])
        with under(*part):
            return parse(_PARTS[part[0]], variant)


def _axes(spec: ExperimentSpec) -> Iterator[tuple[Path, dict[str, list[JsonValue]]]]:
    if isinstance(spec.sweep, dict):
        yield from ((("sweep",), {name: spec.sweep[name]}) for name in sorted(spec.sweep))
    else:
        yield from ((("sweep", number), axis) for number, axis in enumerate(spec.sweep))


def _dial(spec: ExperimentSpec, name: str, values: list[JsonValue], origin: Path) -> Dial:
    path: Path = tuple(int(part) if part.isdecimal() else part for part in name.split("."))
    match path:
        case ("algorithms", "*", _, *_):
            every = (("algorithms", number, *path[2:]) for number in range(len(spec.algorithms)))
            targets = [target for target in every if _has(spec, target)]
            if not targets:
                raise invalid(f"no algorithm has the field that {name} names", *origin)
        case ("episodes",) | ("mdp", _, *_) | ("algorithms", int(), _, *_):
            if not _has(spec, path):
                raise invalid(f"the spec has no field {name}", *origin)
            targets = [path]
        case _:
            expected = "episodes, mdp.FIELD, algorithms.N.FIELD or algorithms.*.FIELD"
            raise invalid(f"{name} cannot be swept; a path is {expected}", *origin)
    part_length = 2 if path[0] == "algorithms" else 1
    return Dial(name, values, origin, {target[:part_length]: target for target in targets})


def _refuse_overlaps(dials: Sequence[Dial]) -> None:
    targets = [(tuple(map(str, path)), dial) for dial in dials for path in dial.targets.values()]
    targets.sort(key=lambda entry: entry[0])
    for (outer, first), (inner, second) in pairwise(targets):
        if _starts(inner, outer):
            raise invalid(f"{first.name} and {second.name} overlap; sweep one", *second.origin)


_ABSENT = object()


def _child(node: object, path: Path) -> object:
    for part in path:
        if isinstance(node, Spec) and part in type(node).model_fields:
            node = getattr(node, str(part))
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            node = node[part]
        else:
            return _ABSENT
    return node


def _has(spec: ExperimentSpec, path: Path) -> bool:
    """Whether the field exists. Reuse has its noise's fields even where `noise` is left out."""
    if _child(spec, path) is not _ABSENT:
        return True
    in_noise = path[-2:-1] == ("noise",) and path[-1] in Noise.model_fields
    return in_noise and _child(spec, path[:-1]) is None


def _replace(node: Any, path: Path, value: JsonValue) -> object:
    """A copy of `node` with one field replaced. Only the containers on the way are copied."""
    if not path:
        return value
    copy: Any = list(node) if isinstance(node, list) else dict(node or {})
    inner = copy[path[0]] if len(path) > 1 else None
    copy[path[0]] = _replace(inner, path[1:], value)
    return copy


def _starts(path: Path, prefix: Path) -> bool:
    return path[: len(prefix)] == prefix


def _shared(one: Path, other: Path) -> int:
    return sum(_starts(one, other[: length + 1]) for length in range(len(other)))


def _brief(value: JsonValue) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:59]}…"
