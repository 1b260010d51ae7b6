"""Tables with a row for each state and action, and policies with an action for each state."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.files.sheets import (
    INDEX_COLUMN,
    REMARKS_COLUMN,
    Rows,
    Sheet,
    key,
    on_line,
    shown,
    split,
)
from qreuse_core.files.tables.cells import (
    STATE_COLUMN,
    UNKNOWN,
    as_label,
    as_state,
    as_values,
    is_aside,
)
from qreuse_core.files.tables.labelled import Labelled, LabelledPolicy, check_size
from qreuse_core.files.tables.tidy import tidy_columns
from qreuse_core.specs.errors import invalid

Integers = NDArray[np.int64]

_ACTION = re.compile(r"(?:id|best|greedy)?action(?:id|index|name)?|move|policy")
_VALUE = re.compile(r"q|v|qsa|q?val(?:ue)?s?|q?cost(?:togo)?")
_STEP = re.compile(r"step|stage|h|t")


class ColumnRoles(NamedTuple):
    """Which column holds what."""

    names: list[str]
    delimiter: str
    state: list[int]
    action: int
    step: int | None
    value: int | None
    """None for a policy."""


def layout_of(text: str, delimiter: str, line: int) -> ColumnRoles | None:
    """None unless these are the names of such a table's columns."""
    names = split(text.lstrip("# "), delimiter)
    keys = [key(name) for name in names]
    actions = [n for n, name in enumerate(keys) if _ACTION.fullmatch(name)]
    # Otherwise `a` is more likely the name of an action.
    if not actions and {"s", "a"} <= set(keys) and (keys[-1] == "a" or _VALUE.fullmatch(keys[-1])):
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
    return ColumnRoles(names, delimiter, state, action, step, next(iter(values or after), None))


def read_long(
    layout: ColumnRoles, sheet: Sheet, after: int, most_cells: int | None
) -> Labelled | LabelledPolicy:
    is_policy = layout.value is None
    lines, axes, values = _read_tidy(layout, sheet, after) or _read(
        layout, sheet, after, most_cells
    )
    steps, states, actions = axes
    if not lines:
        raise invalid("no row follows the header")

    places = [] if layout.step is None else [_step_numbers(steps, lines)]
    places += [axis.indices for axis in axes[1 : 3 - is_policy]]
    shape = [int(each.max()) + 1 for each in places]
    check_size(math.prod(shape), most_cells)
    cells = np.ravel_multi_index(places, shape)
    is_repeat = np.ones(len(cells), dtype=np.bool_)
    is_repeat[np.unique(cells, return_index=True)[1]] = False
    for row in np.flatnonzero(is_repeat)[:1]:
        labels = (axis.labels[axis.indices[row]] for axis in axes[1 : 3 - is_policy])
        raise on_line(lines[row], _repeated(layout, *labels))
    table = np.full(shape, None if is_policy else np.nan)
    if layout.value is None:
        table.flat[cells] = np.array(list(map(_as_action, actions.labels)), object)[actions.indices]
        return LabelledPolicy(table, states.labels)
    table.flat[cells] = values
    return Labelled(table, states.labels, actions.labels, "cost" in key(layout.names[layout.value]))


class _Read(NamedTuple):
    lines: Sequence[int]
    axes: list["_LabelColumn"]
    """Of steps, states and actions."""
    values: Sequence[float] | NDArray[np.float64]


def _read(layout: ColumnRoles, sheet: Sheet, after: int, most_cells: int | None) -> _Read:
    """Each distinct label is held once."""
    lines, values, numbers = array("i"), array("d"), sheet.numbers(layout.delimiter)
    axes = [(defaultdict[str, int](count().__next__), array("i")) for _ in range(3)]
    for block in sheet.blocks(layout.delimiter, after, is_aside):
        check_size(len(lines), most_cells)
        columns = _columns(layout, block)
        lines.extend(block.lines)
        parts = [columns[n] for n in layout.state]
        states = map(as_state, zip(*parts, strict=True)) if parts[1:] else parts[0]
        steps = () if layout.step is None else columns[layout.step]
        for (distinct, codes), cells in zip(
            axes, (steps, states, columns[layout.action]), strict=True
        ):
            codes.fromlist(list(map(distinct.__getitem__, cells)))
        if layout.value is not None:
            values.fromlist(as_values(numbers, block.lines, columns[layout.value]))
    numbers.refuse_ambiguity()
    return _Read(
        lines, [_LabelColumn(list(each), np.asarray(codes)) for each, codes in axes], values
    )


def _read_tidy(layout: ColumnRoles, sheet: Sheet, after: int) -> _Read | None:
    if layout.delimiter != "," or layout.value is None or layout.state[1:]:
        return None
    labels = [n for n in (layout.step, *layout.state, layout.action) if n is not None]
    if not (found := tidy_columns(sheet.below(after), len(layout.names), labels, layout.value)):
        return None
    coded, values = found
    axes = [_LabelColumn([], np.empty(0, np.int32))] * (layout.step is None) + [
        _LabelColumn(*each) for each in coded
    ]
    return _Read(range(after + 1, after + 1 + len(values)), axes, values)


class _LabelColumn:
    """A column of labels. Each distinct cell is read once."""

    def __init__(self, distinct: list[str], codes: NDArray[np.int32]) -> None:
        self._spelt, self._codes = list(map(as_label, distinct)), codes

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(self._spelt))

    @cached_property
    def indices(self) -> Integers:
        places = dict(zip(self.labels, count()))
        return np.fromiter(map(places.__getitem__, self._spelt), np.int64)[self._codes]


def _columns(layout: ColumnRoles, block: Rows) -> list[tuple[str, ...]]:
    width = len(layout.names)
    if max(map(len, block.cells)) > width:
        line, cells = next(row for row in zip(*block, strict=True) if len(row[1]) > width)
        raise on_line(line, f"{len(cells)} cell(s), but the header has {width}")
    columns = list(zip_longest(*block.cells, fillvalue=""))
    return columns + [("",) * len(block.lines)] * (width - len(columns))


def _step_numbers(steps: _LabelColumn, lines: Sequence[int]) -> Integers:
    indices = steps.indices
    for index, label in enumerate(steps.labels):
        if not (label.isdecimal() and len(label) < 10):
            line = lines[int(np.argmax(indices == index))]
            raise on_line(line, f"step {shown(label)} is not a whole number")
    numbers = np.array(list(map(int, steps.labels)))
    if np.ptp(numbers) != len(numbers) - 1:
        raise invalid("the steps have gaps; give every step from the first to the last")
    return np.asarray(numbers - numbers.min(), dtype=np.int64)[indices]


def _is_index(name: str) -> bool:
    return bool(INDEX_COLUMN.fullmatch(name))


def _as_action(label: str) -> int | str | None:
    if label.isdecimal() and len(label) < 10:
        return int(label)
    return None if label in UNKNOWN - {"none"} else label


def _repeated(layout: ColumnRoles, state: str, action: str | None = None) -> str:
    if action is None:
        return f"state {shown(state)} has an action already; a Q table needs a column of values"
    used = *layout.state, layout.action, layout.step, layout.value
    others = [shown(name) for n, name in enumerate(layout.names) if name and n not in used]
    advice = f"; if {', '.join(others)} tell them apart, make that a part of the state"
    return (
        f"state {shown(state)}, action {shown(action)} has a value already{advice * bool(others)}"
    )
