"""Commands for whoever runs the service."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.connection import settings_with
from service.cli.exits import Exit, explained, leave, say
from service.cli.options import Plugins

if TYPE_CHECKING:
    from sqlalchemy import Connection

PANEL = "Service"

commands = typer.Typer()
token_commands = typer.Typer(help="Create, list and revoke bearer tokens.", no_args_is_help=True)

Holder = Annotated[str, typer.Argument(metavar="NAME", help="It owns what the token submits.")]


@commands.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[str, typer.Option(help="Any but loopback turns tokens on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    workers: Annotated[
        int | None, typer.Option(min=0, help="Worker slots; 0 for none.", show_default="the cores")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Migrate, then serve the API and the dashboard, with a worker."""
    from service.runtime import children

    # First, so that its imports and ours run side by side.
    children.start_server("worker.preload", "service.cli", "service.api.app")
    from service.runtime import server

    with explained():
        server.serve(settings_with(plugin), host, port, workers)


@commands.command(rich_help_panel=PANEL)
def worker(
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Slots.", show_default="the cores")
    ] = None,
    plugin: Plugins = None,
    until_eof: Annotated[bool, typer.Option(hidden=True, help="Leave when stdin closes.")] = False,
) -> None:
    """Run a worker, on any machine that reaches the database and the broker."""
    from service.runtime import children

    children.start_server("worker.preload", "service.cli")
    # By name, since the worker imports the service.
    work = resolve_name("worker.running:work")
    with explained():
        status = work(settings_with(plugin), concurrency, until_eof=until_eof)
    raise typer.Exit(status)


@commands.command(rich_help_panel=PANEL)
def migrate() -> None:
    """Create or upgrade the database's schema."""
    from service.runtime.startup import open_backends

    with explained():
        open_backends(settings_with(None), migrate=True)
    say("The schema is up to date.")


@commands.command("compile", rich_help_panel=PANEL)
def compile_kernels() -> None:
    """Compile the usual learners now, so that a worker starts with them."""
    from qreuse_core.jit.cache import cache_folder
    from service.runtime.startup import compile_learners

    folder = cache_folder()
    if not os.access(folder, os.W_OK):
        leave(Exit.BAD_INPUT, f"cannot write to {folder}; set NUMBA_CACHE_DIR to another folder")
    compile_learners("q_learning", "ucb_h")
    say(f"The kernels are in {folder}.")


@token_commands.command("create")
def create_token(
    name: Holder,
    admin: Annotated[
        bool, typer.Option("--admin", help="May cancel, resume and delete anyone's experiments.")
    ] = False,
) -> None:
    """Print a new token. It is shown only this once."""
    from service.store import tokens

    _check_name(name)
    with _transaction() as connection:
        token = tokens.create(connection, tokens.Holder(name, admin))
    print(token)


@token_commands.command("list")
def list_tokens(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """List who holds a token."""
    from service.store import tokens

    with _transaction() as connection:
        holders = tokens.holders(connection)
    if as_json:
        print(json.dumps([holder._asdict() for holder in holders]))
        return
    for holder in holders:
        print(f"{holder.name} (admin)" if holder.admin else holder.name)


@token_commands.command("revoke")
def revoke_token(name: Holder) -> None:
    """Revoke a token at once. Its experiments stay."""
    from service.store import tokens

    _check_name(name)
    with _transaction() as connection:
        tokens.revoke(connection, name)
    say(f"Revoked the token of {name}.")


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.@ -]{0,63}", name):
        leave(Exit.BAD_INPUT, "a name is up to 64 letters, digits, spaces and . @ _ -")


@contextmanager
def _transaction() -> Iterator["Connection"]:
    from service.runtime.startup import open_backends

    with explained():
        settings = settings_with(None)
        # A shared database is upgraded only on purpose.
        database, _ = open_backends(settings, migrate=settings.database_url is None)
        with database.write() as connection:
            yield connection
