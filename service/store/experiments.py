"""Reading experiments."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, literal, or_, select

from qreuse_core.analysis.records import ArmFacts
from qreuse_core.analysis.reports import UNFINISHED, Arm, Status
from qreuse_core.specs.base import LARGEST_INTEGER
from service.errors import NotFoundError
from service.models import Experiment, ExperimentPage, Failure, ListedExperiment, Progress
from service.store import specs, tables, workers
from service.store.database import AnyRow
from service.store.fairness import ACTIVE
from service.store.tables import batches, experiments

_VISIBLE = select(experiments).where(~experiments.c.deleted)
_SHORTEST_ID = 4
_TITLE = func.coalesce(func.nullif(func.trim(experiments.c.name), ""), "Experiment")
_NO_WORKER = "No worker is alive, so this experiment is waiting; start one with `qreuse worker`."
_NOT_STORED = (
    "Workers cannot store their results, so this experiment is waiting; the database's disk may be "
    "full. Delete experiments, or free space there."
)
_NO_PLUGIN = (
    "No live worker has the code of {} that this experiment was submitted with, so it is waiting; "
    "start one with `qreuse worker --plugin`, or, if the code has changed, use `qreuse rerun`."
)


class StoredArm(NamedTuple):
    experiment: int
    arm: Arm
    episodes: int
    shape: tuple[int, int, int]
    facts: ArmFacts
    batch: int | None
    """None until its tuning has ended."""
    chosen: int | None
    tables_batch: int | None
    """Which has the runs whose tables are kept."""

    @property
    def cells(self) -> int:
        return math.prod(self.shape)


class Filters(NamedTuple):
    statuses: Sequence[Status] = ()
    owner: str | None = None
    tag: str | None = None
    text: str | None = None
    """Words, each to be found in the name, the owner, a tag or the id, in any letter case."""


def find(connection: Connection, public_id: str) -> AnyRow:
    # Our ids are alphanumeric, and Postgres refuses some other text outright.
    query = _VISIBLE.where(experiments.c.id == public_id)
    if public_id.isalnum() and (row := connection.execute(query).first()):
        return row
    raise NotFoundError("experiment_not_found", "no experiment has this id")


def get(connection: Connection, public_id: str, *, with_arms: bool = True) -> Experiment:
    row = find(connection, public_id)
    [listed] = _describe(connection, [row])
    stored = arms(connection, row.pk) if with_arms else []
    return Experiment(**dict(listed), arms=[each.arm for each in stored])


def page(
    connection: Connection, limit: int, cursor: str | None, filters: Filters
) -> ExperimentPage:
    matching = _VISIBLE.where(*_conditions(filters))
    total = connection.scalar(matching.with_only_columns(func.count(experiments.c.pk)))
    query = matching.order_by(experiments.c.pk.desc()).limit(limit + 1)
    if cursor is not None:
        query = query.where(experiments.c.pk < int(cursor))
    rows = connection.execute(query).all()
    next_cursor = str(rows[limit - 1].pk) if len(rows) > limit else None
    items, alive = _describe(connection, rows[:limit]), workers.fleet(connection).workers
    return ExperimentPage(items=items, next_cursor=next_cursor, workers=alive, total=total)


def arms(
    connection: Connection, pk: int, indices: Collection[int] | None = None
) -> list[StoredArm]:
    """In order. Swept values can be whole tables, so ask only for the arms that are needed."""
    table = tables.arms
    its_batch = (batches.c.experiment == pk) & (batches.c.batch == table.c.batch)
    query = select(table, batches.c.keeps_q).outerjoin(batches, its_batch)
    query = query.where(table.c.experiment == pk).order_by(table.c.arm)
    if indices is not None:
        query = query.where(table.c.arm.in_({at for at in indices if 0 <= at <= LARGEST_INTEGER}))
    return [_stored_arm(row) for row in connection.execute(query)]


def spec_document(connection: Connection, public_id: str, as_written: bool = False) -> specs.Json:
    return specs.document(connection, find(connection, public_id).pk, as_written)


def unfinished_among(connection: Connection, public_ids: Collection[str]) -> set[str]:
    query = select(experiments.c.id).where(ACTIVE, experiments.c.id.in_(public_ids))
    return set(connection.scalars(query))


def count_by_status(connection: Connection) -> dict[str, int]:
    query = select(experiments.c.status, func.count()).where(~experiments.c.deleted)
    return dict(connection.execute(query.group_by("status")).all())


def _conditions(filters: Filters) -> Iterator[ColumnElement[bool]]:
    if filters.statuses:
        yield experiments.c.status.in_(set(filters.statuses))
    if filters.owner is not None:
        yield experiments.c.owner == filters.owner
    if filters.tag is not None:
        tagged = select(tables.tags.c.experiment).where(tables.tags.c.tag == filters.tag)
        yield experiments.c.pk.in_(tagged)
    yield from map(_mentions, set((filters.text or "").split()))


def _mentions(word: str) -> ColumnElement[bool]:
    """Each letter is spelt in both cases, since a database may know the cases of ASCII alone."""
    cases = (dict.fromkeys((letter, letter.lower(), letter.upper())) for letter in word)
    pattern = "".join(f"(?:{'|'.join(map(re.escape, each))})" for each in cases)

    def holds(column: ColumnElement[str]) -> ColumnElement[bool]:
        return column.regexp_match(pattern)

    in_a_tag = exists().where(
        tables.tags.c.experiment == experiments.c.pk, holds(tables.tags.c.tag)
    )
    # An id is random, so a short word would be found in many by chance.
    is_its_id = [experiments.c.id.regexp_match(f"^{pattern}")] * (len(word) >= _SHORTEST_ID)
    is_its_link = literal(word).contains(experiments.c.id)
    return or_(holds(_TITLE), holds(experiments.c.owner), in_a_tag, is_its_link, *is_its_id)


def _stored_arm(row: AnyRow) -> StoredArm:
    return StoredArm(
        experiment=row.experiment,
        arm=Arm(
            index=row.arm,
            label=row.label,
            caption=row.caption,
            params=row.params,
            unused_params=row.unused_params,
            repeats=row.repeats,
        ),
        episodes=row.episodes,
        shape=(row.horizon, row.states, row.actions),
        facts=ArmFacts(**row.facts),
        batch=row.batch,
        chosen=row.chosen,
        tables_batch=row.batch
        if row.keeps_q or row.batch is None
        else tables.tables_batch(row.batch),
    )


def _describe(connection: Connection, rows: Sequence[AnyRow]) -> list[ListedExperiment]:
    tags: dict[int, list[str]] = {row.pk: [] for row in rows}
    theirs = select(tables.tags).where(tables.tags.c.experiment.in_(list(tags)))
    for each in connection.execute(theirs.order_by(tables.tags.c.position)):
        tags[each.experiment].append(each.tag)
    waiting = _why_waiting(connection, [row.pk for row in rows if row.status in UNFINISHED])
    return [
        ListedExperiment(
            id=row.id,
            name=row.name,
            tags=tags[row.pk],
            owner=row.owner,
            status=row.status,
            created_at=datetime.fromtimestamp(row.created_at, UTC),
            started_at=_time(row.started_at),
            finished_at=_time(row.finished_at),
            running_seconds=None if row.started_at is None else row.running_seconds,
            progress=Progress(
                runs_done=row.runs_done,
                runs_reused=row.runs_reused,
                runs_total=row.runs_total,
                fraction=row.runs_done / row.runs_total,
            ),
            error=Failure(code=row.error_code, detail=row.error_detail) if row.error_code else None,
            engine_version=row.engine_version,
            notes=[*row.notes, waiting[row.pk]] if row.pk in waiting else row.notes,
            stalled=row.pk in waiting,
        )
        for row in rows
    ]


def _why_waiting(connection: Connection, unfinished: Sequence[int]) -> dict[int, str]:
    """A note for each experiment that no live worker can go on with."""
    if not unfinished:
        return {}
    if not (fleet := workers.installed_plugins(connection)):
        return dict.fromkeys(unfinished, _NO_WORKER)
    if workers.fleet(connection).unable_to_store:
        return dict.fromkeys(unfinished, _NOT_STORED)
    needs: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
    query = select(tables.plugins).where(tables.plugins.c.experiment.in_(unfinished))
    for row in connection.execute(query):
        needs[row.experiment].add((row.kind, row.version))
    notes = {}
    for pk, needed in needs.items():
        if lacking := min((needed - installed.items() for installed in fleet), key=len):
            notes[pk] = _NO_PLUGIN.format(" and ".join(sorted(kind for kind, _ in lacking)))
    return notes


def _time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
