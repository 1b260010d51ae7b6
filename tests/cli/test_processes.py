"""What only a real process shows: signals, children, imports and locales."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.api.helpers import ENDLESS, TINY
from tests.queue.rig import gone
from tests.stack import QREUSE, Stack, eventually


@pytest.fixture
def embedded(tmp_path):
    """No service runs, so each command starts its own."""
    with Stack(tmp_path) as stack:
        yield stack


@contextmanager
def endless_run(stack, **env):
    """The process, in a group of its own as in a terminal, and its experiment's id."""
    (stack.folder / "endless.json").write_text(json.dumps(ENDLESS))
    with subprocess.Popen(
        [QREUSE, "run", "endless.json"],
        cwd=stack.folder,
        env=stack.env | env,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # The tests may run as a background job, which ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process, re.match(r"Experiment (\w+)", process.stderr.readline())[1]
        finally:
            process.kill()


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(120) == 130
    return process.stderr.read()


def test_ctrl_c_leaves_a_remote_experiment_running(one_service):
    with endless_run(one_service, QREUSE_URL=one_service.url) as (process, public_id):
        try:
            said = press_ctrl_c(process)
            assert one_service.get(f"/v1/experiments/{public_id}")["finished_at"] is None
        finally:
            one_service.http.delete(f"/v1/experiments/{public_id}")
    assert f"goes on in the service; `qreuse cancel {public_id}`" in said
    assert "Traceback" not in said


def test_a_slow_start_is_explained_and_ctrl_c_ends_the_embedded_service(embedded):
    empty_cache = {"NUMBA_CACHE_DIR": str(embedded.folder)}
    with endless_run(embedded, **empty_cache) as (process, public_id):
        assert "kernels to compile" in process.stderr.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        [said] = press_ctrl_c(process).splitlines()
    assert said.startswith(f"Interrupted. Experiment {public_id} is cancelled")
    assert f"`qreuse resume {public_id}`" in said
    assert embedded.sql("SELECT status FROM experiments") == [("cancelled",)]
    assert children
    eventually(lambda: all(map(gone, children)))


def test_the_embedded_service_keeps_its_work_and_ignores_the_current_folder(embedded):
    for module in "worker", "service", "celery":
        (embedded.folder / f"{module}.py").write_text("raise SystemExit('shadowed')")
    detached = embedded.command("run", "-", "--detach", stdin=json.dumps(TINY))
    assert "No worker is alive" in detached.stderr
    resumed = embedded.command("resume", detached.stdout.strip(), "--json")
    assert resumed.returncode == 0, resumed.stderr
    assert json.loads(resumed.stdout)["arms"][0]["runs"] == 2


def test_files_are_saved_though_the_answers_reader_has_left(one_service, tmp_path):
    (tmp_path / "mdp.json").write_text('{"kind": "chain", "states": 2, "horizon": 2}')
    (tmp_path / "q.json").write_text("[[0.0, 1.0], [0.0, 1.0]]")
    command = "assess q.json --mdp mdp.json --episodes 5 --seeds 2 --alpha 0.5 --epsilon 0.1"
    command += " --save-table best.npy --save-start start.npy"
    reader, writer = os.pipe()
    os.close(reader)
    environment = one_service.env | {"QREUSE_URL": one_service.url}
    with os.fdopen(writer, "w") as unread:
        subprocess.run(
            [QREUSE, *command.split()], cwd=tmp_path, env=environment, stdout=unread, check=False
        )
    assert {file.name for file in tmp_path.glob("*.npy")} == {"best.npy", "start.npy"}


def test_help_imports_nothing_heavy(embedded):
    helped = embedded.command("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "Exit status" in helped.stdout
    imported = {line.split("|")[-1].strip() for line in helped.stderr.splitlines()}
    assert "service.cli" in imported
    assert not imported & {"celery", "fastapi", "httpx", "numpy", "pydantic", "sqlalchemy"}


def test_an_ascii_terminal_still_gets_its_results(one_service):
    spec = json.dumps(TINY | {"algorithms": [{"kind": "ucb_h", "label": "Départ"}]})
    options = {"stdin": spec, "QREUSE_URL": one_service.url, "PYTHONIOENCODING": "ascii"}
    assert "D\\xe9part" in one_service.command("run", "-", "--dry-run", **options).stdout
    printed = one_service.command("run", "-", "--dry-run", "--json", **options).stdout
    assert json.loads(printed)["arms"][0]["label"] == "Départ"
