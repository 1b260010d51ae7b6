"""Migrating the schema, and refusing one that is not the current one."""

from pathlib import Path

from sqlalchemy import Connection, column, func, inspect, select, table

from service.errors import SetupError
from service.store import upgrading
from service.store.database import Database

_HERE = Path(__file__).parent
# Beside this module in a wheel, and at the top of a checkout.
_SCRIPTS = _HERE / "migrations" if (_HERE / "migrations").is_dir() else _HERE / "../../migrations"
_MIGRATION_LOCK = 0x71726575
_VERSION = table("alembic_version", column("version_num"))


def upgrade(database: Database) -> None:
    with database.migration() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not _is_current(connection):
            _migrate(connection)
    upgrading.catch_up(database)
    # While a file is small, it is cheap to make it one that can shrink.
    database.shrink()


def require_current(database: Database) -> None:
    with database.read() as connection:
        if not _is_current(connection):
            raise SetupError("the database's schema is missing or too old; run `qreuse migrate`")


def _migrate(connection: Connection) -> None:
    # Most commands find the schema current, and should not wait for this import.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")


def _is_current(connection: Connection) -> bool:
    """A revision's file begins with its number."""
    known = {script.name[:4] for script in _SCRIPTS.glob("versions/[0-9]*.py")}
    is_versioned = inspect(connection).has_table(_VERSION.name)
    revision = connection.scalar(select(_VERSION)) if is_versioned else None
    if revision and revision not in known:
        raise SetupError(
            f"the database's schema ({revision}) is newer than this qreuse; "
            "upgrade qreuse with `pip install --upgrade` and its wheel or git URL"
        )
    return revision == max(known)
