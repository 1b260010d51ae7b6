"""Bad input gets a 4xx that names the field, and stores nothing."""

import json

import pytest

from tests.api.helpers import CHAIN, TINY, problem


def spec_with(**texts):
    """The JSON of a valid spec, with some fields given as raw text."""
    fields = {name: json.dumps(value) for name, value in TINY.items()} | texts
    return "{" + ", ".join(f'"{name}": {text}' for name, text in fields.items()) + "}"


def ucb_h(fields):
    return spec_with(algorithms=f'[{{"kind": "ucb_h", {fields}}}]')


def nested(depth):
    return "[" * depth + "]" * depth


BODIES = {
    "NaN": (ucb_h('"c": NaN'), "/algorithms/0/c"),
    "1e999": (ucb_h('"c": 1e999'), "/algorithms/0/c"),
    "-Infinity": (spec_with(episodes="-Infinity"), "/episodes"),
    "10^400": (ucb_h(f'"c": {10**400}'), "/algorithms/0/c"),
    "2^64 episodes": (spec_with(episodes=2**64), "/episodes"),
    "2^64 as a seed": (spec_with(seeds=[1, 2**64]), "/seeds/1"),
    "5000 digits": (spec_with(seeds="9" * 5000), ""),
    "a number as text": (ucb_h('"c": "0.1"'), "/algorithms/0/c"),
    "a flag as a number": (spec_with(seeds="true"), "/seeds"),
    "NUL": (spec_with(name=r'"a\u0000"'), "/name"),
    "NUL in a label": (ucb_h(r'"label": "\u0000"'), "/algorithms/0/label"),
    "NUL in a key": (ucb_h(r'"\u0000": 1'), "/algorithms/0/\0"),
    "surrogate": (spec_with(tags=r'["a", "\ud800"]'), "/tags/1"),
    "surrogate in a key": (ucb_h(r'"\ud800": 1'), "/algorithms/0"),
    "surrogate as a kind": (spec_with(mdp=r'{"kind": "\udc00"}'), "/mdp/kind"),
    "a misspelt field": (spec_with(episode=5), "/episode"),
    "a missing field": (spec_with(mdp='{"kind": "chain"}'), "/mdp/horizon"),
    "a cell out of range": (
        spec_with(algorithms='[{"kind": "max_optimal", "cell": {"state": 3}}]'),
        "/algorithms/0/cell/state",
    ),
    "a repeated key": (ucb_h('"c": 1, "c": 2'), "/algorithms/0/c"),
    "a repeated key in a repeated key": ('{"a": {"b": 1, "b": 1}, "a": 1}', "/a"),
    "a repeated surrogate": (ucb_h(r'"\ud800": 1, "\ud800": 1'), "/algorithms/0/?"),
    "nested 300 deep": (spec_with(sweep=f'{{"episodes": {nested(300)}}}'), "/sweep/episodes/0"),
    "nested without end": (spec_with(name=nested(100_000)), ""),
    "swept NaN": (spec_with(sweep='{"mdp.slip": [0, NaN]}'), "/sweep/mdp.slip/1"),
    "swept 2^64": (spec_with(sweep=f'[{{"episodes": [{2**64}]}}]'), "/sweep/0/episodes/0"),
    "swept surrogate": (spec_with(sweep=r'{"mdp.start": [{"\ud800": 1}]}'), "/sweep/mdp.start/0"),
    "surrogate in a path": (spec_with(sweep=r'{"\ud800": [1]}'), "/sweep"),
    "an empty axis": (spec_with(sweep="[{}]"), "/sweep/0"),
    "no body": ("", ""),
    "cut short": (spec_with()[:-1], ""),
    "no object": ("[]", ""),
    "UTF-16": (spec_with().encode("utf-16"), ""),
} | {
    f"the path {path!r}": (spec_with(sweep=json.dumps({path: [1]})), f"/sweep/{path}")
    for path in ["", "mdp", "mdp.", "mdp.\0", "mdp.__class__", "seeds", "algorithms.².c"]
    + [f"algorithms.{number}.c" for number in (-1, 1, 2**64)]
}


@pytest.mark.parametrize(("body", "pointer"), BODIES.values(), ids=BODIES)
def test_a_bad_body(idle, body, pointer):
    refusal = problem(idle.http.post("/v1/experiments", content=body), 422, "invalid_body")
    assert [error["pointer"] for error in refusal["errors"]] == [pointer]
    assert refusal["errors"][0]["detail"]
    assert idle.get("/v1/experiments", owner=idle.owner)["items"] == []


def test_every_fault_is_named_at_once(one_service):
    spec = TINY | {"mdp": CHAIN | {"slip": 2}, "episodes": 0, "regret": "none"}
    errors = one_service.http.post("/v1/experiments", json=spec).json()["errors"]
    assert [error["pointer"] for error in errors] == ["/mdp/slip", "/episodes", "/regret"]


def test_malformed_json_gets_its_line(one_service):
    answer = one_service.http.post("/v1/experiments", content='{\n  "seeds": 5,\n  episodes: 1}')
    assert "line 3, column 3" in problem(answer, 422, "invalid_body")["detail"]


def test_a_byte_order_mark_and_curls_default_media_type_do_no_harm(one_service):
    answer = one_service.http.post(
        "/v1/experiments?dry_run=true",
        content=spec_with().encode("utf-8-sig"),
        headers={"Content-Type": "application/x-www-form-urlencoded"},
    )
    assert answer.json()["runs"] == 2


@pytest.mark.parametrize(
    ("address", "parameter"),
    [
        ("/v1/experiments?limit=0", "limit"),
        (f"/v1/experiments?cursor={2**64}", "cursor"),
        ("/v1/experiments?cursor=1%0A", "cursor"),
        ("/v1/experiments?status=done", "status"),
        ("/v1/experiments?tag=%00", "tag"),
        ("/v1/experiments?owner=a%00", "owner"),
        ("{}?wiat=1", "wiat"),
        ("{}?wait=61", "wait"),
        ("{}?wait=nan", "wait"),
        ("{}/summary?level=1", "level"),
        ("{}/summary?level=nan", "level"),
        ("{}/summary?threshold=1e999", "threshold"),
        ("{}/curves?points=1001", "points"),
        ("{}/curves?arm=-1", "arm"),
        (f"{{}}/export?arm={2**64}", "arm"),
        ("{}/export?format=xlsx", "format"),
        ("{}/plot?metric=%ED%A0%80", "metric"),
        ("{}/comparison?baseline=2", "baseline"),
        ("{}/arms/-1/runs", "arm"),
        (f"{{}}/arms/0/runs/{2**64}", "seed"),
        ("{}/arms/0/runs/7?from_episode=1204", "from_episode"),
        ("{}/arms/0/runs/7?from_episode=5&to_episode=4", "from_episode"),
    ],
)
def test_a_bad_parameter(service, study, address, parameter):
    [error] = problem(service.http.get(address.format(study)), 422, "invalid_parameter")["errors"]
    assert error["parameter"] == parameter
    assert error["detail"].startswith(f"{parameter}: ")


@pytest.mark.parametrize("text", ["%00", "%ED%A0%80", "%FF", "a%27", "é", "9" * 3000])
def test_odd_text_in_an_address_finds_nothing(service, text):
    problem(service.http.get(f"/v1/experiments/{text}"), 404, "experiment_not_found")
    assert service.http.get("/v1/experiments?tag=%ED%A0%80").json()["items"] == []
    problem(service.http.get(f"/v1/experiments?{text}=1"), 422, "invalid_parameter")


@pytest.mark.parametrize("key", [b"", b"k" * 256, b"\xff"])
def test_a_bad_idempotency_key(one_service, key):
    answer = one_service.http.post("/v1/experiments", json=TINY, headers={"Idempotency-Key": key})
    [error] = problem(answer, 422, "invalid_parameter")["errors"]
    assert error["parameter"] == "Idempotency-Key"
