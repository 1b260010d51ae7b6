"""Cutting the runs that a batch lacks into shards."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil

from sqlalchemy import Connection

from service.store.loans import Borrowed
from service.store.rows import AnyRow, insert_rows
from service.store.tables import shards

Piece = Sequence[tuple[int, int]]
"""Positions, each with its seed."""

_SHARD_SECONDS = 0.5
# A worker holds a shard's results in memory until it stores them.
SHARD_BYTES = 32 * 2**20
# A plugin's price may be far too low, so several slots try its runs.
_LEAST_PLUGIN_SHARDS = 4
# What remains is cut again if need be, so one slow run does not make thousands of shards.
_MOST_RECUT_SHARDS = 16


def queue(
    connection: Connection,
    experiment: int,
    new: Sequence[AnyRow],
    seeds: Mapping[int, int],
    borrowed: Borrowed,
) -> None:
    """Add the shards of these batches, for these seeds by position."""
    listed = list(seeds.items())
    pieces = [
        (batch.batch, piece)
        for batch in new
        for piece in _cut(batch, listed, borrowed.get(batch.batch, ()))
    ]
    # The arms advance together, so that partial results can be compared.
    _add(connection, experiment, sorted(pieces, key=lambda entry: entry[1][0]))


def queue_rest(connection: Connection, experiment: int, batch: int, rest: Piece, size: int) -> None:
    """Add shards for the runs that a worker did not get to, of the size that it managed."""
    count = min(ceil(len(rest) / size), _MOST_RECUT_SHARDS)
    _add(connection, experiment, [(batch, piece) for piece in _split(rest, count)])


def _cut(batch: AnyRow, listed: Piece, borrowed: Collection[int]) -> Iterator[Piece]:
    """Into equal shards of about half a second, or of four times the set-up."""
    missing = [entry for entry in listed if entry[0] not in borrowed]
    by_time = max(_SHARD_SECONDS, 4 * batch.setup_seconds) // batch.run_seconds
    count = ceil(len(missing) / max(1, min(by_time, SHARD_BYTES // batch.run_bytes)))
    if batch.has_plugins:
        count = max(count, min(len(missing), _LEAST_PLUGIN_SHARDS))
    return _split(missing, count)


def _split(whole: Piece, count: int) -> Iterator[Piece]:
    ends = [len(whole) * (part + 1) // count for part in range(count)]
    return (whole[first:end] for first, end in pairwise([0, *ends]))


def _add(connection: Connection, experiment: int, pieces: Sequence[tuple[int, Piece]]) -> None:
    rows: list[Mapping[str, int]] = [
        {
            "batch": batch,
            "first_position": piece[0][0],
            "last_position": piece[-1][0],
            "least_seed": min(seed for _, seed in piece),
            "greatest_seed": max(seed for _, seed in piece),
        }
        for batch, piece in pieces
    ]
    insert_rows(connection, shards, rows, experiment=experiment, failures=0, losses=0)
