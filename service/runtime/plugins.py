"""Loading plugins, and running their code in a child that is held to limits."""

import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from typing import TypeVar

import psutil

from qreuse_core.plugins import calling, loading
from qreuse_core.specs.errors import PluginError
from service.errors import SetupError
from service.limits import Limits
from service.runtime.children import Child, ChildDiedError, ChildError, Remains, report_activity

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


class PluginChild(Child):
    """A child with the plugins loaded. Whatever goes wrong in them is a `PluginError`."""

    def __init__(self, names: Sequence[str], needed: Mapping[str, str], limits: Limits) -> None:
        super().__init__()
        self._names, self._needed, self._limits = names, needed, limits
        self._usage, self._idle_bytes = psutil.Process(self.pid), 0

    def call_limited(
        self,
        time_limit: str,
        function: Callable[..., Result],
        *arguments: object,
        watch: Callable[[], None] = lambda: None,
    ) -> Result:
        """Like `call`, within the memory of a run and the limit that has this name."""
        try:
            if not self._idle_bytes:
                self._load(watch)
            return self.call(function, *arguments, watch=self._watcher(time_limit, watch))
        except ChildDiedError as error:
            raise PluginCrashError(_failure(error.remains, error.remains.ending)) from None
        except ChildError as error:
            if error.name != PluginError.__name__:
                raise
            # The plugin may have left anything behind.
            self.close()
            raise PluginError(error.message) from error

    def _load(self, watch: Callable[[], None]) -> None:
        watcher = self._watcher("run_cpu_seconds", watch)
        self._idle_bytes = self.call(_load_here, self._names, self._needed, watch=watcher)

    def _watcher(self, time_limit: str, watch: Callable[[], None]) -> Callable[[], None]:
        """Time asleep counts, or a hang would never end. Time spent waiting for a core does not."""
        spent, (clock, cpu, _, _) = 0.0, self._measure()

        def watch_limits() -> None:
            nonlocal spent, clock, cpu
            watch()
            earlier_clock, earlier_cpu = clock, cpu
            clock, cpu, memory, asleep = self._measure()
            # macOS calls a sleeping process running, so one that makes no progress is asleep too.
            is_idle = asleep or cpu == earlier_cpu
            spent += clock - earlier_clock if is_idle else cpu - earlier_cpu
            self._enforce(time_limit, spent, "time")
            if self._idle_bytes:
                self._enforce("run_memory_bytes", memory - self._idle_bytes, "memory")

        return watch_limits

    def _measure(self) -> tuple[float, float, int, bool]:
        with suppress(psutil.Error), self._usage.oneshot():
            cpu, asleep = self._usage.cpu_times(), self._usage.status() != psutil.STATUS_RUNNING
            return time.monotonic(), cpu.user + cpu.system, self._usage.memory_info().rss, asleep
        return time.monotonic(), 0.0, 0, False

    def _enforce(self, name: str, used: float, what: str) -> None:
        if used > (limit := getattr(self._limits, name)):
            cause = f"it took more {what} than the limit `{name}` of {limit:,}"
            raise PluginError(_failure(self.examine(), cause))


def _failure(remains: Remains, cause: str) -> str:
    frames = [(file, int(line)) for file, line in reversed(_FRAME.findall(remains.stack))]
    return f"{remains.activity or 'a run failed'}{calling.place_in(frames)}: {cause}"


def _load_here(names: Sequence[str], needed: Mapping[str, str]) -> int:
    """Returns the memory that is in use before any run."""
    calling.witnesses.append(report_activity)
    loading.load(names)
    if changed := sorted(kind for kind, _ in needed.items() - loading.installed().items()):
        raise PluginError(f"{changed[0]} has changed since the service loaded it; restart that")
    return int(psutil.Process().memory_info().rss)
