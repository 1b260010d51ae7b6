"""The dashboard's page. It is static, and talks to the API like any other client."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

FOLDER = Path(__file__).parents[2] / "dashboard"
# Even if users' text ever became markup, it could neither run nor load anything.
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


@router.get("/")
async def get_dashboard() -> FileResponse:
    return FileResponse(FOLDER / "index.html", headers={"Content-Security-Policy": _POLICY})
