"""The optimal values of a task that never ends, discounted or by its average reward.

Modified policy iteration solves most tasks in a few dozen passes over the transitions. Where the
states mix slowly or are periodic it stalls, and exact policy iteration takes over (Puterman 1994,
sections 6.4 to 6.6 and 9.2).
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array, vstack

from qreuse_core.mdps import markov, sweeps
from qreuse_core.mdps.model import Floats, Integers, Mdp

# Relative to the size of the values, a difference that may be only rounding.
_ROUNDING = 2e-14
# The same, relative to their range, after solving a chain's equations.
_SOLVED_TO = 1e-11
# What rounding adds up to over many backups.
_PRECISION = 1e-13
_MOST_PASSES = 400
_MOST_PASSES_A_POLICY = 40
# A policy that is about to change is evaluated only to this share of its Bellman error.
_EVALUATED_TO = 0.1
# Together they take about as long as evaluating a policy exactly.
_SWEEPS_A_POLICY = 30
# The policy that is best at this discount is nearly always best on average too.
_ALMOST_NO_DISCOUNT = 1 - 1e-7


class Optimum(NamedTuple):
    q: Floats
    """Q*, [layers, S, A]; or, on average, the bias of each action."""
    gain: Floats
    """By state, the best average reward; 0 under any other objective."""
    precision: float = _PRECISION
    """How far a gap may be off, relative to the largest value."""


class ContinuingTask:
    """An MDP as a sparse matrix with a row for each state and action."""

    def __init__(self, mdp: Mdp, rewards: Floats | None = None) -> None:
        self._mdp, (_, states, actions) = mdp, mdp.outline.shape
        self._discount, self._states = mdp.outline.discount, np.arange(states)
        rewards = mdp.rewards if rewards is None else rewards
        self._rewards = np.where(mdp.available, rewards.reshape(states, actions), -np.inf)
        self._durations = np.ones(states)
        arrays = mdp.dynamics.successors.view(np.int32), mdp.dynamics.offsets.view(np.int32)
        moves = csr_array((mdp.dynamics.probabilities, *arrays), shape=(states * actions, states))
        self._restarts = mdp.outline.absorbing and self._discount == 1
        if self._restarts:
            # An average is over all episodes, so their end leads to a start, and takes no time.
            starts = csr_array(np.broadcast_to(mdp.start, (actions, states)))
            moves, self._durations[-1] = csr_array(vstack([moves[:-actions], starts])), 0
        self._moves = moves

    def solve(self) -> Optimum:
        policy, discount = self._rewards.argmax(axis=1), self._discount
        if not self._restarts and (found := self._by_modified_policy_iteration(policy)):
            gain, values = found
            if discount == 1:
                return self._optimum(values, gain)
            # What all the values share adds little error, however large it is.
            whole = values + gain / (1 - discount)
            share = (np.abs(values).max() + abs(gain)) / (np.abs(whole).max() or 1)
            return self._optimum(whole)._replace(precision=_PRECISION * (share + 0.01))
        if discount < 1:
            optimum = self._optimum(self._by_policy_iteration(policy, discount))
        else:
            self._by_policy_iteration(policy, _ALMOST_NO_DISCOUNT)
            optimum = self._optimum(*self._by_multichain_policy_iteration(policy))
        # What one step may have been left to gain adds up along a path.
        return optimum._replace(precision=_SOLVED_TO * len(policy))

    def visits(self, weights: Floats) -> Floats:
        """By state: the discounted visits of a policy [S, A] or, on average, those a step."""
        moves, visits = self._mixing(weights), np.zeros(len(weights))
        met = markov.reachable(moves, self._mdp.start)
        moves, start = moves[met][:, met], self._mdp.start[met]
        if self._discount == 1:
            visits[met] = markov.LongRun(moves, self._durations[met]).visits(start)
        else:
            visits[met] = markov.discounted_visits(moves, self._discount, start)
        return visits

    def reachable(self) -> Integers:
        """The states to which some policy leads."""
        return markov.reachable(self._links, self._mdp.start)

    def has_one_end(self) -> bool:
        """Whether all policies end up in one set of states that all lead to each other."""
        _, parts = sparse.csgraph.connected_components(self._links, connection="strong")
        (pairs, successors), stays = self._moves.nonzero(), self._mdp.available.copy()
        stays.flat[pairs[parts[pairs // stays.shape[1]] != parts[successors]]] = False
        met = self.reachable()
        return len(np.unique(parts[met[stays[met].any(axis=1)]])) == 1

    def _optimum(self, values: Floats, gain: Floats | float = 0.0) -> Optimum:
        if self._discount == 1:
            values = values - self._mdp.start @ values
        values[self._mdp.outline.own_states :] = 0
        q = self._backup(values, self._discount) - (gain * self._durations)[:, None]
        q[self._mdp.outline.own_states :] = 0
        return Optimum(q[None], np.broadcast_to(gain, len(q)))

    def _by_modified_policy_iteration(self, policy: Integers) -> tuple[float, Floats] | None:
        """The g and h for which g + h = max (r + γ P h), or None if it stalls. Sets `policy`."""
        relative, passes, previous = np.zeros(len(self._states)), 0, None
        rows = sweeps.rows_of(self._moves, self._rewards, self._discount)
        while passes < _MOST_PASSES:
            sweeps.choose(rows, relative, policy, best := np.empty_like(relative))
            change, sizes = best - relative, np.abs(best)
            # Each state is held to its own size, so that one huge value blurs no other.
            gain, slack = change[sizes.argmin()], _ROUNDING * (sizes + self._mdp.reward_unit)
            if (np.abs(change - gain) <= slack).all():
                return gain, relative
            is_settled = previous is not None and (policy == previous).all()
            enough = max(_EVALUATED_TO * np.ptp(change) * (not is_settled), slack.min())
            if not is_settled:
                chain = sweeps.rows_of(*self._following(policy), self._discount)
            relative, used = self._roughly(chain, best, enough / 2)
            passes, previous = passes + used + 1, policy.copy()
        return None

    def _roughly(self, chain: sweeps.Rows, values: Floats, enough: float) -> tuple[Floats, int]:
        """Values less that of the likeliest start, which keeps them small; and the passes used."""
        start = int(self._mdp.start.argmax())
        earlier, change, passes = np.empty_like(values), np.inf, 0
        while passes < _MOST_PASSES_A_POLICY and change > enough:
            earlier, values, passes = values, earlier, passes + 1
            change = sweeps.follow(chain, earlier, start, values)
        return values - values[start], passes

    def _by_policy_iteration(self, policy: Integers, discount: float) -> Floats:
        """Improves `policy` in place, and returns its values."""
        tried, rows = set[int](), sweeps.rows_of(self._moves, self._rewards, discount)
        while True:
            tried.add(_key(policy))
            values = self._values(policy, discount)
            q = self._backup(values, discount)
            greedy = self._improved(policy, q, self._noise(values))
            if _key(greedy) in tried:
                return values
            # A backup carries news one step. The best of two policies' values, swept in place from
            # the highest down, carries it all the way, and is still no more than V*.
            heading = self._heading(greedy, values, q.max(axis=1) - q[self._states, policy])
            values = np.maximum(values, self._values(heading, discount))
            order = np.argsort(-values, kind="stable")
            sweeps.sweep(rows, order, _SWEEPS_A_POLICY, values)
            ahead = self._backup(values, discount).argmax(axis=1)
            policy[:] = greedy if _key(ahead) in tried else ahead

    def _heading(self, policy: Integers, values: Floats, improvements: Floats) -> Integers:
        """The policy under which all poorer states make for the one that has improved most."""
        target, lengths = improvements.argmax(), self._links.T.tocsr()
        lengths.data = 1 / lengths.data.clip(min=_ROUNDING)  # An unlikely move is a long way.
        distances = sparse.csgraph.dijkstra(lengths, indices=[target], min_only=True)
        is_led = np.isfinite(distances)
        later = self._expected(np.where(is_led, distances, distances[is_led].max() + 1))
        is_led &= (values < values[target] + improvements[target]) & (distances > 0)
        return np.where(is_led, np.where(self._mdp.available, later, np.inf).argmin(axis=1), policy)

    def _by_multichain_policy_iteration(self, policy: Integers) -> tuple[Floats, Floats]:
        """The bias, and the gain."""
        tried = set[int]()
        while _key(policy) not in tried:
            tried.add(_key(policy))
            moves, rewards = self._following(policy)
            gain, bias = markov.LongRun(moves, self._durations).gain_and_bias(rewards)
            later = np.where(self._mdp.available, self._expected(gain - gain.max()), -np.inf)
            keeps_gain = later >= later.max(axis=1, keepdims=True) - self._noise(gain)
            if keeps_gain[self._states, policy].all():
                q = np.where(keeps_gain, self._backup(bias, 1), -np.inf)
                policy = self._improved(policy, q, self._noise(bias) + self._noise(gain))
            else:
                policy = np.where(keeps_gain[self._states, policy], policy, later.argmax(axis=1))
        return bias, gain

    def _improved(self, policy: Integers, q: Floats, noise: float) -> Integers:
        return np.where(q.max(axis=1) - q[self._states, policy] > noise, q.argmax(axis=1), policy)

    def _noise(self, values: Floats) -> float:
        size = np.abs(values).max() + self._mdp.reward_unit
        return float(_SOLVED_TO * np.ptp(values) + _ROUNDING * size)

    def _values(self, policy: Integers, discount: float) -> Floats:
        return markov.discounted_values(*self._following(policy), discount)

    @cached_property
    def _links(self) -> csr_array:
        """[S, S]: the chances of each move, added up over the actions."""
        return self._mixing(self._mdp.available.astype(np.float64))

    def _mixing(self, weights: Floats) -> csr_array:
        pairs = np.flatnonzero(weights)
        entries = weights.ravel()[pairs], (pairs // weights.shape[1], pairs)
        return csr_array(entries, shape=self._moves.shape[::-1]) @ self._moves

    def _following(self, policy: Integers) -> tuple[csr_array, Floats]:
        pairs = self._states * self._rewards.shape[1] + policy
        return self._moves[pairs], self._rewards.ravel()[pairs]

    def _backup(self, values: Floats, discount: float) -> Floats:
        """Q = r + γ P V."""
        return self._rewards + self._expected(discount * values)

    def _expected(self, values: Floats) -> Floats:
        return np.asarray(self._moves @ values, dtype=np.float64).reshape(self._rewards.shape)


def _key(policy: Integers) -> int:
    return hash(policy.tobytes())
