"""Paths into a spec, such as `reuse.noise.epsilon`: what sweeps and tuning both set."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue

from qreuse_core.specs.base import Items, Label, Spec, storable
from qreuse_core.specs.errors import Path
from qreuse_core.specs.reuse import Noise

_DEEPEST_VALUE = 16
_ABSENT = object()


def _plain(value: object, depth: int = 0) -> object:
    """Check that a value can be stored and served. The field that it goes into checks the rest."""
    if depth > _DEEPEST_VALUE:
        raise ValueError("no field takes a value that is nested this deeply")
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("give a finite number")
    if isinstance(value, Spec):
        return value.model_dump(mode="json")
    if isinstance(value, dict):
        return {_plain(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    return value


Axis = Annotated[
    dict[Label, Items[Annotated[JsonValue, BeforeValidator(_plain)]]],
    Field(max_length=100, examples=[{"path.to.field": [1, 2]}]),
]


def split(name: str) -> Path:
    return tuple(int(part) if part.isdecimal() else part for part in name.split("."))


def joined(path: Path) -> str:
    return ".".join(map(str, path))


def child(node: object, path: Path) -> Any:
    for part in path:
        if isinstance(node, Spec) and part in type(node).model_fields:
            node = getattr(node, str(part))
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            node = node[part]
        else:
            return _ABSENT
    return node


def has(node: object, path: Path) -> bool:
    """Whether the field exists. Reuse has its noise's fields even where `noise` is left out."""
    if child(node, path) is not _ABSENT:
        return True
    in_noise = path[-2:-1] == ("noise",) and path[-1] in Noise.model_fields
    return in_noise and child(node, path[:-1]) is None


def is_condition(node: object, path: Path) -> bool:
    """Whether it leads through a field that says what a user faces."""
    parents = ((child(node, path[:depth]), part) for depth, part in enumerate(path))
    return any(isinstance(spec, Spec) and part in spec.condition_fields for spec, part in parents)


def replaced(node: Any, values: Mapping[Path, object]) -> Any:
    """A document like `node` with some fields set. Only the containers on the way are copied.

    A field that was left at its default stays left out, so that a new `kind` brings its own.
    """
    if () in values:
        return values[()]
    copy: Any = list(node) if isinstance(node, list) else _written_fields(node)
    for first in dict.fromkeys(path[0] for path in values):
        inner = {path[1:]: value for path, value in values.items() if path[0] == first}
        copy[first] = replaced(child(node, (first,)), inner)
    return copy


def _written_fields(node: object) -> dict[str, object]:
    if not isinstance(node, Spec):
        return {}
    return {name: value for name, value in node if name in node.model_fields_set}


def kinds_in(node: object, path: Path = ()) -> Iterator[tuple[Path, Spec]]:
    """Every MDP, algorithm and source in a spec, outermost first. Tables are not searched."""
    if isinstance(node, Spec):
        if hasattr(node, "kind"):
            yield path, node
        for name, value in vars(node).items():
            yield from kinds_in(value, (*path, name))
    elif isinstance(node, list) and node and hasattr(node[0], "kind"):
        for number, item in enumerate(node):
            yield from kinds_in(item, (*path, number))


def starts_with(path: Path, prefix: Path) -> bool:
    return path[: len(prefix)] == prefix


def described(values: Mapping[str, JsonValue]) -> str:
    """Paths with their values, short enough for a message."""
    return ", ".join(f"{name} = {cut(json.dumps(value))}" for name, value in values.items())


def cut(text: str, longest: int = 60) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
