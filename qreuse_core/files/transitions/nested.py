"""Gymnasium's table `P`, saved as JSON: by state and action, a list of outcomes."""

import numpy as np
from pydantic import TypeAdapter

from qreuse_core.files.sheets import numbered
from qreuse_core.mdps.counting import Columns
from qreuse_core.mdps.model import Integers
from qreuse_core.specs.base import Items, NonNegative, Number
from qreuse_core.specs.errors import SpecError, invalid, parse

_Id = int | str | tuple[int | str, ...]
_P = TypeAdapter(dict[str, dict[str, Items[tuple[NonNegative, _Id, Number, bool]]]])


def read_nested(document: object, first_id: int) -> tuple[Columns, dict[str, list[str]]]:
    """By field; and `state_names` and `action_names`, for those that have names."""
    try:
        table = parse(_P, document)
    except SpecError as error:
        raise invalid(
            "this is no spec with a `kind`, nor Gymnasium's `P`, in which each state and action "
            f"has a list of [probability, next state, reward, terminated] ({error.faults[0]})"
        ) from None
    rows = [
        (state, action, str(successor), probability, reward, terminal)
        for state, actions in table.items()
        for action, outcomes in actions.items()
        for probability, successor, reward, terminal in outcomes
    ]
    if not rows:
        raise invalid("the file holds no transitions")
    state, action, next_state, *numbers = zip(*rows, strict=True)
    names: dict[str, list[str]] = {}

    def indices(axis: str, labels: tuple[str, ...]) -> Integers:
        distinct, places = numbered(labels)
        if not all(each.isdecimal() and not each[9:] for each in distinct):
            names[f"{axis}_names"] = distinct
            return places
        if min(map(int, distinct)) < first_id:
            raise invalid(f"there is a {axis} 0, so the ids do not count from 1")
        return np.array(labels, dtype=np.int64) - first_id

    states = np.reshape(indices("state", state + next_state), (2, -1))
    columns = dict(zip(("probability", "reward", "terminal"), map(np.array, numbers), strict=True))
    actions = indices("action", action)
    return columns | {"state": states[0], "action": actions, "next_state": states[1]}, names
