"""Gymnasium's toy-text environments."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from qreuse_core.mdps import gridworld
from qreuse_core.mdps.assembly import Tables
from qreuse_core.mdps.listing import Columns, Listing
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import Gymnasium

_LAKE_OPTIONS = "is_slippery", "desc", "map_name", "success_rate", "reward_schedule"
_OPTIONS = {
    "FrozenLake-v1": _LAKE_OPTIONS,
    "FrozenLake8x8-v1": _LAKE_OPTIONS,
    "CliffWalking-v1": ("is_slippery",),
    "CliffWalkingSlippery-v1": ("is_slippery",),
    # The two versions have the same transitions, but only v4 can be rainy.
    "Taxi-v3": ("fickle_passenger",),
    "Taxi-v4": ("is_rainy", "rainy_probability", "fickle_passenger"),
}
_LAKE_TILES = str.maketrans("FH", ".X")
_CLIFF_TILES = (*["." * 12] * 3, f"S{'X' * 10}G")
_CLIFF_ACTIONS = "up", "right", "down", "left"
_TAXI_ACTIONS = "south", "north", "east", "west", "pickup", "dropoff"


class _ToyText(NamedTuple):
    listing: Listing
    start: Floats
    action_names: tuple[str, ...]
    tiles: tuple[str, ...] = ()


def outline(spec: Gymnasium) -> Outline:
    _check_options(spec)
    environment = _made_by_gymnasium(spec.id, spec.action_mask, **_options(spec))
    return replace(
        environment.listing.outline(spec.steps),
        tiles=environment.tiles,
        action_names=environment.action_names,
        most_successors=4 if environment.tiles else None,
    ).noting(*_idle_options(spec))


def tables(spec: Gymnasium) -> Tables:
    environment = _made_by_gymnasium(spec.id, spec.action_mask, **_options(spec))
    return environment.listing.tables()._replace(start=environment.start)


def _check_options(spec: Gymnasium) -> None:
    allowed = _OPTIONS[spec.id]
    for option in spec.options.model_dump(exclude_none=True):
        if option not in allowed:
            raise invalid(f"{spec.id} takes only {', '.join(allowed)}", "options", option)
    if spec.action_mask and not spec.id.startswith("Taxi"):
        raise invalid(f"{spec.id} has no mask; remove this", "action_mask")
    if spec.options.desc and "S" not in "".join(spec.options.desc):
        raise invalid("mark a start cell with S", "options", "desc")
    if spec.options.fickle_passenger:
        raise invalid(
            "a fickle passenger depends on more than Taxi's state, so that task is no MDP over "
            "those states; only the Taxi without one can run here",
            "options",
            "fickle_passenger",
        )


def _idle_options(spec: Gymnasium) -> list[str]:
    options = spec.options
    reasons = {
        "map_name": options.desc and "`desc` is given",
        "success_rate": options.is_slippery is False and "`is_slippery` is false",
        "rainy_probability": not options.is_rainy and "`is_rainy` is not set",
    }
    return [
        f"`{option}` has no effect, since {reason}."
        for option, reason in reasons.items()
        if reason and getattr(options, option) is not None
    ]


def _options(spec: Gymnasium) -> dict[str, Any]:
    """Those that are given, with tuples for lists, so that they can be the key of a cache."""
    given = spec.options.model_dump(exclude_none=True)
    return {name: tuple(each) if isinstance(each, list) else each for name, each in given.items()}


@lru_cache(maxsize=16)
def _made_by_gymnasium(name: str, masked: bool, **options: Any) -> _ToyText:
    if "desc" in options:
        # Given as text, the rows of a lake that is one cell wide would be taken for one row.
        options["desc"] = gridworld.tile_array(options["desc"])
    environment: Any = gymnasium.make(name.replace("Taxi-v3", "Taxi-v4"), **options).unwrapped
    columns = Columns.of(
        (state, action, successor, probability, reward, terminal)
        for state, actions in environment.P.items()
        for action, outcomes in actions.items()
        if not masked or environment.action_mask(state)[action]
        for probability, successor, reward, terminal in outcomes
    )
    start = np.asarray(environment.initial_state_distrib, dtype=np.float64)
    if name.startswith("Taxi"):
        return _ToyText(Listing(columns), start, _TAXI_ACTIONS)
    if name.startswith("FrozenLake"):
        rows = (b"".join(row).decode().translate(_LAKE_TILES) for row in environment.desc)
        return _ToyText(Listing(columns), start, gridworld.MOVES, tuple(rows))
    return _ToyText(Listing(columns), start, _CLIFF_ACTIONS, _CLIFF_TILES)
