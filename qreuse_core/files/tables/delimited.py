"""Where the header and the rows of a table are in delimited text."""

import re
from itertools import takewhile

import numpy as np

from qreuse_core.files import sheets
from qreuse_core.files.sheets import DELIMITERS, Line, Sheet, is_number, key, on_line
from qreuse_core.files.tables import keys
from qreuse_core.files.tables.columns import STATE_COLUMN, read_long, read_wide, roles_of
from qreuse_core.files.tables.sources import Source, check_size
from qreuse_core.specs.errors import invalid

# A Markdown table's fence, and the rule under its header.
_DECORATION = r"(?:```\w*|[|: ]*---[-|: ]*|)$"
_NO_ROWS = "no row of numbers; give a row for each state, and a column for each action"
_SAMPLED_CELLS = 100


def read_delimited(data: bytes, most_cells: int | None) -> Source:
    # Every line but a title holds a value, so a file far too long is refused unread.
    check_size(data.count(b"\n") - sheets.MOST_TITLE_LINES, most_cells)
    head = [line for line in sheets.head(data) if not re.match(_DECORATION, line.text)]
    first, delimiter, has_header = _beginning(head)
    if not (has_header or b'"' in data or 2 * delimiter.encode() in data):
        # Among bare numbers, a value comes with every delimiter.
        check_size(data.count(delimiter.encode()), most_cells)
    # Spaces belong to a label, unless they pad the first line too.
    bare = re.sub(r'"[^"]*"?', "_", first.text)
    padded = delimiter == " " or f" {delimiter}" in bare or f"{delimiter} " in bare
    sheet = Sheet(data, first, delimiter, padded=padded)
    sheet.keep(~sheet.matching(_DECORATION).all(axis=1))
    margin = int(sheet.codes.any(axis=0).argmax())
    sheet.codes, sheet.widths = sheet.codes[:, margin:], sheet.widths - margin
    header = sheet.texts[np.trim_zeros(sheet.codes[:1].ravel(), "b")].tolist() * has_header
    sheet.keep(slice(has_header, None))
    roles = roles_of(header)
    is_silent = np.isnan(sheet.values[sheet.codes[:, 1:]]).all(axis=1) | (delimiter == " ")
    is_silent = sheet.widths < 2 if roles and not roles.values and delimiter != " " else is_silent
    sheet.keep(~(is_silent & sheet.matching("#$" if delimiter == " " else "#")[:, 0]))
    if not len(sheet.codes):
        raise invalid(_NO_ROWS)
    if header and not roles and sheet.has_row_names(len(header)):
        header = ["", *header]
    width = len(header) or len(np.trim_zeros(sheet.codes.any(axis=0), "b"))
    sheet.fit(width, least=0 if header else width)
    if roles:
        return read_long(sheet, header, roles, most_cells)
    return read_wide(sheet, header, most_cells)


def _beginning(head: list[Line]) -> tuple[Line, str, bool]:
    """The line below any title, the delimiter, and whether that line is a header."""
    if declared := head and re.match(r"(?:step,)?state([,;\t|])", head[0].text):
        return head[0], declared[1], True
    delimiter = max(DELIMITERS, key=lambda each: _count_numbers(head, each))
    above = list(takewhile(lambda line: not _holds_values(line, delimiter), head))
    # A policy by name has no numbers to show its delimiter, so its header must.
    for line in above:
        for each in DELIMITERS.strip(" ") + " " * (delimiter == " " and line is above[-1]):
            if roles_of(line.cells(each)):
                return line, each, True
    if not (rows := [line for line in head[len(above) :] if not line.text.startswith("# ")]):
        raise invalid(_NO_ROWS)
    if _is_header(rows, delimiter, may_be=not above or not rows[0].cells(delimiter)[0]):
        return rows[0], delimiter, True
    width = len(cells := rows[0].cells(delimiter))
    # R's `write.table` starts each row with a name, which has no heading.
    least = max(2, width - (cells[0].isdecimal() or not _is_value(cells[0])))
    fitting = [(line, line.cells(delimiter)) for line in above[::-1]]
    fitting = [(line, names) for line, names in fitting if len(names) >= least]
    if delimiter == " ":
        # NumPy's `savetxt` writes the header as a comment. Among spaces, that may be any remark.
        fitting = [(line, n) for line, n in fitting if len(n) <= width and line.text[0] != "#"]
    if not fitting:
        return rows[0], delimiter, _is_header(rows, delimiter, may_be=True)
    return max(fitting, key=lambda each: _likeness(*each))[0], delimiter, True


def _likeness(line: Line, names: list[str]) -> tuple[bool, ...]:
    """To a header, as opposed to a row of units or a comment."""
    return key(names[0]) == "state", len(set(names)) == len(names), line.text[0] != "#"


def _count_numbers(lines: list[Line], delimiter: str) -> tuple[int, int]:
    """Above all those at the ends of the lines, since a label may hold numbers too."""
    rows = [list(map(is_number, line.cells(delimiter)[:-_SAMPLED_CELLS:-1])) for line in lines]
    return sum(sum(takewhile(bool, row)) for row in rows if row[1:]), sum(map(sum, rows))


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in sheets.UNKNOWN


def _holds_values(line: Line, delimiter: str) -> bool:
    """Whether it belongs to the table, not to a title or to a header of words."""
    cells = line.cells(delimiter)
    values = [_is_value(cell) for cell in cells if cell]
    follow_labels = (delimiter != " " or len(cells) == 3) and is_number(cells[-1])
    is_row = len(cells) > 1 and (2 * sum(values) >= len(values) or follow_labels)
    return is_row and not line.text.startswith("# ")


def _is_header(lines: list[Line], delimiter: str, may_be: bool) -> bool:
    """Whether a first row that has numbers in it names the columns, as pandas's `,0,1,2` does."""
    first, *others = (line.cells(delimiter) for line in lines)
    corner, names = first[0], [cell for cell in first[not is_number(first[0]) :] if cell]
    counts = keys.only_count(list(map(keys.canonical, names))) and len(names) > 1
    if not (may_be and others) or (is_number(corner) and not counts):
        return False
    below = zip(first[1:], others[0][1:], strict=False)
    has_words = any(is_number(value) and not _is_value(name) for name, value in below)
    labels = (keys.canonical(row[0]) for row in others)
    has_index = not corner and all(each.isdecimal() or not _is_value(each) for each in labels)
    if has_words or has_index or (STATE_COLUMN.fullmatch(key(corner)) and (corner[1:] or counts)):
        return True
    whole = [cell.lstrip("-").isdecimal() for row in others for cell in row[-len(names) :] if cell]
    if not all(map(str.isdecimal, names)) or not is_number(corner or "0"):
        return all(map(str.isdecimal, names)) and not any(whole)
    if counts and (all(whole) or (any(whole) and len(names) < 3)):
        cause = "this row could be a header or the values of state 0; delete it if it is a header"
        raise on_line(lines[0].number, f"{cause}, or else write its first value as {names[0]}.0")
    return counts
