"""The decorators. Each makes a spec from a signature, and registers it with the code."""

import hashlib
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, RootModel, create_model
from pydantic_core import to_json

from qreuse_core.registry import ALGORITHMS, MDPS, RULES, Kind, Registry
from qreuse_core.specs.base import whole
from qreuse_core.specs.plugins import Plugin, PluginBonus, PluginLearner, PluginMdp, PluginRule

Code = TypeVar("Code", bound=Callable[..., Any])
Version = str | int | None

_KIND = re.compile(r"[A-Za-z_][\w-]{0,49}(\.[\w-]{1,50}){1,3}", re.ASCII)


def register_learner(
    kind: str, *, version: Version = None, off_policy: bool = False
) -> Callable[[Code], Code]:
    """Decorate a class with `__init__(task, rng, *, …)`, `policy()` and `observe(…)`.

    With a `version`, a service reuses stored runs: change it whenever the results would change.
    `off_policy` says that it can learn from episodes that another played, as in a hedge.
    """
    code = "qreuse_core.plugins.learner"
    return _registrar(ALGORITHMS, PluginLearner, code, kind, version, 2, off_policy=off_policy)


def register_bonus(kind: str, *, version: Version = None) -> Callable[[Code], Code]:
    """Decorate `bonus(t, horizon, iota, *, …)`, which gives UCB-H's b_t for an array of counts."""
    return _registrar(ALGORITHMS, PluginBonus, "qreuse_core.plugins.bonus", kind, version, 3)


def register_mdp(kind: str, *, version: Version = None) -> Callable[[Code], Code]:
    """Decorate a function of keyword-only parameters that returns the spec of a built-in MDP."""
    return _registrar(MDPS, PluginMdp, "qreuse_core.plugins.mdp", kind, version, 0)


def register_reuse(kind: str, *, version: Version = None) -> Callable[[Code], Code]:
    """Decorate `rule(table, task, *, …)`, which returns the table that a learner starts with."""
    return _registrar(RULES, PluginRule, "qreuse_core.plugins.rule:applied", kind, version, 2)


def _registrar(
    registry: Registry,
    base: type[Plugin],
    adapter: str,
    kind: str,
    version: Version,
    positional: int,
    **traits: object,
) -> Callable[[Code], Code]:
    if not (isinstance(kind, str) and _KIND.fullmatch(kind)):
        raise ValueError(f'give the decorator a name with a dot, such as "lab.mine", not {kind!r}')

    def register(code: Code) -> Code:
        fields = _fields(kind, code, base, positional)
        tag: Any = Literal[kind]
        spec = create_model(
            kind.replace(".", "__"),
            __base__=base,
            __doc__=inspect.getdoc(code),
            kind=tag,
            **fields,
        )
        class_variables = traits | {
            "name": kind,
            "code": staticmethod(code),
            "code_version": _source_digest(code) if version is None else str(version),
            "is_versioned": version is not None,
            "parameters": tuple(fields),
        }
        for name, value in class_variables.items():
            setattr(spec, name, value)
        registry.add(Kind(spec, adapter))
        return code

    return register


def _fields(kind: str, code: Callable[..., Any], base: type[Plugin], positional: int) -> Any:
    parameters = inspect.signature(code).parameters.values()
    keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
    if len(parameters) - len(keywords) != positional:
        raise TypeError(
            f"{kind} must take {positional} positional parameter(s); "
            "put a * before those that are its fields"
        )
    function = code.__init__ if inspect.isclass(code) else code
    fields = {}
    for each in keywords:
        if (
            each.name in (*base.model_fields, *base.__class_vars__, *dir(base))
            or each.name[0] == "_"
        ):
            raise TypeError(f"{kind} cannot have a field called `{each.name}`; rename it")
        has_default = each.default is not each.empty
        if each.annotation is each.empty and not has_default:
            raise TypeError(
                f"annotate the field `{each.name}` of {kind}, as in `{each.name}: float`"
            )
        annotation = _annotation(function, each)
        default = each.default if has_default else ...
        strict = Annotated[annotation, BeforeValidator(_as_json(annotation))]  # type: ignore[valid-type]
        fields[each.name] = strict, Field(default, validate_default=True)
    return fields


def _annotation(function: Any, parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        return Any if parameter.default is None else type(parameter.default)
    # Only this annotation is evaluated: that of `task` may name what is imported for typing alone.
    holder = type("Holder", (), {"__annotations__": {"field": parameter.annotation}})
    names = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(holder, names, names, include_extras=True)["field"]


def _as_json(annotation: Any) -> Callable[[object], object]:
    """Hold a field to the rules of the built-in ones: no NaN, and no number written as text."""

    class Value(RootModel[annotation]):
        model_config = ConfigDict(strict=True, allow_inf_nan=False)

    return lambda value: Value.model_validate_json(to_json(whole(value))).root


def _source_digest(code: Callable[..., Any]) -> str:
    """Lets a worker notice that its file differs from the API's. A notebook has no file."""
    with suppress(OSError, TypeError):
        source = Path(inspect.getfile(code)).read_bytes()
        return f"source {hashlib.sha256(source).hexdigest()[:12]}"
    return "source unknown"
