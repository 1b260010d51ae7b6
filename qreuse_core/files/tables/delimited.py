"""Where the labels and the values of a table are in delimited text."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np

from qreuse_core.files import sheets
from qreuse_core.files.sheets import Line, Sheet, is_number, key, shown
from qreuse_core.files.tables import keys
from qreuse_core.files.tables.headings import STATE_COLUMN, Roles, labels_and_values, roles_of
from qreuse_core.files.tables.nested import of_cells, of_choices
from qreuse_core.files.tables.table import Table, check_size
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.sources import Form

# A Markdown table's fence, and the rule under its header.
_DECORATION = r"(?:```\w*|[|: ]*---[-|: ]*)$"
_SAMPLE = 100


def read_delimited(data: bytes, most_cells: int | None) -> Table:
    # Every line but a title holds a value, so a file far too long is refused unread.
    check_size(data.count(b"\n") - sheets.MOST_TITLE_LINES, most_cells)
    head = [line for line in sheets.head(data) if not re.match(_DECORATION, line.text)]
    if declared := head and re.match(r"(?:step,)?state([,;\t|])", head[0].text):
        sheet = _sheet(data, head[0], declared[1])
        return _table(sheet, has_header=True, most_cells=most_cells)
    delimiter = max(sheets.DELIMITERS, key=lambda each: _count_numbers(head, each))
    above = list(takewhile(lambda line: not _holds_values(line, delimiter), head))
    # A policy by name has no numbers to show its delimiter, so its header must.
    for line in above:
        for each in sheets.DELIMITERS.strip(" ") + " " * (delimiter == " " and line is above[-1]):
            if roles_of(line.cells(each)):
                return _table(_sheet(data, line, each), True, most_cells)
    if len(above) == len(head):
        raise invalid("no row of numbers; give a row for each state, and a column for each action")
    header = _header(above, head[len(above)].cells(delimiter), delimiter)
    sheet = _sheet(data, header or head[len(above)], delimiter)
    return _table(sheet, bool(header) or _begins_with_a_header(sheet), most_cells)


def _count_numbers(lines: list[Line], delimiter: str) -> tuple[int, int]:
    """Above all those at the ends of the lines, since a label may hold numbers too."""
    rows = [list(map(is_number, line.cells(delimiter)[:-_SAMPLE:-1])) for line in lines]
    return sum(sum(takewhile(bool, row)) for row in rows if row[1:]), sum(map(sum, rows))


def _holds_values(line: Line, delimiter: str) -> bool:
    """Whether it belongs to the table, not to a title or to a header of words."""
    cells = line.cells(delimiter)
    values = [is_number(cell) or cell.lower() in sheets.UNKNOWN for cell in cells if cell]
    follow_labels = (delimiter != " " or len(cells) == 3) and is_number(cells[-1])
    is_row = len(cells) > 1 and (2 * sum(values) >= len(values) or follow_labels)
    return is_row and not line.text.startswith("# ")


def _header(above: list[Line], row: list[str], delimiter: str) -> Line | None:
    """The line above the first row of values that has a name for each column."""

    def fits(line: Line) -> bool:
        more = len(names := line.cells(delimiter)) - len(row)
        # NumPy's `savetxt` writes the header as a comment. Among spaces, that may be any remark.
        if len(names) < 2 or (delimiter == " " and (more > 0 or line.text.startswith("#"))):
            return False
        # R's `write.table` starts each row with a name, which has no heading.
        if more < 0:
            return more == -1 and bool(row[0]) and (row[0].isdecimal() or not is_number(row[0]))
        return bool(row[0] or not names[0] or not keys.only_count(row[1:]))

    def likeness(line: Line) -> tuple[bool, ...]:
        names = line.cells(delimiter)
        return key(names[0]) == "state", len(set(names)) == len(names), line.text[0] != "#"

    return max(filter(fits, above[::-1]), key=likeness, default=None)


def _sheet(data: bytes, first: Line, delimiter: str) -> Sheet:
    """Without comments and margins. Spaces belong to a label, unless they pad the first line."""
    bare = re.sub(r'"[^"]*"?', "_", first.text)
    padded = delimiter == " " or f" {delimiter}" in bare or f"{delimiter} " in bare
    sheet = Sheet(data, first.start + 2 * first.text.startswith("# "), delimiter, padded=padded)
    sheet.keep(~(sheet.matching(sheet.codes, _DECORATION) | (sheet.codes == 0)).all(axis=1))
    is_bare = sheet.matching(sheet.codes[:, 0], "#$") if delimiter == " " else sheet.widths < 2
    sheet.keep(~(is_bare & sheet.matching(sheet.codes[:, 0], "#")))
    if not len(sheet.codes):
        raise invalid("no row of numbers; give a row for each state, and a column for each action")
    filled = np.flatnonzero(sheet.codes.any(axis=0))
    sheet.codes, sheet.widths = sheet.codes[:, filled[0] : filled[-1] + 1], sheet.widths - filled[0]
    return sheet


def _begins_with_a_header(sheet: Sheet) -> bool:
    """Whether a first row that has numbers in it names the columns, as pandas's `,0,1,2` does."""
    first, *others = sheet.texts[sheet.codes[:_SAMPLE]].tolist()
    corner, words, firsts = first[0], sheet.words[sheet.codes[:2]], [row[0] for row in others]
    names = [cell for cell in first[not is_number(corner) :] if cell]
    counts = keys.only_count(list(map(keys.canonical, names))) and len(names) > 1
    if not others or (is_number(corner) and not counts):
        return False
    if (words[0, 1:] & ~words[1, 1:]).any() or STATE_COLUMN.fullmatch(
        key(corner) * bool(corner[1:])
    ):
        return True
    if not corner and all(
        keys.canonical(c).isdecimal() or (c and not is_number(c)) for c in firsts
    ):
        return True
    if not all(map(str.isdecimal, names)) or not (counts or words[0, 0]):
        return False
    whole = [cell.lstrip("-").isdecimal() for row in others for cell in row[-len(names) :] if cell]
    if words[0, 0]:
        return not any(whole) or (counts and corner == "s")
    if all(whole) or (any(whole) and len(names) < 3):
        cause = "this row could be a header or the values of state 0; delete it if it is a header"
        raise sheet.fault(0, f"{cause}, or else write its first value as {names[0]}.0")
    return True


def _table(sheet: Sheet, has_header: bool, most_cells: int | None) -> Table:
    header = sheet.texts[np.trim_zeros(sheet.codes[0], "b")].tolist() if has_header else []
    if (roles := roles_of(header)) and roles.values[1:]:
        columns = ", ".join(shown(header[n]) for n in roles.values)
        raise sheet.fault(0, f"any of {columns} may hold the values; call just one `value`")
    sheet.keep(slice(has_header, None))
    if header and not roles and sheet.has_row_names(len(header)):
        header = ["", *header]
    if not roles or roles.values:
        is_silent = np.isnan(sheet.values[sheet.codes[:, 1:]]).all(axis=1)
        sheet.keep(~(is_silent & sheet.matching(sheet.codes[:, 0], "# ")))
    if not len(sheet.codes):
        raise invalid("no row of numbers follows the header")
    sheet.fit(len(header) or sheet.codes.shape[1])
    table = _long(sheet, header, roles, most_cells) if roles else _wide(sheet, header, most_cells)
    sample = sheet.texts[sheet.codes[:_SAMPLE]].flat
    has_commas = sheet.delimiter != "," and any(re.fullmatch(r"-?\d+,[-+\deE]+", c) for c in sample)
    return table.reformed(separator=sheet.delimiter, decimal=",."[not has_commas])


def _wide(sheet: Sheet, header: list[str], most_cells: int | None) -> Table:
    labels, values = labels_and_values(sheet, header)
    if not labels:
        sheet.keep(~sheet.matching(sheet.codes[:, 0], "# "))
    for row in np.flatnonzero(sheet.widths < (width := sheet.codes.shape[1]))[: not header]:
        found = f"{sheet.widths[row]} cell(s), but the table is {width} wide"
        raise sheet.fault(row, f"{found}; write NaN for what is unknown")
    check_size(len(sheet.codes) * len(values), most_cells)
    states, rows = _labels(sheet, labels) if labels else ([], [])
    form = Form.model_construct(
        layout="wide",
        states=[states[row] for row in rows] if len(rows) > len(states) else states,
        actions=[_unguarded(header[n]) for n in values if header],
        headings=[header[n] for n in labels if header],
    )
    return Table(_values(sheet, values), form)


def _long(sheet: Sheet, header: list[str], roles: Roles, most_cells: int | None) -> Table:
    headings = [header[n] for n in (*roles.step, *roles.state, roles.action, *roles.values)]
    form = Form.model_construct(layout="long", headings=headings)
    axes = [_labels(sheet, roles.state), _labels(sheet, [roles.action])]
    for column in roles.step:
        steps = _values(sheet, [column])[:, 0]
        sheet.refuse(
            steps != np.floor(steps.clip(0, 2**30)), column, "step {} is not a whole number"
        )
        if np.ptp(steps) + 1 != len(np.unique(steps)):
            raise invalid("the steps have gaps; give every step from the first to the last")
        form = form.model_copy(update={"first_step": int(steps.min())})
        axes.insert(0, ([""] * int(np.ptp(steps) + 1), (steps - steps.min()).astype(np.int64)))
    if not roles.values:
        return of_choices(axes, form, most_cells, sheet.fault)
    table = of_cells(axes, _values(sheet, roles.values)[:, 0], form, most_cells, sheet.fault)
    if key(headings[-1]) in ("p", "prob", "probability"):
        return replace(table, q=np.nan_to_num(table.q), is_policy=True)
    return replace(table, costs="cost" in key(headings[-1]) or None)


def _labels(sheet: Sheet, columns: list[int]) -> keys.Labels:
    """A state that is spread over several columns is named as Python prints a tuple."""
    if columns[1:]:
        return keys.numbered(f"({', '.join(row)})" for row in sheet.texts[sheet.codes[:, columns]])
    texts, places = sheet.distinct(sheet.codes[:, columns[0]])
    return list(map(_unguarded, texts)), places


def _unguarded(label: str) -> str:
    """Without the apostrophe that `inert` puts before it."""
    return label[1:] if label[:1] == "'" and re.match(r"'+\s*[-=+@]", label) else label


def _values(sheet: Sheet, columns: list[int]) -> Floats:
    sheet.refuse_units(columns)
    sheet.check_numbers(columns)
    for column in columns:
        cause = "{} is not a number; write one, or NaN for what is unknown"
        sheet.refuse(sheet.words[sheet.codes[:, column]], column, cause)
    return sheet.values[sheet.codes[:, columns]]
