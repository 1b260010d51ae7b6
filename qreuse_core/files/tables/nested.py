"""A table in JSON's or Python's own values: arrays, lists, and dicts by state or by pair."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from qreuse_core.files.sheets import numbered, shown
from qreuse_core.files.tables import keys, sources
from qreuse_core.files.tables.sources import Source, check_size, policy_source, table_source
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.errors import invalid

_LISTS, _MOST_AXES = (list, tuple, np.ndarray), 32


def read_nested(document: Any, most_cells: int | None) -> Source:
    if isinstance(document, Mapping):
        return _by_key(document, most_cells)
    if isinstance(document, np.ndarray):
        check_size(document.size, most_cells)
        if document.dtype.kind == "u" or (document.dtype.kind == "i" and document.ndim == 1):
            return policy_source(document.tolist())
        if document.dtype.kind in "fi":
            return table_source(document.astype(np.float64))
        document = document.tolist()
    if isinstance(document, list) and _are_actions(list(document)):
        return policy_source(list(keys.plain(document)))
    return table_source(_numbers(document, most_cells), layout="lists")


def _by_key(document: Mapping[Any, Any], most_cells: int | None) -> Source:
    rows = list(document.values())
    inner = [key for row in rows if isinstance(row, Mapping) for key in row]
    literal = bool(set(map(type, chain(document, inner))) - {str})
    spell = (lambda key: repr(keys.plain(key))) if literal else str
    states, form = list(map(spell, document)), dict[str, Any](literal=literal)
    form["default"] = 0.0 if isinstance(document, defaultdict) else None
    is_single = rows and isinstance(rows[0], Real | None) and not isinstance(rows[0], np.integer)
    pairs = [pair for key in states if is_single and (pair := keys.PAIR.fullmatch(key))]
    if all(isinstance(row, Mapping) for row in rows):
        by_state = states, np.arange(len(rows)).repeat(list(map(len, rows)))
        axes, form["layout"] = [by_state, numbered(map(spell, inner))], "nested"
        rows = [value for row in rows for value in row.values()]
    elif len(pairs) == len(rows):
        axes = [numbered(pair[part] for pair in pairs) for part in (2, 4)]
        form |= {"layout": "pairs", "bracketed": bool(pairs[0][1]), "separator": pairs[0][3][:2]}
    elif _are_actions(rows):
        actions = [None if action is None else str(action) for action in rows]
        return policy_source(actions, [str(keys.plain(state)) for state in document])
    else:
        q = _numbers(rows, most_cells)
        if q.ndim > 2 and len(q) == 1 and not states[0].isdecimal():
            # One key, such as "q", above the whole table.
            return table_source(q[0], layout="lists", headings=states)
        if q.ndim != 2:
            advice = "give each state a key, and under it its values, as a list or by action"
            raise invalid(f"the key {shown(states[0])} holds no list of numbers; {advice}")
        layout = "array" if isinstance(rows[0], np.ndarray) else "lists"
        return table_source(q, layout=layout, states=states, **form)
    q = sources.of_cells(axes, _numbers(rows, most_cells, axes=1), most_cells)
    return table_source(q, states=axes[0][0], actions=axes[1][0], **form)


def _are_actions(entries: list[Any]) -> bool:
    kinds = {int if isinstance(each, np.integer) else type(each) for each in entries}
    return kinds - {type(None)} in ({int}, {str})


def _numbers(lists: object, most_cells: int | None, axes: int = _MOST_AXES) -> Floats:
    level, shape = list[Any]([lists]), list[int]()
    while len(shape) < axes and level and all(isinstance(item, _LISTS) for item in level):
        if (least := min(map(len, level))) < (most := max(map(len, level))):
            advice = "make them equally long, with null for what is unknown"
            raise invalid(f"lists at one depth hold {least} and {most} items; {advice}")
        check_size(len(level) * most, most_cells)
        level, shape = list(chain.from_iterable(level)), [*shape, most]
    for value in level if set(map(type, level)) - {float} else ():
        # A whole number may be too long for a float.
        is_odd = isinstance(value, bool) or (isinstance(value, int) and value.bit_length() > 1000)
        if is_odd or not isinstance(value, Real | None):
            found = shown(str(value)) if isinstance(value, str | bool) else type(value).__name__
            cause = "if the table lies beside other things, save it alone"
            raise invalid(f"{found.strip('_')} stands where a number or null belongs; {cause}")
    return np.array(level, dtype=np.float64).reshape(shape)
