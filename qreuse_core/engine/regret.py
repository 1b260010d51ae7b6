"""Exact regret, for any learner, from the log of its policy.

The regret of a policy π from state s is D_0(s), the expected sum of gaps:

    D_h(s) = Σ_a π_h(a | s) (γ^h gap_h(s, a) + Σ_s' P_h(s' | s, a) D_(h+1)(s')),    D_H = 0.

No term is negative, and all are exactly 0 for an optimal policy. One backward pass for each episode
would cost far more than the learning does. Three things make it cheap.

1. Rows from which no regret can follow, or which no policy reaches, are skipped, and so are changes
   to them. An episode whose policy is otherwise the previous one's needs no pass at all.
2. Up to 128 successive policies share one pass, in which each transition is read once for them all.
   Each policy has a *lane*, and one instruction serves a *block* of lanes.
3. Those policies differ in few cells, so only the newest is stored whole. Each change is an *edit*,
   which holds the first lane that has the new weight, the old weight, and the cell's previous edit.

For example, let a cell have weight 1 in lanes 0 to 4, weight 1/2 in lanes 5 and 6, and weight 0
from lane 7 on. Its newest weight is 0, and its edits read (lane 7, was 1/2), then (lane 5, was 1).
The pass starts from the last lane with 0, changes to 1/2 before lane 7, and to 1 before lane 5.
Most cells have weight 0 and no edit, and are skipped.

The arithmetic of a lane does not depend on its neighbours, so a result does not depend on how the
episodes were grouped into passes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.engine.log import PolicyLog
from qreuse_core.jit import inline, kernel, signed, unsigned
from qreuse_core.jit.lanes import (
    Lanes,
    LanesArray,
    lanes_array,
    load,
    replace_first,
    spread,
    store,
)
from qreuse_core.mdps.model import Dynamics, Flags, Floats, Integers, entries
from qreuse_core.mdps.solver import SolvedMdp

# A cache line. A wider block would not fit in the processor's registers.
_BLOCK_LANES = 8

Term = tuple[Lanes, LanesArray]
"""A transition's probability, and its successor's D."""


class Evaluator(NamedTuple):
    gaps: Floats
    at_stake: Flags
    weights: Floats
    """By cell, π(a | s) of the newest policy."""
    latest_edit: NDArray[np.int32]
    """By cell, its newest edit, or -1."""
    edit_cell: NDArray[np.int32]
    edit_lane: NDArray[np.int32]
    """The first lane with the new weight."""
    edit_before: NDArray[np.int32]
    """The cell's previous edit, or -1."""
    edit_old_weight: Floats
    lane_of_episode: Integers
    """-1 for an episode that kept the last policy of the previous pass."""
    values: LanesArray
    """[2, S, blocks]: D at the even steps and at the odd ones."""
    zeros: LanesArray
    """[blocks]: where a sum begins, which is quicker than clearing its place."""
    results: Floats
    """[S, lanes]: the same memory as `values[0]`, where a pass leaves D_0."""
    last_result: Floats
    """D_0 of the last policy of the previous pass."""
    needs_lane: Flags
    """One element: whether the newest policy has yet to be evaluated."""


def new_evaluator(solved: SolvedMdp, weights: Floats, log: PolicyLog, lanes: int) -> Evaluator:
    """For a policy that begins with these weights, and whose changes go into this log."""
    states, edits = solved.mdp.outline.states, len(log.weights)
    width = min(lanes, _BLOCK_LANES)
    values = lanes_array(2 * states * lanes // width, width).reshape(2, states, -1)
    return Evaluator(
        gaps=solved.discounted_gaps,
        at_stake=solved.at_stake,
        weights=weights,
        latest_edit=np.full(len(weights), -1, dtype=np.int32),
        edit_cell=np.empty(edits, dtype=np.int32),
        edit_lane=np.empty(edits, dtype=np.int32),
        edit_before=np.empty(edits, dtype=np.int32),
        edit_old_weight=np.empty(edits),
        lane_of_episode=np.empty(len(log.episodes), dtype=np.int64),
        values=values,
        zeros=lanes_array(lanes // width, width),
        results=values[0].view(np.float64),
        last_result=np.empty(states),
        needs_lane=np.ones(1, dtype=np.bool_),
    )


@kernel
def evaluate_log(dynamics: Dynamics, evaluator: Evaluator, log: PolicyLog, regret: Floats) -> None:
    """Fill in the regret of the logged episodes, and empty the log."""
    results, taken, changes_read = evaluator.results, 0, 0
    while taken < log.episode_count[0]:
        # Take episodes until their policies fill the lanes.
        first, used, edits = taken, 0, 0
        while taken < log.episode_count[0] and used < results.shape[1]:
            for change in range(changes_read, log.changes_before[taken]):
                edits = _apply(evaluator, log, change, dynamics.actions, used, edits)
            changes_read = log.changes_before[taken]
            used += evaluator.needs_lane[0]
            evaluator.needs_lane[0] = False
            evaluator.lane_of_episode[taken] = used - 1
            taken += 1

        if used:
            _evaluate(dynamics, evaluator, (used - 1) // _BLOCK_LANES + 1)
        for done in range(first, taken):
            episode, lane = log.episodes[done], evaluator.lane_of_episode[done]
            start = log.starts[done]
            regret[episode] = results[start, lane] if lane >= 0 else evaluator.last_result[start]
        for state in range(dynamics.states if used else 0):
            evaluator.last_result[state] = results[state, used - 1]
        for edit in range(edits):
            evaluator.latest_edit[evaluator.edit_cell[edit]] = -1
    log.episode_count[0] = log.change_count[0] = 0


@inline
def _apply(
    evaluator: Evaluator, log: PolicyLog, change: int, actions: int, lane: int, edit: int
) -> int:
    """Make a logged change hold from `lane` on, and return the number of edits so far."""
    row = signed(log.rows[change])
    for action in range(actions if evaluator.at_stake[row] else 0):
        cell, weight = unsigned(row * actions + action), log.weights[change * actions + action]
        if weight != evaluator.weights[cell]:
            evaluator.edit_cell[edit] = cell
            evaluator.edit_lane[edit] = lane
            evaluator.edit_before[edit] = evaluator.latest_edit[cell]
            evaluator.edit_old_weight[edit] = evaluator.weights[cell]
            evaluator.latest_edit[cell] = edit
            evaluator.weights[cell] = weight
            evaluator.needs_lane[0] = True
            edit += 1
    return edit


@inline
def _evaluate(dynamics: Dynamics, evaluator: Evaluator, blocks: int) -> None:
    """One backward pass, over the first blocks of lanes."""
    states = dynamics.states
    for state in range(states):
        _clear(evaluator.values[0, state], blocks)
        _clear(evaluator.values[1, state], blocks)
    for step in range(dynamics.horizon - 1, -1, -1):
        now, later = evaluator.values[step % 2], evaluator.values[1 - step % 2]
        for state in range(states):
            row = step * states + state
            if evaluator.at_stake[unsigned(row)]:
                _back_up(dynamics, evaluator, step, state, later, now[unsigned(state)], blocks)
            # Otherwise D is 0. Its place holds that already, unless it was used two steps later.
            elif evaluator.at_stake[unsigned(row + 2 * states)]:
                _clear(now[state], blocks)


@inline
def _back_up(
    dynamics: Dynamics,
    evaluator: Evaluator,
    step: int,
    state: int,
    later: LanesArray,
    total: LanesArray,
    blocks: int,
) -> None:
    """One state's D, from each action that some lane takes, four successors at a time."""
    so_far = evaluator.zeros
    for pair in range(state * dynamics.actions, (state + 1) * dynamics.actions):
        cell = unsigned(step * dynamics.states * dynamics.actions + pair)
        if (evaluator.weights[cell] > 0) | (evaluator.latest_edit[cell] >= 0):
            (first, stop), gap = entries(dynamics, step, pair), evaluator.gaps[cell]
            for entry in range(signed(first), signed(stop), 4):
                terms = (
                    _term(dynamics, later, entry, signed(stop)),
                    _term(dynamics, later, entry + 1, signed(stop)),
                    _term(dynamics, later, entry + 2, signed(stop)),
                    _term(dynamics, later, entry + 3, signed(stop)),
                )
                _add(evaluator, cell, gap, terms, so_far, total, blocks)
                gap, so_far = 0.0, total


@inline
def _clear(values: LanesArray, blocks: int) -> None:
    for block in range(blocks):
        store(values, block, spread(values, 0.0))


@inline
def _add(
    evaluator: Evaluator,
    cell: int,
    gap: float,
    terms: tuple[Term, Term, Term, Term],
    so_far: LanesArray,
    total: LanesArray,
    blocks: int,
) -> None:
    """total = so_far + π (gap + the terms)."""
    (p0, d0), (p1, d1), (p2, d2), (p3, d3) = terms
    weight, edit = evaluator.weights[cell], evaluator.latest_edit[cell]
    for block in range(blocks - 1, -1, -1):
        weights, first_lane = spread(total, weight), block * _BLOCK_LANES
        while edit >= 0 and evaluator.edit_lane[unsigned(edit)] > first_lane:
            at = unsigned(edit)
            weight, edit = evaluator.edit_old_weight[at], evaluator.edit_before[at]
            weights = replace_first(weights, evaluator.edit_lane[at] - first_lane, weight)
        one = p0 * load(d0, block) + p1 * load(d1, block)
        other = p2 * load(d2, block) + p3 * load(d3, block)
        store(total, block, load(so_far, block) + weights * (spread(total, gap) + (one + other)))


@inline
def _term(dynamics: Dynamics, later: LanesArray, entry: int, stop: int) -> Term:
    """Past a pair's last entry, the probability is 0."""
    present = unsigned(min(entry, stop - 1))
    values = later[dynamics.successors[present]]
    return spread(values, dynamics.probabilities[present] * (entry < stop)), values
