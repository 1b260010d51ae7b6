"""The pool for costly work. Its routes here run until the test lets them end."""

import asyncio
import importlib
import pkgutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from fastapi import APIRouter

from service.api import routes, waiting
from service.api.app import create_app
from service.api.context import Context
from service.api.heavy import heavy, remembered, reserve
from service.limits import Limits
from tests.api.helpers import TINY, id_of, new_owner, problem
from tests.stack import eventually, free_port

BUDGET = Limits().heavy_bytes
CHEAP = {
    *("list_experiments", "get_experiment", "cancel_experiment", "resume_experiment"),
    *("delete_experiment", "list_kinds", "get_identity", "list_examples", "get_dashboard"),
    *("get_health", "get_readiness", "get_metrics", "get_limits"),
}


@pytest.fixture(scope="module")
def api(lasting):
    """A second API, in this process, on the database of a service that has no worker."""
    stack = lasting(None, 0, auth="token")
    stack.http.headers.update(new_owner(stack)[1])
    api = SimpleNamespace(stack=stack, port=free_port(), arrived=[], begun=[], go=threading.Event())
    router = APIRouter()

    @router.get("/jobs/{name}")
    @heavy
    def work(name: str, size: int = 0):
        api.arrived.append(name)
        reserve(size)
        api.begun.append(name)
        return api.go.wait(60)

    @router.get("/count/{id}")
    @remembered
    def count(id: str):
        api.begun.append(id)
        return len(api.begun)

    context = Context(stack.database, None, waiting.Waiter(stack.database), Limits(), True)
    api.app = create_app(context, loopback=True)
    api.app.include_router(router)
    server = uvicorn.Server(uvicorn.Config(api.app, port=api.port, log_config=None))
    thread = threading.Thread(target=server.run)
    thread.start()
    eventually(lambda: server.started)
    options = {"headers": new_owner(stack)[1], "timeout": 60, "trust_env": False}
    with httpx.Client(base_url=f"http://127.0.0.1:{api.port}", **options) as api.http:
        yield api
    server.should_exit = True
    thread.join()


@pytest.fixture
def ask(api):
    """Sends a request without waiting for its answer: by default, as a new caller."""
    api.arrived.clear()
    api.begun.clear()
    api.go.clear()
    with ExitStack() as cleanup:

        def ask(path, headers=None):
            connection = HTTPConnection("127.0.0.1", api.port, timeout=60)
            connection.request("GET", path, headers=headers or new_owner(api.stack)[1])
            return cleanup.enter_context(closing(connection))

        yield ask
    api.go.set()
    threads = api.app.state.pool._threads
    eventually(lambda: not (threads._holding or threads._waiting))


def waiting_for(semaphore):
    return len(semaphore._waiting)


def test_a_full_pool_holds_up_no_cheap_route_and_refuses_what_waits_too_long(api, ask, monkeypatch):
    path = api.stack.submit(TINY)
    working = [ask(f"/jobs/{number}") for number in range(50)]
    eventually(lambda: len(api.begun) + waiting_for(api.app.state.pool._threads) == 50)
    assert len(api.begun) == 3
    for cheap in path, "/v1/experiments", "/healthz", "/metrics":
        assert api.http.get(cheap).status_code == 200

    monkeypatch.setattr("service.api.heavy.routes._LONGEST_WAIT_SECONDS", 0.05)
    refused = api.http.get(f"{path}/summary")
    problem(refused, 503, "busy")
    assert int(refused.headers["Retry-After"]) > 0
    api.go.set()
    assert {each.getresponse().status for each in working} == {200}


def test_past_the_bound_a_request_is_refused_at_once(api, ask, monkeypatch):
    monkeypatch.setattr("service.api.heavy.semaphore._MOST_WAITING", 2)
    for number in range(5):
        ask(f"/jobs/{number}")
    eventually(lambda: waiting_for(api.app.state.pool._threads) == 2)
    problem(api.http.get("/jobs/late", timeout=20), 503, "busy")


def test_work_whose_caller_has_left_is_dropped(api, ask):
    threads = api.app.state.pool._threads
    working = [ask(f"/jobs/{number}") for number in range(3)]
    eventually(lambda: len(api.begun) == 3)
    left = ask("/jobs/left")
    eventually(lambda: waiting_for(threads))
    left.close()
    eventually(lambda: not waiting_for(threads))
    api.go.set()
    assert {each.getresponse().status for each in [*working, ask("/jobs/stayed")]} == {200}
    assert sorted(api.arrived) == ["0", "1", "2", "stayed"]


def test_one_callers_flood_leaves_room_for_others(api, ask):
    headers = new_owner(api.stack)[1]
    for _ in range(10):
        ask("/jobs/flood", headers)
    eventually(lambda: api.begun)
    ask("/jobs/other")
    eventually(lambda: "other" in api.begun)
    assert api.begun == ["flood", "other"]


def test_large_work_takes_turns_at_the_memory_and_small_work_passes(api, ask):
    large = [ask(f"/jobs/large?size={size}") for size in (BUDGET // 2 + 1, 10 * BUDGET)]
    eventually(lambda: waiting_for(api.app.state.pool._working))
    ask("/jobs/small")
    eventually(lambda: len(api.begun) == 2)
    assert sorted(api.begun) == ["large", "small"]
    api.go.set()
    assert {each.getresponse().status for each in large} == {200}


def test_an_answer_is_computed_once_until_its_experiment_changes(api, ask):
    path = api.stack.submit(TINY)
    route = f"/count/{id_of(path)}"
    with ThreadPoolExecutor(8) as callers:
        assert set(callers.map(lambda _: api.http.get(route).json(), range(16))) == {1}
    api.stack.http.post(f"{path}/cancel")
    assert [api.http.get(route).json() for _ in range(2)] == [2, 2]
    api.stack.http.delete(path)
    problem(api.http.get(route), 404, "experiment_not_found")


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
