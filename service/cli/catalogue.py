"""The commands that help to write a spec: they import a file, solve an MDP and list the kinds."""

import json
import sys
from pathlib import Path
from typing import Annotated, Unpack

import typer

from qreuse_core.analysis.options import among
from qreuse_core.figures.options import FrameOptions, Step
from service.cli import options, task_options
from service.cli.connection import answering, connected
from service.cli.exits import Exit, explained, leave, say
from service.cli.options import AsJson, PlotFile, Plugins, read_bytes, with_options

_PANEL = "Your own files"

commands = typer.Typer()


class _SolvingOptions(task_options.TaskOptions, FrameOptions, total=False):
    pass


@commands.command("import", rich_help_panel=_PANEL)
def import_file(
    file: Annotated[
        Path, typer.Argument(help="A CSV of transitions, a Q table, or - for standard input.")
    ],
    horizon: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="For transitions: steps an episode.")
    ] = None,
    first_id: Annotated[
        int | None, typer.Option(min=0, max=1, help="For transitions: 1 if their ids count from 1.")
    ] = None,
    table: Annotated[
        bool,
        typer.Option("--table", help="The file is a Q table or a policy, in any format."),
    ] = False,
) -> None:
    """Print transitions as the JSON for a spec's mdp, or a Q table as that for a source."""
    from qreuse_core.files.tables import read_table
    from qreuse_core.files.transitions import read_transitions

    if table and (horizon or first_id):
        raise typer.BadParameter("--horizon and --first-id are for transitions, not for --table")
    with explained():
        if table:
            print(json.dumps(read_table(read_bytes(file), pickles=True), separators=(",", ":")))
            return
        read = read_transitions(read_bytes(file), first_id=first_id)
        for note in read.outline(horizon or 1).notes:
            say(note)
        sys.stdout.writelines(read.json(horizon))
        print()


@commands.command(rich_help_panel=_PANEL)
@with_options
def solve(
    mdp: Annotated[str, typer.Argument(metavar="FILE_OR_ID", help=task_options.MDP_HELP)],
    step: Step = 0,
    save_table: task_options.SaveTable = None,
    save_policy: task_options.SavePolicy = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
    plot: PlotFile = None,
    **given: Unpack[_SolvingOptions],
) -> None:
    """Print an MDP's optimal values and actions."""
    from qreuse_core.files.requests import mdp_document
    from qreuse_core.simulators.loading import is_simulator
    from service.cli import answers, tables

    options.check_output(plot)
    task_options.check_saved(save_table, save_policy)
    first_id = given.get("first_id") or 0
    with answering(plugins) as client, task_options.naming_options():
        request = task_options.keywords(among(task_options.TaskOptions, given))
        task = task_options.estimated(mdp, request) if is_simulator(mdp) else mdp
        document = mdp_document(task, **request)
        solution = client.solve(document)
        if not 0 <= step < solution.horizon:
            leave(Exit.BAD_INPUT, f"step: give a step from 0 to {solution.horizon - 1}")
        if save_table:
            solution.save_table(save_table, first_id=first_id)
        if save_policy:
            solution.save_policy(save_policy, first_id=first_id)
        if plot:
            client.plot_mdp(document, plot, step=step, **among(FrameOptions, given))
    if as_json:
        tables.print_json(solution)
    else:
        answers.print_solution(solution, step, first_id)


@commands.command(rich_help_panel=_PANEL)
def kinds(
    kind: Annotated[str | None, typer.Argument(help="Print this kind's fields.")] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List the kinds of algorithm, MDP and source that a spec may name."""
    from service.cli import tables

    with connected(plugins=plugins) as client:
        known = client.kinds()
    if kind is None:
        return tables.print_json(known) if as_json else tables.print_kinds(known)
    by_name = {each.kind: each for _, group in known for each in group}
    if kind not in by_name:
        leave(Exit.BAD_INPUT, f"no such kind; give one of {', '.join(by_name)}")
    return tables.print_json(by_name[kind]) if as_json else tables.print_kind(by_name[kind])
