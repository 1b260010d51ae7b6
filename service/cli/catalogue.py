"""The commands that describe what can be run: the kinds, and an MDP's solution."""

from typing import Annotated

import typer

from service.cli import options, task_options
from service.cli.exits import Exit, leave
from service.cli.options import AsJson, Height, PlotFile, Plugins, Title, Width

_PANEL = "Your own files"

commands = typer.Typer()


@commands.command(rich_help_panel=_PANEL)
def solve(
    mdp: Annotated[str, typer.Argument(metavar="FILE_OR_ID", help=task_options.MDP_HELP)],
    horizon: task_options.Horizon = None,
    start: task_options.Start = None,
    first_id: task_options.FirstId = None,
    discount: task_options.Discount = None,
    continuing: task_options.Continuing = None,
    settings: task_options.Settings = None,
    step: Annotated[int, typer.Option(min=0, help="The step to show, from 0.")] = 0,
    save_table: task_options.SaveTable = None,
    save_policy: task_options.SavePolicy = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    width: Width = None,
    height: Height = None,
    title: Title = None,
) -> None:
    """Print an MDP's optimal values and actions."""
    from qreuse_core.files.requests import mdp_document
    from service.cli import answers, tables
    from service.cli.connection import connected

    options.check_output(plot)
    task_options.check_saved(save_table, save_policy)
    task = task_options.given(
        horizon=horizon,
        start=start,
        first_id=first_id,
        discount=discount,
        continuing=continuing,
        settings=settings,
    )
    with connected(plugins=plugins) as client, task_options.naming_options():
        document = mdp_document(task_options.task(mdp, task), **task)
        solution = client.solve(document)
        if step >= solution.horizon:
            leave(Exit.BAD_INPUT, f"step: give a step from 0 to {solution.horizon - 1}")
        if save_table:
            solution.save_table(save_table, first_id=first_id or 0)
        if save_policy:
            solution.save_policy(save_policy, first_id=first_id or 0)
        if plot:
            client.plot_mdp(document, plot, step=step, width=width, height=height, title=title)
    if as_json:
        tables.print_json(solution)
    else:
        answers.print_solution(solution, step, first_id or 0)


@commands.command(rich_help_panel=_PANEL)
def kinds(
    kind: Annotated[str | None, typer.Argument(help="Print this kind's fields.")] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List the kinds of algorithm, MDP and source that a spec may name."""
    from service.cli import tables
    from service.cli.connection import connected

    with connected(plugins=plugins) as client:
        known = client.kinds()
    if kind is None:
        return tables.print_json(known) if as_json else tables.print_kinds(known)
    by_name = {each.kind: each for _, group in known for each in group}
    if kind not in by_name:
        leave(Exit.BAD_INPUT, f"no such kind; give one of {', '.join(by_name)}")
    return tables.print_json(by_name[kind]) if as_json else tables.print_kind(by_name[kind])
