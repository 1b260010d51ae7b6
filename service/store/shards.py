"""What becomes of claimed shards: they are finished, handed back, or lost with their lease.

Whatever a holder does is guarded by the random token of its claim, so a worker that comes back
after its lease has passed to another changes nothing.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Column, ColumnElement, Connection, delete, func, select, update

from service.store import cutting, fairness, lifecycle, runs, stages, workers
from service.store.claims import Claim
from service.store.codec import PackedRun
from service.store.database import AnyRow, Now
from service.store.fairness import ACTIVE
from service.store.tables import batches, experiments, shards

MOST_FAILURES = 3
# Runs are in child processes, so a worker's death is seldom the fault of a shard.
MOST_LOSSES = 5
_RELEASED = {"token": None, "worker": None, "lease_until": None}


class ClaimLostError(Exception):
    """The lease has passed to another worker, or the experiment has been stopped."""


def still_wanted(connection: Connection, claims: Collection[Claim]) -> set[str]:
    """The tokens of the claims that are still held, for experiments that are still going."""
    query = select(shards.c.token).join(experiments).where(_held(*claims), ACTIVE)
    return set(connection.scalars(query))


def renew(connection: Connection, claims: Collection[Claim], lease_seconds: float) -> None:
    # A locked shard is being finished, and must not hold up the others' leases.
    free = select(shards.c.pk).where(_held(*claims)).with_for_update(skip_locked=True)
    until = Now() + lease_seconds
    connection.execute(update(shards).where(shards.c.pk.in_(free)).values(lease_until=until))


def finish(
    connection: Connection,
    held: Claim,
    packed: Sequence[Sequence[PackedRun]],
    seconds: float,
    limit: int,
) -> None:
    """Store each shard's runs and its completion together, or raise `ClaimLostError`.

    Where there are fewer runs than seeds, the rest become new shards. `seconds` is what they
    really took, and `limit` the most that an experiment's plugins may take.
    """
    if connection.execute(delete(shards).where(_held(held))).rowcount < len(held.shards):
        raise ClaimLostError
    experiment, outcomes = held.experiment, list(zip(held.shards.values(), packed, strict=True))
    if held.has_plugins:
        fairness.charge(connection, held.owner, experiment, seconds - held.seconds)
    runs.add(connection, experiment, outcomes)
    if not lifecycle.lock_if_unfinished(connection, experiment):
        raise ClaimLostError
    for work, done in outcomes:
        cutting.queue_rest(connection, work, len(done))
    counted = sum(work.users * len(done) for work, done in outcomes)
    reused = max(0, counted - sum(map(len, packed)))
    lifecycle.count_runs(connection, experiment, counted, reused)
    lifecycle.count_seconds(connection, experiment, seconds)
    stages.advance(connection, experiment)
    if held.has_plugins:
        lifecycle.count_plugin_seconds(connection, experiment, seconds, limit)


def release(connection: Connection, *claims: Claim) -> None:
    """Hand shards back, through no fault of theirs."""
    connection.execute(update(shards).where(_held(*claims)).values(_RELEASED))


def record_failure(
    connection: Connection, held: Claim, cause: str, code: str = "run_failed", final: bool = False
) -> None:
    """The experiment fails with its shard's third failure, or with one that is `final`."""
    for shard in _blame(connection, _held(held), shards.c.failures):
        if final or shard.failures >= MOST_FAILURES:
            times = "" if final else f" failed {shard.failures} times"
            detail = f"arm {_arm_of(connection, shard)}{times}: {cause}"
            lifecycle.fail(connection, held.experiment, code, detail)


def workers_overdue(connection: Connection) -> list[str]:
    query = select(shards.c.worker).where(shards.c.lease_until < Now()).distinct()
    return list(connection.scalars(query))


def requeue_overdue(connection: Connection, worker: str) -> set[str]:
    """Take back the shards of a worker with an overdue lease. Returns their experiments' ids."""
    overdue = (shards.c.lease_until < Now()).label("overdue")
    theirs = connection.execute(
        select(shards.c.pk, experiments.c.id, overdue)
        .join_from(shards, experiments)
        .where(shards.c.worker == worker, shards.c.lease_until.is_not(None))
        .with_for_update(of=shards, skip_locked=True)
    ).all()
    lost = [shard for shard in theirs if shard.overdue]
    # A dead worker loses all its shards at once, even those whose leases have time left.
    dead = bool(lost) and not workers.is_alive(connection, worker)
    lost = list(theirs) if dead else lost
    these = shards.c.pk.in_([shard.pk for shard in lost])
    if not dead:
        # An outage hid a claim's success from the worker, or kept it from handing one back.
        connection.execute(update(shards).where(these).values(_RELEASED))
    else:
        for shard in _blame(connection, these, shards.c.losses):
            if shard.losses >= MOST_LOSSES:
                fact = f"arm {_arm_of(connection, shard)} lost its worker {shard.losses} times"
                detail = f"{fact}, perhaps for lack of memory"
                lifecycle.fail(connection, shard.experiment, "worker_lost", detail)
    return {shard.id for shard in lost}


def backlog(connection: Connection) -> tuple[int, int]:
    """How many shards of unfinished experiments are waiting, and how many are leased."""
    query = select(func.count(), func.count(shards.c.token)).join_from(shards, experiments)
    total, leased = connection.execute(query.where(ACTIVE)).one()
    return total - leased, leased


def _held(*claims: Claim) -> ColumnElement[bool]:
    pks = [pk for claim in claims for pk in claim.shards]
    return shards.c.pk.in_(pks) & shards.c.token.in_([claim.token for claim in claims])


def _blame(
    connection: Connection, which: ColumnElement[bool], count: Column[int]
) -> Sequence[AnyRow]:
    blamed = update(shards).where(which).values({count.name: count + 1, **_RELEASED})
    return connection.execute(blamed.returning(shards)).all()


def _arm_of(connection: Connection, shard: AnyRow) -> int:
    its_own = batches.c.experiment == shard.experiment, batches.c.batch == shard.batch
    arm: int = connection.execute(select(batches.c.arm).where(*its_own)).scalar_one()
    return arm
