"""The registered kinds, described for people and for forms."""

import inspect

from pydantic import JsonValue
from pydantic.json_schema import JsonSchemaValue, models_json_schema

from qreuse_core.analysis.reports import Report
from qreuse_core.registry import ALGORITHMS, MDPS, RULES, SOURCES, Kind
from qreuse_core.specs.plugins import Plugin


class KindField(Report):
    """A field of a kind."""

    name: str
    description: str
    required: bool
    default: JsonValue
    """Null for a field that is required."""
    accepts: dict[str, JsonValue]
    """A JSON schema, whose references lead into the OpenAPI document."""


class KindDescription(Report):
    """A value of `kind`, with the fields that go with it."""

    kind: str
    description: str
    plugin: bool
    version: str | None
    """Of a plugin that was registered with one."""
    fields: list[KindField]


class Kinds(Report):
    """What a spec may name."""

    algorithms: list[KindDescription]
    mdps: list[KindDescription]
    sources: list[KindDescription]
    rules: list[KindDescription]


def kinds() -> Kinds:
    registries = {"algorithms": ALGORITHMS, "mdps": MDPS, "sources": SOURCES, "rules": RULES}
    # In one pass, since most kinds can hold most others.
    references, described = models_json_schema(
        [(kind.spec, "validation") for registry in registries.values() for kind in registry],
        ref_template="#/components/schemas/{model}",
    )

    def describe(kind: Kind) -> KindDescription:
        name = references[kind.spec, "validation"]["$ref"].rpartition("/")[2]
        return _described(kind, described["$defs"][name])

    return Kinds(**{name: list(map(describe, each)) for name, each in registries.items()})


def _described(kind: Kind, schema: JsonSchemaValue) -> KindDescription:
    plugin = kind.spec if issubclass(kind.spec, Plugin) else None
    fields = [
        KindField(
            name=name,
            description=field.pop("description", ""),
            required=name in schema["required"],
            default=field.pop("default", None),
            accepts=field,
        )
        for name, field in schema["properties"].items()
        if name != "kind"
    ]
    return KindDescription(
        kind=kind.name,
        description=inspect.cleandoc(kind.spec.__doc__ or ""),
        plugin=plugin is not None,
        version=plugin.code_version if plugin and plugin.is_versioned else None,
        fields=fields,
    )
