"""The candidates of a tuned algorithm."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_json

from qreuse_core.experiment.sweep import PARTS, did_you_mean
from qreuse_core.specs import paths
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.errors import Fault, Path, SpecError, invalid, parse

_UNTUNABLE = ("kind", "label", "role", "tune")


class Candidates:
    """All combinations of an algorithm's tuned values, the last path changing fastest.

    An algorithm that is not tuned has one candidate: itself.
    """

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._axes = _axes(algorithm)
        self._values = {name: values for names, values in self._axes for name in names}
        self._fields = {name: self._fields_of(name) for name in self._values}
        self.count = math.prod(len(values) for _, values in self._axes)
        self._refuse_overlaps()

    def params(self, number: int) -> dict[str, JsonValue]:
        chosen: dict[str, JsonValue] = {}
        for names, values in reversed(self._axes):
            number, place = divmod(number, len(values))
            chosen = dict.fromkeys(names, values[place]) | chosen
        return chosen

    def algorithm(self, number: int) -> Algorithm:
        """The algorithm with this candidate written in."""
        return self._with(self.params(number)) if self._axes else self._algorithm

    def refuse_swept(self, swept: Iterable[Path]) -> None:
        for field in swept:
            for name in self._values:
                if self._touches(name, field):
                    raise invalid(f"{name} is both swept and tuned; choose one", *self._at(name))

    def copied_bytes(self) -> int:
        """Each candidate stores its values, and is checked anew wherever a path leads."""
        fields = {field[:1] for each in self._fields.values() for field in each}
        checked = len(to_json([paths.child(self._algorithm, field) for field in fields]))
        stored = sum(len(to_json(values)) // len(values) for values in self._values.values())
        return self.count * (checked + stored)

    @contextmanager
    def blaming(self, number: int) -> Iterator[None]:
        """Move the faults of a candidate's tuned fields to their values in `tune`."""
        try:
            yield
        except SpecError as error:
            raise SpecError(*(self._blame(fault, number) for fault in error.faults)) from None

    def _blame(self, fault: Fault, number: int) -> Fault:
        params = self.params(number)
        for name, value in params.items():
            if fault.path and self._touches(name, fault.path):
                place = self._at(name, self._values[name].index(value))
                return Fault(place, f"at {paths.described(params)}: {fault}")
        return fault

    def open_ends(self) -> dict[str, tuple[bool, bool]]:
        """For each tuned number, whether its field allows values below its list, and above it."""
        ends = {}
        for name, values in self._values.items():
            numbers: list[Any] = [each for each in values if type(each) in (int, float)]
            if len(set(numbers)) > 1:
                low, high = min(numbers), max(numbers)
                ends[name] = self._allows(name, low, -1), self._allows(name, high, 1)
        return ends

    def _allows(self, name: str, end: float, direction: int) -> bool:
        """Try the next float beyond the end and, in case the field is whole, the next integer."""
        for beyond in math.nextafter(end, direction * math.inf), end + direction:
            try:
                self._with(self.params(0) | {name: beyond})
            except SpecError:
                continue
            return True
        return False

    def _with(self, params: dict[str, JsonValue]) -> Algorithm:
        values = {field: value for name, value in params.items() for field in self._fields[name]}
        document = paths.replaced(self._algorithm, values | {("tune",): False})
        algorithm: Algorithm = parse(PARTS["algorithms"], document)
        return algorithm

    def _fields_of(self, name: str) -> list[Path]:
        """`algorithms.*.c` stands for the `c` of each learner of a hedge that has one."""
        path = paths.split(name)
        wanted = [path]
        if path[:2] == ("algorithms", "*"):
            wanted = [(*place, *path[2:]) for place, _ in self._algorithm.learners() if place]
        if not (fields := [field for field in wanted if paths.has(self._algorithm, field)]):
            advice = did_you_mean(self._algorithm, wanted[0] if wanted else path)
            raise invalid(f"the algorithm has no field {name}{advice}", *self._at(name))
        if path[-1] in _UNTUNABLE:
            raise invalid(f"{path[-1]} cannot be tuned; sweep it instead", *self._at(name))
        return fields

    def _refuse_overlaps(self) -> None:
        for first, second in combinations(self._fields, 2):
            if any(self._touches(first, field) for field in self._fields[second]):
                raise invalid(f"{first} and {second} overlap; tune one", *self._at(second))

    def _touches(self, name: str, path: Path) -> bool:
        return any(
            paths.starts_with(field, path) or paths.starts_with(path, field)
            for field in self._fields[name]
        )

    def _at(self, *place: str | int) -> Path:
        return ("tune",) if self._algorithm.tune is True else ("tune", *place)


def _axes(algorithm: Algorithm) -> list[tuple[list[str], list[JsonValue]]]:
    """Each axis is the paths that take one value together, and the list of those values."""
    if not isinstance(algorithm.tune, bool):
        return [([name], values) for name, values in algorithm.tune.items()]
    if not algorithm.tune:
        return []
    # In a hedge, learners of one kind advance together, or the grid would grow as a power.
    together: defaultdict[tuple[type[Algorithm], str], list[str]] = defaultdict(list)
    for place, learner in algorithm.learners():
        for field in learner.own_grid:
            together[type(learner), field].append(paths.joined((*place, field)))
    if not together:
        raise invalid(f"{algorithm.kind} has no grid of its own; list paths and values", "tune")
    return [(names, kind.own_grid[field]) for (kind, field), names in together.items()]
