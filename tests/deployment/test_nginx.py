"""Behind nginx and under a path: with the manual's block, and with nginx's defaults."""

import json
import re

import httpx
import pytest
from typer.testing import CliRunner

from service.cli import app
from service.client import Client, InvalidRequestError, UnavailableError
from service.models import END_MARK
from tests.api.helpers import TINY, id_of, new_owner, problem
from tests.deployment.fronts import MANUAL, nginx
from tests.stack import Stack, eventually

# HTTP/1.0, and the path stripped. With no file to spool to, nginx keeps pace with its reader.
DEFAULTS = "location /qreuse/ { proxy_pass http://127.0.0.1:8000/; proxy_max_temp_file_size 0; }"
# Its CSV is several times what the sockets on the way can hold.
LARGE = TINY | {"algorithms": [{"kind": "ucb_h", "label": "x" * 60}], "episodes": 400_000}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("nginx"), auth="token", root_path="/qreuse") as stack:
        stack.fork_service(workers=1)
        stack.http.headers.update(new_owner(stack)[1])
        stack.token = stack.http.headers["Authorization"].split()[1]
        yield stack


def proxied(stack, block):
    with nginx(block.replace("http://127.0.0.1:8000", stack.url)) as url:
        options = {"headers": stack.http.headers, "timeout": 120, "trust_env": False}
        with httpx.Client(base_url=f"{url}/qreuse", **options) as http:
            yield http


@pytest.fixture(scope="module")
def manual(stack):
    yield from proxied(stack, MANUAL)


@pytest.fixture(scope="module")
def defaults(stack):
    yield from proxied(stack, DEFAULTS)


@pytest.fixture(params=["manual", "defaults"])
def http(request):
    return request.getfixturevalue(request.param)


def client_of(stack, http):
    return Client(str(http.base_url), stack.token, retries=0)


def followed(http, answer, address):
    reached = http.get(answer.url.join(address), follow_redirects=True)
    assert reached.status_code == 200, address
    return reached


def test_addresses_lead_back_through_the_proxy(http):
    submitted = http.post("/v1/experiments", json=TINY)
    experiment = followed(http, submitted, submitted.headers["Location"])
    assert experiment.json()["id"] == submitted.json()["id"]
    assert followed(http, submitted, "/qreuse/v1/experiments/").json()["items"]

    for page in followed(http, submitted, "/qreuse"), http.get("/docs"):
        addresses = re.findall(r"""(?:src=|href=|url: )["']([^"'#]+)""", page.text)
        assert len(addresses) > 2
        for address in addresses:
            followed(http, page, address)
    assert http.get("/openapi.json").json()["servers"] == [{"url": "/qreuse"}]


@pytest.mark.parametrize("file_format", ["csv", "parquet", "npz"])
def test_a_whole_download_is_the_same_for_every_caller(stack, http, tmp_path, file_format):
    route, file = f"/export?format={file_format}", tmp_path / f"saved.{file_format}"
    with client_of(stack, http) as client:
        experiment = client.run(TINY)
        client.export(experiment, file)
    path = f"/v1/experiments/{experiment.id}{route}"
    assert file.read_bytes() == http.get(path).content == stack.http.get(path).content


@pytest.fixture
def doomed(stack, monkeypatch):
    """An experiment that is deleted once its download has begun."""
    path, seen, receive = stack.run(LARGE), len(stack.log()), httpx.Response.iter_raw

    def receive_and_delete(response, *arguments):
        if response.is_success and response.url.path.endswith("/export"):
            assert stack.http.delete(path).status_code == 204
            eventually(
                lambda: not stack.sql("SELECT 1 FROM experiments WHERE id = :id", id=id_of(path))
            )
        return receive(response, *arguments)

    monkeypatch.setattr(httpx.Response, "iter_raw", receive_and_delete)
    yield id_of(path)
    assert "was cut short" in stack.log()[seen:]
    assert "Traceback" not in stack.log()[seen:]


def test_a_cut_download_fails_in_the_client(stack, defaults, doomed, tmp_path):
    with client_of(stack, defaults) as client, pytest.raises(UnavailableError, match="cut short"):
        client.export(doomed, tmp_path / "cut.csv")
    assert not any(tmp_path.iterdir())


def test_a_cut_download_fails_on_the_command_line(stack, defaults, doomed, tmp_path):
    env = {"QREUSE_URL": str(defaults.base_url), "QREUSE_TOKEN": stack.token}
    ended = CliRunner().invoke(app, ["export", doomed, str(tmp_path / "cut.csv")], env=env)
    assert (ended.exit_code, ended.stderr[:6]) == (2, "error:")
    assert not any(tmp_path.iterdir())


def test_a_cut_download_fails_for_a_caller_that_knows_only_http(http, doomed):
    assert END_MARK not in http.headers
    with pytest.raises(httpx.RemoteProtocolError, match="without sending complete message body"):
        http.get(f"/v1/experiments/{doomed}/export")


def test_the_manuals_block_leaves_the_bodys_limit_to_the_service(manual):
    route = "/v1/experiments?dry_run=true"
    assert manual.post(route, content=json.dumps(TINY).ljust(2**25)).status_code == 200
    problem(manual.post(route, content=bytes(2**25 + 1)), 413, "body_too_large")


def test_nginxs_own_limit_on_a_body_is_explained(stack, defaults):
    with (
        client_of(stack, defaults) as client,
        pytest.raises(InvalidRequestError, match="client_max_body_size"),
    ):
        client.dry_run(TINY | {"seeds": list(range(200_000))})
