"""Will my table help, and what does it earn? An assessment queues an ordinary experiment."""

from fastapi import APIRouter, Response

from qreuse_core.analysis.reports import Evaluation
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.assessment.ways import experiment_of, locating
from qreuse_core.specs.assessment import Assessment
from qreuse_core.specs.errors import parse
from qreuse_core.specs.evaluation import EvaluationSpec
from service.api import submitting
from service.api.context import Caller, Service
from service.api.heavy import Body, heavy
from service.api.openapi import json_body, problems

router = APIRouter(tags=["experiments"])

_QUESTION = {
    "mdp": {"kind": "chain", "states": 3, "horizon": 3},
    "source": {"kind": "table", "q": [[0.5, 0.8], [0.5, 0.9], [0.5, 1.0]]},
}
_SUMMARY = "A table that prefers the second action"
_EXAMPLES = {"chain": {"summary": _SUMMARY, "value": _QUESTION | {"episodes": 500}}}


@router.post("/assessments", **submitting.route("Assessment", _EXAMPLES))
@heavy
def submit_assessment(
    service: Service,
    caller: Caller,
    body: Body,
    dry_run: submitting.IsDryRun = False,
    fresh: submitting.IsFresh = False,
    idempotency_key: submitting.IdempotencyKey = None,
) -> Response:
    """Queue learning from scratch against the ways to use a table, and against planning.

    The answer is the experiment's `advice`.
    """
    spec = experiment_of(parse(Assessment, body.json()), service.limits.guard)
    with locating():
        plan = submitting.admit(spec, service.limits, fresh=fresh)
    if dry_run:
        return submitting.estimate(service, plan)
    return submitting.queue(service, caller, spec, plan, idempotency_key)


@router.post(
    "/evaluations",
    responses=problems(413),
    openapi_extra=json_body("EvaluationSpec", {"chain": {"summary": _SUMMARY, "value": _QUESTION}}),
)
@heavy
def evaluate(service: Service, body: Body) -> Evaluation:
    """What a table's greedy policy, or a policy, earns without learning. Nothing is stored."""
    return evaluation(parse(EvaluationSpec, body.json()), service.limits.guard)
