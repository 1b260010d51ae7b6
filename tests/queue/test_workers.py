"""Workers that are missing, leave, freeze, die, or have another engine."""

import signal

import pytest

from tests.queue.rig import SHORT_LEASE, Rig, id_of, small
from tests.stack import eventually, stop_process


@pytest.fixture(scope="module")
def api(backend, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("workers"), backend) as rig:
        rig.fork_service(workers=0)
        yield rig


@pytest.fixture
def start_worker(api):
    started = []

    def start(forked=True, **env):
        started.append(api.worker(forked=forked, **env))
        return started[-1]

    yield start
    for worker in started:
        stop_process(worker)
    eventually(lambda: api.get("/readyz")["workers"] == 0)


def test_work_waits_for_a_worker_and_sigterm_hands_it_back(api, start_worker):
    spec, lift = small(1, 100), api.fault("hold", 100)
    path = api.submit(spec)
    assert "No worker is alive" in api.get(path)["notes"][-1]
    assert api.act(path, "cancel")["status"] == "cancelled"
    assert api.act(path, "resume")["status"] == "queued"

    leaver = start_worker()
    eventually(lambda: api.running(100) and not api.get(path)["notes"])
    assert stop_process(leaver) == 0
    [shard] = api.shards(path)
    assert (shard.token, shard.failures, shard.losses) == (None, 0, 0)
    assert "No worker is alive" in api.get(path)["notes"][-1]

    lift()
    start_worker()
    api.assert_undisturbed(path, spec)


def test_a_frozen_worker_and_a_killed_one_lose_their_work_to_another(api, start_worker):
    spec, lift = small(1, 110), api.fault("hold", 110)
    path = api.submit(spec)
    frozen = start_worker(**SHORT_LEASE)
    eventually(lambda: api.running(110))
    [first] = api.shards(path)
    api.freeze(frozen)
    other = start_worker(**SHORT_LEASE)
    eventually(lambda: api.shards(path)[0].token not in (None, first.token))
    lift()
    api.assert_undisturbed(path, spec)
    frozen.send_signal(signal.SIGCONT)
    eventually(lambda: f"experiment={id_of(path)} arm=0 shard={first.pk} given up" in api.log())
    api.assert_undisturbed(path, spec)

    # Only the thawed worker is left to take over, which shows that it is well.
    api.freeze(frozen)
    spec, lift = small(1, 111), api.fault("hold", 111)
    path = api.submit(spec)
    eventually(lambda: api.running(111))
    stop_process(other, signal.SIGKILL)
    lift()
    frozen.send_signal(signal.SIGCONT)
    api.assert_undisturbed(path, spec)
    assert f"experiment={id_of(path)} lost worker=" in api.log()


def test_a_worker_of_another_engine_version_adds_no_run(api, start_worker):
    spec, lift = small(1, 120), api.fault("hold", 120)
    path = api.submit(spec)
    # One that mixed its runs in would be held here, and the experiment would never end.
    newer = start_worker(forked=False, ENGINE_VERSIONS_AHEAD="1")
    failed = api.ended(path)
    assert (failed["status"], failed["error"]["code"]) == ("failed", "engine_changed")
    assert (failed["started_at"], failed["progress"]["runs_done"]) == (None, 0)

    stop_process(newer)
    lift()
    api.act(path, "resume")
    start_worker()
    api.assert_undisturbed(path, spec)
