"""Figures, maps and tables. The core draws them, and loads matplotlib only when it is asked to."""

from typing import Annotated, Any, Literal, Unpack

from fastapi import APIRouter, Query, Response

from qreuse_core.analysis.reports import StateMap
from qreuse_core.figures.arm_tables import ArmTables
from qreuse_core.figures.options import (
    ImageFormat,
    MapOptions,
    PlotOptions,
    TableFormat,
    TableOptions,
    View,
)
from qreuse_core.figures.tables import tabulate
from service.api.context import ExperimentId, Service
from service.api.heavy import remembered
from service.api.openapi import files, problems
from service.api.routes.results import ArmIndex, find_arm
from service.api.stored import StoredStudy

router = APIRouter(prefix="/experiments/{id}", tags=["results"], responses=problems(404))

Format = Annotated[ImageFormat, Query(description="The image's format.")]

_IMAGES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
_TABLES = {"markdown": "text/markdown", "latex": "text/x-tex", "csv": "text/csv"}
FIGURE = files("The figure.", *_IMAGES.values())
_MAP = files("The figure, or with `json` its numbers.", *_IMAGES.values())
_MAP[200]["model"] = StateMap


@router.get("/plot", response_class=Response, responses=FIGURE)
@remembered
def plot_experiment(
    service: Service, id: ExperimentId, format: Format = "png", **options: Unpack[PlotOptions]
) -> Response:
    """Mean regret in its interval's band. No arm is dropped: many make panels, up to a limit."""
    from qreuse_core.figures import plots

    study = StoredStudy.find(service.database, id)
    return as_image(plots.draw(study, options, most_panels=service.limits.plot_panels), format)


@router.get("/arms/{arm}/map", response_model=None, response_class=Response, responses=_MAP)
@remembered
def map_arm(
    service: Service,
    id: ExperimentId,
    arm: ArmIndex,
    view: View = "policy",
    format: Annotated[
        Literal[ImageFormat, "json"], Query(description="An image's format, or `json`.")
    ] = "png",
    **options: Unpack[MapOptions],
) -> Response | StateMap:
    """For a spec with `keep_q`: what an arm's runs did in each state, as a mean over the seeds."""
    study = StoredStudy.find(service.database, id)
    _, states, actions = find_arm(service, id, arm).shape
    if format == "json":
        service.limits.guard_answer(states * (actions + 1), "format", "ask for an image")
    arm_map = ArmTables(study, arm).by_state(view, options["step"], options["seed"])
    if format == "json":
        return arm_map.report()

    from qreuse_core.figures.maps import draw_arm_map

    return as_image(draw_arm_map(arm_map, options), format)


@router.get("/table", response_class=Response, responses=files("The table.", *_TABLES.values()))
@remembered
def tabulate_experiment(
    service: Service,
    id: ExperimentId,
    format: TableFormat = "markdown",
    **options: Unpack[TableOptions],
) -> Response:
    """A row for each arm: its total and final regret with their intervals, and its verdict."""
    text = tabulate(StoredStudy.find(service.database, id), format, options)
    return Response(text, media_type=_TABLES[format])


def as_image(figure: Any, image_format: ImageFormat) -> Response:
    from qreuse_core.figures.canvas import image

    return Response(image(figure, image_format), media_type=_IMAGES[image_format])
