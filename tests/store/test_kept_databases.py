"""What earlier versions stored opens whole, with the numbers that they gave."""

import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.specs.stored import read_stored
from service.api.app import create_app
from service.api.context import Context
from service.api.heavy import Processes
from service.api.waiting import Waiter
from service.runtime.settings import Settings
from service.store import schema
from service.store.database import Database
from tests.fixtures.kept import DATABASES, RELEASES, assert_holds, maps, read_back, restore
from tests.queue.rig import id_of
from tests.store.helpers import Queue


@contextmanager
def upgraded(folder, backend, scratch):
    """The API on a kept database, in a thread. The test itself does a worker's job."""
    url = backend.new_database() if backend else None
    settings = Settings(data_dir=scratch, database_url=url, broker_url=None)
    kept, database = restore(settings, folder), Database(settings)
    schema.upgrade(database)
    broker = SimpleNamespace(wake=lambda workers: None)
    context = Context(database, broker, Waiter(database), settings, True)
    app = create_app(context, processes := Processes(settings), loopback=True)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        with httpx.Client(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}",
            headers={"Authorization": f"Bearer {kept['token']}"},
            timeout=120,
            trust_env=False,
        ) as http:
            yield SimpleNamespace(http=http, kept=kept, queue=Queue(database), name=folder.name)
        server.should_exit = True
        thread.join()
    processes.close()
    database.engine.dispose()


@pytest.fixture(scope="module", params=sorted(RELEASES.glob("*")), ids=lambda folder: folder.name)
def release(request, backend, tmp_path_factory):
    with upgraded(request.param, backend, tmp_path_factory.mktemp("upgraded")) as service:
        yield service


def test_ended_experiments_read_back_whole(release):
    for name, path in release.kept["paths"].items():
        assert_holds(read_back(release.http, path), release.kept["answers"][name], (name,))


def test_their_specs_open_and_give_the_same_maps(release):
    for name, path in release.kept["paths"].items():
        read_stored(release.http.get(f"{path}/spec").json())
        kept = release.kept.get("maps", {}).get(name)
        for view, answer in maps(release.http, path).items() if kept else ():
            # This process has no plugins, and engine 2 took actions that a state lacks.
            if answer.status_code == 422 and name in ("plugin", "missing actions"):
                continue
            if view in kept:
                assert_holds(answer.json(), kept[view], (name, view))


def test_an_experiment_that_had_begun_keeps_its_runs(release):
    if not (running := release.kept.get("running")):
        pytest.skip("this release's database has none")
    found = release.http.get(f"{running['path']}/summary").json()
    assert_holds(found["arms"], running["summary"]["arms"])


def test_experiments_with_no_run_go_on(release):
    queued, cancelled = (release.kept["unrun"][name] for name in ("queued", "cancelled"))
    assert release.http.get(cancelled["path"]).json()["status"] == "cancelled"
    release.http.post(f"{cancelled['path']}/resume").raise_for_status()
    release.queue.drain()
    for each in queued, cancelled:
        spec = {"tuning_seeds": 10} | each["spec"]
        release.queue.assert_as_in_the_library(id_of(each["path"]), spec)


@pytest.mark.parametrize("folder", sorted(DATABASES.glob("*")), ids=lambda folder: folder.name)
def test_a_database_of_each_schema_reads_back_whole(backend, tmp_path, folder):
    with upgraded(folder, backend, tmp_path) as service:
        for path, values in service.kept["finished"].items():
            assert_holds(read_back(service.http, path), values)
        unfinished = service.kept["unfinished"]
        error = service.http.get(unfinished["path"]).json()["error"]
        assert bool(error) == (unfinished["engine"] != ENGINE_VERSION)
