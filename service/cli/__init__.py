"""The `qreuse` command. Commands import what they use when they run, so that `--help` is quick."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from service.cli import admin, assessing, catalogue, experiments, figures, running
from service.cli.exits import Exit

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    help="Tabular RL experiments: does reusing a Q table lower regret?",
    epilog="Exit status: 0 done, 1 the experiment failed, was cancelled or does not verify, "
    "2 bad input or settings, 3 no answer from the service, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in assessing, running, experiments, figures, catalogue:
    app.add_typer(module.commands)
app.add_typer(admin.commands)
app.add_typer(admin.token_commands, name="token", rich_help_panel=admin.PANEL)


@app.callback(invoke_without_command=True)
def _options(
    asked: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if asked:
        from importlib.metadata import version

        print(f"qreuse {version('qreuse')}")
        raise typer.Exit


def main() -> None:
    # Collections would walk the imports many times, for a sixth of the embedded service's start.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no reason to withhold a result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # httpx would load a command line of its own, for a tenth of a remote command's start.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        app(prog_name="qreuse")
    except ImportError as error:
        # Ctrl-C inside a loading library comes out as this, and would crash an orderly exit.
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
        os._exit(Exit.INTERRUPTED)
