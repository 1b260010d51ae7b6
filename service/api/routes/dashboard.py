"""The dashboard. It is static, and talks to the API like any other client."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_FOLDER = Path(__file__).parents[2] / "dashboard"
_HEADERS = {
    # Even if users' text ever became markup, it could neither run nor load anything.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    # Or after an upgrade, a browser could mix old modules with new ones.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def get_dashboard() -> FileResponse:
    return FileResponse(_FOLDER / "index.html", headers=_HEADERS)


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_FOLDER)
        # The build adds `ace/`, and so in an editable install it does not lie in the checkout.
        self.all_directories.append(str(distribution("qreuse").locate_file("service/editor")))

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response
