"""A sweep's points, and the MDP, algorithms and episodes at each."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_json

from qreuse_core.specs import paths
from qreuse_core.specs.advice import closest
from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec
from qreuse_core.specs.base import Count, Spec
from qreuse_core.specs.errors import Fault, Faults, Path, invalid, parse, under
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.mdps import BaseMdp, MdpSpec

PARTS: dict[str | int, TypeAdapter[Any]] = {
    "episodes": TypeAdapter(Count),
    "mdp": TypeAdapter(MdpSpec),
    "algorithms": TypeAdapter(AlgorithmSpec),
}
_MOST_NAMED = 5
_LONGEST_PARAMETER = 1000


class SweptPath(NamedTuple):
    name: str
    values: list[JsonValue]
    origin: Path
    """Where it is written in the spec."""
    targets: dict[Path, Path]
    """The fields that it sets, by the part they lie in: the episodes, the MDP or an algorithm."""


Point = tuple[tuple[int, int], ...]
"""For each swept path, its number and that of its value. The empty point is the spec as written."""


class Sweep:
    """The cartesian product of the axes, the last varying fastest.

    Points that agree on the MDP, or on an algorithm, share one validated copy of it.
    """

    def __init__(self, spec: ExperimentSpec) -> None:
        self.spec = spec
        self.paths: list[SweptPath] = []
        self._axes: list[range] = []
        for origin, axis in _axes(spec):
            swept = [_resolve(spec, name, values, (*origin, name)) for name, values in axis.items()]
            if len({len(each.values) for each in swept}) != 1:
                raise invalid("give an axis one or more paths, with equally long lists", *origin)
            self._axes.append(range(len(self.paths), len(self.paths) + len(swept)))
            self.paths += swept
        _refuse_overlaps(self.paths)
        self.conditions = [
            each.name
            for each in self.paths
            if any(paths.is_condition(spec, target) for target in each.targets.values())
        ]
        self.size = math.prod(len(self.paths[axis[0]].values) for axis in self._axes)
        self._variant = cache(self._validate_variant)
        self._shown = cache(lambda path, value: _abridged(self.paths[path].values[value]))

    def point(self, index: int) -> Point:
        choices: list[tuple[int, int]] = []
        for axis in reversed(self._axes):
            index, value = divmod(index, len(self.paths[axis[0]].values))
            choices[:0] = [(path, value) for path in axis]
        return tuple(choices)

    def params(self, point: Point) -> dict[str, JsonValue]:
        """Every arm repeats these, so a table or other long list among them is only named."""
        return {self.paths[path].name: self._shown(path, value) for path, value in point}

    def choices(self, point: Point) -> Point:
        """Without the axes that set a condition, and so without whatever is zipped with one."""
        kept = {
            path
            for axis in self._axes
            if not any(self.paths[path].name in self.conditions for path in axis)
            for path in axis
        }
        return tuple((path, value) for path, value in point if path in kept)

    def unused_by(self, number: int) -> list[str]:
        """The swept paths that lead only into other algorithms."""
        own = {("episodes",), ("mdp",), ("algorithms", number)}
        return [each.name for each in self.paths if own.isdisjoint(each.targets)]

    def fields_of(self, number: int) -> list[Path]:
        """The swept fields of an algorithm."""
        part = "algorithms", number
        return [each.targets[part][len(part) :] for each in self.paths if part in each.targets]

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
            len(self.paths[axis[0]].values)
            for axis in self._axes
            if any(part in self.paths[path].targets for path in axis)
        )

    def notes(self) -> Iterator[str]:
        """What each wildcard did not reach."""
        for swept in self.paths:
            path = paths.split(swept.name)
            if path[1:2] == ("*",) and (missed := list(_missed_by(self.spec, path[2:]))):
                more = len(missed) - _MOST_NAMED
                listed = "; ".join(missed[:_MOST_NAMED] + [f"and {more} more"] * (more > 0))
                yield f"The wildcard in {swept.name} does not reach {listed}."

    def blame(self, fault: Fault, point: Point, faults_at: Callable[[Point], Faults]) -> Fault:
        """Move a fault to the swept value that causes it, unless the spec as written has it too."""
        if fault in faults_at(()):
            return fault
        causes = [one for one in point if fault not in faults_at(tuple(sorted({*point} - {one})))]

        def nearness(choice: tuple[int, int]) -> int:
            targets = self.paths[choice[0]].targets.values()
            return max(_shared_length(target, fault.path) for target in targets)

        path, value = max(causes or point, key=nearness)
        where = paths.described(self.params(point))
        return Fault((*self.paths[path].origin, value), f"at {where}: {fault}")

    def _part(self, part: Path, point: Point) -> Any:
        touching = (choice for choice in point if part in self.paths[choice[0]].targets)
        return self._variant(part, tuple(touching))

    def _validate_variant(self, part: Path, choices: Point) -> Any:
        written = paths.child(self.spec, part)
        if not choices:
            return written
        values = {
            self.paths[path].targets[part][len(part) :]: self.paths[path].values[value]
            for path, value in choices
        }
        with under(*part):
            return parse(PARTS[part[0]], paths.replaced(written, values))


def did_you_mean(node: object, path: Path) -> str:
    """Advice for a path that leads nowhere: the fields that exist where it goes astray."""
    depth = next(length for length in range(len(path)) if not paths.has(node, path[: length + 1]))
    parent = paths.child(node, path[:depth])
    if not isinstance(parent, Spec):
        return ""
    fields = list(type(parent).model_fields)
    if close := closest(str(path[depth]), fields):
        return f"; did you mean {close} for {path[depth]}?"
    return f"; the fields there are {', '.join(fields)}"


def _axes(spec: ExperimentSpec) -> Iterator[tuple[Path, dict[str, list[JsonValue]]]]:
    if isinstance(spec.sweep, dict):
        yield from ((("sweep",), {name: spec.sweep[name]}) for name in sorted(spec.sweep))
    else:
        yield from ((("sweep", number), axis) for number, axis in enumerate(spec.sweep))


def _resolve(spec: ExperimentSpec, name: str, values: list[JsonValue], origin: Path) -> SweptPath:
    path = paths.split(name)
    match path:
        case ("algorithms", "*", _, *_):
            every = [("algorithms", number, *path[2:]) for number in range(len(spec.algorithms))]
            targets = [target for target in every if paths.has(spec, target)]
            if not targets:
                advices = [did_you_mean(spec, target) for target in every[:_MOST_NAMED]]
                advice = next((each for each in advices if each.endswith("?")), advices[0])
                raise invalid(f"no algorithm has the field that {name} names{advice}", *origin)
        case ("episodes",) | ("mdp", _, *_) | ("algorithms", int(), _, *_):
            if not paths.has(spec, path):
                raise invalid(f"the spec has no field {name}{did_you_mean(spec, path)}", *origin)
            targets = [path]
        case _:
            expected = "episodes, mdp.FIELD, algorithms.N.FIELD or algorithms.*.FIELD"
            advice = _full_path(spec, name) or f"a path is {expected}"
            raise invalid(f"{name} cannot be swept; {advice}", *origin)
    part_length = 2 if path[0] == "algorithms" else 1
    return SweptPath(name, values, origin, {target[:part_length]: target for target in targets})


def _full_path(spec: ExperimentSpec, name: str) -> str | None:
    """Advice for a field that is named without the way to it, such as `c`."""
    field = paths.split(name.lower())
    if any(paths.has(algorithm, field) for algorithm in spec.algorithms):
        return f"did you mean algorithms.*.{name.lower()}?"
    return f"did you mean mdp.{name.lower()}?" if paths.has(spec.mdp, field) else None


def _missed_by(spec: ExperimentSpec, field: Path) -> Iterator[str]:
    for number, algorithm in enumerate(spec.algorithms):
        if not paths.has(algorithm, field):
            yield f"algorithm {number} ({algorithm.kind}), which has no {paths.joined(field)}"
        for place, inner in paths.kinds_in(algorithm):
            if place and isinstance(inner, Algorithm) and paths.has(inner, field):
                full = paths.joined(("algorithms", number, *place, *field))
                yield f"{full}, which lies deeper and needs a path of its own"


def _refuse_overlaps(swept: Sequence[SweptPath]) -> None:
    targets = [(tuple(map(str, path)), each) for each in swept for path in each.targets.values()]
    targets.sort(key=lambda entry: entry[0])
    for (outer, first), (inner, second) in pairwise(targets):
        if paths.starts_with(inner, outer):
            raise invalid(f"{first.name} and {second.name} overlap; sweep one", *second.origin)


def _shared_length(one: Path, other: Path) -> int:
    return sum(paths.starts_with(one, other[: length + 1]) for length in range(len(other)))


def _abridged(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {name: _abridged(child) for name, child in value.items()}
    if isinstance(value, list) and len(text := to_json(value)) > _LONGEST_PARAMETER:
        return f"(a list of {len(value):,}, with the digest {sha256(text).hexdigest()[:12]})"
    return value
