"""Computing an answer in a child process, which can be measured and stopped."""

import asyncio
import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from service.api.heavy.semaphore import WaitBudget
from service.errors import SetupError, StoppedError, UnavailableError
from service.runtime import plugins
from service.runtime.children import ChildDiedError
from service.runtime.limited import LimitedChild, OverLimitError
from service.runtime.settings import Settings
from service.runtime.startup import configure_logging

Work = Callable[[], Response]
"""It is pickled, and so is its answer."""

_BRIEF_SECONDS = 1
# A process keeps much of the memory that it has freed.
_MOST_KEPT_BYTES = 256 * 2**20
# With Python's default, collections take a third of the time of reading a large table.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_WAY_OUT = "use a smaller MDP or ask for less, or use the Python library, which has no limits"

log = logging.getLogger(__name__)


class _WithdrawnError(Exception):
    pass


class Job:
    def __init__(self, compute: Callable[["Job"], Response], wait: WaitBudget) -> None:
        self._wait, self._withdrawn, self._loop = wait, False, asyncio.get_running_loop()
        self.is_long: asyncio.Future[Any] = self._loop.create_future()
        self.answer = asyncio.ensure_future(run_in_threadpool(compute, self))

    async def withdraw(self) -> Response | None:
        """Stop it. It has an answer if that came too late."""
        self._withdrawn = True
        with suppress(_WithdrawnError):
            return await self.answer
        return None

    def watch(self, child: LimitedChild) -> None:
        """Brief work ends by itself, which spares a child that has loaded what it needs."""
        if child.seconds >= _BRIEF_SECONDS:
            self._wait.check()
            if self._withdrawn:
                raise _WithdrawnError
            self._loop.call_soon_threadsafe(self._prove_long)

    def _prove_long(self) -> None:
        if not self.is_long.done():
            self.is_long.set_result(None)


class Processes:
    """The API's children. The one that worked last goes first, since it has loaded the most."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._closed = settings, False
        self._idle: list[LimitedChild] = []
        self._busy: set[LimitedChild] = set()

    def add_copy(self) -> None:
        """Of this process, which must not yet have a thread, or a database open."""
        self._idle.append(self._new(as_copy=True))

    def begin(self, work: Work, wait: WaitBudget) -> Job:
        wait.check()
        return Job(partial(self._compute, work), wait)

    def close(self) -> None:
        self._closed = True
        for child in (*self._idle, *self._busy):
            child.kill()

    def _compute(self, work: Work, job: Job) -> Response:
        self._busy.add(child := self._take())
        try:
            self._require_open()
            return child.call(work, watch=partial(job.watch, child))
        except ChildDiedError as error:
            self._require_open()
            report = error.report
            if place := plugins.place_in(report):
                raise StoppedError(f"{report.activity}{place}: {report.cause}") from None
            if isinstance(error, OverLimitError):
                raise StoppedError(f"the request was stopped: {report.cause}; {_WAY_OUT}") from None
            raise
        finally:
            if self._closed or not child.is_alive() or child.grown_bytes() > _MOST_KEPT_BYTES:
                child.close()
            else:
                self._idle.append(child)
            self._busy.remove(child)

    def _take(self) -> LimitedChild:
        with suppress(IndexError):
            while not (child := self._idle.pop()).is_alive():
                child.close()
            return child
        return self._new()

    def _new(self, *, as_copy: bool = False) -> LimitedChild:
        prepare = partial(_prepare, self._settings)
        return LimitedChild(self._settings.limits, "request", prepare, as_copy=as_copy)

    def _require_open(self) -> None:
        if self._closed:
            raise UnavailableError("busy", "the service is stopping; try again shortly") from None


def _prepare(settings: Settings) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    configure_logging(settings.log_level)
    plugins.report_calls()
    try:
        plugins.load(settings.plugins)
    except SetupError as error:
        # It has broken since the service started. Whatever does not need it still works.
        log.warning("%s", error)
