"""Giving the space of deleted rows back to the file system. Postgres only reuses it."""

import sqlite3
from contextlib import closing, suppress

from service.store.database import Database

_INCREMENTAL = 2
# Few enough that other writers never wait long.
_PAGES_A_STEP = 2048
_QUICKLY_COPIED_PAGES = 2**15


def give_back_some(database: Database) -> bool:
    """Returns whether there was any. It gives up if the file is busy, or the disk too full."""
    if not database.sqlite:
        return False
    file = str(database.engine.url.database)
    with (
        suppress(sqlite3.OperationalError),
        database.sqlite.turn(),
        closing(sqlite3.connect(file)) as connection,
    ):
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
    return False
