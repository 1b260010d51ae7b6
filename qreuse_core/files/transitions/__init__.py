"""Reading an MDP from a CSV of transitions, from a log, or from Gymnasium's `P` as JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import to_json

from qreuse_core.files.documents import is_json, read_json
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.transitions.delimited import read_delimited
from qreuse_core.files.transitions.header import READABLE
from qreuse_core.files.transitions.logs import counted
from qreuse_core.files.transitions.nested import read_nested
from qreuse_core.mdps import listing
from qreuse_core.mdps.building import outline_of
from qreuse_core.mdps.counting import Columns, as_rows
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdp_parts import NO_FIRST_ID

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Transitions:
    """A file's rows by column, which takes far less memory than a spec."""

    columns: Columns
    fields: dict[str, Any]
    """The rest of the spec."""

    def document(self) -> dict[str, Any]:
        return self.fields | {"rows": as_rows(self.columns)}

    def json(self, horizon: int | None) -> Iterator[str]:
        """The spec, a piece at a time."""
        fields = self.fields | ({"horizon": horizon} if horizon else {})
        yield json.dumps(fields, separators=(",", ":")).removesuffix("}") + ',"rows":['
        for first in range(0, len(self.columns["state"]), _ROWS_AT_ONCE):
            part = {
                name: each[first : first + _ROWS_AT_ONCE] for name, each in self.columns.items()
            }
            yield "," * bool(first) + to_json(as_rows(part)).decode()[1:-1]
        yield "]}"

    def outline(self, horizon: int) -> Outline:
        if self.fields["kind"] == "logged":
            return outline_of(parse(Logged, self.document() | {"horizon": horizon}))
        names = (tuple(self.fields.get(f"{axis}_names", ())) for axis in ("state", "action"))
        columns = listing.Columns._make((*self.columns.values(), *names, "cost" in self.columns))
        return listing.Listing(columns).outline(horizon)


def read_transitions(data: bytes, *, first_id: int | None = None) -> Transitions:
    """Ids count from `first_id` in the file, and from 0 in the result. Raises `SpecError`."""
    if first_id not in (None, 0, 1):
        raise invalid("give 0 or 1", "first_id")
    with naming_other_formats(data, READABLE):
        if is_json(data):
            columns, names = read_nested(read_json(data), first_id or 0)
        else:
            columns, names = read_delimited(data, first_id or 0)
    ids = ["state", "next_state"] * ("state_names" not in names)
    ids += ["action"] * ("action_names" not in names)
    skips_zero = min((columns[field].min() for field in ids), default=0) > 0
    if skips_zero and first_id is None:
        raise invalid(NO_FIRST_ID)
    paid = "cost" if "cost" in columns else "reward"
    columns.setdefault(paid, np.zeros(len(columns["state"])))
    if "probability" not in columns:
        rows, fields = counted(columns, paid, len(names.get("state_names", ())))
        return Transitions(rows, {"kind": "logged", **fields, **names, "unordered": bool(names)})
    columns.setdefault("terminal", columns.get("done", np.zeros(len(columns[paid]), np.bool_)))
    order = "state", "action", "next_state", "probability", paid, "terminal"
    fields = {"kind": "sparse", **({"first_id": 0} if skips_zero else {}), **names}
    return Transitions({field: columns[field] for field in order}, fields)
