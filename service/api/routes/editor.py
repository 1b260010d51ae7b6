"""What the dashboard's editor and forms ask for. These routes are no part of the API."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field, TypeAdapter

from qreuse_core.analysis.reports import Report
from qreuse_core.assessment.evaluating import following
from qreuse_core.figures.options import Width
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.places import Place, named_in, places_of
from qreuse_core.files.yaml import read_yaml
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.evaluation import EvaluationSpec
from qreuse_core.specs.stored import read_stored
from service.api.context import ExperimentId, Service
from service.api.heavy import Body, heavy
from service.api.openapi import example_specs
from service.api.routes.figures import as_image
from service.limits import Limits
from service.store import experiments

router = APIRouter(prefix="/editor", include_in_schema=False)

# YAML is read a hundred times more slowly than JSON. At worst, this much takes about a second.
_LONGEST_YAML = 50_000


class Example(Report):
    key: str
    name: str
    text: str


class _Fault(Report):
    pointer: Annotated[str, Field(max_length=2_000)]
    detail: str


class _Search(Report):
    text: str
    faults: Annotated[list[_Fault], Field(max_length=100, fail_fast=True)]


_SEARCH, _EVALUATION = TypeAdapter(_Search), TypeAdapter(EvaluationSpec)


@router.get("/examples")
def list_examples() -> list[Example]:
    return [
        Example(key=file.stem, name=spec["name"], text=file.read_text("utf-8"))
        for file, spec in example_specs().items()
    ]


@router.get("/limits")
def get_limits(service: Service) -> Limits:
    return service.limits


@router.get("/copies/{id}")
@heavy
def copy_spec(service: Service, id: ExperimentId) -> Response:
    """An experiment's spec without its defaults, which would be in the way of another `kind`."""
    with service.database.read() as connection:
        spec = read_stored(experiments.spec_document(connection, id))
    return Response(spec.model_dump_json(exclude_defaults=True), media_type="application/json")


@router.post("/policy")
@heavy
def draw_table(service: Service, body: Body, format: Literal["svg"], width: Width) -> Response:
    """A table's greedy policy on its task, for the body of an evaluation."""
    from qreuse_core.figures.maps import draw_policy

    found = following(parse(_EVALUATION, body.json()), service.limits.guard)
    figure = draw_policy(found.task.outline, found.weights[0], {"width": width})
    return as_image(figure, format)


@router.post("/read")
@heavy
def read_text(upload: Body) -> Response:
    """The JSON that a text stands for. A file that it names is never opened."""
    body = upload.read()
    with naming_other_formats(body, "YAML or JSON"):
        if len(body) <= _LONGEST_YAML:
            document = read_yaml(body)
        elif body.lstrip().startswith(b"{"):
            document = upload.json()
        else:
            raise invalid(
                f"the dashboard reads up to {_LONGEST_YAML:,} bytes of YAML; "
                "write this as JSON, or use `qreuse run`"
            )
        if not isinstance(document, dict):
            raise invalid("write fields with their values, such as `episodes: 500`")
    return Response(json.dumps(document), media_type="application/json")


@router.post("/locate")
@heavy
def locate_faults(body: Body) -> list[Place | None]:
    """The line and column of each fault, where they can be told."""
    search = parse(_SEARCH, body.json())
    pointers = [fault.pointer for fault in search.faults]
    worth_reading = any(pointers) and len(search.text) <= _LONGEST_YAML
    places = places_of(pointers, search.text if worth_reading else "")
    return [
        place if fault.pointer else named_in(fault.detail)
        for fault, place in zip(search.faults, places, strict=True)
    ]
