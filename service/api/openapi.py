"""The parts of the OpenAPI document that FastAPI cannot infer: bodies, errors and examples."""

from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from qreuse_core.files.specs import read_spec
from qreuse_core.specs.assessment import Assessment, EvaluationSpec
from service.api.problems import MEDIA_TYPE
from service.models import Problem

Responses = dict[int | str, dict[str, Any]]

DESCRIPTION = """
Run tabular reinforcement-learning experiments, and learn whether starting from another task's
Q table lowers regret. Submit a spec, wait for it, then read its summary, curves and comparison.

Steps, states, actions, algorithms and arms count from 0, and episodes from 1. Every figure is in
the MDP's own units. Errors are RFC 9457 problems with a stable `code`.
"""

TAGS = [
    {"name": "experiments", "description": "Submit, find, stop and delete experiments."},
    {"name": "results", "description": "Served at any time, from the runs finished so far."},
    {"name": "mdps", "description": "Solve an MDP, or import one. Nothing is stored."},
    {"name": "service", "description": "What this service offers, and to whom."},
    {"name": "operations", "description": "For load balancers and monitors; no token needed."},
]

_RETRY_AFTER = {"description": "Seconds to wait.", "schema": {"type": "integer"}}
_BYTES = {"type": "string", "format": "binary"}
_MEANINGS = {
    401: ("token_required", "The service asks for a token, and none or an unknown one was sent."),
    403: ("not_owner", "The caller may not do this, or the request came from a foreign web page."),
    404: ("experiment_not_found", "No such experiment, arm or finished run."),
    409: ("already_ended", "The experiment's state, or an earlier use of the key, forbids it."),
    413: ("body_too_large", "The body is above the limit."),
    422: ("invalid_body", "A field or parameter is wrong or above a limit; see `errors`."),
    429: ("too_many_experiments", "The owner has too many unfinished experiments."),
    503: ("database_unavailable", "A backend is away or full; see `Retry-After`."),
}

_SERVICE = Path(__file__).parents[1]
# Inside the package in a wheel, and beside it in a checkout.
_EXAMPLES = _SERVICE / "examples" if (_SERVICE / "examples").is_dir() else _SERVICE / "../examples"


@cache
def example_specs() -> dict[Path, dict[str, Any]]:
    """By their files. The dashboard offers the same ones."""
    files = [*sorted(_EXAMPLES.glob("*.json")), *sorted(_EXAMPLES.glob("*.yaml"))]
    return {file: read_spec(file) for file in files}


def problems(*statuses: int) -> Responses:
    return {status: _problem_response(status) for status in statuses}


def json_body(schema: str, examples: dict[str, Any]) -> dict[str, Any]:
    return _body({"application/json": {"schema": _reference(schema), "examples": examples}})


def file_body(example: str) -> dict[str, Any]:
    """The media type is not read. Client generators that know no CSV can send plain bytes."""
    text = {"schema": {"type": "string"}, "example": example}
    return _body({"text/csv": text, "application/octet-stream": {"schema": _BYTES}})


def files(description: str, *media_types: str) -> Responses:
    content = {
        kind: {"schema": {"type": "string"} if kind.startswith("text/") else _BYTES}
        for kind in media_types
    }
    content |= {"application/json": {"schema": {}}} if "application/json" in content else {}
    return {200: {"description": description, "content": content}}


def complete_document(app: FastAPI) -> None:
    """No route returns these as its model, so FastAPI leaves them out of the components."""
    generate = app.openapi

    @cache
    def complete() -> dict[str, Any]:
        document = generate()
        schemas = document["components"]["schemas"]
        _, others = models_json_schema(
            [(model, "validation") for model in (Problem, Assessment, EvaluationSpec)],
            ref_template="#/components/schemas/{model}",
        )
        schemas |= others["$defs"] | schemas
        for schema in schemas.values():
            _suit_generators(schema)
        # Only now, since reading them would slow every command's start.
        body = document["paths"]["/v1/experiments"]["post"]["requestBody"]
        body["content"]["application/json"]["examples"] = {
            file.stem: {"summary": spec["name"], "value": spec}
            for file, spec in example_specs().items()
        }
        return document

    app.openapi = complete  # type: ignore[method-assign]


def _suit_generators(schema: Any) -> None:
    """Generated clients fail on a `const` among alternatives, and on lists of several depths."""
    if not isinstance(schema, dict):
        return
    for keyword in schema.keys() & {"anyOf", "oneOf"}:
        schema[keyword] = _as_one_list(schema[keyword])
        for form in schema[keyword]:
            if "const" in form:
                form["enum"] = [form.pop("const")]
    for child in schema.values():
        for each in child if isinstance(child, list) else [child]:
            _suit_generators(each)


def _as_one_list(forms: list[Any]) -> list[Any]:
    lists = [form for form in forms if form.get("type") == "array"]
    if len(lists) < 2:
        return forms
    items = [each for form in lists for each in form["items"].get("anyOf", [form["items"]])]
    distinct = [each for place, each in enumerate(items) if each not in items[:place]]
    merged = {"type": "array", "items": {"anyOf": distinct}}
    return [merged, *(form for form in forms if form not in lists)]


def _reference(schema: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{schema}"}


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def _problem_response(status: int) -> dict[str, Any]:
    code, meaning = _MEANINGS[status]
    example = {
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": meaning,
    }
    content = {MEDIA_TYPE: {"schema": _reference("Problem"), "example": example}}
    headers = {"headers": {"Retry-After": _RETRY_AFTER}} if status in (429, 503) else {}
    return {"description": meaning, "content": content, **headers}
