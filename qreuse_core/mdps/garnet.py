"""Garnets: random MDPs with a fixed number of successors for each pair."""

import numpy as np

from qreuse_core.jit import kernel
from qreuse_core.mdps.assembly import Tables, fan_out
from qreuse_core.mdps.model import Floats, Integers, Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import Garnet


def outline(spec: Garnet) -> Outline:
    if spec.branching > spec.states:
        raise invalid(f"give at most the number of states, {spec.states}", "branching")
    nonzeros = spec.states * spec.actions * spec.branching
    return Outline(spec.steps, spec.states, spec.actions, nonzeros, scattered=True)


def tables(spec: Garnet) -> Tables:
    generator = np.random.default_rng(int(spec.seed))
    shape = spec.states * spec.actions, spec.branching
    successors = np.empty(shape, dtype=np.int64)
    _choose_distinct(np.arange(spec.states), generator.random(shape), successors)
    # Exponentials, once normalised, are Dirichlet(1).
    weights = generator.standard_exponential(shape)
    return fan_out(successors, weights, generator.random((spec.states, spec.actions)))


@kernel
def _choose_distinct(deck: Integers, uniforms: Floats, chosen: Integers) -> None:
    """The first steps of a Fisher-Yates shuffle, for each pair."""
    for pair in range(chosen.shape[0]):
        for place in range(chosen.shape[1]):
            other = place + int(uniforms[pair, place] * (len(deck) - place))
            deck[place], deck[other] = deck[other], deck[place]
            chosen[pair, place] = deck[place]
