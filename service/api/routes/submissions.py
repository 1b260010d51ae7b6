"""Submitting work. An experiment or an assessment is queued; an evaluation is answered at once."""

import logging
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Depends, Header, Query, Response
from pydantic_core import to_json

from qreuse_core.analysis.reports import Evaluation
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.assessment.ways import experiment_of, locating
from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.plans import Plan
from qreuse_core.specs.assessment import Assessment, EvaluationSpec
from qreuse_core.specs.errors import parse
from qreuse_core.specs.experiment import ExperimentSpec
from service.api.context import Caller, Context, Service
from service.api.heavy import Body, heavy
from service.api.openapi import json_body, problems
from service.errors import UnavailableError
from service.limits import Limits
from service.models import DryRun, Experiment
from service.runtime.children import stop_being_watched
from service.store import experiments, reuse, submission, workers
from service.store.tokens import Holder

IsDryRun = Annotated[bool, Query(description="Check and price it, but store nothing.")]
IsFresh = Annotated[bool, Query(description="Simulate every run, even those that are stored.")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,255}$",
        description="Sending a key again returns the experiment that it made.",
    ),
]

_JSON = "application/json"
_LOCATION = {"description": "The experiment's address.", "schema": {"type": "string"}}
_QUESTION = {
    "mdp": {"kind": "chain", "states": 3, "horizon": 3},
    "source": {"kind": "table", "q": [[0.5, 0.8], [0.5, 0.9], [0.5, 1.0]]},
}
_SUMMARY = "A table that prefers the second action"
_EXAMPLES = {"chain": {"summary": _SUMMARY, "value": _QUESTION | {"episodes": 500}}}

router = APIRouter(tags=["experiments"])
log = logging.getLogger(__name__)


async def _wake_afterwards(
    service: Service, afterwards: BackgroundTasks, dry_run: IsDryRun = False
) -> None:
    def wake() -> None:
        with suppress(UnavailableError):
            service.broker.wake(service.database.ask(workers.fleet).workers)

    if not dry_run:
        afterwards.add_task(wake)


def _queueing(schema: str, examples: dict[str, Any]) -> dict[str, Any]:
    """The decorator's arguments for a route that queues a body with this schema."""
    return {
        "status_code": 202,
        "response_model": Experiment,
        "dependencies": [Depends(_wake_afterwards)],
        "responses": {
            200: {"model": DryRun, "description": "What a dry run found."},
            202: {"description": "The experiment, queued.", "headers": {"Location": _LOCATION}},
            **problems(409, 413, 429),
        },
        "openapi_extra": json_body(schema, examples),
    }


@router.post("/experiments", **_queueing("ExperimentSpec", examples={}))
@heavy
def submit_experiment(
    service: Service,
    caller: Caller,
    body: Body,
    dry_run: IsDryRun = False,
    fresh: IsFresh = False,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Check a spec at every point of its sweep, and queue it."""
    spec = parse(ExperimentSpec, body.json())
    plan = admit(spec, service.limits, fresh=fresh)
    if dry_run:
        return _estimate(service, plan)
    return _queue(service, caller, spec, plan, idempotency_key)


@router.post("/assessments", **_queueing("Assessment", _EXAMPLES))
@heavy
def submit_assessment(
    service: Service,
    caller: Caller,
    body: Body,
    dry_run: IsDryRun = False,
    fresh: IsFresh = False,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Queue learning from scratch against the ways to use a table, and against planning.

    The answer is the experiment's `advice`.
    """
    spec = experiment_of(parse(Assessment, body.json()), service.limits.guard)
    with locating():
        plan = admit(spec, service.limits, fresh=fresh)
    if dry_run:
        return _estimate(service, plan)
    return _queue(service, caller, spec, plan, idempotency_key)


@router.post(
    "/evaluations",
    responses=problems(413),
    openapi_extra=json_body("EvaluationSpec", {"chain": {"summary": _SUMMARY, "value": _QUESTION}}),
)
@heavy
def evaluate(service: Service, body: Body) -> Evaluation:
    """What a table's greedy policy, or a policy, earns without learning. Nothing is stored."""
    return evaluation(parse(EvaluationSpec, body.json()), service.limits.guard)


def admit(spec: ExperimentSpec, limits: Limits, *, fresh: bool = False) -> Plan:
    """Raises `SpecError` for a spec that cannot run, or that passes a limit."""
    return plan(spec, partial(limits.guard, exact=spec.regret == "exact"), shares_runs=not fresh)


def _estimate(service: Context, plan: Plan) -> Response:
    keys = {each.key for arm in plan.arms for each in arm.candidates if plan.shares_runs}
    runs_left, seconds_left = plan.left(service.database.ask(reuse.stored, keys))
    found = DryRun(
        arms=[planned.arm for planned in plan.arms],
        notes=plan.notes,
        runs=plan.runs,
        steps=plan.steps,
        estimated_cpu_seconds=plan.cpu_seconds,
        runs_left=runs_left,
        cpu_seconds_left=seconds_left,
    )
    return Response(to_json(found), media_type=_JSON)


def _queue(
    service: Context, caller: Holder, spec: ExperimentSpec, plan: Plan, key: str | None
) -> Response:
    service.database.require_room()
    new, quota = submission.Submission(spec, plan), service.limits.unfinished_experiments
    # Stopped after its commit, it would be refused or begun again, though it is stored.
    stop_being_watched()
    with service.database.write() as connection:
        public_id = submission.submit(connection, new, caller.name, key, quota)
        experiment = experiments.get(connection, public_id)
    log.info("experiment=%s submitted by %s: %d runs", public_id, caller.name, plan.runs)
    location = {"Location": f"/v1/experiments/{public_id}"}
    return Response(to_json(experiment), 202, location, _JSON)
