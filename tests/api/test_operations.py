"""Health, metrics, and the pages beside the API."""

import re

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.helpers import TINY, problem, unique
from tests.stack import eventually


def metrics(stack):
    families = text_string_to_metric_families(stack.http.get("/metrics").text)
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


def test_readiness_counts_the_workers(service):
    eventually(lambda: service.get("/readyz")["workers"])
    assert service.get("/readyz") == {"database": True, "broker": True, "workers": 1}
    assert metrics(service)["qreuse_worker_slots",] == 2


def test_probes_and_pages_need_no_token(idle):
    with httpx.Client(base_url=idle.url, timeout=120, trust_env=False) as anyone:
        assert anyone.get("/healthz").json() == {"status": "ok"}
        assert anyone.get("/readyz").json()["workers"] == 0
        for page in "/metrics", "/docs", "/openapi.json", "/":
            assert anyone.get(page).status_code == 200


def test_metrics_follow_the_queue_and_hold_no_callers_text(idle):
    idle.submit(TINY)
    before, stray = metrics(idle), unique()
    idle.submit(TINY)
    idle.http.get(f"/{stray}")
    idle.http.get(f"/v1/experiments/{stray}")
    after = metrics(idle)
    for series in [
        ("qreuse_experiments", "queued"),
        ("qreuse_shards_waiting",),
        ("qreuse_request_seconds_count", "202", "POST", "submit_experiment"),
    ]:
        assert after[series] == before[series] + 1
    assert stray not in str(after)


def test_the_reference_loads_only_from_the_service(one_service):
    assets = re.findall(r'(?:src|href)="([^"]+)"', one_service.http.get("/docs").text)
    assert assets
    for asset in assets:
        assert re.match(r"/\w", asset)
        assert one_service.http.get(asset).status_code == 200


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/experiments", {"GET", "POST"}),
        ("/v1/experiments/1", {"GET", "DELETE"}),
        ("/v1/experiments/1/cancel", {"POST"}),
        ("/dashboard/index.html", {"GET", "HEAD"}),
    ],
)
def test_a_405_names_every_allowed_method(one_service, path, allowed):
    answer = one_service.http.put(path)
    problem(answer, 405, "method_not_allowed")
    assert set(answer.headers["Allow"].split(", ")) == allowed


@pytest.mark.parametrize("path", ["/v2/experiments", "/dashboard/%00", "/dashboard/" + "a" * 300])
def test_an_unknown_route_is_a_problem_too(one_service, path):
    problem(one_service.http.get(path), 404, "not_found")
