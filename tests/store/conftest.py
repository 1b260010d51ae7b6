import pytest

from service.runtime.settings import Settings
from service.store import schema
from service.store.database import Database
from service.store.tables import metadata
from tests.store.helpers import Queue


def settings_for(backend, folder):
    url = backend.new_database() if backend else None
    return Settings(data_dir=folder, database_url=url, broker_url=None)


@pytest.fixture
def settings(backend, tmp_path):
    return settings_for(backend, tmp_path)


@pytest.fixture
def empty(settings):
    database = Database(settings)
    yield database
    database.engine.dispose()


@pytest.fixture
def database(empty):
    schema.upgrade(empty)
    return empty


@pytest.fixture(scope="session")
def shared(backend, tmp_path_factory):
    """Migrating, and compiling statements for a new engine, take longer than most tests."""
    database = Database(settings_for(backend, tmp_path_factory.mktemp("store")))
    schema.upgrade(database)
    yield database
    database.engine.dispose()


@pytest.fixture
def queue(shared):
    with shared.write() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
    return Queue(shared)
