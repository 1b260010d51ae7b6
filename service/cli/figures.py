"""The commands that turn results into figures, tables and files, and that verify a bundle."""

from pathlib import Path
from typing import Annotated, Unpack, get_args

import typer

from qreuse_core.analysis.wording import printable
from qreuse_core.figures.options import (
    ExportFormat,
    MapOptions,
    PlotOptions,
    TableFormat,
    TableOptions,
    View,
)
from service.cli.connection import connected, settings_with
from service.cli.exits import Exit, explained, leave
from service.cli.options import IMAGES, RESULTS, Id, Plugins, check_output, with_options

commands = typer.Typer()


@commands.command(rich_help_panel=RESULTS)
@with_options
def plot(
    experiment: Id,
    file: Annotated[Path, typer.Argument(help="A .png, .svg or .pdf file.")],
    **options: Unpack[PlotOptions],
) -> None:
    """Save the regret curves, or total regret against a swept or tuned field."""
    check_output(file)
    with connected() as client:
        client.plot(experiment, file, **options)


@commands.command("map", rich_help_panel=RESULTS)
@with_options
def map_arm(
    experiment: Id,
    file: Annotated[Path, typer.Argument(help="A .png, .svg or .pdf file; .json for the numbers.")],
    arm: Annotated[int, typer.Option(help="The arm's index.")] = 0,
    view: View = "policy",
    **options: Unpack[MapOptions],
) -> None:
    """Save an arm's policy, visits or regret, state by state. The spec needs keep_q."""
    check_output(file, (*IMAGES, "json"))
    with connected() as client:
        client.map(experiment, file, arm, view, **options)


@commands.command(rich_help_panel=RESULTS)
@with_options
def table(
    experiment: Id, format: TableFormat = "markdown", **options: Unpack[TableOptions]
) -> None:
    """Print each arm's total and final regret and its verdict, for a paper."""
    with connected() as client:
        text = client.tabulate(experiment, format, **options)
    # Line by line, since a CSV keeps whatever control characters a label holds.
    print("\n".join(map(printable, text.splitlines())))


@commands.command(rich_help_panel=RESULTS)
def export(
    experiment: Id,
    file: Annotated[Path, typer.Argument(help="A .csv, .parquet, .npz or .zip file.")],
) -> None:
    """Save every episode's regret; as .zip, with all that a reviewer needs."""
    check_output(file, get_args(ExportFormat))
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
    plugins: Plugins = None,
) -> None:
    """Simulate a bundle again, here. Exit with 0 only if all its numbers agree."""
    from qreuse_core.library import verifying
    from qreuse_core.library.reading import MOST_BYTES, BundleError
    from qreuse_core.plugins.loading import load
    from qreuse_core.progress import is_watched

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
        except verifying.MismatchError as error:
            leave(Exit.FAILED, f"the bundle does not verify. {error}")
    print(printable(verdict))
