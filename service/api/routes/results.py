"""Results, served at any time from the runs finished so far."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Annotated, Literal, Unpack

import numpy as np
from fastapi import APIRouter, Path, Query, Response

from qreuse_core.analysis.keeping import NoAdviceError, advice_in
from qreuse_core.analysis.options import (
    Arms,
    ComparisonOptions,
    CurveOptions,
    OptionError,
    SummaryOptions,
)
from qreuse_core.analysis.reports import UNFINISHED, Advice, Comparisons, Curves, Summary
from qreuse_core.exports.bundle import Bundle
from qreuse_core.exports.episodes import Episodes
from qreuse_core.figures.arm_tables import ArmTables
from qreuse_core.figures.options import ExportFormat
from qreuse_core.files.formats import TableFile
from service.api.context import Context, ExperimentId, Service
from service.api.heavy import Download, heavy, remembered
from service.api.openapi import files, problems
from service.api.stored import StoredStudy
from service.errors import ConflictError, NotFoundError
from service.models import RunList, RunRegret, RunTable, RunTotals, RunVisits
from service.store import experiments, runs
from service.store.database import Database
from service.store.experiments import StoredArm

router = APIRouter(prefix="/experiments/{id}", tags=["results"], responses=problems(404))

ArmIndex = Annotated[int, Path(ge=0, description="The arm's index.")]
Seed = Annotated[int, Path(ge=0, lt=2**32, description="The run's seed.")]

_NUMBERS_A_POINT = 7
# Bytes come first, since a generated client reads every format as it does the first.
_TABLE_FILES = {"npy": "application/octet-stream", "csv": "text/csv", "json": "application/json"}
_TABLE_FILES["pkl"] = _TABLE_FILES["npy"]
_EXPORTS = {
    "npz": "application/octet-stream",
    "parquet": "application/vnd.apache.parquet",
    "zip": "application/zip",
    "csv": "text/csv",
}


@router.get("/summary")
@remembered
def get_summary(service: Service, id: ExperimentId, **options: Unpack[SummaryOptions]) -> Summary:
    """Each arm in a few figures, with intervals over the seeds."""
    return StoredStudy.find(service.database, id).summary(**options)


@router.get("/curves")
@remembered
def get_curves(service: Service, id: ExperimentId, **options: Unpack[CurveOptions]) -> Curves:
    """Mean regret against episodes, per episode and cumulative, with pointwise intervals."""
    study = StoredStudy.find(service.database, id)
    arms, points = study.chosen(options["arm"]), options["points"]
    numbers = _NUMBERS_A_POINT * sum(min(points, study.episodes[arm]) for arm in arms)
    service.limits.guard_answer(numbers, "points", "ask for fewer points, or for one arm")
    return study.curves(**options)


@router.get("/comparison")
@remembered
def get_comparison(
    service: Service, id: ExperimentId, **options: Unpack[ComparisonOptions]
) -> Comparisons:
    """Each other arm against its baseline, paired by seed; and what to conclude."""
    return StoredStudy.find(service.database, id).comparison(**options)


@router.get("/advice", responses=problems(409))
@remembered
def get_advice(service: Service, id: ExperimentId) -> Advice:
    """An assessment's answer: what the table earns, the best table, and how to start learning."""
    try:
        return advice_in(StoredStudy.find(service.database, id).comparison())
    except NoAdviceError as error:
        raise ConflictError("no_advice", str(error)) from None


@router.get("/arms/{arm}/runs")
@remembered
def list_runs(service: Service, id: ExperimentId, arm: ArmIndex) -> RunList:
    """The totals of an arm's finished runs."""
    records = service.database.ask(runs.records, find_arm(service, id, arm))
    return RunList(runs=[RunTotals(**run._asdict()) for run in records])


@router.get("/arms/{arm}/runs/{seed}")
@heavy
def get_run(
    service: Service,
    id: ExperimentId,
    arm: ArmIndex,
    seed: Seed,
    from_episode: Annotated[int, Query(ge=1, description="The first episode, from 1.")] = 1,
    to_episode: Annotated[int | None, Query(ge=1, description="The last, inclusive.")] = None,
) -> RunRegret:
    """Every episode's regret in one run, never thinned."""
    stored = find_arm(service, id, arm)
    window = range(stored.episodes)[from_episode - 1 : to_episode]
    if not window:
        detail = f"give an episode from 1 to {stored.episodes}, and not after to_episode"
        raise OptionError("from_episode", detail)
    service.limits.guard_answer(
        len(window), "to_episode", "ask for a range of episodes, or an export"
    )
    [regret] = service.database.ask(runs.regret, stored, [seed], window)
    return RunRegret(seed=seed, regret=regret.tolist())


@router.get("/arms/{arm}/runs/{seed}/q")
@heavy
def get_run_q(service: Service, id: ExperimentId, arm: ArmIndex, seed: Seed) -> RunTable:
    """A run's final Q table, for a spec with `keep_q`. It can be posted as a `table` source."""
    stored = find_arm(service, id, arm)
    service.limits.guard_answer(2 * stored.cells, "arm", "use the Python library")
    q = service.database.ask(runs.kept_table, stored, seed, "q")
    visits = service.database.ask(runs.kept_table, stored, seed, "visits")
    states, actions = _names(service.database, id, arm)
    values = q.astype(object)
    values[np.isnan(q)] = None
    states = states and states[: q.shape[-2]]
    return RunTable(
        q=values.tolist(), visits=visits.tolist(), state_names=states, action_names=actions
    )


@router.get(
    "/arms/{arm}/learned/{what}",
    response_class=Response,
    responses=files("The file.", *_TABLE_FILES.values()),
)
@heavy
def get_learned(
    service: Service,
    id: ExperimentId,
    arm: ArmIndex,
    what: Annotated[
        Literal["table", "policy", "start"],
        Path(description="The last Q table, its greedy policy, or the first Q table."),
    ],
    format: Annotated[TableFile, Query(description="The file's format.")] = "json",
    seed: Annotated[
        int | None,
        Query(ge=0, lt=2**32, description="By default, the run of median `policy_regret`."),
    ] = None,
    first_id: Annotated[
        int | None, Query(ge=0, le=1, description="Where ids count from; by default, as yours do.")
    ] = None,
) -> Response:
    """An arm's table or policy, in the shape, names, order and units of the user's table."""
    cells = find_arm(service, id, arm).cells
    service.limits.guard_answer(cells, "arm", "use the Python library")
    tables = ArmTables(StoredStudy.find(service.database, id), arm)
    return Response(tables.learned(what, format, seed, first_id), media_type=_TABLE_FILES[format])


@router.get("/arms/{arm}/runs/{seed}/visits")
@heavy
def get_run_visits(service: Service, id: ExperimentId, arm: ArmIndex, seed: Seed) -> RunVisits:
    """A run's visits alone, for a spec with `keep_q`. A hedge has these, but no Q table."""
    stored = find_arm(service, id, arm)
    service.limits.guard_answer(stored.cells, "arm", "use the Python library")
    return RunVisits(visits=service.database.ask(runs.kept_table, stored, seed, "visits").tolist())


@router.get(
    "/export",
    response_class=Response,
    responses=files("The file.", *_EXPORTS.values()) | problems(409),
)
@heavy
def export_experiment(
    service: Service,
    id: ExperimentId,
    format: Annotated[ExportFormat, Query(description="The file's format.")] = "csv",
    arm: Arms = None,
) -> Response:
    """Every episode's regret, streamed and whole.

    CSV and Parquet have the columns `arm, label, seed, episode, regret` and one for each swept
    path. NPZ has, for each arm N, a `[seeds, K]` array `arm_N` and its `seeds_N`. ZIP is for a
    reviewer: it adds the spec, versions, statistics and figure, and `qreuse verify` checks it.
    """
    study = StoredStudy.find(service.database, id)
    pieces: Callable[[], Iterator[bytes]]
    if format == "zip":
        if arm:
            raise OptionError("arm", "a bundle holds every arm; leave this out")
        if study.status in UNFINISHED:
            raise ConflictError("not_ended", "a bundle is of an experiment that has ended; wait")
        pieces = Bundle(study).stream
    elif format == "npz":
        pieces = Episodes(study, arm).npz
    else:
        # Imported here, so that a service which exports nothing does not load Arrow.
        from qreuse_core.exports import rows

        pieces = partial(rows.csv if format == "csv" else rows.parquet, Episodes(study, arm))
    return Download(pieces, _EXPORTS[format], f"{id}.{format}")


def find_arm(service: Context, public_id: str, index: int) -> StoredArm:
    with service.database.read() as connection:
        pk = experiments.find(connection, public_id).pk
        for stored in experiments.arms(connection, pk, [index]):
            return stored
        last = len(experiments.arms(connection, pk)) - 1
    raise NotFoundError("arm_not_found", f"the experiment has arms 0 to {last}")


@lru_cache(maxsize=4)
def _names(database: Database, public_id: str, arm: int) -> list[list[str] | None]:
    """Of the states and the actions. A caller asks for run after run, and a spec never changes."""
    try:
        outline = ArmTables(StoredStudy.find(database, public_id), arm).outline
    except OptionError:
        # Its MDP is a plugin's that has gone, and the table must open all the same.
        return [None, None]
    return [list(outline.state_names) or None, list(outline.action_names) or None]
