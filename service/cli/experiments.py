"""The commands that find experiments, read them and stop them."""

from enum import StrEnum
from itertools import islice
from typing import Annotated, Any, Unpack

import typer

from qreuse_core.analysis.options import LEVEL, ComparisonOptions, Level
from service.cli.connection import connected
from service.cli.options import EXPERIMENTS, AsJson, Id, with_options

commands = typer.Typer()

# Typer takes a list of an enumeration, but none of a `Literal`.
_Status = StrEnum("_Status", "queued running succeeded failed cancelled")


@commands.command("list", rich_help_panel=EXPERIMENTS)
def list_experiments(
    text: Annotated[
        str | None, typer.Argument(help="Only those with this in their name, owner or a tag.")
    ] = None,
    status: Annotated[
        list[_Status] | None, typer.Option(help="Only those with this status; repeatable.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Only this owner's.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most to list.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List experiments, newest first."""
    from service.cli import tables

    statuses: Any = status and [each.value for each in status]
    with connected() as client:
        matching = client.experiments(status=statuses, owner=owner, tag=tag, q=text)
        found = list(islice(matching, limit))
    if as_json:
        tables.print_json(found)
    else:
        tables.print_experiments(found)


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def show(experiment: Id, level: Level = LEVEL, as_json: AsJson = False) -> None:
    """Print an experiment's status, summary, findings and conclusion."""
    from service.cli import following

    with connected() as client:
        following.report(client, client.get(experiment), as_json=as_json, level=level)


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def compare(experiment: Id, as_json: AsJson = False, **options: Unpack[ComparisonOptions]) -> None:
    """Say whether each algorithm has less regret than the baseline."""
    from service.cli import tables

    with connected() as client:
        report = client.comparison(experiment, **options)
        if as_json:
            tables.print_json(report)
        else:
            summary = client.summary(experiment, level=report.level)
            tables.print_comparisons(client.get(experiment), summary, report)


@commands.command(rich_help_panel=EXPERIMENTS)
def spec(experiment: Id) -> None:
    """Print an experiment's spec, as JSON that `run` takes."""
    from service.cli import tables

    with connected() as client:
        tables.print_json(client.spec(experiment), indent=2)


@commands.command(rich_help_panel=EXPERIMENTS)
def cancel(experiment: Id, as_json: AsJson = False) -> None:
    """Stop an experiment, and keep its finished runs."""
    from service.cli import tables

    with connected() as client:
        stopped = client.cancel(experiment)
    if as_json:
        tables.print_json(stopped)
    else:
        print(f"{stopped.id}: cancelled, {stopped.progress.runs_done} finished runs kept")
