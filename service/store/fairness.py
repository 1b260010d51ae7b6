"""Whose turn it is: first among owners, then among one owner's experiments.

Each has a virtual time, which a claim advances by the shard's estimated cost; the least goes next.
A newcomer starts at the least time of those waiting, so that it neither starves them nor waits
for them to finish; with none waiting, it starts at the greatest, so that the past counts for none.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, Select, exists, func, select, tuple_, update

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.analysis.reports import UNFINISHED
from service.store.database import Now, upsert
from service.store.tables import batches, experiments, owners, plugins, shards

ACTIVE = experiments.c.status.in_(UNFINISHED)
_UNCLAIMED = shards.c.token.is_(None)
_ours, _theirs, _leased = batches.alias("ours"), batches.alias("theirs"), shards.alias("leased")
# Whether a worker is simulating runs that a shard could reuse, if it only waited.
_BEING_SIMULATED = exists().where(
    (_leased.c.lease_until > Now()) & (_leased.c.experiment != shards.c.experiment),
    _leased.c.least_seed <= shards.c.greatest_seed,
    _leased.c.greatest_seed >= shards.c.least_seed,
    (_theirs.c.experiment == _leased.c.experiment) & (_theirs.c.batch == _leased.c.batch),
    (_ours.c.experiment == shards.c.experiment) & (_ours.c.batch == shards.c.batch),
    _ours.c.reuses & (_theirs.c.key == _ours.c.key) & (_theirs.c.keeps_q | ~_ours.c.keeps_q),
)
CLAIMABLE = _UNCLAIMED & ~_BEING_SIMULATED.correlate(shards)
_WAITING = ACTIVE & exists().where(shards.c.experiment == experiments.c.pk, _UNCLAIMED)


def in_turn(
    installed: Mapping[str, str], express_besides: Collection[int] | None = None
) -> Select[int, str, str]:
    """The experiments that a worker with these plugins can go on with, the next one first.

    With `express_besides`, only the small ones that are not among those.
    """
    lacks_plugin = exists().where(
        plugins.c.experiment == experiments.c.pk,
        tuple_(plugins.c.kind, plugins.c.version).not_in(list(installed.items())),
    )
    query = (
        select(experiments.c.pk, experiments.c.id, experiments.c.owner)
        .join(owners)
        .where(ACTIVE, experiments.c.engine_version == ENGINE_VERSION, ~lacks_plugin)
        .where(exists().where(shards.c.experiment == experiments.c.pk, CLAIMABLE))
        .order_by(owners.c.virtual_time, experiments.c.virtual_time, experiments.c.pk)
    )
    if express_besides is None:
        return query
    return query.where(experiments.c.express, experiments.c.pk.not_in(express_besides))


def lock_owner(connection: Connection, owner: str) -> None:
    upsert(connection, owners, name=owner)


def join_queue(connection: Connection, owner: str) -> float:
    """Give a locked owner a place, if they have none. Returns a new experiment's virtual time."""
    theirs = select(func.min(experiments.c.virtual_time)).where(
        _WAITING, experiments.c.owner == owner
    )
    least: float | None = connection.scalar(theirs)
    if least is not None:
        return least
    others = select(func.min(owners.c.virtual_time)).join_from(owners, experiments).where(_WAITING)
    latest = select(func.max(owners.c.virtual_time))
    place = connection.scalar(
        select(func.coalesce(others.scalar_subquery(), latest.scalar_subquery(), 0.0))
    )
    placed = update(owners).where(owners.c.name == owner).values(virtual_time=place)
    # Runs in progress stay charged, or submitting long runs one by one would win every turn.
    if connection.scalar(select(exists().where(ACTIVE, experiments.c.owner == owner))):
        placed = placed.where(owners.c.virtual_time < place)
    connection.execute(placed)
    return 0.0


def charge(connection: Connection, owner: str, experiment: int, seconds: float) -> None:
    for table, row in (
        (owners, owners.c.name == owner),
        (experiments, experiments.c.pk == experiment),
    ):
        connection.execute(
            update(table).where(row).values(virtual_time=table.c.virtual_time + seconds)
        )
