"""Request bodies. A large one waits for its turn on disk."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated

from fastapi import Depends, Request

from qreuse_core.files.documents import read_json
from service.api.context import Service
from service.api.heavy.pool import reserve
from service.errors import TooLargeError, UnavailableError

_IN_MEMORY_BYTES = 2**17
# As Python's objects, validated and outlined, a table takes this many times its text.
_GROWTH = 16


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    size: int
    limit: int

    def read(self) -> bytes:
        """In a heavy route. It reserves the memory that parsing will take."""
        reserve(_GROWTH * self.size)
        self.file.seek(0)
        return self.file.read()

    def json(self) -> object:
        return read_json(self.read(), body_bytes=self.limit)


async def _upload(request: Request, service: Service) -> AsyncIterator[Upload]:
    limit = service.limits.body_bytes

    def check(size: int) -> None:
        if size > limit:
            detail = f"the body is above the limit `body_bytes` of {limit:,}"
            raise TooLargeError("body_too_large", f"{detail}; use the Python library")

    announced = int(request.headers.get("content-length", 0))
    if limit < announced <= 2 * limit and request.headers.get("connection") == "close":
        # Closing with bytes unread resets the connection, and a proxy would report only that.
        async for _ in request.stream():
            pass
    check(announced)
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        try:
            async for piece in request.stream():
                check(file.tell() + len(piece))
                file.write(piece)
            file.flush()
        except OSError as error:
            detail = f"the service cannot hold the body in its temporary folder: {error.strerror}"
            raise UnavailableError("disk_full", detail) from error
        yield Upload(file, file.tell(), limit)


Body = Annotated[Upload, Depends(_upload)]
