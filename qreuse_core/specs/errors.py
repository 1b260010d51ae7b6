"""Faults in a spec, each located by the path of its field."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from qreuse_core.registry import ALGORITHMS, MDPS, RULES, SOURCES
from qreuse_core.specs import advice
from qreuse_core.specs.base import Spec

Path = tuple[str | int, ...]
Parsed = TypeVar("Parsed")

_MOST_FAULTS = 20
_LONGEST_KEY = 100
_DETAILS = {
    "missing": "this field is required",
    "union_tag_not_found": "this field is required",
    "union_tag_invalid": "give one of {expected_tags}",
    "value_error": "{error}",
    "model_type": "give an object",
    "model_attributes_type": "give an object",
    "list_type": "give a list, in square brackets",
    "string_type": "give text, in quotes",
    "recursion_loop": "this is nested too deeply",
    "string_unicode": "remove the lone surrogate from this text",
}


class Fault(NamedTuple):
    path: Path
    detail: str

    @property
    def pointer(self) -> str:
        """The path as a JSON pointer (RFC 6901)."""
        return "".join(f"/{str(part).replace('~', '~0').replace('/', '~1')}" for part in self.path)

    def __str__(self) -> str:
        return f"{self.pointer}: {self.detail}" if self.path else self.detail


Faults = tuple[Fault, ...]


class SpecError(ValueError):
    """A spec that cannot run. Each of its `faults` has a `pointer` and a `detail`."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class PluginError(Exception):
    """A plugin's code failed. The message names the kind, the cause and the place."""


def invalid(detail: str, *path: str | int) -> SpecError:
    return SpecError(Fault(path, detail))


@contextmanager
def under(*prefix: str | int) -> Iterator[None]:
    """Locate the faults raised inside the block under `prefix`."""
    try:
        yield
    except SpecError as error:
        raise SpecError(*(Fault(prefix + path, detail) for path, detail in error.faults)) from None


def parse(model: TypeAdapter[Parsed], document: object) -> Parsed:
    """Validate a document, raising `SpecError`."""
    try:
        return model.validate_python(document)
    except ValidationError as error:
        details = error.errors(include_url=False)[:_MOST_FAULTS]
        root = next((spec for spec in Spec.__subclasses__() if spec.__name__ == error.title), None)
        raise SpecError(*(_fault(detail, document, root) for detail in details)) from None


def _fault(error: ErrorDetails, document: object, root: type[BaseModel] | None) -> Fault:
    path = _path_in(document, error["loc"])
    if error["type"] == "extra_forbidden":
        fields = _fields_at(document, path[:-1], root)
        meant = advice.closest(str(error["loc"][-1]), fields)
        way_out = f"did you mean {meant}?" if meant else "remove it or check its spelling"
        return Fault(path, f"no such field here; {way_out}")
    if error["type"] == "missing":
        path += error["loc"][-1:]
    elif error["type"].startswith("union_tag"):
        path += ("kind",)
    return Fault(path, _detail(error))


def _detail(error: ErrorDetails) -> str:
    given = error.get("ctx", {}).get("tag", error["input"])
    if error["type"] != "value_error" and (slip := advice.for_stray_text(given)):
        return slip
    if error["type"] in ("int_type", "float_type"):
        return advice.for_a_number(error["input"], whole=error["type"] == "int_type")
    if error["type"] == "bool_type":
        return advice.for_a_flag(error["input"])
    if template := _DETAILS.get(error["type"]):
        return template.format_map(error.get("ctx", {}))
    return error["msg"][0].lower() + error["msg"][1:]


def _fields_at(node: Any, path: Path, model: type[BaseModel] | None) -> list[str]:
    """The fields of the object at `path`, known from its `kind` or from the field that holds it."""
    if isinstance(node, dict):
        kinds = (*ALGORITHMS, *MDPS, *RULES, *SOURCES)
        model = next((kind.spec for kind in kinds if kind.name == node.get("kind")), model)
    fields = model.model_fields if model else {}
    if not path:
        return list(fields)
    if not _holds(node, path[0]):
        return []
    if isinstance(path[0], str):
        model = _model_in(fields[path[0]].annotation) if path[0] in fields else None
    return _fields_at(node[path[0]], path[1:], model)


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _path_in(document: Any, location: Path) -> Path:
    """Drop from pydantic's location the names of union members, which the document lacks."""
    path: Path = ()
    untagged = None
    for part in location:
        if isinstance(document, dict) and document is not untagged and part == document.get("kind"):
            untagged = document
        elif _holds(document, part):
            document = document[part]
            path += (part if isinstance(part, int) else part[:_LONGEST_KEY],)
    return path


def _holds(node: object, part: str | int) -> bool:
    if isinstance(node, list | tuple):
        return isinstance(part, int) and part < len(node)
    return isinstance(node, dict) and part in node
