"""Who may work when. Work is brief until it is measured to be long, so none waits behind that."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from cachetools import LRUCache
from fastapi import Response

from service.api.heavy.jobs import Processes, Work
from service.api.heavy.semaphore import FairSemaphore, WaitBudget

# Of each kind, one caller's requests to one route leave a place for others.
_BRIEF_PLACES, _LONG_PLACES = 5, 3
_BYTES_AN_ANSWER = 2_000


class WorkPool:
    """`budget` bounds the memory of answers being sent, and a quarter of it that of those kept."""

    def __init__(self, processes: Processes, budget: int) -> None:
        self._processes, self._budget = processes, budget
        self._brief, self._long = FairSemaphore(_BRIEF_PLACES), FairSemaphore(_LONG_PLACES)
        self._sending = FairSemaphore(budget)
        self._named: WeakValueDictionary[Hashable, FairSemaphore] = WeakValueDictionary()
        self.answers = LRUCache[Hashable, Response](
            budget // 4, lambda kept: len(kept.body) + _BYTES_AN_ANSWER
        )

    def in_line(self, wait: WaitBudget, *name: Hashable) -> AbstractAsyncContextManager[None]:
        """One at a time, among the requests that give the same name."""
        return self._line(name, 1).acquired(wait)

    @asynccontextmanager
    async def sending(self, wait: WaitBudget, caller: str, size: int) -> AsyncIterator[None]:
        """One caller's slow downloads take at most half of the budget."""
        own = self._line(caller, self._budget // 2)
        async with own.acquired(wait, size), self._sending.acquired(wait, size):
            yield

    async def run(
        self, wait: WaitBudget, name: Hashable, turn: AsyncExitStack, work: Work
    ) -> Response:
        """The request's turn among those of this name lasts until `turn` is closed."""
        own = self._line(("brief", name), _BRIEF_PLACES - 1)
        await turn.enter_async_context(own.acquired(wait))
        async with self._brief.acquired(wait):
            job = self._processes.begin(work, wait)
            await asyncio.wait([job.answer, job.is_long], return_when=asyncio.FIRST_COMPLETED)
            own = self._line(("long", name), _LONG_PLACES - 1)
            if job.answer.done():
                return await job.answer
            # It waits without a process, which would hold memory, and then begins again.
            must_wait = own.is_full() or self._long.is_full()
            if must_wait and (answer := await job.withdraw()):
                return answer
        await turn.aclose()
        await turn.enter_async_context(own.acquired(wait))
        async with self._long.acquired(wait):
            return await (self._processes.begin(work, wait) if must_wait else job).answer

    def _line(self, name: Hashable, size: int) -> FairSemaphore:
        return self._named.setdefault(name, FairSemaphore(size))
