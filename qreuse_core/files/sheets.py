"""The one reader of delimited text, as spreadsheets, pandas, R and NumPy save it.

It says where the cells are and which of them are numbers, and nothing of what they mean.
"""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.specs.errors import SpecError, invalid

# The space comes last, since it also pads the others.
DELIMITERS = "\t;|, "
MOST_TITLE_LINES = 100
INDEX_COLUMN = re.compile(r"unnamed0\d*|x|index|row")
"""The `key` of a column of row numbers, as pandas and R name it."""
REMARKS_COLUMN = re.compile(r"notes?|comments?|remarks?|description")
UNKNOWN = {"", "nan", "na", "n/a", "#n/a", "null", "none"}

# A block this small is freed before the garbage collector would walk it.
_ROWS_AT_ONCE = 250
_LONGEST_SHOWN, _LONGEST_LINE = 30, 100_000
# A line goes on through the breaks in a quoted cell.
_LINE = re.compile(rb'(?:[^\r\n"]++|(?<![^\n,;\t|])"(?:[^"]|""){1,500}+"(?![^\r\n,;\t|])|")++')
# These have only one reading: `1 200`, `1,200,000`, `1.200,5`.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*+(?:(?!\1)[.,]\d++)?")
_MAYBE_THOUSANDS = r"[-+−]?[1-9]\d{0,2}%s\d{3}(?=\0)"

Codes = NDArray[np.int32]


def on_line(line: int, cause: str) -> SpecError:
    return invalid(f"line {line}: {cause}")


def shown(cell: str) -> str:
    """A cell as a message may quote it: short, and with control characters escaped."""
    return repr(cell if len(cell) <= _LONGEST_SHOWN else f"{cell[:_LONGEST_SHOWN]}…")


def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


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


class Line(NamedTuple):
    """One of a file's first lines, among which are its title and its header."""

    number: int
    start: int
    end: int
    text: str

    def cells(self, delimiter: str) -> list[str]:
        """Leniently, and without the mark with which NumPy's `savetxt` begins a header."""
        lines = self.text.removeprefix("#").strip(" ").splitlines(keepends=True)
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])
        return "\0".join(map(str.strip, cells)).rstrip("\0").split("\0")


def head(data: bytes) -> list[Line]:
    """The first lines that are not blank. Refuses what is not text."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        cause = "this is not UTF-8 text; save the file as CSV in UTF-8"
        raise on_line(_line_at(data, error.start), cause) from None
    if b"\0" in data:
        raise invalid("the file holds NUL characters, as UTF-16 does; save it as CSV in UTF-8")
    filled = (match for match in _LINE.finditer(data) if match[0].strip())
    return [
        Line(
            _line_at(data, each.start()), *each.span(), each[0].decode("utf-8-sig")[:_LONGEST_LINE]
        )
        for each in islice(filled, MOST_TITLE_LINES)
    ]


class Sheet:
    """The rows from some byte on. Each distinct cell is held, and read as a number, once."""

    def __init__(self, data: bytes, start: int, delimiter: str, *, padded: bool) -> None:
        self._data, self._start, self.delimiter, self._padded = data, start, delimiter, padded
        known = defaultdict[str, int](count(1).__next__, {"": 0})
        codes, widths, reader = list[int](), list[int](), self._reader()
        try:
            while records := list(islice(reader, _ROWS_AT_ONCE)):
                cells: Iterator[str] = chain.from_iterable(records)
                codes += map(known.__getitem__, map(str.strip, cells) if padded else cells)
                widths += map(len, records)
        except csv.Error as error:
            line = self._line_of(len(data))
            raise on_line(line, f"a stray quote or an overlong cell ({error})") from None
        self._records, self.widths = np.arange(len(widths)), np.array(widths, dtype=np.int64)
        width = int(self.widths.max(initial=1))
        if len(widths) * width > max(len(data), 10**7):
            raise self.fault(int(self.widths.argmax()), "this row is far longer than the others")
        self.codes: Codes = np.zeros((len(widths), width), dtype=np.int32)
        """[rows, columns]: each cell's place in `texts`, `values` and `words`. 0 is empty."""
        self.codes[np.arange(width) < self.widths[:, None]] = codes
        self.texts = np.array(list(known), dtype=object)
        self.values = np.fromiter(map(number, known), np.float64)
        self.words = np.isnan(self.values)
        self.words[self.words] = [t.strip().lower() not in UNKNOWN for t in self.texts[self.words]]
        blank = [0, *(known[t] for t in self.texts[np.isnan(self.values)] if t.isspace())]
        self.keep(~np.isin(self.codes, blank).all(axis=1))

    def keep(self, rows: NDArray[np.bool_] | slice) -> None:
        self.codes, self.widths = self.codes[rows], self.widths[rows]
        self._records = self._records[rows]

    def fit(self, width: int, least: int = 0) -> None:
        """Make it as wide as its header."""
        for row in np.flatnonzero(self.codes[:, width:].any(axis=1) | (self.widths < least))[:1]:
            raise self.fault(row, f"{self.widths[row]} cell(s), but the header has {width}")
        self.codes = np.pad(self.codes, [(0, 0), (0, max(0, width - self.codes.shape[1]))])[
            :, :width
        ]

    def has_row_names(self, headings: int) -> bool:
        """R's `write.table` starts each row with a distinct name, which has no heading."""
        is_wider = self.codes[:, headings:].any() and (self.widths == headings + 1).all()
        return bool(is_wider) and len(np.unique(self.codes[:, 0])) == len(self.codes)

    def distinct(self, codes: Codes) -> tuple[list[str], NDArray[np.int64]]:
        """The texts in order of first appearance, and each cell's place among them."""
        firsts = np.full(len(self.texts), codes.size)
        np.minimum.at(firsts, codes.ravel(), np.arange(codes.size))
        found = codes.ravel()[np.sort(firsts[firsts < codes.size])]
        firsts[found] = np.arange(len(found))
        return self.texts[found].tolist(), firsts[codes]

    def matching(self, codes: Codes, pattern: str) -> NDArray[np.bool_]:
        """Which of these cells are words that begin so."""
        matches, begins = self.words.copy(), re.compile(pattern).match
        matches[self.words] = [bool(begins(text)) for text in self.texts[self.words]]
        return matches[codes]

    def refuse_units(self, columns: list[int]) -> None:
        first, *second = np.isnan(self.values[self.codes[:2, columns]])
        if (
            second
            and first.all()
            and not second[0].all()
            and self.words[self.codes[0, columns]].any()
        ):
            raise self.fault(0, "this row has no numbers; if it gives the units, delete it")

    def check_numbers(self, columns: list[int], small: Sequence[int] = ()) -> None:
        """`1,234` is a decimal only in a file whose other numbers all show that it is.

        The `small` columns, such as probabilities, have no thousands.
        """
        codes = self.codes[:, columns]
        text, sure = (
            "\0".join(["", *self.texts[np.flatnonzero(np.bincount(each.ravel()))], ""])
            for each in (codes, self.codes[:, list(small)])
        )
        doubts = {m: re.search(rf"\0({_MAYBE_THOUSANDS % f'[{m}]'})", text) for m in ".,"}
        if any(doubts.values()):
            text = re.sub(rf"\0{_MAYBE_THOUSANDS % '[.,]'}", "", text) + sure
            marks = {m for m in doubts if re.search(rf"\0[^\0{m}]*+[{m}][-+\deE]*+\0", text)}
            # Only commas between the cells rule out a locale in which the point groups thousands.
            marks = marks or ({"."} if self.delimiter == "," else set())
            for mark, cell in ((m, doubt[1]) for m, doubt in doubts.items() if doubt):
                if marks != {mark}:
                    whole, rows = cell.replace(mark, ""), (self.texts[codes] == cell).any(axis=1)
                    cause = f"could be a decimal or mean {whole}; write {cell}0 or {whole}"
                    raise self.fault(int(rows.argmax()), f"{shown(cell)} {cause}")

    def refuse(self, wrong: NDArray[np.bool_], column: int, cause: str) -> None:
        """At the first wrong row, if there is one. Its cell stands for the `{}` in `cause`."""
        for row in np.flatnonzero(wrong)[:1]:
            raise self.fault(row, cause.replace("{}", shown(self.texts[self.codes[row, column]])))

    def fault(self, row: int, cause: str) -> SpecError:
        return on_line(self._line_of(self._records[row]), cause)

    def _line_of(self, record: int) -> int:
        """Where a record begins, or else the first that cannot be read. A cell may hold breaks."""
        reader, lines = self._reader(), 0
        with suppress(csv.Error):
            for _ in islice(reader, record):
                lines = reader.line_num
        return _line_at(self._data, self._start) + lines

    def _reader(self) -> Any:
        file = io.BytesIO(self._data)
        file.seek(self._start)
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        lines = (line.rstrip(" \r\n") + "\n" for line in text) if self._padded else text
        # Strict, or a stray quote in a remark would swallow the rows after it.
        options: dict[str, Any] = {"skipinitialspace": self._padded, "strict": True}
        return csv.reader(lines, delimiter=self.delimiter, **options)


def _line_at(data: bytes, offset: int) -> int:
    return len((data[:offset] + b".").splitlines())
