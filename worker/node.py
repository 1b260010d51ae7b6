"""A worker as the database knows it: its claims, and the heartbeat that keeps their leases."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from weakref import WeakSet

from pydantic_core import to_json

from service.errors import UnavailableError
from service.runtime.settings import Settings
from service.store import claims, shards, specs, workers
from service.store.claims import Claim
from service.store.database import Database

_RETRY_SECONDS = 0.5
_CHECK_SECONDS = 0.2
_RENEWALS_A_LEASE = 4

log = logging.getLogger(__name__)


class Node:
    def __init__(
        self, settings: Settings, database: Database, slots: int, plugins: Mapping[str, str]
    ) -> None:
        self.id = secrets.token_hex(6)
        self.settings, self.database, self.slots, self.plugins = settings, database, slots, plugins
        self.lease_seconds = settings.lease_seconds
        self.is_leaving = False
        self.work_of = lru_cache(maxsize=4)(self._read_work)
        self._held: set[Claim] = set()
        self._unwanted: WeakSet[Claim] = WeakSet()
        self._troubles: dict[Claim, str] = {}
        self._claiming = threading.Lock()
        self._renewing = threading.Lock()
        # By the wall clock, which also runs while the machine sleeps. A new worker judges at once,
        # so that its predecessor's shards do not wait.
        self._renewed_at, self._steady_since = time.time(), 0.0

    def is_called_off(self, claim: Claim) -> bool:
        return self.is_leaving or claim in self._unwanted

    def claim(self, *, express: bool) -> Claim | None:
        with self._claiming:
            if self.is_leaving:
                return None
            # The express slot is for experiments that would wait, not for those under way here.
            besides = {claim.experiment for claim in self._held.copy()} if express else None
            with self.database.write() as connection:
                claim = claims.claim(
                    connection, self.id, self.plugins, self.lease_seconds, express_besides=besides
                )
            if claim:
                self._held.add(claim)
            return claim

    def forget(self, claim: Claim) -> None:
        # A worker that is leaving has yet to hand it back.
        if not self.is_leaving:
            self._held.remove(claim)
        self._troubles.pop(claim, None)

    def persist(self, claim: Claim, change: Callable[..., None], *arguments: object) -> None:
        """Wait out an outage of the database, which is no reason to lose finished runs."""
        while True:
            try:
                with self.database.write() as connection:
                    return change(connection, claim, *arguments)
            except UnavailableError as error:
                log.warning("%s waits for the database: %s", claim, error.__cause__)
                self._troubles[claim] = error.detail
                if self.is_called_off(claim):
                    raise
                time.sleep(_RETRY_SECONDS)

    def beat(self) -> None:
        """Keep the leases alive, and call off the claims that nobody wants any more."""
        next_renewal, between_renewals = 0.0, self.lease_seconds / _RENEWALS_A_LEASE
        while not self.is_leaving:
            try:
                if held := self._held.copy():
                    wanted = self.database.ask(shards.still_wanted, held)
                    self._unwanted.update(claim for claim in held if claim.token not in wanted)
                if time.monotonic() >= next_renewal:
                    self.renew()
                    self._show_health()
                    next_renewal = time.monotonic() + between_renewals
            except UnavailableError as error:
                log.warning("worker=%s missed a heartbeat: %s", self.id, error.__cause__)
                time.sleep(min(2, between_renewals))
            time.sleep(min(_CHECK_SECONDS, self.lease_seconds / 10))

    def renew(self) -> None:
        with self._renewing:
            if self.is_leaving:
                return
            trouble = next(iter(self._troubles.copy().values()), None)
            with self.database.write() as connection:
                # In this order, no lease ends while its dead worker still counts as alive.
                workers.announce(
                    connection, self.id, self.slots, self.plugins, self.lease_seconds, trouble
                )
                shards.renew(connection, self._held.copy(), self.lease_seconds)
            now = time.time()
            if now - self._renewed_at > self.lease_seconds / 2:
                self._steady_since = now
            self._renewed_at = now

    def heartbeat_is_steady(self) -> bool:
        """Whether another worker's silence means anything: it does not just after our own.

        What kept our heartbeat from the database may have kept theirs, so give them time too.
        """
        half_a_lease_ago = time.time() - self.lease_seconds / 2
        return self._steady_since < half_a_lease_ago < self._renewed_at

    def leave(self) -> None:
        """Hand all work back at once. If the database is away, the leases run out instead."""
        self.is_leaving = True
        with (
            self._claiming,
            self._renewing,
            suppress(UnavailableError),
            self.database.write() as connection,
        ):
            shards.release(connection, *self._held.copy())
            workers.withdraw(connection, self.id)

    def _show_health(self) -> None:
        """A container's health check reads the age of this file."""
        if file := self.settings.heartbeat_file:
            try:
                file.touch()
            except OSError as error:
                log.warning("worker=%s cannot touch QREUSE_HEARTBEAT_FILE: %s", self.id, error)

    def _read_work(self, experiment: int) -> tuple[bytes, dict[str, str]]:
        """Its spec, and the plugins that it needs."""
        with self.database.read() as connection:
            document = specs.document(connection, experiment)
            return to_json(document), specs.plugins_of(connection, experiment)
