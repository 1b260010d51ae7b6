"""Finding, stopping and deleting experiments."""

import logging
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection

from qreuse_core.analysis.reports import UNFINISHED, Status
from qreuse_core.specs.base import Label, Name, Tag
from qreuse_core.specs.experiment import ExperimentSpec
from service.api.context import Caller, ExperimentId, Service, require_owner
from service.api.heavy import heavy
from service.api.openapi import problems
from service.models import Experiment, ExperimentPage
from service.store import experiments, lifecycle, workers
from service.store.tokens import Holder

router = APIRouter(prefix="/experiments", tags=["experiments"])
log = logging.getLogger(__name__)

_AsWritten = Annotated[bool, Query(description="Only the fields that were submitted, to edit.")]


@router.get("")
def list_experiments(
    service: Service,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")] = 50,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9]{1,18}$", description="The previous page's `next_cursor`.")
    ] = None,
    status: Annotated[
        list[Status] | None,
        Query(description="Only those with this status. Repeat it for several."),
    ] = None,
    owner: Annotated[Label | None, Query(description="Only this owner's.")] = None,
    tag: Annotated[Tag | None, Query(description="Only those with this tag.")] = None,
    q: Annotated[
        Name | None,
        Query(description="Words, each in the name, owner or a tag; the id's start; or a link."),
    ] = None,
) -> ExperimentPage:
    """Everyone's experiments, newest first, without their arms."""
    filters = experiments.Filters(status or (), owner, tag, q)
    return service.database.ask(experiments.page, limit, cursor, filters)


@router.get("/{id}", responses=problems(404))
async def get_experiment(
    service: Service,
    id: ExperimentId,
    wait: Annotated[
        float, Query(ge=0, le=60, description="Seconds to hold the answer for, unless it ends.")
    ] = 0,
    arms: Annotated[
        bool, Query(description="With false, `arms` is empty. Swept values can be large.")
    ] = True,
) -> Experiment:
    """An experiment's status, progress and arms."""
    ask = service.database.ask
    if wait and (await run_in_threadpool(ask, experiments.find, id)).status in UNFINISHED:
        await service.waiter.until_ended(id, wait)
    return await run_in_threadpool(ask, experiments.get, id, with_arms=arms)


@router.get("/{id}/spec", response_model=ExperimentSpec, responses=problems(404))
@heavy
def get_spec(service: Service, id: ExperimentId, as_written: _AsWritten = False) -> object:
    """The spec with its constant defaults filled in. Posting it again gives the same results."""
    return service.database.ask(experiments.spec_document, id, as_written)


@router.post("/{id}/cancel", responses=problems(404, 409))
def cancel_experiment(service: Service, caller: Caller, id: ExperimentId) -> Experiment:
    """Stop it, and keep the finished runs. Repeatable."""
    with service.database.write() as connection:
        lifecycle.cancel(connection, _own(connection, id, caller))
        experiment = experiments.get(connection, id)
    log.info("experiment=%s cancelled by %s", id, caller.name)
    return experiment


@router.post("/{id}/resume", responses=problems(404, 409, 429))
def resume_experiment(
    service: Service, caller: Caller, id: ExperimentId, afterwards: BackgroundTasks
) -> Experiment:
    """Queue the missing runs of a cancelled or failed experiment. Repeatable."""
    with service.database.write() as connection:
        quota = service.limits.unfinished_experiments
        lifecycle.resume(connection, _own(connection, id, caller), quota)
        experiment = experiments.get(connection, id)
        afterwards.add_task(service.broker.wake, workers.fleet(connection).workers)
    log.info("experiment=%s resumed by %s", id, caller.name)
    return experiment


@router.delete("/{id}", status_code=204, responses=problems(404))
def delete_experiment(service: Service, caller: Caller, id: ExperimentId) -> None:
    """Stop it, and remove it with its results."""
    with service.database.write() as connection:
        lifecycle.hide(connection, _own(connection, id, caller))
    log.info("experiment=%s deleted by %s", id, caller.name)


def _own(connection: Connection, public_id: str, caller: Holder) -> int:
    row = experiments.find(connection, public_id)
    require_owner(caller, row.owner)
    return int(row.pk)
