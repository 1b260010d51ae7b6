"""Runs are computed once: a batch uses those that are stored under its key and seeds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, exists, select

from qreuse_core.experiment.stages import Score
from service.store import lifecycle
from service.store.cutting import Work
from service.store.database import insert_rows
from service.store.tables import experiments, runs, uses

_Runs = defaultdict[str, dict[int, Any]]
_IS_OF_A_KEPT_EXPERIMENT = (experiments.c.pk == uses.c.experiment) & ~experiments.c.deleted
# What was deleted is gone at once, however long its purge takes.
_IS_KEPT = exists().where(uses.c.run == runs.c.id, _IS_OF_A_KEPT_EXPERIMENT)
_KEPT = select(*runs.c["id", "key", "seed", *Score._fields]).where(_IS_KEPT)


def take_stored(connection: Connection, experiment: int, works: Sequence[Work]) -> list[Work]:
    """Give each its stored runs, and count them. Returns what is left of each."""
    seeds = [seed for work in works for seed in work.seeds]
    # The lock holds off a purge.
    locking = _KEPT.where(runs.c.seed.between(min(seeds), max(seeds))).with_for_update(read=True)
    found = stored(connection, {work.batch.key for work in works if work.batch.reuses}, locking)
    taken, left, count = [], [], 0
    for work in works:
        batch, rest = work.batch, work._replace(seeds=[], positions=[])
        for seed, position in zip(work.seeds, work.positions, strict=True):
            if (run := found[batch.key].get(seed)) and (run.has_tables or not batch.keeps_q):
                use = {"batch": batch.batch, "seed": seed, "position": position}
                taken.append(use | {"run": run.id})
                count += work.users
            else:
                rest.seeds.append(seed)
                rest.positions.append(position)
        left.append(rest)
    if taken:
        insert_rows(connection, uses, taken, experiment=experiment)
        lifecycle.count_runs(connection, experiment, count, reused=count)
    return left


def stored(connection: Connection, keys: set[str], rows: Select[*tuple[Any, ...]] = _KEPT) -> _Runs:
    """By key and seed. A run with tables can stand for one without, and so comes last and wins."""
    found: _Runs = defaultdict(dict)
    for run in connection.execute(rows.where(runs.c.key.in_(keys)).order_by(runs.c.has_tables)):
        found[run.key][run.seed] = run
    return found
