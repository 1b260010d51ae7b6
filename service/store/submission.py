"""Storing a new experiment, and starting its first stage."""

import secrets
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.experiment.plans import Plan
from qreuse_core.specs.experiment import ExperimentSpec
from service.errors import ConflictError
from service.store import fairness, lifecycle, specs, stages
from service.store.database import Now
from service.store.plan_rows import PlanRows
from service.store.tables import experiments

_EXPRESS_SECONDS = 2


class Submission(NamedTuple):
    """All that is slow to work out, ready before the transaction begins."""

    serialised: specs.SerialisedSpec
    plan_rows: PlanRows


def prepare(spec: ExperimentSpec, plan: Plan) -> Submission:
    return Submission(specs.serialise(spec, plan), PlanRows(plan))


def submit(
    connection: Connection, new: Submission, owner: str, key: str | None, most_unfinished: int
) -> str:
    """Returns the id of the new experiment, or of the one that the key made before."""
    fairness.lock_owner(connection, owner)
    if key is not None and (earlier := _submitted_before(connection, new, owner, key)):
        return earlier
    lifecycle.check_quota(connection, owner, most_unfinished)
    plan, public_id = new.plan_rows.plan, secrets.token_hex(8)
    experiment = insert(experiments).values(
        id=public_id,
        owner=owner,
        name=new.serialised.spec.name,
        notes=plan.notes,
        status="queued",
        created_at=Now(),
        running_seconds=0,
        plugin_seconds=0,
        runs_done=0,
        runs_reused=0,
        runs_total=plan.runs,
        engine_version=ENGINE_VERSION,
        express=plan.cpu_seconds < _EXPRESS_SECONDS and not new.plan_rows.plugins,
        virtual_time=fairness.join_queue(connection, owner),
        idempotency_key=key,
        spec_digest=new.serialised.digest,
        deleted=False,
        awaits_facts=False,
    )
    pk = connection.execute(experiment.returning(experiments.c.pk)).scalar_one()
    specs.add(connection, pk, new.serialised)
    new.plan_rows.add(connection, pk)
    stages.advance(connection, pk)
    return public_id


def _submitted_before(connection: Connection, new: Submission, owner: str, key: str) -> str | None:
    earlier = connection.execute(
        select(experiments.c.id, experiments.c.spec_digest).where(
            experiments.c.owner == owner, experiments.c.idempotency_key == key
        )
    ).first()
    if earlier and earlier.spec_digest != new.serialised.digest:
        detail = (
            f"this Idempotency-Key made experiment {earlier.id} from another spec; use a new key"
        )
        raise ConflictError("idempotency_conflict", detail)
    return earlier.id if earlier else None
