"""What a field takes, in words and by example, as its JSON schema has it."""

import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

Schema = dict[str, Any]

_LONGEST_QUOTE = 40
_LARGEST_QUOTED = 1e20
_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "array": "a list",
    "object": "an object",
}
_EXAMPLES = {"integer": 10, "number": 0.1, "string": "mine"}


class Place(NamedTuple):
    """A place in a document, with the schemas that its value may follow."""

    value: object
    schemas: list[Schema]
    definitions: dict[str, Schema]

    def forms(self) -> list[Schema]:
        """The alternatives, but for null. An object's `kind` picks its own among them."""
        forms = list(self._flattened(self.schemas))
        kind = self.value.get("kind") if isinstance(self.value, dict) else None
        return [form for form in forms if kind and _kind(form) == kind] or forms

    def fields(self) -> list[str]:
        names = (name for form in self.forms() for name in form.get("properties", ()))
        return list(dict.fromkeys(names))

    def holds(self, part: str | int) -> bool:
        if isinstance(self.value, list | tuple):
            return isinstance(part, int) and part < len(self.value)
        return isinstance(self.value, dict) and part in self.value

    def child(self, part: str | int) -> "Place":
        holder: Any = self.value
        schemas = [_inside(form, part) for form in self.forms()]
        value = holder[part] if self.holds(part) else None
        return Place(value, [each for each in schemas if isinstance(each, dict)], self.definitions)

    def takes(self) -> str:
        """Each form in words, with an example. Empty where the schema does not say."""
        ways: dict[str, str] = {}
        for form in self.forms():
            if words := _words(form):
                ways |= {str(word): "`" + json.dumps(word).strip('"') + "`" for word in words}
            elif (name := form.get("type")) in _TYPES:
                ways.setdefault(name, f"{_TYPES[name]} such as {json.dumps(self._example(form))}")
        return either(ways.values())

    def _example(self, schema: Schema) -> object:
        form = next(self._flattened([schema]), {})
        if given := schema.get("examples") or form.get("examples") or _words(form):
            return given[0]
        if form.get("type") == "array":
            items = form.get("items", {})
            return [1, 2, 3] if items.get("type") == "integer" else [self._example(items)]
        if form.get("type") == "object":
            fields = form.get("properties", {})
            needed = form.get("required", list(fields)[:1])
            named = (name for name in fields if name in needed or "examples" in fields[name])
            return {name: self._example(fields[name]) for name in named}
        return form.get("default") or _EXAMPLES.get(form.get("type", "number"))

    def _flattened(self, schemas: list[Schema]) -> Iterator[Schema]:
        for schema in schemas:
            if "$ref" in schema:
                yield from self._flattened([self.definitions[schema["$ref"].rpartition("/")[2]]])
            elif alternatives := schema.get("anyOf") or schema.get("oneOf"):
                yield from self._flattened(alternatives)
            elif schema.get("type") != "null":
                yield schema


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` may be a slip for."""
    close = get_close_matches(word[:_LONGEST_QUOTE].lower(), list(known), n=1, cutoff=0.65)
    return close[0] if close else None


def either(ways: Iterable[str]) -> str:
    *others, last = [*ways] or [""]
    return f"{', '.join(others)} or {last}" if others else last


def shown(value: object) -> str:
    """How a value was read, which is often not how it was meant."""
    if isinstance(value, str):
        return f"the text {value[:_LONGEST_QUOTE]!r}"
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    is_short = isinstance(value, int) and abs(value) < _LARGEST_QUOTED
    if value is None or isinstance(value, float) or is_short:
        return json.dumps(value)
    return f"this {type(value).__name__}"


def _inside(form: Schema, part: str | int) -> object:
    if isinstance(part, int):
        return form.get("items")
    return form.get("properties", {}).get(part, form.get("additionalProperties"))


def _kind(form: Schema) -> object:
    return form.get("properties", {}).get("kind", {}).get("const")


def _words(form: Schema) -> list[Any]:
    if form.get("type") == "boolean":
        return [True, False]
    return [form["const"]] if "const" in form else form.get("enum", [])
