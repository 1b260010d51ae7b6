"""The Dockerfile's steps install a qreuse that works away from the checkout."""

import re
import subprocess

import pytest

from tests.api.helpers import TINY
from tests.conftest import ROOT
from tests.image import Image, copy_context
from tests.stack import Stack, eventually, stop_process


def files_in(folder):
    found = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file.relative_to(folder) for file in found if file.is_file()}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    context = copy_context(ROOT, folder / "context")
    # Kernels are cached by their path, so this copy would compile all of them again.
    env = {"HOME": str(folder), "NUMBA_DISABLE_JIT": "1"}
    return Image(ROOT / "Dockerfile", context, folder, env)


def test_the_package_holds_the_migrations_the_dashboard_and_the_examples(image):
    [record] = image.root.glob("opt/qreuse/lib/*/site-packages/qreuse-*.dist-info/RECORD")
    installed = record.parents[1]
    assert files_in(installed / "service/store/migrations") == files_in(ROOT / "migrations")
    assert files_in(installed / "service/dashboard") == files_in(ROOT / "service/dashboard")
    assert files_in(installed / "service/examples") == files_in(ROOT / "examples")
    top_level = {line.partition("/")[0] for line in record.read_text().splitlines()}
    assert top_level == {"..", record.parent.name, "qreuse_core", "service", "worker"}


def test_the_images_command_serves_the_dashboard_and_runs_an_experiment(image, tmp_path):
    log = tmp_path / "served.txt"
    command = [*image.command, "--host", "127.0.0.1", "--port", "0", "--workers", "1"]
    with log.open("w") as errors:
        served = subprocess.Popen(command, cwd=image.workdir, env=image.env, stderr=errors)

    def address():
        assert served.poll() is None, log.read_text()
        return re.search(r"serving on (http://[\d.:]+)", log.read_text())

    try:
        with Stack(tmp_path) as client:
            client.use(eventually(address)[1])
            assert client.http.get("/dashboard/ace/ace.js").status_code == 200
            summary = client.get(f"{client.run(TINY)}/summary")
    finally:
        stop_process(served)
    assert summary["arms"][0]["runs"] == 2
    assert any((image.root / "var/lib/qreuse").iterdir())


def test_compile_says_so_if_it_cannot_keep_the_kernels(tmp_path):
    (tmp_path / "file").touch()
    with Stack(tmp_path) as stack:
        done = stack.command("compile", NUMBA_CACHE_DIR=str(tmp_path / "file"))
    assert done.returncode == 2
    assert "NUMBA_CACHE_DIR" in done.stderr
