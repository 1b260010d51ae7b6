"""The MDP as the episode loop sees it: it draws starts, successors and rewards."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.streams import Keys, ticks, uniform
from qreuse_core.jit import inline, prefetch, signed, unsigned
from qreuse_core.mdps.model import (
    SCANNED,
    Dynamics,
    Floats,
    Indices,
    Integers,
    Mdp,
    entries,
    in_ticks,
)

NOWHERE = -1

Move = tuple[int, int, int, float, int]
"""A step's number, state, action, reward in own units, and successor."""


class Episode(NamedTuple):
    """The latest episode, by step."""

    states: Indices
    actions: Indices
    rewards: Floats
    """In own units."""
    successors: Indices
    length: Integers
    """One element."""


class Environment(NamedTuple):
    dynamics: Dynamics
    starts: Integers
    """The states in which an episode may start."""
    start_ticks: Integers
    """The running sums of their probabilities."""
    end: int
    """The state that terminal transitions lead to, or NOWHERE."""
    continuing: bool
    coin_low: float
    coin_span: float
    """Bernoulli rewards are `coin_low`, or this much more. It is 0 for other rewards."""
    episode: Episode


def new_environment(mdp: Mdp, *, bernoulli: bool) -> Environment:
    outline, starts = mdp.outline, np.flatnonzero(mdp.start)
    sums = mdp.start[starts].cumsum()
    states, actions, successors = np.zeros((3, outline.horizon), dtype=np.uint32)
    episode = Episode(states, actions, np.zeros(outline.horizon), successors, np.zeros(1, np.int64))
    return Environment(
        dynamics=mdp.dynamics,
        starts=starts,
        start_ticks=in_ticks(sums / sums[-1]),
        end=outline.own_states if outline.absorbing else NOWHERE,
        continuing=outline.continuing,
        coin_low=float(outline.scale.low),
        coin_span=float(outline.scale.span * bernoulli),
        episode=episode,
    )


@inline
def first_state(environment: Environment, keys: Keys, time: int) -> int:
    """A continuing task goes on from where the latest episode stopped."""
    state = signed(environment.episode.successors[-1])
    if environment.continuing and time and state != environment.end:
        return state
    return draw_start(environment, keys, time)


@inline
def draw_start(environment: Environment, keys: Keys, time: int) -> int:
    starts, drawn = environment.starts, ticks(keys.starts, time)
    return signed(starts[_first_above(environment.start_ticks, 0, len(starts), drawn)])


@inline
def move(
    environment: Environment, keys: Keys, time: int, step: int, state: int, action: int
) -> Move:
    """Draw the reward and the successor of an action, and write the step into the episode."""
    dynamics, episode, at = environment.dynamics, environment.episode, unsigned(step)
    pair = state * dynamics.actions + action
    (first, stop), drawn = entries(dynamics, step, pair), ticks(keys.transitions, time)
    prefetch(dynamics.successors, first)
    entry = _first_above(dynamics.cumulative, signed(first), signed(stop - first), drawn)
    reward: float = dynamics.rewards[unsigned(step * dynamics.reward_stride + pair)]
    successor = signed(dynamics.successors[entry])
    if len(dynamics.outcome_rewards):
        reward = dynamics.outcome_rewards[entry]
    elif environment.coin_span:
        low, span = environment.coin_low, environment.coin_span
        reward = low + span * (uniform(keys.rewards, time) < (reward - low) / span)
    episode.states[at], episode.actions[at] = state, action
    episode.rewards[at], episode.successors[at] = reward, successor
    return step, state, action, reward, successor


@inline
def _first_above(sums: Integers, low: int, count: int, drawn: int) -> int:
    """Among so many sums from `low`. It takes no branch that a random number would decide."""
    while count > SCANNED:
        half = count // 2
        low, count = low + (half & (sums[unsigned(low + half - 1)] - drawn - 1) >> 63), count - half
    found, beyond = low, True
    for ahead in range(SCANNED - 1):
        beyond &= drawn >= sums[unsigned(low + ahead)]
        found += beyond
    return unsigned(found)
