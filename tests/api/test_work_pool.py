"""The pool for costly work, whose requests here last until the test lets them end."""

import asyncio
import importlib
import json
import pkgutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import psutil
import pytest
import uvicorn

from service.api import routes, waiting
from service.api.app import create_app
from service.api.context import Context
from service.api.heavy import Processes
from service.limits import Limits
from service.queue.broker import Broker
from tests.api.helpers import TINY, new_owner, problem
from tests.queue.rig import gone
from tests.stack import Stack, eventually, free_port, stop_process

HELD = str(Path(__file__).with_name("held.py"))
CHEAP = {
    *("list_experiments", "get_experiment", "cancel_experiment", "resume_experiment"),
    *("delete_experiment", "list_kinds", "get_identity", "list_examples", "get_dashboard"),
    *("get_health", "get_readiness", "get_metrics"),
}


@pytest.fixture(scope="module")
def api(lasting):
    """A second API, in this process, on the database of a service that has no worker."""
    stack = lasting(None, 0, auth="token")
    stack.http.headers.update(new_owner(stack)[1])
    changes = {"plugins": (HELD,), "limits": Limits(request_memory_bytes=80_000_000)}
    settings = stack.settings.model_copy(update=changes)
    api = SimpleNamespace(stack=stack, port=free_port(), processes=Processes(settings))
    waiter = waiting.Waiter(stack.database)
    context = Context(stack.database, Broker(settings), waiter, settings, True)
    api.app = create_app(context, api.processes, loopback=True)
    api.pool = api.app.state.pool
    server = uvicorn.Server(uvicorn.Config(api.app, port=api.port, log_config=None))
    thread = threading.Thread(target=server.run)
    thread.start()
    eventually(lambda: server.started)
    options = {"headers": new_owner(stack)[1], "timeout": 60, "trust_env": False}
    with httpx.Client(base_url=f"http://127.0.0.1:{api.port}", **options) as api.http:
        yield api
    server.should_exit = True
    thread.join()
    api.processes.close()


class Held:
    """Sends requests without waiting for their answers."""

    def __init__(self, address, folder, cleanup):
        self._address, self._folder, self._cleanup = address, folder, cleanup

    def ask(self, name, headers, route="/v1/experiments"):
        mdp = {"kind": "test.held", "folder": str(self._folder), "mark": str(name)}
        body = mdp if "mdps" in route else TINY | {"mdp": mdp, "name": self._folder.name}
        connection = HTTPConnection(self._address, timeout=60)
        connection.request("POST", route, json.dumps(body), headers)
        return self._cleanup.enter_context(closing(connection))

    def pids(self, name="*"):
        return [int(file.name.split("-")[1]) for file in self._folder.glob(f"{name}-*")]

    def release(self):
        (self._folder / "go").touch()


@pytest.fixture
def held(api, tmp_path, monkeypatch):
    monkeypatch.setattr("service.api.heavy.jobs._BRIEF_SECONDS", 0.3)
    with ExitStack() as cleanup:
        yield Held(f"127.0.0.1:{api.port}", tmp_path, cleanup)
    eventually(lambda: not (api.pool._brief._holding or api.pool._long._holding))


def anyone(api):
    return new_owner(api.stack)[1]


def fill(api, held, count):
    """Returns once all have proved long, so that three work and the others wait."""
    asked = [held.ask(number, anyone(api)) for number in range(count)]
    eventually(lambda: len(api.pool._long._holding) + len(api.pool._long._waiting) == count)
    return asked


def test_long_work_holds_up_nothing_brief_and_is_stored_once(api, held):
    asked = fill(api, held, 4)
    assert sum(map(psutil.pid_exists, held.pids())) == 3
    path = api.http.post("/v1/experiments", json=TINY).headers["Location"]
    for brief in path, f"{path}/summary", "/v1/experiments", "/healthz", "/metrics":
        assert api.http.get(brief).status_code == 200

    held.release()
    answers = [each.getresponse() for each in asked]
    assert {each.status for each in answers} == {202}
    [name] = {json.load(each)["name"] for each in answers}
    assert len(api.stack.get("/v1/experiments", q=name)["items"]) == 4


@pytest.mark.parametrize("bound", ["routes._LONGEST_WAIT_SECONDS", "semaphore._MOST_WAITING"])
def test_what_waits_too_long_or_behind_too_many_is_refused(api, held, monkeypatch, bound):
    fill(api, held, 4)
    monkeypatch.setattr(f"service.api.heavy.{bound}", 1)
    refused = held.ask("late", anyone(api)).getresponse()
    assert (refused.status, json.load(refused)["code"]) == (503, "busy")
    assert int(refused.headers["Retry-After"]) > 0


def test_work_whose_caller_has_left_is_stopped(api, held):
    for each in fill(api, held, 4):
        each.close()
    eventually(lambda: not any(map(psutil.pid_exists, held.pids())), 20)
    eventually(lambda: not api.pool._long._holding, 20)


def test_one_callers_flood_leaves_room_for_others_and_for_its_own_brief_work(api, held):
    headers = anyone(api)
    for _ in range(4):
        held.ask("flood", headers)
    eventually(lambda: len(held.pids()) == 4 and not api.pool._brief._holding)
    assert len(api.pool._long._holding) == 2
    assert api.http.post("/v1/experiments", json=TINY, headers=headers).status_code == 202


def test_work_is_stopped_at_the_memory_that_it_really_takes(api):
    dense = {"kind": "garnet", "states": 2500, "actions": 4, "branching": 1000, "horizon": 100}
    refusal = problem(api.http.post("/v1/mdps/solve", json=dense), 422, "stopped")
    assert "`request_memory_bytes` of 80,000,000" in refusal["detail"]
    assert "library" in refusal["detail"]
    assert api.http.post("/v1/experiments?dry_run=true", json=TINY).status_code == 200


def test_a_stopped_service_answers_its_callers_and_leaves_no_process(tmp_path):
    with Stack(tmp_path) as stack, ExitStack() as cleanup:
        service = stack.serve(0, "--plugin", HELD, forked=True)
        held = Held(stack.url.removeprefix("http://"), tmp_path, cleanup)
        asked = held.ask("solve", {}, "/v1/mdps/solve")
        eventually(lambda: held.pids("solve"))
        family = psutil.Process(service.pid).children(recursive=True)
        assert held.pids("solve")[0] in [each.pid for each in family]
        assert stop_process(service) == 0
        assert asked.getresponse().status == 503
        eventually(lambda: all(map(gone, family)), 20)


def test_an_answer_is_computed_once_until_its_experiment_changes(api):
    path = api.stack.submit(TINY)

    def status(_=None):
        return api.http.get(f"{path}/summary").json()["status"]

    with patch.object(api.processes, "begin", wraps=api.processes.begin) as begin:
        with ThreadPoolExecutor(8) as callers:
            assert set(callers.map(status, range(16))) == {"queued"}
        assert begin.call_count == 1
        api.stack.http.post(f"{path}/cancel")
        assert (status(), status(), begin.call_count) == ("cancelled", "cancelled", 2)
    api.stack.http.delete(path)
    problem(api.http.get(f"{path}/summary"), 404, "experiment_not_found")


def test_only_routes_known_to_be_cheap_stay_out_of_the_pool():
    modules = [each.name for each in pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")]
    every = [route for name in modules for route in importlib.import_module(name).router.routes]
    outside = {route.name for route in every if not hasattr(route.endpoint, "__wrapped__")}
    assert outside == CHEAP


def test_the_longest_wait_ends_before_a_proxy_gives_up(api, monkeypatch):
    waits = []

    async def wait_for(waited, seconds):
        waited.close()
        waits.append(seconds)

    monkeypatch.setattr(
        waiting, "asyncio", SimpleNamespace(**vars(asyncio) | {"wait_for": wait_for})
    )
    assert api.http.get(api.stack.submit(TINY), params={"wait": 60}).json()["status"] == "queued"
    assert 50 < max(waits) < 60
