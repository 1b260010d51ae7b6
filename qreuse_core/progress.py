"""The progress bar of the library and the client. Plain text, so a notebook needs no widget."""

import sys
import threading
from typing import Any


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def progress_bar(total: int | None, *, shown: bool, unit: str = "runs") -> Any:
    from tqdm import tqdm

    # Its default lock is a semaphore between processes, which a process that is killed would leak.
    bar: Any = type("Bar", (tqdm,), {"_lock": threading.RLock(), "monitor_interval": 0})
    return bar(total=total, unit=f" {unit}", disable=not shown, leave=False, smoothing=0.05)
