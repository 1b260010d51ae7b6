"""The commands on a simulator. It is played here, on the user's machine, with no service."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any

from service.cli.exits import explained, on_interrupt
from service.cli.task_options import naming_options

_OF_SIMULATORS = "steps", "actions", "action_mask", "average_hidden"


@contextmanager
def playing() -> Iterator[None]:
    """What the user's code prints stays out of the answer."""
    stopping = on_interrupt(lambda: "Nothing was saved.")
    with stopping, explained(), naming_options(), redirect_stdout(sys.stderr):
        yield


def estimated(mdp: str, options: Mapping[str, Any]) -> object:
    """It takes its own settings out of the options' `set`."""
    from qreuse_core import mdp_from_simulator
    from qreuse_core.simulators.loading import Loader, users_code

    paths = {f"mdp.{name}" for name in _OF_SIMULATORS} & options["set"].keys()
    own = {path.removeprefix("mdp."): options["set"].pop(path) for path in paths}
    own |= {name: options[name] for name in options.keys() & {"horizon", "discount", "continuing"}}
    with playing(), users_code():
        return mdp_from_simulator(Loader().maker(mdp, {})(), **own)
