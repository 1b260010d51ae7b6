"""What the server of child processes does once, so that no child has to."""

import atexit
import gc
import os
import signal

# Ctrl-C is for the parent, and the server ignores it only once it has imported this.
signal.signal(signal.SIGINT, signal.SIG_IGN)


def _prepare() -> None:
    gc.disable()
    from worker.simulation import start_numba

    start_numba()
    # A collection in a child would copy every page that it shares with the server.
    gc.freeze()
    gc.enable()
    # Whoever reads the parent's output waits for the server too, which has nothing to tidy.
    atexit.register(os._exit, 0)


_prepare()
