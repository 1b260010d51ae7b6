"""The database, the broker, the disk or the API goes away, and comes back."""

import signal
from contextlib import contextmanager, suppress

import psutil
import pytest

from service.store import tokens
from tests.conftest import require
from tests.queue.rig import SHORT_LEASE, Rig, id_of, small, worker_of
from tests.stack import Postgres, eventually, stop_process

DATABASE_PASSWORD, BROKER_PASSWORD = "database-s3cret", "broker-s3cret"


class Shared(Rig):
    """As a team runs it: tokens, passwords in both URLs, and a worker apart from the API."""

    def begin(self):
        self.redis.stop()
        self.redis.options = ["--requirepass", BROKER_PASSWORD]
        self.redis.start()
        self.redis.client.connection_pool.connection_kwargs["password"] = BROKER_PASSWORD
        database = self.env["QREUSE_DATABASE_URL"]
        self.env |= SHORT_LEASE | {
            "QREUSE_DATABASE_URL": database.replace("@", f":{DATABASE_PASSWORD}@"),
            "QREUSE_BROKER_URL": self.redis.url.replace("//", f"//:{BROKER_PASSWORD}@"),
        }
        self.api = self.serve(workers=0, forked=True)
        with self.database.write() as connection:
            self.token = tokens.create(connection, tokens.Holder("lab-a", admin=False))
        self.sign_in()
        self.its_worker = self.worker(forked=True)

    def sign_in(self):
        self.http.headers["Authorization"] = f"Bearer {self.token}"


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    require("initdb", "postgres", "redis-server")
    postgres, folder = Postgres(), tmp_path_factory.mktemp("outages")
    try:
        with Shared(folder, postgres, auth="token", log_level="DEBUG") as deployment:
            deployment.begin()
            yield deployment
    finally:
        postgres.close()


@pytest.fixture
def shared(deployment):
    """After each outage, nothing was restarted and no secret was logged."""
    yield deployment
    assert (deployment.api.poll(), deployment.its_worker.poll()) == (None, None)
    for secret in deployment.token, DATABASE_PASSWORD, BROKER_PASSWORD:
        assert secret not in deployment.log()


def assert_unavailable(answer, code):
    assert (answer.status_code, answer.json()["code"]) == (503, code)
    assert int(answer.headers["Retry-After"]) > 0


def test_the_log_follows_an_experiment_by_its_id(shared):
    public_id = id_of(shared.run(small(1)))
    assert f"experiment={public_id} submitted by lab-a" in shared.log()
    eventually(lambda: f"experiment={public_id} arm=0" in shared.log())


def test_redis_wiped_of_its_tasks(shared):
    shared.freeze(shared.its_worker)
    spec = small(1, 2, arms=3)
    try:
        shared.redis.client.client_kill_filter(_type="normal")
        # The API sends tasks only for workers that it takes to be alive.
        shared.sql("INSERT INTO workers SELECT 'another', 1, 1, 1e12, '{}'")
        path = shared.submit(spec)
        eventually(lambda: shared.redis.client.llen("qreuse") >= 2)
        shared.sql("DELETE FROM workers WHERE id = 'another'")
        shared.redis.client.flushall()
    finally:
        shared.its_worker.send_signal(signal.SIGCONT)
    shared.assert_undisturbed(path, spec)


@contextmanager
def down(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("outage", [down, frozen])
def test_redis_away_during_a_submission(shared, outage):
    spec, seen = small(1, 2, arms=3), len(shared.log())
    with outage(shared.redis):
        path = shared.submit(spec)
        assert_unavailable(shared.http.get("/readyz"), "broker_unavailable")
        eventually(lambda: "the broker took no task" in shared.log()[seen:])
    shared.assert_undisturbed(path, spec)
    assert shared.get("/readyz")["broker"]


def test_postgres_away_for_longer_than_a_lease(shared):
    ends_meanwhile, outlasts = small(1, 100), small(1, 101)
    end_first, end_second = shared.fault("hold", 100), shared.fault("hold", 101)
    first, second = shared.submit(ends_meanwhile), shared.submit(outlasts)
    eventually(lambda: shared.running(100) and shared.running(101))
    [before], seen = shared.shards(second), len(shared.log())

    with down(shared.postgres):
        assert_unavailable(shared.http.get(first), "database_unavailable")
        refused = shared.http.post("/v1/experiments", json=small(1))
        assert_unavailable(refused, "database_unavailable")
        assert_unavailable(shared.http.get("/readyz"), "database_unavailable")
        assert shared.get("/healthz") == {"status": "ok"}
        assert "qreuse_database_up 0" in shared.http.get("/metrics").text
        end_first()
        eventually(lambda: "waits for the database" in shared.log()[seen:])
        # They are over a quarter of a lease apart.
        eventually(lambda: shared.log()[seen:].count("missed a heartbeat") > 4)

    shared.assert_undisturbed(first, ends_meanwhile)
    eventually(lambda: shared.shards(second)[0].lease_until > before.lease_until + 2)
    assert [shard.token for shard in shared.shards(second)] == [before.token]
    end_second()
    shared.assert_undisturbed(second, outlasts)
    assert "given up" not in shared.log()[seen:]


def test_work_goes_on_while_the_api_is_dead(shared):
    spec, lift = small(1, 110, arms=3), shared.fault("hold", 110)
    path = shared.submit(spec)
    eventually(lambda: shared.running(110))
    stop_process(shared.api, signal.SIGKILL)
    lift()
    eventually(lambda: not shared.shards(path))

    shared.api = shared.serve(workers=0, forked=True)
    shared.sign_in()
    shared.assert_undisturbed(path, spec)


def limit_files(api, limits):
    """Children that start later inherit the limits, and some end while they are being set."""
    api.rlimit(psutil.RLIMIT_FSIZE, limits)
    for child in api.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_full_disk_gives_503_and_loses_nothing(embedded_rig):
    rig = embedded_rig
    api = psutil.Process(rig.serve(workers=1, forked=True).pid)
    spec, lift = small(1, 100), rig.fault("hold", 100)
    earlier, path = rig.run(small(1)), rig.submit(spec)
    eventually(lambda: rig.running(100))
    worker, limits = worker_of(api), api.rlimit(psutil.RLIMIT_FSIZE)

    # No write reaches past this offset, and the logs of both SQLite files are longer already.
    room = len(rig.log()) + 20_000
    limit_files(api, (room, limits[1]))
    assert_unavailable(rig.http.post("/v1/experiments", json=small(2)), "database_unavailable")
    assert rig.get(f"{earlier}/summary")["arms"][0]["runs"] == 1
    lift()
    eventually(lambda: "waits for the database" in rig.log())

    limit_files(api, limits)
    rig.assert_undisturbed(path, spec)
    rig.assert_undisturbed(rig.submit(small(2)), small(2))
    assert len(rig.get("/v1/experiments")["items"]) == 3
    assert worker_of(api) == worker
