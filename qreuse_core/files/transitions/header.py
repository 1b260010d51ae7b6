"""Finding the header of a CSV of transitions, and the rows under it."""

from difflib import get_close_matches

import numpy as np

from qreuse_core.files import sheets
from qreuse_core.files.sheets import DELIMITERS, INDEX_COLUMN, REMARKS_COLUMN, Line, Sheet, on_line
from qreuse_core.mdps.model import Flags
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
    "episode": ("episode", "episodeid", "ep", "trajectory", "trajectoryid", "env", "envid"),
    "step": ("step", "t", "timestep", "stage"),
    "time": ("time", "timestamp", "date", "info"),
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings}
_REQUIRED, _NEVER_EMPTY = list(_SPELLINGS)[:3], list(_SPELLINGS)[:6]
_ONLY_IN_LOGS = {"count", "truncated", "episode", "step", "time"}


def with_header(data: bytes) -> tuple[Sheet, dict[str, int]]:
    """The rows under the first line that names every required column, and each field's column."""
    head = sheets.head(data)
    header, delimiter = _find(head)
    names = header.cells(delimiter)
    # NumPy writes the header as it was typed, whatever delimiter it gives the rows.
    first = next((line for line in head if line.number > header.number), header)
    delimiter = next((each for each in delimiter + DELIMITERS if _is_row(first, each)), delimiter)
    sheet = Sheet(data, header, delimiter, padded=True)
    sheet.keep(slice(1, None))
    # Those may also be the states of a one-action MDP, but then the next column is constant.
    if sheet.has_row_names(len(names)) and sheet.distinct([1])[0][1:]:
        sheet.codes = sheet.codes[:, 1:]
    sheet.fit(max(len(names), sheet.codes.shape[1]))
    places = _places(names, header.number, sheet.codes.any(axis=0).tolist())
    sheet.keep(~_comments(sheet, places))
    if not len(sheet.codes):
        raise on_line(header.number, "no transitions follow the header")
    sheet.fit(len(names), least=max(places.values()) + 1)
    # Only the first column may go unnamed: it is the index that pandas and R write.
    for place in (n for n, name in enumerate(names) if n and not name):
        cause = f"column {place + 1} holds {{}}, but the header gives it no name"
        sheet.refuse(sheet.codes[:, place] > 0, place, cause)
    return sheet, places


def _comments(sheet: Sheet, places: dict[str, int]) -> Flags:
    """Behind `#`: a remark, or a row that was struck out. What the file leads to is a state."""
    is_marked, last = sheet.matching("#")[:, 0], max(places.values())
    firsts, successors = sheet.texts[sheet.codes[:, [0, places["next_state"]]]].T
    labels, reached = ({"", *each[~is_marked]} for each in (firsts, successors))
    for row in np.flatnonzero(is_marked):
        mark, _, rest = firsts[row].partition(" ")
        is_struck = mark == "#" and (rest in labels or sheets.is_number(successors[row]))
        is_remark = not sheet.codes[row, last] or (is_struck and 0 in places.values())
        is_marked[row] = is_remark and firsts[row] not in reached
    return np.asarray(is_marked)


def _find(head: list[Line]) -> tuple[Line, str]:
    closest: list[tuple[int, list[str]]] = []
    for line in head:
        delimiter = min(DELIMITERS, key=lambda each: len(_missing(line.cells(each))))
        if not (missing := _missing(line.cells(delimiter))):
            return line, delimiter
        closest.append((line.number, missing))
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
    return sheets.key(name) + "prime" * name.endswith(("'", "′", "’", "_"))


def _missing(names: list[str]) -> list[str]:
    named = {_FIELDS.get(_spelling(name)) for name in names}
    return [field for field in _REQUIRED if field not in named]


def _is_row(line: Line, delimiter: str) -> bool:
    cells = [cell for cell in line.cells(delimiter) if cell.lower() not in ("", "true", "false")]
    is_row = len(cells) >= len(_REQUIRED) and all(map(sheets.is_number, cells))
    return is_row and not line.text.startswith("#")


def _places(names: list[str], line: int, is_filled: list[bool]) -> dict[str, int]:
    """Any column but an index, remarks or an empty one might change the MDP."""
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        field = _FIELDS.get(spelling := _spelling(name))
        is_idle = INDEX_COLUMN.fullmatch(spelling) or REMARKS_COLUMN.fullmatch(spelling)
        if is_idle or not name or not (is_filled[place] or field in _NEVER_EMPTY):
            continue
        if not field:
            close = get_close_matches(spelling, _FIELDS, n=1, cutoff=0.8)
            advice = (
                "call it `probability`, `reward`, `cost` or `terminal` if it is one of those, "
                "`episode` if it tells a log's paths apart, or `note` if nothing depends on it"
            )
            advice = f"did you mean {_FIELDS[close[0]]}?" if close else advice
            raise on_line(line, f"unknown column {sheets.shown(name)}; {advice}")
        if places.setdefault(field, place) != place:
            both = f"columns {places[field] + 1} and {place + 1}"
            raise on_line(line, f"{both} both give the {field}; remove one")
    if {"reward", "cost"} <= places.keys():
        raise on_line(line, "there is a column of rewards and one of costs; keep one")
    for field in sorted(_ONLY_IN_LOGS & places.keys()) if "probability" in places else ():
        cause = f"rows with probabilities hold at every step, so {names[places[field]]!r:.40}"
        advice = "make it a part of the states' names if they depend on it, or else call it `note`"
        raise on_line(line, f"{cause} has no place among them; {advice}")
    return {field: place for field, place in places.items() if field != "time"}
