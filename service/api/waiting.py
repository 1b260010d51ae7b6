"""Long polls. However many are open, one query watches them all, and none holds a thread."""

import asyncio
from contextlib import suppress

from service.errors import UnavailableError
from service.store import experiments
from service.store.database import Database

_LOOK_SECONDS = 0.03
# Proxies such as nginx give up on an answer after exactly a minute.
_LONGEST_SECONDS = 55


class Waiter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[asyncio.Event, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def until_ended(self, experiment_id: str, seconds: float) -> None:
        ended = asyncio.Event()
        self._waiting[ended] = experiment_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), min(seconds, _LONGEST_SECONDS))
        finally:
            del self._waiting[ended]

    def release_all(self) -> None:
        for ended in self._waiting:
            ended.set()

    async def _watch(self) -> None:
        while watched := dict(self._waiting):
            with suppress(UnavailableError):
                ask, ids = self._database.ask, set(watched.values())
                unfinished = await asyncio.to_thread(ask, experiments.unfinished_among, ids)
                for ended, experiment_id in watched.items():
                    if experiment_id not in unfinished:
                        ended.set()
            await asyncio.sleep(_LOOK_SECONDS)
