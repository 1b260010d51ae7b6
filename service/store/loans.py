"""Runs are computed once: a batch borrows those that another experiment has stored.

A run is stored under the batch that simulated it. If that experiment is deleted, the run is handed
over to a borrower. On Postgres, a lock keeps borrowing and purging apart.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    and_,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

from service.store.database import Now
from service.store.rows import AnyRow
from service.store.tables import batches, chunks, experiments, loans, runs, seeds, shards

Borrowed = Mapping[int, Collection[int]]
"""For each batch, the positions of the seeds."""

_LOCK = 0x716C6F61
_MOST_HANDED_RUNS = 100
_MOST_HANDED_BYTES = 32 * 2**20

_ours, _theirs, _leased = batches.alias("ours"), batches.alias("theirs"), shards.alias("leased")
_CAN_LEND = (
    _ours.c.borrows
    & (_theirs.c.key == _ours.c.key)
    & (_theirs.c.experiment != _ours.c.experiment)
    & (_theirs.c.keeps_q | ~_ours.c.keeps_q)
)
# Whether a worker is simulating runs that a shard could borrow, if it only waited.
BEING_SIMULATED = (
    exists()
    .where(
        _leased.c.lease_until > Now(),
        _leased.c.least_seed <= shards.c.greatest_seed,
        _leased.c.greatest_seed >= shards.c.least_seed,
        (_theirs.c.experiment == _leased.c.experiment) & (_theirs.c.batch == _leased.c.batch),
        (_ours.c.experiment == shards.c.experiment) & (_ours.c.batch == shards.c.batch),
        _CAN_LEND,
    )
    .correlate(shards)
)
_LENT_RUN = (
    (runs.c.experiment == loans.c.lender)
    & (runs.c.batch == loans.c.lender_batch)
    & (runs.c.seed == loans.c.seed)
)


def borrow(
    connection: Connection,
    experiment: int,
    numbers: Collection[int],
    positions: range,
) -> Borrowed:
    """Borrow the missing runs of these batches, where some other experiment has them."""
    lendable = select(_ours.c.batch).where(
        _ours.c.experiment == experiment, _ours.c.batch.in_(numbers), _CAN_LEND
    )
    if not connection.execute(lendable.limit(1)).first():
        return {}
    wanted: ColumnElement[bool] = seeds.c.position.between(positions[0], positions[-1])
    wanted &= seeds.c.experiment == experiment
    lendable = lendable.where(_has_runs_among(connection, wanted))
    if not connection.execute(lendable.limit(1)).first():
        return {}
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock_shared(_LOCK)))
    offers = lendable.add_columns(
        _ours.c.experiment, seeds.c.seed, seeds.c.position, runs.c.experiment, runs.c.batch
    ).where(
        wanted & (seeds.c.tuning == _ours.c.tuning),
        (runs.c.experiment == _theirs.c.experiment) & (runs.c.batch == _theirs.c.batch),
        runs.c.seed == seeds.c.seed,
        _is_missing(experiment, _ours.c.batch),
        # A deleted experiment's runs may be half purged, but for those that are to be handed over.
        experiments.c.pk == _theirs.c.experiment,
        ~experiments.c.deleted | exists().where(_LENT_RUN),
    )
    columns = "batch", "experiment", "seed", "position", "lender", "lender_batch"
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    # Several experiments may offer one run, and any of them will do.
    statement = insert(loans).from_select(columns, offers).on_conflict_do_nothing()
    borrowed = defaultdict(set)
    for batch, position in connection.execute(statement.returning(loans.c.batch, loans.c.position)):
        borrowed[batch].add(position)
    return borrowed


def still_missing(
    connection: Connection, experiment: int, numbers: Collection[int], positions: range
) -> Mapping[int, dict[int, int]]:
    """The seeds at these positions that these batches must simulate, by batch and position."""
    query = select(_ours.c.batch, seeds.c.position, seeds.c.seed).where(
        (_ours.c.experiment == experiment) & _ours.c.batch.in_(numbers),
        (seeds.c.experiment == experiment) & (seeds.c.tuning == _ours.c.tuning),
        seeds.c.position.between(positions[0], positions[-1]),
        _is_missing(experiment, _ours.c.batch),
    )
    missing = defaultdict[int, dict[int, int]](dict)
    for batch, position, seed in connection.execute(query.order_by(seeds.c.position)):
        missing[batch][position] = seed
    return missing


def _has_runs_among(connection: Connection, wanted: ColumnElement[bool]) -> ColumnElement[bool]:
    """Of a lender, by the range of these seeds: one look, where the seeds would take one each."""
    ranges = select(func.min(seeds.c.seed), func.max(seeds.c.seed)).where(wanted)
    held = runs.alias()
    theirs = (held.c.experiment == _theirs.c.experiment) & (held.c.batch == _theirs.c.batch)
    within = (
        exists().where(theirs, held.c.seed.between(least, greatest)).correlate(_theirs)
        for least, greatest in connection.execute(ranges.group_by(seeds.c.tuning))
    )
    return or_(false(), *within)


def _is_missing(experiment: int, batch: ColumnElement[int]) -> ColumnElement[bool]:
    """Of a seed. A run that was borrowed may since have been handed over, so look in both."""
    # Postgres would turn NOT EXISTS into a join that reads a new batch's runs again for each seed,
    # since its statistics say that there are none. A scalar is looked up by key.
    on_loan, owned = (
        select(held.c.seed)
        .where(held.c.experiment == experiment, held.c.batch == batch, held.c.seed == seeds.c.seed)
        .correlate_except(held)
        .scalar_subquery()
        for held in (loans.alias(), runs.alias())
    )
    return on_loan.is_(None) & owned.is_(None)


def keep_borrowers_out(connection: Connection) -> bool:
    """Until the transaction ends. It fails instead of waiting, so that it cannot deadlock."""
    if connection.dialect.name == "sqlite":
        return True
    return bool(connection.scalar(select(func.pg_try_advisory_xact_lock(_LOCK))))


def hand_over_some(connection: Connection, lender: int) -> bool:
    """Give some of a deleted experiment's lent runs to their borrowers. False if none is left."""
    query = (
        select(loans, batches.c.keeps_q, batches.c.run_bytes)
        .join(batches, batches.c.experiment == loans.c.experiment)
        .where(batches.c.batch == loans.c.batch, loans.c.lender == lender)
    )
    # A run goes to a borrower that needs its Q table, if there is one.
    in_order = query.order_by(loans.c.lender_batch, loans.c.seed, batches.c.keeps_q.desc())
    handed, size = set(), 0
    for loan in connection.execute(in_order.limit(_MOST_HANDED_RUNS)).all():
        if size < _MOST_HANDED_BYTES and (loan.lender_batch, loan.seed) not in handed:
            _hand_over(connection, loan)
            handed.add((loan.lender_batch, loan.seed))
            size += loan.run_bytes
    return bool(handed)


def _hand_over(connection: Connection, loan: AnyRow) -> None:
    """The run's other loans follow it, by their foreign key."""

    def at(table: Table, experiment: int, batch: int) -> ColumnElement[bool]:
        return and_(
            table.c.experiment == experiment, table.c.batch == batch, table.c.seed == loan.seed
        )

    old = (loan.lender, loan.lender_batch)
    new = {"experiment": loan.experiment, "batch": loan.batch}
    connection.execute(delete(loans).where(at(loans, loan.experiment, loan.batch)))
    connection.execute(update(runs).where(at(runs, *old)).values(**new, position=loan.position))
    wanted = update(chunks).where(at(chunks, *old))
    if not loan.keeps_q:
        wanted = wanted.where(chunks.c.series == "regret")
    connection.execute(wanted.values(new))
