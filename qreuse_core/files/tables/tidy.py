"""Large CSV files as programs write them, which Arrow parses many times as fast as Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Below this, importing Arrow takes longer than it saves.
LEAST_BYTES = 2**21
# Quotes, padding, comments and C's `nan(…)` are for the careful reader.
_UNTIDY = b'"#`( \t\v\f\x1c\x1d\x1e\x1f'


class Coded(NamedTuple):
    """A column of labels."""

    distinct: list[str]
    codes: NDArray[np.int32]


def tidy_columns(
    body: bytes, width: int, labels: Sequence[int], value: int
) -> tuple[list[Coded], NDArray[np.float64]] | None:
    """Some columns of rows with commas. None unless every line has all cells, and a number."""
    if len(body) < LEAST_BYTES or not body.isascii() or any(byte in body for byte in _UNTIDY):
        return None
    import pyarrow as pa
    from pyarrow import csv

    names, label = list(map(str, range(width))), pa.dictionary(pa.int32(), pa.string())
    types: dict[str, Any] = {str(value): pa.float64()} | {str(each): label for each in labels}
    try:
        table = csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
            memory_pool=pa.system_memory_pool(),
        )
    except pa.ArrowInvalid:
        return None
    values, *columns = (column.combine_chunks() for column in table.unify_dictionaries().columns)
    coded = [Coded(each.dictionary.to_pylist(), _array(each.indices)) for each in columns]
    return coded, _array(values)


def _array(column: Any) -> NDArray[Any]:
    """Arrow's own conversion would import pandas, where that is installed."""
    return np.from_dlpack(column)
