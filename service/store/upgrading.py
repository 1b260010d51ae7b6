"""What follows a migration, and needs today's code: expanding the specs of earlier versions.

Each experiment has a transaction of its own, so an upgrade that is interrupted goes on from there.
"""

import logging

from sqlalchemy import Connection, bindparam, select, update

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.plans import Plan
from service.errors import UnavailableError
from service.store import lifecycle, plan_rows, specs, stages
from service.store.database import Database
from service.store.plan_rows import PlanRows
from service.store.tables import arms, experiments

_UNRUN = (experiments.c.engine_version < ENGINE_VERSION) & (experiments.c.runs_done == 0)
_BEHIND = ~experiments.c.deleted & (experiments.c.awaits_facts | _UNRUN)

log = logging.getLogger(__name__)


def catch_up(database: Database) -> None:
    with database.read() as connection:
        behind = connection.execute(select(experiments.c.pk, experiments.c.id).where(_BEHIND)).all()
    for pk, public_id in behind:
        try:
            _bring_forward(database, pk)
        except UnavailableError:
            raise
        except Exception as error:  # One odd spec must not keep the service from starting.
            log.warning("experiment=%s stays as it was stored: %s", public_id, error)
            with database.write() as connection:
                lifecycle.change(connection, pk, awaits_facts=False)
    with database.write() as connection:
        lifecycle.fail_stranded(connection)


def _bring_forward(database: Database, pk: int) -> None:
    # It was admitted once, so no limit applies.
    planned = plan(database.ask(specs.read, pk))
    with database.write() as connection:
        query = select(_UNRUN).where(experiments.c.pk == pk, _BEHIND)
        if not (found := connection.execute(query.with_for_update(key_share=True)).first()):
            return  # Another process has just done it.
        if found[0]:
            _lay_out_again(connection, pk, PlanRows(planned))
        else:
            _fill_in_facts(connection, pk, planned)
        lifecycle.change(connection, pk, awaits_facts=False)


def _lay_out_again(connection: Connection, pk: int, new: PlanRows) -> None:
    """With no run stored, nothing ties the experiment to its engine."""
    plan_rows.remove(connection, pk)
    lifecycle.change(connection, pk, engine_version=ENGINE_VERSION, runs_total=new.plan.runs)
    new.add(connection, pk)
    stages.advance(connection, pk)


def _fill_in_facts(connection: Connection, pk: int, planned: Plan) -> None:
    statement = update(arms).where(arms.c.experiment == pk, arms.c.arm == bindparam("index"))
    rows = [{"index": arm.arm.index, **plan_rows.facts_of(arm)} for arm in planned.arms]
    connection.execute(statement, rows)
