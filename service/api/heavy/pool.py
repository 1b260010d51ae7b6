"""The few threads that do costly work, and the memory that they share."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

from service.api.heavy.semaphore import FairSemaphore, WaitBudget

Outcome = TypeVar("Outcome")

NUMBER_BYTES = 100
"""What a number in a JSON answer takes at its peak: in a list, in a model and as text."""

# Threads share the GIL, so more would add no speed. These let brief work pass long work.
_THREADS = 3
# Since the threads are few, needs this small add up to little, and never wait behind large ones.
_UNCOUNTED_BYTES = 16 * 2**20
# A cheap request needs the GIL dozens of times, and by default would wait 5 ms for it each time.
_SWITCH_SECONDS = 0.0005


class WorkPool:
    """`budget` bounds the memory of work in progress, and again that of answers being sent."""

    def __init__(self, budget: int) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._budget = budget
        self._executor = ThreadPoolExecutor(_THREADS, "heavy")
        self._threads = FairSemaphore(_THREADS)
        self._working = FairSemaphore(budget)
        self._sending = FairSemaphore(budget)
        self._named: WeakValueDictionary[Hashable, FairSemaphore] = WeakValueDictionary()

    def in_line(self, wait: WaitBudget, *name: Hashable) -> AbstractAsyncContextManager[None]:
        """One at a time, among the requests that give the same name."""
        return self._named.setdefault(name, FairSemaphore(1)).acquired(wait)

    @asynccontextmanager
    async def sending(self, wait: WaitBudget, caller: str, size: int) -> AsyncIterator[None]:
        """One caller's slow downloads take at most half of the budget."""
        own = self._named.setdefault(caller, FairSemaphore(self._budget // 2))
        async with own.acquired(wait, size), self._sending.acquired(wait, size):
            yield

    async def run(self, wait: WaitBudget, work: Callable[[], Outcome]) -> Outcome:
        async with self._threads.acquired(wait), AsyncExitStack() as held:
            wait.check()
            context = copy_context()
            context.run(_reservation.set, _Reservation(self._working, wait, held))
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._executor, context.run, work)


class _Reservation:
    def __init__(self, memory: FairSemaphore, wait: WaitBudget, held: AsyncExitStack) -> None:
        self._memory, self._wait, self._held = memory, wait, held
        self._loop, self._size = asyncio.get_running_loop(), _UNCOUNTED_BYTES

    def raise_to(self, size: int) -> None:
        self._wait.check()
        if size > self._size:
            asyncio.run_coroutine_threadsafe(self._exchange(size), self._loop).result()
            self._size = size

    async def _exchange(self, size: int) -> None:
        # Two that each kept their share while they waited for more could wait for each other.
        await self._held.aclose()
        await self._held.enter_async_context(self._memory.acquired(self._wait, size))


_reservation = ContextVar[_Reservation]("reservation")


def reserve(size: float) -> None:
    """In a heavy route: wait until it may hold this many bytes in all, until it returns.

    If the caller has left, this ends the work instead, so a long loop calls it in every round.
    """
    if reservation := _reservation.get(None):
        reservation.raise_to(int(size))
