"""Loading plugins, and running their code in a child that is held to limits."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import TypeVar

from qreuse_core.plugins import calling, loading
from qreuse_core.specs.errors import PluginError
from service.errors import SetupError
from service.limits import Limits
from service.runtime.children import ChildDiedError, ChildError, DeathReport, report_activity
from service.runtime.limited import LimitedChild, OverLimitError

Result = TypeVar("Result")

_FRAME = re.compile(r'^  File "(.*)", line (\d+) in', re.MULTILINE)


class PluginCrashError(PluginError):
    """Its process died, which, unlike its other faults, may have had an outside cause."""


def load(names: Sequence[str]) -> dict[str, str]:
    """Returns each plugin's kind, with the version of its code."""
    try:
        with redirect_stdout(sys.stderr):
            loading.load(names)
    except PluginError as error:
        raise SetupError(f"{error}; mend it, or take it out of QREUSE_PLUGINS") from None
    return loading.installed()


def report_calls() -> None:
    """In a child: let the parent know which plugin it is in."""
    calling.call_listeners.append(report_activity)


def place_in(report: DeathReport) -> str:
    """The plugin's line at which a child ended. It is empty if that was outside any plugin."""
    frames = [(file, int(line)) for file, line in reversed(_FRAME.findall(report.stack))]
    return calling.place_in(frames)


class PluginChild(LimitedChild):
    """A worker's child with the plugins loaded. Whatever goes wrong in them is a `PluginError`."""

    def __init__(self, names: Sequence[str], needed: Mapping[str, str], limits: Limits) -> None:
        super().__init__(limits, "run", partial(_load_here, names, needed))

    def call(
        self, function: Callable[..., Result], *arguments: object, watch: Callable[[], None]
    ) -> Result:
        try:
            return super().call(function, *arguments, watch=watch)
        except ChildDiedError as error:
            report = error.report
            failure = PluginError if isinstance(error, OverLimitError) else PluginCrashError
            activity = report.activity or "a run failed"
            raise failure(f"{activity}{place_in(report)}: {report.cause}") from None
        except ChildError as error:
            if error.name != PluginError.__name__:
                raise
            # The plugin may have left anything behind.
            self.close()
            raise PluginError(error.message) from error


def _load_here(names: Sequence[str], needed: Mapping[str, str]) -> None:
    report_calls()
    loading.load(names)
    if changed := sorted(kind for kind, _ in needed.items() - loading.installed().items()):
        raise PluginError(f"{changed[0]} has changed since the service loaded it; restart that")
