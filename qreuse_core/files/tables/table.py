"""A user's table or policy, with its own keys and layout. It knows no task."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qreuse_core.files.saving import whole_file
from qreuse_core.files.sheets import shown
from qreuse_core.files.tables import keys, writing
from qreuse_core.mdps.model import AXES, Axis, Floats
from qreuse_core.specs.base import LARGEST_NUMBER, storable
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdp_parts import LONGEST_NAME
from qreuse_core.specs.sources import Form


@dataclass(frozen=True)
class Table:
    q: Floats
    """The last axis is the actions'. NaN is unknown."""
    form: Form = field(default_factory=Form)
    costs: bool | None = None
    is_policy: bool = False
    """Whether `q` holds probabilities."""
    has_steps: bool = False
    """Whether the first axis is known to be the steps'."""
    sizes: tuple[int, ...] = ()
    """Of the parts of a state, where the array was flattened."""

    @classmethod
    def of_task(
        cls,
        q: Floats,
        states: Sequence[str],
        actions: Sequence[str],
        *,
        costs: bool,
        estimated: bool = False,
    ) -> Self:
        """An unavailable action, NaN in `q`, gets the worst value, since `argmax` would take a NaN.

        One that a log never showed may yet be tried, so its value is finite.
        """
        ranks = -q if costs else q
        worst = 2 * np.nanmin(ranks) - np.nanmax(ranks) - 1 if estimated else -np.inf
        form = Form().model_copy(update={"states": list(states), "actions": list(actions)})
        return cls(
            np.where(np.isnan(q), -worst if costs else worst, q), form, costs, has_steps=q.ndim == 3
        )

    @cached_property
    def states(self) -> list[str]:
        """Each row's key as `str` prints it. There are none in an array."""
        return self._names(self.form.states)

    @cached_property
    def actions(self) -> list[str]:
        return self._names(self.form.actions)

    @property
    def width(self) -> int:
        return int(self.q.shape[-1])

    @property
    def example(self) -> str:
        """Of its keys for states."""
        return self.states[0] if self.states else str((0,) * (self.q.ndim - 1)).replace("(0,)", "0")

    def names(self, axis: Axis) -> list[str]:
        return self.states if axis == "state" else self.actions

    def row(self, state: object) -> Floats | None:
        """`q[state]`, or None where the table lacks the state."""
        place = self._place(state)
        return None if place is None else self.q[place]

    def flattening(self, sizes: Sequence[int]) -> Self:
        """An [S][A] array in which the states of a box of these sizes go row by row."""
        fits = self.q.shape[:-1] == (math.prod(sizes),)
        return replace(self, sizes=tuple(sizes)) if fits else self

    def updated(self, rows: Mapping[Any, ArrayLike]) -> Self:
        """With the known values of these rows. A table with keys gains the states that it lacks."""
        new = [state for state in rows if self.states and self._place(state) is None]
        table = self.extended("state", new)
        for state, row in rows.items():
            if (cells := table.row(state)) is not None:
                np.copyto(cells, row, where=~np.isnan(row))
        return table

    def widened(self, actions: Iterable[Hashable]) -> Self:
        return self.extended("action", actions)

    def extended(self, axis: Axis, added: Iterable[Hashable]) -> Self:
        """A copy with unknown rows or columns at its end, whose keys are like its others."""
        old, spell = getattr(self.form, f"{axis}s"), repr if self._is_quoted else str
        new = [keys.spelled_like(old[0] if old else "", spell(keys.plain(key))) for key in added]
        margins = [(0, 0)] * self.q.ndim
        margins[AXES.index(axis) - 2] = 0, len(new)
        table = replace(self, q=np.pad(self.q, margins, constant_values=np.nan))
        return table.reformed(**{f"{axis}s": old and old + new})

    def reformed(self, **fields: object) -> Self:
        return replace(self, form=self.form.model_copy(update=fields))

    def greedy(self) -> Self:
        """The policy that takes the first of the best actions, and none where nothing is known."""
        ranks = -self.q if self.costs else self.q
        best = np.where(np.isnan(ranks), -np.inf, ranks).argmax(axis=-1)[..., None]
        q = (np.arange(self.width) == best) & ~np.isnan(self.q).all(axis=-1, keepdims=True)
        return replace(self, q=q.astype(np.float64), costs=None, is_policy=True)

    def save(self, file: str | PathLike[str], first_id: int = 0) -> None:
        """In the format of the file's suffix. Ids that it has no keys for count from `first_id`."""
        content = writing.content(self, Path(file).suffix.lower().removeprefix("."), first_id)
        with whole_file(Path(file)) as opened:
            opened.write(content)

    def source(self) -> dict[str, Any]:
        """As a spec has it. Keys that only count are in its `form` alone."""
        names = {f"{a}_names": _checked(self.names(a), a) for a in AXES if self.names(a)}
        if self.is_policy and not np.isin(self.q, (0, 1)).all():
            return {"kind": "policy", "probabilities": self.q.tolist(), **names}
        if self.is_policy:
            actions = names.pop("action_names", range(self.width))
            actions = actions if self.states else map(keys.evaluated, self.form.actions)
            return {"kind": "policy", "actions": writing.chosen(self, list(actions)), **names}
        # JSON has no infinity, and an action with the worst value that it can hold is never taken.
        q = np.where(np.isinf(self.q), np.copysign(LARGEST_NUMBER, self.q), self.q)
        for place in np.argwhere(np.abs(q) > LARGEST_NUMBER)[:1].tolist():
            raise invalid(
                f"the value at {place} is {q[tuple(place)]:g}, beyond ±{LARGEST_NUMBER:g}; for an "
                "action that must not be taken, write -inf among rewards, or inf among costs"
            )
        fields = {name: each for name, each in names.items() if not keys.only_count(each)}
        fields |= {"costs": self.costs, "form": self.form.model_dump(exclude_defaults=True)}
        return {"kind": "table", "q": writing.as_lists(q), **{k: v for k, v in fields.items() if v}}

    @property
    def _is_quoted(self) -> bool:
        return self.form.literal or (self.form.layout == "pairs" and self.form.bracketed)

    def _names(self, written: list[str]) -> list[str]:
        return list(map(keys.unquoted, written)) if self._is_quoted else written

    @cached_property
    def _rows(self) -> tuple[dict[str, int], dict[str, int]]:
        """By name, and by any spelling of it."""
        exact = {name: row for row, name in enumerate(self.states)}
        return exact, {keys.canonical(name): row for name, row in exact.items()}

    def _place(self, state: object) -> tuple[int, ...] | None:
        key = keys.plain(state)
        if self.states:
            exact, loose = self._rows
            row = exact.get(str(state), exact.get(str(key)))
            if row is None and not isinstance(key, str):
                row = loose.get(keys.canonical(str(key)))
            return None if row is None or self.q.ndim > 2 else (row,)
        parts = keys.coordinates(str(key)) if not isinstance(key, str) else ()
        sizes = self.sizes if len(parts) == len(self.sizes) > 0 else self.q.shape[:-1]
        if len(parts) != len(sizes) or any(
            not -n <= at < n for at, n in zip(parts, sizes, strict=True)
        ):
            return None
        return (int(np.ravel_multi_index(parts, sizes, "wrap")),) if self.q.ndim == 2 else parts


def check_size(cells: int, most_cells: int | None) -> None:
    if most_cells is not None and cells > most_cells:
        raise invalid(
            f"more than {most_cells:,} values pass the limit `answer_numbers`; "
            "use `qreuse import --table`, which has none"
        )


def _checked(names: list[str], axis: Axis) -> list[str]:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise invalid(f"{axis} {shown(name)} appears {count} times; give each {axis} once")
    for name in min(names, key=len), max(names, key=len):
        if not 0 < len(name) <= LONGEST_NAME:
            raise invalid(f"give {axis} {shown(name)} a name of 1 to {LONGEST_NAME} characters")
    try:
        storable("".join(names))
    except ValueError as error:
        raise invalid(f"the name of one {axis}: {error}") from None
    return names
