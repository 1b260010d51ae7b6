"""Celery's configuration. A task carries no data: it tells a worker to go and claim shards."""

import logging
import os

from celery import Celery
from kombu.connection import Connection

from service.errors import UnavailableError
from service.queue import embedded_broker, redis_url
from service.runtime.settings import Settings

TASK = "qreuse.work"
_QUEUE = "qreuse"
_TIMEOUT_SECONDS = 1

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
            url, self._sending, receiving = embedded_broker.url_of(file), {}, {}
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
            embedded_broker.create(self._file)
            self._declare_queue()

    def prune(self) -> None:
        if self._file:
            embedded_broker.prune(self._file)

    def _declare_queue(self) -> None:
        with self._connection() as connection:
            self.celery.amqp.queues[_QUEUE](connection.default_channel).declare()

    def _connection(self) -> Connection:
        options = {**self._sending, "max_retries": 0}
        connection: Connection = self.celery.connection_for_write(transport_options=options)
        return connection
