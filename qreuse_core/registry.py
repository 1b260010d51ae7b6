"""Every kind of MDP, algorithm and source, with its spec and its code.

Built-in kinds and plugins enter alike. Validation and the OpenAPI document look a kind up when
they need it, so they follow whatever has been registered by then.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Annotated, Any, TypeVar, Union, get_args

from pydantic import BaseModel, Field, GetJsonSchemaHandler, TypeAdapter, ValidationInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

SpecType = TypeVar("SpecType", bound=type[BaseModel])

ENTRY_POINTS = "qreuse.plugins"
_NOT_LOADED = (
    "no plugin with the kind {!r} is loaded; in Python, import it; "
    "for a service, name it in QREUSE_PLUGINS or with --plugin"
)


@dataclass(frozen=True)
class Kind:
    spec: type[BaseModel]
    code: str
    """An import path, so that reading a spec loads no numerical library."""

    @property
    def name(self) -> str:
        name: str = get_args(self.spec.model_fields["kind"].annotation)[0]
        return name


class Registry:
    """The kinds of one thing. As a field's annotation, it validates any of them by `kind`."""

    def __init__(self, schema_name: str, *modules: str, deepest: int) -> None:
        """`modules` register the built-in kinds, which are listed to users in this order."""
        self._schema_name, self._deepest = schema_name, deepest
        self._modules = [f"qreuse_core.specs.{name}" for name in modules]
        self._added: dict[str, Kind] = {}
        self._depth = ContextVar(schema_name, default=0)
        self._describing = ContextVar(schema_name, default=False)

    def __iter__(self) -> Iterator[Kind]:
        return iter(self._kinds.values())

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def add(self, kind: Kind) -> None:
        self._added[kind.name] = kind
        for derived in "_kinds", "_union":
            vars(self).pop(derived, None)

    def register(self, code: str) -> Callable[[SpecType], SpecType]:
        """Decorate a spec with the import path of its code."""

        def decorate(spec: SpecType) -> SpecType:
            self.add(Kind(spec, code))
            return spec

        return decorate

    def code(self, name: str) -> Any:
        if name not in self:
            raise LookupError(_NOT_LOADED.format(name))
        return _imported(self._kinds[name].code)

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        ranks = {import_module(name).__name__: rank for rank, name in enumerate(self._modules)}
        kinds = sorted(self._added.values(), key=lambda k: ranks.get(k.spec.__module__, len(ranks)))
        return {kind.name: kind for kind in kinds}

    @cached_property
    def _union(self) -> TypeAdapter[BaseModel]:
        specs: Any = Union[*(kind.spec for kind in self)]
        return TypeAdapter(Annotated[specs, Field(discriminator="kind")])

    def _validate(self, value: object, info: ValidationInfo) -> BaseModel:
        if self._depth.get() == self._deepest:
            raise ValueError(f"these nest at most {self._deepest} deep")
        outer = self._depth.set(self._depth.get() + 1)
        try:
            if isinstance(value, dict) and "." in str(value.get("kind")):
                return self._validate_plugin(value, info.context)
            return self._union.validate_python(value, context=info.context)
        finally:
            self._depth.reset(outer)

    def _validate_plugin(self, value: dict[str, Any], stand_ins: Any) -> BaseModel:
        """The context may give, by registry, a spec to use where the plugin's cannot be."""
        name = str(value["kind"])
        try:
            if name not in self and not stand_ins:
                _load_announced()
            if name not in self:
                raise ValueError(_NOT_LOADED.format(name[:200]))
            return self._kinds[name].spec.model_validate(value, context=stand_ins)
        except ValueError:
            if self not in (stand_ins or {}):
                raise
            stand_in: BaseModel = stand_ins[self].model_validate(value)
            return stand_in

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(self._validate)

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        """Kinds hold other kinds, so only the outermost defines what all of them refer to."""
        reference = core_schema.definition_reference_schema(self._schema_name)
        if self._describing.get():
            return handler(reference)
        union = core_schema.chain_schema([self._union.core_schema], ref=self._schema_name)
        outer = self._describing.set(True)
        try:
            return handler(core_schema.definitions_schema(reference, [union]))
        finally:
            self._describing.reset(outer)


_imported = cache(resolve_name)


@cache
def _load_announced() -> None:
    for entry_point in entry_points(group=ENTRY_POINTS):
        entry_point.load()


MDPS = Registry("MdpSpec", "mdps", "logs", "packed", deepest=4)
SOURCES = Registry("SourceSpec", "sources", deepest=4)
ALGORITHMS = Registry("AlgorithmSpec", "algorithms", "hedge", deepest=8)
RULES = Registry("RuleSpec", deepest=1)
