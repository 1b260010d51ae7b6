"""All combinations of the values that are listed for some fields: a sweep's, or tuning's."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from pydantic import JsonValue

from qreuse_core.specs import paths
from qreuse_core.specs.errors import Fault, Path, SpecError, invalid


class Varied(NamedTuple):
    """A path as the user wrote it, with its values."""

    name: str
    values: Sequence[JsonValue]
    origin: Path
    """Where it is written in the spec."""
    fields: list[Path]
    """Those that it sets. A wildcard sets several."""

    def touches(self, path: Path) -> bool:
        return any(paths.starts_with(path, f) or paths.starts_with(f, path) for f in self.fields)


Point = dict[str, int]
"""The number of each path's value."""


class Grid:
    """The paths of an axis advance together, and the last axis changes fastest."""

    def __init__(self, axes: Sequence[Sequence[Varied]]) -> None:
        self.axes, self.paths = axes, {each.name: each for axis in axes for each in axis}
        self.size = math.prod(len(axis[0].values) for axis in axes)
        fields = [(field, each) for axis in axes for each in axis for field in each.fields]
        fields.sort(key=lambda entry: tuple(map(str, entry[0])))
        for (outer, first), (inner, second) in pairwise(fields):
            if paths.starts_with(inner, outer):
                raise invalid(f"{first.name} and {second.name} overlap; keep one", *second.origin)

    def point(self, index: int) -> Point:
        point: Point = {}
        for axis in reversed(self.axes):
            index, value = divmod(index, len(axis[0].values))
            point = {each.name: value for each in axis} | point
        return point

    def params(self, point: Point) -> dict[str, JsonValue]:
        return {name: self.paths[name].values[value] for name, value in point.items()}

    @contextmanager
    def blaming(self, point: Point) -> Iterator[None]:
        """Name the point in each fault, and move that of a varied field to its listed value."""
        try:
            yield
        except SpecError as error:
            raise SpecError(*(self._blamed(fault, point) for fault in error.faults)) from None

    def _blamed(self, fault: Fault, point: Point) -> Fault:
        where = f"at {paths.described(self.params(point))}: " if point else ""
        for name, value in point.items():
            if any(paths.starts_with(fault.path, field) for field in self.paths[name].fields):
                return Fault((*self.paths[name].origin, value), f"{where}{fault}")
        return Fault(fault.path, f"{where}{fault.detail}")
