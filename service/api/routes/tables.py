"""Importing a Q table from a file."""

from fastapi import APIRouter, Response
from pydantic_core import to_json

from qreuse_core.files.tables import read_table
from qreuse_core.specs.evaluation import PolicySource
from qreuse_core.specs.sources import TableSource
from service.api.context import Service
from service.api.heavy import Body, heavy
from service.api.openapi import problems

router = APIRouter(prefix="/tables", tags=["mdps"], responses=problems(413))

_CONTENT = {
    "text/csv": {"schema": {"type": "string"}, "example": "0.2,0.9\n0.4,1.0\n"},
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
}


@router.post(
    "/import",
    response_model=TableSource | PolicySource,
    openapi_extra={"requestBody": {"required": True, "content": _CONTENT}},
)
@heavy
def import_table(service: Service, body: Body) -> Response:
    """Turn a saved Q table into a `table` source, or a saved policy into a `policy` one.

    The body is CSV (bare numbers, or with a header and an index column), NumPy's `.npy` or
    `.npz`, or JSON (lists, or an object by state). Its media type is not read. A pickle is
    refused.
    """
    most_cells = service.limits.answer_numbers
    source = read_table(body.read(), most_cells=most_cells, body_bytes=body.limit)
    return Response(to_json(source), media_type="application/json")
