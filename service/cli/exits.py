"""Turning a user's mistake, or an absent service, into one line and an exit status."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

import typer

from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.wording import printable


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3
    INTERRUPTED = 130


def say(message: str) -> None:
    """To standard error, which leaves standard output to the result."""
    print("\n".join(map(printable, message.splitlines())), file=sys.stderr)


def leave(status: Exit, message: str) -> NoReturn:
    say(f"error: {message}")
    raise typer.Exit(status)


@contextmanager
def on_interrupt(outcome: Callable[[], str]) -> Iterator[None]:
    """After Ctrl-C, say how things stand."""
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. {outcome()}")
        raise typer.Exit(Exit.INTERRUPTED) from None


@contextmanager
def explained() -> Iterator[None]:
    from qreuse_core import PluginError, SpecError
    from service.errors import ServiceError, SetupError, UnavailableError

    try:
        yield
    except UnavailableError as error:
        leave(Exit.UNAVAILABLE, f"{error}: {error.__cause__}".removesuffix(": None"))
    except (SetupError, ServiceError, SpecError, PluginError, OptionError) as error:
        leave(Exit.BAD_INPUT, str(error))
    except BrokenPipeError:
        raise
    except OSError as error:
        leave(Exit.BAD_INPUT, f"{error.filename}: {error.strerror or error}".removeprefix("None: "))
    except UnicodeEncodeError as error:
        leave(Exit.BAD_INPUT, f"{error.object[:100]!a} is not valid {error.encoding} text")
