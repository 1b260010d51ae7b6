"""Transactions and statements that work alike on SQLite and on Postgres."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Double, Row, Table, exc
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from service.errors import DiskFullError, UnavailableError
from service.runtime.settings import Settings
from service.store.sqlite import Sqlite

if TYPE_CHECKING:
    from service.store.postgres import Postgres

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
AnyRow = Row[*tuple[Any, ...]]

_OUTAGES = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.InternalError,
    exc.TimeoutError,
    sqlite3.OperationalError,
)


class Database:
    def __init__(self, settings: Settings) -> None:
        self._settings, url = settings, settings.database
        self._backend: Sqlite | Postgres
        if url.get_backend_name() == "sqlite":
            self._backend = Sqlite(url)
        else:
            # Its driver is slow to load, and most commands never need it.
            from service.store import postgres

            self._backend = postgres.Postgres(url, settings.lease_seconds)
        self.engine = self._backend.engine

    def __reduce__(self) -> tuple[object, ...]:
        """Sent to another process, it becomes that one's own."""
        return opened, (self._settings,)

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(writes=False)

    def ask(
        self,
        question: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """Call one of the store's reading functions, in a transaction of its own."""
        with self.read() as connection:
            return question(connection, *arguments, **options)

    def write(self) -> AbstractContextManager[Connection]:
        return self._transaction(writes=True)

    def migration(self) -> AbstractContextManager[Connection]:
        """A write that may take any time."""
        return self._transaction(writes=True, migrates=True)

    def shrink(self) -> bool:
        """Returns whether any space went back to the file system. Postgres only reuses it."""
        return isinstance(self._backend, Sqlite) and self._backend.shrink()

    def is_full(self) -> bool:
        return self._backend.is_full()

    def require_room(self) -> None:
        if self.is_full():
            raise DiskFullError

    @contextmanager
    def _transaction(self, *, writes: bool, migrates: bool = False) -> Iterator[Connection]:
        try:
            with self._backend.transaction(writes=writes, migrates=migrates) as connection:
                yield connection
        except _OUTAGES as error:
            cause = getattr(error, "orig", error)
            if self._backend.is_full(cause):
                raise DiskFullError from OSError("its disk is full")
            detail = "the database is away, busy or full; try again shortly"
            raise UnavailableError("database_unavailable", detail) from cause


@cache
def opened(settings: Settings) -> Database:
    return Database(settings)


class Now(FunctionElement[float]):
    """Seconds since the epoch by the database's clock, the only one that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_on_sqlite(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(Now, "postgresql")
def _now_on_postgres(*_: object, **__: object) -> str:
    return "date_part('epoch', statement_timestamp())"


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, object]], **common: object
) -> None:
    if rows:
        connection.execute(table.insert().values(common), rows)


def upsert(connection: Connection, table: Table, **values: object) -> None:
    """Insert a row, or update the one with its primary key. Either way the row is locked."""
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    # Setting the key, even to itself, would make Postgres hold up every check of a foreign key.
    rest = {each.name: values.get(each.name, each) for each in table.c if not each.primary_key}
    statement = insert(table).values(values)
    connection.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=rest))
