"""What is maximised: the total of H steps, a discounted sum, or the average reward a step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import SingleMdp

_STEPS_OF_A_CONTINUING_EPISODE = 100


class Objective(NamedTuple):
    horizon: int
    """The steps of an episode. A continuing task goes straight on into the next."""
    discount: float = 1.0
    continuing: bool = False

    @property
    def is_average(self) -> bool:
        return self.continuing and self.discount == 1

    @property
    def layers(self) -> int:
        """The length of a table's step axis. Where time never runs out, one serves all steps."""
        return 1 if self.continuing else self.horizon

    @property
    def steps_left(self) -> NDArray[np.float64]:
        """[layers, 1, 1]: what a reward of 1 at every step is worth from each layer on."""
        if self.continuing:
            # The bias of an average reward is relative, so a reward paid everywhere adds nothing.
            return np.full((1, 1, 1), 0.0 if self.is_average else 1 / (1 - self.discount))
        worth = np.cumsum(self.discount ** np.arange(self.horizon, dtype=np.float64))
        return worth[::-1].reshape(-1, 1, 1)


def objective_of(spec: SingleMdp) -> Objective:
    spec = spec.timed_by()
    horizon, discount, continuing = spec.horizon, spec.discount or 1.0, spec.continuing
    if continuing is None:
        continuing = discount < 1 and not (horizon or spec.known_horizon())
    horizon = horizon or (_STEPS_OF_A_CONTINUING_EPISODE if continuing else spec.known_horizon())
    if horizon is None:
        raise invalid(
            "give the number of steps in an episode; for a task that never ends, give a "
            "`discount` below 1 or set `continuing`",
            "horizon",
        )
    return Objective(horizon, discount, continuing)
