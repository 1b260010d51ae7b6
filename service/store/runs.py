"""Finished runs: a row of totals and a binned curve each, and their whole series in chunks."""

import math
import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from qreuse_core.analysis.records import MOST_BINS, ArmRuns, CandidateRuns, RunRecord
from qreuse_core.experiment.stages import Score
from qreuse_core.mdps.model import Floats
from service.errors import NotFoundError
from service.store.codec import CHUNK_VALUES, PackedRun, decode
from service.store.cutting import Work
from service.store.database import insert_rows
from service.store.experiments import StoredArm
from service.store.tables import batches, candidates, chunks, runs, uses

# Built once, since a summary runs one for each of a thousand arms, and building takes the longer.
_USED = uses.c.experiment == bindparam("experiment"), uses.c.batch.in_(bindparam("batches"))
_OF_SEEDS = *_USED, uses.c.seed.in_(bindparam("seeds"))
_SEEDS = select(uses.c.seed).where(*_USED).order_by(uses.c.position)
_RECORDS = _SEEDS.with_only_columns(*runs.c[RunRecord._fields], uses.c.batch).join_from(uses, runs)
_RECORDS_WITH_BINS = _RECORDS.add_columns(runs.c.bins)
_BINS = select(uses.c.seed, runs.c.bins).join_from(uses, runs).where(*_OF_SEEDS)
_CHUNKS = select(uses.c.seed, chunks.c.number, chunks.c.data).where(
    *_OF_SEEDS,
    (chunks.c.run == uses.c.run) & (chunks.c.series == bindparam("series")),
    chunks.c.number.between(bindparam("first"), bindparam("last")),
)


def add(
    connection: Connection, experiment: int, outcomes: Sequence[tuple[Work, Sequence[PackedRun]]]
) -> None:
    """Store the runs that each piece of work gave, and have its batch use them."""
    # Ids that count on from a random one need no question to the database, and stay together.
    run_id = secrets.randbits(62)
    run_rows, use_rows, chunk_rows = [], [], []
    for work, done in outcomes:
        of_batch = {"key": work.batch.key, "has_tables": work.batch.keeps_q}
        for position, run in zip(work.positions, done, strict=False):
            run_id += 1
            run_rows.append({"id": run_id, "bins": run.bins, **of_batch, **run.record._asdict()})
            use = {"batch": work.batch.batch, "seed": run.record.seed, "position": position}
            use_rows.append(use | {"run": run_id})
            chunk_rows += [
                {"run": run_id, "series": name, "number": number, "data": data}
                for name, pieces in run.series.items()
                for number, data in enumerate(pieces)
            ]
    insert_rows(connection, runs, run_rows)
    insert_rows(connection, uses, use_rows, experiment=experiment)
    insert_rows(connection, chunks, chunk_rows)


def seeds(connection: Connection, arm: StoredArm) -> list[int]:
    return list(connection.scalars(_SEEDS, _its_runs(arm)))


def records(connection: Connection, arm: StoredArm) -> list[RunRecord]:
    return [_record(row) for row in connection.execute(_RECORDS, _its_runs(arm))]


def scores(connection: Connection, experiment: int) -> dict[int | None, dict[int, Score]]:
    """Of all its runs, by batch and seed."""
    its_own = select(batches.c.batch, batches.c.keeps_q).where(batches.c.experiment == experiment)
    keeps_q = dict(connection.execute(its_own).all())
    figures = runs.c.total_regret, runs.c.random_regret, runs.c.policy_regret, runs.c.score
    query = select(uses.c.batch, uses.c.seed, *figures)
    query = query.join_from(uses, runs).where(uses.c.experiment == experiment)
    found = defaultdict[int | None, dict[int, Score]](dict)
    for batch, seed, total, random, policy, score in connection.execute(query):
        found[batch][seed] = Score(total, random, policy, keeps_q[batch], score)
    return found


def with_bins(connection: Connection, arm: StoredArm) -> ArmRuns:
    rows = connection.execute(_RECORDS_WITH_BINS, _its_runs(arm)).all()
    found, bins = [_record(row) for row in rows], np.array([decode(row.bins) for row in rows])
    tried = _candidates(connection, arm) if arm.facts.tuned else []
    return ArmRuns(arm.arm, arm.episodes, found, bins, arm.facts, tried, arm.chosen)


def regret(connection: Connection, arm: StoredArm, seeds: Sequence[int], window: range) -> Floats:
    """[seeds, window], where the window counts episodes from 0."""
    if arm.episodes <= MOST_BINS:
        rows = connection.execute(_BINS, _its_runs(arm) | {"seeds": list(seeds)})
        bins = {row.seed: row.bins for row in rows}
        if len(bins) == len(seeds):
            return np.array([decode(bins[seed])[window.start : window.stop] for seed in seeds])
    elif (series := _series(connection, arm, "regret", seeds, window)) is not None:
        return series
    raise NotFoundError("run_not_found", "no run with this seed has finished")


def kept_seeds(connection: Connection, arm: StoredArm, name: str) -> list[int]:
    """Of the runs whose "q" or "visits" was kept."""
    # A reused run may have tables that this experiment did not ask for.
    with_tables = arm._replace(batch=arm.tables_batch)
    kept = seeds(connection, with_tables)
    has_it = kept and _series(connection, with_tables, name, kept[:1], range(1)) is not None
    return kept if has_it else []


def kept_table(connection: Connection, arm: StoredArm, seed: int, name: str) -> NDArray[Any]:
    shape = (name == "q" and arm.facts.table_shape) or arm.shape
    cells = range(math.prod(shape))
    series = _series(connection, arm._replace(batch=arm.tables_batch), name, [seed], cells)
    if series is not None:
        return series.reshape(shape)
    regret(connection, arm, [seed], range(1))
    if not (kept := kept_seeds(connection, arm, "visits")):
        raise NotFoundError("q_not_kept", "Q tables are kept only for a spec with keep_q")
    if seed in kept:
        raise NotFoundError("q_not_kept", "this algorithm has no Q table to keep")
    raise NotFoundError(
        "q_not_kept", f"only the tables of the median run, seed {kept[0]}, were kept"
    )


def _candidates(connection: Connection, arm: StoredArm) -> list[CandidateRuns]:
    query = select(candidates).where(
        candidates.c.experiment == arm.experiment, candidates.c.arm == arm.arm.index
    )
    rows = connection.execute(query.order_by(candidates.c.candidate)).all()
    wanted = {"experiment": arm.experiment, "batches": [row.tuning_batch for row in rows]}
    found = defaultdict(list)
    for run in connection.execute(_RECORDS, wanted):
        found[run.batch].append(_record(run))
    return [CandidateRuns(row.params, found[row.tuning_batch][: row.tried]) for row in rows]


def _record(row: Sequence[Any]) -> RunRecord:
    return RunRecord(*row[: len(RunRecord._fields)])


def _series(
    connection: Connection, arm: StoredArm, name: str, seeds: Sequence[int], window: range
) -> NDArray[Any] | None:
    numbers = range(window.start // CHUNK_VALUES, (window.stop - 1) // CHUNK_VALUES + 1)
    wanted = {"seeds": list(seeds), "series": name, "first": numbers[0], "last": numbers[-1]}
    rows = connection.execute(_CHUNKS, _its_runs(arm) | wanted)
    found = {(row.seed, row.number): row.data for row in rows}
    if len(found) < len(seeds) * len(numbers):
        return None
    whole = np.concatenate([decode(found[seed, number]) for seed in seeds for number in numbers])
    skipped = window.start % CHUNK_VALUES
    return whole.reshape(len(seeds), -1)[:, skipped : skipped + len(window)]


def _its_runs(arm: StoredArm) -> dict[str, object]:
    return {"experiment": arm.experiment, "batches": [] if arm.batch is None else [arm.batch]}
