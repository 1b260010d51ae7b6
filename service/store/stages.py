"""Queueing each stage of an experiment that the core asks for.

The caller holds the experiment's lock. So one transaction sees a stage complete, and starts the
next before it commits: no crash or cancellation can fall between the two.
"""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, insert, select, update

from qreuse_core.experiment.stages import Batch, Design, Scores, Stage, next_stage
from service.store import cutting, lifecycle, reuse, runs
from service.store.cutting import Work
from service.store.database import AnyRow
from service.store.tables import arms, batches, candidates, shards, specs, tables_batch

_Numbers = Mapping[tuple[int, int], tuple[int | None, int]]
"""By arm and candidate: its batch on the tuning seeds, if it has one, and that on `seeds`."""


def advance(connection: Connection, experiment: int) -> None:
    """If no shard is left, queue the next stage that is not stored whole, or succeed."""
    waiting = select(shards.c.pk).where(shards.c.experiment == experiment).limit(1)
    while connection.scalar(waiting) is None:
        stored = select(specs.c.design).where(specs.c.experiment == experiment)
        design = Design.model_validate_json(connection.execute(stored).scalar_one())
        if design.keep_q != "median" and lifecycle.has_every_run(connection, experiment):
            return lifecycle.succeed(connection, experiment)
        numbers = _numbers(connection, experiment)
        stage = next_stage(design, _scores(connection, experiment, numbers))
        _record(connection, experiment, stage, numbers)
        if not stage.batches:
            return lifecycle.succeed(connection, experiment)
        _queue(connection, experiment, design, stage.batches, numbers)
    return None


def _numbers(connection: Connection, experiment: int) -> _Numbers:
    untuned = select(arms.c.arm, arms.c.batch).where(arms.c.experiment == experiment)
    numbers: dict[tuple[int, int], tuple[int | None, int]] = {
        (arm, 0): (None, batch) for arm, batch in connection.execute(untuned)
    }
    for row in connection.execute(select(candidates).where(candidates.c.experiment == experiment)):
        numbers[row.arm, row.candidate] = row.tuning_batch, row.final_batch
    return numbers


def _scores(connection: Connection, experiment: int, numbers: _Numbers) -> Scores:
    found = runs.scores(connection, experiment)
    return {
        name: found.get(tuning, {}) | found.get(final, {}) | found.get(tables_batch(final), {})
        for name, (tuning, final) in numbers.items()
    }


def _record(connection: Connection, experiment: int, stage: Stage, numbers: _Numbers) -> None:
    """What the stage has decided, for those who read the results."""
    lifecycle.change(connection, experiment, runs_total=stage.runs)
    if stage.tried:
        its_own = candidates.c.experiment == experiment, candidates.c.arm == bindparam("a")
        connection.execute(
            update(candidates).where(*its_own, candidates.c.candidate == bindparam("c")),
            [
                {"a": arm, "c": candidate, "tried": seeds}
                for arm, counts in stage.tried.items()
                for candidate, seeds in enumerate(counts)
            ],
        )
    if stage.winners:
        connection.execute(
            update(arms).where(arms.c.experiment == experiment, arms.c.arm == bindparam("a")),
            [
                {"a": arm, "chosen": chosen, "batch": numbers[arm, chosen][1]}
                for arm, chosen in stage.winners.items()
            ],
        )


def _queue(
    connection: Connection, experiment: int, design: Design, wanted: list[Batch], numbers: _Numbers
) -> None:
    its_own = batches.c.experiment == experiment
    rows = {row.batch: row for row in connection.execute(select(batches).where(its_own))}
    seeds = design.tuning_seeds if wanted[0].role == "tuning" else design.seeds
    position = {seed: place for place, seed in enumerate(seeds)}
    works: dict[int, Work] = {}
    for each in wanted:
        tuning, number = numbers[each.arm, each.candidate]
        if each.role == "tables":
            final, number = rows[number], tables_batch(number)
            rows[number] = rows.get(number) or _add_tables_batch(connection, final)
        elif each.role == "tuning" and tuning is not None:
            number = tuning
        # A run that is repeated for its tables does not count again.
        users = (works[number].users if number in works else 0) + (each.role != "tables")
        works[number] = Work(rows[number], users, each.seeds, [position[s] for s in each.seeds])
    cutting.queue(connection, reuse.take_stored(connection, experiment, list(works.values())))


def _add_tables_batch(connection: Connection, final: AnyRow) -> AnyRow:
    values = final._asdict() | {"batch": tables_batch(final.batch), "keeps_q": True}
    return connection.execute(insert(batches).values(values).returning(batches)).one()
