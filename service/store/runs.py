"""Finished runs: a row of totals and a binned curve each, and their whole series in chunks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from qreuse_core.analysis.records import MOST_BINS, ArmRuns, CandidateRuns, RunRecord
from qreuse_core.experiment.stages import Score
from qreuse_core.mdps.model import Floats
from service.errors import NotFoundError
from service.store import held
from service.store.codec import CHUNK_VALUES, PackedRun, decode
from service.store.experiments import StoredArm
from service.store.rows import insert_columns, insert_rows
from service.store.tables import batches, candidates, chunks, runs

_NO_RUN = "run_not_found", "no run with this seed has finished"


def add(
    connection: Connection, experiment: int, placed: Sequence[tuple[int, int, PackedRun]]
) -> None:
    """Each run comes with its batch and its position."""
    numbers, positions, packed = zip(*placed, strict=True)
    records, bins, _ = zip(*packed, strict=True)
    columns = dict(zip(RunRecord._fields, zip(*records, strict=True), strict=True))
    places = {"experiment": [experiment] * len(packed), "batch": numbers, "position": positions}
    insert_columns(connection, runs, {**columns, **places, "bins": bins})
    chunk_rows = [
        {"batch": batch, "seed": run.record.seed, "series": series, "number": number, "data": data}
        for batch, _, run in placed
        for series, pieces in run.series.items()
        for number, data in enumerate(pieces)
    ]
    insert_rows(connection, chunks, chunk_rows, experiment=experiment)


def seeds(connection: Connection, arm: StoredArm) -> list[int]:
    return [row.seed for row in connection.execute(held.SEEDS, _its_runs(arm))]


def records(connection: Connection, arm: StoredArm) -> list[RunRecord]:
    return [_record(row) for row in connection.execute(held.RECORDS, _its_runs(arm))]


def scores(connection: Connection, experiment: int) -> dict[int | None, dict[int, Score]]:
    """Of all its runs, by batch and seed."""
    its_own = select(batches.c.batch, batches.c.keeps_q).where(batches.c.experiment == experiment)
    keeps_q = dict(connection.execute(its_own).all())
    found = defaultdict[int | None, dict[int, Score]](dict)
    for run in connection.execute(held.SCORES, {"experiment": experiment}):
        score = Score(run.total_regret, run.random_regret, run.policy_regret, keeps_q[run.holder])
        found[run.holder][run.seed] = score
    return found


def _of_batches(
    connection: Connection, experiment: int, numbers: Sequence[int]
) -> list[list[RunRecord]]:
    found = defaultdict(list)
    for row in connection.execute(held.RECORDS, {"experiment": experiment, "batches": numbers}):
        found[row.holder].append(_record(row))
    return [found[number] for number in numbers]


def with_bins(connection: Connection, arm: StoredArm) -> ArmRuns:
    rows = connection.execute(held.RECORDS_WITH_BINS, _its_runs(arm)).all()
    found, bins = [_record(row) for row in rows], np.array([decode(row.bins) for row in rows])
    tried = _candidates(connection, arm) if arm.facts.tuned else []
    return ArmRuns(arm.arm, arm.episodes, found, bins, arm.facts, tried, arm.chosen)


def regret(connection: Connection, arm: StoredArm, seeds: Sequence[int], window: range) -> Floats:
    """[seeds, window], where the window counts episodes from 0."""
    if arm.episodes > MOST_BINS:
        series = _series(connection, arm, "regret", seeds, window)
    else:
        series = _bins(connection, arm, seeds, window)
    if series is None:
        raise NotFoundError(*_NO_RUN)
    return series


def kept_seeds(connection: Connection, arm: StoredArm, name: str) -> list[int]:
    """Of the runs whose "q" or "visits" was kept."""
    # A borrowed run may have tables that this experiment did not ask for.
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
    found = _of_batches(connection, arm.experiment, [row.tuning_batch for row in rows])
    return [
        CandidateRuns(row.params, each[: row.tried]) for row, each in zip(rows, found, strict=True)
    ]


def _record(row: Sequence[Any]) -> RunRecord:
    return RunRecord(*row[: len(RunRecord._fields)])


def _bins(
    connection: Connection, arm: StoredArm, seeds: Sequence[int], window: range
) -> Floats | None:
    rows = connection.execute(held.BINS, _its_runs(arm) | {"seeds": list(seeds)})
    found = {row.seed: row.bins for row in rows}
    if len(found) < len(seeds):
        return None
    return np.array([decode(found[seed])[window.start : window.stop] for seed in seeds])


def _series(
    connection: Connection, arm: StoredArm, name: str, seeds: Sequence[int], window: range
) -> NDArray[Any] | None:
    numbers = range(window.start // CHUNK_VALUES, (window.stop - 1) // CHUNK_VALUES + 1)
    wanted = {"seeds": list(seeds), "series": name, "first": numbers[0], "last": numbers[-1]}
    rows = connection.execute(held.CHUNKS, _its_runs(arm) | wanted)
    found = {(row.seed, row.number): row.data for row in rows}
    if len(found) < len(seeds) * len(numbers):
        return None
    whole = np.concatenate([decode(found[seed, number]) for seed in seeds for number in numbers])
    skipped = window.start % CHUNK_VALUES
    return whole.reshape(len(seeds), -1)[:, skipped : skipped + len(window)]


def _its_runs(arm: StoredArm) -> dict[str, object]:
    return {"experiment": arm.experiment, "batches": [] if arm.batch is None else [arm.batch]}
