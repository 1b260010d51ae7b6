"""How a question's options are declared, and those of the statistics.

A question's options are one `TypedDict`. The library's method, the route, the client's method and
the command each take `**options: Unpack[It]`, so a new option is one line. Pydantic checks the
values, but is not loaded until then, so that `--help` stays quick.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar, get_args

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

LEVEL = 0.95
THRESHOLD = 0.05
MOST_POINTS = 1000


class OptionError(ValueError):
    """Names the option at fault, so that the service can name its parameter."""

    def __init__(self, option: str, detail: str) -> None:
        super().__init__(option, detail)
        self.option, self.detail = option, detail

    def __str__(self) -> str:
        return f"{self.option}: {self.detail}"


@dataclass(frozen=True, eq=False)
class Option:
    """Goes with an option's type, in `Annotated`."""

    help: str
    default: object = None
    bounds: Mapping[str, Any] = field(default_factory=dict)
    """As pydantic's `Field` takes them."""
    repeated_as: str | None = None
    """For a list of indices: the name under which a URL or a command gives each."""
    flags: tuple[str, ...] = ()
    heading: str | None = None
    """In a command's help."""


Level = Annotated[
    float, Option("The confidence level of the intervals.", LEVEL, {"gt": 0, "lt": 1})
]
Arms = Annotated[
    int | Sequence[int] | None,
    Option("Only this arm; repeat it for several.", repeated_as="arm", heading="The figure"),
]


class SummaryOptions(TypedDict, total=False):
    level: Level
    threshold: Annotated[
        float, Option("For `episodes_to_threshold`.", THRESHOLD, {"ge": 0, "allow_inf_nan": False})
    ]


class CurveOptions(TypedDict, total=False):
    level: Level
    arm: Arms
    points: Annotated[
        int, Option("The most points on a curve.", MOST_POINTS, {"ge": 1, "le": MOST_POINTS})
    ]


class ComparisonOptions(TypedDict, total=False):
    baseline: Annotated[int, Option("The index of the algorithm to beat.", 0, {"ge": 0})]
    baseline_arm: Annotated[
        int | None, Option("Instead: one arm, for all with its MDP and K.", bounds={"ge": 0})
    ]
    level: Level


def spread(
    function: Callable[..., object], annotate: Callable[[Any, Option], Any] | None = None
) -> inspect.Signature:
    """Its signature, with a parameter for each of its `**options`.

    `annotate` puts an option's type and its `Option` in the terms of a framework.
    """
    signature, parameters = inspect.signature(function), list[inspect.Parameter]()
    for each in signature.parameters.values():
        if each.kind is not each.VAR_KEYWORD:
            parameters.append(each)
            continue
        for name, hint in get_args(each.annotation)[0].__annotations__.items():
            option = _option_of(hint)
            default = option.default if option else None
            parameters.append(type(each)(name, each.KEYWORD_ONLY, default=default, annotation=hint))
    for place, each in enumerate(parameters):
        if annotate and (option := _option_of(each.annotation)):
            kind = list[int] | None if option.repeated_as else get_args(each.annotation)[0]
            parameters[place] = each.replace(annotation=annotate(kind, option))
    return signature.replace(parameters=parameters)


def checked(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """It is called with all its options: those given, once checked, and the others' defaults."""
    signature = spread(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        given = signature.bind(*arguments, **keywords)
        for name, value in given.arguments.items():
            given.arguments[name] = _valid(name, signature.parameters[name].annotation, value)
        given.apply_defaults()
        return function(*given.args, **given.kwargs)

    # So `help`, and a notebook, list each option with its default.
    vars(call)["__signature__"] = spread(function, lambda kind, _: kind)
    return call


def among(group: type, options: Mapping[str, object]) -> dict[str, Any]:
    """Those of the options that belong to this `TypedDict`."""
    return {name: value for name, value in options.items() if name in group.__annotations__}


def _option_of(hint: object) -> Option | None:
    return next((each for each in get_args(hint) if isinstance(each, Option)), None)


def _valid(name: str, hint: object, value: object) -> object:
    from pydantic import Field, TypeAdapter, ValidationError

    if not (option := _option_of(hint)):
        return value
    kind: Any = list[int] | int | None if option.repeated_as else get_args(hint)[0]
    try:
        return TypeAdapter(Annotated[kind, Field(**option.bounds)]).validate_python(value)
    except ValidationError as error:
        raise OptionError(name, error.errors()[0]["msg"].lower()) from None
