"""Tokens, owners, and keeping web pages away from a service without tokens."""

import hashlib
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from typer.testing import CliRunner

from service.api.origins import needs_token
from service.cli import app
from service.client import AuthError, Client
from service.store import tokens
from tests.api.helpers import TINY, id_of, new_owner, problem, unique


def test_every_v1_route_needs_a_token(idle):
    public_id, routes = id_of(idle.submit(TINY)), idle.get("/openapi.json")["paths"]
    del idle.http.headers["Authorization"]
    for route in [route for route in routes if route.startswith("/v1")]:
        for method in routes[route]:
            answer = idle.http.request(
                method, route.format(id=public_id, arm=0, seed=0, what="table")
            )
            problem(answer, 401, "token_required")
            assert answer.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("header", "code"),
    [
        (b"Bearer qr_unknown", "token_invalid"),
        (b"Bearer \xff", "token_invalid"),
        (b"Bearer", "token_required"),
        (b"Basic YTpi", "token_required"),
    ],
)
def test_a_wrong_token(idle, header, code):
    problem(idle.http.get("/v1/experiments", headers={"Authorization": header}), 401, code)


def test_the_401_comes_before_the_body_is_read(idle):
    with closing(HTTPConnection(idle.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/v1/experiments", headers={"Content-Length": "1000"})
        assert connection.getresponse().status == 401


def test_a_token_is_neither_stored_nor_logged_and_ends_when_revoked(idle):
    token = idle.http.headers["Authorization"].removeprefix("Bearer ")
    path = idle.submit(TINY)
    stored = str(idle.sql("SELECT * FROM tokens"))
    assert hashlib.sha256(token.encode()).hexdigest() in stored
    assert token not in stored + idle.log()
    with idle.database.write() as connection:
        tokens.revoke(connection, idle.owner)
    problem(idle.http.get(path), 401, "token_invalid")
    assert idle.http.get(path, headers=new_owner(idle)[1]).json()["owner"] == idle.owner


def test_everyone_reads_and_only_the_owner_or_an_admin_changes(idle):
    path = idle.submit(TINY)
    (_, other), (_, admin) = new_owner(idle), new_owner(idle, admin=True)
    for route in "", "/spec", "/summary", "/export":
        assert idle.http.get(path + route, headers=other).status_code == 200
    for method, route, status in [
        ("POST", "/cancel", 200),
        ("POST", "/resume", 200),
        ("DELETE", "", 204),
    ]:
        before = idle.get(path)
        problem(idle.http.request(method, path + route, headers=other), 403, "not_owner")
        assert idle.get(path) == before
        assert idle.http.request(method, path + route, headers=admin).status_code == status


@pytest.mark.parametrize(
    ("address", "by_default"),
    [("127.0.0.1", False), ("::1", False), ("0.0.0.0", True), ("::", True), ("192.0.2.1", True)],
)
def test_off_loopback_tokens_are_on_by_default(address, by_default):
    assert needs_token(None, address) is by_default
    assert needs_token("token", address)
    assert not needs_token("none", address)


def test_with_a_token_a_request_may_come_by_any_name_and_from_any_page(idle):
    names = {"Host": "qreuse.example", "Origin": "https://notebook.example"}
    assert idle.get(idle.submit(TINY, headers=names))["owner"] == idle.owner


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example"}, "foreign_host"),
        ({"Host": "localhost.rebound.example:8000"}, "foreign_host"),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, "foreign_host"),
        ({"Origin": "https://page.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
        ({"X-Forwarded-For": "192.0.2.1"}, "proxied"),
        ({"Forwarded": "for=192.0.2.1"}, "proxied"),
        ({"Via": "1.1 gateway"}, "proxied"),
    ],
)
def test_without_tokens_a_foreign_page_gets_nowhere(one_service, headers, code):
    tag, http = unique(), one_service.http
    problem(http.post("/v1/experiments", json=TINY | {"tags": [tag]}, headers=headers), 403, code)
    problem(http.get("/v1/experiments", headers=headers), 403, code)
    assert one_service.get("/v1/experiments", tag=tag)["items"] == []


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "[::1]"])
def test_the_services_own_pages_are_let_in(one_service, name):
    host = f"{name}:{httpx.URL(one_service.url).port}"
    headers = {"Host": host, "Origin": f"http://{host}"}
    answer = one_service.http.post("/v1/experiments?dry_run=true", json=TINY, headers=headers)
    assert answer.status_code == 200


def test_the_python_client_sends_its_token(idle, monkeypatch):
    monkeypatch.setenv("QREUSE_TOKEN", idle.http.headers["Authorization"].split()[1] + "\n")
    with Client(idle.url) as client:
        experiment = client.submit(TINY)
    assert experiment.owner == idle.owner
    others = new_owner(idle)[1]["Authorization"].split()[1]
    for token, code in (others, "not_owner"), ("qr_unknown", "token_invalid"):
        with Client(idle.url, token) as client, pytest.raises(AuthError) as refusal:
            client.cancel(experiment)
        assert refusal.value.code == code


def test_a_command_says_where_its_token_goes(idle):
    env = {"QREUSE_URL": idle.url, "QREUSE_TOKEN": None}
    refused = CliRunner().invoke(app, ["list"], env=env)
    assert refused.exit_code == 2
    assert "QREUSE_TOKEN" in refused.stderr
    env["QREUSE_TOKEN"] = idle.http.headers["Authorization"].split()[1]
    assert CliRunner().invoke(app, ["list"], env=env).exit_code == 0
