"""The client behind a proxy that loses and garbles answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from service.client import ApiError, Client, ClientError, QuotaError, UnavailableError
from tests.api.helpers import TINY, absent_server, id_of, problem, unique


class Proxy(BaseHTTPRequestHandler):
    """Passes each request on, and does to its answer the next of the server's `mishaps`."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.service.request(
            self.command, self.path, content=body, headers=dict(self.headers)
        )
        self.server.statuses.append(answer.status_code)
        match self.server.mishaps.pop(0) if self.server.mishaps else None:
            case "lose":
                pass
            case "cut":
                self.reply(answer.status_code, answer.content, missing=10)
            case (status, content):
                self.reply(status, content)
            case None:
                self.reply(answer.status_code, answer.content)

    def reply(self, status, content, missing=0):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) - missing])

    do_GET = do_POST = do_DELETE = relay  # noqa: N815


@pytest.fixture
def proxy(one_service):
    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.service, server.mishaps, server.statuses = one_service.http, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def client(proxy):
    with Client(f"http://127.0.0.1:{proxy.server_port}", retries=2) as client:
        yield client


def test_a_submission_whose_answers_are_lost_makes_one_experiment(one_service, proxy, client):
    tag = unique()
    proxy.mishaps += ["lose", (502, b"Bad gateway")]
    experiment = client.submit(TINY | {"tags": [tag]})
    assert proxy.statuses == [202, 202, 202]
    [stored] = one_service.get("/v1/experiments", tag=tag)["items"]
    assert stored["id"] == experiment.id
    assert client.submit(TINY | {"tags": [tag]}).id != experiment.id


def test_a_deletion_whose_answer_is_lost_succeeds(one_service, proxy, client):
    path = one_service.submit(TINY)
    proxy.mishaps.append("lose")
    client.delete(id_of(path))
    assert proxy.statuses == [204, 404]
    problem(one_service.http.get(path), 404, "experiment_not_found")


def test_a_download_that_breaks_off_starts_afresh(one_service, proxy, client, tmp_path):
    path = one_service.run(TINY)
    proxy.mishaps.append("cut")
    client.export(id_of(path), tmp_path / "regret.csv")
    assert proxy.statuses == [200, 200]
    assert (tmp_path / "regret.csv").read_bytes() == one_service.http.get(f"{path}/export").content


def test_retries_end(proxy, client):
    proxy.mishaps += [(503, b"")] * 4
    with pytest.raises(UnavailableError, match="503"):
        client.dry_run(TINY)
    assert len(proxy.statuses) == 3


FULL = {"title": "Too Many Requests", "status": 429, "code": "too_many", "detail": "at the limit"}


@pytest.mark.parametrize(
    ("status", "content", "error"),
    [
        (429, json.dumps(FULL).encode(), QuotaError),
        (500, b"<html>", ApiError),
        (200, b"<html>", ClientError),
    ],
)
def test_other_answers_are_typed_and_not_retried(proxy, client, status, content, error):
    proxy.mishaps.append((status, content))
    with pytest.raises(ClientError) as raised:
        client.dry_run(TINY)
    assert type(raised.value) is error
    assert len(proxy.statuses) == 1


def test_an_absent_server_is_named_without_its_password():
    with (
        absent_server() as url,
        Client(url.replace("//", "//lab-a:secret@"), retries=0) as client,
        pytest.raises(UnavailableError, match=f"no answer from {url}"),
    ):
        client.get("any")
