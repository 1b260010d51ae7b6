"""The command that says whether a table helps."""

from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli import options, task_options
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
    plot: PlotFile = None,
    dry_run: DryRun = False,
    fresh: Fresh = False,
    plugins: Plugins = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the comparison as JSON.")] = False,
) -> None:
    """Will my Q table help on this task? Try every way to use it against learning from scratch."""
    from service.cli import following, tables
    from service.cli.connection import connected

    if plot and dry_run:
        raise typer.BadParameter("--plot needs the results; drop --dry-run")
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
            if dry_run:
                estimate = client.dry_run_assessment(mdp, table, **request)
                return tables.print_json(estimate) if as_json else tables.print_dry_run(estimate)
            with following.submitting():
                submitted = client.assess(mdp, table, fresh=fresh, **request)
        experiment = following.follow(client, submitted, as_json=as_json)
        comparisons = client.comparison(experiment)
        if as_json:
            tables.print_json(comparisons)
        else:
            tables.print_assessment(experiment, client.summary(experiment), comparisons)
        if plot:
            client.plot(experiment, plot, metric="cumulative")
        return following.require_success(experiment)
