"""What a learner starts with: the fields of `reuse` applied to a table, or a model's counts."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from qreuse_core.engine.learner import PastExperience
from qreuse_core.engine.streams import Stream, Streams
from qreuse_core.mdps.model import TIE_TOLERANCE, Flags, Floats, Mdp, Outline
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.registry import RULES
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Adjustment, Filling, Reuse, Scaling, Selector
from qreuse_core.transfer.maps import carry_over

_NOISE_RANGES = {"below": (-1, 0), "above": (0, 1), "both": (-1, 1)}
# A value that is this many times as large as all better ones only marks an action as forbidden.
_PENALTY_RATIO = 1e4


class ReusedTable(NamedTuple):
    q: Floats
    """[layers, S, A], as rewards in the MDP's own units."""
    outline: Outline
    training_regret: float | None = None


class FirstTable(NamedTuple):
    """The table that a learner starts with."""

    q: Floats
    """[layers, S, A], in learner units."""
    figures: dict[str, Any]
    """What a run's record says of it."""


def fitted(reuse: Reuse, table: ReusedTable, target: Outline, available: Flags) -> ReusedTable:
    """All that is the same for every seed: the maps, the rescaling and the unknown cells."""
    q = np.where(available, carry_over(reuse, table.q, table.outline, target), np.nan)
    if reuse.rescale:
        q = target.to_own(_shares(_with_mild_penalties(q)) * target.objective.steps_left)
    for place in {selected(selector, target) for selector in reuse.unknown}:
        q[tuple(slice(None) if index is None else index for index in place)] = np.nan
    return ReusedTable(q, target, table.training_regret)


def finished(
    reuse: Reuse, table: ReusedTable, solved: SolvedMdp, ceilings: Floats, streams: Streams
) -> FirstTable:
    """Forget random cells of a fitted table, add noise, apply the rule and margin, and cap it."""
    q, target = table.q.copy(), table.outline
    if reuse.is_drawn:
        _disturb(reuse, q, streams.generator(Stream.INITIALISATION))
    if reuse.rule:
        available, limits = solved.mdp.available, target.to_own(ceilings)
        ruled = RULES.code(reuse.rule.kind)(reuse.rule, q, target, available, limits)
        q = np.where(available, ruled, np.nan)
    # Without the cap a known cell could hide an unknown one, which starts at the ceiling.
    q = np.minimum(target.to_learner(q + reuse.margin), ceilings)
    known = ~np.isnan(q)
    figures = {"known_cells": int(known.sum()), "source_regret": table.training_regret}
    # A learner with a discount of its own is not after Q*.
    if target.objective == solved.mdp.outline.objective:
        errors = (q - target.to_learner(solved.q))[known]
        largest = float(np.abs(errors).max()) * target.scale.span if errors.size else None
        below = int(np.count_nonzero(errors < -TIE_TOLERANCE))
        figures |= {"max_error": largest, "underestimated_cells": below}
    return FirstTable(q, figures)


def scaled(rule: Scaling, q: Floats, *_: object) -> Floats:
    return rule.factor * q


def adjusted(rule: Adjustment, q: Floats, target: Outline, *_: object) -> Floats:
    deviations = np.nan_to_num(q - mean_state_value(q[:, : target.own_states]))
    return target.sign * rule.level + rule.weight * deviations


def filled(rule: Filling, q: Floats, target: Outline, *_: object) -> Floats:
    return np.where(np.isnan(q), target.sign * rule.value, q)


def mean_state_value(q: Floats) -> float:
    """Over the states that a table knows, and in which it allows an action."""
    values = np.fmax.reduce(q, axis=-1)
    known = values[np.isfinite(values) & (values > -LARGEST_NUMBER / 2)]
    return float(known.mean()) if known.size else 0.0


def selected(selector: Selector, target: Outline) -> tuple[int | None, ...]:
    """Its step, state and action as indices. Raises `SpecError` if the MDP lacks one."""
    if selector.step is not None and selector.step >= target.layers:
        advice = f"give one from 0 to {target.layers - 1}"
        if not target.has_steps:
            advice = "this learner has one table for all steps, so leave `step` out"
        raise invalid(f"the table has no step {selector.step}; {advice}", "step")
    with under("state"):
        state = None if selector.state is None else target.index("state", selector.state)
    with under("action"):
        action = None if selector.action is None else target.index("action", selector.action)
    return selector.step, state, action


def _with_mild_penalties(q: Floats) -> Floats:
    """Values such as -1e9 stay the worst, but leave room for the differences between the rest."""
    values = np.unique(q[~np.isnan(q)])
    sizes = np.maximum(np.abs(values[1:]), np.abs(values[-1:]))
    is_penalty = (values[:-1] < -_PENALTY_RATIO * sizes) & (sizes > 0)
    if not is_penalty.any():
        return q
    least = values[np.flatnonzero(is_penalty)[-1] + 1]
    mild: Floats = np.maximum(q, least - (values[-1] - least or 1.0))
    return mild


def _shares(q: Floats) -> Floats:
    """Each layer's least known value at 0, and its greatest at 1."""
    least = np.fmin.reduce(q, axis=(1, 2), keepdims=True)
    span = np.fmax.reduce(q, axis=(1, 2), keepdims=True) - least
    shares: Floats = np.where(np.isnan(q), np.nan, 1.0)
    np.divide(q - least, span, out=shares, where=span > 0)
    return shares


def _disturb(reuse: Reuse, q: Floats, random: np.random.Generator) -> None:
    if reuse.unknown_random:
        known = np.flatnonzero(~np.isnan(q))
        q.flat[random.choice(known, min(reuse.unknown_random, len(known)), replace=False)] = np.nan
    for layer in q if reuse.shuffle else ():
        known_cells = ~np.isnan(layer)
        layer[known_cells] = random.permutation(layer[known_cells])
    if reuse.noise:
        low, high = _NOISE_RANGES[reuse.noise.direction]
        q += reuse.noise.epsilon * random.uniform(low, high, q.shape)


def past_experience(source: Mdp, samples: int, target: Outline) -> PastExperience:
    dynamics, pairs = source.dynamics, target.states * target.actions
    entries = dynamics.probabilities, dynamics.successors, dynamics.offsets
    matrix = csr_array(entries, shape=(len(dynamics.offsets) - 1, target.states), copy=True)
    # Where rewards are drawn, several outcomes may share a successor.
    matrix.sum_duplicates()
    steps = [matrix[first : first + pairs] for first in range(0, matrix.shape[0], pairs)]
    rewards = (source.rewards.reshape(-1, pairs) - target.scale.low) / target.scale.span
    return PastExperience(samples, steps, np.clip(rewards, 0, 1) * source.available.ravel())
