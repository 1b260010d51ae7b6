"""The fields of `reuse`, applied in order to a source's table."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.streams import Stream, Streams
from qreuse_core.mdps.model import TIE_TOLERANCE, Floats, Outline
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Reuse, Selector
from qreuse_core.transfer.maps import carry_over
from qreuse_core.transfer.sources import Table

_NOISE_RANGES = {"below": (-1, 0), "above": (0, 1), "both": (-1, 1)}


class FirstTable(NamedTuple):
    """The table that a learner starts with, and how it compares with Q*."""

    q: Floats
    """[H, S, A], in learner units."""
    known_cells: int
    max_error: float | None
    """In own units."""
    underestimated_cells: int
    source_regret: float | None


def fitted(reuse: Reuse, table: Table, target: Outline) -> Table:
    """All that is the same for every seed: the maps, the rescaling and the unknown cells."""
    q = carry_over(reuse, table.q, table.outline, target)
    if reuse.rescale:
        q = target.to_own(_rescaled(q))
    for place in {selected(selector, target) for selector in reuse.unknown}:
        q[tuple(slice(None) if index is None else index for index in place)] = np.nan
    return Table(q, target, table.training_regret)


def is_drawn(reuse: Reuse) -> bool:
    return bool(reuse.noise or reuse.unknown_random or reuse.shuffle)


def finished(
    reuse: Reuse, table: Table, solved: SolvedMdp, ceilings: Floats, streams: Streams
) -> FirstTable:
    """Forget random cells of a fitted table, add noise and margin, and cap it."""
    target = table.outline
    q, scale = np.where(solved.mdp.available, table.q, np.nan).ravel(), target.scale
    if is_drawn(reuse):
        _disturb(reuse, q, target, streams.generator(Stream.INITIALISATION))
    q += reuse.margin
    # Without the cap a known cell could hide an unknown one, which starts at the ceiling.
    q = np.minimum(target.to_learner(q.reshape(table.q.shape)), ceilings)
    errors = (q - target.to_learner(solved.q[: target.layers]))[~np.isnan(q)]
    max_error = float(np.abs(errors).max()) * scale.span if errors.size else None
    underestimated = int(np.count_nonzero(errors < -TIE_TOLERANCE))
    return FirstTable(q, errors.size, max_error, underestimated, table.training_regret)


def selected(selector: Selector, target: Outline) -> tuple[int | None, ...]:
    """Its step, state and action as indices. Raises `SpecError` if the MDP lacks one."""
    if selector.step is not None and selector.step >= target.horizon:
        last = target.horizon - 1
        raise invalid(f"the MDP has no step {selector.step}; give one from 0 to {last}", "step")
    with under("state"):
        state = None if selector.state is None else target.index("state", selector.state)
    with under("action"):
        action = None if selector.action is None else target.index("action", selector.action)
    return selector.step, state, action


def _rescaled(q: Floats) -> Floats:
    """In learner units: each step's least known value at 0, and its greatest at H - h."""
    least = np.fmin.reduce(q, axis=(1, 2), keepdims=True)
    span = np.fmax.reduce(q, axis=(1, 2), keepdims=True) - least
    shares = np.divide(q - least, span, out=np.where(np.isnan(q), np.nan, 1.0), where=span > 0)
    rescaled: Floats = shares * np.arange(len(q), 0, -1).reshape(-1, 1, 1)
    return rescaled


def _disturb(reuse: Reuse, q: Floats, target: Outline, random: np.random.Generator) -> None:
    if reuse.unknown_random:
        known = np.flatnonzero(~np.isnan(q))
        q[random.choice(known, min(reuse.unknown_random, len(known)), replace=False)] = np.nan
    if reuse.shuffle:
        for layer in q.reshape(target.shape)[:, : target.own_states]:
            known_cells = ~np.isnan(layer)
            layer[known_cells] = random.permutation(layer[known_cells])
    if reuse.noise:
        low, high = _NOISE_RANGES[reuse.noise.direction]
        q += reuse.noise.epsilon * random.uniform(low, high, q.size)
