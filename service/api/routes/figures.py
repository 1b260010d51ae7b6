"""Figures, maps and tables. The core draws them, and loads matplotlib only when it is asked to."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic_core import to_json

from qreuse_core.analysis.reports import StateMap
from qreuse_core.experiment import costs
from qreuse_core.figures.arm_tables import ArmTables
from qreuse_core.figures.options import (
    LEAST_INCHES,
    MOST_INCHES,
    Frame,
    ImageFormat,
    Metric,
    Plot,
    TableFormat,
    TableLayout,
    View,
)
from qreuse_core.figures.tables import ResultsTable
from qreuse_core.library import solving
from service.api.admission import admit_mdp
from service.api.context import ExperimentId, Service
from service.api.heavy import NUMBER_BYTES, Body, heavy, remembered, reserve
from service.api.openapi import MDP_EXAMPLES, files, json_body, problems
from service.api.routes.results import ArmIndex, Baseline, BaselineArm, ChosenArms, Level, find_arm
from service.api.stored import StoredStudy
from service.errors import ParameterError

router = APIRouter()

_INCHES: Any = {"ge": LEAST_INCHES, "le": MOST_INCHES}
Format = Annotated[ImageFormat, Query(description="The image's format.")]
Width = Annotated[float | None, Query(description="In inches; 3.25 fits a column.", **_INCHES)]
Height = Annotated[float | None, Query(description="In inches. By default, enough.", **_INCHES)]
Title = Annotated[str | None, Query(max_length=500, description="An empty one is left out.")]

# The largest image, with the copy that is encoded.
_FIGURE_BYTES = 96 * 2**20
_IMAGES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
_TABLES = {"markdown": "text/markdown", "latex": "text/x-tex", "csv": "text/csv"}
_FIGURE = files("The figure.", *_IMAGES.values())
_MAP = files("The figure, or with `json` its numbers.", *_IMAGES.values())
_MAP[200]["model"] = StateMap


@router.get(
    "/experiments/{id}/plot",
    tags=["results"],
    response_class=Response,
    responses=_FIGURE | problems(404),
)
@remembered
def plot_experiment(
    service: Service,
    id: ExperimentId,
    format: Format = "png",
    metric: Annotated[
        Metric,
        Query(description="Per episode or summed, against episodes; or `total`, against `x`."),
    ] = "regret",
    arm: ChosenArms = None,
    level: Level = 0.95,
    x: Annotated[
        str | None, Query(description="A swept or tuned field, as in the summary's `axes`.")
    ] = None,
    y: Annotated[str | None, Query(description="A second field, for heat maps.")] = None,
    log_x: Annotated[
        bool | None, Query(description="By default, only if `x` spans orders of magnitude.")
    ] = None,
    log_y: Annotated[
        bool | None, Query(description="For regret. By default, only for colours of a wide range.")
    ] = None,
    width: Width = None,
    height: Height = None,
    title: Title = None,
) -> Response:
    """Mean regret in its interval's band. No arm is dropped: many make panels, up to a limit."""
    from qreuse_core.figures import plots

    study = StoredStudy.find(service.database, id)
    frame: Any = {"width": width, "height": height, "title": title}
    frame["most_panels"] = service.limits.plot_panels
    plot = Plot(metric=metric, arms=arm, level=level, x=x, y=y, log_x=log_x, log_y=log_y, **frame)
    reserve(_FIGURE_BYTES)
    return _image(plots.draw(study, plot), format)


@router.get(
    "/experiments/{id}/arms/{arm}/map",
    tags=["results"],
    response_class=Response,
    responses=_MAP | problems(404),
)
@remembered
def map_arm(
    service: Service,
    id: ExperimentId,
    arm: ArmIndex,
    view: Annotated[
        View, Query(description="The greedy actions, the visits, or visits × gap.")
    ] = "policy",
    step: Annotated[
        int | None,
        Query(ge=0, description="By default all steps; for a policy, each state's busiest."),
    ] = None,
    seed: Annotated[int | None, Query(ge=0, lt=2**32, description="Only this run.")] = None,
    format: Annotated[
        Literal[ImageFormat, "json"], Query(description="An image's format, or `json`.")
    ] = "png",
    width: Width = None,
    height: Height = None,
    title: Title = None,
) -> Response:
    """For a spec with `keep_q`: what an arm's runs did in each state, as a mean over the seeds."""
    study = StoredStudy.find(service.database, id)
    horizon, states, actions = find_arm(service, id, arm).shape

    def guard(seconds: float) -> None:
        if seconds > (limit := service.limits.map_cpu_seconds):
            raise ParameterError(
                "seed",
                f"estimated CPU seconds: {seconds:,.0f}, above the limit `map_cpu_seconds` of "
                f"{limit:,}; give one seed, or use the Python library",
            )

    if format == "json":
        service.limit_answer(states * (actions + 1), "format", "ask for an image")
    reserve(_FIGURE_BYTES + NUMBER_BYTES * horizon * states * actions)
    arm_map = ArmTables(study, arm).by_state(view, step, seed, guard)
    if format == "json":
        return Response(to_json(arm_map.report()), media_type="application/json")

    from qreuse_core.figures.maps import draw_arm_map

    return _image(draw_arm_map(arm_map, Frame(width=width, height=height, title=title)), format)


@router.get(
    "/experiments/{id}/table",
    tags=["results"],
    response_class=Response,
    responses=files("The table.", *_TABLES.values()) | problems(404),
)
@remembered
def tabulate_experiment(
    service: Service,
    id: ExperimentId,
    format: Annotated[TableFormat, Query(description="The table's format.")] = "markdown",
    layout: Annotated[
        TableLayout,
        Query(description="`grid` has a row for each method, and a column for each condition."),
    ] = "list",
    baseline: Baseline = 0,
    baseline_arm: BaselineArm = None,
    level: Level = 0.95,
) -> Response:
    """A row for each arm: its total and final regret with their intervals, and its verdict."""
    study = StoredStudy.find(service.database, id)
    comparisons = study.comparison(level, baseline, baseline_arm)
    text = ResultsTable(study.summary(level), comparisons).written_as(format, layout)
    return Response(text, media_type=_TABLES[format])


@router.post(
    "/mdps/plot",
    tags=["mdps"],
    response_class=Response,
    responses=_FIGURE | problems(413),
    openapi_extra=json_body("MdpSpec", MDP_EXAMPLES),
)
@heavy
def plot_mdp(
    service: Service,
    body: Body,
    format: Format = "png",
    step: Annotated[int, Query(ge=0, description="The step to show, from 0.")] = 0,
    width: Width = None,
    height: Height = None,
    title: Title = None,
) -> Response:
    """An MDP with its optimal values and actions: on its grid, or as states by actions."""
    spec = solving.resolved(body.json())
    price = costs.solving(admit_mdp(spec, service.limits))
    seconds = price.setup_seconds
    service.limits.enforce("map_cpu_seconds", seconds, "estimated CPU seconds", "use a smaller MDP")
    reserve(price.memory_bytes + _FIGURE_BYTES)
    return _image(
        solving.drawing(spec, step, Frame(width=width, height=height, title=title)), format
    )


def _image(figure: Any, image_format: ImageFormat) -> Response:
    from qreuse_core.figures.canvas import image

    return Response(image(figure, image_format), media_type=_IMAGES[image_format])
