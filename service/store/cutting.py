"""Cutting the runs that a batch lacks into shards."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from sqlalchemy import Connection

from service.store.database import AnyRow, insert_rows
from service.store.tables import shards

_SHARD_SECONDS = 0.5
# A worker holds a shard's results in memory until it stores them.
SHARD_BYTES = 32 * 2**20
# A plugin's price may be far too low, so several slots try its runs.
_LEAST_PLUGIN_SHARDS = 4
# What remains is cut again if need be, so one slow run does not make thousands of shards.
_MOST_RECUT_SHARDS = 16


class Work(NamedTuple):
    """Runs that a batch lacks."""

    batch: AnyRow
    users: int
    """For how many arms and candidates each of them counts."""
    seeds: list[int]
    positions: list[int]
    """Of these seeds, among the experiment's."""

    @property
    def seconds(self) -> float:
        return float(self.batch.setup_seconds + len(self.seeds) * self.batch.run_seconds)

    def part(self, first: int, end: int | None = None) -> "Work":
        return self._replace(seeds=self.seeds[first:end], positions=self.positions[first:end])


def queue(connection: Connection, works: Iterable[Work]) -> None:
    parts = [part for work in works for part in _split(work, _shard_count(work))]
    # The arms advance together, so that partial results can be compared.
    _add(connection, sorted(parts, key=lambda part: part.positions[0]))


def queue_rest(connection: Connection, work: Work, done: int) -> None:
    """Add shards for the runs that a worker did not get to, of the size that it managed."""
    rest = work.part(done)
    _add(connection, _split(rest, min(ceil(len(rest.seeds) / done), _MOST_RECUT_SHARDS)))


def _shard_count(work: Work) -> int:
    """For equal shards of about half a second, or of four times the set-up."""
    batch, runs = work.batch, len(work.seeds)
    by_time = max(_SHARD_SECONDS, 4 * batch.setup_seconds) // batch.run_seconds
    count: int = ceil(runs / max(1, min(by_time, SHARD_BYTES // batch.run_bytes)))
    return max(count, min(runs, _LEAST_PLUGIN_SHARDS)) if batch.has_plugins else count


def _split(work: Work, count: int) -> Iterator[Work]:
    ends = [len(work.seeds) * (part + 1) // count for part in range(count)]
    return (work.part(first, end) for first, end in pairwise([0, *ends]))


def _add(connection: Connection, parts: Iterable[Work]) -> None:
    rows = [
        {
            "experiment": part.batch.experiment,
            "batch": part.batch.batch,
            "users": part.users,
            "seeds": part.seeds,
            "positions": part.positions,
            "least_seed": min(part.seeds),
            "greatest_seed": max(part.seeds),
        }
        for part in parts
    ]
    insert_rows(connection, shards, rows, failures=0, losses=0)
