"""A CSV of transitions, as columns of numbers.

What could be read in two ways is refused, with its line and the cause.
"""

import unicodedata
from typing import Any

import numpy as np

from qreuse_core.files.sheets import Sheet, is_number, numbered, shown
from qreuse_core.files.transitions.header import OUTCOME, with_header
from qreuse_core.mdps.counting import Columns
from qreuse_core.mdps.model import Flags, Integers
from qreuse_core.specs.base import LARGEST_INTEGER, LARGEST_NUMBER
from qreuse_core.specs.mdp_parts import LONGEST_NAME, SUM_TOLERANCE

_FLAGS = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "no": 0}
_SWITCHES = "terminal", "done", "truncated"


def read_delimited(data: bytes, first_id: int) -> tuple[Columns, dict[str, list[str]]]:
    """By field; and `state_names` and `action_names`, for those that have names."""
    sheet, places = with_header(data)
    for field, place in places.items():
        sheet.refuse(sheet.codes[:, place] == 0, place, f"the cell for {field} is empty")
    columns: Columns = {}
    names: dict[str, list[str]] = {}
    for fields in ("state", "next_state"), ("action",):
        labels, indices = sheet.distinct([places[field] for field in fields])
        # A word among numbers is more likely a slip than a name.
        if 2 * sum(map(is_number, labels)) < len(labels):
            indices = indices.reshape(-1, len(fields))
            names[f"{fields[0]}_names"], indices = _named(sheet, fields[0], labels, indices)
            columns |= zip(fields, indices.T, strict=True)
    if "episode" in places:
        columns["episode"] = sheet.distinct([places["episode"]])[1]
    numeric = {f: n for f, n in places.items() if f not in (*columns, *_SWITCHES)}
    small = [numeric["probability"]] if "probability" in numeric else []
    sheet.check_marks([n for n in numeric.values() if n not in small], small)
    for field, place in places.items():
        if field not in columns:
            columns[field] = _column(sheet, field, place, first_id)
    if (models := columns.get(OUTCOME)) is not None:
        cause = "the file holds several models, so its probabilities would sum to more than 1"
        cause = f"a second {OUTCOME} starts here: {cause}; keep the rows of one"
        sheet.refuse(models != models[0], places[OUTCOME], cause)
    if "probability" in columns:
        _check_sums(sheet, places, columns)
    return columns, names


def _named(sheet: Sheet, axis: str, labels: list[str], at: Integers) -> tuple[list[str], Integers]:
    """An accent may be saved within its letter or after it, which is the same name."""
    names, merged = numbered(unicodedata.normalize("NFC", x[: 2 * LONGEST_NAME]) for x in labels)
    looks: dict[str, str] = {}
    for index, name in enumerate(names):
        look = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        if (like := looks.setdefault(look, name)) != name or len(name) > LONGEST_NAME:
            cause = f"is nearly {shown(like)}; spell them alike, or if they are two, rename one"
            cause = cause if like != name else f"is longer than {LONGEST_NAME} characters"
            row = np.argwhere(merged[at] == index)[0, 0]
            raise sheet.fault(row, f"{axis} {shown(name)} {cause}")
    return names, merged[at]


def _column(sheet: Sheet, field: str, place: int, first_id: int) -> Any:
    def refuse(wrong: Flags, cause: str) -> None:
        sheet.refuse(wrong, place, f"{field} {{}} {cause}")

    values = sheet.values[sheet.codes[:, place]]
    if field in _SWITCHES:
        words, indices = sheet.distinct([place])
        flags = np.array([_FLAGS.get(word.lower(), np.nan) for word in words])[indices]
        values = np.where(np.isnan(values), flags, values)
        refuse((values != 0) & (values != 1), "is not true, false, 1 or 0")
        return values > 0
    is_id = field in ("state", "action", "next_state")
    advice = "as the others are; number all, or name all" if is_id else "such as 2, -0.5 or 1e-3"
    refuse(np.isnan(values), f"is not a number, {advice}")
    if field == "probability":
        refuse((values < 0) | (values > 1 + SUM_TOLERANCE), "is not between 0 and 1")
    refuse(np.abs(values) > LARGEST_NUMBER, f"is beyond ±{LARGEST_NUMBER:g}")
    if field in ("probability", "reward", "cost", "step"):
        return values
    first, is_whole = first_id * is_id, (values == np.floor(values)) & (values <= LARGEST_INTEGER)
    refuse(~is_whole | (values < 0), f"is not a whole number from {first} to {LARGEST_INTEGER}")
    refuse(values < first, "is below `first_id`; leave that out for ids that count from 0")
    return values.astype(np.int64) - first


def _check_sums(sheet: Sheet, places: dict[str, int], columns: Columns) -> None:
    """The MDP checks these too, but it knows neither the lines nor the ids as written."""
    pairs = columns["state"] * (LARGEST_INTEGER + 1) + columns["action"]
    group = np.unique(pairs, return_inverse=True)[1]
    sums = np.bincount(group, columns["probability"])[group]
    for row in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[:1]:
        cells = sheet.texts[sheet.codes[row, [places["state"], places["action"]]]]
        state, action = (cell if cell.isdecimal() else shown(cell) for cell in cells)
        cause = f"the probabilities of state {state}, action {action} sum to {sums[row]:g}"
        raise sheet.fault(row, f"{cause}; make them sum to 1")
