"""RiverSwim, in the variant of Osband, Russo and Van Roy (2013)."""

import numpy as np

from qreuse_core.mdps.assembly import Tables, fan_out
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.mdps import RiverSwim

_LEFT, _RIGHT = 0, 1


def outline(spec: RiverSwim) -> Outline:
    return Outline(
        spec.steps, spec.states, actions=2, nonzeros=4 * spec.states - 2, most_successors=3
    )


def tables(spec: RiverSwim) -> Tables:
    back_stay_forward = np.array([[-1, 0, 1], [-1, 0, 1]])
    states = np.arange(spec.states).reshape(-1, 1, 1)
    successors = np.clip(states + back_stay_forward, 0, spec.states - 1)
    probabilities = np.empty(successors.shape)
    probabilities[:, _LEFT] = 1, 0, 0
    probabilities[:, _RIGHT] = 0.05, 0.6, 0.35
    probabilities[0, _RIGHT] = 0, 0.4, 0.6
    probabilities[-1, _RIGHT] = 0.4, 0.6, 0
    rewards = np.zeros((spec.states, 2))
    rewards[0, _LEFT] = 0.005
    rewards[-1, _RIGHT] = 1
    return fan_out(successors, probabilities, rewards)
