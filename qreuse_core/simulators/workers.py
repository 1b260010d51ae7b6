"""Doing jobs on all cores. A simulator is Python, so each core needs a process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar, cast

from qreuse_core.progress import progress_bar
from qreuse_core.specs.errors import PluginError

Result = TypeVar("Result")

_jobs: list[Callable[[], Any]] = []
"""In a worker."""


def cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def do_all(
    jobs: Sequence[Callable[[], Result]], sizes: Sequence[int], workers: int, shown: bool
) -> list[Result]:
    """`sizes` are in episodes. No worker outlives this call, or this process."""
    from gymnasium.vector.utils import CloudpickleWrapper

    # Only Linux forks safely. Elsewhere, cloudpickle carries a notebook's classes over.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    (lifeline, held), results = context.Pipe(duplex=False), []
    given = CloudpickleWrapper(lambda: cast(Any, jobs)), lifeline, held
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _start, given)
    try:
        done = pool.map(_do, range(len(jobs))) if workers > 1 else (job() for job in jobs)
        with progress_bar(sum(sizes), shown=shown, unit="episodes") as bar:
            for result, size in zip(done, sizes, strict=True):
                results.append(result)
                bar.update(size)
        return results
    except BrokenExecutor:
        raise PluginError("a simulator's process died; `workers=1` may show why") from None
    finally:
        held.close()
        pool.shutdown(cancel_futures=True)


def _start(jobs: Callable[[], Any], lifeline: Any, held: Any) -> None:
    def leave_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    held.close()
    threading.Thread(target=leave_with_parent, daemon=True).start()
    _jobs[:] = jobs()


def _do(index: int) -> Any:
    return _jobs[index]()
