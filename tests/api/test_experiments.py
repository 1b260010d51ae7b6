"""Submitting, listing, stopping and deleting."""

from datetime import datetime, timedelta

import pytest

from qreuse_core.analysis.records import ENGINE_VERSION
from tests.api.helpers import STUDY, TINY, id_of, make_fail, new_owner, problem, unique


def listed(stack, **query):
    return [item["id"] for item in stack.get("/v1/experiments", **query)["items"]]


def test_a_finished_experiment(service, study):
    experiment = service.get(study, wait=60)
    times = [experiment.pop(f"{event}_at") for event in ("created", "started", "finished")]
    times = [datetime.fromisoformat(time) for time in times]
    assert times == sorted(times)
    assert {time.utcoffset() for time in times} == {timedelta(0)}
    assert 0 <= experiment.pop("running_seconds") <= (times[2] - times[1]).total_seconds() + 0.01
    assert 0 <= experiment["progress"].pop("runs_reused") <= 16
    plain = {"caption": None, "unused_params": [], "repeats": None}
    assert experiment == {
        "id": id_of(study),
        "stalled": False,
        "name": STUDY["name"],
        "tags": ["study", "chain"],
        "owner": "local",
        "status": "succeeded",
        "progress": {"runs_done": 16, "runs_total": 16, "fraction": 1},
        "error": None,
        "engine_version": ENGINE_VERSION,
        "notes": [],
        "arms": [
            {"index": 0, "label": "UCB-H", "params": {"mdp.states": 3}, **plain},
            {"index": 1, "label": "UCB-H with reuse", "params": {"mdp.states": 3}, **plain},
            {"index": 2, "label": "UCB-H", "params": {"mdp.states": 4}, **plain},
            {"index": 3, "label": "UCB-H with reuse", "params": {"mdp.states": 4}, **plain},
        ],
    }


def test_a_queued_experiment_says_that_no_worker_is_alive(idle):
    answer = idle.http.post("/v1/experiments", json=TINY)
    experiment = answer.json()
    assert answer.status_code == 202
    assert idle.get(answer.headers["Location"], wait=0.05) == experiment
    assert (experiment["status"], experiment["owner"]) == ("queued", idle.owner)
    assert (experiment["started_at"], experiment["finished_at"]) == (None, None)
    assert "qreuse worker" in experiment["notes"][0]


def test_a_dry_run_stores_nothing(idle):
    spec = TINY | {"mdp": {"kind": "deep_sea", "size": 4}, "sweep": {"mdp.seed": [1, 2, 3]}}
    key = {"Idempotency-Key": "first"}
    answer = idle.http.post("/v1/experiments?dry_run=true", json=spec, headers=key)
    estimate = answer.json()
    assert (answer.status_code, answer.headers.get("Location")) == (200, None)
    assert (estimate["runs"], estimate["steps"]) == (3 * 2, 3 * 2 * 5 * 4)
    assert estimate["estimated_cpu_seconds"] > 0
    assert listed(idle, owner=idle.owner) == []

    experiment = idle.get(idle.submit(spec | {"name": "another"}, headers=key))
    assert estimate["arms"] == experiment["arms"]
    assert estimate["notes"] == experiment["notes"][:1]


def test_the_list_is_newest_first_and_its_filters_combine(idle):
    tag, (other, as_other) = f"{unique()} é%", new_owner(idle)
    first = id_of(idle.submit(TINY | {"tags": [tag, "b", tag]}))
    second = id_of(idle.submit(TINY))
    third = id_of(idle.submit(TINY | {"tags": ["a", tag]}, headers=as_other))
    idle.http.post(f"/v1/experiments/{first}/cancel")
    assert listed(idle, limit=3) == [third, second, first]
    assert listed(idle, tag=tag) == [third, first]
    assert listed(idle, tag=tag[:-1]) == []
    assert listed(idle, owner=idle.owner) == [second, first]
    assert listed(idle, owner=idle.owner, status="queued") == [second]
    assert listed(idle, owner=other, tag=tag, status="cancelled") == []

    experiment = idle.get(f"/v1/experiments/{third}")
    del experiment["arms"]
    page = idle.get("/v1/experiments", owner=other, limit=1)
    assert page == {"items": [experiment], "next_cursor": None, "workers": 0, "total": 1}


def test_an_experiment_is_found_by_its_shown_title_and_by_its_link(idle):
    unnamed, named = id_of(idle.submit(TINY | {"name": " "})), idle.submit(TINY | {"name": "a"})
    assert listed(idle, owner=idle.owner, q="experiment") == [unnamed]
    assert listed(idle, q=f"Experiment {unnamed}") == [unnamed]
    assert listed(idle, q=f"{idle.url}{named}/summary") == [id_of(named)]


def test_cancelling_and_resuming_are_repeatable(idle):
    path = idle.submit(TINY)
    for action, status in ("cancel", "cancelled"), ("resume", "queued"):
        first, second = (idle.http.post(f"{path}/{action}").json() for _ in range(2))
        assert first == second == idle.get(path)
        assert first["status"] == status
        assert (first["finished_at"] is None) == (status == "queued")


def test_a_failed_experiment_can_be_resumed_but_not_cancelled(idle):
    path = idle.submit(TINY)
    make_fail(idle, id_of(path))
    assert idle.get(path)["error"] == {"code": "run_failed", "detail": "out of memory"}
    problem(idle.http.post(f"{path}/cancel"), 409, "already_ended")
    resumed = idle.http.post(f"{path}/resume").json()
    assert (resumed["status"], resumed["error"]) == ("queued", None)


@pytest.mark.parametrize("action", ["cancel", "resume"])
def test_a_succeeded_experiment_stays_so(service, study, action):
    problem(service.http.post(f"{study}/{action}"), 409, "already_ended")
    assert service.get(study)["status"] == "succeeded"


def test_a_deleted_experiment_is_gone_from_every_route(service):
    tag = unique()
    path = service.run(TINY | {"tags": [tag], "keep_q": True})
    answer = service.http.delete(path)
    assert (answer.status_code, answer.content) == (204, b"")
    assert listed(service, tag=tag) == []
    routes = service.get("/openapi.json")["paths"]
    for route in [route for route in routes if "{id}" in route]:
        for method in routes[route]:
            address = route.format(id=id_of(path), arm=0, seed=0, what="table")
            answer = service.http.request(method, address)
            problem(answer, 404, "experiment_not_found")


def test_a_repeated_key_returns_the_same_experiment(idle):
    key = {"Idempotency-Key": "nightly 1"}
    path = idle.submit(TINY, headers=key)
    assert idle.submit(dict(reversed(TINY.items())), headers=key) == path
    for change in {"seeds": 3}, {"name": "another"}:
        answer = idle.http.post("/v1/experiments", json=TINY | change, headers=key)
        assert id_of(path) in problem(answer, 409, "idempotency_conflict")["detail"]
    assert listed(idle, owner=idle.owner) == [id_of(path)]


def test_a_key_belongs_to_its_owner_and_ends_with_its_experiment(idle):
    key = {"Idempotency-Key": "nightly 1"}
    path = idle.submit(TINY, headers=key)
    assert idle.submit(TINY, headers=key | new_owner(idle)[1]) != path
    idle.http.delete(path)
    assert idle.submit(TINY, headers=key) != path
