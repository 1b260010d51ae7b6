"""Real processes that start at once: each is forked from one that has imported everything.

Importing takes seconds, and the tests start dozens of services. The tests of Compose, of the disk
and of a restart run the real command, so that its imports are tested too.
"""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from pkgutil import resolve_name
from subprocess import TimeoutExpired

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
    "worker.process",
    "worker.preload",
]


class Forked:
    """A process that calls `main`, with as much of `Popen` as the tests use."""

    def __init__(self, main, arguments, env, log):
        _CONTEXT.set_forkserver_preload(_IMPORTED)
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
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as file:
        for output in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), output.fileno())
    sys.argv[1:] = map(str, arguments)
    resolve_name(main)()
