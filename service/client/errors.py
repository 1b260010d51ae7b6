"""The client's errors, by what a caller can do about them."""

import httpx
from pydantic import ValidationError

from service.models import FieldError, Problem


class ClientError(Exception):
    """The base of all the client's errors."""


class UnavailableError(ClientError):
    """The service, or its database, did not answer, even after retries."""


class ApiError(ClientError):
    """The service refused. `code` is stable; `errors` names each field at fault."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.status, self.code, self.detail = problem.status, problem.code, problem.detail
        self.errors: list[FieldError] = problem.errors or []

    def __str__(self) -> str:
        lines = [f"{each.pointer}: {each.detail}".removeprefix(": ") for each in self.errors]
        return "\n".join(lines) or self.detail


class InvalidRequestError(ApiError):
    """The spec or a parameter is wrong, or above a limit."""


class AuthError(ApiError):
    """The token is missing or unknown, or its holder may not do this."""


class NotFoundError(ApiError):
    """There is no such experiment, arm or finished run."""


class ConflictError(ApiError):
    """The experiment's state, or an earlier use of the idempotency key, forbids this."""


class QuotaError(ApiError):
    """The owner has too many unfinished experiments; wait for one to end, or cancel one."""


_BY_STATUS = {
    401: AuthError,
    403: AuthError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidRequestError,
    422: InvalidRequestError,
    429: QuotaError,
}
_FROM_A_PROXY = {
    404: "not as qreuse would; if it is served under a path, put that in its URL",
    413: "so a proxy in front of qreuse limits the size of a body; "
    "ask its administrator to raise that (in nginx, `client_max_body_size`)",
    502: "so a proxy is there, but cannot reach qreuse",
    504: "so a proxy gave up waiting for qreuse (in nginx, after `proxy_read_timeout`)",
}


def error_of(response: httpx.Response) -> ClientError:
    status = response.status_code
    try:
        problem = Problem.model_validate_json(response.read())
    except ValidationError:
        cause = _FROM_A_PROXY.get(status, "not as qreuse would")
        detail = f"the server answered {status} {response.reason_phrase}, {cause}"
        problem = Problem(
            title=response.reason_phrase, status=status, code="foreign", detail=detail
        )
    if status in (502, 503, 504):
        return UnavailableError(problem.detail)
    return _BY_STATUS.get(status, ApiError)(problem)
