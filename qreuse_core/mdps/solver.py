"""An MDP's optimal values, and what a policy loses against them. Costs are negative rewards."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from qreuse_core.jit import inline, kernel, larger, signed, unsigned
from qreuse_core.mdps.continuing import ContinuingTask
from qreuse_core.mdps.model import Dynamics, Flags, Floats, Indices, Mdp, entries

# Relative to V*, a gap that the solver's own rounding may have made.
_ROUNDING = 1e-13
# Too unlikely to show in any sum, and slow to multiply once it underflows.
_NEVER = 1e-40


@dataclass(frozen=True)
class SolvedMdp:
    """An MDP with its solution. For an average reward, Q* and V* are the bias."""

    mdp: Mdp
    q: Floats
    """Q*, [layers, S, A], and -∞ for an unavailable action."""
    v: Floats
    """V*, [layers, S]."""
    gain: float | None = None
    """The best average reward a step, where that is the objective."""

    @cached_property
    def start_value(self) -> float:
        return float((self.mdp.start * self.v[0]).sum()) if self.gain is None else self.gain

    @cached_property
    def gaps(self) -> Floats:
        """V* - Q*, by cell. It is 0 for a tie, and for an unavailable action, which none takes."""
        best = self.v[..., None]
        gaps: Floats = best - self.q
        gaps[(gaps <= self.mdp.tie_tolerance + _ROUNDING * np.abs(best)) | np.isinf(gaps)] = 0
        return gaps.ravel()

    @cached_property
    def discounted_gaps(self) -> Floats:
        """What each cell adds to an episode's regret. On a continuing task, its whole gap."""
        outline = self.mdp.outline
        if outline.continuing or outline.discount == 1:
            return self.gaps
        factors = outline.discount ** np.arange(outline.horizon, dtype=np.float64)
        return (self.gaps.reshape(outline.horizon, -1) * factors[:, None]).ravel()

    @cached_property
    def last_step_like_the_first(self) -> int:
        """Far from the horizon, the gaps are often the same at every step."""
        first, *later = self.discounted_gaps.reshape(len(self.q), -1)
        return sum(1 for _ in takewhile(partial(np.array_equal, first), later))

    @property
    def optimal(self) -> Flags:
        """[layers, S, A]: the best actions."""
        optimal: Flags = (self.gaps.reshape(self.q.shape) == 0) & self.mdp.available
        return optimal

    @cached_property
    def random_regret(self) -> float:
        """An episode's regret when every available action is as likely: a yardstick."""
        regret = policy_regret(self, at_random(self.mdp.available))
        if not self.mdp.outline.continuing:
            return regret
        # A continuing task's episode is charged H undiscounted gaps, so this is H mean gaps.
        return self.mdp.outline.horizon * regret * (1 - self.mdp.outline.discount or 1)

    @cached_property
    def most_transitions(self) -> int:
        """Of any one step."""
        _, states, actions = self.q.shape
        return int(np.diff(self.mdp.dynamics.offsets[:: states * actions]).max())

    @cached_property
    def at_stake(self) -> Flags:
        """By row: whether some policy gets there, and some policy has regret from there on.

        Two steps follow the last, in which nothing is at stake.
        """
        horizon, states, _ = self.mdp.outline.shape
        rows = np.zeros((horizon + 2, states), dtype=np.bool_)
        rows[0] = self.mdp.start > 0
        _mark_reachable(self.mdp.dynamics, rows)
        rows[horizon] = False
        _unmark_safe(self.mdp.dynamics, self.gaps.reshape(horizon, -1), rows)
        return rows.ravel()


class Followed(NamedTuple):
    """What happens under a policy, from the MDP's start."""

    value: float
    regret: float
    """The optimal value less `value`. For an average reward, the gain lost."""
    visits: Floats
    """[layers, S]: the expected visits, discounted. For an average reward, those of one step."""
    losses: Floats
    """[layers, S]: what the choices in each state cost. They add up to `regret`."""


def solve(mdp: Mdp) -> SolvedMdp:
    """Raises `SpecError` for an average reward whose best gain depends on the state."""
    if mdp.outline.continuing:
        q, gain = ContinuingTask(mdp).solve()
        return SolvedMdp(mdp, q[None], q.max(axis=1)[None], gain)
    horizon, states, _ = mdp.outline.shape
    q, v = np.empty(mdp.outline.shape), np.zeros((horizon + 1, states))
    _induct(mdp.dynamics, mdp.rewards, q, v)
    return SolvedMdp(mdp, q, v[:horizon])


def follow(solved: SolvedMdp, weights: Floats) -> Followed:
    """Of a policy's probabilities, [layers, S, A], or [1, S, A] for the same at every step."""
    visits, losses = _collect(solved.mdp, weights, solved.gaps, solved.mdp.outline.layers)
    regret = float(losses.sum())
    return Followed(solved.start_value - regret, regret, visits, losses)


def policy_regret(solved: SolvedMdp, weights: Floats) -> float:
    """The `regret` that `follow` gives, without keeping each step's share."""
    return float(_collect(solved.mdp, weights, solved.gaps, layers=2)[1].sum())


def policy_value(mdp: Mdp, weights: Floats) -> float:
    """The `value` that `follow` gives, without solving the MDP."""
    return float(_collect(mdp, weights, mdp.rewards, layers=2)[1].sum())


def at_random(available: Flags) -> Floats:
    """The policy under which every available action is as likely."""
    weights: Floats = available / available.sum(axis=1, keepdims=True)
    return weights[None]


def greedy_weights(
    q: Floats, available: Flags, tolerance: float = 0.0, first_of_ties: bool = False
) -> Floats:
    """The greedy policy of a table [layers, S, A]. It prefers any known cell to an unknown one."""
    weights = np.empty(q.shape)
    _weigh(np.ascontiguousarray(q, dtype=np.float64), available, tolerance, first_of_ties, weights)
    return weights


def _collect(mdp: Mdp, weights: Floats, amounts: Floats, layers: int) -> tuple[Floats, Floats]:
    """By row: a policy's visits, and what it collects of amounts that are by cell or by pair."""
    _, states, actions = mdp.outline.shape
    amounts = amounts.reshape(-1, states, actions)
    if mdp.outline.continuing:
        visits = ContinuingTask(mdp).visits(weights[0]).clip(min=0)[None]
        return visits, visits * (weights * amounts).sum(axis=2)
    visits, totals = np.zeros((2, layers, states))
    visits[0] = mdp.start
    by_pair = np.ascontiguousarray(weights, dtype=np.float64).reshape(len(weights), -1)
    room = np.empty((2, states * actions), dtype=np.uint32)
    _flow(mdp.dynamics, by_pair, amounts.reshape(len(amounts), -1), visits, totals, room)
    return visits, totals


@kernel
def _weigh(q: Floats, available: Flags, tolerance: float, first: bool, weights: Floats) -> None:
    for layer in range(q.shape[0]):
        for state in range(q.shape[1]):
            row, best, count = q[layer, state], -np.inf, 0
            for action in range(len(row)):
                best = larger(row[action], best) if available[state, action] else best
            for action in range(len(row)):
                is_best = row[action] >= best - tolerance or best == -np.inf
                is_taken = is_best and available[state, action] and not (first and count)
                weights[layer, state, action] = is_taken
                count += is_taken
            for action in range(len(row) if count > 1 else 0):
                weights[layer, state, action] /= count


@kernel
def _induct(dynamics: Dynamics, rewards: Floats, q: Floats, v: Floats) -> None:
    """Q*_h(s, a) = r_h(s, a) + γ Σ P_h(s' | s, a) V*_(h+1)(s'), and V* = max Q*."""
    for step in range(dynamics.horizon - 1, -1, -1):
        for state in range(dynamics.states):
            v[step, state] = -np.inf
            for action in range(dynamics.actions):
                pair, later = state * dynamics.actions + action, 0.0
                first, stop = entries(dynamics, step, pair)
                for entry in range(first, stop):
                    later += dynamics.probabilities[entry] * v[step + 1, dynamics.successors[entry]]
                value = rewards[step * dynamics.reward_stride + pair] + dynamics.discount * later
                q[step, state, action] = value if first < stop else -math.inf
                v[step, state] = larger(q[step, state, action], v[step, state])


@kernel
def _flow(
    dynamics: Dynamics,
    weights: Floats,
    amounts: Floats,
    visits: Floats,
    totals: Floats,
    taken: Indices,
) -> None:
    """Carry the first step's visits forward, and add up the amount of each choice.

    With fewer layers than steps, the steps take turns in them.
    """
    for step in range(dynamics.horizon):
        if step < len(weights):
            policy, count = weights[step], _list_taken(weights[step], dynamics.actions, taken)
        amount = amounts[min(step, len(amounts) - 1)]
        now, later = visits[step % len(visits)], visits[(step + 1) % len(visits)]
        total, has_next = totals[step % len(visits)], step + 1 < dynamics.horizon
        if has_next:
            later[:] = 0
        for choice in range(count):
            state, pair = taken[0, choice], taken[1, choice]
            if now[state] > _NEVER:
                share = now[state] * policy[pair]
                total[state] += share * amount[pair]
                arriving = dynamics.discount * share * has_next
                for entry in range(*entries(dynamics, step, signed(pair))):
                    later[dynamics.successors[entry]] += arriving * dynamics.probabilities[entry]


@inline
def _list_taken(policy: Floats, actions: int, taken: Indices) -> int:
    """Write down the states and pairs that a policy may take, which are mostly one a state."""
    count = 0
    for state in range(len(policy) // actions):
        for pair in range(state * actions, (state + 1) * actions):
            taken[0, unsigned(count)], taken[1, unsigned(count)] = state, pair
            count += policy[unsigned(pair)] > 0
    return count


@kernel
def _mark_reachable(dynamics: Dynamics, rows: Flags) -> None:
    for step in range(dynamics.horizon):
        for pair in range(dynamics.states * dynamics.actions):
            if rows[step, pair // dynamics.actions]:
                for entry in range(*entries(dynamics, step, pair)):
                    rows[step + 1, dynamics.successors[entry]] = True


@kernel
def _unmark_safe(dynamics: Dynamics, gaps: Floats, rows: Flags) -> None:
    for step in range(dynamics.horizon - 1, -1, -1):
        for state in range(dynamics.states):
            risky = False
            for pair in range(state * dynamics.actions, (state + 1) * dynamics.actions):
                risky |= gaps[step, pair] > 0
                for entry in range(*entries(dynamics, step, pair)):
                    risky |= rows[step + 1, dynamics.successors[entry]]
            rows[step, state] &= risky
