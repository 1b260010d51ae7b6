"""Taking the next work from the queue: one shard, or several that are small."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from sqlalchemy import ColumnElement, Connection, delete, select, update

from service.store import fairness, lifecycle, reuse, stages
from service.store.cutting import SHARD_BYTES, Work
from service.store.database import AnyRow, Now
from service.store.fairness import CLAIMABLE
from service.store.tables import batches, shards

# Another worker may be taking an experiment's last shard at this moment.
_CANDIDATES = 8
_MOST_SHARDS = 100
_SECONDS_OF_SEVERAL = 0.25

# A shard, with what its batch says of it.
_DESCRIBED = select(
    *shards.c["pk", "users", "seeds", "positions"],
    (shards.c.failures + shards.c.losses).label("blames"),
    batches,
).where(batches.c.experiment == shards.c.experiment, batches.c.batch == shards.c.batch)


@dataclass(frozen=True, eq=False)
class Claim:
    token: str
    owner: str
    experiment: int
    experiment_id: str
    shards: dict[int, Work]
    """By their primary keys. With none, all their runs were stored already."""
    has_plugins: bool

    @property
    def seconds(self) -> float:
        """By estimate. The owner has been charged for them."""
        return sum(work.seconds for work in self.shards.values())

    def __str__(self) -> str:
        named = [f" arm={work.batch.arm} shard={pk}" for pk, work in self.shards.items()]
        others = f" and {len(named) - 1} more" * (len(named) > 1)
        return f"experiment={self.experiment_id}{''.join(named[:1])}{others}"


def claim(
    connection: Connection,
    worker: str,
    plugins: Mapping[str, str],
    lease_seconds: float,
    *,
    express_besides: Collection[int] | None = None,
) -> Claim | None:
    token = secrets.token_hex(16)

    def lease(which: ColumnElement[bool], most: int) -> Sequence[AnyRow]:
        free = select(shards.c.pk).where(which, CLAIMABLE).order_by(shards.c.pk).limit(most)
        # Without this fence, Postgres may run the query anew for each row, and take more.
        locked = free.with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
        statement = update(shards).where(shards.c.pk.in_(select(locked)))
        statement = statement.values(token=token, worker=worker, lease_until=Now() + lease_seconds)
        leased = shards.c.pk.in_(connection.scalars(statement.returning(shards.c.pk)).all())
        return connection.execute(_DESCRIBED.where(leased).order_by(shards.c.pk)).all()

    candidates = fairness.in_turn(plugins, express_besides).limit(_CANDIDATES)
    for experiment, public_id, owner in connection.execute(candidates).all():
        for first in lease(shards.c.experiment == experiment, 1):
            more = list(_companions(connection, first))
            held = [first, *(lease(shards.c.pk.in_(more), len(more)) if more else ())]
            fairness.lock_owner(connection, owner)
            lifecycle.start(connection, experiment)
            left = _left_to_simulate(connection, experiment, {row.pk: _work(row) for row in held})
            taken = Claim(token, owner, experiment, public_id, left, first.has_plugins)
            fairness.charge(connection, owner, experiment, taken.seconds)
            return taken
    return None


def any_claimable(connection: Connection, plugins: Mapping[str, str]) -> bool:
    candidates = fairness.in_turn(plugins).order_by(None)
    return connection.execute(candidates.limit(1)).first() is not None


def _companions(connection: Connection, first: AnyRow) -> Iterator[int]:
    """The next shards, while all together are small.

    One that was blamed before, or has plugins, goes alone, so that a failure is known to be its.
    """
    seconds = size = 0.0

    def fits(shard: AnyRow) -> bool:
        nonlocal seconds, size
        seconds += _work(shard).seconds
        size += len(shard.seeds) * shard.run_bytes
        is_small = seconds <= _SECONDS_OF_SEVERAL and size <= SHARD_BYTES
        return is_small and not (shard.has_plugins or shard.blames)

    if fits(first):
        waiting = _DESCRIBED.where(shards.c.experiment == first.experiment, shards.c.pk > first.pk)
        waiting = waiting.where(shards.c.token.is_(None)).order_by(shards.c.pk)
        following = connection.execute(waiting.limit(_MOST_SHARDS - 1)).all()
        yield from (shard.pk for shard in takewhile(fits, following))


def _left_to_simulate(
    connection: Connection, experiment: int, held: dict[int, Work]
) -> dict[int, Work]:
    """Reuse what others have stored since the shards were cut."""
    if not lifecycle.lock_if_unfinished(connection, experiment):
        return held
    rests = reuse.take_stored(connection, experiment, list(held.values()))
    left = dict(zip(held, rests, strict=True))
    for pk, rest in zip(held, rests, strict=True):
        if not rest.seeds:
            connection.execute(delete(shards).where(shards.c.pk == pk))
            del left[pk]
        elif rest.seeds != held[pk].seeds:
            shortened = update(shards).values(seeds=rest.seeds, positions=rest.positions)
            connection.execute(shortened.where(shards.c.pk == pk))
    if not left:
        stages.advance(connection, experiment)
    return left


def _work(shard: AnyRow) -> Work:
    return Work(shard, shard.users, shard.seeds, shard.positions)
