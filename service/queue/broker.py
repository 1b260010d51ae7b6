"""Celery's configuration. A task carries no data: it tells a worker to go and claim shards."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from queue import Empty
from urllib.parse import quote

from celery import Celery
from kombu.connection import Connection
from kombu.transport import TRANSPORT_ALIASES, sqlalchemy
from sqlalchemy.exc import OperationalError

from service.errors import UnavailableError
from service.queue import redis_url
from service.runtime.settings import Settings

TASK = "qreuse.work"
_QUEUE = "qreuse"
_TIMEOUT_SECONDS = 1
_ANY_TASK = "SELECT 1 FROM kombu_message WHERE visible LIMIT 1"

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: Settings) -> None:
        file = settings.data_dir / "broker.sqlite"
        self._file = None if settings.broker_url else file
        if settings.broker_url:
            url, timeouts = redis_url.for_kombu(settings.broker_url.get_secret_value())
            self._sending: dict[str, object] = {
                "socket_timeout": _TIMEOUT_SECONDS,
                "socket_connect_timeout": _TIMEOUT_SECONDS,
                **timeouts,
            }
            receiving = {
                "socket_timeout": 10,
                "socket_connect_timeout": 2,
                "socket_keepalive": True,
                **timeouts,
            }
        else:
            url, self._sending, receiving = f"embedded+sqlite:///{quote(str(file))}", {}, {}
        # These belong to some other program, and Celery would obey them before our settings.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        self.celery = Celery("qreuse", set_as_current=False, fixups=[])
        self.celery.conf.update(
            broker_url=url,
            broker_transport_options=receiving,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_default_queue=_QUEUE,
            task_ignore_result=True,
            worker_enable_remote_control=False,
            # A task only sets an event, so none waits in the prefetch.
            worker_prefetch_multiplier=0,
        )

    def wake(self, tasks: int) -> None:
        """Send tasks. If they are lost, workers find the work by their slow poll."""
        if not tasks:
            return
        try:
            with self._connection() as connection:
                for _ in range(tasks):
                    self.celery.send_task(TASK, connection=connection, retry=False)
        except Exception as error:  # Each transport raises errors of its own.
            log.warning("the broker took no task: %s", error)

    def check(self) -> None:
        """Raises `UnavailableError` unless it answers."""
        try:
            self._declare_queue()
        except Exception as error:
            # The error's own text names hosts, so only the log gets it.
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            fault = "'s certificate is not trusted" if untrusted else " does not answer"
            detail = f"the broker{fault}; experiments still run, but start a little later"
            raise UnavailableError("broker_unavailable", detail) from error

    def prepare(self) -> None:
        """Create the embedded broker, whose first use is not safe from several processes."""
        if self._file:
            _execute(self._file, "PRAGMA journal_mode = WAL")
            self._declare_queue()

    def prune(self) -> None:
        """Kombu never deletes what it has delivered from the embedded broker."""
        if self._file:
            _execute(self._file, "DELETE FROM kombu_message WHERE NOT visible")

    def _declare_queue(self) -> None:
        with self._connection() as connection:
            self.celery.amqp.queues[_QUEUE](connection.default_channel).declare()

    def _connection(self) -> Connection:
        options = {**self._sending, "max_retries": 0}
        connection: Connection = self.celery.connection_for_write(transport_options=options)
        return connection


class _Channel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> object:
        """Taking a task is a write. On a full disk, Celery would reconnect and log without end."""
        try:
            if self._has_task():
                return super()._get(queue)  # type: ignore[no-untyped-call]
        except (OperationalError, sqlite3.OperationalError):
            self.session.rollback()
        raise Empty

    def _has_task(self) -> bool:
        """Kombu's own poll locks the file, and would cost an idle worker 2% of a core."""
        with closing(self.session.bind.raw_connection()) as connection:
            return bool(connection.execute(_ANY_TASK).fetchall())


class EmbeddedTransport(sqlalchemy.Transport):
    """Kombu's SQLAlchemy transport, on a SQLite file."""

    Channel = _Channel
    # The default, a second, would be most of a small experiment's time. It is no option there.
    polling_interval = 0.1


TRANSPORT_ALIASES["embedded"] = f"{__name__}:EmbeddedTransport"


def _execute(file: Path, statement: str) -> None:
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(statement)
