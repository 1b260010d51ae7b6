"""What the server of child processes does once, so that no child has to."""

import gc
import signal

# Ctrl-C is for the parent, and the server ignores it only once it has imported this.
signal.signal(signal.SIGINT, signal.SIG_IGN)


def _prepare() -> None:
    # Collections would walk the libraries, for a quarter of the time before the first run.
    gc.disable()
    from worker.simulation import start_numba

    start_numba()
    # A collection in a child would copy every page that it shares with the server.
    gc.freeze()
    gc.enable()


_prepare()
