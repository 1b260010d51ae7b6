"""Single passes of dynamic programming over the states of a continuing task."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qreuse_core.jit import inline, kernel, larger, smaller, unsigned
from qreuse_core.mdps.model import Floats, Integers


class SparseRows(NamedTuple):
    """A sparse matrix, as kernels read it."""

    offsets: NDArray[np.integer]
    successors: NDArray[np.integer]
    probabilities: Floats


def rows_of(moves: csr_array) -> SparseRows:
    return SparseRows(moves.indptr, moves.indices, moves.data)


@inline
def _mean(rows: SparseRows, row: int, values: Floats) -> float:
    total = 0.0
    for entry in range(unsigned(rows.offsets[unsigned(row)]), unsigned(rows.offsets[row + 1])):
        total += rows.probabilities[entry] * values[unsigned(rows.successors[entry])]
    return total


@inline
def _best(
    rows: SparseRows, rewards: Floats, discount: float, values: Floats, state: int
) -> tuple[int, float]:
    choice, best, actions = 0, -np.inf, rewards.shape[1]
    for action in range(actions):
        value = rewards[state, action] + discount * _mean(rows, state * actions + action, values)
        choice, best = action if value > best else choice, larger(best, value)
    return choice, best


@kernel
def choose(
    rows: SparseRows,
    rewards: Floats,
    discount: float,
    values: Floats,
    policy: Integers,
    best: Floats,
) -> None:
    for state in range(len(values)):
        policy[state], best[state] = _best(rows, rewards, discount, values, state)


@kernel
def follow(
    chain: SparseRows, rewards: Floats, discount: float, earlier: Floats, start: int, values: Floats
) -> float:
    """One backup of the values less that of `start`. Returns the span of their changes."""
    least, most, shift = np.inf, -np.inf, earlier[start]
    for state in range(len(values)):
        values[state] = rewards[state] + discount * (_mean(chain, state, earlier) - shift)
        change = values[state] - earlier[state]
        least, most = smaller(least, change), larger(most, change)
    return most - least


@kernel
def sweep(
    rows: SparseRows, rewards: Floats, discount: float, order: Integers, times: int, values: Floats
) -> None:
    """Gauss-Seidel value iteration."""
    for _ in range(times):
        for state in order:
            values[state] = _best(rows, rewards, discount, values, state)[1]
