"""Fixtures for both stacks: SQLite with the embedded broker, and Postgres with Redis."""

import json
import multiprocessing
import os
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.core.helpers import CHAIN, EVERY_LEARNER, UCB_H, run
from tests.stack import Postgres, Stack, find_program
from worker.simulation import warm_up

ROOT = Path(__file__).parents[1]
PAPER = json.loads((ROOT / "examples/paper.json").read_text())


def require(*programs):
    if missing := [name for name in programs if not find_program(name)]:
        pytest.skip(f"{' and '.join(missing)} not installed")


def pytest_sessionstart(session):
    """Compile the kernels once, or every process of the tests would begin to."""
    if not hasattr(session.config, "workerinput"):
        run(CHAIN, UCB_H)
        # Each compiles on a core of its own.
        other = multiprocessing.get_context("fork").Process(target=warm_up, args=(0,))
        other.start()
        run(CHAIN, *EVERY_LEARNER)
        other.join()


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
            stack.serve(workers)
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
