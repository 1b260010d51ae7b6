"""The command that turns a user's file into a part of a spec."""

import json
from pathlib import Path
from typing import Annotated

import typer

from service.cli.exits import explained, say
from service.cli.options import read_bytes

commands = typer.Typer()


@commands.command("import", rich_help_panel="Your own files")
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
    if table and (horizon or first_id):
        raise typer.BadParameter("--horizon and --first-id are for transitions, not for --table")
    with explained():
        if table:
            _print_table(read_bytes(file))
        else:
            _print_mdp(read_bytes(file), horizon, first_id)


def _print_table(data: bytes) -> None:
    from qreuse_core.files.tables import read_table

    print(json.dumps(read_table(data, pickles=True), separators=(",", ":")))


def _print_mdp(data: bytes, horizon: int | None, first_id: int | None) -> None:
    from qreuse_core.files.transitions import read_transitions

    read = read_transitions(data, first_id=first_id)
    for note in read.outline(horizon or 1).notes:
        say(note)
    for piece in read.json(horizon):
        print(piece, end="")
    print()
