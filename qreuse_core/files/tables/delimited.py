"""A Q table in delimited text, with a row for each state unless its header says otherwise."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count, takewhile

import numpy as np
from numpy.typing import NDArray

from qreuse_core.files import sheets
from qreuse_core.files.sheets import Numbers, Rows, Sheet, is_number, key, on_line, shown, split
from qreuse_core.files.tables.cells import (
    DECORATION,
    STATE_COLUMN,
    UNKNOWN,
    Row,
    as_label,
    as_state,
    as_values,
    is_aside,
    is_comment,
    is_infinite,
)
from qreuse_core.files.tables.labelled import Labelled, LabelledPolicy, check_size
from qreuse_core.files.tables.long import layout_of, read_long
from qreuse_core.specs.errors import invalid

_COORDINATES = (["row", "col"], ["row", "column"], ["x", "y"], ["y", "x"], ["i", "j"], ["r", "c"])
_AXES = set(chain(*_COORDINATES))
_TOTAL = re.compile(r"(?:grand)?(?:totals?|sum|mean|average|avg|all)")


def read_delimited(data: bytes, most_cells: int | None) -> Labelled | LabelledPolicy:
    # Every line but a title holds a value, so a file far too long is refused unread.
    check_size(data.count(b"\n") - sheets.MOST_TITLE_LINES, most_cells)
    sheet = Sheet(data)
    head = [entry for entry in sheet.head() if not DECORATION.match(entry[1].lstrip("| "))]
    delimiter = max(sheets.DELIMITERS, key=lambda each: _count_numbers(head, each))
    above = list(takewhile(lambda entry: not _holds_values(split(entry[1], delimiter)), head))
    # One more line is checked, since a header that ends in a number looks like values.
    for number, line in head[: len(above) + 1]:
        if line.count('"') % 2 and line.startswith('"'):
            raise on_line(number, "a quoted name runs over two lines; remove its line break")
        # A policy by name has no numbers to show its delimiter, so its header must.
        for each in dict.fromkeys(delimiter + sheets.DELIMITERS.strip(" ")):
            is_a_title = each == " " and (number, line) not in above[-1:]
            layout = None if is_a_title else layout_of(line, each, number)
            if layout:
                return read_long(layout, sheet, number, most_cells)
    if len(above) == len(head):
        raise invalid("no row of numbers; give a row for each state, and a column for each action")

    names = [name for _, line in above for name in split(line, delimiter)]
    rows = _rows(sheet.blocks(delimiter, head[len(above)][0] - 1, is_aside), names, most_cells)
    header = _header(above, rows, delimiter)
    may_be_a_title = not header or (header[0] and not rows[0][1][0])
    if may_be_a_title and _numbers_the_columns(rows):
        header = list(map(as_label, rows.pop(0)[1]))
    numbers = sheet.numbers(delimiter)
    table = _table(*_tidied(header, rows), numbers, most_cells)
    numbers.refuse_ambiguity()
    return _without_totals(table)


def _rows(blocks: Iterable[Rows], names_above: list[str], most_cells: int | None) -> list[Row]:
    """The exact count of values comes last, but one that is surely too large stops the reading."""
    remarks = sum(bool(sheets.REMARKS_COLUMN.fullmatch(key(name))) for name in names_above)
    is_labelled = any(_names_states(name) or key(name) in _AXES for name in names_above)
    rows, values = list[Row](), 0
    for block in blocks:
        rows += zip(*block, strict=True)
        filled = sum(map(bool, chain.from_iterable(block.cells)))
        values += filled - len(block.lines) * (1 + is_labelled + remarks)
        # The first row may be a header of numbers.
        check_size(values - len(rows[0][1]), most_cells)
    return rows


def _count_numbers(lines: list[tuple[int, str]], delimiter: str) -> int:
    return sum(is_number(cell) for _, line in lines for cell in split(line, delimiter))


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in UNKNOWN or is_infinite(cell)


def _holds_values(cells: list[str]) -> bool:
    """Whether a row belongs to the table, not to a title or to a header of words."""
    if len(cells) < 2 or is_comment(cells[0]):
        return False
    filled = [cell for cell in cells if cell]
    values = sum(_is_value(cell) for cell in filled)
    after_two_labels = len(filled) == 3 and is_number(filled[-1])
    return 2 * values >= len(filled) or after_two_labels


def _numbers_the_columns(rows: list[Row]) -> bool:
    """Whether the first row is a header such as pandas's `,0,1,2`."""
    (line, first), others = rows[0], rows[1:]
    labels = [cell for cell in first if cell]
    if not others:
        return False
    if _names_states(labels[0]):
        # A single letter may as well be a state's name.
        return len(labels[0]) > 1 or _counts(labels[1:])
    indices = [cells[0] for _, cells in others]
    if not first[0] and all(indices):
        # An empty corner may also be an unknown value, but values are seldom whole on both sides.
        ids = [as_label(cell).lstrip("-") for cell in labels + indices if is_number(cell)]
        return all(map(str.isdecimal, ids)) and (_counts(labels) or _counts(indices))
    if not (_counts(labels) and all(map(str.isdecimal, labels))):
        return False
    whole = [cell.lstrip("-").isdecimal() for _, cells in others for cell in cells if cell]
    if all(whole) or (any(whole) and len(labels) < 3):
        raise on_line(
            line,
            f"this row could be a header or the values of state 0; delete it if it is a header, "
            f"or else write its first value as {labels[0]}.0",
        )
    return True


def _counts(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, … or 1, 2, …."""
    labels = list(map(as_label, cells))
    return any(labels == list(map(str, range(n, n + len(labels)))) for n in (0, 1) if labels[1:])


def _names_states(name: str) -> bool:
    spelling = key(name)
    known = STATE_COLUMN.fullmatch(spelling) or sheets.INDEX_COLUMN.fullmatch(spelling)
    return bool(known or not spelling) and not is_number(name)


def _header(above: list[tuple[int, str]], rows: list[Row], delimiter: str) -> list[str]:
    """The nearest line above the values that has a name for each column; else it is a title."""
    width = max(len(cells) for _, cells in rows)
    for _, line in reversed(above):
        # NumPy's `savetxt` writes the header as a comment. Among spaces, that may be any remark.
        names = split(line.lstrip("# "), delimiter)
        if sum(map(bool, names)) < 2 or (delimiter == " " and line.startswith("#")):
            continue
        if len(names) == width or (len(names) > width and delimiter != " "):
            return names
        if _has_row_names(rows, len(names)):
            return ["", *names]
    return []


def _tidied(header: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Drop the empty columns on the left and those of remarks, and put the states first."""
    margin = next(n for n in count() if any(cells[n] for _, cells in rows))
    margin = min(margin, next((n for n, name in enumerate(header) if name), margin))
    names = [key(name) for name in header[margin:]]
    kept = [n for n, name in enumerate(names) if not sheets.REMARKS_COLUMN.fullmatch(name)]
    if "state" in names and not _names_states(header[margin]):
        kept.sort(key=lambda n: names[n] != "state")
    for cells in header, *(cells for _, cells in rows):
        del cells[:margin]
        if header and len(cells) <= len(names):
            # A spreadsheet leaves unknown cells at the end empty. Only a header shows how many.
            cells += [""] * (len(names) - len(cells))
            cells[:] = [cells[n] for n in kept]
    return header, [row for row in rows if any(row[1])]


def _table(
    header: list[str], rows: list[Row], numbers: Numbers, most_cells: int | None
) -> Labelled:
    if not rows:
        raise invalid("no row of numbers follows the header")
    width = len(header) or max(len(cells) for _, cells in rows)
    firsts = [cells[0] for _, cells in rows]
    for line, cells in rows:
        if len(cells) != width:
            found = f"{len(cells)} cell(s), but the table is {width} wide"
            raise on_line(line, f"{found}; write NaN for what is unknown")

    if [key(name) for name in header[:2]] in _COORDINATES:
        joined = [(line, [as_state(cells[:2]), *cells[2:]]) for line, cells in rows]
        return _table(["state", *header[2:]], joined, numbers, most_cells)
    # pandas may write its own index before a column of states.
    is_indexed_twice = len(header) > 2 and all(map(_names_states, header[:2]))
    # R calls its index X, but in second place, `x` is the name of an action.
    skipped = int(is_indexed_twice and key(header[1]) != "" and header[1] != "x")
    words = sum(times for cell, times in Counter(firsts).items() if not _is_value(cell))
    counts = len(rows) > 2 and firsts == list(map(str, range(len(rows))))
    indexed = 2 * words > len(rows) or bool(header and (_names_states(header[0]) or counts))
    first = skipped + indexed
    if indexed and 0 < 2 * words <= len(rows):
        line, (label, *_) = next(row for row in rows if not is_number(row[1][0]))
        raise on_line(line, f"{shown(label)} stands among numbered states; number or delete it")
    check_size(len(rows) * (width - first), most_cells)
    lines = (line for line, _ in rows for _ in range(first, width))
    q = np.array(as_values(numbers, lines, [cell for _, cells in rows for cell in cells[first:]]))
    states = [as_label(cells[skipped]) for _, cells in rows] if indexed else []
    return Labelled(q.reshape(len(rows), width - first), states, header[first:])


def _has_row_names(rows: list[Row], width: int) -> bool:
    """R's `write.table` starts each row with a distinct name, which has no header."""
    names = {cells[0] for _, cells in rows if len(cells) == width + 1}
    return len(names) == len(rows) and all(
        name.isdecimal() or not is_number(name) for name in names
    )


def _without_totals(table: Labelled) -> Labelled:
    """A spreadsheet's last row and column may sum up the others."""
    q, states, actions, _ = table
    if _is_total(states, q, "state"):
        q, states = q[:-1], states[:-1]
    if _is_total(actions, q.T, "action"):
        q, actions = q[:, :-1], actions[:-1]
    return Labelled(q, states, actions)


def _is_total(labels: Sequence[str], q: NDArray[np.float64], axis: str) -> bool:
    if len(labels) < 2 or not _TOTAL.fullmatch(key(labels[-1])):
        return False
    with np.errstate(invalid="ignore"):
        sums = np.nansum(q[:-1], axis=0)
        means = sums / np.count_nonzero(~np.isnan(q[:-1]), axis=0)
    if any(np.allclose(q[-1], each, rtol=1e-3, equal_nan=True) for each in (sums, means)):
        return True
    if key(labels[-1]) in ("all", "average", "mean"):
        return False
    raise invalid(f"the last {axis}, {shown(labels[-1])}, looks like a total; delete or rename it")
