"""From a plan to the rows of its arms, candidates and batches."""

from sqlalchemy import Connection, Table, delete, update

from qreuse_core.experiment.plans import ArmPlan, Plan
from service.store import tables
from service.store.database import insert_rows

Values = dict[str, object]

_TABLES = tables.arms, tables.candidates, tables.batches, tables.plugins


class PlanRows:
    """Equal arms and candidates share a batch, unless everything is to be simulated afresh."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._fresh = plan, not plan.shares_runs
        self._racing = {arm for race in plan.design.races for arm in race.arms}
        self._rows: dict[Table, list[Values]] = {table: [] for table in _TABLES}
        self._numbers: dict[object, int] = {}
        self.plugins: dict[str, str] = {}
        for arm in plan.arms:
            self._add_arm(arm)
        self._rows[tables.plugins] = [
            {"kind": kind, "version": version} for kind, version in self.plugins.items()
        ]

    def add(self, connection: Connection, experiment: int) -> None:
        for table, rows in self._rows.items():
            insert_rows(connection, table, rows, experiment=experiment)
        spec = update(tables.specs).where(tables.specs.c.experiment == experiment)
        connection.execute(spec.values(design=self.plan.design.model_dump_json()))

    def _add_arm(self, arm: ArmPlan) -> None:
        for number in range(len(arm.candidates)) if arm.arm.index in self._racing else ():
            self._add_candidate(arm, number)
        self._rows[tables.arms].append(
            {
                "arm": arm.arm.index,
                "label": arm.arm.label,
                "params": arm.arm.params,
                "episodes": arm.episodes,
                **dict(zip(("horizon", "states", "actions"), arm.shape, strict=True)),
                "batch": None if arm.facts.tuned else self._batch(arm, 0, tuning=False),
                **facts_of(arm),
            }
        )

    def _add_candidate(self, arm: ArmPlan, number: int) -> None:
        self._rows[tables.candidates].append(
            {
                "arm": arm.arm.index,
                "candidate": number,
                "params": arm.candidates[number].params,
                "tuning_batch": self._batch(arm, number, tuning=True),
                "final_batch": self._batch(arm, number, tuning=False),
            }
        )

    def _batch(self, arm: ArmPlan, number: int, *, tuning: bool) -> int:
        candidate, rows = arm.candidates[number], self._rows[tables.batches]
        identity = (arm.arm.index, number) if self._fresh else candidate.key
        batch = self._numbers.setdefault((identity, tuning), len(rows))
        if batch == len(rows):
            self.plugins |= candidate.plugins
            keeps_q = self.plan.spec.keep_q is True and not tuning
            rows.append(
                {
                    "batch": batch,
                    "arm": arm.arm.index,
                    "candidate": number,
                    "key": candidate.key if candidate.reusable else None,
                    "reuses": candidate.reusable and not self._fresh,
                    "keeps_q": keeps_q,
                    "has_plugins": bool(candidate.plugins),
                    "setup_seconds": candidate.price.setup_seconds,
                    "run_seconds": candidate.price.run_seconds,
                    "run_bytes": arm.run_bytes(keep_q=keeps_q),
                }
            )
        return batch


def facts_of(arm: ArmPlan) -> Values:
    """The columns of an arm that the first release lacked."""
    return {
        "facts": arm.facts.model_dump(),
        "unused_params": arm.arm.unused_params,
        "repeats": arm.arm.repeats,
        "caption": arm.arm.caption,
    }


def remove(connection: Connection, experiment: int) -> None:
    """Of an experiment that has no run."""
    for table in tables.shards, *_TABLES:
        connection.execute(delete(table).where(table.c.experiment == experiment))
