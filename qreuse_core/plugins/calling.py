"""Turning whatever goes wrong in a plugin into a message that its author can act on."""

import traceback
from collections.abc import Callable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TypeVar

from qreuse_core.specs.errors import PluginError

Result = TypeVar("Result")

call_listeners: list[Callable[[str], None]] = []
"""Before a call, each is told how its failure's message would begin, in case the process dies."""


def call(kind: str, when: str, work: Callable[[], Result]) -> Result:
    """`when` completes the message, as in "in episode 3"."""
    for listener in call_listeners:
        listener(f"{kind} failed {when}")
    try:
        return work()
    except (KeyboardInterrupt, PluginError):
        raise
    except BaseException as error:  # Even `sys.exit` is only the plugin's failure.
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        stack = traceback.extract_tb(error.__traceback__)
        place = place_in([(frame.filename, frame.lineno or 0) for frame in stack])
        raise PluginError(f"{kind} failed {when}{place}: {cause}") from error


def place_in(stack: Sequence[tuple[str, int]]) -> str:
    """The innermost line in the file that `call` called into. Deeper ones are libraries'."""
    ours = str(Path(__file__).parents[1])
    frames = [
        (file, line)
        for file, line in dropwhile(lambda frame: Path(frame[0]).name != "calling.py", stack)
        if not file.startswith((ours, "<frozen")) and "importlib" not in file
    ]
    if not frames:
        return ""
    file, line = [frame for frame in frames if frame[0] == frames[0][0]][-1]
    return f", at line {line} of {Path(file).name}"
