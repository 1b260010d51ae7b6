"""The spec of an MDP that is held in NumPy arrays."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse, vstack

from qreuse_core.mdps.building import outline_of
from qreuse_core.mdps.model import Floats
from qreuse_core.mdps.packed import NEVER, packed_fields
from qreuse_core.mdps.tabular import rectangular
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.mdps import Tabular
from qreuse_core.specs.packed import Packed


def mdp_from_arrays(
    transitions: Any,
    rewards: ArrayLike | None = None,
    *,
    layout: Literal["SAS", "ASS"],
    horizon: int | None = None,
    start: Literal["uniform"] | int | ArrayLike = "uniform",
    costs: ArrayLike | None = None,
    paid: Literal["on_arrival", "on_leaving"] | None = None,
    discount: float = 1.0,
    continuing: bool | None = None,
) -> Tabular | Packed:
    """The spec of an MDP held in arrays, to use as an experiment's `mdp`.

    `layout` names the axes of `transitions`: "SAS" is (state, action, next state), and "ASS" is
    pymdptoolbox's (action, state, next state). `rewards`, or `costs`, is (S, A), shaped like
    `transitions`, or (S,) with `paid`. NaN, a reward of -inf or a cost of +inf makes an action
    unavailable. Transitions that depend on the step take a leading axis of length H; their
    rewards may then be (H, S, A) too.

    For a large MDP, `transitions` may be SciPy's sparse matrices: with "SAS" one of S × A rows, as
    QuantEcon has it, and with "ASS" a list of one for each action.
    """
    if layout not in ("SAS", "ASS"):
        raise invalid('give "SAS" or "ASS"', "layout")
    if (rewards is None) == (costs is None):
        raise invalid("give either `rewards` or `costs`", "rewards")
    field, given = ("rewards", rewards) if costs is None else ("costs", costs)
    task = {
        "horizon": horizon,
        "discount": discount,
        "continuing": continuing,
        "start": np.asarray(start).tolist(),
    }
    payoffs = rectangular(given, field)
    first = transitions[0] if isinstance(transitions, list | tuple) and transitions else transitions
    spec: Tabular | Packed
    if issparse(first):
        spec = parse(Packed, task | _packed(transitions, layout, payoffs, field))
    else:
        tables = _tables(transitions, horizon, payoffs, field)
        spec = parse(Tabular, task | tables | {"kind": "tabular", "layout": layout, "paid": paid})
    outline_of(spec)
    return spec


def _tables(transitions: Any, horizon: int | None, payoffs: Floats, field: str) -> dict[str, Any]:
    chances = rectangular(transitions, "transitions")
    if payoffs.ndim == chances.ndim == 3 and payoffs.shape != chances.shape:
        raise invalid(f"give the shape (S, A), (S,) or {chances.shape}", field)
    if horizon and payoffs.shape == chances.shape == (horizon,) * 3:
        # Without an axis for the steps, the spec could not tell these from rewards by step.
        chances, payoffs = (np.stack([table] * horizon) for table in (chances, payoffs))
    written = payoffs.astype(object)
    written[np.isnan(payoffs) | (payoffs == NEVER[field])] = None
    return {"transitions": chances.tolist(), field: written.tolist()}


def _packed(transitions: Any, layout: str, payoffs: Floats, field: str) -> dict[str, Any]:
    if payoffs.ndim != 2:
        raise invalid("with sparse matrices, give the shape (S, A)", field)
    states, actions = payoffs.shape
    parts: list[Any] = [transitions] if issparse(transitions) else list(transitions)
    shapes = [(states * actions, states)] if layout == "SAS" else [(states, states)] * actions
    if [part.shape for part in parts] != shapes:
        raise invalid(f"with {layout}, give {len(shapes)} of the shape {shapes[0]}", "transitions")
    matrix = csr_array(vstack(parts))
    if layout == "ASS":
        matrix = matrix[np.arange(states * actions).reshape(actions, states).T.ravel()]
    arrays = {"indptr": matrix.indptr, "indices": matrix.indices, "data": matrix.data}
    return packed_fields(**arrays, **{field: payoffs})
