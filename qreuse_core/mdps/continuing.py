"""The optimal values of a task that never ends, discounted or by its average reward.

Modified policy iteration solves most tasks in a few dozen passes over the transitions. Where the
states mix slowly or are periodic it stalls, and exact policy iteration takes over (Puterman 1994,
sections 6.4 to 6.6 and 9.2).
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import dijkstra

from qreuse_core.mdps import sweeps
from qreuse_core.mdps.markov import LongRun, discounted_sum, mixing_visits
from qreuse_core.mdps.model import Flags, Floats, Integers, Mdp
from qreuse_core.specs.errors import invalid

# Relative to the size of the values, a difference that may be only rounding.
_ROUNDING = 2e-14
_MOST_PASSES = 400
_MOST_PASSES_A_POLICY = 40
# A policy that is about to change is evaluated only to this share of its Bellman error.
_EVALUATED_TO = 0.03
# The policy that is best at this discount is nearly always best on average too.
_ALMOST_NO_DISCOUNT = 1 - 1e-6
_EQUAL_GAINS = 1e-9
_MOST_STATES_SOLVED_AT_ONCE = 2000


class ContinuingTask:
    """An MDP as a sparse matrix with a row for each state and action."""

    def __init__(self, mdp: Mdp) -> None:
        self._mdp, (_, states, actions) = mdp, mdp.outline.shape
        self._discount, self._states = mdp.outline.discount, np.arange(states)
        self._rewards = np.where(mdp.available, mdp.rewards.reshape(states, actions), -np.inf)
        self._durations = np.ones(states)
        arrays = mdp.dynamics.successors.view(np.int32), mdp.dynamics.offsets.view(np.int32)
        moves = csr_array((mdp.dynamics.probabilities, *arrays), shape=(states * actions, states))
        self._restarts = mdp.outline.absorbing and self._discount == 1
        if self._restarts:
            # An average is over all episodes, so their end leads to a start, and takes no time.
            starts = csr_array(np.broadcast_to(mdp.start, (actions, states)))
            moves, self._durations[-1] = csr_array(vstack([moves[:-actions], starts])), 0
        self._moves = moves

    def solve(self) -> tuple[Floats, float | None]:
        """Q*, [S, A], and no gain; or, on average, the bias of each action and the best gain."""
        found = None if self._restarts else self._by_modified_policy_iteration()
        if self._discount < 1:
            values = self._discounted_values(found)
            values[self._mdp.outline.own_states :] = 0
            return self._backup(values, self._discount), None
        gain, bias = found or self._by_multichain_policy_iteration()
        q = self._backup(bias - self._mdp.start @ bias, 1) - (gain * self._durations)[:, None]
        q[self._mdp.outline.own_states :] = 0
        return q, float(np.dot(self._mdp.start, np.broadcast_to(gain, bias.shape)))

    def visits(self, weights: Floats) -> Floats:
        """By state: the discounted visits of a policy [S, A] or, on average, those a step."""
        pairs = np.flatnonzero(weights)
        choosing = csr_array(
            (weights.ravel()[pairs], (pairs // weights.shape[1], pairs)),
            shape=self._moves.shape[::-1],
        )
        moves = choosing @ self._moves
        is_large = len(self._states) > _MOST_STATES_SOLVED_AT_ONCE and not self._restarts
        if (
            is_large
            and (mixed := mixing_visits(moves, self._discount, self._mdp.start)) is not None
        ):
            return mixed
        if self._discount == 1:
            return LongRun(moves, self._durations).visits(self._mdp.start)
        return discounted_sum(csr_array(moves.T), self._discount, self._mdp.start)

    def _discounted_values(self, found: tuple[Floats, Floats] | None) -> Floats:
        if found is None:
            return self._by_policy_iteration(self._discount)
        gain, relative = found
        return relative + gain / (1 - self._discount)

    def _by_modified_policy_iteration(self) -> tuple[Floats, Floats] | None:
        """The g and h for which g + h = max (r + γ P h), or None if it stalls."""
        relative, passes, previous = np.zeros(len(self._states)), 0, None
        while passes < _MOST_PASSES:
            policy, best = np.empty_like(self._states), np.empty_like(relative)
            sweeps.choose(
                sweeps.rows_of(self._moves), self._rewards, self._discount, relative, policy, best
            )
            change = best - relative
            # Each state is held to its own size, so that one huge value blurs no other.
            gain, sizes = change[np.abs(best).argmin()], self._sizes(best)
            if (np.abs(change - gain) <= _ROUNDING * sizes).all():
                return np.full(1, gain), relative
            is_settled = previous is not None and (policy == previous).all()
            enough = max(_EVALUATED_TO * np.ptp(change) * (not is_settled), _ROUNDING * sizes.min())
            relative, used = self._evaluate_roughly(policy, best, enough / 2)
            passes, previous = passes + used + 1, policy
        return None

    def _evaluate_roughly(
        self, policy: Integers, values: Floats, enough: float
    ) -> tuple[Floats, int]:
        """Values less that of the likeliest start, which keeps them small; and the passes used."""
        (moves, rewards), start = self._following(policy), int(self._mdp.start.argmax())
        earlier, change, passes = np.empty_like(values), np.inf, 0
        while passes < _MOST_PASSES_A_POLICY and change > enough:
            earlier, values, passes = values, earlier, passes + 1
            change = sweeps.follow(
                sweeps.rows_of(moves), rewards, self._discount, earlier, start, values
            )
        return values - values[start], passes

    def _by_policy_iteration(self, discount: float) -> Floats:
        policy, tried = self._rewards.argmax(axis=1), set[int]()
        while True:
            tried.add(hash(policy.tobytes()))
            moves, rewards = self._following(policy)
            values = discounted_sum(moves, discount, rewards)
            # A sweep in place carries a value along a whole corridor; a backup, only one step.
            swept = values.copy()
            sweeps.sweep_both_ways(sweeps.rows_of(self._moves), self._rewards, discount, swept)
            policy = self._improved(policy, self._backup(swept, discount))
            if hash(policy.tobytes()) in tried:
                return values

    def _by_multichain_policy_iteration(self) -> tuple[Floats, Floats]:
        discounted = self._by_policy_iteration(_ALMOST_NO_DISCOUNT)
        policy = self._backup(discounted, _ALMOST_NO_DISCOUNT).argmax(axis=1)
        tried = set[int]()
        while hash(policy.tobytes()) not in tried:
            tried.add(hash(policy.tobytes()))
            moves, rewards = self._following(policy)
            gain, bias = LongRun(moves, self._durations).gain_and_bias(rewards)
            later = np.where(self._mdp.available, self._expected(gain), -np.inf)
            slack = _EQUAL_GAINS * self._sizes(gain)
            keeps_gain = later >= (later.max(axis=1) - slack)[:, None]
            if keeps_gain[self._states, policy].all():
                policy = self._improved(
                    policy, np.where(keeps_gain, self._backup(bias, 1), -np.inf)
                )
            else:
                policy = np.where(keeps_gain[self._states, policy], policy, later.argmax(axis=1))
        self._refuse_several(gain)
        return gain, bias

    def _refuse_several(self, gain: Floats) -> None:
        reached, outline = np.flatnonzero(self._reachable), self._mdp.outline
        worst, best = reached[gain[reached].argmin()], reached[gain[reached].argmax()]
        if gain[best] - gain[worst] > _EQUAL_GAINS * self._sizes(gain)[[worst, best]].max():
            one, other = (
                f"{outline.sign * gain[state] + 0:g} from state {outline.named('state', state)}"
                for state in (best, worst)
            )
            raise invalid(
                f"the best average a step depends on the state: it is {one}, and {other}. "
                "Give a `discount` below 1, or let every state lead back to the others",
                "continuing",
            )

    @cached_property
    def _reachable(self) -> Flags:
        origins, successors = self._moves.nonzero()
        links = np.ones(len(origins)), (origins // self._rewards.shape[1], successors)
        graph = csr_array(links, shape=(len(self._states),) * 2)
        steps = dijkstra(graph, indices=np.flatnonzero(self._mdp.start), min_only=True)
        return np.asarray(np.isfinite(steps))

    def _improved(self, policy: Integers, q: Floats) -> Integers:
        """An action is replaced only by one that is better by more than rounding."""
        best = q.max(axis=1)
        is_beaten = best - q[self._states, policy] > _ROUNDING * self._sizes(best)
        return np.where(is_beaten, q.argmax(axis=1), policy)

    def _sizes(self, values: Floats) -> Floats:
        return np.abs(values) + self._mdp.reward_unit

    def _following(self, policy: Integers) -> tuple[csr_array, Floats]:
        pairs = self._states * self._rewards.shape[1] + policy
        return self._moves[pairs], self._rewards.ravel()[pairs]

    def _backup(self, values: Floats, discount: float) -> Floats:
        """Q = r + γ P V."""
        return self._rewards + self._expected(discount * values)

    def _expected(self, values: Floats) -> Floats:
        expected = np.asarray(self._moves @ values, dtype=np.float64)
        return expected.reshape(self._rewards.shape)
