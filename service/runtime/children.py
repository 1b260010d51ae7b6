"""Long-lived child processes, for work that holds the GIL, may crash, or must stop at once.

They are forked from a server that has imported the core, so a new one is ready in moments.
"""

import ctypes
import faulthandler
import multiprocessing
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")

_CONTEXT = multiprocessing.get_context("forkserver")
_WATCH_SECONDS = 0.1
_ACTIVITY_BYTES = 400
_LONGEST_FOLDER = 60
# `multiprocessing` reads the status of every child when it starts one, and can read each once.
_BOOKKEEPING = threading.Lock()

_STOP_WATCHING = "stop watching"

_activity = ctypes.create_string_buffer(_ACTIVITY_BYTES)
_parent: Connection


class ChildError(Exception):
    """The function raised. The message is the cause, and a note has the traceback."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(name, message)
        self.name, self.message = name, message


class DeathReport(NamedTuple):
    """What is known of a child that has ended."""

    cause: str
    activity: str
    """What it last passed to `report_activity`."""
    stack: str
    """As `faulthandler` writes it; empty if the child had no chance to."""


class ChildDiedError(Exception):
    def __init__(self, report: DeathReport) -> None:
        super().__init__(report.cause)
        self.report = report


def start_server(*modules: str) -> None:
    """It imports the modules in the background, so call this early."""
    # Otherwise a `random.py` in the user's folder would shadow Python's.
    os.environ["PYTHONSAFEPATH"] = "1"
    if modules:
        _CONTEXT.set_forkserver_preload(list(modules))
    # The server's socket lies in the temporary folder, and its path must fit in about 100 bytes.
    usual = tempfile.gettempdir()
    with _BOOKKEEPING:
        tempfile.tempdir = usual if len(os.fsencode(usual)) <= _LONGEST_FOLDER else "/tmp"
        try:
            forkserver.ensure_running()
        finally:
            tempfile.tempdir = usual


def report_activity(text: str) -> None:
    """In a child. It lies in shared memory, so the parent can read it after any crash."""
    _activity.value = text.encode()[: _ACTIVITY_BYTES - 1]


def stop_being_watched() -> None:
    """In a child, before it does what must not be cut short. It holds until the call returns."""
    _parent.send(_STOP_WATCHING)
    _parent.recv()


class Child:
    def __init__(self, *, as_copy: bool = False) -> None:
        """A copy of this process needs no server, but is safe only while this has one thread."""
        if not as_copy:
            start_server()
        self._pipe, its_pipe = _CONTEXT.Pipe()
        self._stacks, its_stacks = _CONTEXT.Pipe(duplex=False)
        self._activity: Any = _CONTEXT.RawArray(ctypes.c_char, _ACTIVITY_BYTES)
        arguments = its_pipe, its_stacks, self._activity
        context: Any = multiprocessing.get_context("fork") if as_copy else _CONTEXT
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with _BOOKKEEPING, its_pipe, its_stacks:
            self._process.start()
        self.pid: int = self._process.pid

    @property
    def activity(self) -> str:
        return str(self._activity.value.decode(errors="replace"))

    def is_alive(self) -> bool:
        return not self._pipe.closed and not wait([self._process.sentinel], 0)

    def call(
        self, function: Callable[..., Result], *arguments: object, watch: Callable[[], None]
    ) -> Result:
        """Run a function there. `watch` is called meanwhile, and ends the child by raising."""
        self._activity.value = b""
        try:
            self._pipe.send((function, arguments))
            outcome: Result | ChildError = self._receive(watch)
            if outcome == _STOP_WATCHING:
                self._pipe.send(None)
                outcome = self._receive(lambda: None)
        except (EOFError, ConnectionError):
            raise ChildDiedError(self.examine()) from None
        except BaseException:
            self.close()
            raise
        if isinstance(outcome, ChildError):
            raise outcome
        return outcome

    def _receive(self, watch: Callable[[], None]) -> Any:
        while not (ready := wait([self._pipe, self._process.sentinel], _WATCH_SECONDS)):
            watch()
        if self._pipe not in ready:
            raise EOFError
        return self._pipe.recv()

    def examine(self) -> DeathReport:
        """End it, after asking where it is."""
        if self.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGUSR1)
        wait([self._process.sentinel], 2)
        stack = os.read(self._stacks.fileno(), 2**16) if self._stacks.poll() else b""
        status = self.close()
        ending = (
            f"exited with status {status}" if status >= 0 else f"was killed by {_name(-status)}"
        )
        return DeathReport(f"its process {ending}", self.activity, stack.decode(errors="replace"))

    def kill(self) -> None:
        """With whatever it has started. Any thread may call this."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> int:
        """Kill it, and return its exit status."""
        if not self._pipe.closed:
            self._pipe.close()
            self._stacks.close()
            self.kill()
            wait([self._process.sentinel])
        with _BOOKKEEPING:
            self._process.join()
            return int(self._process.exitcode)


def _name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def _serve(pipe: Connection, stacks: Connection, activity: Any) -> None:
    global _activity, _parent
    _activity, _parent = activity, pipe
    # A group of its own, so that a signal meant for the parent is not taken for a crash.
    os.setsid()
    # The parent's standard output may carry results, which a plugin's prints would spoil.
    os.dup2(2, 1)
    # A daemon may start no process, and a plugin may want to.
    multiprocessing.current_process().daemon = False
    faulthandler.enable(stacks.fileno(), all_threads=False)
    faulthandler.register(signal.SIGUSR1, stacks.fileno(), all_threads=False, chain=True)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_outcome(*pipe.recv()))


def _outcome(function: Callable[..., object], arguments: tuple[object, ...]) -> object:
    try:
        return function(*arguments)
    except Exception as error:
        # The error itself may not survive pickling, or may need a plugin to be unpickled.
        failure = ChildError(type(error).__name__, str(error))
        failure.add_note("".join(traceback.format_exception(error)))
        return failure


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os.killpg(0, signal.SIGKILL)
