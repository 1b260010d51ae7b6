"""The chain of Tkachuk, Ganapathi Subramanian and Taylor (2021)."""

import numpy as np

from qreuse_core.mdps.assembly import Tables, fan_out
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.mdps import Chain


def outline(spec: Chain) -> Outline:
    outcomes = 2 if 0 < spec.slip < 1 else 1
    nonzeros = spec.states * spec.actions * outcomes
    return Outline(spec.steps, spec.states, spec.actions, nonzeros, most_successors=2)


def tables(spec: Chain) -> Tables:
    last = spec.states - 1
    intended = np.where(np.arange(spec.actions) == 1, 1, -1)
    moves = np.stack([intended, -intended], axis=-1)
    successors = np.clip(np.arange(spec.states).reshape(-1, 1, 1) + moves, 0, last)
    probabilities = np.array([1 - spec.slip, spec.slip])
    paid = successors == last
    written = fan_out(successors, probabilities, (paid * probabilities).sum(axis=-1))
    return written._replace(outcome_rewards=paid.ravel())
