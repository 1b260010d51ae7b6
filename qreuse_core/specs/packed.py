"""A large MDP, as the arrays of a sparse matrix."""

from typing import Literal

from qreuse_core.registry import MDPS
from qreuse_core.specs.base import Count, either
from qreuse_core.specs.mdp_parts import Start
from qreuse_core.specs.mdps import MayNameFile, SingleMdp


@MDPS.register("qreuse_core.mdps.packed")
class Packed(SingleMdp, MayNameFile):
    """A sparse matrix with a row for each state and action. Arrays are little-endian, in base64."""

    kind: Literal["packed"]
    start: Start = "uniform"
    """A state, a probability for each state, or `uniform`."""
    actions: Count
    """A. The row of a state and action is state × A + action."""
    indptr: str
    """uint32: where each row's entries begin, and where the last row's end."""
    indices: str
    """uint32: each entry's next state."""
    data: str
    """float64: each entry's probability. A row without any is an unavailable action."""
    rewards: str | None = None
    """float64: for each row. NaN makes its action unavailable."""
    costs: str | None = None
    """In place of `rewards`, for a task in which less is better."""

    _rewards_or_costs = either("rewards", "costs")
