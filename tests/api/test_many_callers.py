"""Many callers at once, and many experiments."""

import json
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from service.store import experiments, tables
from tests.api.helpers import TINY, id_of, submitted, unique


def all_at_once(count, action):
    barrier = threading.Barrier(count)

    def act(_):
        barrier.wait(60)
        return action()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


def test_one_key_sent_32_times_at_once_makes_one_experiment(idle):
    paths = all_at_once(32, lambda: idle.submit(TINY, headers={"Idempotency-Key": "once"}))
    [only] = idle.get("/v1/experiments", owner=idle.owner)["items"]
    assert {id_of(path) for path in paths} == {only["id"]}


def test_32_clients_submit_on_sqlite_during_a_large_read(one_service):
    reading, done = threading.Event(), threading.Event()

    def keep_reading(path):
        while not done.is_set():
            lines = 0
            with one_service.http.stream("GET", f"{path}/export") as answer:
                for piece in answer.iter_bytes():
                    reading.set()
                    lines += piece.count(b"\n")
            assert lines == 1 + 2 * 10**6

    with submitted(one_service, TINY | {"episodes": 10**6}) as large, ThreadPoolExecutor() as pool:
        one_service.ended(large)
        reader = pool.submit(keep_reading, large)
        try:
            assert reading.wait(120)
            paths = all_at_once(32, lambda: one_service.submit(TINY))
        finally:
            done.set()
        reader.result()
    assert len(set(paths)) == 32
    assert {one_service.ended(path)["status"] for path in paths} == {"succeeded"}


def test_1001_experiments_page_through_exactly_once_while_more_arrive(idle):
    # The other 1,000 are copies of one row, down to its time, which is quicker and harder.
    made = [idle.http.post(f"{idle.submit(TINY)}/cancel").json()["id"]]
    made += [unique()[:16] for _ in range(1000)]
    with idle.database.write() as connection:
        row = experiments.find(connection, made[0])._asdict()
        del row["pk"]
        connection.execute(tables.experiments.insert(), [row | {"id": each} for each in made[1:]])

    seen, query = [], {"owner": idle.owner, "limit": 143}
    while query.get("cursor", "") is not None:
        page = idle.get("/v1/experiments", **query)
        assert len(page["items"]) == 143
        seen += [item["id"] for item in page["items"]]
        query["cursor"] = page["next_cursor"]
        idle.submit(TINY)
    assert seen == made[::-1]


def test_200_open_waits_block_no_other_route(idle):
    path, address = idle.submit(TINY), idle.url.removeprefix("http://")
    token = {"Authorization": idle.http.headers["Authorization"]}
    with ExitStack() as cleanup:
        waits = [
            cleanup.enter_context(closing(HTTPConnection(address, timeout=120))) for _ in range(200)
        ]
        answered = select.poll()
        for wait in waits:
            wait.request("GET", f"{path}?wait=60", headers=token)
            answered.register(wait.sock, select.POLLIN)

        assert idle.get(f"{idle.submit(TINY)}/summary")["status"] == "queued"
        assert idle.get(path, wait=0.1)["status"] == "queued"
        assert idle.get("/readyz")["database"]
        assert answered.poll(0) == []

        idle.http.post(f"{path}/cancel")
        assert {json.load(wait.getresponse())["status"] for wait in waits} == {"cancelled"}
