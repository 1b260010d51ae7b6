"""Requests with retries. Every request that the client makes is safe to repeat."""

import io
import json
import os
import secrets
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from qreuse_core.files.formats import whole_file
from service.client.errors import ClientError, NotFoundError, UnavailableError, error_of
from service.models import END_MARK

Model = TypeVar("Model", bound=BaseModel)
File = str | Path

_DEFAULT_URL = "http://127.0.0.1:8000"


class Transport:
    def __init__(self, url: str | None = None, token: str | None = None, *, retries: int = 6):
        url = url or os.environ.get("QREUSE_URL") or _DEFAULT_URL
        token = (token or os.environ.get("QREUSE_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise ClientError("the token holds characters that no token has")
        address = _address(url)
        self._place = str(address.copy_with(userinfo=b""))
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(120, connect=5),
            # Plain HTTP needs no certificates, which are slow to load.
            verify=address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=address.host not in ("127.0.0.1", "::1", "localhost"),
        )
        self._retrying = Retrying(
            retry=retry_if_exception_type(UnavailableError),
            stop=stop_after_attempt(retries + 1),
            wait=wait_exponential(0.25, max=8),
            reraise=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _call(self, model: type[Model], method: str, path: str, **request: Any) -> Model:
        answer = io.BytesIO()
        self._send(answer, method, path, **request)
        try:
            return model.model_validate_json(answer.getvalue())
        except ValidationError:
            raise ClientError(f"{self._place} does not answer as qreuse would") from None

    def _fetch(self, route: str, **query: object) -> io.BytesIO:
        answer = io.BytesIO()
        self._send(answer, "GET", route, query=query)
        answer.seek(0)
        return answer

    def _save(
        self,
        route: str,
        file: File,
        format: str | None = None,
        document: object = None,
        **query: object,
    ) -> None:
        query["format"] = format or Path(file).suffix.removeprefix(".").lower()
        with whole_file(Path(file)) as answer:
            method = "GET" if document is None else "POST"
            self._send(answer, method, route, query=query, document=document)

    def _send(self, answer: IO[bytes], method: str, path: str, **request: Any) -> None:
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
        content: bytes | None = None,
    ) -> None:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        params = json.loads(json.dumps(given, default=_plain))
        if document is not None:
            content = json.dumps(document, default=_plain).encode()
        mark = secrets.token_hex(16)
        headers = {"Content-Type": "application/json", END_MARK: mark, **(headers or {})}
        try:
            with self._http.stream(
                method, f"/v1{path}", params=params, content=content, headers=headers
            ) as response:
                if not response.is_success:
                    raise error_of(response)
                self._receive(response, answer, mark.encode())
        except httpx.TransportError as error:
            raise UnavailableError(f"no answer from {self._place}: {error}") from error

    def _receive(self, response: httpx.Response, answer: IO[bytes], mark: bytes) -> None:
        """Behind some proxies, only the mark at its end tells a whole download from a cut one."""
        answer.seek(0)
        tail = b""
        for piece in response.iter_bytes():
            answer.write(piece)
            tail = (tail + piece)[-len(mark) :]
        if tail != mark and END_MARK in response.headers:
            raise UnavailableError(f"the download from {self._place} was cut short")
        answer.truncate(answer.tell() - len(mark) * (tail == mark))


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
