"""Faults in a spec, each located by the path of its field."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from qreuse_core.registry import ALGORITHMS, MDPS, RULES, SOURCES, Kind
from qreuse_core.specs.advice import Place, Schema, closest, either, shown

Path = tuple[str | int, ...]
Parsed = TypeVar("Parsed")

_MOST_FAULTS = 20
_MOST_ERRORS = 5 * _MOST_FAULTS
_LONGEST_KEY = 100
_DASH = "; in YAML, each item of a list begins with a dash"
_DETAILS = {
    "value_error": "{error}",
    "too_short": "give at least {min_length} item(s)",
    "recursion_loop": "this is nested too deeply",
    "string_unicode": "remove the lone surrogate from this text",
}
_adapter: Any = cache(TypeAdapter)


class Fault(NamedTuple):
    path: Path
    detail: str

    @property
    def pointer(self) -> str:
        """The path as a JSON pointer (RFC 6901)."""
        return "".join(f"/{str(part).replace('~', '~0').replace('/', '~1')}" for part in self.path)

    def __str__(self) -> str:
        return f"{self.pointer}: {self.detail}" if self.path else self.detail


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


def parse(model: type[Parsed] | TypeAdapter[Parsed], document: object) -> Parsed:
    """Validate a document, raising `SpecError`."""
    adapter: TypeAdapter[Parsed] = model if isinstance(model, TypeAdapter) else _adapter(model)
    try:
        return adapter.validate_python(document)
    except ValidationError as error:
        errors = error.errors(include_url=False)[:_MOST_ERRORS]
    schema = _schema(adapter, *ALGORITHMS, *MDPS, *RULES, *SOURCES)
    root = Place(document, [schema], schema.get("$defs", {}))
    faults = {_fault(each, root): _is_wrong_form(each) for each in errors}
    # Each form of a field has its own complaint. One that got further than the type says more.
    entered = {fault.path[:depth] for fault in faults for depth in range(len(fault.path))}
    entered |= {fault.path for fault, wrong_form in faults.items() if not wrong_form}
    telling = [fault for fault in faults if not (faults[fault] and fault.path in entered)]
    raise SpecError(*telling[:_MOST_FAULTS])


@lru_cache(maxsize=16)
def _schema(model: TypeAdapter[Any], *kinds: Kind) -> Schema:
    """The kinds are a part of the cache's key, since a plugin changes the schema."""
    return model.json_schema()


def _fault(error: ErrorDetails, root: Place) -> Fault:
    problem, location = error["type"], error["loc"]
    path, places = _followed(location, root)
    if problem == "extra_forbidden":
        return Fault(path, f"no such field here; {_way_out(str(location[-1]), path, places[:-1])}")
    if problem == "missing" or problem.startswith("union_tag"):
        name = location[-1] if problem == "missing" else "kind"
        path, places = (*path, name), [*places, places[-1].child(name)]
        if not places[-2].holds(name):
            return Fault(path, f"this field is required; give {places[-1].takes() or 'a value'}")
    if _is_wrong_form(error) and "[key]" not in location and (wanted := places[-1].takes()):
        given = places[-1].value
        dash = _DASH if wanted.startswith("a list") and isinstance(given, dict) else ""
        return Fault(path, f"give {wanted}, not {shown(given)}{dash}")
    if template := _DETAILS.get(problem):
        return Fault(path, template.format_map(error.get("ctx", {})))
    return Fault(path, error["msg"][0].lower() + error["msg"][1:])


def _is_wrong_form(error: ErrorDetails) -> bool:
    return error["type"].endswith(("_type", "literal_error", "union_tag_invalid"))


def _followed(location: Path, root: Place) -> tuple[Path, list[Place]]:
    """The path in the document, and the places along it.

    Pydantic's location also names the members of unions, which the document lacks.
    """
    path: Path = ()
    places, untagged = [root], None
    for part in location:
        value = places[-1].value
        if isinstance(value, dict) and value is not untagged and part == value.get("kind"):
            untagged = value
        elif places[-1].holds(part):
            places.append(places[-1].child(part))
            path += (part if isinstance(part, int) else part[:_LONGEST_KEY],)
    return path, places


def _way_out(name: str, path: Path, outer: list[Place]) -> str:
    """For an unknown field: the objects nearby that have it, or else the fields of its own."""
    holder, fields = outer[-1], outer[-1].fields()
    moves = [f"inside `{field}`" for field in fields if name in holder.child(field).fields()]
    around = zip(outer[:-1], path, strict=False)
    moves += [f"out, beside `{part}`" for place, part in around if name in place.fields()]
    meant = closest(name, fields)
    ways = [f"move it {either(moves)}"] * bool(moves) + [f"did you mean {meant}?"] * bool(meant)
    return ", or ".join(ways) or f"the fields are {', '.join(fields)}"
