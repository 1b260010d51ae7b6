"""The commands that say whether a table helps, and what it earns."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from service.cli import options, task_options
from service.cli.connection import answering, connected
from service.cli.exits import say
from service.cli.options import EXPERIMENTS, DryRun, Fresh, PlotFile, Plugins, with_options

commands = typer.Typer()


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def assess(
    table: Annotated[Path, typer.Argument(help="Your Q table, in .npy, CSV or JSON.")],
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
    from service.cli import answers, following, tables

    if dry_run and (plot or save_table or save_policy or save_start):
        raise typer.BadParameter("a dry run has no results to plot or save; drop --dry-run")
    task_options.check_saved(save_table, save_policy, save_start)
    options.check_output(plot)
    with connected(with_worker=not dry_run, plugins=plugins) as client:
        with task_options.naming_options():
            task, request = task_options.task(mdp, given)
            request |= {"episodes": episodes, "name": f"{table.name} on {Path(mdp).name}"[:200]}
            if dry_run:
                estimate = client.dry_run_assessment(task, table, **request)
                return tables.print_json(estimate) if as_json else tables.print_dry_run(estimate)
            with following.submitting():
                submitted = client.assess(task, table, fresh=fresh, **request)
        experiment = following.follow(client, submitted, as_json=as_json)
        following.require_success(experiment)
        comparisons = client.comparison(experiment)
        if as_json:
            tables.print_json(comparisons)
        else:
            answers.print_advice(advice_in(comparisons), experiment.notes, table, save_start)
        if plot:
            client.plot(experiment, plot, metric="cumulative")
        for file, save, what in (
            (save_table, client.save_table, "the best table"),
            (save_policy, client.save_policy, "the best table's policy"),
            (save_start, client.save_start, "the table to start from"),
        ):
            if file:
                save(experiment, file, first_id=given.get("first_id"))
                say(f"Saved {what} as {file}.")
    return None


@commands.command(rich_help_panel=EXPERIMENTS)
@with_options
def evaluate(
    table: Annotated[Path, typer.Argument(help="A Q table or a policy, in .npy, CSV or JSON.")],
    mdp: task_options.Mdp,
    plugins: Plugins = None,
    as_json: options.AsJson = False,
    **given: Unpack[task_options.EvaluationOptions],
) -> None:
    """What does my table or policy earn on this task without learning, and where does it lose?"""
    from service.cli import answers, tables

    with answering(plugins) as client, task_options.naming_options():
        task, request = task_options.task(mdp, given)
        found = client.evaluate(task, table, **request)
    first_id = given.get("first_id") or 0
    return tables.print_json(found) if as_json else answers.print_evaluation(found, first_id)
