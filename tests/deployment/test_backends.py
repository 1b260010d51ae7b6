"""Databases and brokers as others have set them up: the service works, or says why it cannot."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import psycopg
import pytest
from sqlalchemy import text

import qreuse_core
from service.client import Client
from service.errors import SetupError, UnavailableError
from service.queue.broker import Broker
from service.runtime.settings import Settings
from service.runtime.startup import open_backends
from service.store.database import Database
from tests.api.helpers import STUDY, absent_server, unique
from tests.conftest import PAPER, require
from tests.deployment.fronts import pgbouncer
from tests.stack import Postgres, Redis, Stack, free_port

PASSWORD = "s3cret;and-more"


@pytest.fixture(scope="module")
def tls_redis(tmp_path_factory):
    """Its URL, and the certificate that it signed itself."""
    require("openssl", "redis-server")
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    key, certificate = str(folder / "key.pem"), str(folder / "certificate.pem")
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=redis"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    redis = Redis()
    redis.stop()
    redis.options = ["--tls-port", str(port), "--tls-auth-clients", "no", "--requirepass", PASSWORD]
    redis.options += ["--tls-key-file", key, "--tls-cert-file", certificate]
    redis.start()
    yield f"rediss://:{PASSWORD}@127.0.0.1:{port}/0", certificate
    redis.stop()


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


def test_a_pooler_rounded_floats_and_a_tls_broker_change_no_bit(postgres, tls_redis, tmp_path):
    direct, (broker, certificate) = postgres.new_database(), tls_redis
    administer(direct, f"ALTER DATABASE {direct.rpartition('/')[2]} SET extra_float_digits = 0")
    with (
        pgbouncer(direct) as pooled,
        absent_server() as nowhere,
        Stack(
            tmp_path, database_url=pooled, broker_url=f"{broker}?ssl_ca_certs={certificate}"
        ) as stack,
    ):
        stack.fork_service(CELERY_BROKER_URL=nowhere.replace("http", "redis"))
        expected = qreuse_core.run(STUDY)

        def run_and_compare(_):
            with Client(stack.url, retries=0) as client:
                experiment = client.run(STUDY, fresh=True)
                assert client.summary(experiment).arms == expected.summary().arms
                assert client.regret(experiment, 3).tobytes() == expected.regret(3).tobytes()

        with ThreadPoolExecutor(6) as callers:
            list(callers.map(run_and_compare, range(12)))
        assert stack.get("/readyz") == {"database": True, "broker": True, "workers": 1}
        for word in "WARNING", "ERROR", *PASSWORD.split(";"):
            assert word not in stack.log()


def test_a_brokers_certificate_must_be_trusted_and_bear_its_name(tls_redis):
    url, certificate = tls_redis
    trusted = f"{url}?ssl_ca_certs={certificate}"
    for accepted in trusted, f"{url}?ssl_cert_reqs=none":
        Broker(Settings(broker_url=accepted)).check()
    for refused in url, trusted.replace("127.0.0.1", "localhost"):
        with pytest.raises(UnavailableError, match="certificate is not trusted"):
            Broker(Settings(broker_url=refused)).check()


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
@pytest.mark.parametrize("migrate", [False, True])
def test_an_encoding_that_cannot_hold_every_name_stops_the_start(
    postgres, tmp_path, encoding, migrate
):
    other, name = postgres.new_database(), f"odd_{unique()}"
    administer(other, f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    settings = Settings(data_dir=tmp_path, database_url=f"{other.rpartition('/')[0]}/{name}")
    with pytest.raises(SetupError, match=f"encoding is {encoding}.*createdb --encoding UTF8"):
        open_backends(settings, migrate=migrate)


def test_an_old_sqlite_stops_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match=r"needs 3\.35 or later"):
        open_backends(Settings(data_dir=tmp_path, database_url=None), migrate=True)


@contextmanager
def frozen(server):
    parent = psutil.Process(server.process.pid)
    parent.suspend()
    family = [parent, *parent.children()]
    try:
        for process in family:
            process.suspend()
        yield
    finally:
        for process in family:
            process.resume()


def test_a_frozen_postgres_is_given_up_on_and_used_again_once_it_thaws(monkeypatch):
    require("initdb", "postgres")
    with closing(Postgres()) as server:
        database = Database(Settings(database_url=server.new_database()))

        def ask(connection):
            return connection.scalar(text("SELECT 1"))

        def freeze_inside_a_transaction():
            with database.read() as connection, frozen(server):
                connection.connection.driver_connection.timeout_seconds = 0.2
                ask(connection)

        with pytest.raises(UnavailableError) as raised:
            freeze_inside_a_transaction()
        assert "silent for 0.2 s" in str(raised.value.__cause__)

        with database.read() as connection:
            assert ask(connection) == 1
        # The pool's connection fails its ping, and then a new one gets no greeting.
        with monkeypatch.context() as patch, frozen(server):
            patch.setattr("service.store.postgres._PING_SECONDS", 0.2)
            with pytest.raises(UnavailableError), database.read():
                pass

        with database.read() as connection:
            assert ask(connection) == 1
        database.engine.dispose()


def test_the_options_in_the_urls_are_obeyed(postgres, tmp_path):
    with Stack(tmp_path, postgres) as stack:
        url = stack.redis.url.removesuffix("/0") + "?db=1&socket_timeout=5"
        database = stack.env["QREUSE_DATABASE_URL"] + "?connect_timeout=30"
        stack.fork_service(1, QREUSE_BROKER_URL=url, QREUSE_DATABASE_URL=database)
        stack.run(PAPER)
        assert list(stack.redis.client.info("keyspace")) == ["db1"]
        with Database(Settings(database_url=database)).read() as connection:
            assert "connect_timeout=30" in connection.connection.driver_connection.info.dsn
