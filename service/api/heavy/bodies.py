"""Request bodies. A large one waits for its turn on disk."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated

from fastapi import Depends, Request

from qreuse_core.files.documents import read_json
from service.api.context import Service
from service.errors import TooLargeError, UnavailableError

_IN_MEMORY_BYTES = 2**17


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]

    def __reduce__(self) -> tuple[object, ...]:
        return Upload, (BytesIO(self.read()),)

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()

    def json(self) -> object:
        return read_json(self.read())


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
        yield Upload(file)


Body = Annotated[Upload, Depends(_upload)]
