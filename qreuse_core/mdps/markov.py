"""The Markov chain that a policy makes of a continuing task, solved exactly."""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array, diags_array, eye_array

from qreuse_core.mdps.linear import solve_linear
from qreuse_core.mdps.model import Floats, Integers


def discounted_values(moves: csr_array, rewards: Floats, discount: float) -> Floats:
    """Σ (γ P)^t r."""
    return solve_linear(_flow(moves, discount), rewards)


def discounted_visits(moves: csr_array, discount: float, start: Floats) -> Floats:
    """Σ start (γ P)^t. Their total is known, and takes most of the rounding where γ is near 1."""
    visits = solve_linear(_flow(moves, discount).T.tocsr(), start)
    return visits / (float(visits.sum()) * (1 - discount))


def reachable(links: csr_array, start: Floats) -> Integers:
    starts = np.flatnonzero(start)
    steps = sparse.csgraph.dijkstra(links, indices=starts, min_only=True, unweighted=True)
    return np.flatnonzero(np.isfinite(steps))


class LongRun:
    """The averages of a chain, which may be periodic and have several closed classes.

    `durations` are the steps that a move from each state takes: 1, or 0 for a restart.
    """

    def __init__(self, moves: csr_array, durations: Floats) -> None:
        count, classes = sparse.csgraph.connected_components(moves, connection="strong")
        origins, successors = moves.nonzero()
        is_closed = np.ones(count, dtype=np.bool_)
        is_closed[classes[origins[classes[origins] != classes[successors]]]] = False
        self._recurrent = recurrent = np.flatnonzero(is_closed[classes])
        self._transient = transient = np.flatnonzero(~is_closed[classes])
        _, firsts, members = np.unique(classes[recurrent], return_index=True, return_inverse=True)
        # For each recurrent state, the first of its class, at which the bias is fixed to 0.
        self._anchors, self._durations = firsts[members], durations
        self._passing = _flow(moves[transient][:, transient])
        self._leaving = moves[transient][:, recurrent]
        # I - P on the closed classes, in which each class's gain takes its anchor's column.
        flow, states = _flow(moves[recurrent][:, recurrent]), np.arange(len(recurrent))
        gains = csr_array((durations[recurrent], (states, self._anchors)), shape=flow.shape)
        self._staying = csr_array(flow @ diags_array(1.0 * (self._anchors != states)) + gains)

    def gain_and_bias(self, rewards: Floats) -> tuple[Floats, Floats]:
        """By state, the g and b for which g = P g and g + b = r + P b."""
        recurrent, transient = self._recurrent, self._transient
        gain, bias = np.empty((2, len(rewards)))
        unknowns = solve_linear(self._staying, rewards[recurrent])
        gain[recurrent], unknowns[self._anchors] = unknowns[self._anchors], 0
        bias[recurrent], most = unknowns, gain[recurrent].max()
        shortfall = self._leaving @ (most - gain[recurrent])
        gain[transient] = most - solve_linear(self._passing, shortfall)
        excess = (rewards - gain * self._durations)[transient] + self._leaving @ bias[recurrent]
        bias[transient] = solve_linear(self._passing, excess)
        return gain, bias

    def visits(self, start: Floats) -> Floats:
        """How often each state is visited for each step that passes, in the long run."""
        arrivals = np.ones(len(self._recurrent))
        if self._anchors.any():  # With one class, it makes no difference where the chain enters.
            passing = solve_linear(self._passing.T.tocsr(), start[self._transient])
            arrivals = start[self._recurrent] + self._leaving.T @ passing
        by_class = np.bincount(self._anchors, arrivals, len(arrivals)) / arrivals.sum()
        visits = np.zeros(len(start))
        visits[self._recurrent] = solve_linear(self._staying.T.tocsr(), by_class)
        return visits


def _flow(moves: csr_array, discount: float = 1) -> csr_array:
    return csr_array(eye_array(moves.shape[0]) - discount * moves)
