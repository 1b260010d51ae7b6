"""Every error as `application/problem+json`. Input is never echoed: it may not be fit to serve."""

import logging
from collections.abc import Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from qreuse_core.analysis.options import OptionError
from qreuse_core.specs.errors import SpecError
from service.errors import ServiceError, UnavailableError
from service.models import FieldError, Problem

MEDIA_TYPE = "application/problem+json"
REFUSALS = ServiceError, SpecError, OptionError
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "10"},
    503: {"Retry-After": "2"},
}

log = logging.getLogger(__name__)


def problem(
    status: int,
    code: str,
    detail: str,
    errors: list[FieldError] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem(title=title, status=status, code=code, detail=detail, errors=errors)
    headers = headers or _HEADERS.get(status)
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def refusal(error: ServiceError | SpecError | OptionError) -> Response:
    if isinstance(error, SpecError):
        errors = [FieldError(pointer=each.pointer, detail=each.detail) for each in error.faults]
        return problem(422, "invalid_body", str(error.faults[0]), errors)
    if isinstance(error, OptionError):
        return _bad_parameters([(error.option, error.detail)])
    if isinstance(error, UnavailableError):
        log.warning("%s: %s", error.code, error.__cause__ or error.detail)
    return problem(error.status, error.code, error.detail)


def add_handlers(app: FastAPI) -> None:
    async def refused(request: Request, error: Any) -> Response:
        return refusal(error)

    for kind in REFUSALS:
        app.add_exception_handler(kind, refused)

    @app.exception_handler(RequestValidationError)
    async def bad_parameters(request: Request, error: RequestValidationError) -> Response:
        return _bad_parameters([(each["loc"][1], _plain(each["msg"])) for each in error.errors()])

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        headers = error.headers
        # Starlette names only the methods of the first route that has this path.
        if error.status_code == 405 and (allowed := _methods(app, request)):
            headers = {"Allow": ", ".join(allowed)}
        return problem(error.status_code, code, "see /docs for the routes", headers=headers)

    @app.exception_handler(ClientDisconnect)
    async def hung_up(request: Request, error: ClientDisconnect) -> Response:
        # Nobody reads it. In the metrics, this is the status that nginx gives such a request.
        return Response(status_code=499)

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> Response:
        return problem(500, "internal_error", "this is a bug in qreuse; the server's log has more")


def _methods(app: FastAPI, request: Request) -> list[str]:
    def takes(method: str) -> bool:
        scope = {**request.scope, "method": method}
        return any(route.matches(scope)[0] is Match.FULL for route in app.routes)

    return [method for method in HTTPMethod if takes(method)]


def _plain(message: str) -> str:
    """Pydantic's message, in the style of ours."""
    return (message[0].lower() + message[1:]).removeprefix("value error, ")


def _bad_parameters(faults: list[tuple[str, str]]) -> Response:
    errors = [
        FieldError(pointer="", parameter=name, detail=f"{name}: {detail}")
        for name, detail in faults
    ]
    return problem(422, "invalid_parameter", errors[0].detail, errors)
