"""The arguments and options that several commands take."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

EXPERIMENTS = "Experiments (on the service at QREUSE_URL, or else an embedded one)"
RESULTS = "Figures, tables and files"
IMAGES = ("png", "svg", "pdf")


def _of_figure(*flags: str, **option: Any) -> Any:
    return typer.Option(*flags, rich_help_panel="The figure", **option)


Id = Annotated[str, typer.Argument(metavar="ID", help="The experiment's id.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API gives it.")]
Level = Annotated[float, typer.Option(help="The confidence level.")]
Baseline = Annotated[int, typer.Option(help="The index of the algorithm to beat.")]
BaselineArm = Annotated[
    int | None, typer.Option(help="Instead: one arm to beat, across the points of a sweep.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Simulate even the runs that are stored.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only check and price it.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the id; do not wait.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="A .py file or a module; repeatable."),
]

Image = Annotated[Path, typer.Argument(help="A .png, .svg or .pdf file.")]
PlotFile = Annotated[
    Path | None, _of_figure("--plot", metavar="FILE", help="Save it as .png, .svg or .pdf.")
]
Metric = Annotated[
    Literal["regret", "cumulative", "total"] | None,
    _of_figure(help="Per episode, summed, or the total against --x.", show_default="regret"),
]
Arms = Annotated[list[int] | None, _of_figure("--arm", help="Only this arm; repeatable.")]
X = Annotated[
    str | None,
    _of_figure("--x", metavar="PATH", help="Total regret against a swept or tuned field."),
]
Y = Annotated[str | None, _of_figure("--y", metavar="PATH", help="A second field, for heat maps.")]
LogX = Annotated[
    bool | None, _of_figure("--log-x/--linear-x", help="By default, as the values of --x suggest.")
]
LogY = Annotated[
    bool | None,
    _of_figure("--log-y/--linear-y", help="By default, logs only for colours of a wide range."),
]
Width = Annotated[float | None, _of_figure(help="In inches; 3.25 fits a column.")]
Height = Annotated[float | None, _of_figure(help="In inches.")]
Title = Annotated[str | None, _of_figure(help="An empty one is left out.")]


def plot_options(metric: str | None, **options: Any) -> dict[str, Any]:
    """For the client's `plot`. They are checked here, so that no experiment is run in vain."""
    from qreuse_core.analysis.options import OptionError
    from qreuse_core.figures.options import Plot

    options["metric"] = metric or ("total" if options.get("x") else "regret")
    try:
        Plot(**options)
    except OptionError as error:
        raise typer.BadParameter(error.detail, param_hint=f"--{error.option}") from None
    return options


def check_output(file: Path | None, suffixes: Collection[str] = IMAGES) -> None:
    """Before the work, so that none is done in vain."""
    if file is None:
        return
    if file.suffix.removeprefix(".").lower() not in suffixes:
        raise typer.BadParameter(f"end the name of {file} in .{', .'.join(suffixes)}")
    if not os.access(file.parent, os.W_OK) or file.is_dir():
        raise typer.BadParameter(f"cannot write {file}; check its folder")
