"""The space of what is deleted, and where a SQLite file may lie."""

import shutil
from types import SimpleNamespace

import pytest
from sqlalchemy import make_url

from service.errors import SetupError
from service.store import lifecycle, schema, sqlite, tables
from tests.fixtures.kept import RELEASES
from tests.store.helpers import Queue, spec_of


@pytest.fixture
def queue(database):
    """On a new database, whose size owes nothing to other tests."""
    return Queue(database)


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
@pytest.mark.parametrize("released", [False, True])
def test_the_space_of_a_deleted_experiment_is_given_back(empty, tmp_path, monkeypatch, released):
    def size():
        return sum(file.stat().st_size for file in tmp_path.glob("qreuse.sqlite*"))

    if released:
        shutil.copy(RELEASES / "1f38a2f/qreuse.sqlite", tmp_path)
        # As if the file were too large to be converted during the upgrade.
        monkeypatch.setattr(sqlite, "_QUICKLY_COPIED_PAGES", 0)
    schema.upgrade(empty)
    queue = Queue(empty)
    queue.drain()
    kept = queue.rows(tables.runs)
    garnet = {"kind": "garnet", "states": 5, "actions": 2, "branching": 2, "horizon": 3}
    noisy = spec_of(mdp=garnet, algorithms=[{"kind": "ucb_h"}], episodes=1000, seeds=2000)
    public_id = queue.submit_spec(noisy)
    queue.drain()
    full = size()
    queue.do(lifecycle.hide, queue.find(public_id).pk)
    queue.purge()
    while empty.shrink():
        pass
    assert size() < full / 3
    assert queue.rows(tables.runs) == kept


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_postgres_uses_the_space_again(queue):
    garnet = {"kind": "garnet", "states": 5, "actions": 2, "branching": 2, "horizon": 3}
    sizes, engine = [], queue.database.engine.execution_options(isolation_level="AUTOCOMMIT")
    for _ in range(3):
        pk = queue.find(queue.submit_spec(spec_of(mdp=garnet, episodes=1000, seeds=500))).pk
        queue.drain()
        with engine.connect() as connection:
            sizes.append(
                connection.exec_driver_sql("SELECT pg_total_relation_size('runs')").scalar()
            )
            queue.do(lifecycle.hide, pk)
            queue.purge()
            # What autovacuum does in its own time.
            connection.exec_driver_sql("VACUUM (TRUNCATE false) runs")
    assert sizes[-1] < 1.3 * sizes[0]


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_no_checkpoint_begins_while_another_process_writes(queue, monkeypatch):
    monkeypatch.setattr(sqlite, "_TIMEOUT_SECONDS", 0.05)
    pk = queue.find(queue.submit_spec(spec_of(episodes=1000, seeds=200))).pk
    queue.drain()
    queue.do(lifecycle.hide, pk)
    queue.purge()
    # It shares no lock in memory with the first.
    with sqlite.Sqlite(queue.database.engine.url).turn():
        assert not queue.database.shrink()
    assert queue.database.shrink()


def test_sqlite_on_a_network_file_system_is_refused(tmp_path, monkeypatch):
    mounts = [
        SimpleNamespace(mountpoint=at, fstype=kind)
        for at, kind in [("/", "ext4"), (str(tmp_path), "nfs4")]
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with pytest.raises(SetupError, match="QREUSE_DATA_DIR"):
        sqlite.Sqlite(make_url(f"sqlite:///{tmp_path}/data/qreuse.sqlite"))
