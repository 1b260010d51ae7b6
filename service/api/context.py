"""What a route can ask for: the backends and the caller."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from qreuse_core.analysis.options import OptionError
from service.api.waiting import Waiter
from service.errors import ForbiddenError, UnauthorizedError
from service.limits import Limits
from service.queue.broker import Broker
from service.runtime.settings import Settings
from service.store import tokens
from service.store.database import Database
from service.store.tokens import Holder

_LOCAL_USER = Holder("local", admin=True)
_BEARER = HTTPBearer(
    auto_error=False, scheme_name="token", description="Made with `qreuse token create NAME`."
)


@dataclass(frozen=True)
class Context:
    database: Database
    broker: Broker
    waiter: Waiter
    settings: Settings
    needs_token: bool

    def __reduce__(self) -> tuple[object, ...]:
        return _context_of_child, (self.database, self.settings, self.needs_token)

    @property
    def limits(self) -> Limits:
        return self.settings.limits


@cache
def _context_of_child(database: Database, settings: Settings, needs_token: bool) -> Context:
    return Context(database, Broker(settings), Waiter(database), settings, needs_token)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]


async def authenticate(
    service: Service, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Holder:
    if not service.needs_token:
        return _LOCAL_USER
    if given is None:
        raise UnauthorizedError("token_required", "send the header `Authorization: Bearer TOKEN`")
    holder = await run_in_threadpool(service.database.ask, tokens.holder_of, given.credentials)
    if holder is None:
        raise UnauthorizedError("token_invalid", "this token is unknown or has been revoked")
    return holder


async def refuse_unknown_parameters(request: Request) -> None:
    """Ignoring a misspelt `dry_run` would submit the experiment."""
    known = [field.alias for field in request.scope["route"].dependant.query_params]
    for name in request.query_params:
        if name not in known:
            takes = ", ".join(known) or "none"
            raise OptionError(name[:100], f"no such parameter; this route takes {takes}")


def require_owner(caller: Holder, owner: str) -> None:
    if caller.name != owner and not caller.admin:
        raise ForbiddenError("not_owner", f"only its owner, {owner}, or an admin may do this")


Caller = Annotated[Holder, Depends(authenticate)]
ExperimentId = Annotated[str, Path(description="The experiment's id.")]
