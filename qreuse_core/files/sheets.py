"""The cells and numbers of delimited text, as spreadsheets, pandas, R and NumPy save it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice, repeat
from operator import add, itemgetter
from typing import NamedTuple

from qreuse_core.specs.errors import SpecError, invalid

# The space comes last, since it also pads the others.
DELIMITERS = "\t;|, "
MOST_TITLE_LINES = 100
INDEX_COLUMN = re.compile(r"unnamed0\d*|x|index|row")
"""The `key` of a column of row numbers, as pandas and R name it."""
REMARKS_COLUMN = re.compile(r"notes?|comments?|remarks?|description")

# A block this small is freed before the garbage collector would walk it.
_ROWS_AT_ONCE = 250
# A line with one of these may be a comment, or a Markdown fence or rule.
_MARKS_OF_ASIDES = "#", "```", "---"
_IN_FLOATS = b"-+.0123456789eE"
_LONGEST_SHOWN = 30
_LONGEST_SPLIT = 100_000
# Stricter than `float`, which also takes `nan`, `inf` and `1_0`.
_NUMBER = re.compile(r"[-+]?(?=[.,]?\d)\d*+(?P<mark>[.,])?\d*+(?:[eE][-+]?\d++)?", re.ASCII)
_QUOTED_COMMA = re.compile(rb'"[^",\n]*+,\d[^",\n]*+"')
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# What `_NUMBER` leaves has only one reading: `1 200`, `1,200,000`, `1.200,5`.
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<separator>[.,'\s])\d{3}(?:(?P=separator)\d{3})*+"
    r"(?:(?!(?P=separator))[.,]\d++)?"
)


def on_line(line: int, cause: str) -> SpecError:
    return invalid(f"line {line}: {cause}")


def shown(cell: str) -> str:
    """A cell as a message may quote it: short, and with control characters escaped."""
    return repr(cell if len(cell) <= _LONGEST_SHOWN else f"{cell[:_LONGEST_SHOWN]}…")


def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def split(line: str, delimiter: str) -> list[str]:
    """One line's cells, leniently, for finding the header and the delimiter."""
    cells = next(csv.reader([line[:_LONGEST_SPLIT]], delimiter=delimiter, skipinitialspace=True))
    return _trimmed(cells)


class Rows(NamedTuple):
    """A block of rows, without their padding and their empty last cells."""

    lines: Sequence[int]
    cells: Sequence[list[str]]


class Sheet:
    def __init__(self, data: bytes) -> None:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = len((error.object[: error.start] + b".").splitlines())
            raise on_line(line, "this is not UTF-8 text; save the file as CSV in UTF-8") from None
        if "\0" in text:
            raise invalid("the file holds NUL characters, as UTF-16 does; save it as CSV in UTF-8")
        self._data = data

    def head(self, after: int = 0) -> list[tuple[int, str]]:
        """The first lines that are not blank, with their numbers."""
        lines = enumerate(self._lines(after), after + 1)
        return list(islice(((n, line) for n, line in lines if line.strip()), MOST_TITLE_LINES))

    def blocks(
        self, delimiter: str, after: int, is_aside: Callable[[list[str]], bool]
    ) -> Iterator[Rows]:
        """The rows that are neither empty nor asides, such as comments."""
        for block in self._records(delimiter, after):
            if _are_tidy(block.cells):
                yield block
                continue
            rows = zip(block.lines, map(_trimmed, block.cells), strict=True)
            if kept := [(line, cells) for line, cells in rows if cells and not is_aside(cells)]:
                yield Rows(*zip(*kept, strict=True))

    def numbers(self, delimiter: str) -> "Numbers":
        return Numbers(delimiter, bool(_QUOTED_COMMA.search(self._data)))

    def below(self, line: int) -> bytes:
        """The bytes after this line, if all lines end alike."""
        is_mixed = b"\r" in self._data and self._data.count(b"\r") != self._data.count(b"\r\n")
        return b"" if is_mixed else self._data.split(b"\n", line)[-1]

    def _records(self, delimiter: str, after: int) -> Iterator[Rows]:
        lines = map(add, map(str.rstrip, self._lines(after), repeat(" \n")), repeat("\n"))
        # Strict, or a stray quote in a remark would swallow the rows after it.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        while True:
            first, records = after + reader.line_num + 1, list[list[str]]()
            try:
                records.extend(islice(reader, _ROWS_AT_ONCE))
            except csv.Error as error:
                line = _first_lines(first, records)[-1]
                raise on_line(line, f"a stray quote or an overlong cell ({error})") from None
            if not records:
                return
            starts: Sequence[int] = range(first, after + reader.line_num + 1)
            if len(starts) > len(records):
                starts = _first_lines(first, records)[:-1]
            yield Rows(starts, records)

    def _lines(self, after: int) -> Iterator[str]:
        return islice(io.TextIOWrapper(io.BytesIO(self._data), "utf-8-sig"), after, None)


def is_number(cell: str) -> bool:
    return _numeral(cell) is not None


class Numbers:
    """Reads the numbers of one file, and learns from them which decimal mark it uses."""

    def __init__(self, delimiter: str, may_have_decimal_commas: bool) -> None:
        self._are_plain = delimiter == "," and not may_have_decimal_commas
        # Only commas between the cells rule out a locale in which the point groups thousands.
        self._presumed_marks = {"."} if delimiter == "," else set()
        self._proven_marks: set[str] = set()
        self._first_doubts: dict[str, tuple[int, str]] = {}

    def plainly(self, cells: Collection[str]) -> list[float] | None:
        """Where the mark must be a point, cells of only a float's characters have one reading."""
        if not self._are_plain or "".join(cells).encode().translate(None, _IN_FLOATS):
            return None
        with suppress(ValueError):
            return list(map(float, cells))
        return None

    def read(self, line: int, cell: str, *, small: bool = False) -> float | None:
        """None if it is no number. A `small` one, such as a probability, has no thousands."""
        if not (match := _numeral(cell)):
            return None
        if mark := match["mark"]:
            if not small and _MAYBE_THOUSANDS.fullmatch(match[0]):
                self._first_doubts.setdefault(mark, (line, match[0]))
            else:
                self._proven_marks.add(mark)
        return float(match[0].replace(",", "."))

    def refuse_ambiguity(self) -> None:
        """`1,234` is a decimal only in a file whose other numbers all show that it is."""
        marks = self._proven_marks or self._presumed_marks
        for mark, (line, cell) in self._first_doubts.items():
            if marks != {mark}:
                whole = cell.replace(mark, "")
                raise on_line(
                    line,
                    f"{shown(cell)} could be a decimal or mean {whole}; write {cell}0 or {whole}",
                )


def _numeral(cell: str) -> re.Match[str] | None:
    cell = cell.replace("−", "-")
    match = _NUMBER.fullmatch(cell)
    if not match and (grouped := _GROUPED.fullmatch(cell)):
        return _NUMBER.fullmatch(cell.replace(grouped["separator"], ""))
    return match


def _first_lines(first: int, records: list[list[str]]) -> list[int]:
    """Of each record and of the next one. A quoted cell may hold line breaks."""
    return list(accumulate((1 + "".join(each).count("\n") for each in records), initial=first))


def _are_tidy(records: Sequence[list[str]]) -> bool:
    """Most blocks have nothing to trim or skip, which is far quicker to see for all at once."""
    text = "".join(chain.from_iterable(records))
    are_full = all(records) and all(map(itemgetter(-1), records))
    is_marked = any(mark in text for mark in _MARKS_OF_ASIDES)
    return are_full and not is_marked and text.split(maxsplit=1) == [text]


def _trimmed(record: list[str]) -> list[str]:
    cells = list(map(str.strip, record))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def inert(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
