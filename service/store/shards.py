"""The queue: claiming a shard under a lease, and giving it up again.

Whatever a holder does is guarded by the random token of its claim, so a worker that comes back
after its lease has passed to another changes nothing.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, delete, func, select, update

from service.store import cutting, fairness, lifecycle, loans, runs, stages, workers
from service.store.codec import PackedRun
from service.store.database import Now
from service.store.fairness import ACTIVE, CLAIMABLE
from service.store.rows import AnyRow
from service.store.tables import batches, experiments, shards

MOST_FAILURES = 3
# Runs are in child processes, so a worker's death is seldom the fault of a shard.
MOST_LOSSES = 5
# Another worker may be taking an experiment's last shard at this moment.
_CANDIDATES = 8
_RELEASED = {"token": None, "worker": None, "lease_until": None}


@dataclass(frozen=True, eq=False)
class Claim:
    pk: int
    token: str
    owner: str
    experiment: int
    experiment_id: str
    batch: int
    arm: int
    candidate: int
    seeds: dict[int, int]
    """Those to simulate, by position. With none, all could be borrowed, and the shard is gone."""
    keeps_q: bool
    has_plugins: bool
    seconds: float
    """By estimate. The owner has been charged for them."""

    def __str__(self) -> str:
        return f"experiment={self.experiment_id} arm={self.arm} shard={self.pk}"


class Spent(NamedTuple):
    """What a shard really took, and the limit on that for a whole experiment."""

    seconds: float
    limit: int


class ClaimLostError(Exception):
    """The lease has passed to another worker, or the experiment has been stopped."""


def claim(
    connection: Connection,
    worker: str,
    plugins: Mapping[str, str],
    lease_seconds: float,
    *,
    express_besides: Collection[int] | None = None,
) -> Claim | None:
    candidates = fairness.in_turn(plugins, express_besides).limit(_CANDIDATES)
    for experiment, owner in connection.execute(candidates).all():
        first = (
            select(shards.c.pk)
            .where(shards.c.experiment == experiment, CLAIMABLE)
            .order_by(shards.c.pk)
            .limit(1)
            .with_for_update(skip_locked=True)
        )
        shard = connection.execute(
            update(shards)
            .where(shards.c.pk == first.scalar_subquery())
            .values(token=secrets.token_hex(16), worker=worker, lease_until=Now() + lease_seconds)
            .returning(shards)
        ).first()
        if shard:
            return _begin(connection, shard, owner)
    return None


def _begin(connection: Connection, shard: AnyRow, owner: str) -> Claim:
    """Borrow what others have stored since the shard was cut, and charge for the rest."""
    experiment, batch = shard.experiment, _batch_of(connection, shard)
    positions = range(shard.first_position, shard.last_position + 1)
    fairness.lock_owner(connection, owner)
    lifecycle.start(connection, experiment)
    if batch.borrows and lifecycle.lock_if_unfinished(connection, experiment):
        borrowed = loans.borrow(connection, experiment, [shard.batch], positions)
        stages.count(connection, experiment, {each: len(borrowed[each]) for each in borrowed})
    seeds = loans.still_missing(connection, batch, positions)
    seconds = batch.setup_seconds + len(seeds) * batch.run_seconds
    if seeds:
        fairness.charge(connection, owner, experiment, seconds)
    else:
        connection.execute(delete(shards).where(shards.c.pk == shard.pk))
        stages.advance(connection, experiment)
    return Claim(
        pk=shard.pk,
        token=shard.token,
        owner=owner,
        experiment=experiment,
        experiment_id=_public_id(connection, experiment),
        batch=batch.batch,
        arm=batch.arm,
        candidate=batch.candidate,
        seeds=seeds,
        keeps_q=batch.keeps_q,
        has_plugins=batch.has_plugins,
        seconds=seconds,
    )


def any_claimable(connection: Connection, plugins: Mapping[str, str]) -> bool:
    candidates = fairness.in_turn(plugins).order_by(None)
    return connection.execute(candidates.limit(1)).first() is not None


def still_wanted(connection: Connection, claims: Collection[Claim]) -> set[str]:
    """The tokens of the claims that are still held, for experiments that are still going."""
    query = select(shards.c.token).join(experiments).where(_held(*claims), ACTIVE)
    return set(connection.scalars(query))


def renew(connection: Connection, claims: Collection[Claim], lease_seconds: float) -> None:
    # A locked shard is being finished, and must not hold up the others' leases.
    free = select(shards.c.pk).where(_held(*claims)).with_for_update(skip_locked=True)
    until = Now() + lease_seconds
    connection.execute(update(shards).where(shards.c.pk.in_(free)).values(lease_until=until))


def finish(connection: Connection, held: Claim, packed: Sequence[PackedRun], spent: Spent) -> None:
    """Store a shard's runs and its completion together, or raise `ClaimLostError`.

    If there are fewer runs than seeds, the rest become new shards.
    """
    if not connection.execute(delete(shards).where(_held(held))).rowcount:
        raise ClaimLostError
    experiment, done, entries = held.experiment, len(packed), list(held.seeds.items())
    if held.has_plugins:
        fairness.charge(connection, held.owner, experiment, spent.seconds - held.seconds)
    runs.add(connection, experiment, held.batch, list(held.seeds)[:done], packed)
    if not lifecycle.lock_if_unfinished(connection, experiment):
        raise ClaimLostError
    cutting.queue_rest(connection, experiment, held.batch, entries[done:], done)
    stages.count(connection, experiment, {held.batch: done}, simulated=done)
    stages.advance(connection, experiment)
    if held.has_plugins:
        lifecycle.count_plugin_seconds(connection, experiment, *spent)


def release(connection: Connection, *claims: Claim) -> None:
    """Hand shards back, through no fault of theirs."""
    connection.execute(update(shards).where(_held(*claims)).values(_RELEASED))


def record_failure(
    connection: Connection,
    held: Claim,
    cause: str,
    code: str = "run_failed",
    *,
    final: bool = False,
) -> None:
    """The experiment fails with its shard's third failure, or with one that is `final`."""
    for shard in _blame(connection, _held(held), shards.c.failures):
        if final:
            lifecycle.fail(connection, held.experiment, code, f"arm {held.arm}: {cause}")
        elif shard.failures >= MOST_FAILURES:
            detail = f"arm {held.arm} failed {shard.failures} times: {cause}"
            lifecycle.fail(connection, held.experiment, code, detail)


def workers_overdue(connection: Connection) -> list[str]:
    query = select(shards.c.worker).where(shards.c.lease_until < Now()).distinct()
    return list(connection.scalars(query))


def requeue_overdue(connection: Connection, worker: str) -> set[str]:
    """Take back the shards of a worker with an overdue lease. Returns their experiments' ids."""
    overdue = (shards.c.lease_until < Now()).label("overdue")
    theirs = connection.execute(
        select(shards.c.pk, shards.c.experiment, overdue)
        .where(shards.c.worker == worker, shards.c.lease_until.is_not(None))
        .with_for_update(skip_locked=True)
    ).all()
    lost = [shard for shard in theirs if shard.overdue]
    # Leases end at different times, but a death is judged from all that the worker held.
    dead = bool(lost) and not workers.is_alive(connection, worker)
    lost = list(theirs) if dead else lost
    these = shards.c.pk.in_([shard.pk for shard in lost])
    if not dead:
        # An outage hid a claim's success from the worker, or kept it from handing one back.
        connection.execute(update(shards).where(these).values(_RELEASED))
    else:
        _count_loss(connection, these)
    return {_public_id(connection, shard.experiment) for shard in lost}


def backlog(connection: Connection) -> tuple[int, int]:
    """How many shards of unfinished experiments are waiting, and how many are leased."""
    query = select(func.count(), func.count(shards.c.token)).join_from(shards, experiments)
    total, leased = connection.execute(query.where(ACTIVE)).one()
    return total - leased, leased


def _held(*claims: Claim) -> ColumnElement[bool]:
    pks, tokens = [each.pk for each in claims], [each.token for each in claims]
    return shards.c.pk.in_(pks) & shards.c.token.in_(tokens)


def _count_loss(connection: Connection, which: ColumnElement[bool]) -> None:
    for shard in _blame(connection, which, shards.c.losses):
        if shard.losses >= MOST_LOSSES:
            arm = _batch_of(connection, shard).arm
            detail = f"arm {arm} lost its worker {shard.losses} times, perhaps for lack of memory"
            lifecycle.fail(connection, shard.experiment, "worker_lost", detail)


def _blame(
    connection: Connection, which: ColumnElement[bool], count: Column[int]
) -> Sequence[AnyRow]:
    blamed = update(shards).where(which).values({count.name: count + 1, **_RELEASED})
    return connection.execute(blamed.returning(shards)).all()


def _batch_of(connection: Connection, shard: AnyRow) -> AnyRow:
    its_own = batches.c.experiment == shard.experiment, batches.c.batch == shard.batch
    return connection.execute(select(batches).where(*its_own)).one()


def _public_id(connection: Connection, experiment: int) -> str:
    query = select(experiments.c.id).where(experiments.c.pk == experiment)
    public_id: str = connection.execute(query).scalar_one()
    return public_id
