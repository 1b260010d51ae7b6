"""Keeping web pages and proxies away from a service that asks for no token.

Any page can post to a loopback port, and one whose name resolves to 127.0.0.1 can read from it.
The first shows in `Origin`, the second in `Host`. A proxy would make every remote caller an admin.
"""

from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from service.api.problems import problem

_PROXY = "behind a proxy, set QREUSE_AUTH=token, and make tokens with `qreuse token create NAME`"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def needs_token(auth: str | None, address: str) -> bool:
    """Unless `QREUSE_AUTH` says otherwise, only this machine is served without one."""
    return auth == "token" if auth else not is_loopback(address)


class SameOriginOnly:
    def __init__(self, app: ASGIApp, loopback: bool) -> None:
        self._app, self._loopback = app, loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host, origin = headers.get("host", ""), headers.get("origin")
            if any(map(_is_a_proxys, headers)):
                detail = "without tokens, the service takes no requests that came through a proxy"
                app = problem(403, "proxied", f"{detail}; {_PROXY}")
            elif self._loopback and not is_loopback(_without_port(host)):
                detail = "without tokens, the service answers only as localhost or 127.0.0.1"
                app = problem(403, "foreign_host", f"{detail}; {_PROXY}")
            elif origin is not None and origin.partition("://")[2] != host:
                detail = "without tokens, the service takes no requests from other web pages"
                app = problem(403, "foreign_origin", f"{detail}; {_PROXY}")
        await app(scope, receive, send)


def _is_a_proxys(header: str) -> bool:
    return header in ("forwarded", "via", "x-real-ip") or header.startswith("x-forwarded-")


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
