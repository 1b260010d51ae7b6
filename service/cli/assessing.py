"""The commands that say whether a table helps, and what it earns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Unpack

import typer

import qreuse_core
from service.cli import options, task_options
from service.cli.connection import answering, connected
from service.cli.exits import explained, say
from service.cli.options import EXPERIMENTS, DryRun, Fresh, PlotFile, Plugins, with_options

_SAVED = {
    "table": "the best table",
    "policy": "the best policy",
    "start": "the table to start from",
}

commands = typer.Typer()


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def assess(
    table: Annotated[Path, typer.Argument(help="Your Q table, in .npy, a pickle, CSV or JSON.")],
    mdp: task_options.Mdp,
    episodes: Annotated[int, typer.Option(min=1, help="How long the learner will have on it.")],
    save_table: task_options.SaveTable = None,
    save_policy: task_options.SavePolicy = None,
    save_start: task_options.SaveStart = None,
    plot: PlotFile = None,
    dry_run: DryRun = False,
    fresh: Fresh = False,
    plugins: Plugins = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the advice and the tests as JSON.")
    ] = False,
    **given: Unpack[task_options.AssessmentOptions],
) -> None:
    """What is the best table for this task, and does mine help if I must learn there?"""
    from qreuse_core.analysis.keeping import advice_in
    from qreuse_core.simulators.loading import is_simulator
    from service.cli import answers, following, tables

    if dry_run and (plot or save_table or save_policy or save_start):
        raise typer.BadParameter("a dry run has no results to plot or save; drop --dry-run")
    task_options.check_saved(save_table, save_policy, save_start)
    options.check_output(plot)
    request = task_options.keywords(given)
    request |= {"episodes": episodes, "name": f"{table.name} on {Path(mdp).name}"[:200]}
    files = {"table": save_table, "policy": save_policy, "start": save_start}
    if is_simulator(mdp, given.get("state")):
        if dry_run:
            raise typer.BadParameter("a simulator has no price until it is played; drop --dry-run")
        with task_options.playing():
            results = qreuse_core.assess(mdp, table, **request)
        advice, notes, confirmed = results.advice(), results.notes, results.confirmed
        with explained(), _saving(results, files):
            if plot:
                results.plot().savefig(plot)
            if as_json:
                return tables.print_json({"advice": advice, "confirmed": confirmed, "notes": notes})
            return answers.print_advice(advice, notes, table, save_start)
    with connected(with_worker=not dry_run, plugins=plugins) as client:
        with task_options.naming_options():
            if dry_run:
                estimate = client.dry_run_assessment(mdp, table, **request)
                return tables.print_json(estimate) if as_json else tables.print_dry_run(estimate)
            with following.submitting():
                submitted = client.assess(mdp, table, fresh=fresh, **request)
        experiment = following.follow(client, submitted, as_json=as_json)
        following.require_success(experiment)
        comparisons = client.comparison(experiment)
        with _saving(client, files, experiment, first_id=given.get("first_id")):
            if plot:
                client.plot(experiment, plot, metric="cumulative")
            if as_json:
                return tables.print_json(comparisons)
            return answers.print_advice(advice_in(comparisons), experiment.notes, table, save_start)


@contextmanager
def _saving(holder: object, files: dict[str, Any], *of: object, **options: Any) -> Iterator[None]:
    """The files are saved even if the answer's reader, such as `head`, has left."""
    try:
        yield
    finally:
        for what in filter(files.get, files):
            getattr(holder, f"save_{what}")(*of, files[what], **options)
        for what in filter(files.get, files):
            say(f"Saved {_SAVED[what]} as {files[what]}.")


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def evaluate(
    table: Annotated[Path, typer.Argument(help="A Q table or a policy, in a file as for assess.")],
    mdp: task_options.Mdp,
    episodes: Annotated[int | None, typer.Option(help="In a simulator; 1,000 by default.")] = None,
    plugins: Plugins = None,
    as_json: options.AsJson = False,
    **given: Unpack[task_options.EvaluationOptions],
) -> None:
    """What does my table or policy earn on this task without learning, and where does it lose?"""
    from qreuse_core.simulators.loading import is_simulator
    from service.cli import answers, tables

    request = task_options.keywords(given) | {"episodes": episodes}
    if is_simulator(mdp, given.get("state")):
        with task_options.playing():
            found = qreuse_core.evaluate(mdp, table, **request)
    else:
        with answering(plugins) as client, task_options.naming_options():
            found = client.evaluate(mdp, table, **request)
    first_id = given.get("first_id") or 0
    return tables.print_json(found) if as_json else answers.print_evaluation(found, first_id)
