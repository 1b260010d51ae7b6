"""Finding the header of a CSV of transitions, and the rows under it."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from qreuse_core.files import sheets
from qreuse_core.files.sheets import DELIMITERS, Rows, Sheet, key, on_line, shown, split
from qreuse_core.specs.errors import invalid

READABLE = (
    "a CSV with the columns state, action, next_state and optionally probability, reward (or "
    "cost) and terminal, or CRAAM's idstatefrom, idaction, idstateto, probability and reward"
)
OUTCOME = "idoutcome"
"""CRAAM's number of a model, in a file that may hold several."""

_STATE = "state", "s", "obs", "observation"
_NEXT = "next{}", "new{}", "{}next", "{}prime", "{}p", "{}2", "{}t1", "to{}"
_SPELLINGS = {
    "state": (*_STATE, "idstatefrom", "fromstate", "currentstate", "st"),
    "next_state": ("idstateto", *(form.format(state) for form in _NEXT for state in _STATE)),
    "action": ("action", "idaction", "a", "act", "at"),
    "probability": ("probability", "prob", "p"),
    "reward": ("reward", "r", "rew", "rt"),
    "cost": ("cost",),
    "terminal": ("terminal", "terminated"),
    "done": ("done",),
    OUTCOME: (OUTCOME,),
    "count": ("count", "n"),
    "truncated": ("truncated", "timeout"),
    "episode": ("episode", "episodeid", "ep", "trajectory", "trajectoryid"),
    "step": ("step", "t", "timestep", "stage"),
    "time": ("time", "timestamp", "date", "info"),
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings}
_REQUIRED = list(_SPELLINGS)[:3]
_ONLY_IN_LOGS = "count", "truncated", "episode", "step", "time"


class Header:
    """The first line that names every required column. What is above it is a title."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self.line, self.delimiter, self._names = _find(sheet)
        self._positions = _positions(self._names, self.line)
        self.fields = [field for field in _SPELLINGS if field in self._positions.keys() - {"time"}]
        # NumPy writes the header as it was typed, whatever delimiter it gives the rows.
        for _, first in sheet.head(self.line)[:1]:
            fitting = (each for each in self.delimiter + DELIMITERS if _is_row(first, each))
            self.delimiter = next(fitting, self.delimiter)
        self.numbers = sheet.numbers(self.delimiter)

    def columns(self) -> Iterator[tuple[Sequence[int], list[tuple[str, ...]]]]:
        """A block of rows at a time: their lines, and their cells for each of `fields`."""
        skipped = int(self._has_row_names())
        for block in self._blocks():
            self._check_shape(block, skipped)
            columns = list(zip(*block.cells, strict=False))[skipped:]
            yield block.lines, [columns[self._positions[field]] for field in self.fields]

    def _check_shape(self, block: Rows, skipped: int) -> None:
        width, needed = len(self._names), max(self._positions.values()) + 1
        # Only the first column may go unnamed: it is the index that pandas and R write.
        unnamed = [position for position in range(1, width) if not self._names[position]]
        if not unnamed and set(map(len, block.cells)) == {width + skipped}:
            return
        for line, record in zip(*block, strict=True):
            cells = record[skipped:]
            if not needed <= len(cells) <= width:
                count = f"{len(cells)} cell(s), but the header has {width}"
                raise on_line(line, f"{count}: {shown(self.delimiter.join(cells))}")
            for position in unnamed:
                if position < len(cells) and cells[position]:
                    held = f"column {position + 1} holds {shown(cells[position])}"
                    raise on_line(line, f"{held}, but the header gives it no name")

    def _blocks(self) -> Iterator[Rows]:
        # `# ` where an id belongs is a comment. Excel's `#N/A` is none, nor is a remark's `# 1`.
        comments = ("#", "# ") if 0 in self._positions.values() else ()
        return self._sheet.blocks(self.delimiter, self.line, lambda row: row[0][:2] in comments)

    def _has_row_names(self) -> bool:
        """R's `write.table` starts each row with a distinct name, which has no header."""
        row_names: set[str] = set()
        following: set[str] = set()
        for cells in (cells for block in self._blocks() for cells in block.cells):
            if len(cells) != len(self._names) + 1 or cells[0] in row_names:
                return False
            row_names.add(cells[0])
            following.add(cells[1])
        # These may also be the states of a one-action MDP, but then the next column is constant.
        return len(following) > 1


def _find(sheet: Sheet) -> tuple[int, str, list[str]]:
    closest: list[tuple[int, list[str]]] = []
    for number, line in sheet.head():
        # NumPy's `savetxt` writes the header as a comment.
        readings = ((each, split(line.lstrip("# "), each)) for each in DELIMITERS)
        delimiter, names = min(readings, key=lambda reading: len(_missing(reading[1])))
        if not _missing(names):
            return number, delimiter, names
        closest.append((number, _missing(names)))
        if any(_is_row(line, each) for each in DELIMITERS):
            break  # Skipping it as a title would lose a transition.
    if not closest:
        raise invalid(f"the file is empty; give {READABLE}")
    number, missing = min(closest, key=lambda entry: len(entry[1]))
    if missing == _REQUIRED:
        raise on_line(closest[-1][0], f"no header on or above this line; give {READABLE}")
    raise on_line(number, f"the header lacks {', '.join(missing)}; give {READABLE}")


def _spelling(name: str) -> str:
    """Programs write the next state as s' or s_."""
    return key(name) + "prime" * name.endswith(("'", "′", "’", "_"))


def _missing(names: list[str]) -> list[str]:
    named = {_FIELDS.get(_spelling(name)) for name in names}
    return [field for field in _REQUIRED if field not in named]


def _is_row(line: str, delimiter: str) -> bool:
    cells = [cell for cell in split(line, delimiter) if cell.lower() not in ("", "true", "false")]
    return len(cells) >= len(_REQUIRED) and all(map(sheets.is_number, cells))


def _positions(names: list[str], line: int) -> dict[str, int]:
    """The column of each field. Any column but an index or remarks might change the MDP."""
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        field = _FIELDS.get(spelling := _spelling(name))
        if field in positions:
            both = f"columns {positions[field] + 1} and {position + 1}"
            raise on_line(line, f"{both} both give the {field}; remove one")
        ignored = sheets.INDEX_COLUMN, sheets.REMARKS_COLUMN
        if field:
            positions[field] = position
        elif name and not any(pattern.fullmatch(spelling) for pattern in ignored):
            close = get_close_matches(spelling, _FIELDS, n=1, cutoff=0.8)
            advice = (
                "call it `probability`, `reward`, `cost` or `terminal` if it is one of those, or "
                "`note` if the MDP does not depend on it"
            )
            advice = f"did you mean {_FIELDS[close[0]]}?" if close else advice
            raise on_line(line, f"unknown column {shown(name)}; {advice}")
    if {"reward", "cost"} <= positions.keys():
        raise on_line(line, "there is a column of rewards and one of costs; keep one")
    for field in _ONLY_IN_LOGS if "probability" in positions else ():
        if field in positions:
            raise on_line(
                line,
                f"rows with probabilities hold at every step, so {shown(names[positions[field]])} "
                "has no place among them; if they depend on it, make it a part of the states' "
                "names, and otherwise call it `note`",
            )
    return positions
