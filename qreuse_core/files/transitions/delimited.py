"""The cells of a CSV of transitions, as columns of numbers.

What could be read in two ways is refused, with its line and the cause.
"""

import unicodedata
from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import itemgetter

import numpy as np

from qreuse_core.files.sheets import is_number, on_line, shown
from qreuse_core.files.transitions.header import OUTCOME, Header
from qreuse_core.logs.counting import Columns
from qreuse_core.specs.base import LARGEST_INTEGER, LARGEST_NUMBER
from qreuse_core.specs.mdp_parts import LONGEST_NAME, SUM_TOLERANCE

_FLAGS = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "no": 0}
_AMOUNTS, _SWITCHES = ("reward", "cost", "step"), ("terminal", "done", "truncated")
_TYPES = dict.fromkeys(("probability", *_AMOUNTS), "f8") | dict.fromkeys(_SWITCHES, "?")
_Sighting = tuple[int, int, str]
"""A cell's number among the distinct ones, and the line and column where it first appears."""


class Reader:
    """Holds and reads each distinct cell once. States share theirs with next states."""

    def __init__(self, header: Header, first_id: int) -> None:
        self._header, self._first_id = header, first_id
        self._numbers = header.numbers
        self._lines = array("i")
        self._codes = {field: array("i") for field in header.fields}
        self._distinct: dict[str, dict[str, _Sighting]] = {f: {} for f in header.fields}
        self._distinct["next_state"] = self._distinct["state"]
        for lines, columns in header.columns():
            self._lines.extend(lines)
            by_field = dict(zip(header.fields, columns, strict=True))
            if not "".join(chain(*columns)).isascii():
                by_field = {f: tuple(map(_composed, cells)) for f, cells in by_field.items()}
            self._note_new_cells(lines, by_field)
            for field, cells in by_field.items():
                sightings = map(self._distinct[field].__getitem__, cells)
                self._codes[field].fromlist(list(map(itemgetter(0), sightings)))

    def _note_new_cells(self, lines: Sequence[int], by_field: dict[str, tuple[str, ...]]) -> None:
        """Row by row, since names are numbered in the order in which they appear."""
        stores = {
            field: self._distinct[field]
            for field, cells in by_field.items()
            if not all(map(self._distinct[field].__contains__, cells))
        }
        for row, line in enumerate(lines) if stores else ():
            for field, distinct in stores.items():
                distinct.setdefault(by_field[field][row], (len(distinct), line, field))

    def columns(self) -> tuple[Columns, dict[str, list[str]]]:
        """By field; and `state_names` and `action_names`, for those that have names."""
        if not self._lines:
            raise on_line(self._header.line, "no transitions follow the header")
        named = [axis for axis in ("state", "action") if _are_names(self._distinct[axis])]
        values: dict[str, list[float]] = {}
        columns: Columns = {}
        for field, codes in self._codes.items():
            axis = field.removeprefix("next_")
            if axis not in values:
                values[axis] = self._amounts(axis) or list(self._values(axis, named=axis in named))
            columns[field] = np.array(values[axis], dtype=_TYPES.get(field, "i8"))[codes]
        self._numbers.refuse_ambiguity()
        if (models := columns.get(OUTCOME)) is not None and (models != models[0]).any():
            raise on_line(
                self._lines[np.argmax(models != models[0])],
                f"a second {OUTCOME} starts here: the file holds several models, so its "
                "probabilities would sum to more than 1; keep the rows of one",
            )
        if "probability" in columns:
            self._check_sums(columns)
        return columns, {f"{axis}_names": list(self._distinct[axis]) for axis in named}

    def _amounts(self, field: str) -> list[float] | None:
        """A log's rewards may all differ, so they are read at once unless one is amiss."""
        amounts = self._numbers.plainly(self._distinct[field]) if field in _AMOUNTS else None
        return amounts if amounts and max(map(abs, amounts)) <= LARGEST_NUMBER else None

    def _values(self, field: str, *, named: bool) -> Iterator[float]:
        """The value of each distinct cell of a field."""
        spellings: dict[str, str] = {}
        for cell, (code, line, column) in self._distinct[field].items():
            if not cell:
                raise on_line(line, f"the cell for {column} is empty; fill it in")
            try:
                if named:
                    _check_name(cell, spellings)
                yield code if named or field == "episode" else self._value(line, field, cell)
            except ValueError as error:
                raise on_line(line, f"{column} {shown(cell)} {error}") from None

    def _value(self, line: int, field: str, cell: str) -> float:
        number = self._numbers.read(line, cell, small=field == "probability")
        if field in _SWITCHES:
            if (flag := _FLAGS.get(cell.lower(), number)) is None or flag not in (0, 1):
                raise ValueError("is not true, false, 1 or 0")
            return flag
        if number is None and field in ("state", "action"):
            raise ValueError(f"is not a number, as other {field}s are; number all, or name all")
        if number is None:
            raise ValueError("is not a number; write one such as 2, -0.5 or 1e-3")
        if field in _AMOUNTS:
            if abs(number) > LARGEST_NUMBER:
                raise ValueError(f"is beyond ±{LARGEST_NUMBER:g}")
            return number
        if field == "probability":
            if not 0 <= number <= 1 + SUM_TOLERANCE:
                raise ValueError("is not between 0 and 1")
            return number
        first = self._first_id if field in ("state", "action") else 0
        if number == 0 < first:
            raise ValueError("is below `first_id`; leave that out for ids that count from 0")
        if not (number.is_integer() and 0 <= number <= LARGEST_INTEGER):
            raise ValueError(f"is not a whole number from {first} to {LARGEST_INTEGER}")
        return number - first

    def _check_sums(self, columns: Columns) -> None:
        """The MDP checks these too, but it knows neither the lines nor the ids as written."""
        pairs = columns["state"] * (LARGEST_INTEGER + 1) + columns["action"]
        _, first_rows, group = np.unique(pairs, return_index=True, return_inverse=True)
        sums = np.bincount(group, columns["probability"])
        for wrong in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[:1]:
            row = first_rows[wrong]
            cells = (list(self._distinct[f])[self._codes[f][row]] for f in ("state", "action"))
            state, action = (cell if cell.isdecimal() else shown(cell) for cell in cells)
            raise on_line(
                self._lines[row],
                f"the probabilities of state {state}, action {action} sum to {sums[wrong]:g}; "
                "make them sum to 1",
            )


def _composed(cell: str) -> str:
    """An accent may be saved within its letter or after it. A long cell is no name, and slow."""
    return cell if len(cell) > LONGEST_NAME else unicodedata.normalize("NFC", cell)


def _check_name(name: str, spellings: dict[str, str]) -> None:
    """`spellings` holds the names so far, by what they look like."""
    if len(name) > LONGEST_NAME:
        raise ValueError(f"is longer than {LONGEST_NAME} characters")
    look = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
    if spellings.setdefault(look, name) != name:
        raise ValueError(
            f"is nearly {shown(spellings[look])}; spell them alike, or if they are two, rename one"
        )


def _are_names(cells: Collection[str]) -> bool:
    """A word among numbers is more likely a slip than a name."""
    return 2 * sum(map(is_number, cells)) < len(cells)
