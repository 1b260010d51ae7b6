"""The types of the fields that describe an MDP: starts, names, tables and grids."""

from collections import Counter
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from qreuse_core.specs.base import Index, Items, NonNegative, Number, Seed, storable

# Loose enough for probabilities typed to four places, and for the rounding of their sum.
SUM_TOLERANCE = 1e-4 + 1e-12
LONGEST_NAME = 200
NO_FIRST_ID = (
    "no state and no action has the id 0; give `first_id` (`--first-id`): 1 if the ids count "
    "from 1, as in R, Julia and MATLAB, or 0 if they only happen to skip it"
)

_Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(storable)]


def _distinct(names: list[str]) -> list[str]:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{name!r} appears {count} times; give each its own name")
    return names


def _depth(table: object) -> str:
    depth = 0
    while isinstance(table, list | tuple):
        depth += 1
        table = table[0] if table else None
    return f"depth {depth}"


def _nested(expected: str) -> Discriminator:
    return Discriminator(
        _depth, custom_error_type="table_shape", custom_error_message=f"give {expected}"
    )


def _lines(rows: object) -> object:
    return rows.strip("\r\n").splitlines() if isinstance(rows, str) else rows


def _rectangular(rows: list[str]) -> list[str]:
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}")
    return rows


# Tagged, since trying both forms would slow down the reading of many rows.
IndexOrName = Annotated[
    Annotated[Index, Tag("number")] | Annotated[_Name, Tag("word")],
    Discriminator(lambda value: "word" if isinstance(value, str) else "number"),
]
"""A state or an action. `Outline.index` resolves it."""
Names = Annotated[Items[_Name], AfterValidator(_distinct)]
Start = _Name | Index | Items[NonNegative]
MdpSeed = Literal["run"] | Seed
"""With `run`, each run meets the MDP of its own seed."""

Transitions = Annotated[
    Annotated[Items[Items[Items[NonNegative]]], Tag("depth 3")]
    | Annotated[Items[Items[Items[Items[NonNegative]]]], Tag("depth 4")],
    _nested("nested lists shaped [S][A][S] or [H][S][A][S]"),
]
Rewards = Annotated[
    Annotated[Items[Number], Tag("depth 1")]
    | Annotated[Items[Items[Number | None]], Tag("depth 2")]
    | Annotated[Items[Items[Items[Number | None]]], Tag("depth 3")]
    | Annotated[Items[Items[Items[Items[Number | None]]]], Tag("depth 4")],
    _nested("nested lists shaped [S], [S][A], [H][S][A], or like the transitions"),
]

_ROWS_OR_LINES = BeforeValidator(
    _lines,
    json_schema_input_type=Annotated[list[str], Field(examples=[["SG"]])]
    | Annotated[str, Field(examples=["SG"])],
)
Layout = Annotated[
    Items[Annotated[str, Field(min_length=1)]], AfterValidator(_rectangular), _ROWS_OR_LINES
]
Legend = dict[Annotated[str, Field(min_length=1, max_length=1)], Literal[".", "#", "S", "G", "X"]]
Lake = Annotated[
    Items[Annotated[str, Field(pattern="^[SFHG]+$", max_length=100)]],
    Field(max_length=100),
    AfterValidator(_rectangular),
    _ROWS_OR_LINES,
]
