"""A row for each episode of each run: as CSV, as Parquet, or in memory."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from pydantic_core import to_json

from qreuse_core.exports.bundle import versions
from qreuse_core.exports.episodes import BLOCK_VALUES, Block, Episodes, Sink
from qreuse_core.files.formats import inert

_BLOCK_TEXT_BYTES = 2**22


def csv(episodes: Episodes) -> Iterator[bytes]:
    return _stream(_tables(episodes, inert), pyarrow.csv.CSVWriter)


def parquet(episodes: Episodes) -> Iterator[bytes]:
    study = episodes.study
    metadata = {
        "qreuse.spec": to_json(study.spec_document()),
        "qreuse.versions": to_json(versions(study.engine_version)),
    }

    def writer(sink: Sink, schema: pa.Schema) -> pyarrow.parquet.ParquetWriter:
        return pyarrow.parquet.ParquetWriter(
            sink,
            schema.with_metadata(metadata),
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in ("episode", "regret")],
            column_encoding={"episode": "DELTA_BINARY_PACKED"},
        )

    return _stream(_tables(episodes, str), writer)


def table(episodes: Episodes) -> pa.Table:
    return pa.concat_tables(_tables(episodes, str))


def _stream(tables: Iterator[pa.Table], writer: Callable[..., Any]) -> Iterator[bytes]:
    sink = Sink()
    with writer(sink, next(tables).schema) as file:
        for each in tables:
            file.write_table(each)
            yield sink.drain()
    yield sink.drain()


def _tables(episodes: Episodes, as_text: Callable[[str], str]) -> Iterator[pa.Table]:
    """The first has no rows, so that there are columns even when no run has finished."""
    arms = [episodes.study.arms[index] for index in episodes.seeds]
    by_arm = pa.table(
        {
            "arm": [arm.index for arm in arms],
            "label": [as_text(arm.label) for arm in arms],
            **{
                path: _column([arm.params[path] for arm in arms], as_text)
                for path in arms[0].params
            },
        }
    )
    yield _rows(by_arm.slice(0, 1), Block([], range(0), np.empty((0, 0))))
    for number, arm in enumerate(arms):
        constants = by_arm.slice(number, 1)
        rows = min(BLOCK_VALUES, max(1, _BLOCK_TEXT_BYTES // constants.nbytes))
        for block in episodes.blocks(arm.index, rows):
            yield _rows(constants, block)


def _rows(constants: pa.Table, block: Block) -> pa.Table:
    repeated = constants.take(np.zeros(block.regret.size, dtype=np.int32))
    episodes = np.arange(block.window.start, block.window.stop) + 1
    varying = {
        "seed": np.array(block.seeds, dtype=np.int64).repeat(len(block.window)),
        "episode": np.tile(episodes, len(block.seeds)),
        "regret": block.regret.ravel(),
    }
    for place, (name, values) in enumerate(varying.items(), start=2):
        repeated = repeated.add_column(place, name, pa.array(values))
    return repeated


def _column(values: list[Any], as_text: Callable[[str], str]) -> pa.Array:
    """Numbers and flags keep their type; anything else, or a mixture, is text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        return pa.array(values)
    texts = (each if isinstance(each, str | None) else json.dumps(each) for each in values)
    return pa.array([text and as_text(text) for text in texts], pa.string())
