"""The candidates of a tuned algorithm."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from qreuse_core.experiment.grid import Grid, Point, Varied
from qreuse_core.experiment.sweep import PARTS, varied
from qreuse_core.specs import paths
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.errors import Path, SpecError, invalid, parse

_UNTUNABLE = ("kind", "label", "role", "tune")


class Candidates(Grid):
    """Of an algorithm's tuned values. One that is not tuned has one candidate: itself."""

    def __init__(self, algorithm: Algorithm) -> None:
        super().__init__(_axes(algorithm))
        self._algorithm = algorithm

    def algorithm(self, point: Point) -> Algorithm:
        """The algorithm with this candidate written in."""
        return self._with(self.params(point)) if point else self._algorithm

    def refuse_swept(self, swept: Sequence[Path]) -> None:
        for name, each in self.paths.items():
            if any(map(each.touches, swept)):
                raise invalid(f"{name} is both swept and tuned; choose one", *each.origin)

    def open_ends(self) -> dict[str, tuple[bool, bool]]:
        """For each tuned number, whether its field allows values below its list, and above it."""
        ends = {}
        for name, tuned in self.paths.items():
            numbers: list[Any] = [each for each in tuned.values if type(each) in (int, float)]
            if len(set(numbers)) > 1:
                low, high = min(numbers), max(numbers)
                ends[name] = self._allows(name, low, -1), self._allows(name, high, 1)
        return ends

    def _allows(self, name: str, end: float, direction: int) -> bool:
        """Try the next float beyond the end and, in case the field is whole, the next integer."""
        for beyond in math.nextafter(end, direction * math.inf), end + direction:
            try:
                self._with(self.params(self.point(0)) | {name: beyond})
            except SpecError:
                continue
            return True
        return False

    def _with(self, params: dict[str, JsonValue]) -> Algorithm:
        values = {field: params[name] for name in params for field in self.paths[name].fields}
        document = paths.replaced(self._algorithm, values | {("tune",): False})
        algorithm: Algorithm = parse(PARTS["algorithms"], document)
        return algorithm


def _axes(algorithm: Algorithm) -> list[list[Varied]]:
    if algorithm.tune is True:
        return _own_axes(algorithm)
    listed = algorithm.tune or {}
    for name in listed:
        if (field := paths.split(name)[-1]) in _UNTUNABLE:
            raise invalid(f"{field} cannot be tuned; sweep it instead", "tune", name)
    return [[varied(algorithm, name, values, ("tune", name))] for name, values in listed.items()]


def _own_axes(algorithm: Algorithm) -> list[list[Varied]]:
    # In a hedge, learners of one kind advance together, or the grid would grow as a power.
    together = defaultdict[tuple[type[Algorithm], str], list[Varied]](list)
    for place, learner in algorithm.learners():
        for field, values in learner.own_grid.items():
            name = paths.joined((*place, field))
            together[type(learner), field].append(varied(algorithm, name, values, ("tune",)))
    if not together:
        raise invalid(f"{algorithm.kind} has no grid of its own; list paths and values", "tune")
    return list(together.values())
