"""A child that is held to limits of time and memory, as measured from outside."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple, TypeVar

import psutil

from service.limits import Limits
from service.runtime.children import Child, ChildDiedError

Result = TypeVar("Result")


class OverLimitError(ChildDiedError):
    """It was ended for passing a limit, which the report's `cause` names."""


class _Usage(NamedTuple):
    clock: float
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    asleep: bool = False


class LimitedChild(Child):
    """Each call has the limits of a run or of a request. `prepare` runs before the first."""

    def __init__(
        self,
        limits: Limits,
        of: Literal["run", "request"],
        prepare: Callable[[], None],
        *,
        as_copy: bool = False,
    ) -> None:
        super().__init__(as_copy=as_copy)
        self._limits, self._of, self._prepare = limits, of, prepare
        self._idle_bytes: int | None = None
        self._usage, self._seconds = _Usage(time.monotonic()), 0.0

    @property
    def seconds(self) -> float:
        """What the present call has taken, apart from preparing."""
        return 0.0 if self._idle_bytes is None else self._seconds

    def grown_bytes(self) -> int:
        return 0 if self._idle_bytes is None else self._measure().memory_bytes - self._idle_bytes

    def call(
        self, function: Callable[..., Result], *arguments: object, watch: Callable[[], None]
    ) -> Result:
        watch = partial(self._watch, watch)
        if self._idle_bytes is None:
            self._usage = self._measure()
            super().call(self._prepare, watch=watch)
            self._idle_bytes = self._measure().memory_bytes
        self._usage, self._seconds = self._measure(), 0.0
        return super().call(function, *arguments, watch=watch)

    def _watch(self, watch: Callable[[], None]) -> None:
        before, now = self._usage, self._measure()
        self._usage, worked = now, now.cpu_seconds - before.cpu_seconds
        # Once a plugin has been called, time asleep counts, or a hang would never end.
        # macOS calls a sleeping process running, so one that makes no progress is asleep too.
        hangs = self.activity and (now.asleep or not worked)
        self._seconds += now.clock - before.clock if hangs else worked
        watch()
        self._enforce(f"{self._of}_cpu_seconds", self._seconds, "time")
        self._enforce(f"{self._of}_memory_bytes", self.grown_bytes(), "memory")

    def _measure(self) -> _Usage:
        with suppress(psutil.Error), (process := psutil.Process(self.pid)).oneshot():
            cpu, asleep = process.cpu_times(), process.status() != psutil.STATUS_RUNNING
            return _Usage(
                time.monotonic(), cpu.user + cpu.system, process.memory_info().rss, asleep
            )
        return _Usage(time.monotonic())

    def _enforce(self, name: str, used: float, what: str) -> None:
        if used > (limit := getattr(self._limits, name)):
            cause = f"it took more {what} than the limit `{name}` of {limit:,}"
            raise OverLimitError(self.examine()._replace(cause=cause))
