"""The life of a worker's own process: starting, and stopping when it is told to."""

import os
import signal
import sys
import threading
from contextlib import closing, suppress

from service.runtime import children, plugins
from service.runtime.kernels import compile_usual
from service.runtime.settings import Settings
from service.runtime.startup import configure_logging, open_backends
from worker.duties import working

_WARMING_NICENESS = 10


def work(settings: Settings, slots: int | None, *, until_eof: bool) -> int:
    """Returns the exit status."""
    configure_logging(settings.log_level)
    installed = plugins.load(settings.plugins)
    database, broker = open_backends(settings, migrate=False)
    asked_to_stop = _stop_signal(until_eof=until_eof)
    threading.Thread(target=_warm_up, daemon=True).start()
    with working(settings, database, broker, slots, installed) as broken:
        # A signal's handler runs in this thread, and could not set an event that it is locking.
        while not (asked_to_stop.is_set() or broken.wait(0.1)):
            pass
    return 0 if asked_to_stop.is_set() else 1


def _warm_up() -> None:
    with suppress(children.ChildDiedError), closing(children.Child()) as child:
        child.call(compile_usual, _WARMING_NICENESS, watch=lambda: None)


def _stop_signal(*, until_eof: bool) -> threading.Event:
    asked = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: asked.set())

    def await_eof() -> None:
        os.read(sys.stdin.fileno(), 1)
        asked.set()

    if until_eof:
        threading.Thread(target=await_eof, daemon=True).start()
    return asked
