"""The one reader of delimited text. It finds the cells and the numbers, and not what they mean."""

import csv
import io
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.mdps.model import Flags, Integers
from qreuse_core.specs.errors import SpecError, invalid

# The space comes last, since it also pads the others.
DELIMITERS = "\t;|, "
MOST_TITLE_LINES = 100
# The `key` of a column of row numbers, as pandas and R name it.
INDEX_COLUMN = re.compile(r"unnamed0\d*|x|index|row")
REMARKS_COLUMN = re.compile(r"notes?|comments?|remarks?|description")
UNKNOWN = {"", "nan", "na", "n/a", "#n/a", "null", "none"}

# A block this small is freed before the garbage collector would walk it.
_ROWS_AT_ONCE = 250
# More would make each look-up slow.
_REMEMBERED_CELLS = 30_000
_BLOCKS = 50
_LONGEST_SHOWN, _LONGEST_LINE = 30, 100_000
# A line goes on through the breaks in a quoted cell.
_LINE = re.compile(rb'(?:[^\r\n"]++|(?<![^\n,;\t|])"(?:[^"]|""){1,500}+"(?![^\r\n,;\t|])|")++')
# These have only one reading: `1 200`, `1,200,000`, `1.200,5`.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*+(?:(?!\1)[.,]\d++)?")
_MAYBE_THOUSANDS = re.compile(r"\0([-+−]?[1-9]\d{0,2}([.,])\d{3})(?=\0)")

Labels = tuple[list[str], Integers]
"""The distinct texts in order of first appearance, and each entry's place among them."""


def on_line(line: int, cause: str) -> SpecError:
    return invalid(f"line {line}: {cause}")


def shown(cell: str) -> str:
    """A cell as a message may quote it: short, and with control characters escaped."""
    return repr(cell if len(cell) <= _LONGEST_SHOWN else f"{cell[:_LONGEST_SHOWN]}…")


def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def is_index(heading: str) -> bool:
    return bool(INDEX_COLUMN.fullmatch(key(heading) or "index"))


def number(cell: str) -> float:
    """NaN if it is none."""
    try:
        return math.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        plain = cell.strip().replace("−", "-").replace("∞", "inf")
        if grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        return math.nan if plain == cell else number(plain)


def is_number(cell: str) -> bool:
    return not math.isnan(number(cell))


def numbered(entries: Iterable[str]) -> Labels:
    known = defaultdict[str, int](count().__next__)
    places = np.fromiter(map(known.__getitem__, entries), np.int64)
    return list(known), places


class Line(NamedTuple):
    number: int
    start: int
    text: str

    def cells(self, delimiter: str) -> list[str]:
        """Leniently, and without the mark with which NumPy's `savetxt` begins a header."""
        lines = io.StringIO(self.text.removeprefix("# ").strip(" "), newline="")
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])
        return "\0".join(map(str.strip, cells)).rstrip("\0").split("\0")


def head(data: bytes) -> list[Line]:
    """The first lines that are not blank, among which are the title and the header."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        cause = "this is not UTF-8 text; save the file as CSV in UTF-8"
        raise on_line(_line_at(data, error.start), cause) from None
    if b"\0" in data:
        raise invalid("the file holds NUL characters, as UTF-16 does; save it as CSV in UTF-8")
    lines = islice((m for m in _LINE.finditer(data) if m[0].strip()), MOST_TITLE_LINES)
    texts = ((line.start(), line[0].decode("utf-8-sig")[:_LONGEST_LINE]) for line in lines)
    return [Line(_line_at(data, start), start, text) for start, text in texts]


class Sheet:
    """The rows from a line on. A cell that repeats a recent one is not held or read again.

    `codes` is [rows, columns]: each cell's place in `texts`, `values` and `words`, and 0 if empty.
    """

    def __init__(self, data: bytes, first: Line, delimiter: str, *, padded: bool) -> None:
        self._data, self._first, self.delimiter, self._padded = data, first, delimiter, padded
        known, texts = defaultdict[str, int](count(1).__next__, {"": 0}), [""]
        codes, widths, reader = array("i"), array("q"), self._reader()
        try:
            while records := list(islice(reader, _ROWS_AT_ONCE)):
                cells: Iterable[str] = chain.from_iterable(records)
                cells = map(str.strip, cells) if padded else cells
                codes.fromlist([*map(known.__getitem__, cells)])
                widths.fromlist([*map(len, records)])
                if len(known) > _REMEMBERED_CELLS:
                    texts += islice(known, 1, None)
                    known = defaultdict(known.default_factory, {"": 0})
        except csv.Error as error:
            cause = f"a stray quote or an overlong cell ({error})"
            raise on_line(self._line_of(len(data)), cause) from None
        self._records, self.widths = np.arange(len(widths)), np.asarray(widths)
        if len(widths) * (width := self.widths.max(initial=2)) > max(len(data), 10**7):
            raise self.fault(int(self.widths.argmax()), "this row is far longer than the others")
        self.codes: Any = np.zeros((len(widths), width), dtype=np.int32)
        self.codes[np.arange(width) < self.widths[:, None]] = codes
        self.texts = np.array([*texts, *islice(known, 1, None)], dtype=object)
        self.values: Any = np.concatenate(list(map(_numbers, np.array_split(self.texts, _BLOCKS))))
        self.words = np.isnan(self.values)
        self.words[self.words] = [t.strip().lower() not in UNKNOWN for t in self.texts[self.words]]
        self.keep(~self.matching(r"\s*$").all(axis=1))

    def keep(self, rows: Flags | slice) -> None:
        self.codes, self.widths = self.codes[rows], self.widths[rows]
        self._records = self._records[rows]

    def fit(self, width: int, least: int = 0) -> None:
        """Make it as wide as its header."""
        for row in np.flatnonzero(self.codes[:, width:].any(axis=1) | (self.widths < least))[:1]:
            raise self.fault(row, f"{self.widths[row]} cell(s), but the table is {width} wide")
        missing = max(0, width - self.codes.shape[1])
        self.codes = np.pad(self.codes[:, :width], [(0, 0), (0, missing)])

    def has_row_names(self, headings: int) -> bool:
        """R's `write.table` starts each row with a distinct name, which has no heading."""
        is_wider = self.codes[:, headings:].any() and (self.widths == headings + 1).all()
        return bool(is_wider) and len(self.distinct([0])[0]) == len(self.codes)

    def distinct(self, columns: list[int]) -> Labels:
        codes = self.codes[:, columns].ravel()
        places = np.full(len(self.texts), len(codes))
        np.minimum.at(places, codes, np.arange(len(codes)))
        found = codes[np.sort(places[places < len(codes)])]
        texts, places[found] = numbered(self.texts[found].tolist())
        return texts, places[codes]

    def matching(self, pattern: str) -> Any:
        """Which cells are no numbers, and begin so."""
        matches, begins = np.isnan(self.values), re.compile(pattern).match
        matches[matches] = [bool(begins(text)) for text in self.texts[matches]]
        return matches[self.codes]

    def check_marks(self, columns: list[int], fractions: list[int]) -> None:
        """`1,234` is a decimal only in a file whose other numbers all show that it is."""
        if self.delimiter == "," and b'"' not in self._data:
            return
        used = (np.bincount(self.codes[:, c].ravel()).nonzero() for c in (columns, fractions))
        text, sure = ("\0".join(["", *self.texts[each].tolist(), ""]) for each in used)
        doubts = {mark: cell for cell, mark in _MAYBE_THOUSANDS.findall(text)[::-1]}
        sure += _MAYBE_THOUSANDS.sub("", text) if doubts else ""
        marks = {m for m in ".," if re.search(rf"\0[^\0{m}]*+[{m}][-+\deE]*+\0", sure)}
        # Only commas between the cells rule out a locale in which the point groups thousands.
        marks = marks or ({"."} if self.delimiter == "," else set())
        for cell, whole in ((c, c.replace(m, "")) for m, c in doubts.items() if {m} != marks):
            row = int((self.texts[self.codes[:, columns]] == cell).any(axis=1).argmax())
            cause = f"could be a decimal or mean {whole}; write {cell}0 or {whole}"
            raise self.fault(row, f"{shown(cell)} {cause}")

    def refuse(self, wrong: Flags, column: int, cause: str) -> None:
        """At the first wrong row, if there is one. Its cell stands for the `{}` in `cause`."""
        for row in np.flatnonzero(wrong)[:1]:
            raise self.fault(row, cause.replace("{}", shown(self.texts[self.codes[row, column]])))

    def fault(self, row: int, cause: str) -> SpecError:
        has_numbers = ~np.isnan(self.values[self.codes[:2]]).all(axis=1)
        if row == 0 < self._records[row] and has_numbers.tolist() == [False, True]:
            cause = f"this row has no numbers; if it gives the units, delete it ({cause})"
        return on_line(self._line_of(self._records[row]), cause)

    def _line_of(self, record: int) -> int:
        """Where a record begins, or else the first that cannot be read. A cell may hold breaks."""
        reader, lines = self._reader(), 0
        with suppress(csv.Error):
            for _ in islice(reader, record):
                lines = reader.line_num
        return self._first.number + lines

    def _reader(self) -> Any:
        file = io.BytesIO(self._data)
        file.seek(self._first.start + 2 * self._data.startswith(b"# ", self._first.start))
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        lines = (line.rstrip(" \r\n") + "\n" for line in text) if self._padded else text
        # Strict, or a stray quote in a remark would swallow the rows after it.
        options: dict[str, Any] = {"skipinitialspace": self._padded, "strict": True}
        return csv.reader(lines, delimiter=self.delimiter, **options)


def _numbers(cells: Any) -> Any:
    """Most blocks hold only plain numbers, which are read twice as fast at once."""
    with suppress(ValueError):
        if len(cells) and "_" not in (text := "\0".join(cells.tolist())):
            return np.array(text.replace(",", ".").split("\0"), dtype=np.float64)
    return np.fromiter(map(number, cells), np.float64)


def _line_at(data: bytes, offset: int) -> int:
    return len((data[:offset] + b".").splitlines())
