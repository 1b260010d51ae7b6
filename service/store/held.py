"""Queries for the runs that an experiment holds: its own, and those that it has borrowed.

They are built once, since a summary runs one for each of up to a thousand arms, and building takes
longer than running. Their parameters are `experiment`, `batches`, and any that they name.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    CompoundSelect,
    Integer,
    Table,
    bindparam,
    select,
    union_all,
)

from qreuse_core.analysis.records import RunRecord
from service.store.tables import batches, chunks, loans, runs

_EXPERIMENT = bindparam("experiment", type_=BigInteger())
_BATCHES = bindparam("batches", type_=Integer(), expanding=True)
_SEEDS = bindparam("seeds", type_=BigInteger(), expanding=True)
_RECORD = [runs.c[field] for field in RunRecord._fields]


def _held(
    table: Table,
    columns: Sequence[ColumnElement[Any]],
    *conditions: ColumnElement[bool],
    numbers: Any = _BATCHES,
    by_seed: bool = False,
) -> CompoundSelect[Any]:
    """Runs or chunks, each with its batch as `holder`. With `by_seed`, only those of `seeds`.

    It is one statement, so that a run that is being handed over is seen exactly once.
    """
    parts = []
    for holder in table, loans:
        query = select(*columns, holder.c.batch.label("holder")).where(
            holder.c.experiment == _EXPERIMENT, holder.c.batch.in_(numbers), *conditions
        )
        if table is runs:
            query = query.add_columns(holder.c.position.label("place"))
        parts.append(query.where(holder.c.seed.in_(_SEEDS)) if by_seed else query)
    own, borrowed = parts
    lent = (table.c.experiment == loans.c.lender) & (table.c.batch == loans.c.lender_batch)
    return union_all(own, borrowed.where(lent, table.c.seed == loans.c.seed))


SEEDS = _held(runs, [runs.c.seed]).order_by("place")
RECORDS = _held(runs, _RECORD).order_by("place")
RECORDS_WITH_BINS = _held(runs, [*_RECORD, runs.c.bins]).order_by("place")
BINS = _held(runs, [runs.c.seed, runs.c.bins], by_seed=True)
SCORES = _held(
    runs,
    [runs.c.seed, runs.c.total_regret, runs.c.random_regret, runs.c.policy_regret],
    numbers=select(batches.c.batch).where(batches.c.experiment == _EXPERIMENT),
)
CHUNKS = _held(
    chunks,
    [chunks.c.seed, chunks.c.number, chunks.c.data],
    chunks.c.series == bindparam("series"),
    chunks.c.number.between(bindparam("first"), bindparam("last")),
    by_seed=True,
)
