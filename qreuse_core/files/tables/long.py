"""Tables with a row for each state and action, and policies with an action for each state."""

import re
from typing import NamedTuple

import numpy as np

from qreuse_core.files.sheets import (
    INDEX_COLUMN,
    REMARKS_COLUMN,
    Numbers,
    key,
    on_line,
    shown,
    split,
)
from qreuse_core.files.tables.cells import STATE_COLUMN, UNKNOWN, Row, as_label, as_state, as_value
from qreuse_core.files.tables.labelled import Labelled, Policy, check_size

_ACTION = re.compile(r"(?:id|best|greedy)?action(?:id|index|name)?|move|policy")
_VALUE = re.compile(r"q|qsa|q?val(?:ue)?s?|q?cost(?:togo)?")
_STEP = re.compile(r"step|stage|h|t")


class Layout(NamedTuple):
    """Which column holds what."""

    names: list[str]
    delimiter: str
    state: list[int]
    action: int
    step: int | None
    value: int | None
    """None for a policy."""


def layout_of(text: str, delimiter: str, line: int) -> Layout | None:
    """None unless these are the names of such a table's columns."""
    names = split(text.lstrip("# "), delimiter)
    keys = [key(name) for name in names]
    actions = [n for n, name in enumerate(keys) if _ACTION.fullmatch(name)]
    if not actions and {"s", "a"} <= set(keys) and len(keys) - keys.index("a") <= 2:
        actions = [keys.index("a")]
    if len(actions) != 1 or not any(keys[: actions[0]]):
        return None
    action = actions[0]
    step = next((n for n in range(action) if _STEP.fullmatch(keys[n])), None)
    before = [n for n in range(action) if keys[n] and n != step]
    state = [n for n in before if STATE_COLUMN.fullmatch(keys[n])][-1:]
    # `row` and `x` are an index only in pandas's and R's sense, where they stand alone.
    state = state or [n for n in before if keys[n] in ("row", "x") or not _is_index(keys[n])]
    after = [n for n in range(action + 1, len(keys)) if not REMARKS_COLUMN.fullmatch(keys[n])]
    values = [n for n in after if _VALUE.fullmatch(keys[n])]
    if not state or (not values and (keys[action] == "move" or len(before) > len(state) + 1)):
        return None
    if len(values or after) > 1:
        columns = ", ".join(shown(names[n]) for n in values or after)
        raise on_line(line, f"any of {columns} may hold the values; call just one of them `value`")
    return Layout(names, delimiter, state, action, step, next(iter(values or after), None))


def read_long(layout: Layout, rows: list[Row], most_cells: int | None) -> Labelled | Policy:
    entries: dict[tuple[str, ...], Row] = {}
    for line, cells in rows:
        if len(cells) > len(layout.names):
            raise on_line(line, f"{len(cells)} cell(s), but the header has {len(layout.names)}")
        cells += [""] * (len(layout.names) - len(cells))
        step = "0" if layout.step is None else as_label(cells[layout.step])
        if not (step.isdecimal() and len(step) < 10):
            raise on_line(line, f"step {shown(step)} is not a whole number")
        state, action = as_state([cells[n] for n in layout.state]), as_label(cells[layout.action])
        place: tuple[str, ...] = (step, state) if layout.value is None else (step, state, action)
        if entries.setdefault(place, (line, cells))[0] != line:
            raise on_line(line, _repeated(layout, *place[1:]))
    axes = [list(dict.fromkeys(labels)) for labels in zip(*entries, strict=True)]
    axes[0].sort(key=int)
    if int(axes[0][-1]) - int(axes[0][0]) != len(axes[0]) - 1:
        raise on_line(
            rows[-1][0], "the steps have gaps; give every step from the first to the last"
        )
    shape = tuple(map(len, axes))
    check_size(int(np.prod(shape, dtype=object)), most_cells)
    indices = [{label: index for index, label in enumerate(axis)} for axis in axes]
    numbers, table = Numbers(layout.delimiter), np.full(shape, None, dtype=object)
    for place, (line, cells) in entries.items():
        at = tuple(index[label] for index, label in zip(indices, place, strict=True))
        if layout.value is None:
            table[at] = _as_action(as_label(cells[layout.action]))
        else:
            table[at] = as_value(numbers, line, cells[layout.value])
    numbers.refuse_ambiguity()
    table = table[0] if layout.step is None else table
    if layout.value is None:
        return Policy(table, axes[1])
    costs = "cost" in key(layout.names[layout.value])
    return Labelled(table.astype(np.float64), axes[1], axes[2], costs)


def _is_index(name: str) -> bool:
    return bool(INDEX_COLUMN.fullmatch(name))


def _as_action(label: str) -> int | str | None:
    if label.isdecimal() and len(label) < 10:
        return int(label)
    return None if label in UNKNOWN - {"none"} else label


def _repeated(layout: Layout, state: str, action: str | None = None) -> str:
    if action is None:
        return f"state {shown(state)} has an action already; a Q table needs a column of values"
    used = *layout.state, layout.action, layout.step, layout.value
    others = [shown(name) for n, name in enumerate(layout.names) if name and n not in used]
    advice = f"; if {', '.join(others)} tell them apart, make that a part of the state"
    return (
        f"state {shown(state)}, action {shown(action)} has a value already{advice * bool(others)}"
    )
