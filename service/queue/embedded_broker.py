"""Kombu's SQLAlchemy transport, on a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from queue import Empty
from urllib.parse import quote

from kombu.transport import TRANSPORT_ALIASES, sqlalchemy
from sqlalchemy.exc import OperationalError

TRANSPORT_ALIASES["embedded"] = f"{__name__}:Transport"
_ANY_TASK = "SELECT 1 FROM kombu_message WHERE visible LIMIT 1"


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


class Transport(sqlalchemy.Transport):
    Channel = _Channel
    # The default, a second, would be most of a small experiment's time. It is no option there.
    polling_interval = 0.1


def url_of(file: Path) -> str:
    return f"embedded+sqlite:///{quote(str(file))}"


def create(file: Path) -> None:
    _execute(file, "PRAGMA journal_mode = WAL")


def prune(file: Path) -> None:
    """Kombu never deletes what it has delivered."""
    _execute(file, "DELETE FROM kombu_message WHERE NOT visible")


def _execute(file: Path, statement: str) -> None:
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(statement)
