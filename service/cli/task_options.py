"""The options with which `assess`, `evaluate` and `solve` describe a task and a table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli.exits import Exit, leave
from service.cli.options import check_output

MDP_HELP = (
    "A Gymnasium id, a CSV of transitions or a log, an MDP in JSON or YAML, or FILE.py:NAME for a "
    "simulator."
)
_OF_SIMULATORS = "steps", "actions", "action_mask", "average_hidden"
# How the command line sets each field that a message may name.
_SETTERS = {
    "horizon": "--horizon N",
    "start": "--start STATE",
    "first_id": "--first-id 0 or --first-id 1",
    "discount": "--discount G",
    "continuing": "--continuing or --no-continuing",
    "action_names": "--actions A,B,…",
    "state_names": "--states A,B,…",
    "costs": "--costs or --no-costs",
    "learner": "--learner KIND",
    "state_order": "--set source.state_order=…",
    **{name: f"--set {name}=…" for name in ("state_map", "action_map", "seeds", "regret")},
    **{name: f"--set mdp.{name}=…" for name in ("layout", "paid", "min_count", "action_mask")},
    "average_hidden": "--set mdp.average_hidden=true",
}


def _of_task(*flags: str, **option: Any) -> Any:
    return typer.Option(*flags, rich_help_panel="The task", show_default=False, **option)


def _of_table(*flags: str, **option: Any) -> Any:
    return typer.Option(*flags, rich_help_panel="The table", show_default=False, **option)


Mdp = Annotated[str, _of_task("--mdp", metavar="FILE_OR_ID", help=MDP_HELP)]
Horizon = Annotated[int | None, _of_task(min=1, help="Steps an episode.")]
Start = Annotated[
    str | None,
    _of_task(metavar="STATE", help="Where episodes begin: an id, a name, or uniform."),
]
FirstId = Annotated[
    int | None,
    _of_task(min=0, max=1, help="1 if the ids in your files and in --start count from 1."),
]
Discount = Annotated[float | None, _of_task(help="The task's discount factor.")]
Continuing = Annotated[
    bool | None, _of_task("--continuing/--no-continuing", help="Whether the task never resets.")
]
Settings = Annotated[
    list[str] | None,
    _of_task(
        "--set",
        metavar="PATH=VALUE",
        help="Any field of the request, such as mdp.options.is_rainy=true; repeatable.",
    ),
]
Actions = Annotated[
    str | None, _of_table(metavar="A,B,…", help="The actions of its columns, in their order.")
]
States = Annotated[
    str | None, _of_table(metavar="A,B,…", help="The states of its rows, in their order.")
]
Costs = Annotated[
    bool | None, _of_table("--costs/--no-costs", help="Whether it holds costs, so less is better.")
]
SaveTable = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the Q table to a .npy, .csv or .json file."),
]
SavePolicy = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write its greedy policy, likewise.")
]


def check_saved(*files: Path | None) -> None:
    for file in files:
        check_output(file, ("npy", "csv", "json"))


def task(mdp: str, options: dict[str, Any]) -> object:
    """A simulator is played here, on the user's machine, and takes its settings out of `options`.

    Only its counts reach a service.
    """
    if not (named := re.fullmatch(r"(.+\.py):(\w+)", mdp)):
        return mdp
    from service.cli.simulators import estimated

    settings, objective = options.get("set", {}), {"horizon", "discount", "continuing"}
    own = {
        name: settings.pop(f"mdp.{name}") for name in _OF_SIMULATORS if f"mdp.{name}" in settings
    }
    own |= {name: options[name] for name in options.keys() & objective}
    return estimated(Path(named[1]), named[2], own)


def given(
    *,
    start: str | None = None,
    settings: list[str] | None = None,
    actions: str | None = None,
    states: str | None = None,
    **others: object,
) -> dict[str, Any]:
    """The options that were given, as the client's keywords."""
    is_name = start is None or not (start.isdecimal() or start.startswith("["))
    options = {
        "start": start if is_name else value_of(start, "--start"),
        "set": dict(map(_setting, settings)) if settings else None,
        "action_names": _names(actions),
        "state_names": _names(states),
        **others,
    }
    return {name: value for name, value in options.items() if value is not None}


def value_of(text: str | None, option: str) -> object:
    """A value as YAML or JSON writes it, such as `true`, `[3, 1, 0, 2]` or `{power: 0.7}`."""
    from qreuse_core import SpecError
    from qreuse_core.files.yaml import read_yaml

    try:
        return None if text is None else read_yaml(text.encode(errors="replace"))
    except SpecError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


@contextmanager
def naming_options() -> Iterator[None]:
    """A refusal speaks of a request's fields, so say which option sets each one that it names."""
    from qreuse_core import SpecError
    from service.client import InvalidRequestError

    try:
        yield
    except (SpecError, InvalidRequestError) as error:
        named = re.findall(r"`(\w+)[`:=]|^(?:/mdp|/source)?/(\w+)[:/]", str(error), re.MULTILINE)
        fields = dict.fromkeys(quoted or located for quoted, located in named)
        hints = [f"Give `{field}` as {_SETTERS[field]}" for field in fields if field in _SETTERS]
        leave(Exit.BAD_INPUT, "\n".join([str(error), *hints]))


def _setting(text: str) -> tuple[str, object]:
    path, equals, value = text.partition("=")
    if not (path and equals):
        raise typer.BadParameter("write PATH=VALUE, such as seeds=10", param_hint="--set")
    return path.strip(), value_of(value, "--set")


def _names(text: str | None) -> list[str] | None:
    """A comma within parentheses belongs to a name, as in `(0, 1),(0, 2)`."""
    if text is None:
        return None
    names = re.findall(r"(?:\([^()]*\)|[^,])+", text.removeprefix("[").removesuffix("]"))
    return [name.strip().strip("'\"") for name in names]
