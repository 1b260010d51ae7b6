"""`assess`, `evaluate` and `solve` on a user's own files."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.api.helpers import TINY
from tests.stack import QREUSE

TOLLS = """state,action,next_state,probability,cost
town,slow,port,1,1
town,fast,port,1,4
port,slow,town,1,4
port,ferry,town,1,1
"""
HOME_MADE = """
class Maze:
    actions = [(-1, 0), (1, 0), (0, -1), (0, 1)]

    def reset(self, seed=None):
        self.place = 0, 0
        return self.place, {}

    def step(self, action):
        move = self.actions[action] if isinstance(action, int) else action
        self.place = tuple(min(2, max(0, at + by)) for at, by in zip(self.place, move))
        return self.place, -1, self.place == (2, 2), False, {}
"""


def test_last_years_solution_is_saved_and_priced_this_year(qreuse):
    Path("old.csv").write_text(TOLLS)
    Path("new.csv").write_text(TOLLS.replace("ferry,town,1,1", "ferry,town,1,9"))
    qreuse("solve", "old.csv", "--discount", 0.5, "--save-policy", "plan.csv")
    assert Path("plan.csv").read_text() == "state,action\ntown,slow\nport,ferry\n"
    asked = "evaluate", "plan.csv", "--mdp", "new.csv", "--horizon", 4, "--start", "town"
    found = json.loads(qreuse(*asked, "--json").stdout)
    assert (found["value"], found["optimal_value"], found["regret"]) == (20, 10, 10)
    assert qreuse(*asked).stdout.splitlines()[-1].split()[-3:] == ["ferry", "slow", "100%"]


def test_a_simulator_in_a_file_needs_no_other_option(qreuse):
    Path("my_env.py").write_text(HOME_MADE)
    rows, columns = np.indices((3, 3))
    steps_left = 4.0 - rows - columns
    np.save(
        "q.npy",
        -np.stack(
            [steps_left + 2, steps_left + (rows == 2), steps_left + 2, steps_left + (columns == 2)],
            -1,
        ),
    )
    asked = "assess", "q.npy", "--mdp", "my_env.py:Maze", "--episodes", 50, "--alpha", 0.1
    printed = qreuse(*asked, "--epsilon", 0.1, "--seeds", 4, "--save-table", "new.npy").stdout
    assert "your table earns -4 an episode" in printed
    assert np.load("new.npy").shape == (3, 3, 4)


def test_a_training_script_lends_its_bins(qreuse, monkeypatch):
    monkeypatch.setattr("qreuse_core.simulators.loading._PATIENCE_SECONDS", 0)
    Path("edges_of_bins.py").write_text("SPEED = 0\n")
    Path("train.py").write_text(
        "import argparse, time, numpy, edges_of_bins\n"
        "argparse.ArgumentParser().parse_args()\n"
        "def bins(observation):\n"
        "    return int(observation[1] >= edges_of_bins.SPEED)\n"
        "print('training'), time.sleep(0.1), numpy.save('new.npy', numpy.zeros((2, 3)))\n"
    )
    np.save("q.npy", np.eye(3)[[0, 2]])
    asked = "evaluate", "q.npy", "--mdp", "MountainCar-v0", "--state", "train.py:bins"
    done = qreuse(*asked, "--episodes", 10, "--json")
    assert -125 < json.loads(done.stdout)["value"] < -113
    assert "Still importing train.py" in done.stderr


def test_ctrl_c_ends_a_simulators_workers(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\n"
        "class Slow:\n"
        "    n_actions = 2\n"
        "    def reset(self):\n"
        "        return 0\n"
        "    def step(self, action):\n"
        "        print('playing', flush=True), time.sleep(100)\n"
    )
    np.save(tmp_path / "q.npy", np.zeros((1, 2)))
    command = [QREUSE, "evaluate", "q.npy", "--mdp", "slow.py:Slow", "--set", "workers=2"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        assert "playing" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        # The pipe closes only when every worker has gone.
        said = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "Traceback" not in said


def test_a_fault_in_a_simulator_is_shown_at_its_line(qreuse):
    Path("broken.py").write_text("def make():\n    return 1 / 0\n")
    assert (
        "broken.py, line 2: ZeroDivisionError" in qreuse("solve", "broken.py:make", status=2).stderr
    )


def test_a_simulator_with_hidden_state_is_refused_with_the_way_on(qreuse):
    Path("echo.py").write_text(
        "class Echo:\n"
        "    def reset(self, seed=None):\n"
        "        self.last = 0\n"
        "        return 0, {}\n"
        "    def step(self, action):\n"
        "        paid, self.last = self.last, action\n"
        "        return 0, paid, False, False, {}\n"
    )
    asked = "solve", "echo.py:Echo", "--horizon", 9, "--set", "mdp.actions=2"
    asked += "--set", "mdp.steps=5000"
    assert "--set mdp.average_hidden=true" in qreuse(*asked, status=2).stderr
    accepted = qreuse(*asked, "--set", "mdp.average_hidden=true")
    assert "averages over" in accepted.stdout + accepted.stderr


def test_talking_to_a_service_needs_nothing_that_windows_lacks(one_service):
    program = (
        "import sys; from service.cli import app; app(['list'], standalone_mode=False); "
        "unwanted = {'service.runtime.children', 'service.store', 'qreuse_core.specs.mdps'}; "
        "assert not unwanted & set(sys.modules)"
    )
    environment = one_service.env | {"QREUSE_URL": one_service.url}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_reading_from_the_embedded_service_loads_no_compiler_and_no_worker(one_service):
    public_id = one_service.run(TINY).rpartition("/")[2]
    program = (
        "import sys; from service.cli import app; "
        f"app(['show', '{public_id}'], standalone_mode=False); "
        "assert not {'numba', 'worker'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], env=one_service.env, check=True)


def test_the_embedded_service_points_windows_to_wsl(qreuse, monkeypatch):
    monkeypatch.delenv("QREUSE_URL")
    monkeypatch.setattr("service.cli.connection.sys", type("Windows", (), {"platform": "win32"}))
    assert "WSL" in qreuse("list", status=2).stderr


def test_children_start_under_a_long_temporary_folder(one_service, tmp_path):
    (folder := tmp_path / ("x" * 100)).mkdir()
    program = "from service.runtime.children import Child; assert Child().call(abs, -1, watch=int)"
    subprocess.run(
        [sys.executable, "-c", program], env=one_service.env | {"TMPDIR": str(folder)}, check=True
    )


def test_a_small_task_is_evaluated_without_numba(qreuse):
    qreuse("solve", "FrozenLake-v1", "--discount", 0.9, "--save-table", "q.npy")
    asked = ["evaluate", "q.npy", "--mdp", "FrozenLake-v1", "--json"]
    program = (
        f"import sys; from service.cli import app; app({asked}, standalone_mode=False); "
        "assert not {'numba', 'sqlalchemy', 'fastapi', 'scipy.linalg'} & set(sys.modules)"
    )
    command, environment = [sys.executable, "-c", program], os.environ | {"QREUSE_URL": ""}
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed == qreuse(*asked).stdout


def test_without_a_service_the_library_gives_the_same_answers(qreuse, monkeypatch):
    qreuse("solve", "FrozenLake-v1", "--discount", 0.9, "--save-table", "q.npy")
    questions = [
        ("evaluate", "q.npy", "--mdp", "FrozenLake-v1", "--json"),
        ("solve", "FrozenLake-v1", "--horizon", 5, "--json", "--plot", "lake.svg"),
    ]

    def answers():
        return [qreuse(*asked).stdout for asked in questions], Path("lake.svg").read_text()

    served = answers()
    monkeypatch.delenv("QREUSE_URL")
    assert answers() == served
    assert not Path("data").exists()
    monkeypatch.setenv("QREUSE_LIMITS__CELLS", "100")
    for asked in questions:
        assert "`cells`" in qreuse(*asked, status=2).stderr
