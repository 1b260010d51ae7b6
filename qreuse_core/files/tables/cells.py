"""What a cell of a delimited table holds: a label, a value, or the name of a column."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from qreuse_core.files.sheets import Numbers, on_line, shown

Row = tuple[int, list[str]]
"""A line's number, and its cells."""

_WHOLE = re.compile(r"(\d+)[.,]0+(?:[eE]\+?0+)?")
# A Markdown table's fence, and the rule under its header.
DECORATION = re.compile(r"```\w*|:?---+:?")
UNKNOWN = {"", "nan", "na", "n/a", "#n/a", "null", "none"}
STATE_COLUMN = re.compile(r"s|(?:id)?states?(?:id|index|name|actions?)?|obs(?:ervation)?")


def is_infinite(cell: str) -> bool:
    return cell.lower().lstrip("+-−") in ("inf", "infinity", "∞")


def as_label(cell: str) -> str:
    """An index that went through a column of floats is still an index."""
    whole = None if cell.isdecimal() else _WHOLE.fullmatch(cell)
    return whole[1] if whole else cell


def as_state(cells: Sequence[str]) -> str:
    """A state that is spread over several columns is named as Python prints a tuple."""
    labels = ", ".join(map(as_label, cells))
    return f"({labels})" if cells[1:] else labels


def as_values(numbers: Numbers, lines: Iterable[int], cells: Sequence[str]) -> list[float]:
    each = zip(lines, cells, strict=True)
    return numbers.plainly(cells) or [_as_value(numbers, line, cell) for line, cell in each]


def _as_value(numbers: Numbers, line: int, cell: str) -> float:
    if (number := numbers.read(line, cell)) is not None:
        return number
    if cell.lower() in UNKNOWN:
        return np.nan
    if is_infinite(cell):
        return -np.inf if cell[0] in "-−" else np.inf
    raise on_line(line, f"{shown(cell)} is not a number; write one, or NaN for what is unknown")


def is_aside(cells: list[str]) -> bool:
    is_marked = is_comment(cells[0]) or DECORATION.fullmatch(cells[-1])
    return bool(is_marked) and not cells[0][:1].isalnum()


def is_comment(cell: str) -> bool:
    return cell.startswith("#") and not re.match("#[A-Z/0]+[!?]|#N/A", cell)
