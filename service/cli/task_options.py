"""The options with which `assess`, `evaluate` and `solve` describe a task and a table."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import typer

from service.cli.exits import Exit, explained, leave, on_interrupt
from service.cli.options import check_output

MDP_HELP = (
    "A Gymnasium id, a CSV of transitions or a log, an MDP in JSON or YAML, or FILE.py:NAME for a "
    "simulator."
)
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
    "state_order": "--set source.state_order=…",
    "state": "--state FILE.py:NAME",
    **{name: f"--set {name}=…" for name in ("state_map", "action_map", "seeds", "regret")},
    **{name: f"--set mdp.{name}=…" for name in ("layout", "paid", "min_count", "steps")},
    "action_mask": "--set mdp.action_mask=…",
    "average_hidden": "--set mdp.average_hidden=true",
}


_of_task = partial(typer.Option, rich_help_panel="The task", show_default=False)
_of_table = partial(typer.Option, rich_help_panel="The table", show_default=False)
_of_learner = partial(typer.Option, rich_help_panel="The learner", show_default=False)
_OF_SIMULATORS = "steps", "actions", "action_mask", "average_hidden"


def _value(text: str) -> object:
    """As YAML or JSON writes it, such as `true`, `[3, 1, 0, 2]` or `{power: 0.7}`."""
    from qreuse_core import SpecError
    from qreuse_core.files.yaml import read_yaml

    try:
        return read_yaml(text.encode(errors="replace"))
    except SpecError as error:
        raise typer.BadParameter(str(error)) from None


def _state(text: str) -> object:
    return _value(text) if text.isdecimal() or text.startswith("[") else text


def _setting(text: str) -> tuple[str, object]:
    path, equals, value = text.partition("=")
    if not (path and equals):
        raise typer.BadParameter("write PATH=VALUE, such as seeds=10")
    return path.strip(), _value(value)


def _names(text: str) -> list[str]:
    """A comma within parentheses belongs to a name, as in `(0, 1),(0, 2)`."""
    names = re.findall(r"(?:\([^()]*\)|[^,])+", text.removeprefix("[").removesuffix("]"))
    return [name.strip().strip("'\"") for name in names]


_ordered = partial(_of_table, metavar="A,B,…", parser=_names)
_rate = partial(_of_learner, metavar="RATE", parser=_value)


class TaskOptions(TypedDict, total=False):
    """Like those below, each is named as the client's keyword, and parsed into its value."""

    horizon: Annotated[int | None, _of_task(min=1, help="Steps an episode.")]
    start: Annotated[
        Any,
        _of_task(
            metavar="STATE", parser=_state, help="Where episodes begin: an id, a name, or uniform."
        ),
    ]
    first_id: Annotated[
        int | None,
        _of_task(min=0, max=1, help="1 if the ids in your files and in --start count from 1."),
    ]
    discount: Annotated[float | None, _of_task(help="The task's discount factor.")]
    continuing: Annotated[bool | None, _of_task(help="Whether the task never resets.")]
    set: Annotated[
        list[str] | None,
        _of_task(
            metavar="PATH=VALUE",
            parser=_setting,
            help="Any field of the request, such as mdp.options.is_rainy=true; repeatable.",
        ),
    ]


class EvaluationOptions(TaskOptions, total=False):
    state: Annotated[
        str | None,
        _of_table(metavar="FILE.py:NAME", help="Your function from an observation to its key."),
    ]
    action_names: Annotated[Any, _ordered("--actions", help="Those of its columns, in order.")]
    state_names: Annotated[Any, _ordered("--states", help="Those of its rows, in order.")]
    costs: Annotated[bool | None, _of_table(help="Whether it holds costs, so less is better.")]
    ties: Annotated[
        Literal["first", "random"] | None,
        _of_table(help="The choice among equal values. By default the first, as np.argmax."),
    ]


class AssessmentOptions(EvaluationOptions, total=False):
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs of each way.")]
    afterwards: Annotated[
        int | None,
        typer.Option(
            min=0, help="For how many episodes you will then use it; by default, as many."
        ),
    ]
    learner: Annotated[
        Any, _rate(metavar="KIND", help="Such as ucb_h, or '{kind: q_learning, update: sarsa}'.")
    ]
    alpha: Annotated[Any, _rate(help="Its step size: a number or a schedule. Else it is tuned.")]
    gamma: Annotated[float | None, _of_learner(metavar="G", help="Its own discount factor.")]
    epsilon: Annotated[
        Any, _rate(help="How often it explores, such as '{start: 1, end: 0.05, decay: 0.99}'.")
    ]


Mdp = Annotated[str, _of_task("--mdp", metavar="FILE_OR_ID", help=MDP_HELP)]
SaveTable = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the best Q table as .npy, .csv, .json or .pkl."),
]
SavePolicy = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write its greedy policy, likewise.")
]
SaveStart = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the table to start learning from.")
]


def check_saved(*files: Path | None) -> None:
    if len({file.resolve() for file in files if file}) < sum(map(bool, files)):
        raise typer.BadParameter("give each file that is saved a name of its own")
    for file in files:
        check_output(file, ("npy", "csv", "json", "pkl"))


def keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """For the client or the library."""
    return {**options, "set": dict(options.get("set") or ())}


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


@contextmanager
def playing() -> Iterator[None]:
    """What the user's code prints stays out of the answer."""
    stopping = on_interrupt(lambda: "Nothing was saved.")
    with stopping, explained(), naming_options(), redirect_stdout(sys.stderr):
        yield


def estimated(mdp: str, options: Mapping[str, Any]) -> object:
    """It takes its own settings out of the options' `set`."""
    from qreuse_core import mdp_from_simulator
    from qreuse_core.simulators.loading import Loader, users_code

    paths = {f"mdp.{name}" for name in _OF_SIMULATORS} & options["set"].keys()
    own = {path.removeprefix("mdp."): options["set"].pop(path) for path in paths}
    own |= {name: options[name] for name in options.keys() & {"horizon", "discount", "continuing"}}
    with playing(), users_code():
        return mdp_from_simulator(Loader().maker(mdp, {})(), **own)
