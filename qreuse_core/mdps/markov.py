"""The Markov chain that a policy makes of a continuing task, solved exactly."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import bicgstab, splu

from qreuse_core.mdps.model import Floats

_FEW_STATES = 500
_MOST_ITERATIONS = 300
_RESIDUAL = 1e-14
_MOST_MIXING_STEPS = 500
_MIXED = 1e-13


def discounted_sum(moves: csr_array, discount: float, terms: Floats) -> Floats:
    """Σ (γ moves)^t terms: values for rewards or, with the moves transposed, visits for starts."""
    return _solve(csr_array(eye_array(len(terms)) - discount * moves), terms)


def mixing_visits(moves: csr_array, discount: float, start: Floats) -> Floats | None:
    """The discounted visits, or those a step, of a chain that soon forgets its start; else None.

    Such chains are the ones whose factors would fill the memory.
    """
    visits, now, weight = np.zeros(len(start)), start, 1.0
    for _ in range(_MOST_MIXING_STEPS):
        following = now @ moves
        if np.abs(following - now).sum() < _MIXED:
            return now if discount == 1 else visits + weight / (1 - discount) * now
        visits, now, weight = visits + weight * now, following, weight * discount
    return None


class LongRun:
    """The averages of a chain, which may be periodic and have several closed classes.

    `durations` are the steps that a move from each state takes: 1, or 0 for a restart.
    """

    def __init__(self, moves: csr_array, durations: Floats) -> None:
        count, classes = connected_components(moves, connection="strong")
        origins, successors = moves.nonzero()
        is_closed = np.ones(count, dtype=np.bool_)
        is_closed[classes[origins[classes[origins] != classes[successors]]]] = False
        self._recurrent = np.flatnonzero(is_closed[classes])
        self._transient = np.flatnonzero(~is_closed[classes])
        _, firsts, members = np.unique(
            classes[self._recurrent], return_index=True, return_inverse=True
        )
        # For each recurrent state, the first of its class, at which the bias is fixed to 0.
        self._anchors = firsts[members]
        self._moves, self._durations = moves, durations
        self._staying = moves[self._transient][:, self._transient]
        self._leaving = moves[self._transient][:, self._recurrent]

    def gain_and_bias(self, rewards: Floats) -> tuple[Floats, Floats]:
        """By state, the g and b for which g = P g and g + b = r + P b."""
        recurrent, transient = self._recurrent, self._transient
        gain, bias = np.empty((2, len(rewards)))
        unknowns = _solve(self._equations, rewards[recurrent])
        gain[recurrent], unknowns[self._anchors] = unknowns[self._anchors], 0
        bias[recurrent] = unknowns
        gain[transient] = discounted_sum(self._staying, 1, self._leaving @ gain[recurrent])
        excess = (rewards - gain * self._durations)[transient] + self._leaving @ bias[recurrent]
        bias[transient] = discounted_sum(self._staying, 1, excess)
        return gain, bias

    def visits(self, start: Floats) -> Floats:
        """How often each state is visited for each step that passes, in the long run."""
        passing = discounted_sum(csr_array(self._staying.T), 1, start[self._transient])
        arrivals = start[self._recurrent] + self._leaving.T @ passing
        by_class = np.bincount(self._anchors, arrivals, len(arrivals)).astype(np.float64)
        visits = np.zeros(len(start))
        visits[self._recurrent] = _solve(csr_array(self._equations.T), by_class)
        return visits

    @cached_property
    def _equations(self) -> csr_array:
        """I - P on the closed classes, in which each class's gain takes its anchor's column."""
        states = np.arange(len(self._recurrent))
        flow = eye_array(len(states)) - self._moves[self._recurrent][:, self._recurrent]
        durations = self._durations[self._recurrent]
        gains = csr_array((durations, (states, self._anchors)), shape=flow.shape)
        return csr_array(flow @ diags_array(1.0 * (self._anchors != states)) + gains)


def _solve(matrix: csr_array, right: Floats) -> Floats:
    """Iteration is quick where states mix well, and factorising where they have few neighbours."""
    if len(right) > _FEW_STATES:
        with np.errstate(all="ignore"):
            guess, _ = bicgstab(matrix, right, rtol=_RESIDUAL, maxiter=_MOST_ITERATIONS)
            error = np.abs(matrix @ guess - right).max()
        if error <= 10 * _RESIDUAL * np.abs(guess).max() < np.inf:
            return np.asarray(guess, dtype=np.float64)
    return np.asarray(splu(matrix.tocsc()).solve(right), dtype=np.float64) if len(right) else right
