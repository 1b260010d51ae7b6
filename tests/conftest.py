"""Fixtures for both stacks: SQLite with the embedded broker, and Postgres with Redis."""

import fcntl
import gc
import json
import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.kernels import compile_kernels
from tests.stack import Postgres, Stack, find_program

ROOT = Path(__file__).parents[1]
PAPER = json.loads((ROOT / "examples/paper.json").read_text())
# The folders and files that share services. Any other file is a group of its own.
_GROUPS = {
    **dict.fromkeys(["api", "cli", "client", "test_docs.py"], "service"),
    "dashboard": "dashboard",
    "dashboard/test_team.py": "team",
    "store": "store",
}


def require(*programs):
    if missing := [name for name in programs if not find_program(name)]:
        pytest.skip(f"{' and '.join(missing)} not installed")


def pytest_configure():
    # Or collections would walk the libraries again and again.
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """xdist's workers take turns, so that only the first compiles the modules to bytecode."""
    with Path(__file__).open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """While xdist's workers are collecting."""
    if session.config.pluginmanager.has_plugin("dsession"):
        compile_kernels()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """A group runs in one process, so its services start once. The large groups go first."""
    for item in items:
        file = item.path.relative_to(ROOT / "tests")
        group = _GROUPS.get(file.as_posix(), _GROUPS.get(file.parts[0]))
        item.add_marker(pytest.mark.xdist_group(group or str(file)))
    items.sort(key=lambda item: item.get_closest_marker("xdist_group").args[0].endswith(".py"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgres():
    require("initdb", "postgres", "redis-server")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def backend(request):
    """What to pass to `Stack` as `postgres`."""
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture(scope="session")
def lasting(tmp_path_factory):
    """Start a service once. A fixture alone would restart it whenever the backend changes."""
    with ExitStack() as cleanup:

        @cache
        def serving(backend, workers, **settings):
            folder = tmp_path_factory.mktemp("service")
            stack = cleanup.enter_context(Stack(folder, backend, **settings))
            stack.fork_service(workers)
            return stack

        yield serving


@pytest.fixture(scope="session")
def service(lasting, backend):
    """A running service with two slots, on each stack. Shared, so leave nothing running on it."""
    return lasting(backend, 2)


@pytest.fixture(scope="session")
def one_service(lasting):
    """Like `service`, for tests to which the stack makes no difference."""
    return lasting(None, 2)
