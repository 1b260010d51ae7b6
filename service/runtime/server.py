"""Serving the API, beside a worker."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pkgutil import resolve_name

import uvicorn

from qreuse_core.plugins.loading import installed
from service.api.app import create_app
from service.api.context import Context
from service.api.heavy import Processes
from service.api.origins import is_loopback, needs_token
from service.api.waiting import Waiter
from service.errors import SetupError
from service.runtime import plugins
from service.runtime.settings import Settings
from service.runtime.startup import configure_logging, open_backends
from service.runtime.supervisor import supervised_worker

# Longer than clients and proxies keep a connection, or it could close under their next request.
_KEEP_ALIVE_SECONDS = 75
# When the service stops, costly requests have this long to finish.
_FINISHING_SECONDS = 1
# By name, since the worker imports the service.
_WORKER = "worker.running:working"

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, context: Context, processes: Processes, *, loopback: bool) -> None:
        app = create_app(context, processes, loopback=loopback)
        config = uvicorn.Config(
            app,
            log_config=None,
            timeout_graceful_shutdown=5,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        )
        super().__init__(config)
        self.context, self._processes = context, processes

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.context.waiter.release_all()
        asyncio.get_running_loop().call_later(_FINISHING_SECONDS, self._processes.close)
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int, slots: int | None) -> None:
    configure_logging(settings.log_level)
    # Uvicorn raises the signal again once it has stopped; let that unwind the stack.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        server, listener, url = stack.enter_context(
            _prepared(settings, Processes(settings), host, port)
        )
        if slots != 0:
            stack.enter_context(supervised_worker(slots, settings.log_level))
        access = "tokens required" if server.context.needs_token else "no tokens"
        log.info("serving on %s (%s); the API reference is at %s/docs", url, access, url)
        server.run([listener])


@contextmanager
def embedded(settings: Settings, *, with_worker: bool) -> Iterator[str]:
    """The service on a free loopback port, for the length of a command. Yields its URL."""
    quiet = settings.model_copy(update={"log_level": "WARNING"})
    configure_logging(quiet.log_level)
    processes = Processes(quiet)
    # A command asks for one thing at a time, and a new process would import everything again.
    processes.add_copy()
    with ExitStack() as stack:
        server, listener, url = stack.enter_context(_prepared(quiet, processes, "127.0.0.1", 0))
        if with_worker:
            # In threads, since a process would spend a second on what this one has imported.
            working = resolve_name(_WORKER)
            backends = server.context.database, server.context.broker
            stack.enter_context(working(quiet, *backends, None, installed()))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _prepared(
    settings: Settings, processes: Processes, host: str, port: int
) -> Iterator[tuple[_Server, socket.socket, str]]:
    with closing(processes), _listen(host, port) as listener:
        plugins.load(settings.plugins)
        database, broker = open_backends(settings, migrate=True)
        address, bound_port = listener.getsockname()[:2]
        guarded = needs_token(settings.auth, address)
        context = Context(database, broker, Waiter(database), settings, guarded)
        url = f"http://{f'[{host}]' if ':' in host else host}:{bound_port}"
        server = _Server(context, processes, loopback=is_loopback(address))
        # The last collection, at exit, would walk all the libraries: a fifth of a short command.
        gc.freeze()
        yield server, listener, url


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        detail = f"cannot listen on {host}:{port}: {error.strerror}; try another --host or --port"
        raise SetupError(detail) from None
    # Connections inherit it. Without it, small answers wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
