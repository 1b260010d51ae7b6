"""A sweep's points, and the MDP, algorithms and episodes at each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from typing import Any

from pydantic import JsonValue, TypeAdapter
from pydantic_core import to_json

from qreuse_core.experiment.grid import Grid, Point, Varied
from qreuse_core.specs import paths
from qreuse_core.specs.advice import closest
from qreuse_core.specs.algorithms import Algorithm, AlgorithmSpec
from qreuse_core.specs.base import Count, Spec
from qreuse_core.specs.errors import Path, invalid, parse, under
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.mdps import MdpSpec

PARTS: dict[str | int, TypeAdapter[Any]] = {
    "episodes": TypeAdapter(Count),
    "mdp": TypeAdapter(MdpSpec),
    "algorithms": TypeAdapter(AlgorithmSpec),
}
_SWEEPABLE = re.compile(r"episodes|(mdp|algorithms\.(\d+|\*))\..+")
_GIVE_A_PATH = "give episodes, or a path such as mdp.horizon, algorithms.0.c or algorithms.*.c"
_MOST_NAMED = 5
_LONGEST_PARAMETER = 1000


class Sweep(Grid):
    """Points that agree on the MDP, or on an algorithm, share one validated copy of it."""

    def __init__(self, spec: ExperimentSpec) -> None:
        super().__init__([_axis(spec, axis, origin) for origin, axis in _written_axes(spec)])
        self.spec = spec
        self.conditions = [
            name
            for name, each in self.paths.items()
            if any(paths.is_condition(spec, field) for field in each.fields)
        ]
        # For the episodes, the MDP and each algorithm: the field in it that each path sets.
        self._fields = defaultdict[Path, dict[str, Path]](dict)
        for name, each in self.paths.items():
            for field in each.fields:
                depth = 2 if field[0] == "algorithms" else 1
                self._fields[field[:depth]][name] = field[depth:]
        self._variant = cache(self._validate_variant)
        self._shown = cache(lambda name, value: _abridged(self.paths[name].values[value]))

    def params(self, point: Point) -> dict[str, JsonValue]:
        """Every arm repeats these, so a table or other long list among them is only named."""
        return {name: self._shown(name, value) for name, value in point.items()}

    def choices(self, point: Point) -> list[int]:
        """Its place on each axis that sets no condition."""
        free = (axis for axis in self.axes if all(p.name not in self.conditions for p in axis))
        return [point[axis[0].name] for axis in free]

    def unused_by(self, number: int) -> list[str]:
        """The swept paths that lead only into other algorithms."""
        own = ("episodes",), ("mdp",), ("algorithms", number)
        return [name for name in self.paths if all(name not in self._fields[part] for part in own)]

    def fields_of(self, number: int) -> list[Path]:
        """The swept fields of an algorithm."""
        return list(self._fields["algorithms", number].values())

    def notes(self) -> Iterator[str]:
        """What each wildcard did not reach."""
        for name in self.paths:
            path = paths.split(name)
            if path[1:2] == ("*",) and (missed := list(_missed_by(self.spec, path[2:]))):
                more = len(missed) - _MOST_NAMED
                listed = "; ".join(missed[:_MOST_NAMED] + [f"and {more} more"] * (more > 0))
                yield f"The wildcard in {name} does not reach {listed}."

    def part(self, point: Point, *part: str | int) -> Any:
        """The episodes, the MDP or one of the algorithms, at a point."""
        return self._variant(part, *(point[name] for name in self._fields[part]))

    def _validate_variant(self, part: Path, *choices: int) -> Any:
        written = paths.child(self.spec, part)
        if not choices:
            return written
        values = {
            field: self.paths[name].values[value]
            for (name, field), value in zip(self._fields[part].items(), choices, strict=True)
        }
        with under(*part):
            return parse(PARTS[part[0]], paths.replaced(written, values))


def varied(node: Spec, name: str, values: Sequence[JsonValue], origin: Path) -> Varied:
    """A path into an experiment or an algorithm. `algorithms.*` is those that have the field."""
    path = paths.split(name)
    wanted = [path]
    if path[:2] == ("algorithms", "*") and (algorithms := getattr(node, "algorithms", None)):
        wanted = [("algorithms", number, *path[2:]) for number in range(len(algorithms))]
    if fields := [field for field in wanted if paths.has(node, field)]:
        return Varied(name, values, origin, fields)
    # Where each path goes astray, the fields that there are instead.
    known: dict[str, object] = {}
    for field in wanted:
        depth = next(at for at in range(len(field)) if not paths.has(node, field[: at + 1]))
        known |= getattr(type(paths.child(node, field[:depth])), "model_fields", {})
    close = closest(str(field[depth]), known)
    advice = f"did you mean {close}?" if close else f"the fields there are {', '.join(known)}"
    raise invalid(f"there is no field {name}" + f"; {advice}" * bool(known), *origin)


def _written_axes(spec: ExperimentSpec) -> Iterator[tuple[Path, paths.Axis]]:
    if isinstance(spec.sweep, dict):
        yield from ((("sweep",), {name: spec.sweep[name]}) for name in sorted(spec.sweep))
    else:
        yield from ((("sweep", number), axis) for number, axis in enumerate(spec.sweep))


def _axis(spec: ExperimentSpec, axis: paths.Axis, origin: Path) -> list[Varied]:
    for name in axis:
        if not _SWEEPABLE.fullmatch(name):
            raise invalid(f"{name} is no path that can be swept; {_GIVE_A_PATH}", *origin, name)
    if len(set(map(len, axis.values()))) != 1:
        raise invalid("give an axis one or more paths, with equally long lists", *origin)
    return [varied(spec, name, values, (*origin, name)) for name, values in axis.items()]


def _missed_by(spec: ExperimentSpec, field: Path) -> Iterator[str]:
    for number, algorithm in enumerate(spec.algorithms):
        if not paths.has(algorithm, field):
            yield f"algorithm {number} ({algorithm.kind}), which has no {paths.joined(field)}"
        for place, inner in paths.kinds_in(algorithm):
            if place and isinstance(inner, Algorithm) and paths.has(inner, field):
                full = paths.joined(("algorithms", number, *place, *field))
                yield f"{full}, which lies deeper and needs a path of its own"


def _abridged(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {name: _abridged(child) for name, child in value.items()}
    if isinstance(value, list) and len(text := to_json(value)) > _LONGEST_PARAMETER:
        return f"(a list of {len(value):,}, with the digest {sha256(text).hexdigest()[:12]})"
    return value
