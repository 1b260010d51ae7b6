"""The decorators that send a route's requests through the pool."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial, update_wrapper
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from qreuse_core.analysis.options import Option, spread
from service.api.context import Caller
from service.api.heavy.jobs import Work
from service.api.heavy.pool import WorkPool
from service.api.heavy.semaphore import WaitBudget
from service.api.heavy.sending import deliver, held_while_sent
from service.api.problems import REFUSALS, refusal
from service.store import experiments

Route = Callable[..., object]
Endpoint = Callable[..., Awaitable[Response]]

# Half of the minute after which proxies give up, which leaves the other half for the work.
_LONGEST_WAIT_SECONDS = 30


def heavy(route: Route) -> Endpoint:
    """Run it in a child process, when its turn has come."""
    return _endpoint(route, remember=False)


def remembered(route: Route) -> Endpoint:
    """Like `heavy`, where the answer follows from the URL and the runs of the experiment `id`."""
    return _endpoint(route, remember=True)


def _endpoint(route: Route, *, remember: bool) -> Endpoint:
    async def endpoint(*, _request: Request, _caller: Caller, **arguments: Any) -> Response:
        return _Queued(_request, _caller.name, partial(_compute, endpoint, arguments), remember)

    # FastAPI reads the signature, and so supplies the route's parameters and these two.
    ours = [*inspect.signature(endpoint).parameters.values()][:2]
    theirs = spread(route, _as_query)
    update_wrapper(endpoint, route)
    vars(endpoint)["__signature__"] = theirs.replace(
        parameters=[*theirs.parameters.values(), *ours]
    )
    return endpoint


def _as_query(kind: Any, option: Option) -> Any:
    query = Query(alias=option.repeated_as, description=option.help, **option.bounds)
    return Annotated[kind, query]


def _compute(endpoint: Endpoint, arguments: dict[str, Any]) -> Response:
    """In the child. Pickle finds a function by its name, which is now the endpoint's."""
    try:
        answer: object = inspect.unwrap(endpoint)(**arguments)
    except REFUSALS as error:
        return refusal(error)
    if isinstance(answer, Response):
        return answer
    return Response(to_json(answer, inf_nan_mode="null"), media_type="application/json")


class _Queued(Response):
    """A response that is yet to be computed."""

    def __init__(self, request: Request, caller: str, work: Work, remember: bool) -> None:
        super().__init__()
        self._request, self._caller, self._work, self._remember = request, caller, work, remember
        self._pool: WorkPool = request.app.state.pool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with AsyncExitStack() as held:
            hung_up = asyncio.create_task(_until_hung_up(receive))
            held.callback(hung_up.cancel)
            wait = WaitBudget(hung_up, _LONGEST_WAIT_SECONDS)
            async with AsyncExitStack() as turn:
                response = await self._answer(wait, turn)
                # Still its turn, so that answers are not computed faster than they are taken.
                # A 202 has changed something, and must not turn into a refusal.
                if (size := held_while_sent(response)) and response.status_code != 202:
                    await held.enter_async_context(self._pool.sending(wait, self._caller, size))
            await deliver(response, self._request, send, wait)
        # FastAPI gives us the tasks that a route's dependencies asked for.
        if self.background and response.status_code < 400:
            await self.background()

    async def _answer(self, wait: WaitBudget, turn: AsyncExitStack) -> Response:
        scope = self._request.scope
        run = partial(self._pool.run, wait, (self._caller, scope["route"].name), turn, self._work)
        if not self._remember:
            return await run()
        ask = scope["app"].state.context.database.ask
        question = scope["path"], scope["query_string"]
        async with self._pool.in_line(wait, question):
            # It is asked every time, since another process may have resumed or deleted it.
            row = await run_in_threadpool(ask, experiments.find, scope["path_params"]["id"])
            key = question, row.status, row.finished_at, row.runs_done
            response = self._pool.answers.get(key) or await run()
            if response.status_code == 200:
                # The cache refuses an answer that is larger than all of it.
                with suppress(ValueError):
                    self._pool.answers[key] = response
            return response


async def _until_hung_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
