"""A deployment whose runs can be held, crashed and watched, so that no test relies on timing."""

import os
import signal
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

import qreuse_core
from service.client import Client
from tests.stack import Stack, eventually

# With leases this long, whatever happens in a test is not the work of an expiry.
ENDLESS_LEASE = {"QREUSE_LEASE_SECONDS": "3600"}
SHORT_LEASE = {"QREUSE_LEASE_SECONDS": "2"}


def small(*seeds, arms=1, **more):
    """Milliseconds of work, in one shard for each arm. Seeds under 100 meet no fault."""
    return {
        "mdp": {"kind": "river_swim", "horizon": 10},
        "algorithms": [{"kind": "ucb_h", "c": 0.01 * (arm + 1)} for arm in range(arms)],
        "episodes": 2000,
        "seeds": list(seeds),
        **more,
    }


def ten_minutes(seed):
    return {
        "mdp": {"kind": "garnet", "states": 60, "actions": 4, "branching": 4, "horizon": 20},
        "algorithms": [{"kind": "psrl"}],
        "episodes": 10**6,
        "seeds": [seed],
    }


def id_of(path):
    return path.rpartition("/")[2]


def worker_of(service):
    [worker] = [each for each in service.children() if "--until-eof" in each.cmdline()]
    return worker


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Rig(Stack):
    def __init__(self, folder, postgres=None, **settings):
        super().__init__(folder, postgres, **settings)
        self.token, self.faults = None, self.folder / "faults"
        self.faults.mkdir()
        paths = str(Path(__file__).parent / "faults"), *filter(None, [self.env.get("PYTHONPATH")])
        self.env |= {"FAULTS": str(self.faults), "PYTHONPATH": os.pathsep.join(paths)}
        self.env |= ENDLESS_LEASE

    def submit(self, spec, *, fresh=True, **request):
        """Afresh, since a run that is reused meets no fault."""
        return super().submit(spec, params={"fresh": fresh}, **request)

    def fault(self, kind, seed):
        """Returns a function that lifts it."""
        file = self.faults / f"{kind}-{seed}"
        file.touch()
        return file.unlink

    def running(self, seed):
        """The ids of the live processes that are inside a run with this seed."""
        pids = {int(file.name.split("-")[2]) for file in self.faults.glob(f"inside-{seed}-*")}
        return set(filter(psutil.pid_exists, pids))

    def shards(self, path):
        return self.sql(
            "SELECT shards.* FROM shards JOIN experiments ON experiments.pk = shards.experiment"
            " WHERE experiments.id = :id ORDER BY shards.pk",
            id=id_of(path),
        )

    def act(self, path, action):
        answer = self.http.post(f"{path}/{action}")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def freeze(self, process):
        """Stop a process, but not inside a write to SQLite, where it would block every other."""
        with ExitStack() as locks:
            for file in self.settings.data_dir.glob("*.sqlite"):
                connection = locks.enter_context(closing(sqlite3.connect(file, timeout=60)))
                connection.execute("BEGIN IMMEDIATE")
            os.kill(process.pid, signal.SIGSTOP)
            eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)

    def assert_undisturbed(self, path, spec):
        """It succeeds, with each run once and every bit as the library gives it."""
        experiment, expected = self.ended(path), qreuse_core.run(spec)
        assert experiment["status"] == "succeeded", experiment
        assert experiment["progress"]["runs_done"] == experiment["progress"]["runs_total"]
        with Client(self.url, self.token) as client:
            for arm in range(len(expected.arms)):
                stored = client.regret(id_of(path), arm)
                assert stored.shape == (len(spec["seeds"]), spec["episodes"])
                assert stored.tobytes() == expected.regret(arm).tobytes()
        assert not self.shards(path)
