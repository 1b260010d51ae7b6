"""A wheel built from the checkout works outside it."""

import json
import subprocess
import sys

import pytest

from tests.api.helpers import TINY
from tests.conftest import ROOT
from tests.stack import Stack


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_in(folder):
    found = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file.relative_to(folder) for file in found if file.is_file()}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    python("-m", "hatchling", "build", "--target=wheel", f"--directory={folder}", cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    options = ["--no-deps", "--no-index", "--no-compile", f"--target={folder / 'site'}"]
    python("-m", "pip", "install", *options, wheel)
    return folder / "site"


def test_the_wheel_holds_the_migrations_the_dashboard_and_the_examples(installed):
    assert files_in(installed / "service/store/migrations") == files_in(ROOT / "migrations")
    assert files_in(installed / "service/dashboard") == files_in(ROOT / "service/dashboard")
    assert files_in(installed / "service/examples") == files_in(ROOT / "examples")
    assert (installed / "service/editor/ace/ace.js").is_file()
    top_level = {each.name for each in installed.iterdir() if each.suffix != ".dist-info"}
    assert top_level == {"bin", "qreuse_core", "service", "worker"}


def test_run_works_from_the_wheel(installed, tmp_path):
    with Stack(tmp_path) as stack:
        # Kernels are cached by their path, so this copy would compile all of them again.
        env = stack.env | {"PYTHONPATH": str(installed), "NUMBA_DISABLE_JIT": "1"}
        where = python("-c", "import worker; print(worker.__file__)", env=env, cwd=tmp_path)
        assert where.startswith(str(installed))
        command = installed / "bin/qreuse", "run", "-", "--json"
        summary = json.loads(python(*command, input=json.dumps(TINY), env=env, cwd=tmp_path))
    assert (summary["status"], summary["arms"][0]["runs"]) == ("succeeded", 2)
