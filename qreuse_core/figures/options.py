"""What a user may ask of a figure or a table. Routes and commands read it without matplotlib."""

from functools import partial
from typing import Annotated, Literal, TypedDict, Unpack

from qreuse_core.analysis.options import (
    Arms,
    ComparisonOptions,
    Level,
    Option,
    OptionError,
    checked,
)

Metric = Literal["regret", "cumulative", "total"]
ImageFormat = Literal["png", "svg", "pdf"]
ExportFormat = Literal["csv", "parquet", "npz", "zip"]

_of_figure = partial(Option, heading="The figure")
_INCHES = {"ge": 1.5, "le": 40}

View = Annotated[
    Literal["policy", "visits", "regret"], Option("Greedy actions, visits, or visits × gap.")
]
TableFormat = Annotated[Literal["markdown", "latex", "csv"], Option("The table's format.")]
Step = Annotated[int, Option("The step to show, from 0.", 0, {"ge": 0})]
Width = Annotated[float | None, _of_figure("In inches; 3.25 fits a column.", bounds=_INCHES)]


class FrameOptions(TypedDict, total=False):
    width: Width
    height: Annotated[float | None, _of_figure("In inches. By default, enough.", bounds=_INCHES)]
    title: Annotated[
        str | None, _of_figure("An empty one is left out.", bounds={"max_length": 500})
    ]


class PlotOptions(FrameOptions, total=False):
    metric: Annotated[
        Metric | None,
        _of_figure("Per episode (the default) or summed; or the total, the default with `x`."),
    ]
    arms: Arms
    x: Annotated[str | None, _of_figure("A swept or tuned field, as in the summary's `axes`.")]
    y: Annotated[str | None, _of_figure("A second field, for heat maps.")]
    log_x: Annotated[
        bool | None,
        _of_figure("By default, if `x` spans orders of magnitude.", flags=("--log-x/--linear-x",)),
    ]
    log_y: Annotated[
        bool | None,
        _of_figure("For regret. By default, for wide heat maps.", flags=("--log-y/--linear-y",)),
    ]
    level: Level


class StateOptions(TypedDict, total=False):
    step: Annotated[
        int | None,
        Option("From 0. By default all; for a policy, each state's busiest.", bounds={"ge": 0}),
    ]
    seed: Annotated[int | None, Option("Only this run.", bounds={"ge": 0, "lt": 2**32})]


class MapOptions(StateOptions, FrameOptions, total=False):
    pass


class TableOptions(ComparisonOptions, total=False):
    layout: Annotated[
        Literal["list", "grid"],
        Option("`grid` has a row for each method, and a column for each condition.", "list"),
    ]


@checked
def settled(**plot: Unpack[PlotOptions]) -> PlotOptions:
    """With every default, and the metric that the others imply."""
    plot["metric"] = plot["metric"] or ("regret" if plot["x"] is None else "total")
    if plot["metric"] != "total" and (plot["x"], plot["y"]) != (None, None):
        detail = f"{plot['metric']} is drawn against episodes; for a field, give the metric total"
        raise OptionError("y" if plot["x"] is None else "x", detail)
    return plot
