"""A user's table or policy, with its own keys and layout. It knows no task."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qreuse_core.files.formats import whole_file
from qreuse_core.files.tables import keys, writing
from qreuse_core.mdps.model import AXES, Axis, Floats
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.sources import Form


@dataclass(frozen=True)
class Table:
    q: Floats
    """The last axis is the actions'. NaN is unknown. A policy has probabilities."""
    form: Form
    costs: bool | None = None
    is_policy: bool = False
    has_steps: bool = False
    sizes: tuple[int, ...] = ()
    """Of the parts of a state, where the array was flattened."""

    @classmethod
    def of(cls, source: Mapping[str, Any]) -> Self:
        """From a source's fields. Its keys are those of its file, or else its names."""
        names = {f"{axis}s": source.get(f"{axis}_names") or [] for axis in AXES}
        field = next(f for f in ("q", "probabilities", "actions") if source.get(f) is not None)
        try:
            q = np.array(source[field], dtype=object if field == "actions" else np.float64)
            if field == "actions":
                taken = q.ravel().tolist()
                found = [each for each in dict.fromkeys(taken) if each is not None]
                q = np.equal.outer(q, np.array(found, dtype=object)).astype(np.float64)
                names["actions"] = list(map(str, found))
        except (ValueError, TypeError):
            raise invalid("give the lists at each depth equal lengths", field) from None
        form = Form().model_copy(update=dict(source.get("form") or names))
        for axis, count in zip(AXES, q.shape[-2:], strict=True):
            if {len(names[f"{axis}s"]), len(getattr(form, f"{axis}s"))} - {0, count}:
                raise invalid(f"give {count} names, one for each {axis}", f"{axis}_names")
        q[np.abs(q) >= LARGEST_NUMBER] *= np.inf
        return cls(q, form, source.get("costs"), is_policy=field != "q")

    @classmethod
    def of_task(cls, q: Floats, names: Iterable[Sequence[str]], costs: bool, worst: float) -> Self:
        """An unavailable action, NaN in `q`, gets the `worst` value, since argmax takes a NaN."""
        form = Form().model_copy(update=dict(zip(("states", "actions"), names, strict=True)))
        return cls(np.where(np.isnan(q), worst, q), form, costs, has_steps=q.ndim == 3)

    @cached_property
    def states(self) -> list[str]:
        """Each row's key as `str` prints it. An array has none."""
        return keys.names(self.form, "state")

    @cached_property
    def actions(self) -> list[str]:
        return keys.names(self.form, "action")

    @property
    def width(self) -> int:
        return int(self.q.shape[-1])

    @property
    def example(self) -> str:
        """Of its keys for states."""
        return self.states[0] if self.states else str((0,) * (self.q.ndim - 1)).replace("(0,)", "0")

    def names(self, axis: Axis) -> list[str]:
        return self.states if axis == "state" else self.actions

    def place(self, state: object) -> int | None:
        """The number of the row that `q[state]` gives, or None where the table lacks the state."""
        key = keys.plain(state)
        if self.states:
            exact, loose = self._rows
            row = exact.get(str(state), exact.get(str(key)))
            is_settled = row is not None or isinstance(key, str)
            return row if is_settled else loose.get(keys.canonical(str(key)))
        parts = () if isinstance(key, str) else keys.coordinates(str(key))
        sizes = self.sizes if len(parts) == len(self.sizes) > 0 else self.q.shape[:-1]
        is_inside = [-size <= part < size for part, size in zip(parts, sizes, strict=False)]
        fits = len(parts) == len(sizes) and all(is_inside)
        return int(np.ravel_multi_index(parts, sizes, "wrap")) if fits else None

    def row(self, state: object) -> Floats | None:
        place = self.place(state)
        return None if place is None else self.q[np.unravel_index(place, self.q.shape[:-1])]

    def flattening(self, sizes: Sequence[int]) -> Self:
        """An [S][A] array in which the states of a box of these sizes go row by row."""
        return replace(self, sizes=tuple(sizes) * (self.q.shape[:-1] == (math.prod(sizes),)))

    def updated(self, rows: Mapping[Any, ArrayLike]) -> Self:
        """With the known values of these rows. A table with keys gains the states that it lacks."""
        table = self.extended("state", [s for s in rows if self.states and self.place(s) is None])
        for state, row in rows.items():
            if (cells := table.row(state)) is not None:
                np.copyto(cells, row, where=~np.isnan(row))
        return table

    def extended(self, axis: Axis, added: Iterable[object], *, alone: bool = False) -> Self:
        """With unknown rows or columns, after its own or `alone`, whose keys are like its own."""
        old, dimension = getattr(self.form, f"{axis}s"), AXES.index(axis) - 2
        example = old[0] if old else ""
        new = [keys.spelled_like(example, str(keys.plain(key)), self.form) for key in added]
        blank = np.full_like(self.q.take([0] * len(new), dimension), np.nan)
        q = blank if alone else np.concatenate([self.q, blank], axis=dimension)
        return replace(self, q=q).reformed(**{f"{axis}s": old and (new if alone else old + new)})

    def reformed(self, **fields: object) -> Self:
        return replace(self, form=self.form.model_copy(update=fields))

    def greedy(self) -> Self:
        """The policy that takes the first of the best actions, and none where nothing is known."""
        best = np.fmax(-self.q if self.costs else self.q, -np.inf).argmax(axis=-1, keepdims=True)
        q = (np.arange(self.width) == best) & ~np.isnan(self.q).all(axis=-1, keepdims=True)
        return replace(self, q=q.astype(np.float64), costs=None, is_policy=True)

    def save(self, file: str | PathLike[str], first_id: int = 0) -> None:
        """In the format of the file's suffix. Ids that it has no keys for count from `first_id`."""
        with whole_file(Path(file)) as opened:
            opened.write(writing.content(self, Path(file).suffix[1:].lower(), first_id))

    @cached_property
    def _rows(self) -> tuple[dict[str, int], dict[str, int]]:
        """By name, and by any spelling of it."""
        exact = {name: row for row, name in enumerate(self.states)}
        return exact, {keys.canonical(name): row for name, row in exact.items()}
