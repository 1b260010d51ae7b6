"""Storing a new experiment, and starting its first stage."""

import hashlib
import secrets

from sqlalchemy import Connection, insert, select

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.experiment.plans import Plan
from qreuse_core.specs.experiment import ExperimentSpec
from service.errors import ConflictError
from service.store import fairness, lifecycle, specs, stages, tables
from service.store.database import Now, insert_rows
from service.store.plan_rows import PlanRows
from service.store.tables import experiments

_EXPRESS_SECONDS = 2


class Submission:
    """All that is slow to work out, ready before the transaction begins."""

    def __init__(self, spec: ExperimentSpec, plan: Plan) -> None:
        self.spec, self.plan_rows = spec, PlanRows(plan)
        self.digest = hashlib.sha256(spec.model_dump_json().encode()).hexdigest()
        self.text = specs.text_of(spec, plan)


def submit(
    connection: Connection, new: Submission, owner: str, key: str | None, most_unfinished: int
) -> str:
    """Returns the id of the new experiment, or of the one that the key made before."""
    fairness.lock_owner(connection, owner)
    its_own = experiments.c.owner == owner, experiments.c.idempotency_key == key
    same_key = select(experiments.c.id, experiments.c.spec_digest).where(*its_own)
    if key is not None and (earlier := connection.execute(same_key).first()):
        if earlier.spec_digest != new.digest:
            detail = f"this Idempotency-Key made experiment {earlier.id} from another spec"
            raise ConflictError("idempotency_conflict", f"{detail}; use a new key")
        return str(earlier.id)
    lifecycle.check_quota(connection, owner, most_unfinished)
    plan, public_id = new.plan_rows.plan, secrets.token_hex(8)
    experiment = insert(experiments).values(
        id=public_id,
        owner=owner,
        name=new.spec.name,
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
        spec_digest=new.digest,
        deleted=False,
        awaits_facts=False,
    )
    pk = connection.execute(experiment.returning(experiments.c.pk)).scalar_one()
    connection.execute(insert(tables.specs).values(experiment=pk, text=new.text))
    tags = [{"position": at, "tag": tag} for at, tag in enumerate(new.spec.tags)]
    insert_rows(connection, tables.tags, tags, experiment=pk)
    new.plan_rows.add(connection, pk)
    stages.advance(connection, pk)
    return public_id
