"""Working something out once for each spec. Specs never change, but are too large to compare."""

import weakref
from collections.abc import Callable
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
