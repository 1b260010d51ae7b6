"""What the dashboard's editor and forms ask for. These routes are no part of the API."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import ConfigDict, Field, JsonValue, TypeAdapter

from qreuse_core.analysis.reports import Report
from qreuse_core.assessment.evaluating import following
from qreuse_core.assessment.ways import experiment_of
from qreuse_core.figures.options import Width
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.places import Place, named_in, places_of
from qreuse_core.files.yaml import read_yaml
from qreuse_core.specs.assessment import Assessment, EvaluationSpec
from qreuse_core.specs.errors import invalid, parse
from service.api.context import Service
from service.api.heavy import Body, heavy
from service.api.openapi import example_specs
from service.api.routes.figures import as_image
from service.models import FieldError

router = APIRouter(prefix="/editor", include_in_schema=False)

# YAML is read a hundred times more slowly than JSON. At worst, this much takes about a second.
_LONGEST_YAML = 50_000


class _Search(Report):
    text: str
    faults: Annotated[list[FieldError], Field(max_length=100, fail_fast=True)]


# YAML has `.inf` and `.nan`, which JSON lacks.
_JSON = TypeAdapter(dict[str, JsonValue], config=ConfigDict(allow_inf_nan=False))


@router.get("/examples")
def list_examples() -> list[dict[str, str]]:
    return [
        {"key": file.stem, "name": spec["name"], "text": file.read_text("utf-8")}
        for file, spec in example_specs().items()
    ]


@router.post("/learner")
@heavy
def choose_learner(service: Service, body: Body) -> object:
    """The learner that an assessment takes, which may depend on its table."""
    spec = experiment_of(parse(Assessment, body.json()), service.limits.guard)
    return {"kind": spec.algorithms[0].kind}


@router.post("/policy")
@heavy
def draw_table(service: Service, body: Body, format: Literal["svg"], width: Width) -> Response:
    """A table's greedy policy on its task, for the body of an evaluation."""
    from qreuse_core.figures.maps import draw_policy

    found = following(parse(EvaluationSpec, body.json()), service.limits.guard)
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
    return Response(json.dumps(parse(_JSON, document)), media_type="application/json")


@router.post("/locate")
@heavy
def locate_faults(body: Body) -> list[Place | None]:
    """The line and column of each fault, where they can be told."""
    search = parse(_Search, body.json())
    pointers = [fault.pointer for fault in search.faults]
    worth_reading = any(pointers) and len(search.text) <= _LONGEST_YAML
    places = places_of(pointers, search.text if worth_reading else "")
    return [
        place if fault.pointer else named_in(fault.detail)
        for fault, place in zip(search.faults, places, strict=True)
    ]
