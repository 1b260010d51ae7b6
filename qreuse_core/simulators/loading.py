"""The user's own code: finding it by name, and showing its faults."""

import re
import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from qreuse_core.specs.errors import PluginError, SpecError, invalid
from qreuse_core.specs.mdps import Gymnasium

_IN_A_FILE = re.compile(r"(.+\.py):(\w+)")
_ID = re.compile(r"[\w./:-]+-v\d+")
_WITH_A_TABLE = get_args(Gymnasium.model_fields["id"].annotation)
_NOT_THEIRS = re.compile(r"qreuse_core|<frozen|contextlib\.py|envs.registration\.py")
_PATIENCE_SECONDS = 3
_STILL_IMPORTING = (
    "Still importing {}. If importing it starts your training, press Ctrl-C and put that part "
    'under `if __name__ == "__main__":`.'
)


def is_simulator(mdp: object, state: object = None) -> bool:
    if state is not None or not isinstance(mdp, str | PathLike):
        return state is not None or callable(mdp) or hasattr(mdp, "step")
    is_id = _ID.fullmatch(str(mdp)) and mdp not in _WITH_A_TABLE and not Path(mdp).exists()
    return bool(is_id or _IN_A_FILE.fullmatch(str(mdp)))


class Loader:
    """It runs each file once, however many names are taken from it."""

    def __init__(self) -> None:
        self._files: dict[Path, dict[str, Any]] = {}

    def maker(self, given: object, options: dict[str, Any]) -> Callable[[], Any]:
        if isinstance(given, str) and _ID.fullmatch(given):
            import gymnasium

            return partial(gymnasium.make, given, **options)
        found = self.named(given)
        is_made = hasattr(found, "step") and not isinstance(found, type)
        return partial(found, **options) if callable(found) and not is_made else lambda: found

    def named(self, given: object) -> Any:
        """What `FILE.py:NAME` stands for. Anything but text stands for itself."""
        if not isinstance(given, str | PathLike):
            return given
        if not (match := _IN_A_FILE.fullmatch(str(given))):
            raise invalid(f"give your own code as FILE.py:NAME, and not as {given}")
        file = Path(match[1]).resolve()
        if not file.is_file():
            raise invalid(f"{match[1]}: there is no such file")
        if file not in self._files:
            self._files[file] = _imported(file)
        if match[2] not in self._files[file]:
            raise invalid(f"{match[1]} defines no {match[2]} when it is imported")
        return self._files[file][match[2]]


@contextmanager
def users_code() -> Iterator[None]:
    """A fault becomes text, which can leave a worker. Our frames would only hide the user's."""
    try:
        yield
    except (SpecError, PluginError):
        raise
    except (Exception, SystemExit) as error:
        shown = traceback.TracebackException.from_exception(error)
        shown.stack[:] = [each for each in shown.stack if not _NOT_THEIRS.search(each.filename)]
        places = [f"{frame.filename}, line {frame.lineno}: " for frame in shown.stack]
        lines = [*places[-1:], f"{type(error).__name__}: {error}\n", *(places and shown.format())]
        raise PluginError("".join(lines).rstrip()) from error


def _imported(file: Path) -> dict[str, Any]:
    # As when Python runs the file, it can import its neighbours, and sees none of our arguments.
    sys.path.insert(0, str(file.parent))
    arguments, sys.argv = sys.argv, [str(file)]
    message = _STILL_IMPORTING.format(file.name)
    warning = threading.Timer(_PATIENCE_SECONDS, print, [message], {"file": sys.stderr})
    warning.start()
    try:
        return runpy.run_path(str(file), run_name=file.stem)
    finally:
        warning.cancel()
        sys.argv = arguments
