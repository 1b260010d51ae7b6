"""Taking the next work from the queue: one shard, or several that are small."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from service.store import cutting, fairness, lifecycle, loans, stages
from service.store.database import Now
from service.store.fairness import CLAIMABLE
from service.store.rows import AnyRow
from service.store.tables import batches, experiments, shards

# Another worker may be taking an experiment's last shard at this moment.
_CANDIDATES = 8
_MOST_SHARDS = 100
_SECONDS_OF_SEVERAL = 0.25

# A shard, with what its batch says of it.
_DESCRIBED = select(
    shards.c.pk,
    shards.c.first_position,
    shards.c.last_position,
    (shards.c.failures + shards.c.losses).label("blames"),
    batches,
).where(batches.c.experiment == shards.c.experiment, batches.c.batch == shards.c.batch)


class Shard(NamedTuple):
    pk: int
    batch: int
    arm: int
    candidate: int
    keeps_q: bool
    seeds: dict[int, int]
    """Those to simulate, by position."""


@dataclass(frozen=True, eq=False)
class Claim:
    token: str
    owner: str
    experiment: int
    experiment_id: str
    shards: list[Shard]
    """With none, all their runs could be borrowed."""
    has_plugins: bool
    seconds: float
    """By estimate. The owner has been charged for them."""

    def __str__(self) -> str:
        first = "".join(f" arm={each.arm} shard={each.pk}" for each in self.shards[:1])
        others = f" and {len(self.shards) - 1} more" * (len(self.shards) > 1)
        return f"experiment={self.experiment_id}{first}{others}"


def claim(
    connection: Connection,
    worker: str,
    plugins: Mapping[str, str],
    lease_seconds: float,
    *,
    express_besides: Collection[int] | None = None,
) -> Claim | None:
    token = secrets.token_hex(16)

    def lease(which: ColumnElement[bool], most: int) -> Sequence[int]:
        free = select(shards.c.pk).where(which, CLAIMABLE).order_by(shards.c.pk).limit(most)
        # Without this fence, Postgres may run the query anew for each row, and take more.
        locked = free.with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
        statement = update(shards).where(shards.c.pk.in_(select(locked)))
        statement = statement.values(token=token, worker=worker, lease_until=Now() + lease_seconds)
        return connection.scalars(statement.returning(shards.c.pk)).all()

    candidates = fairness.in_turn(plugins, express_besides).limit(_CANDIDATES)
    for experiment, owner in connection.execute(candidates).all():
        for pk in lease(shards.c.experiment == experiment, 1):
            held = [connection.execute(_DESCRIBED.where(shards.c.pk == pk)).one()]
            if more := {each.pk: each for each in _companions(connection, held[0])}:
                held += (more[pk] for pk in sorted(lease(shards.c.pk.in_(more), len(more))))
            return _begin(connection, held, token, owner)
    return None


def any_claimable(connection: Connection, plugins: Mapping[str, str]) -> bool:
    candidates = fairness.in_turn(plugins).order_by(None)
    return connection.execute(candidates.limit(1)).first() is not None


def _companions(connection: Connection, first: AnyRow) -> Iterator[AnyRow]:
    """The next shards, while all together are small.

    One that was blamed before, or has plugins, goes alone, so that a failure is known to be its.
    """
    seconds = size = 0.0

    def fits(shard: AnyRow) -> bool:
        nonlocal seconds, size
        seconds += shard.setup_seconds + len(_positions(shard)) * shard.run_seconds
        size += len(_positions(shard)) * shard.run_bytes
        is_small = seconds <= _SECONDS_OF_SEVERAL and size <= cutting.SHARD_BYTES
        return is_small and not (shard.has_plugins or shard.blames)

    if fits(first):
        waiting = _DESCRIBED.where(shards.c.experiment == first.experiment, shards.c.pk > first.pk)
        waiting = waiting.where(shards.c.token.is_(None)).order_by(shards.c.pk)
        yield from takewhile(fits, connection.execute(waiting.limit(_MOST_SHARDS - 1)).all())


def _begin(connection: Connection, held: list[AnyRow], token: str, owner: str) -> Claim:
    """Borrow what others have stored since the shards were cut, and charge for the rest."""
    experiment = held[0].experiment
    fairness.lock_owner(connection, owner)
    lifecycle.start(connection, experiment)
    seeds = _unborrowed_seeds(connection, experiment, held)
    left = [row for row in held if seeds[row.pk]]
    seconds = sum(row.setup_seconds + len(seeds[row.pk]) * row.run_seconds for row in left)
    if needless := [row.pk for row in held if not seeds[row.pk]]:
        connection.execute(delete(shards).where(shards.c.pk.in_(needless)))
    if left:
        fairness.charge(connection, owner, experiment, seconds)
    else:
        stages.advance(connection, experiment)
    return Claim(
        token=token,
        owner=owner,
        experiment=experiment,
        experiment_id=public_id(connection, experiment),
        shards=[Shard(r.pk, r.batch, r.arm, r.candidate, r.keeps_q, seeds[r.pk]) for r in left],
        has_plugins=held[0].has_plugins,
        seconds=seconds,
    )


def _unborrowed_seeds(
    connection: Connection, experiment: int, held: list[AnyRow]
) -> dict[int, dict[int, int]]:
    """By shard and position. Most often all the shards have the same positions."""
    alike, gains = defaultdict[range, list[AnyRow]](list), Counter[int]()
    seeds: dict[int, dict[int, int]] = {}
    for row in held:
        alike[_positions(row)].append(row)
    may_borrow = any(row.borrows for row in held)
    may_borrow = may_borrow and lifecycle.lock_if_unfinished(connection, experiment)
    for positions, rows in alike.items():
        numbers = [row.batch for row in rows]
        borrowed = loans.borrow(connection, experiment, numbers, positions) if may_borrow else {}
        gains.update({batch: len(each) for batch, each in borrowed.items()})
        missing = loans.still_missing(connection, experiment, numbers, positions)
        seeds |= {row.pk: missing[row.batch] for row in rows}
    stages.count(connection, experiment, gains)
    return seeds


def _positions(shard: AnyRow) -> range:
    return range(shard.first_position, shard.last_position + 1)


def public_id(connection: Connection, experiment: int) -> str:
    query = select(experiments.c.id).where(experiments.c.pk == experiment)
    found: str = connection.execute(query).scalar_one()
    return found
