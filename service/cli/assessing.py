"""The commands that say whether a table helps, and what it earns."""

from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli import options, task_options
from service.cli.exits import say
from service.cli.options import EXPERIMENTS, DryRun, Fresh, PlotFile, Plugins

commands = typer.Typer()


def _of_learner(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="The learner")


@commands.command(rich_help_panel=EXPERIMENTS)
def assess(
    table: Annotated[Path, typer.Argument(help="Your Q table, in .npy, CSV or JSON.")],
    mdp: task_options.Mdp,
    episodes: Annotated[int, typer.Option(min=1, help="How long the learner will have on it.")],
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs of each way.")] = None,
    horizon: task_options.Horizon = None,
    start: task_options.Start = None,
    first_id: task_options.FirstId = None,
    discount: task_options.Discount = None,
    continuing: task_options.Continuing = None,
    settings: task_options.Settings = None,
    actions: task_options.Actions = None,
    states: task_options.States = None,
    costs: task_options.Costs = None,
    learner: Annotated[
        str | None,
        _of_learner("KIND", "Such as ucb_h, or with fields: '{kind: q_learning, update: sarsa}'."),
    ] = None,
    alpha: Annotated[
        str | None, _of_learner("RATE", "Its step size: a number or a schedule. Else it is tuned.")
    ] = None,
    gamma: Annotated[float | None, _of_learner("G", "Its own discount factor.")] = None,
    epsilon: Annotated[
        str | None,
        _of_learner("RATE", "How often it explores, such as '{start: 1, end: 0.05, decay: 0.99}'."),
    ] = None,
    save_table: task_options.SaveTable = None,
    save_policy: task_options.SavePolicy = None,
    plot: PlotFile = None,
    dry_run: DryRun = False,
    fresh: Fresh = False,
    plugins: Plugins = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the comparison as JSON.")] = False,
) -> None:
    """Will my Q table help on this task? Try every way to use it against learning from scratch."""
    from qreuse_core.analysis.keeping import arm_to_keep
    from service.cli import answers, following, tables
    from service.cli.connection import connected

    if dry_run and (plot or save_table or save_policy):
        raise typer.BadParameter("a dry run has no results to plot or save; drop --dry-run")
    task_options.check_saved(save_table, save_policy)
    options.check_output(plot)
    request = task_options.given(
        episodes=episodes,
        seeds=seeds,
        horizon=horizon,
        start=start,
        first_id=first_id,
        discount=discount,
        continuing=continuing,
        settings=settings,
        actions=actions,
        states=states,
        costs=costs,
        learner=task_options.value_of(learner, "--learner"),
        alpha=task_options.value_of(alpha, "--alpha"),
        gamma=gamma,
        epsilon=task_options.value_of(epsilon, "--epsilon"),
    )
    with connected(with_worker=not dry_run, plugins=plugins) as client:
        with task_options.naming_options():
            task = task_options.task(mdp, request)
            request["name"] = f"{table.name} on {Path(mdp).name}"[:200]
            if dry_run:
                estimate = client.dry_run_assessment(task, table, **request)
                return tables.print_json(estimate) if as_json else tables.print_dry_run(estimate)
            with following.submitting():
                submitted = client.assess(task, table, fresh=fresh, **request)
        experiment = following.follow(client, submitted, as_json=as_json)
        summary, comparisons = client.summary(experiment), client.comparison(experiment)
        if as_json:
            tables.print_json(comparisons)
        else:
            answers.print_assessment(experiment, summary, comparisons)
        if plot:
            client.plot(experiment, plot, metric="cumulative")
        following.require_success(experiment)
        for file, save in (save_table, client.save_table), (save_policy, client.save_policy):
            if file:
                arm = arm_to_keep(summary, comparisons)
                save(experiment, file, arm, first_id=first_id)
                say(f"Saved {file}, from the median run of “{summary.arms[arm].label}”.")
    return None


@commands.command(rich_help_panel=EXPERIMENTS)
def evaluate(
    table: Annotated[Path, typer.Argument(help="A Q table or a policy, in .npy, CSV or JSON.")],
    mdp: task_options.Mdp,
    horizon: task_options.Horizon = None,
    start: task_options.Start = None,
    first_id: task_options.FirstId = None,
    discount: task_options.Discount = None,
    continuing: task_options.Continuing = None,
    settings: task_options.Settings = None,
    actions: task_options.Actions = None,
    states: task_options.States = None,
    costs: task_options.Costs = None,
    plugins: Plugins = None,
    as_json: options.AsJson = False,
) -> None:
    """What does my table or policy earn on this task without learning, and where does it lose?"""
    from service.cli import answers, tables
    from service.cli.connection import connected

    request = task_options.given(
        horizon=horizon,
        start=start,
        first_id=first_id,
        discount=discount,
        continuing=continuing,
        settings=settings,
        actions=actions,
        states=states,
        costs=costs,
    )
    with connected(plugins=plugins) as client, task_options.naming_options():
        found = client.evaluate(task_options.task(mdp, request), table, **request)
    return tables.print_json(found) if as_json else answers.print_evaluation(found, first_id or 0)
