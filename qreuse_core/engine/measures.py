"""What watches the episodes. A measure that a run does not report has empty arrays."""

from typing import NamedTuple

from qreuse_core.engine.environment import Environment
from qreuse_core.engine.policy import Policy
from qreuse_core.jit import inline, prefetch, signed, smaller, unsigned
from qreuse_core.mdps.model import Floats, Indices


class Measures(NamedTuple):
    """Of one learner. Those of a hedge share `regret`, `visits` and `total_reward`."""

    regret: Floats
    """By episode."""
    gaps: Floats
    """By cell, for sampled regret. Exact regret is filled in later, from the policy's log."""
    alike_until: int
    """The steps up to this one have equal gaps. Reading only its own keeps them in the cache."""
    visits: Indices
    """By cell."""
    total_reward: Floats
    """One element."""
    optimal: Floats
    """By cell, Q* in learner units, and -∞ where the cell does not learn."""
    min_optimism: Floats
    """One element: the least Q - Q* so far."""


@inline
def fetch_gap(measures: Measures, environment: Environment, step: int) -> None:
    """Otherwise `measure_episode` would wait for the gaps of the later steps to leave memory."""
    if step > measures.alike_until:
        prefetch(measures.gaps, _cell(environment, step, step))


@inline
def measure_episode(measures: Measures, environment: Environment, number: int) -> None:
    length = environment.episode.length[0]
    if len(measures.gaps):
        lost = 0.0
        for step in range(length):
            layer = max(step, measures.alike_until)
            lost += measures.gaps[_cell(environment, step, layer)]
        measures.regret[number] = lost
    for step in range(length if len(measures.visits) else 0):
        measures.visits[_cell(environment, step, step)] += 1
    for step in range(length if len(measures.total_reward) else 0):
        measures.total_reward[0] += environment.episode.rewards[step]


@inline
def measure_optimism(measures: Measures, environment: Environment, policy: Policy) -> None:
    """Only the cells that the latest episode visited can have fallen."""
    if len(measures.optimal):
        least = measures.min_optimism[0]
        for step in range(environment.episode.length[0]):
            cell = _cell(environment, step, step)
            least = smaller(least, policy.q[cell] - measures.optimal[cell])
        measures.min_optimism[0] = least


@inline
def _cell(environment: Environment, step: int, layer: int) -> int:
    dynamics, episode, at = environment.dynamics, environment.episode, unsigned(step)
    row = (0 if environment.continuing else layer * dynamics.states) + signed(episode.states[at])
    return unsigned(row * dynamics.actions + signed(episode.actions[at]))
