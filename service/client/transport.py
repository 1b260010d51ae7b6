"""Requests with retries. Every request that the client makes is safe to repeat."""

import io
import json
import os
from collections.abc import Mapping
from typing import IO, Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from service.client.errors import ClientError, NotFoundError, UnavailableError, error_of

Model = TypeVar("Model", bound=BaseModel)

_DEFAULT_URL = "http://127.0.0.1:8000"


class Transport:
    def __init__(self, url: str | None, token: str | None, retries: int) -> None:
        url = url or os.environ.get("QREUSE_URL") or _DEFAULT_URL
        token = (token or os.environ.get("QREUSE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise ClientError("the token holds characters that no token has")
        self._address = _address(url)
        self._http = httpx.Client(
            base_url=self._address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(120, connect=5),
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=self._address.host not in ("127.0.0.1", "::1", "localhost"),
        )
        self._retrying = Retrying(
            retry=retry_if_exception_type(UnavailableError),
            stop=stop_after_attempt(retries + 1),
            wait=wait_exponential(0.25, max=8),
            reraise=True,
        )

    def close(self) -> None:
        self._http.close()

    def call(self, model: type[Model], method: str, path: str, **request: Any) -> Model:
        answer = io.BytesIO()
        self.send(answer, method, path, **request)
        try:
            return model.model_validate_json(answer.getvalue())
        except ValidationError:
            raise ClientError(f"{self._place} does not answer as qreuse would") from None

    def send(self, answer: IO[bytes], method: str, path: str, **request: Any) -> None:
        for attempt in self._retrying.copy():
            with attempt:
                try:
                    self._send_once(answer, method, path, **request)
                except NotFoundError:
                    # An earlier attempt, whose answer was lost, may have deleted it.
                    if method != "DELETE" or attempt.retry_state.attempt_number == 1:
                        raise

    def _send_once(
        self,
        answer: IO[bytes],
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        document: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        params = {name: value for name, value in (query or {}).items() if value is not None}
        content = None if document is None else json.dumps(document, default=_plain)
        headers = {"Content-Type": "application/json", **(headers or {})}
        try:
            with self._http.stream(
                method, f"/v1{path}", params=params, content=content, headers=headers
            ) as response:
                if not response.is_success:
                    raise error_of(response)
                answer.seek(0)
                answer.truncate()
                answer.writelines(response.iter_bytes())
        except httpx.TransportError as error:
            raise UnavailableError(f"no answer from {self._place}: {error}") from error

    @property
    def _place(self) -> str:
        return str(self._address.copy_with(userinfo=b""))


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except httpx.InvalidURL:
        pass
    raise ClientError(f"give the service's URL in the form {_DEFAULT_URL}")


def _plain(value: Any) -> object:
    """Specs, NumPy's values and ranges, as JSON."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")
