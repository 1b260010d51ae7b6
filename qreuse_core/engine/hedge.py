"""The hedge: which of several learners plays the next episode, judged by their returns alone.

Learner i has played n_i episodes. Its returns have a mean m_i and a variance v_i, which favour its
recent ones, since it may have improved. With k episodes played in all, L = ln(k + 1), and R the
range of all returns seen, its upper confidence bound, in the style of Bernstein's, is

    u_i = m_i + √(2 v_i L / n_i) + R L / n_i.

The *leader* is the learner with the greatest bound. Another's estimated regret is what its episodes
would have earned at the leader's bound, less what they did earn. One that can still improve plays
instead of the leader while that is under its allowance, budget × max(R, 1) × √K.

The whole allowance is there from the first episode, since a better way is worth more the sooner it
is found. And the regret is worked out anew each time, so that a leader's early, inflated bound does
not stay in it.
"""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.environment import Environment
from qreuse_core.engine.episodes import Agent, play, watch
from qreuse_core.engine.streams import Keys
from qreuse_core.jit import kernel, unrolled
from qreuse_core.mdps.model import Flags, Floats, Outline

# The n-th return has the weight (1 + this) / (n + this), so about the last fifth of them count.
_RECENCY = 4


class Returns(NamedTuple):
    """What the learners have earned so far. The arrays are by learner, but for `extremes`."""

    allowance: float
    """budget × √K."""
    unit: float
    """The span of the rewards, in which returns are counted."""
    discount: float
    can_improve: Flags
    played: Floats
    earned: Floats
    mean: Floats
    variance: Floats
    extremes: Floats
    """The least and the greatest return so far."""


def new_returns(budget: float, episodes: int, outline: Outline, can_improve: list[bool]) -> Returns:
    played, earned, mean, variance = np.zeros((4, len(can_improve)))
    allowance, extremes = budget * math.sqrt(episodes), np.array([np.inf, -np.inf])
    unit, discount = float(outline.scale.span), 1.0 if outline.continuing else outline.discount
    return Returns(
        allowance, unit, discount, np.array(can_improve), played, earned, mean, variance, extremes
    )


@kernel
def choose(returns: Returns) -> int:
    """The learner to play next."""
    episodes = 0.0
    for learner in range(len(returns.played)):
        if returns.played[learner] == 0:
            return learner
        episodes += returns.played[learner]
    # While all returns are equal, their range is taken to be one reward.
    spread, log_term = returns.extremes[1] - returns.extremes[0] or 1.0, math.log(episodes + 1)

    leader, greatest_bound = 0, -np.inf
    for learner in range(len(returns.played)):
        width = log_term / returns.played[learner]
        bound = returns.mean[learner] + math.sqrt(2 * returns.variance[learner] * width)
        if bound + spread * width > greatest_bound:
            leader, greatest_bound = learner, bound + spread * width

    # If only tiny rewards have been seen, their range says little of what there is to win.
    chosen, least_regret = leader, returns.allowance * max(spread, 1.0)
    for learner in range(len(returns.played)):
        regret = returns.played[learner] * greatest_bound - returns.earned[learner]
        if learner != leader and returns.can_improve[learner] and regret < least_regret:
            chosen, least_regret = learner, regret
    return chosen


@kernel
def record(returns: Returns, learner: int, environment: Environment) -> None:
    """Add an episode that a learner has played."""
    earned = 0.0
    for step in range(environment.episode.length[0] - 1, -1, -1):
        earned = environment.episode.rewards[step] + returns.discount * earned
    earned /= returns.unit
    returns.played[learner] += 1
    returns.earned[learner] += earned
    weight = (1 + _RECENCY) / (returns.played[learner] + _RECENCY)
    surprise = earned - returns.mean[learner]
    returns.mean[learner] += weight * surprise
    returns.variance[learner] = (1 - weight) * (returns.variance[learner] + weight * surprise**2)
    returns.extremes[0] = min(returns.extremes[0], earned)
    returns.extremes[1] = max(returns.extremes[1], earned)


@kernel
def play_hedged(
    agents: tuple[Agent, ...],
    returns: Returns,
    environment: Environment,
    keys: Keys,
    first: int,
    stop: int,
) -> int:
    """Play episodes until `stop`, or until a log is full. Returns the next one."""
    for episode in range(first, stop):
        chosen = choose(returns)
        if _play_one(agents, chosen, environment, keys, episode) == episode:
            return episode
        _show_others(agents, chosen, environment, keys, episode)
        record(returns, chosen, environment)
    return stop


@unrolled
def _play_one(
    agents: tuple[Agent, ...], chosen: int, environment: Environment, keys: Keys, episode: int
) -> int:
    if chosen == 0:
        return play(agents[0], environment, keys, episode, episode + 1)
    return _play_one(agents[1:], chosen - 1, environment, keys, episode)


@unrolled
def _show_others(
    agents: tuple[Agent, ...], chosen: int, environment: Environment, keys: Keys, episode: int
) -> None:
    if chosen != 0:
        watch(agents[0], environment, keys, episode)
    _show_others(agents[1:], chosen - 1, environment, keys, episode)
