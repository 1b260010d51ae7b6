"""Which columns of a table's CSV hold labels, and which hold values."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from qreuse_core.files.sheets import INDEX_COLUMN, REMARKS_COLUMN, Sheet, key

STATE_COLUMN = re.compile(r"s|(?:id)?states?(?:id|index|name|actions?)?|obs(?:ervation)?")
_ACTION = re.compile(r"(?:id|best|greedy)?action(?:id|index|name)?|move|policy")
_VALUE = re.compile(r"q|v|qsa|q?val(?:ue)?s?|q?cost(?:togo)?")
_STEP = re.compile(r"step|stage|h|t")
_COORDINATES = (["row", "col"], ["row", "column"], ["x", "y"], ["y", "x"], ["i", "j"], ["r", "c"])


class Roles(NamedTuple):
    """Where there is a row for each state and action. A policy has no values."""

    step: list[int]
    state: list[int]
    action: int
    values: list[int]


def roles_of(headings: list[str]) -> Roles | None:
    """None unless these head such a table."""
    keys = list(map(key, headings))
    actions = [n for n, name in enumerate(keys) if _ACTION.fullmatch(name)]
    # Otherwise `a` is more likely the name of an action.
    if not actions and {"s", "a"} <= set(keys) and (keys[-1] == "a" or _VALUE.fullmatch(keys[-1])):
        actions = [keys.index("a")]
    if len(actions) != 1:
        return None
    action = actions[0]
    step = [n for n in range(action) if _STEP.fullmatch(keys[n])][:1]
    before = [n for n in range(action) if keys[n] and n not in step]
    state = [n for n in before if STATE_COLUMN.fullmatch(keys[n])][-1:]
    # `row` and `x` are an index only in pandas's and R's sense, where they stand alone.
    state = state or [
        n for n in before if keys[n] in ("row", "x") or not INDEX_COLUMN.fullmatch(keys[n])
    ]
    after = [n for n in range(action + 1, len(keys)) if not REMARKS_COLUMN.fullmatch(keys[n])]
    values = [n for n in after if _VALUE.fullmatch(keys[n])]
    if not state or (not values and (keys[action] == "move" or len(before) > len(state) + 1)):
        return None
    return Roles(step, state, action, values or after)


def labels_and_values(sheet: Sheet, headings: list[str]) -> tuple[list[int], list[int]]:
    """Where there is a row for each state. The task may yet find an action among the labels."""
    values, words = sheet.values[sheet.codes], np.count_nonzero(sheet.words[sheet.codes], axis=0)
    is_text, is_whole = 2 * words > len(values), (np.floor(values) == values).all(axis=0)
    names = [key(each) or each for each in headings] or ["?"] * len(words)
    is_idle = (words > 0) | ~sheet.codes.any(axis=0)
    columns = [n for n, k in enumerate(names) if not (REMARKS_COLUMN.fullmatch(k) and is_idle[n])]
    # pandas and R write their own index before a column of states.
    is_counter = is_whole[0] and (not names[0] or INDEX_COLUMN.fullmatch(names[0]))
    if is_counter and names[2:] and re.fullmatch(r"state\w*|unnamed0|obs\w*", names[1]):
        del columns[0]
    if "state" in names and not is_text[columns[0]]:
        return [names.index("state")], [n for n in columns if n != names.index("state")]

    def is_label(n: int) -> bool:
        is_named = STATE_COLUMN.fullmatch(names[n]) or INDEX_COLUMN.fullmatch(names[n])
        counts = headings and len(values) > 2 and (values[:, n] == np.arange(len(values))).all()
        is_first = n == columns[0] and (counts or (is_named and (names[n][1:] or is_whole[n])))
        is_part = n < 2 and names[:2] in _COORDINATES and is_whole[:2].all()
        is_before_ids = names[n + 1 : n + 3] == ["0", "1"] and is_whole[n]
        return bool(is_text[n] or not names[n] or is_first or is_part or is_before_ids)

    leading = takewhile(lambda n: is_whole[n] or is_label(n), columns[:-1])
    count = max((place + 1 for place, n in enumerate(leading) if is_label(n)), default=0)
    count = 1 if names[0] == "state" else count
    return columns[:count], columns[count:]
