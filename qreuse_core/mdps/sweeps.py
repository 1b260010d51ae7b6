"""Single passes of dynamic programming over the states of a continuing task."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qreuse_core.jit import inline, kernel, larger, smaller, unsigned
from qreuse_core.mdps.model import Floats, Integers


class Rows(NamedTuple):
    """Transitions as kernels read them, with a row for each pair, or for each state of a chain."""

    offsets: NDArray[np.integer]
    successors: NDArray[np.integer]
    probabilities: Floats
    rewards: Floats
    discount: float


def rows_of(moves: csr_array, rewards: Floats, discount: float) -> Rows:
    return Rows(moves.indptr, moves.indices, moves.data, rewards.ravel(), discount)


@inline
def _backup(rows: Rows, row: int, values: Floats, shift: float) -> float:
    """r + γ (P V - shift)."""
    entry, total = unsigned(rows.offsets[unsigned(row)]), 0.0
    # A `for` would be unrolled, at a cost that a few entries never repay.
    while entry != unsigned(rows.offsets[unsigned(row + 1)]):
        total += rows.probabilities[entry] * values[unsigned(rows.successors[entry])]
        entry += unsigned(1)
    return float(rows.rewards[unsigned(row)] + rows.discount * (total - shift))


@inline
def _best(rows: Rows, values: Floats, state: int) -> tuple[int, float]:
    choice, best, actions = 0, -np.inf, len(rows.rewards) // len(values)
    for action in range(actions):
        value = _backup(rows, state * actions + action, values, 0.0)
        choice, best = action if value > best else choice, larger(best, value)
    return choice, best


@kernel
def choose(rows: Rows, values: Floats, policy: Integers, best: Floats) -> None:
    for state in range(len(values)):
        policy[state], best[state] = _best(rows, values, state)


@kernel
def follow(chain: Rows, earlier: Floats, start: int, values: Floats) -> float:
    """One backup of the values less that of `start`. Returns the span of their changes."""
    least, most, shift = np.inf, -np.inf, earlier[start]
    for state in range(len(values)):
        values[state] = _backup(chain, state, earlier, shift)
        change = values[state] - earlier[state]
        least, most = smaller(least, change), larger(most, change)
    return most - least


@kernel
def sweep(rows: Rows, order: Integers, times: int, values: Floats) -> None:
    """Gauss-Seidel value iteration."""
    for _ in range(times):
        for state in order:
            values[state] = _best(rows, values, state)[1]
