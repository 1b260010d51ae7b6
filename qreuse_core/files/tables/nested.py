"""A Q table in JSON: nested lists, or an object by state, or by state and action."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from qreuse_core.files.sheets import shown
from qreuse_core.files.tables.labelled import Labelled, LabelledPolicy, check_size
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.evaluation import PolicySource

_SOURCE_FIELDS = {"kind", "q", "state_names", "action_names", "costs"}
# What `str((state, action))` writes, for ids, names, and NumPy's integers.
_PART = r"""\s*(?:np\.u?int\d+\()?['"]?([^\s,()'"][^,()'"]{0,199}+)['"]?\)?"""
_PAIR = re.compile(rf"\(?{_PART},{_PART}\)?")
_TUPLE_AND_ACTION = re.compile(rf"\((\(.{{1,200}}\)),{_PART}\)")


def read_nested(document: Any, most_cells: int | None) -> Labelled | LabelledPolicy:
    if isinstance(document, list):
        return _policy(document) or Labelled(_array(document, most_cells))
    if document.get("kind") == "policy" and isinstance(document.get("actions"), list):
        given = parse(TypeAdapter(PolicySource), document)
        if not given.action_names:
            return LabelledPolicy(np.array(given.actions, dtype=object), given.state_names or ())
    if document.get("kind") == "table" and "q" in document and document.keys() <= _SOURCE_FIELDS:
        return _imported_before(document, most_cells)
    document = _by_state(document)
    rows = list(document.values())
    if policy := _policy(rows):
        return policy._replace(states=list(document))
    if all(isinstance(row, dict) for row in rows):
        _check_numbers([value for row in rows for value in row.values()])
        return Labelled.from_cells(document, most_cells)
    q = _array(rows, most_cells)
    if q.ndim == 3 and len(rows) == 1 and not next(iter(document)).isdecimal():
        # One key, such as "q", above the whole table.
        return Labelled(q[0])
    if q.ndim != 2:
        raise invalid(
            f"the key {shown(next(iter(document)))} holds no list of numbers; give each state a "
            "key, and under it a list of its actions' values, or an object by action"
        )
    return Labelled(q, states=list(document))


def _policy(entries: list[Any]) -> LabelledPolicy | None:
    """One action's index or name for each state, where a table has a row."""
    kinds = set(map(type, entries)) - {type(None)}
    return LabelledPolicy(np.array(entries, dtype=object)) if kinds in ({int}, {str}) else None


def _by_state(document: dict[str, Any]) -> dict[str, Any]:
    """Many programs keep one number under each key `(state, action)`."""
    rows: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for key, value in document.items():
        pair = _PAIR.fullmatch(key) or _TUPLE_AND_ACTION.fullmatch(key)
        if isinstance(value, dict | list | str) or not pair:
            return document
        if pair[2] in rows[pair[1]]:
            raise invalid(f"the state and action of {shown(key)} have a value already")
        rows[pair[1]][pair[2]] = value
    return rows


def _imported_before(source: dict[str, Any], most_cells: int | None) -> Labelled:
    q = _array(source["q"], most_cells)
    names = []
    for field, count in zip(("action_names", "state_names"), reversed(q.shape), strict=False):
        given = source.get(field) or []
        texts = isinstance(given, list) and all(isinstance(name, str) for name in given)
        if not texts or len(given) not in (0, count):
            raise invalid(f"give a list of {count} names", field)
        names.append(given)
    return (
        Labelled(q, names[1], names[0], source.get("costs") is True) if names[1:] else Labelled(q)
    )


def _array(lists: object, most_cells: int | None) -> NDArray[np.float64]:
    shape: list[int] = []
    level = [lists]
    while len(shape) < 4 and level and all(isinstance(item, list) for item in level):
        rows: list[Any] = level
        lengths = sorted(set(map(len, rows)))
        if len(lengths) > 1:
            raise invalid(
                f"lists at one depth hold {lengths[0]} and {lengths[-1]} items; make them equally "
                "long, with null for what is unknown"
            )
        check_size(len(rows) * lengths[0], most_cells)
        shape.append(lengths[0])
        level = [item for row in rows for item in row]
    _check_numbers(level)
    return np.array(level, dtype=np.float64).reshape(shape)


def _check_numbers(values: list[Any]) -> None:
    for value in values if set(map(type, values)) - {float} else ():
        # A whole number may be too long for a float.
        whole = type(value) is int and value.bit_length() < 1000
        if not (whole or value is None or type(value) is float):
            found = "more nesting" if isinstance(value, dict | list) else shown(str(value))
            raise invalid(
                f"{found} stands where a number or null belongs; give lists shaped [S][A] or "
                "[H][S][A], or an object by state"
            )
