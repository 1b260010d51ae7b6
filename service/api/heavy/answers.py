"""Answers about experiments, kept so that each is computed once for all callers."""

import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache
from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from service.store import experiments
from service.store.database import Database

_OVERHEAD_BYTES = 2_000


class _Kept(NamedTuple):
    state: Hashable
    begun: float
    response: Response


class Answers:
    def __init__(self, database: Database, budget: int) -> None:
        self._database = database
        self._kept: LRUCache[Hashable, _Kept] = LRUCache(
            budget, lambda kept: len(kept.response.body) + _OVERHEAD_BYTES
        )

    async def get(
        self,
        public_id: str,
        question: Hashable,
        asked: float,
        compute: Callable[[], Awaitable[Response]],
    ) -> Response:
        """An answer holds while the experiment is as it was, and for all who had already asked.

        The database is asked every time, since another process may have resumed or deleted it.
        """
        begun = time.monotonic()
        row = await run_in_threadpool(self._database.ask, experiments.find, public_id)
        state = row.status, row.finished_at, row.runs_done
        kept = self._kept.get(question)
        if kept and (kept.state == state or kept.begun > asked):
            return kept.response
        response = await compute()
        if response.status_code == 200:
            # The cache refuses an answer that is larger than all of it.
            with suppress(ValueError):
                self._kept[question] = _Kept(state, begun, response)
        return response
