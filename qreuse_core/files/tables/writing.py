"""Writing a table or a policy in its own form, so that it reads back the same."""

import io
import json
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, count, product
from typing import TYPE_CHECKING, Any

import numpy as np

from qreuse_core.files.formats import inert
from qreuse_core.files.sheets import is_number
from qreuse_core.files.tables import keys
from qreuse_core.files.tables.columns import roles_of
from qreuse_core.files.tables.sources import as_lists, policy_source
from qreuse_core.specs.errors import invalid

if TYPE_CHECKING:
    from qreuse_core.files.tables.table import Table


def content(table: "Table", format: str, first_id: int = 0) -> bytes:
    form, q, in_python = table.form, table.q, format in ("npy", "pkl")
    states = table.states or range(first_id, first_id + q.shape[-2])
    actions = table.actions or range(first_id, first_id + table.width)
    if format == "csv":
        return _csv(table, states, actions).encode()
    if format == "json":
        return json.dumps(_document(table, states, actions, in_python)).encode()
    if not in_python:
        raise invalid("give a file that ends in .npy, .csv, .json or .pkl")
    saved = (q.argmax(axis=-1) + first_id).astype(np.uint32) if table.is_policy else q
    is_dict = form.layout and (form.pickled or not keys.only_count(table.states))
    if (table.states and (is_dict or format == "pkl")) or (form.layout, format) == ("lists", "pkl"):
        if form.literal:
            states = list(map(keys.evaluated, form.states))
            actions = list(map(keys.evaluated, form.actions)) or actions
        saved = _document(table, states, actions, in_python)
        if form.default is not None and not table.is_policy:
            saved = _with_default(saved, table, actions)
    if format == "pkl":
        return pickle.dumps(saved)
    np.save(file := io.BytesIO(), saved)
    return file.getvalue()


def _document(
    table: "Table", states: Sequence[Any], actions: Sequence[Any], in_python: bool
) -> Any:
    form, q = table.form, table.q
    if table.is_policy:
        # Plain integers under keys such as (0, 1) would be read as the values of pairs.
        spell: Any = np.int64 if in_python else str
        spell = spell if table.states and keys.PAIR.fullmatch(table.example) else int
        choices = [str(a) if table.actions and not in_python else a for a in actions]
        choices = [spell(a) if type(a) is int else str(a) for a in choices]
        places = np.where(q.any(axis=-1), q.argmax(axis=-1), -1)
        taken = np.array([*choices, None], dtype=object)[places].tolist()
        if q.ndim > 2:
            return policy_source(taken, table.states)
        return dict(zip(states, taken, strict=True)) if table.states else taken
    rows = q.tolist() if in_python else as_lists(q)
    names = {"state_names": table.states or None, "action_names": table.actions or None}
    says_costs = table.costs and form.layout in (None, "long") and not in_python
    if says_costs or (q.ndim > 2 and any(names.values())):
        return {"kind": "table", "q": as_lists(q), "costs": table.costs, **names}
    if not table.states and (form.layout == "lists" or not table.actions):
        return dict.fromkeys(form.headings[: form.layout == "lists"], rows) or rows
    if not table.actions or form.layout in ("array", "lists"):
        return dict(zip(states, q if in_python and form.layout != "lists" else rows, strict=True))
    known = np.argwhere(~np.isnan(q)).tolist()
    if form.layout == "pairs" and form.states:
        pair = ("({}{}{})" if form.bracketed else "{}{}{}").format
        read = keys.evaluated if in_python and form.literal else str
        texts = (pair(form.states[s], form.separator, form.actions[a]) for s, a in known)
        return {read(text): rows[s][a] for text, (s, a) in zip(texts, known, strict=True)}
    nested: dict[object, dict[object, float]] = {state: {} for state in states}
    for state, action in known:
        nested[states[state]][actions[action]] = rows[state][action]
    return nested


def _with_default(document: dict[Any, Any], table: "Table", actions: Sequence[Any]) -> Any:
    """A `defaultdict` again. The factory is ours, and gives a new state its first values."""
    value = float(table.form.default or 0)
    factories: dict[object, Any] = {
        "array": partial(np.full, table.width, value),
        "lists": partial(list, [value] * table.width),
        "nested": partial(dict.fromkeys, list(actions), value),
        "pairs": partial(float, value),
    }
    if table.form.layout == "nested":
        document = {state: defaultdict(factories["pairs"], row) for state, row in document.items()}
    return defaultdict(factories[table.form.layout], document)


def _csv(table: "Table", states: Sequence[Any], actions: Sequence[Any]) -> str:
    form, is_own = table.form, table.form.layout in ("wide", "long")
    separator, rows = form.separator if is_own else ",", table.q.reshape(-1, table.width).tolist()
    if table.q.ndim > 2 and not table.has_steps:
        states = list(np.ndindex(table.q.shape[:-1]))

    heading, first_row = form.row_numbers or (None, 0)
    row_numbers = chain([heading], count(first_row))

    def line(labels: Iterable[object], values: Iterable[float] = ()) -> str:
        labels = labels if heading is None else [next(row_numbers), *labels]
        cells = [_cell(str(label), separator, is_own) for label in labels]
        numbers = (repr(value).replace(".", form.decimal) for value in values)
        return separator.join([*cells, *numbers]) + "\n"

    def split(parts: int) -> list[list[str]]:
        return [str(s)[1:-1].split(", ", parts - 1) if parts > 1 else [s] * parts for s in states]

    looks_long = not is_own and roles_of(["state", *map(str, actions)])
    is_long = form.layout == "long" or table.is_policy or table.has_steps
    if not (is_long or looks_long or (table.costs and not form.layout)):
        headings = form.headings if is_own else ["state"]
        header = line([*headings, *actions]) if table.actions or not is_own else ""
        return header + "".join(map(line, split(len(headings) or bool(table.states)), rows))
    headings = ["step"] * table.has_steps + ["state", "action", "cost" if table.costs else "value"]
    headings = form.headings if form.layout == "long" else headings
    steps = [[form.first_step + step] * table.has_steps for step in range(len(rows) // len(states))]
    places = product(steps, split(len(headings) - table.has_steps - 2))
    return line(headings[:-1] if table.is_policy else headings) + "".join(
        line([*step, *state, action], [] if table.is_policy else [value])
        for (step, state), row in zip(places, rows, strict=True)
        for action, value in zip(actions, row, strict=True)
        if (value == 1 if table.is_policy else not np.isnan(value))
    )


def _cell(label: str, separator: str, is_own: bool) -> str:
    """A label from the user's own CSV stays as it was, unless a spreadsheet could run it."""
    if not is_number(label) and not (is_own and re.fullmatch(r"[-+][\w .%]*", label)):
        label = inert(label)
    needs_quotes = re.search(rf'["\r\n#{separator}]|\A\s|\s\Z', label)
    return '"{}"'.format(label.replace('"', '""')) if needs_quotes else label
