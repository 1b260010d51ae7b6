"""Mending the queue. Every worker sweeps, and each step is safe beside the others'."""

import logging
import sqlite3
import time
from contextlib import suppress

from service.errors import UnavailableError
from service.queue.broker import Broker
from service.store import claims, lifecycle, purging, shards, workers
from worker.node import Node
from worker.slot import Slots

_SWEEP_SECONDS = 0.5
_TIDY_SECONDS = 30

log = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, node: Node, slots: Slots, broker: Broker) -> None:
        self._slots = slots
        self._node, self._database, self._broker = node, node.database, broker
        self._next_tidying = 0.0
        self._has_space = False
        """Whether deleted rows may have left some to give back."""

    def run(self) -> None:
        while not self._node.is_leaving:
            # The heartbeat reports an outage.
            with suppress(UnavailableError):
                self.sweep()
            time.sleep(_SWEEP_SECONDS)

    def sweep(self) -> None:
        if self._has_space or not self._database.ask(lifecycle.is_quiet):
            if self._node.heartbeat_is_steady():
                self._requeue_overdue()
                self._fail_stranded()
            self._wake_for_unclaimed()
            self._purge_deleted()
        if time.monotonic() >= self._next_tidying:
            self._tidy()
            self._next_tidying = time.monotonic() + _TIDY_SECONDS

    def _requeue_overdue(self) -> None:
        for worker in self._database.ask(shards.workers_overdue):
            with self._database.write() as connection:
                # Waiting for the turn to write may itself have been an outage.
                if not self._node.heartbeat_is_steady():
                    return
                requeued = shards.requeue_overdue(connection, worker)
            for experiment_id in requeued:
                log.warning("experiment=%s lost worker=%s; requeued", experiment_id, worker)

    def _fail_stranded(self) -> None:
        with self._database.write() as connection:
            stranded = lifecycle.fail_stranded(connection)
        for experiment_id in stranded:
            log.warning("experiment=%s failed: no worker has its engine version", experiment_id)

    def _wake_for_unclaimed(self) -> None:
        """The slow poll, which makes up for tasks that were lost or went to a busy worker."""
        if self._slots.any_idle() and self._database.ask(claims.any_claimable, self._node.plugins):
            self._slots.wake()

    def _purge_deleted(self) -> None:
        until = time.monotonic() + _SWEEP_SECONDS
        while (began := time.monotonic()) < until and self._purge_some():
            # SQLite's other writers poll for their turn, so leave them half of the time.
            time.sleep(min(time.monotonic() - began, _SWEEP_SECONDS))

    def _purge_some(self) -> bool:
        with self._database.write() as connection:
            any_deleted = purging.purge_some(connection)
        self._has_space = any_deleted or (self._has_space and self._database.shrink())
        return self._has_space

    def _tidy(self) -> None:
        with self._database.write() as connection:
            workers.forget_dead(connection)
        # Another process may have purged, and left before it gave the space back.
        self._has_space = True
        with suppress(sqlite3.OperationalError):
            self._broker.prune()
