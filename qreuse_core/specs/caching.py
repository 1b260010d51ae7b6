"""Working something out once for each spec. Specs never change, but are too large to compare."""

import weakref
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeVar

Subject = TypeVar("Subject")
Result = TypeVar("Result")


def once_for_each(work: Callable[[Subject], Result]) -> Callable[[Subject], Result]:
    """Keep a result for as long as its spec lives. The result must not hold the spec."""
    results: dict[int, Result] = {}

    @wraps(work)
    def remembered(spec: Subject) -> Result:
        if id(spec) not in results:
            results[id(spec)] = work(spec)
            weakref.finalize(spec, results.pop, id(spec), None)
        return results[id(spec)]

    return remembered


class SameItems:
    """A key for a list of specs. Variants of a spec copy its lists, but share what those hold."""

    def __init__(self, items: Sequence[object]) -> None:
        self.items, self._ids = items, tuple(map(id, items))

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SameItems) and self._ids == other._ids
