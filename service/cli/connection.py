"""Reaching a service: the one at `QREUSE_URL`, or else an embedded one, for this command only."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from service.cli.exits import Exit, explained, leave

if TYPE_CHECKING:
    from service.cli.local import LocalClient
    from service.client import Client
    from service.runtime.settings import Settings

# About two seconds: an absent server should not keep a person waiting.
_RETRIES = 3


def is_embedded() -> bool:
    return not os.environ.get("QREUSE_URL")


def require_posix() -> None:
    if sys.platform == "win32":
        leave(
            Exit.BAD_INPUT,
            "the service itself does not run on Windows; set QREUSE_URL to your team's service, "
            "run this command in WSL, or use the Python library",
        )


def settings_with(plugins: list[str] | None) -> "Settings":
    require_posix()
    from service.runtime.settings import Settings

    if plugins:
        # Through the environment, from which a worker's process reads them too.
        os.environ["QREUSE_PLUGINS"] = ",".join([os.environ.get("QREUSE_PLUGINS", ""), *plugins])
    return Settings.from_environment()


@contextmanager
def answering(plugins: list[str] | None) -> Iterator["Client | LocalClient"]:
    """For a question that stores nothing. What a plugin prints stays out of the answer."""
    if not is_embedded():
        with connected(plugins=plugins) as client:
            yield client
        return
    from qreuse_core.plugins import loading
    from service.cli.local import LocalClient

    with explained(), redirect_stdout(sys.stderr):
        settings = settings_with(plugins)
        loading.load(settings.plugins)
        yield LocalClient(settings.limits.guard)


@contextmanager
def connected(*, with_worker: bool = False, plugins: list[str] | None = None) -> Iterator["Client"]:
    from service.client import ApiError, AuthError, Client, ClientError, UnavailableError

    if plugins and not is_embedded():
        leave(
            Exit.BAD_INPUT,
            "code never travels to a service: ask its operator to install the plugin and drop "
            "--plugin, or unset QREUSE_URL to run it here",
        )
    with explained(), ExitStack() as stack:
        url = None
        if is_embedded():
            require_posix()
            if with_worker:
                from service.runtime import children

                children.start_server("worker.preload")
            from service.runtime.server import embedded

            url = stack.enter_context(embedded(settings_with(plugins), with_worker=with_worker))
        try:
            yield stack.enter_context(Client(url, retries=_RETRIES))
        except UnavailableError as error:
            leave(Exit.UNAVAILABLE, str(error))
        except AuthError as error:
            hint = "; set QREUSE_TOKEN" if error.status == 401 else ""
            leave(Exit.BAD_INPUT, f"{error}{hint}")
        except ClientError as error:
            crashed = isinstance(error, ApiError) and error.status >= 500
            leave(Exit.UNAVAILABLE if crashed else Exit.BAD_INPUT, str(error))
