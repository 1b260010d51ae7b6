"""Which columns of a table's CSV hold labels and which hold values, in its two layouts."""

import re
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.files import sheets
from qreuse_core.files.sheets import INDEX_COLUMN, REMARKS_COLUMN, Sheet, key
from qreuse_core.files.tables import sources
from qreuse_core.files.tables.sources import Source, of_cells, table_source
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.errors import invalid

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
    action = actions[0] if len(actions) == 1 else 0
    step = [n for n in range(action) if _STEP.fullmatch(keys[n])][:1]
    before = [n for n in range(action) if keys[n] and n not in step]
    # `row` and `x` are an index only in pandas's and R's sense, where they stand alone.
    parts = [n for n in before if keys[n] in ("row", "x") or not INDEX_COLUMN.fullmatch(keys[n])]
    state = [n for n in before if STATE_COLUMN.fullmatch(keys[n])][-1:] or parts
    after = [n for n in range(action + 1, len(keys)) if not REMARKS_COLUMN.fullmatch(keys[n])]
    values = [n for n in after if _VALUE.fullmatch(keys[n])]
    if not state or (not values and (keys[action] == "move" or len(before) > len(state) + 1)):
        return None
    return Roles(step, state, action, values or after)


def read_long(sheet: Sheet, header: list[str], roles: Roles, most_cells: int | None) -> Source:
    if roles.values[1:]:
        rivals = ", ".join(sheets.shown(header[n]) for n in roles.values)
        raise invalid(f"any of {rivals} may hold the values; call just one of them `value`")
    columns = [*roles.step, *roles.state, roles.action, *roles.values]
    states, actions = _labels(sheet, roles.state), _labels(sheet, [roles.action])
    axes, form = [states], _form(sheet, "long", header, columns)
    for column in roles.step:
        steps, places = np.unique(sheet.values[sheet.codes[:, column]], return_inverse=True)
        if not (steps[0] in (0, 1) and (np.diff(steps) == 1).all()):
            raise invalid("give every step from the first to the last, counted from 0 or from 1")
        axes, form["first_step"] = [([f"step {n:g}" for n in steps], places), states], int(steps[0])
    if not roles.values:
        taken = np.array([each or None for each in actions[0]], dtype=object)[actions[1]]
        return sources.policy_source(
            of_cells(axes, taken, most_cells, sheet.fault).tolist(), states[0]
        )
    q = of_cells([*axes, actions], _values(sheet, roles.values)[:, 0], most_cells, sheet.fault)
    if key(header[columns[-1]]) in ("p", "prob", "probability"):
        names = {"state_names": states[0], "action_names": actions[0]}
        return {"kind": "policy", "probabilities": np.nan_to_num(q).tolist(), **names}
    source = table_source(q, states=states[0], actions=actions[0], **form)
    return source | {"costs": True} if "cost" in key(header[columns[-1]]) else source


def read_wide(sheet: Sheet, header: list[str], most_cells: int | None) -> Source:
    labels, values = _labels_and_values(sheet, header)
    sources.check_size(len(sheet.codes) * len(values), most_cells)
    form = _form(sheet, "wide", header, labels if header else [])
    if labels:
        states, rows = _labels(sheet, labels)
        form["states"] = [states[row] for row in rows.tolist()]
    else:
        sheet.keep(~sheet.matching("# ")[:, 0])
    actions = [_unguarded(header[n]) for n in values if header]
    return table_source(_values(sheet, values), actions=actions, **form)


def _labels_and_values(sheet: Sheet, headings: list[str]) -> tuple[list[int], list[int]]:
    """The task may yet find an action among the labels, or a total among the values."""
    values, words = sheet.values[sheet.codes], np.count_nonzero(sheet.words[sheet.codes], axis=0)
    is_text, is_whole = 2 * words > len(values), (np.floor(values) == values).all(axis=0)
    names = [key(each) or each for each in headings] or ["?"] * len(words)
    is_idle = (words > 0) | ~sheet.codes.any(axis=0)
    columns = [n for n, k in enumerate(names) if not (REMARKS_COLUMN.fullmatch(k) and is_idle[n])]

    def are_ids(*parts: int) -> bool:
        return all(is_whole[[*parts]]) and len(np.unique(values[:, parts], axis=0)) == len(values)

    def heads_states(n: int) -> bool:
        """A single letter may as well be an action."""
        is_named = STATE_COLUMN.fullmatch(names[n]) or INDEX_COLUMN.fullmatch(names[n])
        return bool(is_named and (names[n][1:] or is_text[n] or are_ids(n)))

    # pandas and R write their own index before a column of states.
    is_counter = is_whole[0] and re.fullmatch(r"|unnamed0\d*|index", names[0])
    if is_counter and names[2:] and names[1] not in ("x", "row") and heads_states(1):
        del columns[0]
    if "state" in names and (names[0] == "state" or not is_text[columns[0]]):
        columns = [n for n in columns if n or names[0] not in ("", "x")]
        return [names.index("state")], [n for n in columns if n != names.index("state")]

    def is_label(n: int) -> bool:
        counts = headings and len(values) > 2 and (values[:, n] == np.arange(len(values))).all()
        is_first = n == columns[0] and (counts or heads_states(n))
        is_part = n < 2 and names[:2] in _COORDINATES and are_ids(0, 1)
        is_before_ids = names[n + 1 : n + 3] == ["0", "1"] and is_whole[n]
        return bool(is_text[n] or not names[n] or is_first or is_part or is_before_ids)

    leading = takewhile(lambda n: is_whole[n] or is_label(n), columns[:-1])
    count = max((place + 1 for place, n in enumerate(leading) if is_label(n)), default=0)
    return columns[:count], columns[count:]


def _labels(sheet: Sheet, columns: list[int]) -> sheets.Labels:
    """A state that is spread over several columns is named as Python prints a tuple."""
    if columns[1:]:
        return sheets.numbered(
            f"({', '.join(row)})" for row in sheet.texts[sheet.codes[:, columns]]
        )
    texts, places = sheet.distinct(columns)
    return list(map(_unguarded, texts)), places


def _unguarded(label: str) -> str:
    """Without the apostrophe that `inert` puts before it."""
    return label[1:] if label[:1] == "'" and re.match(r"'+\s*[-=+@]", label) else label


def _values(sheet: Sheet, columns: list[int]) -> Floats:
    for column in columns:
        cause = "{} is not a number; write one, or NaN for what is unknown"
        sheet.refuse(sheet.words[sheet.codes[:, column]], column, cause)
    sheet.check_marks(columns, [])
    return np.asarray(sheet.values[sheet.codes[:, columns]])


def _form(sheet: Sheet, layout: str, header: list[str], headed: list[int]) -> dict[str, Any]:
    fields: dict[str, Any] = {"layout": layout, "headings": [header[n] for n in headed]}
    if min(headed, default=0) and sheets.is_index(header[0]):
        fields["row_numbers"] = header[0], int(sheet.values[sheet.codes[:, 0]].min() == 1)
    sample = sheet.texts[sheet.codes[:100, 1:]].flat if sheet.delimiter != "," else ()
    has_commas = any(re.fullmatch(r"-?\d+,[-+\deE]+", cell) for cell in sample)
    return fields | {"separator": sheet.delimiter, "decimal": "," if has_commas else "."}
