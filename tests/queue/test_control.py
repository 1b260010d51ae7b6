"""Cancelling, resuming and deleting, on one worker with one slot and endless leases."""

import pytest

from service.queue.broker import Broker
from service.store.tables import metadata
from tests.queue.rig import Rig, id_of, small, ten_minutes
from tests.stack import eventually


@pytest.fixture(scope="module")
def rig(backend, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("control"), backend) as rig:
        rig.fork_service(workers=1)
        yield rig


def test_cancelling_frees_the_slot_inside_a_long_run(rig):
    first, second = rig.submit(ten_minutes(100)), rig.submit(ten_minutes(101))
    eventually(lambda: rig.running(100))
    assert rig.get(second)["status"] == "queued"

    assert rig.act(first, "cancel")["status"] == "cancelled"
    eventually(lambda: rig.running(101))
    assert not rig.running(100)
    [shard] = rig.shards(first)
    assert (shard.token, shard.failures, shard.losses) == (None, 0, 0)
    rig.act(second, "cancel")


def test_a_small_experiment_passes_long_ones_in_the_express_slot(rig):
    running, waiting = rig.submit(ten_minutes(110)), rig.submit(ten_minutes(111))
    eventually(lambda: rig.running(110))

    spec = small(1, 2, 3, arms=3)
    rig.assert_undisturbed(rig.submit(spec), spec)
    assert [rig.get(path)["status"] for path in (running, waiting)] == ["running", "queued"]
    for path in waiting, running:
        rig.act(path, "cancel")


def test_resuming_keeps_the_finished_runs_and_adds_the_missing(rig):
    # A run with this much to store has a shard of its own.
    spec = small(1, 120, episodes=2_200_000, mdp={"kind": "chain", "horizon": 1})
    lift = rig.fault("hold", 120)
    path = rig.submit(spec)
    eventually(lambda: rig.running(120) and rig.get(path)["progress"]["runs_done"])
    rig.act(path, "cancel")
    eventually(lambda: not rig.running(120))
    assert [run["seed"] for run in rig.get(f"{path}/arms/0/runs")["runs"]] == [1]

    lift()
    assert rig.act(path, "resume")["finished_at"] is None
    rig.assert_undisturbed(path, spec)


def test_deleting_a_running_experiment_leaves_no_rows_once_swept(rig):
    spec = small(1, 130, episodes=2_200_000, mdp={"kind": "chain", "horizon": 1})
    rig.fault("hold", 130)
    path = rig.submit(spec | {"tags": ["doomed"], "keep_q": True})
    eventually(lambda: rig.running(130) and rig.get(path)["progress"]["runs_done"])
    [(pk,)] = rig.sql("SELECT pk FROM experiments WHERE id = :id", id=id_of(path))
    children = {name for name, table in metadata.tables.items() if "experiment" in table.c}

    def tables_with_rows():
        query = "SELECT 1 FROM {} WHERE experiment = :pk"
        return {name for name in children if rig.sql(query.format(name), pk=pk)}

    assert tables_with_rows() == children - {"candidates", "plugins"}
    assert rig.http.delete(path).status_code == 204
    assert rig.http.get(path).status_code == 404
    eventually(lambda: not rig.sql("SELECT 1 FROM experiments WHERE pk = :pk", pk=pk))
    eventually(lambda: not rig.running(130))
    assert not tables_with_rows()


def test_tasks_delivered_again_run_nothing_twice(rig):
    spec, lift = small(1, 140), rig.fault("hold", 140)
    path = rig.submit(spec)
    eventually(lambda: rig.running(140))
    [held] = rig.shards(path)

    # Tasks carry no data, so each of these is the first one over again.
    Broker(rig.settings).wake(5)
    later = small(2)
    rig.assert_undisturbed(rig.submit(later), later)
    assert [shard.token for shard in rig.shards(path)] == [held.token]
    lift()
    rig.assert_undisturbed(path, spec)
    eventually(lambda: f"experiment={id_of(path)} arm=0 shard={held.pk} stored" in rig.log())
    assert rig.log().count(f"experiment={id_of(path)} arm=") == 1


def test_a_fault_of_the_spec_fails_its_experiment_at_once(rig):
    rig.fault("refuse", 151)
    path = rig.submit(small(151))
    assert rig.ended(path)["error"] == {"code": "run_failed", "detail": "arm 0: /mdp: injected"}
    assert [shard.failures for shard in rig.shards(path)] == [1]


def test_a_run_that_keeps_raising_fails_its_experiment_until_resumed(rig):
    spec, lift = small(1, 150), rig.fault("raise", 150)
    path = rig.submit(spec)
    failed = rig.ended(path)
    assert failed["status"] == "failed"
    cause = "arm 0 failed 3 times: ArithmeticError: injected"
    assert failed["error"] == {"code": "run_failed", "detail": cause}

    lift()
    assert rig.act(path, "resume")["error"] is None
    rig.assert_undisturbed(path, spec)
