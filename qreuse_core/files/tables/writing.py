"""Writing a table or a policy in its own form, so that it reads back the same."""

import io
import json
import pickle
import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from qreuse_core.files.formats import TableFile, inert
from qreuse_core.files.sheets import is_number
from qreuse_core.files.tables import keys
from qreuse_core.files.tables.headings import roles_of
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.errors import invalid

if TYPE_CHECKING:
    from qreuse_core.files.tables.table import Table


def content(table: "Table", format: str, first_id: int = 0) -> bytes:
    if format not in get_args(TableFile):
        raise invalid("give a file that ends in .npy, .csv, .json or .pkl")
    if format == "csv":
        return _csv(table, first_id).encode()
    if format == "json":
        return json.dumps(_document(table, first_id, in_python=False)).encode()
    if format == "pkl":
        return pickle.dumps(_document(table, first_id, in_python=True))
    is_dict = table.states and (table.form.pickled or not keys.only_count(table.states))
    saved = _document(table, first_id, True) if is_dict and table.form.layout else None
    np.save(file := io.BytesIO(), saved or _array(table, first_id))
    return file.getvalue()


def as_lists(q: Floats) -> list[Any]:
    """With null for what JSON cannot hold."""
    lists: list[Any] = (
        q if np.isfinite(q).all() else np.where(np.isfinite(q), q, np.array(None))
    ).tolist()
    return lists


def chosen(policy: "Table", actions: Sequence[object]) -> Any:
    """Lists of the action that a policy takes in each state."""
    places = np.where(policy.q.any(axis=-1), policy.q.argmax(axis=-1), -1)
    return np.fromiter([*actions, None], dtype=object)[places].tolist()


def _array(table: "Table", first_id: int) -> Any:
    return (table.q.argmax(axis=-1) + first_id).astype(np.uint32) if table.is_policy else table.q


def _document(table: "Table", first_id: int, in_python: bool) -> Any:
    form, q = table.form, table.q
    states, actions = _keys(table, first_id, literally=in_python and form.literal)
    names = {f"{axis}_names": each for axis in ("state", "action") if (each := table.names(axis))}
    if in_python and not table.states and (table.is_policy or form.layout != "lists"):
        return _array(table, first_id)
    if table.is_policy:
        # Plain integers under keys such as (0, 1) would be read as the values of pairs.
        as_action = np.int64 if in_python else str if keys.PAIR.fullmatch(table.example) else int
        taken = chosen(table, [as_action(a) if type(a) is int else str(a) for a in actions])
        if q.ndim > 2:
            names.pop("action_names", None)
            return {"kind": "policy", "actions": taken, **names}
        return dict(zip(states, taken, strict=True)) if table.states else taken
    says_costs = table.costs and form.layout in (None, "long") and not in_python
    if form.layout == "source" or says_costs or (q.ndim > 2 and names):
        return {"kind": "table", "q": as_lists(q), "costs": table.costs, **names}
    rows: Any = as_lists(q) if not in_python else q.tolist()
    if not names:
        return (
            dict.fromkeys(form.headings, rows) if form.layout == "lists" and form.headings else rows
        )
    if not table.actions:
        return dict(
            zip(
                states,
                map(np.array, q) if in_python and form.layout != "lists" else rows,
                strict=True,
            )
        )
    known = np.argwhere(~np.isnan(q)).tolist()
    if form.layout == "pairs":
        pair = "({}{}{})" if form.bracketed else "{}{}{}"
        cells = {
            pair.format(form.states[s], form.separator, form.actions[a]): rows[s][a]
            for s, a in known
        }
        return (
            {keys.evaluated(k): v for k, v in cells.items()}
            if in_python and form.literal
            else cells
        )
    nested: dict[object, dict[object, float]] = {state: {} for state in states}
    for state, action in known:
        nested[states[state]][actions[action]] = rows[state][action]
    return nested


def _keys(table: "Table", first_id: int, literally: bool = False) -> list[Sequence[Any]]:
    form = table.form
    axes = zip(
        (form.states, form.actions), (table.states, table.actions), table.q.shape[-2:], strict=True
    )
    return [
        (list(map(keys.evaluated, written)) if literally else names)
        or range(first_id, first_id + count)
        for written, names, count in axes
    ]


def _csv(table: "Table", first_id: int) -> str:
    form, q, is_own = table.form, table.q, table.form.layout in ("wide", "long")
    separator, has_steps = (
        form.separator if is_own else ",",
        q.ndim > 2 and bool(table.has_steps or table.states),
    )
    states, actions = _keys(table, first_id)
    if q.ndim > 2 and not has_steps:
        states, q = list(np.ndindex(q.shape[:-1])), q.reshape(-1, table.width)

    def line(labels: Iterable[object], values: Iterable[float] = ()) -> str:
        cells = [_cell(str(label), separator, is_own) for label in labels]
        return (
            separator.join([*cells, *(repr(v).replace(".", form.decimal) for v in values)]) + "\n"
        )

    def parts(state: object, count: int) -> Sequence[object]:
        return str(state).strip("()").split(", ", count - 1) if count > 1 else [state] * count

    headings = form.headings if is_own else ["state"]
    is_long = (
        form.layout == "long"
        or (table.costs and not form.layout)
        or roles_of(["state", *map(str, actions)])
    )
    if not (table.is_policy or has_steps or (is_long and form.layout != "wide")):
        header = line([*headings, *actions]) if table.actions or not is_own else ""
        count = len(headings) or bool(table.states)
        return header + "".join(
            line(parts(s, count), row) for s, row in zip(states, q.tolist(), strict=True)
        )
    if form.layout != "long":
        headings = ["step"] * has_steps + ["state", "action", "cost" if table.costs else "value"]
    steps = [[form.first_step + step] for step in range(len(q))] if has_steps else [[]]
    places = product(steps, (parts(state, len(headings) - has_steps - 2) for state in states))
    rows = zip(places, q.reshape(-1, table.width).tolist(), strict=True)
    return line(headings[:-1] if table.is_policy else headings) + "".join(
        line([*step, *state, action], [value] * (not table.is_policy))
        for (step, state), row in rows
        for action, value in zip(actions, row, strict=True)
        if (value == 1 if table.is_policy else not np.isnan(value))
    )


def _cell(label: str, separator: str, is_own: bool) -> str:
    """A label from the user's own CSV stays as it was, unless a spreadsheet could run it."""
    if not is_number(label) and not (is_own and re.fullmatch(r"[-+][\w .%]*", label)):
        label = inert(label)
    needs_quotes = label != label.strip() or re.search(f'["\r\n#{separator}]', label)
    return '"{}"'.format(label.replace('"', '""')) if needs_quotes else label
