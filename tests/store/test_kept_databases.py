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
from service.store import experiments, lifecycle, schema, tables
from service.store.database import Database
from tests.fixtures.kept import DATABASES, RELEASES, assert_holds, maps, read_back, restore
from tests.queue.rig import id_of
from tests.store.helpers import Queue

# This process has no plugins, and engine 2 took actions that a state lacks.
NOT_ALL_MAPS = "plugin", "missing actions", "counted from 1"
KEPT = sorted(RELEASES.glob("*"))


@contextmanager
def upgraded(folder, backend, scratch, *statements):
    """The API on a kept database, in a thread. The test itself does a worker's job."""
    url = backend.new_database() if backend else None
    settings = Settings(data_dir=scratch, database_url=url, broker_url=None)
    kept, database = restore(settings, folder), Database(settings)
    with database.write() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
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


@pytest.fixture(scope="module", params=KEPT, ids=lambda folder: folder.name)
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
            if answer.status_code == 422 and name in NOT_ALL_MAPS:
                continue
            if view in kept:
                assert_holds(answer.json(), kept[view], (name, view))


@pytest.mark.parametrize("release", KEPT[1:], indirect=True, ids=lambda folder: folder.name)
def test_an_experiment_that_had_begun_keeps_its_runs(release):
    running = release.kept["running"]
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


def test_old_bounds_of_zero_conditions_and_controls_take_todays_form(backend, tmp_path):
    with upgraded(RELEASES / "42d0529", backend, tmp_path, "UPDATE runs SET bound = 0") as service:
        queue, paths = service.queue, service.kept["paths"]
        assert {run.bound for run in queue.rows(tables.runs)} == {None}
        assessed, swept = (
            [arm.facts for arm in queue.do(experiments.arms, queue.find(id_of(paths[name])).pk)]
            for name in ("assessment", "shared tuning")
        )
        assert [facts.role for facts in assessed] == [None] * 5 + ["control"]
        refusal = service.http.get(f"{paths['assessment']}/advice").json()
        assert (refusal["code"], "assess again" in refusal["detail"]) == ("no_advice", True)
        assert [facts.conditions for facts in swept] == [["mdp.slip"]] * 4


def test_differing_runs_under_one_key_and_seed_both_stay_until_deleted(backend, tmp_path):
    fresh = "SELECT experiment FROM batches WHERE key IS NOT NULL AND NOT borrows"
    altered = f"UPDATE runs SET total_regret = 77 WHERE experiment IN ({fresh})"
    with upgraded(RELEASES / "42d0529", backend, tmp_path, altered) as service:
        queue, paths, answers = service.queue, service.kept["paths"], service.kept["answers"]
        queue.purge()
        runs = service.http.get(f"{paths['fresh']}/arms/0/runs").json()["runs"]
        assert [run["total_regret"] for run in runs] == [77] * 3
        for name in "borrower", "borrower without tables":
            assert_holds(read_back(service.http, paths[name]), answers[name], (name,))
        for experiment in queue.rows(tables.experiments):
            queue.do(lifecycle.hide, experiment.pk)
        queue.purge()
        assert queue.rows(tables.runs) == queue.rows(tables.chunks) == []


@pytest.mark.parametrize("folder", sorted(DATABASES.glob("*")), ids=lambda folder: folder.name)
def test_a_database_of_each_schema_reads_back_whole(backend, tmp_path, folder):
    with upgraded(folder, backend, tmp_path) as service:
        for path, values in service.kept["finished"].items():
            assert_holds(read_back(service.http, path), values)
        unfinished = service.kept["unfinished"]
        error = service.http.get(unfinished["path"]).json()["error"]
        assert bool(error) == (unfinished["engine"] != ENGINE_VERSION)
