"""The arguments and options that several commands take."""

import os
import sys
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from qreuse_core.analysis.options import Option, spread
from qreuse_core.figures.options import ImageFormat

EXPERIMENTS = "Experiments (on the service at QREUSE_URL, or else an embedded one)"
RESULTS = "Figures, tables and files"
IMAGES = get_args(ImageFormat)

Id = Annotated[str, typer.Argument(metavar="ID", help="The experiment's id.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API gives it.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Simulate even the runs that are stored.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only check and price it.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="A .py file or a module; repeatable."),
]
PlotFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Save it as .png, .svg or .pdf.", rich_help_panel="The figure"
    ),
]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each of its `**options` becomes a flag. It gets those that are not at their defaults."""
    signature = spread(command, _as_flag)

    @wraps(command)
    def call(**given: object) -> None:
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY and given[name] == parameter.default:
                del given[name]
        command(**given)

    vars(call)["__signature__"] = signature
    return call


def _as_flag(kind: Any, option: Option) -> Any:
    flags = (f"--{option.repeated_as}",) if option.repeated_as else option.flags
    return Annotated[kind, typer.Option(*flags, help=option.help, rich_help_panel=option.heading)]


def read_bytes(file: Path) -> bytes:
    """`-` is standard input."""
    return sys.stdin.buffer.read() if file == Path("-") else file.read_bytes()


def check_output(file: Path | None, suffixes: Collection[str] = IMAGES) -> None:
    """Before the work, so that none is done in vain."""
    if file is None:
        return
    if file.suffix.removeprefix(".").lower() not in suffixes:
        raise typer.BadParameter(f"end the name of {file} in .{', .'.join(suffixes)}")
    if not os.access(file.parent, os.W_OK) or file.is_dir():
        raise typer.BadParameter(f"cannot write {file}; check its folder")
