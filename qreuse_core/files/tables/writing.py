"""Writing a table, or its greedy policy, in a form that `read_table` reads back."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from qreuse_core.files.formats import Learned, TableFile
from qreuse_core.files.saving import whole_file
from qreuse_core.files.sheets import inert
from qreuse_core.specs.errors import invalid


class LearnedTable(NamedTuple):
    q: NDArray[np.float64]
    """[S, A] or [H, S, A], with NaN for an action that is unavailable."""
    states: Sequence[str] = ()
    actions: Sequence[str] = ()
    costs: bool = False
    grid: tuple[int, ...] = ()
    """The rows and columns, for a user who keeps a table by those."""

    def save(self, what: Learned, file: str | PathLike[str], first_id: int = 0) -> None:
        content = self.content(what, Path(file).suffix.lower().removeprefix("."), first_id)
        with whole_file(Path(file)) as opened:
            opened.write(content)

    def content(self, what: Learned, format: str, first_id: int = 0) -> bytes:
        """Ids count from `first_id`."""
        if format not in get_args(TableFile):
            raise invalid("give a file that ends in .npy, .csv or .json")
        # NumPy's argmax would take a NaN.
        q = np.where(np.isnan(self.q), np.inf if self.costs else -np.inf, self.q)
        policy = (-q if self.costs else q).argmax(axis=-1)
        if format == "npy":
            file = io.BytesIO()
            table = q.reshape(*self.grid, -1) if self.grid else q
            np.save(file, table if what == "table" else (policy + first_id).astype(np.uint32))
            return file.getvalue()
        states, actions = (
            names or range(first_id, first_id + count)
            for names, count in zip((self.states, self.actions), q.shape[-2:], strict=True)
        )
        chosen = np.array(actions, dtype=object)[policy]
        if format == "json":
            document = self._table_json() if what == "table" else self._policy_json(chosen)
            return json.dumps(document).encode()
        axes: dict[str, Sequence[Any]] = {"step": range(len(q))} if q.ndim == 3 else {}
        axes["state"] = states
        if what == "policy":
            return _long(axes, "action", chosen)
        if self.costs or q.ndim == 3:
            return _long(axes | {"action": actions}, "cost" if self.costs else "value", q)
        return _csv(
            [["state", *actions], *([s, *row] for s, row in zip(states, q.tolist(), strict=True))]
        )

    def _table_json(self) -> object:
        values = self.q.astype(object)
        values[np.isnan(self.q)] = None
        if self.costs or (self.q.ndim == 3 and (self.states or self.actions)):
            return {
                "kind": "table",
                "q": values.tolist(),
                "costs": self.costs,
                **self._names("state", "action"),
            }
        if not (self.states or self.actions):
            return (values.reshape(*self.grid, -1) if self.grid else values).tolist()
        rows: Iterable[object] = values.tolist()
        if self.actions:
            rows = (dict(zip(self.actions, row, strict=True)) for row in values.tolist())
        return dict(zip(self.states or range(len(values)), rows, strict=True))

    def _policy_json(self, chosen: NDArray[np.object_]) -> object:
        if chosen.ndim == 2:
            return {"kind": "policy", "actions": chosen.tolist(), **self._names("state")}
        return dict(zip(self.states, chosen, strict=True)) if self.states else chosen.tolist()

    def _names(self, *axes: str) -> dict[str, list[str]]:
        return {f"{a}_names": list(names) for a in axes if (names := getattr(self, f"{a}s"))}


def _long(axes: dict[str, Sequence[Any]], heading: str, values: NDArray[Any]) -> bytes:
    cells = zip(product(*axes.values()), values.ravel().tolist(), strict=True)
    return _csv([[*axes, heading], *([*place, value] for place, value in cells)])


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    safe = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue().encode()
