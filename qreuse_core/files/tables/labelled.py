"""A table with the labels that its file gives the states and actions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qreuse_core.files.sheets import shown
from qreuse_core.specs.base import LARGEST_NUMBER, storable
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdp_parts import LONGEST_NAME


class Labelled(NamedTuple):
    q: NDArray[np.float64]
    """NaN where unknown."""
    states: Sequence[str] = ()
    actions: Sequence[str] = ()
    costs: bool = False
    """Whether the file says that it holds costs."""

    @classmethod
    def from_cells(cls, cells: Mapping[str, Mapping[str, float]], most_cells: int | None) -> Self:
        """From values by state and action. Those that are left out are unknown."""
        actions = list(dict.fromkeys(chain.from_iterable(cells.values())))
        check_size(len(cells) * len(actions), most_cells)
        q = [row.get(action) for row in cells.values() for action in actions]
        shape = len(cells), len(actions)
        return cls(np.array(q, dtype=np.float64).reshape(shape), list(cells), actions)

    def source(self) -> dict[str, Any]:
        """Labels that only count the rows or columns put them in order, and are then dropped."""
        # JSON has no infinity, and an action with the worst value that it can hold is never taken.
        q = np.where(np.isinf(self.q), np.copysign(LARGEST_NUMBER, self.q), self.q)
        names: dict[str, Any] = {"costs": True} if self.costs else {}
        if q.ndim not in (2, 3) or not q.size:
            raise invalid(
                f"the shape is {list(q.shape)}; give a value for each state and action, as "
                "[S][A] or [H][S][A]"
            )
        for place in np.argwhere(np.abs(q) > LARGEST_NUMBER)[:1].tolist():
            raise invalid(
                f"the value at {place} is {q[tuple(place)]:g}, beyond ±{LARGEST_NUMBER:g}; for an "
                "action that must not be taken, write -inf among rewards, or inf among costs"
            )
        for axis, labels, dimension in ("state", self.states, -2), ("action", self.actions, -1):
            if order := counting_order(labels):
                q = q.take(order, axis=dimension)
            elif labels:
                check_labels(labels, axis)
                names[f"{axis}_names"] = list(labels)
        values = np.where(np.isnan(q), np.array(None), q) if np.isnan(q).any() else q
        # In parts, between which other threads get their turn.
        parts = np.array_split(values, 1 + values.size // 100_000)
        return {"kind": "table", "q": [row for part in parts for row in part.tolist()], **names}


class LabelledPolicy(NamedTuple):
    actions: NDArray[np.object_]
    """An index, a name or None for each state: [S] or [H, S]."""
    states: Sequence[str] = ()

    def source(self) -> dict[str, Any]:
        check_labels(self.states, "state")
        order = counting_order(self.states)
        actions = self.actions.take(order, axis=-1) if order else self.actions
        names = {"state_names": list(self.states)} if self.states and not order else {}
        return {"kind": "policy", "actions": actions.tolist(), **names}


def check_size(cells: int, most_cells: int | None) -> None:
    if most_cells is not None and cells > most_cells:
        raise invalid(
            f"more than {most_cells:,} values pass the limit `answer_numbers`; "
            "use `qreuse import --table`, which has none"
        )


def check_labels(labels: Sequence[str], axis: str) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise invalid(f"{axis} {shown(label)} appears {count} times; give each {axis} once")
        if not 0 < len(label) <= LONGEST_NAME:
            raise invalid(f"give {axis} {shown(label)} a name of 1 to {LONGEST_NAME} characters")
        if "\n" in label:
            raise invalid(f"{axis} {shown(label)} has a line break in it; remove that")
        try:
            storable(label)
        except ValueError as error:
            raise invalid(f"{axis} {shown(label)}: {error}") from None


def counting_order(labels: Sequence[str]) -> list[int]:
    """Where each of 0, 1, … or of 1, 2, … stands, if the labels are just those."""
    first = int("0" not in labels)
    numbers = list(map(str, range(first, first + len(labels))))
    if numbers == labels:
        return list(range(len(labels)))
    order = list(map(dict(zip(labels, range(len(labels)), strict=True)).get, numbers, repeat(-1)))
    return [] if -1 in order else order
