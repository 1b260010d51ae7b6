"""What the server of child processes does once, so that no child has to."""

import gc
import signal

# Ctrl-C is for the parent, and the server ignores it only once it has imported this.
signal.signal(signal.SIGINT, signal.SIG_IGN)


def _prepare() -> None:
    # Collections would walk the libraries, for a quarter of the time before the first run.
    gc.disable()
    import worker.simulation  # noqa: F401
    from qreuse_core import solve

    # Numba's first kernel takes far longer to load than any other.
    solve({"kind": "chain", "horizon": 2})
    # A collection in a child would copy every page that it shares with the server.
    gc.freeze()
    gc.enable()


_prepare()
