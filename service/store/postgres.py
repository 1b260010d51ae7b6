"""Connecting to Postgres: directly or through a pooler, whatever the server's defaults are."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from sqlalchemy import URL, Connection, create_engine, event

from service.errors import SetupError

Result = TypeVar("Result")

# Outside a transaction we only ping and begin, which a healthy server does at once.
_PING_SECONDS = 5
_TIMEOUT_SECONDS = 30


class Postgres:
    def __init__(self, url: URL, lease_seconds: float) -> None:
        timeouts = {"connect_timeout": 3, "tcp_user_timeout": 1000 * _TIMEOUT_SECONDS}
        self.engine = create_engine(
            url,
            connect_args={
                **{name: value for name, value in timeouts.items() if name not in url.query},
                "client_encoding": "UTF8",
                # A prepared statement would stay behind in a pooler's session.
                "prepare_threshold": None,
            },
            # The queue's guarded statements are written for this level.
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=12,
            pool_timeout=_TIMEOUT_SECONDS,
            hide_parameters=True,
        )
        event.listen(self.engine, "do_connect", _connect)
        # A process that freezes inside a transaction must lose its locks, as it loses its leases.
        self._idle_seconds = max(lease_seconds, 5)

    @contextmanager
    def transaction(self, *, writes: bool, migrates: bool) -> Iterator[Connection]:
        """Settings last for one transaction, since a pooler may give the next another session."""
        idle_milliseconds = 0 if migrates else int(1000 * self._idle_seconds)
        with self.engine.begin() as connection:
            driver: Any = connection.connection.driver_connection
            driver.timeout_seconds = math.inf if migrates else _TIMEOUT_SECONDS
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = {idle_milliseconds}; "
                # With a lower value, the server rounds the numbers that it sends.
                "SET LOCAL extra_float_digits = 3"
            )
            yield connection

    def is_full(self, error: BaseException | None = None) -> bool:
        """Its disk is out of our sight, so only an error can tell."""
        return isinstance(error, psycopg.errors.DiskFull)


class _ConnectionWithTimeout(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges what we send, so no TCP timeout notices it."""

    timeout_seconds: float = _TIMEOUT_SECONDS

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        idle = self.pgconn.transaction_status == TransactionStatus.IDLE
        watched = self._watched(gen, _PING_SECONDS if idle else self.timeout_seconds)
        return super().wait(watched, *arguments, **options)

    def _watched(self, exchange: PQGen[Result], seconds: float) -> PQGen[Result]:
        """Psycopg resumes an exchange several times a second, and says if the socket is ready."""
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > seconds:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"Postgres has been silent for {seconds} s")
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result


def _connect(_: object, __: object, arguments: Any, options: Any) -> _ConnectionWithTimeout:
    connection = _ConnectionWithTimeout.connect(*arguments, **options)
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        connection.close()
        raise SetupError(
            f"the database's encoding is {encoding}, which cannot hold every name; make one "
            "with `createdb --encoding UTF8 --template template0 NAME`, and move what this "
            "one holds there with pg_dump"
        )
    return connection
