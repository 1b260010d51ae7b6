"""The commands that turn results into figures, tables and files, and that verify a bundle."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from qreuse_core.analysis.wording import printable
from service.cli import options
from service.cli.exits import Exit, explained, leave
from service.cli.options import RESULTS, Height, Id, Image, Level, Title, Width

commands = typer.Typer()


@commands.command(rich_help_panel=RESULTS)
def plot(
    experiment: Id,
    file: Image,
    metric: options.Metric = None,
    arms: options.Arms = None,
    x: options.X = None,
    y: options.Y = None,
    log_x: options.LogX = None,
    log_y: options.LogY = None,
    width: Width = None,
    height: Height = None,
    title: Title = None,
    level: Level = 0.95,
) -> None:
    """Save the regret curves, or total regret against a swept or tuned field."""
    from service.cli.connection import connected

    options.check_output(file)
    frame = {"width": width, "height": height, "title": title}
    drawing = options.plot_options(metric, arms=arms, x=x, y=y, log_x=log_x, log_y=log_y, **frame)
    with connected() as client:
        client.plot(experiment, file, level=level, **drawing)


@commands.command("map", rich_help_panel=RESULTS)
def map_arm(
    experiment: Id,
    file: Annotated[Path, typer.Argument(help="A .png, .svg or .pdf file; .json for the numbers.")],
    arm: Annotated[int, typer.Option(help="The arm's index.")] = 0,
    view: Annotated[
        Literal["policy", "visits", "regret"], typer.Option(help="What to show of each state.")
    ] = "policy",
    step: Annotated[
        int | None, typer.Option(help="From 0.", show_default="all; for a policy, the busiest")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Only this run.")] = None,
    width: Width = None,
    height: Height = None,
    title: Title = None,
) -> None:
    """Save an arm's policy, visits or regret, state by state. The spec needs keep_q."""
    from service.cli.connection import connected

    options.check_output(file, (*options.IMAGES, "json"))
    with connected() as client:
        client.map(
            experiment,
            file,
            arm,
            view,
            step=step,
            seed=seed,
            width=width,
            height=height,
            title=title,
        )


@commands.command(rich_help_panel=RESULTS)
def table(
    experiment: Id,
    table_format: Annotated[
        Literal["markdown", "latex", "csv"], typer.Option("--format", help="How to write it.")
    ] = "markdown",
    layout: Annotated[
        Literal["list", "grid"], typer.Option(help="grid: methods by conditions, the best in bold.")
    ] = "list",
    baseline: options.Baseline = 0,
    baseline_arm: options.BaselineArm = None,
    level: Level = 0.95,
) -> None:
    """Print each arm's total and final regret and its verdict, for a paper."""
    from service.cli.connection import connected

    with connected() as client:
        text = client.tabulate(
            experiment,
            table_format,
            layout=layout,
            baseline=baseline,
            level=level,
            baseline_arm=baseline_arm,
        )
    # Line by line, since a CSV keeps whatever control characters a label holds.
    print("\n".join(map(printable, text.splitlines())))


@commands.command(rich_help_panel=RESULTS)
def export(
    experiment: Id,
    file: Annotated[Path, typer.Argument(help="A .csv, .parquet, .npz or .zip file.")],
) -> None:
    """Save every episode's regret; as .zip, with all that a reviewer needs."""
    from service.cli.connection import connected

    options.check_output(file, ("csv", "parquet", "npz", "zip"))
    with connected() as client:
        client.export(experiment, file)


@commands.command(rich_help_panel=RESULTS)
def verify(
    file: Annotated[Path, typer.Argument(help="A .zip from `qreuse export` or the library.")],
    workers: Annotated[int, typer.Option(min=1, max=1024, help="The cores to use.")] = 1,
    most_bytes: Annotated[
        int | None,
        typer.Option(min=1, help="The limit on its size, unpacked.", show_default="2 GiB"),
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """Simulate a bundle again, here. Exit with 0 only if all its numbers agree."""
    from qreuse_core.exports.errors import MOST_BYTES, BundleError, MismatchError
    from qreuse_core.library import verifying
    from qreuse_core.plugins.loading import load
    from qreuse_core.progress import is_watched
    from service.cli.connection import settings_with

    with explained():
        settings = settings_with(plugins)
        load(settings.plugins)
        try:
            verdict = verifying.verify(
                file,
                workers=workers,
                progress=is_watched(),
                most_bytes=most_bytes or MOST_BYTES,
                guard=settings.limits.guard,
            )
        except BundleError as error:
            leave(Exit.BAD_INPUT, f"{file}: {error}")
        except MismatchError as error:
            leave(Exit.FAILED, f"the bundle does not verify. {error}")
    print(printable(verdict))
