"""Real processes that start at once: each is forked from one that has imported everything.

Importing takes seconds, and the tests start dozens of services. The tests of Compose, of the disk
and of the image run the real command, so that its imports are tested too.
"""

import gc
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from subprocess import TimeoutExpired
from unittest.mock import patch

from service.runtime import children

_CONTEXT = multiprocessing.get_context("forkserver")
_IMPORTED = [
    "alembic.command",
    "celery.worker.consumer",
    "gymnasium.envs.toy_text",
    "qreuse_core.exports.rows",
    "qreuse_core.figures.maps",
    "qreuse_core.figures.plots",
    "service.cli",
    "service.runtime.server",
    "service.store.postgres",
    "worker.running",
    "worker.preload",
]
_CONTEXT.set_forkserver_preload(_IMPORTED)


class Forked:
    """A process that calls `main`, with as much of `Popen` as the tests use."""

    def __init__(self, main, arguments, env, log):
        self._process = _CONTEXT.Process(target=_run, args=(main, arguments, env, log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise TimeoutExpired(self._process.name, timeout)
        return self.poll()

    def send_signal(self, number):
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(main, arguments, env, log):
    # As in the tests' own process, or collections would walk what it builds again and again.
    gc.set_threshold(50_000)
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as file:
        for output in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), output.fileno())
    sys.argv[1:] = map(str, arguments)
    resolve_name(main)()


def work():
    for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep):
        if folder and (customisation := Path(folder, "sitecustomize.py")).exists():
            exec(customisation.read_text(), {})
    _with_a_forked_server("service.cli:main")


def serve():
    _with_a_forked_server("service.cli:main")


def _with_a_forked_server(main):
    """The server of its child processes is forked as well."""
    with patch("multiprocessing.util.spawnv_passfds", _fork_for_python):
        children.start_server()
    resolve_name(main)()


def _fork_for_python(_, command, kept):
    """In place of starting `python -c CODE` with only these files open."""
    if pid := os.fork():
        return pid
    try:
        for below, above in pairwise([2, *sorted(kept), os.sysconf("SC_OPEN_MAX")]):
            os.closerange(below + 1, above)
        exec(command[-1], {})
    finally:
        os._exit(0)
