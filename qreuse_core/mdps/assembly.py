"""From a family's transitions and rewards to the arrays that kernels read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qreuse_core.jit import kernel
from qreuse_core.mdps.model import (
    Dynamics,
    Flags,
    Floats,
    Indices,
    Integers,
    Mdp,
    Outline,
    Scale,
    in_ticks,
)
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE, Start

# Dividing by less could overflow.
_SMALLEST_SPAN = 1e-100


class Tables(NamedTuple):
    """An MDP as a family writes it. Repeated entries add up, and each pair is normalised."""

    pairs: Integers
    """Of each entry; counting on through the steps where transitions vary."""
    successors: Integers
    probabilities: Floats
    rewards: Floats
    """Expected rewards, [S, A] or [H, S, A]."""
    start: Floats | None = None
    """Weights, for a spec that gives no `start`."""
    available: Flags | None = None
    """[S, A]; None if all are. The entries and rewards of the others are ignored."""
    outcome_rewards: Floats | Flags | None = None
    """Of each entry; of each step's entries in turn, where only these depend on the step."""
    places: Flags | None = None
    """By state, where `uniform` leaves some out, such as walls."""
    can_start: Flags | None = None
    """By state, where some are left out of any `start`."""


def fan_out(successors: Integers, probabilities: Floats, rewards: Floats) -> Tables:
    """Tables for pairs with equally many outcomes, which lie along the last axis."""
    outcomes = successors.shape[-1]
    pairs = np.arange(successors.size // outcomes).repeat(outcomes)
    spread = np.broadcast_to(probabilities, successors.shape)
    return Tables(pairs, successors.ravel(), spread.ravel(), rewards)


def scale_of(rewards: Floats) -> Scale:
    if rewards.min() >= 0 and rewards.max() <= 1:
        return Scale()
    low, high = min(0.0, float(rewards.min())), max(0.0, float(rewards.max()))
    if high - low < _SMALLEST_SPAN:
        raise invalid(f"the rewards span only {high - low:g}; write them in larger units")
    return Scale(low, high - low)


def check_start(start: Start | None, outline: Outline) -> None:
    states = outline.own_states
    if isinstance(start, str) and start != "uniform":
        if not outline.state_names:
            raise invalid('give "uniform", a state\'s index, or a list of probabilities', "start")
        with under("start"):
            start = outline.index("state", start)
    if isinstance(start, int) and start >= states:
        raise invalid(f"give a state from 0 to {states - 1}", "start")
    if isinstance(start, list) and len(start) != states:
        raise invalid(f"give {states} probabilities, one for each state, not {len(start)}", "start")
    if isinstance(start, list) and abs(sum(start) - 1) > SUM_TOLERANCE:
        raise invalid(f"the probabilities sum to {sum(start):g}; make them sum to 1", "start")


def assemble(outline: Outline, tables: Tables, start: Start | None, *, drawn: bool = False) -> Mdp:
    horizon, states, actions = outline.horizon, outline.states, outline.actions
    pairs, available = states * actions, np.ones((states, actions), dtype=np.bool_)
    if tables.available is not None:
        available = tables.available
        tables = tables._replace(
            probabilities=tables.probabilities * available.ravel()[tables.pairs % pairs],
            rewards=np.where(available, tables.rewards, 0.0),
        )
    shape = pairs * (horizon if outline.transitions_vary else 1), states
    if drawn and tables.outcome_rewards is not None:
        entries = _by_successor_and_reward(tables, shape)
    else:
        entries = _by_successor(tables, shape)
    offsets = entries.offsets.astype(np.uint32)
    cumulative = np.empty(len(entries.successors))
    _normalise(offsets, entries.probabilities, cumulative)
    rewards = np.ascontiguousarray(tables.rewards, dtype=np.float64).ravel()
    dynamics = Dynamics(
        horizon,
        states,
        actions,
        outline.discount,
        transition_stride=pairs * outline.transitions_vary,
        reward_stride=pairs * outline.rewards_vary,
        offsets=offsets,
        successors=entries.successors,
        probabilities=entries.probabilities,
        cumulative=in_ticks(cumulative),
        rewards=rewards,
        outcome_rewards=entries.rewards,
    )
    weights = start_weights(start, outline, tables)
    return Mdp(outline, dynamics, weights / float(weights.sum()), available)


def start_weights(start: Start | None, outline: Outline, tables: Tables) -> Floats:
    weights = np.zeros(outline.states)
    eligible = weights[: outline.own_states]
    if start is None and tables.start is not None:
        eligible[:] = tables.start
    elif isinstance(start, list):
        eligible[:] = start
    elif start is None or start == "uniform":
        eligible[:] = 1 if tables.places is None else tables.places
    else:
        eligible[outline.index("state", start)] = 1
    if tables.can_start is not None:
        eligible *= tables.can_start
    return weights


class _Entries(NamedTuple):
    """The possible outcomes, sorted by pair, with equal ones added up."""

    offsets: NDArray[np.integer]
    successors: Indices
    probabilities: Floats
    rewards: Floats
    """Empty where the expected rewards say it all."""


def _by_successor(tables: Tables, shape: tuple[int, int]) -> _Entries:
    matrix = csr_array((tables.probabilities, (tables.pairs, tables.successors)), shape=shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return _Entries(matrix.indptr, matrix.indices.astype(np.uint32), matrix.data, np.empty(0))


def _by_successor_and_reward(tables: Tables, shape: tuple[int, int]) -> _Entries:
    rewards = np.asarray(tables.outcome_rewards, dtype=np.float64)
    steps = len(rewards) // len(tables.pairs)
    pairs = (tables.pairs + np.arange(steps).reshape(-1, 1) * (shape[0] // steps)).ravel()
    successors, chances = np.tile(tables.successors, steps), np.tile(tables.probabilities, steps)
    order = np.lexsort((rewards, successors, pairs))
    order = order[chances[order] > 0]
    pairs, successors, rewards = pairs[order], successors[order], rewards[order]

    same_pair, same_reward = np.diff(pairs) == 0, np.diff(rewards) == 0
    if steps == 1 and same_reward[same_pair].all():
        return _by_successor(tables, shape)
    repeats = same_pair & same_reward & (np.diff(successors) == 0)
    firsts = np.flatnonzero(np.append(True, ~repeats))
    offsets = pairs[firsts].searchsorted(np.arange(shape[0] + 1))
    probabilities = np.add.reduceat(chances[order], firsts)
    return _Entries(offsets, successors[firsts].astype(np.uint32), probabilities, rewards[firsts])


@kernel
def _normalise(offsets: Indices, probabilities: Floats, cumulative: Floats) -> None:
    for pair in range(len(offsets) - 1):
        total = 0.0
        for entry in range(offsets[pair], offsets[pair + 1]):
            total += probabilities[entry]
            cumulative[entry] = total
        for entry in range(offsets[pair], offsets[pair + 1]):
            probabilities[entry] /= total
            cumulative[entry] /= total
