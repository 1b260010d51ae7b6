"""From the cells that a reader has found to the source that a spec holds."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qreuse_core.files.sheets import Labels, shown
from qreuse_core.files.tables import keys
from qreuse_core.mdps.model import AXES, Floats
from qreuse_core.specs.base import LARGEST_NUMBER, UNSTORABLE
from qreuse_core.specs.errors import SpecError, invalid
from qreuse_core.specs.sources import Form

Source = dict[str, Any]


def table_source(q: Floats, **fields: Any) -> Source:
    """`fields` are those of its `form`. Keys that only count are kept there alone."""
    if q.ndim < 2 or not q.size:
        raise invalid(f"the shape is {list(q.shape)}; give a value for each state and action")
    # JSON has no infinity, and an action with the worst value that it can hold is never taken.
    q = np.where(np.isinf(q), np.copysign(LARGEST_NUMBER, q), q)
    for place in np.argwhere(np.abs(q) > LARGEST_NUMBER)[:1].tolist():
        raise invalid(
            f"the value at {place} is {q[tuple(place)]:g}, beyond ±{LARGEST_NUMBER:g}; for an "
            "action that must not be taken, write -inf among rewards, or inf among costs"
        )
    form, source = Form().model_copy(update=fields), {}
    for dimension, axis in enumerate(AXES, start=-2):
        names, written = keys.names(form, axis), fields.get(f"{axis}s", [])
        if not names or keys.only_count(names):
            continue
        # Only in a wide CSV does the order of ids mean anything.
        if form.layout != "wide" and all(name.isdecimal() and not name[9:] for name in names):
            order = np.argsort(list(map(int, names))).tolist()
            q, names = q.take(order, dimension), [names[n] for n in order]
            fields[f"{axis}s"] = [written[n] for n in order]
        if not keys.only_count(names):
            source[f"{axis}_names"] = names
        if (repeats := Counter(names).most_common(1)[0])[1] > 1:
            raise invalid(f"{axis} {shown(repeats[0])} appears {repeats[1]} times; give it once")
    fields = Form().model_copy(update=fields).model_dump(exclude_defaults=True)
    _check_text([*form.states, *form.actions, *form.headings])
    return {"kind": "table", "q": as_lists(q), **source} | ({"form": fields} if fields else {})


def policy_source(actions: list[Any], states: list[str] | None = None) -> Source:
    _check_text([*(states or ()), *(each for each in actions if isinstance(each, str))])
    return {"kind": "policy", "actions": actions} | ({"state_names": states} if states else {})


def of_cells(
    axes: list[Labels],
    values: NDArray[Any],
    most_cells: int | None,
    fault: Callable[[int, str], SpecError] = lambda _, cause: invalid(cause),
) -> NDArray[Any]:
    """The array in which each value has its place on each axis, such as its state and action."""
    shape, places = [len(labels) for labels, _ in axes], tuple(each for _, each in axes)
    check_size(math.prod(shape), most_cells)
    entries = np.full(shape, -1)
    entries[places] = np.arange(len(values))
    for entry in np.flatnonzero(entries[places] != np.arange(len(values)))[:1]:
        cell = ", ".join(shown(labels[at[entry]]) for labels, at in axes)
        cause = "has an entry already; what tells the two apart must be a part of the state"
        raise fault(entries[places][entry], f"{cell} {cause}")
    return np.asarray(np.append(values, np.array([None], values.dtype))[entries])


def as_lists(q: Floats) -> Any:
    """With null for what JSON cannot hold."""
    return (q if np.isfinite(q).all() else np.where(np.isfinite(q), q, np.array(None))).tolist()


def _check_text(keys: list[str]) -> None:
    if UNSTORABLE.search("".join(keys)):
        raise invalid("a key holds a NUL character or a lone surrogate; remove that")


def check_size(cells: int, most_cells: int | None) -> None:
    if most_cells is not None and cells > most_cells:
        limit = "`answer_numbers` over HTTP, or for a pickle, its size"
        raise invalid(f"more than {most_cells:,} values pass the limit: {limit}; use a local .npy")
