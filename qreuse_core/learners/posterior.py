"""A model drawn from what a planner's counts allow."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.jit import inline, larger, signed, unsigned
from qreuse_core.jit.lanes import lanes_array
from qreuse_core.learners.counts import Counts
from qreuse_core.mdps.model import Floats, Integers

# Below this prior, a few successors get nearly all of its weight, and only those are drawn.
_SPARSE_PRIOR = 0.1
_NEGLIGIBLE = 1e-9


class Model(NamedTuple):
    generator: np.random.Generator
    prior: float
    random_rewards: bool
    unknown: Integers
    """The pairs that are drawn: the available ones, but for those of the end state."""
    transitions: Floats
    """[S', pairs], so that a backup runs in vectors."""
    rewards: Floats
    weights: Floats
    """[S']: room to draw one pair."""


def new_model(prior: float, task: Task) -> Model:
    (_, states, actions), own_states = task.shape, task.outline.own_states
    room = lanes_array(states * states * actions, width=1).view(np.float64)
    transitions = room.reshape(states, states * actions)
    transitions[own_states:, own_states * actions :] = 1
    low, span = task.outline.scale
    return Model(
        generator=task.new_generator(),
        prior=prior,
        random_rewards=task.random_rewards,
        unknown=np.flatnonzero(task.available[:own_states]),
        transitions=transitions,
        rewards=np.where(task.available, -low / span, -np.inf).ravel(),
        weights=np.empty(states),
    )


@inline
def draw_model(model: Model, counts: Counts, layer: int) -> None:
    """Each pair's successors from Dirichlet(prior + counts), and then its reward."""
    weights, prior = model.weights, model.prior * (model.prior >= _SPARSE_PRIOR)
    for pair in model.unknown:
        weights[:], total = 0.0, 0.0
        for entry in range(counts.offsets[layer, pair], counts.offsets[layer, pair + 1]):
            weight = model.generator.standard_gamma(counts.arrivals[layer, entry] + prior)
            weights[counts.successors[layer, entry]] = weight
            total += weight
        share = 1 / (total + _add_prior(model, total))
        for state in range(len(weights)):
            model.transitions[state, pair] = weights[state] * share
        visits, mean = counts.visits[layer, pair], counts.rewards[layer, pair]
        model.rewards[pair] = _draw_reward(model, visits, mean)


@inline
def _add_prior(model: Model, seen: float) -> float:
    """Add a Gamma(prior) variate to each weight that lacks one, and return their sum.

    A small prior is lacking everywhere. It is dealt out as one Gamma(S × prior) variate, by
    breaking a stick and giving each piece to a random state (Sethuraman 1994). That takes few.
    """
    generator, weights, total = model.generator, model.weights, 0.0
    if model.prior >= _SPARSE_PRIOR:
        for state in range(len(weights)):
            if weights[state] == 0:
                weights[state] = generator.standard_gamma(model.prior)
                total += weights[state]
        return total
    mass = model.prior * len(weights)
    is_uniform = abs(mass - 1) < _NEGLIGIBLE
    # With nothing seen, only the shares count, and a tiny prior's variate could round to 0.
    rest = total = generator.standard_gamma(mass) if seen else 1.0
    while rest:
        # The whole part of one draw picks the state, and its fraction is a uniform of its own.
        drawn = generator.random() * len(weights)
        share = drawn - signed(drawn)
        kept = rest * (share if is_uniform else share ** (1 / mass))
        kept *= kept > _NEGLIGIBLE * (seen + total)
        weights[unsigned(signed(drawn))] += rest - kept
        rest = kept
    return total


@inline
def _draw_reward(model: Model, visits: float, mean: float) -> float:
    """Uniform while unseen. Then the reward itself, or if random, Beta(1 + sum, 1 + n - sum)."""
    if visits == 0:
        return model.generator.random()
    if not model.random_rewards:
        return mean
    paid = model.generator.standard_gamma(1 + visits * larger(0.0, mean))
    return paid / (paid + model.generator.standard_gamma(1 + visits * larger(0.0, 1 - mean)))


@inline
def back_up(model: Model, discount: float, later: Floats, q: Floats) -> None:
    """Q = r + γPV, four successors to a pass."""
    states, pairs = model.transitions.shape
    for pair in range(pairs):
        q[pair] = 0.0
    for state in range(0, states - 3, 4):
        p = model.transitions[state:]
        v0, v1, v2, v3 = later[state], later[state + 1], later[state + 2], later[state + 3]
        for pair in range(pairs):
            q[pair] += (p[0, pair] * v0 + p[1, pair] * v1) + (p[2, pair] * v2 + p[3, pair] * v3)
    for state in range(states - states % 4, states):
        value = later[state]
        for pair in range(pairs):
            q[pair] += model.transitions[state, pair] * value
    for pair in range(pairs):
        q[pair] = model.rewards[pair] + discount * q[pair]
