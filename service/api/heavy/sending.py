"""Sending large answers: a little at a time, and so that a cut one never passes as whole.

HTTP/1.1 marks the end of a stream. In HTTP/1.0, which nginx speaks to its upstream by default, the
end looks the same as a cut. Our client and dashboard therefore name a mark to put after the last
byte. For other callers over HTTP/1.0, the file is made twice: first only to learn its length.
"""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Send

from service.api.heavy.semaphore import WaitBudget
from service.errors import ServiceError
from service.models import END_MARK

_SLICE_BYTES = 2**18
_DOWNLOAD_BYTES = 16 * 2**20
_STALLED_SECONDS = 60
# Downloads take turns at these threads, a piece at a time, and so leave the others to the routes.
_MAKERS = ThreadPoolExecutor(2)

log = logging.getLogger(__name__)


class Download(Response):
    """A file that is made as it is sent. Each call of `pieces` must give as many bytes.

    `pieces` is pickled, and called in the API's own process, so each piece must be quick to make.
    """

    def __init__(
        self, pieces: Callable[[], Iterator[bytes]], media_type: str, filename: str | None = None
    ) -> None:
        saved = {"Content-Disposition": f'attachment; filename="{filename}"'} if filename else None
        super().__init__(media_type=media_type, headers=saved)
        del self.headers["Content-Length"]
        self.pieces = pieces


def held_while_sent(response: Response) -> int:
    """In bytes. An answer that the connection takes at once holds none."""
    if isinstance(response, Download):
        return _DOWNLOAD_BYTES
    return len(response.body) if len(response.body) > _SLICE_BYTES else 0


async def deliver(response: Response, request: Request, send: Send, wait: WaitBudget) -> None:
    ending = response.body
    if isinstance(response, Download):
        ending = await _frame(response, request, wait)
    status, headers = response.status_code, response.raw_headers
    await send({"type": "http.response.start", "status": status, "headers": headers})
    try:
        if isinstance(response, Download):
            async for piece in _pieces(response, wait):
                await _send_slowly(send, piece)
        await _send_slowly(send, ending)
        await send({"type": "http.response.body"})
    # Returning before the end makes the server close the connection, which tells the caller.
    except ClientDisconnect:
        pass
    except TimeoutError:
        log.warning("%s was cut short: its reader stalled", request.url.path)
    except ServiceError as error:
        log.warning("%s was cut short: %s", request.url.path, error.detail)


async def _frame(download: Download, request: Request, wait: WaitBudget) -> bytes:
    """Set the header that shows where the file ends, and return what follows the file."""
    mark = request.headers.get(END_MARK, "")
    if re.fullmatch("[0-9A-Za-z]{8,64}", mark):
        download.headers.update({END_MARK: mark, "Cache-Control": "no-store"})
        return mark.encode()
    if request.scope["http_version"] == "1.0":
        lengths = [len(piece) async for piece in _pieces(download, wait)]
        download.headers["Content-Length"] = str(sum(lengths))
    return b""


async def _pieces(download: Download, wait: WaitBudget) -> AsyncIterator[bytes]:
    pieces, loop = download.pieces(), asyncio.get_running_loop()
    while (piece := await loop.run_in_executor(_MAKERS, next, pieces, None)) is not None:
        wait.check()
        yield piece


async def _send_slowly(send: Send, data: bytes | memoryview) -> None:
    """Handed over whole, the data would be copied for each reader who is slow to take it."""
    for at in range(0, len(data), _SLICE_BYTES):
        part = data[at : at + _SLICE_BYTES]
        async with asyncio.timeout(_STALLED_SECONDS):
            await send({"type": "http.response.body", "body": part, "more_body": True})
        # Sending to a quick reader never waits, and so would keep other requests waiting.
        await asyncio.sleep(0)
