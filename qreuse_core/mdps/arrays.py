"""The spec of an MDP that is held in NumPy arrays."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from qreuse_core.mdps.building import outline_of
from qreuse_core.mdps.model import Floats
from qreuse_core.mdps.tabular import rectangular
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.mdps import Tabular


def mdp_from_arrays(
    transitions: ArrayLike,
    rewards: ArrayLike | None = None,
    *,
    layout: Literal["SAS", "ASS"],
    horizon: int | None = None,
    start: Literal["uniform"] | int | ArrayLike = "uniform",
    costs: ArrayLike | None = None,
    paid: Literal["on_arrival", "on_leaving"] | None = None,
    discount: float = 1.0,
    continuing: bool | None = None,
) -> Tabular:
    """The spec of an MDP held in arrays, to use as an experiment's `mdp`.

    `layout` names the axes of `transitions`: "SAS" is (state, action, next state), and "ASS" is
    pymdptoolbox's (action, state, next state). `rewards`, or `costs`, is (S, A), shaped like
    `transitions`, or (S,) with `paid`. NaN, a reward of -inf or a cost of +inf makes an action
    unavailable. Transitions that depend on the step take a leading axis of length H; their
    rewards may then be (H, S, A) too.
    """
    if layout not in ("SAS", "ASS"):
        raise invalid('give "SAS" or "ASS"', "layout")
    if (rewards is None) == (costs is None):
        raise invalid("give either `rewards` or `costs`", "rewards")
    field, given, never = (
        ("rewards", rewards, -np.inf) if costs is None else ("costs", costs, np.inf)
    )
    chances, payoffs = rectangular(transitions, "transitions"), rectangular(given, field)
    if chances.ndim not in (3, 4):
        raise invalid(f"give 3 or 4 axes, not {chances.ndim}", "transitions")
    if payoffs.ndim == chances.ndim and payoffs.shape != chances.shape:
        raise invalid(f"give the shape (S, A), (S,) or {chances.shape}", field)
    by_transition = payoffs.shape == chances.shape
    if layout == "ASS":
        chances = chances.swapaxes(-2, -3)
        payoffs = payoffs.swapaxes(-2, -3) if by_transition else payoffs
    if horizon and payoffs.shape == (horizon, *chances.shape[-3:-1]) == chances.shape:
        # Without an axis for the steps, the spec could not tell these from rewards by step.
        chances, payoffs = (np.stack([table] * horizon) for table in (chances, payoffs))
    document = {
        "kind": "tabular",
        "horizon": horizon,
        "discount": discount,
        "continuing": continuing,
        "start": np.asarray(start).tolist(),
        "transitions": chances.tolist(),
        field: _with_nulls(payoffs, never),
        "layout": "SAS",
        "paid": paid,
    }
    spec = parse(TypeAdapter(Tabular), document)
    outline_of(spec)
    return spec


def _with_nulls(payoffs: Floats, never: float) -> Any:
    written = payoffs.astype(object)
    written[np.isnan(payoffs) | (payoffs == never)] = None
    return written.tolist()
