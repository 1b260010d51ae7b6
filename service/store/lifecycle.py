"""An experiment's changes of state, each one guarded statement.

Stopping an experiment leaves its shards alone: they are the list of what a resume has to run.
"""

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, update

from qreuse_core.analysis.records import ENGINE_VERSION
from service.errors import ConflictError, TooManyError
from service.store import fairness, tables, workers
from service.store.database import Now
from service.store.fairness import ACTIVE
from service.store.tables import experiments, shards

_STARTED_AT = func.coalesce(experiments.c.started_at, Now())
_IS_QUIET = select(
    ~exists().where(ACTIVE)
    & ~exists().where(experiments.c.deleted)
    & ~exists().where(shards.c.lease_until.is_not(None))
)
_ENGINE_CHANGED = (
    "another version of the engine began it, and their runs cannot be mixed; "
    "`qreuse rerun ID` submits its spec again"
)


def check_quota(connection: Connection, owner: str, most_unfinished: int) -> None:
    theirs = select(func.count()).where(ACTIVE, experiments.c.owner == owner)
    if connection.execute(theirs).scalar_one() >= most_unfinished:
        raise TooManyError(
            "too_many_experiments",
            f"{owner} is at the limit `unfinished_experiments` of {most_unfinished}; "
            "wait for one to end, or cancel one",
        )


def lock_if_unfinished(connection: Connection, pk: int) -> bool:
    """Whoever counts runs holds this lock, so that exactly one of them completes a stage."""
    query = select(experiments.c.pk).where(experiments.c.pk == pk, ACTIVE)
    return connection.scalar(query.with_for_update(key_share=True)) is not None


def start(connection: Connection, pk: int) -> None:
    queued = experiments.c.status == "queued"
    change(connection, pk, queued, status="running", started_at=_STARTED_AT, running_since=Now())


def count_runs(connection: Connection, pk: int, done: int, reused: int) -> None:
    """Add finished runs, of which some were not simulated."""
    runs_done, runs_reused = experiments.c.runs_done + done, experiments.c.runs_reused + reused
    change(connection, pk, runs_done=runs_done, runs_reused=runs_reused)


def count_seconds(connection: Connection, pk: int, seconds: float) -> None:
    """Add the time that a worker has just spent, as far as no other worker's has covered it."""
    uncounted = Now() - experiments.c.running_since
    total = experiments.c.running_seconds + case((uncounted < seconds, uncounted), else_=seconds)
    change(connection, pk, running_seconds=total, running_since=Now())


def has_every_run(connection: Connection, pk: int) -> bool:
    query = select(experiments.c.runs_done == experiments.c.runs_total)
    return bool(connection.scalar(query.where(experiments.c.pk == pk)))


def succeed(connection: Connection, pk: int) -> None:
    change(connection, pk, ACTIVE, status="succeeded", started_at=_STARTED_AT, finished_at=Now())


def count_plugin_seconds(connection: Connection, pk: int, seconds: float, limit: int) -> None:
    """A plugin's price was a guess, so the limit is enforced on what its runs really take."""
    statement = update(experiments).where(experiments.c.pk == pk)
    statement = statement.values(plugin_seconds=experiments.c.plugin_seconds + seconds)
    if connection.execute(statement.returning(experiments.c.plugin_seconds)).scalar_one() > limit:
        detail = f"its plugins' runs took more than the limit `cpu_seconds` of {limit:,}"
        fail(connection, pk, "plugin_failed", f"{detail}; use fewer seeds or episodes")


def fail(connection: Connection, pk: int, code: str, detail: str) -> None:
    error = {"error_code": code, "error_detail": detail}
    change(connection, pk, ACTIVE, status="failed", finished_at=Now(), **error)


def cancel(connection: Connection, pk: int) -> None:
    change(connection, pk, ACTIVE, status="cancelled", finished_at=Now())
    status = connection.scalar(select(experiments.c.status).where(experiments.c.pk == pk))
    if status != "cancelled":
        raise ConflictError("already_ended", f"the experiment has already {status}")


def resume(connection: Connection, pk: int, most_unfinished: int) -> None:
    """Repeatable: an experiment that is queued or running stays so."""
    experiment = connection.execute(select(experiments).where(experiments.c.pk == pk)).one()
    if experiment.status == "succeeded":
        raise ConflictError("already_ended", "the experiment has succeeded; no run is missing")
    if experiment.engine_version != ENGINE_VERSION:
        raise ConflictError("engine_changed", _ENGINE_CHANGED)
    stopped = ("cancelled", "failed")
    if experiment.status not in stopped:
        return
    blamed = shards.c.failures + shards.c.losses > 0
    forgiven = update(shards).where(shards.c.experiment == pk, blamed).values(failures=0, losses=0)
    connection.execute(forgiven)
    fairness.lock_owner(connection, experiment.owner)
    if connection.scalar(select(ACTIVE).where(experiments.c.pk == pk)):
        return  # Another request has just resumed it, so it already counts towards the quota.
    check_quota(connection, experiment.owner, most_unfinished)
    change(
        connection,
        pk,
        experiments.c.status.in_(stopped) & ~experiments.c.deleted,
        status="queued",
        virtual_time=fairness.join_queue(connection, experiment.owner),
        finished_at=None,
        error_code=None,
        error_detail=None,
    )


def hide(connection: Connection, pk: int) -> None:
    """Delete, as far as anyone can tell. `purging` removes the rows."""
    visible = ~experiments.c.deleted
    change(connection, pk, visible, deleted=True, status="cancelled", idempotency_key=None)


def is_quiet(connection: Connection) -> bool:
    """Whether nothing is unfinished, leased or left to purge."""
    return bool(connection.scalar(_IS_QUIET))


def fail_stranded(connection: Connection) -> list[str]:
    """Fail the experiments whose engine neither we nor any live worker has, and give their ids."""
    in_service = select(tables.workers.c.engine_version).where(workers.ALIVE)
    version = experiments.c.engine_version
    query = select(experiments.c.pk, experiments.c.id).where(
        ACTIVE, version != ENGINE_VERSION, version.not_in(in_service)
    )
    stranded = connection.execute(query.with_for_update(key_share=True, skip_locked=True)).all()
    for experiment in stranded:
        fail(connection, experiment.pk, "engine_changed", _ENGINE_CHANGED)
    return [experiment.id for experiment in stranded]


def change(connection: Connection, pk: int, *guards: ColumnElement[bool], **values: object) -> None:
    connection.execute(update(experiments).where(experiments.c.pk == pk, *guards).values(values))
