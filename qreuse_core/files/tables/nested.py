"""A table in JSON's or Python's own values: arrays, lists, and dicts by state or by pair."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qreuse_core.files.sheets import shown
from qreuse_core.files.tables import keys
from qreuse_core.files.tables.table import Table, check_size
from qreuse_core.mdps.model import AXES, Floats
from qreuse_core.specs.errors import SpecError, invalid
from qreuse_core.specs.sources import Form

_Fault = Callable[[int, str], SpecError]
_LISTS = list, tuple, np.ndarray
_MOST_AXES = 32


def read_nested(document: Any, most_cells: int | None) -> Table:
    if not isinstance(document, Mapping):
        return _by_position(document, most_cells)
    rows = list(document.values())
    is_nested = all(isinstance(row, Mapping) for row in rows)
    inner = list(chain.from_iterable(rows)) if is_nested else []
    literal = bool(set(map(type, chain(document, inner))) - {str})
    states, actions = (_written(each) if literal else each for each in (list(document), inner))
    form = Form.model_construct(states=states, literal=literal, layout="nested")
    if is_nested:
        values = _numbers([value for row in rows for value in row.values()])
        by_state = states, np.arange(len(rows)).repeat(list(map(len, rows)))
        return of_cells([by_state, keys.numbered(actions)], values, form, most_cells)
    if not isinstance(rows[0], _LISTS):
        return _of_single_entries(rows, form, most_cells)
    table = Table(_numbers(*_flat(rows, most_cells)), form)
    table = table.reformed(layout="array" if isinstance(rows[0], np.ndarray) else "lists")
    if table.q.ndim > 2 and len(rows) == 1 and not literal and not states[0].isdecimal():
        # One key, such as "q", above the whole table.
        return replace(table, q=table.q[0]).reformed(states=[], headings=states)
    if table.q.ndim > 2:
        raise invalid(f"the key {shown(states[0])} holds lists, where its actions' values belong")
    return _in_order(table)


def of_cells(
    axes: list[keys.Labels],
    values: ArrayLike,
    form: Form,
    most_cells: int | None,
    fault: _Fault = lambda _, cause: invalid(cause),
) -> Table:
    """From the step, if there are steps, the state and the action of each value."""
    shape, (states, _), (actions, _) = [len(labels) for labels, _ in axes], *axes[-2:]
    check_size(math.prod(shape), most_cells)
    q, places = np.full(shape, np.nan), tuple(each for _, each in axes)
    q[places] = entries = np.arange(len(places[0]))
    for entry in np.flatnonzero(q[places] != entries)[:1]:
        state, action = shown(states[places[-2][entry]]), shown(actions[places[-1][entry]])
        cause = "has a value already; what tells the two apart must be a part of the state"
        raise fault(int(q[places][entry]), f"state {state}, action {action} {cause}")
    q[places] = values
    return _in_order(Table(q, form).reformed(states=states, actions=actions))


def of_choices(
    axes: list[keys.Labels], form: Form, most_cells: int | None, *fault: _Fault
) -> Table:
    """A policy, from the action in each state. An empty one is unknown."""
    table = of_cells(axes, 1.0, form, most_cells, *fault)
    q, known = np.nan_to_num(table.q), [n for n, each in enumerate(table.form.actions) if each]
    for *_, state in np.argwhere(q.sum(axis=-1) > 1)[:1]:
        cause = "has two actions; a Q table needs a column of values"
        raise invalid(f"state {shown(table.states[state])} {cause}")
    table = table.reformed(actions=[table.form.actions[n] for n in known])
    return replace(table, q=q[..., known], is_policy=True)


def of_actions(actions: object, most_cells: int | None) -> Table:
    """A policy, from lists of each state's action."""
    entries, shape = _flat(actions, most_cells)
    labels = keys.numbered("" if each is None else repr(keys.plain(each)) for each in entries)
    form = Form.model_construct(literal=True)
    policy = of_choices([([""] * len(entries), np.arange(len(entries))), labels], form, most_cells)
    return replace(policy, q=policy.q.reshape(*shape, policy.width)).reformed(states=[])


def _by_position(lists: Any, most_cells: int | None) -> Table:
    if isinstance(lists, np.ndarray) and lists.dtype.kind in "fiu":
        check_size(lists.size, most_cells)
        if lists.dtype.kind == "f" or (lists.dtype.kind == "i" and lists.ndim > 1):
            return Table(np.array(lists, dtype=np.float64))
        return of_actions(lists, most_cells)
    entries, shape = _flat(lists, most_cells)
    if len(shape) == 1 and _are_actions(entries):
        return of_actions(lists, most_cells)
    return Table(_numbers(entries, shape), Form.model_construct(layout="lists"))


def _of_single_entries(entries: list[Any], form: Form, most_cells: int | None) -> Table:
    """A value under each key `(state, action)`, or an action under each state."""
    is_number = not isinstance(next((e for e in entries if e is not None), 0), str | np.integer)
    pairs = [pair for key in form.states if is_number and (pair := keys.PAIR.fullmatch(key))]
    if len(pairs) == len(entries):
        axes = [keys.numbered(pair[part] for pair in pairs) for part in (2, 4)]
        shape = {"layout": "pairs", "bracketed": bool(pairs[0][1]), "separator": pairs[0][3][:2]}
        return of_cells(axes, _numbers(entries), form.model_copy(update=shape), most_cells)
    if not _are_actions(entries):
        raise invalid(
            f"the key {shown(form.states[0])} holds no list of numbers; give each state a key, and "
            "under it a list of its actions' values, or an object by action"
        )
    spell = repr if form.literal else str
    actions = keys.numbered("" if each is None else spell(keys.plain(each)) for each in entries)
    return of_choices([(form.states, np.arange(len(entries))), actions], form, most_cells)


def _written(given: Iterable[object]) -> list[str]:
    return [repr(keys.plain(key)) for key in given]


def _are_actions(entries: list[Any]) -> bool:
    kinds = set(map(type, entries)) - {type(None)}
    return any(kinds and all(issubclass(each, to) for each in kinds) for to in (Integral, str))


def _in_order(table: Table) -> Table:
    """Entries come in any order, so ids put them into one."""
    for axis in AXES:
        names, written = table.names(axis), getattr(table.form, f"{axis}s")
        if names and all(name.isdecimal() and len(name) < 10 for name in names):
            order = np.argsort(list(map(int, names)))
            table = replace(table, q=table.q.take(order, AXES.index(axis) - 2))
            table = table.reformed(**{f"{axis}s": [written[n] for n in order.tolist()]})
    return table


def _flat(lists: object, most_cells: int | None) -> tuple[list[Any], list[int]]:
    """The innermost entries, and the shape."""
    level: list[Any] = [lists]
    shape: list[int] = []
    while level and len(shape) < _MOST_AXES and all(isinstance(item, _LISTS) for item in level):
        least, most = min(map(len, level)), max(map(len, level))
        if least < most:
            cause = "make them equally long, with null for what is unknown"
            raise invalid(f"lists at one depth hold {least} and {most} items; {cause}")
        check_size(len(level) * most, most_cells)
        level = list(chain.from_iterable(level))
        shape.append(most)
    return level, shape


def _numbers(values: list[Any], shape: list[int] | None = None) -> Floats:
    for value in values if set(map(type, values)) - {float} else ():
        # A whole number may be too long for a float.
        is_long = isinstance(value, int) and value.bit_length() > 1000
        if is_long or isinstance(value, bool) or not isinstance(value, Real | None):
            found = shown(str(value)) if isinstance(value, str | bool) else type(value).__name__
            raise invalid(f"{found} stands where a number or null belongs")
    return np.array(values, dtype=np.float64).reshape(shape or -1)
