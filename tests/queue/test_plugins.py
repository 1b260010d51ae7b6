"""Plugins on a real service: whatever one does, it harms only its own experiment."""

import json
from pathlib import Path

import pytest

import qreuse_core
from service.client import Client
from tests.queue.faults import plugins
from tests.queue.rig import Rig, id_of, small
from tests.stack import eventually, stop_process

FILE = Path(plugins.__file__)
LIMITS = {
    "limits__run_cpu_seconds": 4,
    "limits__request_cpu_seconds": 2,
    "limits__run_memory_bytes": 100_000_000,
}


def at(text):
    [line] = [n for n, line in enumerate(FILE.read_text().splitlines(), 1) if text in line]
    return f", at line {line} of plugins.py"


FAULTS = {
    "raises": at("no luck") + ": ValueError: no luck",
    "exits": at("sys.exit") + ": SystemExit: 3",
    "vanishes": ": its process exited with status 3",
    "segfaults": at("string_at") + ": its process was killed by SIGSEGV",
    "hangs": at("time.sleep") + ": it took more time than the limit `run_cpu_seconds` of 4",
    "eats memory": at("hoard.append") + ": it took more memory than the limit `run_memory_bytes`",
    "shape": ": what policy() returned is of shape [6, 2]",
    "nan": ": policy() has NaN at step 0, state 0",
    "sums": ": policy() has probabilities that sum to 2",
}


def faulty(fault="none", kind="lab.faulty", seeds=(1,)):
    return small(*seeds, algorithms=[{"kind": kind, "fault": fault}], episodes=5)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    # Compiling the kernels would pass these limits.
    qreuse_core.run(faulty())
    with Rig(tmp_path_factory.mktemp("plugins"), **LIMITS) as rig:
        rig.serve(3, "--plugin", FILE, forked=True)
        yield rig


def test_each_fault_fails_its_own_experiment_and_says_where(rig):
    beside, lift = faulty(seeds=(1, 100)), rig.fault("hold", 100)
    built_in = small(1, 100)
    held = rig.submit(built_in)
    eventually(lambda: rig.running(100))
    paths = {fault: rig.submit(faulty(fault)) for fault in FAULTS}
    for fault, path in paths.items():
        error = rig.ended(path)["error"]
        assert error["code"] == "plugin_failed"
        assert f"lab.faulty failed in episode 3{FAULTS[fault]}" in error["detail"]
    assert [shard.failures for shard in rig.shards(held)] == [0]
    lift()
    rig.assert_undisturbed(held, built_in)
    for spec in beside, faulty("prints"):
        rig.assert_undisturbed(rig.submit(spec), spec)
    assert "the worker exited" not in rig.log()


def test_a_plugin_that_never_lets_go_can_be_cancelled(rig):
    path = rig.submit(faulty("spins", seeds=[101]))
    eventually(lambda: rig.running(101))
    assert rig.act(path, "cancel")["status"] == "cancelled"
    eventually(lambda: f"experiment={id_of(path)} arm=0" in rig.log() and not rig.running(101))
    eventually(lambda: rig.shards(path)[0].token is None)
    assert rig.shards(path)[0].failures == 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raises", FAULTS["raises"]),
        ("segfaults", FAULTS["segfaults"]),
        ("spins", at("sum(range") + ": it took more time than the limit `request_cpu_seconds`"),
        ("hangs", at("time.sleep") + ": it took more time than the limit `request_cpu_seconds`"),
    ],
)
def test_an_mdp_function_cannot_harm_the_api(rig, fault, message):
    spec = small(1, mdp={"kind": "lab.chain", "fault": fault})
    refusal = rig.http.post("/v1/experiments", json=spec)
    assert refusal.status_code == 422
    assert f"lab.chain failed to write its MDP{message}" in refusal.json()["detail"]
    spec = small(1, mdp={"kind": "lab.chain"})
    rig.assert_undisturbed(rig.submit(spec), spec)


@pytest.mark.parametrize(("kind", "reused"), [("lab.faulty", 0), ("lab.versioned", 1)])
def test_only_a_versioned_plugin_has_its_runs_reused(rig, kind, reused):
    rig.run(faulty(kind=kind))
    again = rig.ended(rig.submit(faulty(kind=kind), fresh=False))
    assert again["progress"]["runs_reused"] == reused


def test_workers_claim_only_their_plugins_and_results_open_without_them(rig):
    spec = faulty(kind="lab.versioned", seeds=(7, 8))
    listed = {each["kind"]: each["version"] for each in rig.get("/v1/kinds")["algorithms"]}
    assert (listed["lab.versioned"], listed["lab.faulty"]) == ("1", None)
    done, url = rig.run(spec), rig.url
    newer = rig.serve(0, "--plugin", FILE, forked=True, LAB_VERSION="2")
    waiting = rig.submit(spec)
    rig.run(small(1))
    experiment = rig.get(waiting)
    assert experiment["status"] == "queued"
    assert "No live worker has the code of lab.versioned" in experiment["notes"][-1]
    rig.act(waiting, "cancel")
    stop_process(newer)
    rig.use(url)

    opened = rig.command("show", id_of(done), "--json")
    assert json.loads(opened.stdout), opened.stderr
    with Client(rig.url) as client:
        assert client.regret(id_of(done), 0).shape == (2, 5)


def test_a_plugin_that_cannot_load_stops_a_worker_with_the_reason(rig):
    (rig.folder / "broken.py").write_text("import numpy\n1 / 0\n")
    ended = rig.command("worker", "--plugin", "broken.py")
    assert ended.returncode == 2
    assert "at line 2 of broken.py: ZeroDivisionError" in ended.stderr
