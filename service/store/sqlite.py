"""Connecting to SQLite, and looking after its file and the disk that holds it."""

import fcntl
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import psutil
from sqlalchemy import URL, Connection, create_engine, event

from service.errors import SetupError

# The first with `RETURNING`.
_OLDEST_VERSION = (3, 35)
_TIMEOUT_SECONDS = 30
_BUSY = "other writers hold the database"
_NETWORKED = re.compile(r"(fuse\.)?(nfs|cifs|smb|afs|afp|lustre|gpfs|beegfs|ceph|gluster|sshfs)")
# Small writes still succeed on a full disk, since the log's file is reused, but results don't fit.
_LEAST_FREE_BYTES = 2**20
_INCREMENTAL = 2
# Few enough that other writers never wait long.
_PAGES_A_STEP = 2048
_QUICKLY_COPIED_PAGES = 2**15


class Sqlite:
    def __init__(self, url: URL) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise SetupError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and qreuse needs 3.35 or later; "
                "use a Python from uv or conda, or set QREUSE_DATABASE_URL to a Postgres"
            )
        self._file = Path(str(url.database))
        self._folder = self._file.parent
        _refuse_network(self._folder)
        self._threads = threading.Lock()
        self.engine = create_engine(
            url,
            connect_args={"timeout": _TIMEOUT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    @contextmanager
    def transaction(self, *, writes: bool, migrates: bool) -> Iterator[Connection]:
        with self.turn() if writes else nullcontext(), self.engine.begin() as connection:
            # A reader that turns into a writer fails at once if another wrote meanwhile.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield connection

    @contextmanager
    def turn(self) -> Iterator[None]:
        """To write or to checkpoint, which no other thread or process may do meanwhile.

        Up to version 3.51.2, SQLite can lose a commit that coincides with another connection's
        checkpoint. And its own wait is a sleeping poll, which is unfair among many threads.
        """
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        if not self._threads.acquire(timeout=_TIMEOUT_SECONDS):
            raise sqlite3.OperationalError(_BUSY)
        try:
            with Path(f"{self._file}-turn").open("a") as lock:
                while not _locked(lock):
                    if time.monotonic() > deadline:
                        raise sqlite3.OperationalError(_BUSY)
                    time.sleep(0.002)
                yield
        finally:
            self._threads.release()

    def is_full(self, error: BaseException | None = None) -> bool:
        """SQLite calls many writes to a full disk an "I/O error", so the disk is asked too."""
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            return True
        return self._folder.is_dir() and shutil.disk_usage(self._folder).free < _LEAST_FREE_BYTES

    def shrink(self) -> bool:
        """Give back some space of deleted rows, and say whether there was any.

        It gives up if the file is busy, or the disk too full.
        """
        with (
            suppress(sqlite3.OperationalError),
            self.turn(),
            closing(sqlite3.connect(self._file)) as connection,
        ):
            return _shrunk(connection)
        return False


def _shrunk(connection: sqlite3.Connection) -> bool:
    free, pages, mode = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("freelist_count", "page_count", "auto_vacuum")
    )
    if mode == _INCREMENTAL and free:
        # Unlike `execute`, a script runs the statement to its end.
        connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_STEP})")
    elif mode != _INCREMENTAL and (pages - free < _QUICKLY_COPIED_PAGES or free > pages / 4):
        # Changing the mode copies the whole file, so a large one waits until a quarter is free.
        connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    else:
        return False
    # The file shrinks only when the log is written into it.
    connection.executescript("PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)")
    return True


def _locked(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _refuse_network(folder: Path) -> None:
    """The write-ahead log needs memory that all the file's users share."""
    mounts = (
        m for m in psutil.disk_partitions(all=True) if folder.resolve().is_relative_to(m.mountpoint)
    )
    mount = max(reversed(list(mounts)), key=lambda each: len(each.mountpoint), default=None)
    if mount and _NETWORKED.match(mount.fstype):
        raise SetupError(
            f"{folder} is on a network file system ({mount.fstype}), where SQLite can corrupt its "
            "data; set QREUSE_DATA_DIR to a folder on a local disk, and move the files there, or "
            "set QREUSE_DATABASE_URL to a Postgres"
        )


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
