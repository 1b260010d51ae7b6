"""Over a limit, the answer names it and a way out."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.api.conftest import LOW_LIMITS
from tests.api.helpers import CHAIN, TINY, new_owner, problem

MOST_BYTES = LOW_LIMITS["body_bytes"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("route", ["experiments", "mdps/solve", "mdps/import?horizon=1"])
def test_a_body_above_the_limit(limited, route, chunked):
    body = b" " * (MOST_BYTES + 1)
    content = iter([body[:100], body[100:]]) if chunked else body
    refusal = problem(limited.http.post(f"/v1/{route}", content=content), 413, "body_too_large")
    assert "`body_bytes` of 20,000" in refusal["detail"]


def test_a_body_at_the_limit(limited):
    body = json.dumps(TINY).ljust(MOST_BYTES)
    assert limited.http.post("/v1/experiments?dry_run=true", content=body).status_code == 200


def test_a_sender_of_33_mib_reads_the_413(one_service):
    answer = one_service.http.post("/v1/experiments", content=bytes(33 * 2**20))
    problem(answer, 413, "body_too_large")


def test_a_sender_that_closes_may_finish_sending_as_a_proxy_must(one_service):
    with closing(HTTPConnection(one_service.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/v1/experiments", bytes(40 * 2**20), {"Connection": "close"})
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(
    ("change", "pointer", "limit"),
    [
        ({"mdp": CHAIN | {"horizon": 1001}}, "/mdp/horizon", "horizon"),
        ({"mdp": CHAIN | {"states": 2**31 - 1}}, "/mdp", "cells"),
        ({"episodes": 10**7 + 1}, "/episodes", "episodes"),
        ({"seeds": 2**31 - 1}, "/seeds", "seeds"),
        ({"sweep": {"episodes": [1] * 999, "mdp.states": [3] * 999}}, "/sweep", "arms"),
        ({"seeds": 10_000, "episodes": 10**6}, "/seeds", "stored_bytes"),
    ],
)
def test_the_default_limits_on_a_spec(one_service, change, pointer, limit):
    answer = one_service.http.post("/v1/experiments", json=TINY | change)
    [error] = problem(answer, 422, "invalid_body")["errors"]
    assert error["pointer"] == pointer
    assert f"the limit `{limit}`" in error["detail"]


def test_a_large_answer_has_a_way_out(limited):
    path = limited.run(TINY | {"mdp": CHAIN | {"states": 51}, "episodes": 601, "keep_q": True})
    for route, way_out in [
        ("arms/0/runs/0", "range of episodes"),
        ("curves", "fewer points"),
        ("arms/0/runs/0/q", "library"),
    ]:
        detail = problem(limited.http.get(f"{path}/{route}"), 422, "invalid_parameter")["detail"]
        assert "`answer_numbers` of 600" in detail
        assert way_out in detail
    assert len(limited.get(f"{path}/arms/0/runs/0", from_episode=2)["regret"]) == 600
    assert len(limited.get(f"{path}/curves", points=85)["arms"][0]["episodes"]) == 85
    assert len(limited.http.get(f"{path}/export").text.splitlines()) == 1 + 2 * 601


def test_solving_and_importing_limit_their_answers(limited):
    answer = limited.http.post("/v1/mdps/solve", json=CHAIN | {"states": 100})
    assert "`answer_numbers`" in problem(answer, 422, "invalid_body")["detail"]
    answer = limited.http.post("/v1/tables/import", content="0.5,0.5\n" * 301)
    assert "more than 600 values" in problem(answer, 422, "invalid_body")["detail"]
    rows = "state,action,next_state,probability\n" + "".join(f"{n},0,0,1\n" for n in range(101))
    assert len(limited.http.post("/v1/mdps/import?horizon=1", content=rows).json()["rows"]) == 101
    answer = limited.http.post("/v1/mdps/import?horizon=1", content=f"{rows}99999999,0,0,1")
    assert "`cells`" in problem(answer, 422, "invalid_body")["detail"]


def test_an_owner_may_have_100_unfinished_experiments(idle):
    paths = [idle.submit(TINY, headers={"Idempotency-Key": str(n)}) for n in range(100)]
    answer = idle.http.post("/v1/experiments", json=TINY)
    assert "`unfinished_experiments`" in problem(answer, 429, "too_many_experiments")["detail"]
    assert int(answer.headers["Retry-After"]) > 0
    assert idle.submit(TINY, headers={"Idempotency-Key": "99"}) == paths[99]
    assert idle.submit(TINY, headers=new_owner(idle)[1]) not in paths

    idle.http.post(f"{paths[0]}/cancel")
    assert idle.submit(TINY) not in paths
    problem(idle.http.post(f"{paths[0]}/resume"), 429, "too_many_experiments")


def test_a_plot_of_too_many_panels_is_refused_but_the_bundle_is_not(one_service):
    sweep = {"algorithms.0.c": [number / 200 for number in range(130)]}
    path = one_service.run(TINY | {"algorithms": [{"kind": "ucb_h"}], "seeds": 1, "sweep": sweep})
    refusal = problem(one_service.http.get(f"{path}/plot"), 422, "invalid_parameter")
    assert "`plot_panels`" in refusal["detail"]
    assert one_service.http.get(f"{path}/plot?arm=0&arm=129").is_success
    assert one_service.http.get(f"{path}/export?format=zip").is_success
