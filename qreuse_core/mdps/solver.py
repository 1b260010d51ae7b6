"""An MDP's optimal values, and what a policy loses against them. Costs are negative rewards."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from qreuse_core.jit import inline, kernel, larger, prefetch, signed, unsigned
from qreuse_core.mdps.continuing import ContinuingTask, Optimum
from qreuse_core.mdps.model import ROUNDING, Dynamics, Flags, Floats, Indices, Mdp, entries
from qreuse_core.specs.errors import invalid

_MOST_REFINEMENTS = 3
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
    gaps: Floats
    """V* - Q*, by cell. It is 0 for a tie, and for an unavailable action, which none takes."""
    gain: float | None
    """The best average reward a step, where that is the objective."""

    @cached_property
    def start_value(self) -> float:
        return float((self.mdp.start * self.v[0]).sum()) if self.gain is None else self.gain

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
        unlike = (step for step, gaps in enumerate(later) if not np.array_equal(first, gaps))
        return next(unlike, self.mdp.outline.horizon - 1)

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

    @property
    def choices_matter(self) -> bool:
        """Whether some policy has regret."""
        if self.mdp.outline.continuing:
            met = ContinuingTask(self.mdp).reachable()
            return bool(self.gaps.reshape(self.q.shape)[0, met].any())
        return bool(self.at_stake.any())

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
    """Raises `SpecError` for an average reward whose best gain depends on the state.

    Large values round their small differences away. Then the task is solved again with its rewards
    shaped by those values, which leaves every gap as it is, and only the errors as values.
    """
    outline, rewards, tolerance = mdp.outline, mdp.rewards, mdp.tie_tolerance
    q, gain, precision = _optimum(mdp, rewards)
    v, v_so_far, gain_so_far, rounding = _best(q), np.zeros(1), 0.0, np.zeros(1)
    for _ in range(_MOST_REFINEMENTS):
        if precision * (np.abs(v).max() + np.abs(gain).max()) <= tolerance:
            break
        shaped, sizes, average = np.empty(q.shape), np.empty(q.shape), float(mdp.start @ gain)
        to_the_end = v if outline.continuing else np.vstack([v, np.zeros(outline.states)])
        _shape(_paying(mdp, rewards), to_the_end, shaped, sizes)
        shaped[:, : outline.own_states] -= average
        of_best = np.take_along_axis(sizes, q.argmax(axis=2, keepdims=True), axis=2)
        rewards, rounding = shaped.ravel(), rounding + ROUNDING * (sizes + of_best)
        v_so_far, gain_so_far = v_so_far + v, gain_so_far + average
        q, gain, precision = _optimum(mdp, rewards)
        v = _best(q)
    gaps = v[..., None] - q
    gaps[(gaps <= tolerance + rounding) | np.isinf(gaps)] = 0
    q += v_so_far[..., None]
    if not outline.objective.is_average:
        return SolvedMdp(mdp, q, v + v_so_far, gaps.ravel(), None)
    _refuse_several(mdp, gain + gain_so_far)
    return SolvedMdp(mdp, q, v + v_so_far, gaps.ravel(), gain_so_far + float(mdp.start @ gain))


def check_gain(mdp: Mdp) -> None:
    """Raises what `solve` would for an average reward. The graph alone clears most tasks."""
    if not ContinuingTask(mdp).has_one_end():
        solve(mdp)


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


def _optimum(mdp: Mdp, rewards: Floats) -> Optimum:
    if mdp.outline.continuing:
        return ContinuingTask(mdp, rewards).solve()
    horizon, states, _ = mdp.outline.shape
    q = np.empty(mdp.outline.shape)
    _induct(_paying(mdp, rewards), q, np.zeros((horizon + 1, states)))
    return Optimum(q, np.zeros(states))


def _best(q: Floats) -> Floats:
    """NumPy is slow to reduce a short last axis."""
    return reduce(np.maximum, np.moveaxis(q, 2, 0), np.full(q.shape[:2], -np.inf))


def _paying(mdp: Mdp, rewards: Floats) -> Dynamics:
    """With other rewards, by pair or by cell."""
    pairs = mdp.available.size
    return mdp.dynamics._replace(rewards=rewards, reward_stride=pairs * (len(rewards) > pairs))


def _refuse_several(mdp: Mdp, gain: Floats) -> None:
    if not np.ptp(gain):
        return
    met, outline = ContinuingTask(mdp).reachable(), mdp.outline
    worst, best = met[gain[met].argmin()], met[gain[met].argmax()]
    if (spread := gain[best] - gain[worst]) > mdp.tie_tolerance + ROUNDING * abs(gain[best]):
        shown = np.round(outline.sign * gain, 5 - math.floor(math.log10(spread))) + 0
        one, other = (
            f"{shown[state]:.15g} from state {outline.named('state', state)}"
            for state in (best, worst)
        )
        raise invalid(
            f"the best average a step depends on the state: it is {one}, and {other}. "
            "Give a `discount` below 1, or let every state lead back to the others",
            "continuing",
        )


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
def _induct(dynamics: Dynamics, q: Floats, v: Floats) -> None:
    """Q*_h(s, a) = r_h(s, a) + γ Σ P_h(s' | s, a) V*_(h+1)(s'), and V* = max Q*."""
    for step in range(dynamics.horizon - 1, -1, -1):
        for state in range(dynamics.states):
            v[step, state] = -np.inf
            for action in range(dynamics.actions):
                pair, later = state * dynamics.actions + action, 0.0
                first, stop = entries(dynamics, step, pair)
                for entry in range(first, stop):
                    later += dynamics.probabilities[entry] * v[step + 1, dynamics.successors[entry]]
                reward = dynamics.rewards[step * dynamics.reward_stride + pair]
                value = reward + dynamics.discount * later
                q[step, state, action] = value if first < stop else -math.inf
                v[step, state] = larger(q[step, state, action], v[step, state])


@kernel
def _shape(dynamics: Dynamics, v: Floats, shaped: Floats, sizes: Floats) -> None:
    """r + γ P V - V, from differences of V so that its size costs no digit; and the terms' size."""
    for step in range(len(shaped)):
        for state in range(dynamics.states):
            for action in range(dynamics.actions):
                pair, here = state * dynamics.actions + action, v[step, state]
                reward = dynamics.rewards[step * dynamics.reward_stride + pair]
                total, size = reward - (1 - dynamics.discount) * here, abs(reward)
                for entry in range(*entries(dynamics, step, pair)):
                    rise = v[(step + 1) % len(v), dynamics.successors[entry]] - here
                    term = dynamics.discount * dynamics.probabilities[entry] * rise
                    total, size = total + term, size + abs(term)
                shaped[step, state, action], sizes[step, state, action] = total, size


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
                prefetch(amount, len(amount) + pair)  # That of the next step.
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
