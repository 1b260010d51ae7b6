"""The base model and the bounded scalars that every spec is made of."""

import re
from collections.abc import Mapping
from numbers import Integral
from os import PathLike, fspath
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

LARGEST_INTEGER = 2**31 - 1
# Small enough that no sum of squared regrets overflows.
LARGEST_NUMBER = 1e15

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def _describe_kind(schema: dict[str, Any]) -> None:
    """Every kind declares `kind` anew, and would have to repeat this."""
    if kind := schema["properties"].get("kind"):
        kind["description"] = "Names this kind, and so decides the other fields."


class Spec(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        json_schema_extra=_describe_kind,
        defer_build=True,
    )

    condition_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that say what a user faces. The others say what they choose."""


def storable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError("remove the NUL character or lone surrogate from this text")
    return text


def whole(value: object) -> object:
    """Let `1e5` and NumPy's integers count as integers, but neither `true` nor `"5"`."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return value


def plain(value: Any) -> object:
    """For `json.dumps`: specs, NumPy's values, paths and ranges."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range | PathLike):
        return list(value) if isinstance(value, range) else fspath(value)
    if hasattr(value, "__array__"):
        return value.__array__().tolist()
    raise TypeError(f"a spec cannot hold a {type(value).__name__}")


_WHOLE = BeforeValidator(whole)
_Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]

Index = Annotated[int, Field(strict=True, ge=0, le=LARGEST_INTEGER), _WHOLE]
Count = Annotated[int, Field(strict=True, ge=1, le=LARGEST_INTEGER), _WHOLE]
TwoOrMore = Annotated[int, Field(strict=True, ge=2, le=LARGEST_INTEGER), _WHOLE]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32), _WHOLE]

Number = Annotated[_Finite, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
NonNegative = Annotated[_Finite, Field(ge=0, le=LARGEST_NUMBER)]
Positive = Annotated[_Finite, Field(gt=0, le=LARGEST_NUMBER)]
Fraction = Annotated[_Finite, Field(ge=0, le=1)]
Discount = Annotated[_Finite, Field(gt=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]

Name = Annotated[str, Field(max_length=500), AfterValidator(storable)]
Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(storable)]
Tag = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(storable)]

Role = Literal["scratch", "keep", "adjust", "freeze", "plan", "control"]

Item = TypeVar("Item")
# A table of a million wrong entries is worth one error, not a million.
Items = Annotated[list[Item], Field(min_length=1, fail_fast=True)]


def either(one: str, other: str) -> Any:
    """A validator for a spec that takes just one of two fields."""

    def check(spec: Spec) -> Spec:
        if (getattr(spec, one) is None) == (getattr(spec, other) is None):
            raise ValueError(f"give either `{one}` or `{other}`")
        return spec

    return model_validator(mode="after")(check)
