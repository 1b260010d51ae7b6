"""Getting the log, the database, the broker and the kernels ready for a command."""

import fcntl
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

import qreuse_core
from service.errors import SetupError, UnavailableError
from service.queue.broker import Broker
from service.runtime.settings import Settings
from service.store import schema
from service.store.database import Database


def configure_logging(level: str) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # Libraries stay at WARNING: below it, they log each task and statement.
    for ours in ("service", "worker", "uvicorn.access"):
        logging.getLogger(ours).setLevel(level)


def open_backends(settings: Settings, *, migrate: bool) -> tuple[Database, Broker]:
    """Raises `SetupError` unless the schema is, or has been made, the current one."""
    database, broker = Database(settings), Broker(settings)
    with _embedded_files(settings):
        try:
            if migrate:
                schema.upgrade(database)
            schema.require_current(database)
        except (UnavailableError, DBAPIError) as error:
            place = settings.database.set(query={}).render_as_string(hide_password=True)
            raise SetupError(f"cannot use the database at {place}: {error.__cause__}") from None
        try:
            broker.prepare()
        except (sqlite3.Error, DBAPIError) as error:
            cause = "its disk is full" if database.is_full() else getattr(error, "orig", error)
            raise SetupError(f"cannot use the broker in {settings.data_dir}: {cause}") from None
    return database, broker


@contextmanager
def _embedded_files(settings: Settings) -> Iterator[None]:
    """Take turns at creating the embedded files, where any are used."""
    if settings.database_url and settings.broker_url:
        yield
        return
    try:
        settings.data_dir.mkdir(parents=True, exist_ok=True)
        lock = (settings.data_dir / "startup.lock").open("w")
    except OSError as error:
        detail = f"cannot write to {settings.data_dir} ({error.strerror}); set QREUSE_DATA_DIR"
        raise SetupError(detail) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def compile_learners(*kinds: str) -> None:
    """With the solver. What is cached is only loaded."""
    mdp, algorithms = {"kind": "chain", "horizon": 2}, [{"kind": kind} for kind in kinds]
    qreuse_core.run({"mdp": mdp, "algorithms": algorithms, "episodes": 1, "seeds": 1})
