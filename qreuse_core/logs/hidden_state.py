"""Noticing that a simulator's outcomes depend on more than its observation.

In an MDP, nothing that happened before a step tells more about its outcome than its pair does. For
each pair, the evidence against that is a ratio of likelihoods: that of a model which learns the
outcomes separately for each value of a clue from the past, over that of the pair's frequencies.
Such a ratio is seldom large by chance, however the steps were chosen (universal inference).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from qreuse_core.logs.exploring import History

Integers = NDArray[np.int64]

_LEAST_EVIDENCE = np.log(1e4)
# The chance below which it is no accident that all the longest episodes ended at the same step.
_COINCIDENCE = np.log(1e-6)


class Dependence(NamedTuple):
    state: int
    action: int
    clue: str
    """What the outcome of this pair depends on."""


def hidden_dependence(history: History) -> Dependence | None:
    """The clearest case, if there is one."""
    _, first_steps, pair = np.unique(history.pair, return_index=True, return_inverse=True)
    move = _joined(pair, history.next_state, history.terminal)
    means = np.bincount(move, history.reward) / np.bincount(move)
    outcome = _joined(move, history.reward > means[move] + 1e-9 * np.abs(means[move]))
    if outcome.max() == pair.max():
        return None
    strongest, found = _LEAST_EVIDENCE, None
    for name, clue in _clues(history, pair, outcome):
        ratios = _log_likelihood_ratios(pair, outcome, clue)
        # Each pair stakes an equal share, so that the many which show nothing cost little.
        stake = 1 / (len(ratios) + 1)
        evidence = np.logaddexp(np.log1p(-stake), np.log(stake) + ratios).sum()
        if evidence > strongest:
            step = first_steps[ratios.argmax()]
            strongest = evidence
            found = Dependence(int(history.state[step]), int(history.action[step]), name)
    return found


def limit_in_disguise(history: History) -> int | None:
    """The time limit of a simulator that reports it as an ending, as `done` used to."""
    last, pair = history.step == history.step.max(), history.pair
    if not history.terminal[last].all():
        return None
    tries = np.bincount(pair, ~last)[pair[last]]
    endings = np.bincount(pair, ~last & history.terminal)[pair[last]]
    chances = np.where(tries > 0, (endings + 0.5) / (tries + 0.5), 1)
    return int(history.step.max()) + 1 if np.log(chances).sum() < _COINCIDENCE else None


def _clues(history: History, pair: Integers, outcome: Integers) -> Iterator[tuple[str, Integers]]:
    is_first = history.step == 0
    yield "the step before", np.where(is_first, 0, np.roll(pair, 1) + 1)
    yield "how long the episode has run", np.log2(1 + history.step).astype(np.int64)

    episode, order = is_first.cumsum(), np.argsort(pair, kind="stable")
    again = (np.diff(pair[order]) == 0) & (np.diff(episode[order]) == 0)
    earlier = np.zeros_like(pair)
    earlier[order[1:][again]] = outcome[order[:-1][again]] + 1
    yield "what happened there earlier in the episode", earlier


def _log_likelihood_ratios(
    pair: Integers, outcome: Integers, clue: Integers
) -> NDArray[np.float64]:
    """By pair. The model that learns has Jeffreys' prior, Dirichlet(1/2)."""
    context = _joined(pair, clue)
    cell = _joined(context, outcome)

    def summed(group: Integers, terms: NDArray[np.number]) -> NDArray[np.float64]:
        return np.bincount(_parents(group, pair), terms).astype(np.float64)

    outcomes, tries = np.bincount(outcome), np.bincount(pair)
    pooled = summed(outcome, outcomes * np.log(outcomes / tries[_parents(outcome, pair)]))
    prior = np.bincount(_parents(outcome, pair))[_parents(context, pair)] / 2
    learnt = summed(cell, gammaln(np.bincount(cell) + 0.5) - gammaln(0.5))
    learnt += summed(context, gammaln(prior) - gammaln(np.bincount(context) + prior))
    return learnt - pooled


def _parents(group: Integers, pair: Integers) -> Integers:
    """The pair to which each group of steps belongs."""
    parents = np.empty(group.max() + 1, dtype=np.int64)
    parents[group] = pair
    return parents


def _joined(first: Integers, *others: Integers | NDArray[np.bool_]) -> Integers:
    """Number the distinct combinations of these columns."""
    for other in others:
        first = first * (int(other.max()) + 1) + other
    return np.unique(first, return_inverse=True)[1]
