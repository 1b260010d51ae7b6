"""Running a worker as a child process."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# With -P, a `service.py` in the user's folder cannot shadow our package.
_QREUSE = sys.executable, "-P", "-c", "from service.cli import main; main()"
_RESTART_SECONDS = 1
_GRACE_SECONDS = 5

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker(slots: int | None, log_level: str) -> Iterator[None]:
    """Keep a worker running, and restart it if it dies.

    The worker leaves when its standard input closes, which happens even if this process is killed.
    """
    stop = threading.Event()
    command = [*_QREUSE, "worker", "--until-eof"]
    if slots:
        command += ["--concurrency", str(slots)]
    environment = {**os.environ, "QREUSE_LOG_LEVEL": log_level}
    thread = threading.Thread(target=_supervise, args=(command, environment, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _supervise(command: list[str], environment: Mapping[str, str], stop: threading.Event) -> None:
    while not stop.is_set():
        # In a group of its own, so that Ctrl-C reaches only us, and we decide what happens.
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, process_group=0)
        while worker.poll() is None and not stop.wait(0.1):
            pass
        try:
            worker.communicate(timeout=_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            worker.kill()
            worker.wait()
        if not stop.is_set():
            log.warning("the worker exited with status %d; restarting it", worker.returncode)
            stop.wait(_RESTART_SECONDS)
