"""Waiting for a share of something scarce, for as long as the answer is still wanted."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from starlette.requests import ClientDisconnect

from service.errors import BusyError

_MOST_WAITING = 256


@dataclass
class WaitBudget:
    """How long one request will wait, over all the semaphores that it passes."""

    hung_up: asyncio.Future[None]
    seconds: float

    async def wait_for(self, admission: asyncio.Future[None]) -> None:
        clock = asyncio.get_running_loop().time
        began, events = clock(), [admission, self.hung_up]
        await asyncio.wait(events, timeout=self.seconds, return_when=asyncio.FIRST_COMPLETED)
        self.seconds -= clock() - began
        self.check()
        if not admission.done():
            raise BusyError

    def check(self) -> None:
        if self.hung_up.done():
            raise ClientDisconnect


class FairSemaphore:
    """Admits requests in order of arrival while their shares fit. One too large enters alone."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._holding: dict[asyncio.Future[None], int] = {}
        self._waiting: dict[asyncio.Future[None], int] = {}

    def is_full(self) -> bool:
        return sum(self._holding.values()) >= self._size

    @asynccontextmanager
    async def acquired(self, wait: WaitBudget, share: int = 1) -> AsyncIterator[None]:
        if len(self._waiting) >= _MOST_WAITING:
            raise BusyError
        admission = asyncio.get_running_loop().create_future()
        self._waiting[admission] = min(share, self._size)
        try:
            self._admit()
            if not admission.done():
                await wait.wait_for(admission)
            yield
        finally:
            del (self._holding if admission.done() else self._waiting)[admission]
            self._admit()

    def _admit(self) -> None:
        while self._waiting:
            first, share = next(iter(self._waiting.items()))
            if sum(self._holding.values()) + share > self._size:
                return
            self._holding[first] = self._waiting.pop(first)
            first.set_result(None)
