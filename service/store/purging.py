"""Removing deleted experiments, and the runs that no other uses, a few rows at a time."""

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, select, tuple_, update

from service.store import tables
from service.store.tables import batches, chunks, experiments, runs, uses

# Small enough that SQLite's other writers never wait long. A chunk is up to half a megabyte.
_PURGED_ROWS = 1000
_PURGED_CHUNKS = 64
_DELETED = select(experiments.c.pk).where(experiments.c.deleted).order_by(experiments.c.pk).limit(1)
_REST = batches, tables.candidates, tables.arms, tables.plugins, tables.tags, tables.specs


def purge_some(connection: Connection) -> bool:
    """Remove some of a deleted experiment's rows, and with the last, the experiment.

    It waits for no shard and locks the experiment last, since a claim locks them in that order.
    Returns whether there was one.
    """
    if (pk := connection.scalar(_DELETED)) is None:
        return False
    if (
        _emptied(connection, tables.shards, tables.shards.c.experiment == pk)
        and _runs_released(connection, pk)
        and all(_emptied(connection, table, table.c.experiment == pk) for table in _REST)
    ):
        connection.execute(delete(experiments).where(experiments.c.pk == pk))
    return True


def _runs_released(connection: Connection, pk: int) -> bool:
    """Let go of some of its runs, and say whether they were the last."""
    its_own = uses.c.experiment == pk
    some = select(runs.c.id).join(uses).where(its_own).limit(_PURGED_ROWS)
    # Whoever reuses a run locks it too. So once these are locked, all their uses can be seen.
    ids = connection.scalars(some.with_for_update(of=runs, skip_locked=True)).all()
    others = exists().where(uses.c.run == runs.c.id, ~its_own)
    keepers = others.where(
        batches.c.experiment == uses.c.experiment,
        batches.c.batch == uses.c.batch,
        batches.c.keeps_q,
    )
    unused, bare = (runs.c.id.in_(ids) & ~users for users in (others, keepers))
    needless = chunks.c.run.in_(select(runs.c.id).where(bare)) & (
        (chunks.c.series != "regret") | chunks.c.run.in_(select(runs.c.id).where(unused))
    )
    if _emptied(connection, chunks, needless):
        connection.execute(delete(uses).where(its_own, uses.c.run.in_(ids)))
        connection.execute(delete(runs).where(unused))
    # Chunks may take several transactions to go, and nobody must count on them meanwhile.
    connection.execute(update(runs).where(unused, runs.c.key.is_not(None)).values(key=None))
    connection.execute(update(runs).where(bare, runs.c.has_tables).values(has_tables=False))
    return not connection.scalar(select(exists().where(its_own)))


def _emptied(connection: Connection, table: Table, which: ColumnElement[bool]) -> bool:
    """Remove some of these rows, and say whether they were the last."""
    rows = select(*table.primary_key).where(which)
    size = _PURGED_CHUNKS if table is chunks else _PURGED_ROWS
    some = rows.limit(size).with_for_update(skip_locked=True)
    connection.execute(delete(table).where(tuple_(*table.primary_key).in_(some)))
    return not connection.execute(rows.limit(1)).first()
