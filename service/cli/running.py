"""The commands that start an experiment, follow it, and print what came of it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Unpack

import typer

from qreuse_core.figures.options import PlotOptions, settled
from service.cli import options
from service.cli.connection import connected, is_embedded
from service.cli.exits import explained
from service.cli.options import EXPERIMENTS, AsJson, Fresh, Id, PlotFile, Plugins, with_options

commands = typer.Typer()

Detach = Annotated[bool, typer.Option("--detach", help="Print the id; do not wait.")]


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def run(
    spec: Annotated[Path, typer.Argument(help="A JSON or YAML file, or - for standard input.")],
    detach: Detach = False,
    dry_run: options.DryRun = False,
    fresh: Fresh = False,
    plugins: Plugins = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    **drawing: Unpack[PlotOptions],
) -> None:
    """Submit a spec, show its progress, and print its summary."""
    from qreuse_core.files.specs import parse_spec
    from service.cli import following, tables

    waits = not (detach or dry_run)
    if plot and not waits:
        raise typer.BadParameter("--plot needs the results; drop --detach and --dry-run")
    if not plot and drawing.keys() - {"level"}:
        raise typer.BadParameter("the figure's options need --plot FILE")
    options.check_output(plot)
    with explained():
        # The figure's options are checked now, so that no experiment is run in vain.
        level = settled(**drawing)["level"]
        document = parse_spec(options.read_bytes(spec), spec)
    with connected(with_worker=waits, plugins=plugins) as client:
        if dry_run:
            estimate = client.dry_run(document)
            return tables.print_json(estimate) if as_json else tables.print_dry_run(estimate)
        with following.submitting():
            experiment = client.submit(document, fresh=fresh)
        if detach:
            return following.print_id(experiment, as_json)
        experiment = following.see_through(client, experiment, as_json, level)
        if plot:
            client.plot(experiment, plot, **drawing)
        return following.require_success(experiment)


@commands.command(rich_help_panel=EXPERIMENTS)
def rerun(
    experiment: Id,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="On seeds 0 to N - 1, old and new.")
    ] = None,
    new_seeds: Annotated[
        int | None,
        typer.Option(min=1, max=10**5, metavar="N", help="On the N seeds after its greatest."),
    ] = None,
    fresh: Fresh = False,
    detach: Detach = False,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Submit an experiment's spec again. Runs that are stored are not simulated again."""
    from service.cli import following

    if seeds and new_seeds:
        raise typer.BadParameter("give either --seeds or --new-seeds")
    with connected(with_worker=not detach, plugins=plugins) as client:
        unused = max(client.spec(experiment).seed_list()) + 1
        chosen = range(unused, unused + new_seeds) if new_seeds else seeds
        with following.submitting():
            again = client.rerun(experiment, seeds=chosen, fresh=fresh)
        if detach:
            return following.print_id(again, as_json)
        return following.require_success(following.see_through(client, again, as_json))


@commands.command(rich_help_panel=EXPERIMENTS)
def resume(experiment: Id, plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Run what a cancelled or failed experiment lacks, and print its summary."""
    from service.cli import following
    from service.client import ConflictError

    began = datetime.now(UTC)
    with connected(with_worker=True, plugins=plugins) as client:
        try:
            resumed = client.resume(experiment)
        except ConflictError:
            # The embedded worker takes up waiting work as it starts, and may be done already.
            resumed = client.get(experiment)
            if not (is_embedded() and resumed.finished_at and resumed.finished_at > began):
                raise
        following.require_success(following.see_through(client, resumed, as_json))
