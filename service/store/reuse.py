"""Runs are computed once: a batch uses those that are stored under its key and seeds."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, select

from service.store import lifecycle
from service.store.cutting import Work
from service.store.rows import insert_rows
from service.store.tables import experiments, runs, uses

_IS_OF_A_KEPT_EXPERIMENT = (experiments.c.pk == uses.c.experiment) & ~experiments.c.deleted


def take_stored(connection: Connection, experiment: int, works: Sequence[Work]) -> list[Work]:
    """Give each its stored runs, and count them. Returns what is left of each."""
    stored, taken, left, count = _stored(connection, works), [], [], 0
    for work in works:
        batch, rest = work.batch, work._replace(seeds=[], positions=[])
        for seed, position in zip(work.seeds, work.positions, strict=True):
            if run := stored.get((batch.key, seed, batch.keeps_q)):
                taken.append({"batch": batch.batch, "seed": seed, "position": position, "run": run})
                count += work.users
            else:
                rest.seeds.append(seed)
                rest.positions.append(position)
        left.append(rest)
    if taken:
        insert_rows(connection, uses, taken, experiment=experiment)
        lifecycle.count_runs(connection, experiment, count, reused=count)
    return left


def _stored(connection: Connection, works: Sequence[Work]) -> dict[tuple[str, int, bool], int]:
    """The ids of runs, by key, seed and whether tables are needed. The lock holds off a purge."""
    seeds = [seed for work in works for seed in work.seeds]
    query = select(runs.c.id, runs.c.key, runs.c.seed, runs.c.has_tables).where(
        runs.c.key.in_({work.batch.key for work in works if work.batch.reuses}),
        runs.c.seed.between(min(seeds), max(seeds)),
        # What was deleted is gone at once, however long its purge takes.
        exists().where(uses.c.run == runs.c.id, _IS_OF_A_KEPT_EXPERIMENT),
    )
    return {
        (run.key, run.seed, needs_tables): run.id
        for run in connection.execute(query.with_for_update(read=True))
        for needs_tables in (False, run.has_tables)
    }
