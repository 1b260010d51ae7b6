"""The greedy policy of a Q table, and the trace that a learner leaves for measuring regret."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.jit import inline, kernel, signed
from qreuse_core.mdp import Flags, Floats, Indices, Integers, Outline

# Without a tolerance, rounding in a reused Q* would decide between equally good actions.
TIE_TOLERANCE = 1e-9


class Policy(NamedTuple):
    """A Q table in learner units, with what `refresh` derives from each of its rows."""

    q: Floats
    visits: Indices
    values: Floats
    """By row, min(H, max Q); then S zeros, for after the last step."""
    greedy: Flags
    """By cell, whether the action is one of those that the policy picks from."""
    choices: NDArray[np.int32]
    """By row, the greedy action, or minus their number where there are several."""
    actions: int
    ceiling: float
    first_of_ties: bool
    epsilon: float


class Draws(NamedTuple):
    """The randomness of a chunk of episodes."""

    starts: Integers
    transitions: Floats
    """Uniforms, [episodes, H]."""
    actions: Floats
    """Uniforms, [episodes, H]."""


class Trace(NamedTuple):
    """What happened in a chunk of episodes: the cells visited, and a log of policy changes."""

    path: Indices
    """[episodes, H]."""
    marks: Integers
    """For each episode, the length of the log when it began."""
    length: Integers
    """One element: the length of the log."""
    rows: Indices
    greedy: Flags
    """[changes, A]: the new greedy actions of the changed row."""


def greedy_policy(outline: Outline, q: Floats, tie_break: str, epsilon: float = 0.0) -> Policy:
    horizon, states, actions = outline.shape
    policy = Policy(
        q=q,
        visits=np.zeros(outline.cells, dtype=np.uint32),
        values=np.zeros((horizon + 1) * states),
        greedy=np.zeros(outline.cells, dtype=np.bool_),
        choices=np.zeros(horizon * states, dtype=np.int32),
        actions=actions,
        ceiling=float(horizon),
        first_of_ties=tie_break == "first",
        epsilon=epsilon,
    )
    _rank_all(policy)
    return policy


def empty_trace(outline: Outline, episodes: int, changes: int) -> Trace:
    return Trace(
        path=np.empty((episodes, outline.horizon), dtype=np.uint32),
        marks=np.empty(episodes, dtype=np.int64),
        length=np.zeros(1, dtype=np.int64),
        rows=np.empty(changes, dtype=np.uint32),
        greedy=np.empty((changes, outline.actions), dtype=np.bool_),
    )


@inline
def begin_episode(trace: Trace, episode: int) -> None:
    """Fix the policy that the episode is judged by."""
    trace.marks[episode] = trace.length[0]


@inline
def act(policy: Policy, row: int, draws: Draws, trace: Trace, episode: int, step: int) -> int:
    """Choose an action, and record the visit."""
    action = _choose(policy, row, draws.actions[episode, step])
    cell = row * policy.actions + action
    policy.visits[cell] += 1
    trace.path[episode, step] = cell
    return action


@inline
def refresh(policy: Policy, row: int, trace: Trace) -> None:
    """Follow a change to a row of Q, and log it if the greedy actions changed."""
    if _rank(policy, row):
        change = trace.length[0]
        trace.length[0] += 1
        trace.rows[change] = row
        for action in range(policy.actions):
            trace.greedy[change, action] = policy.greedy[row * policy.actions + action]


@inline
def _choose(policy: Policy, row: int, uniform: float) -> int:
    if uniform < policy.epsilon:
        return int(uniform / policy.epsilon * policy.actions)
    choice = signed(policy.choices[row])
    if choice >= 0:
        return choice
    to_skip = int((uniform - policy.epsilon) / (1 - policy.epsilon) * -choice)
    for action in range(policy.actions):
        if policy.greedy[row * policy.actions + action]:
            choice = action
            if to_skip == 0:
                break
            to_skip -= 1
    return choice


@inline
def _rank(policy: Policy, row: int) -> bool:
    """Find a row's value and greedy actions, and return whether the latter changed."""
    first = row * policy.actions
    best = policy.q[first]
    for action in range(1, policy.actions):
        best = max(best, policy.q[first + action])
    policy.values[row] = min(policy.ceiling, best)

    changed, count, choice = False, 0, 0
    for action in range(policy.actions):
        greedy = policy.q[first + action] >= best - TIE_TOLERANCE
        greedy &= (count == 0) | (not policy.first_of_ties)
        changed |= greedy != policy.greedy[first + action]
        policy.greedy[first + action] = greedy
        count += greedy
        choice += action * greedy
    policy.choices[row] = choice if count == 1 else -count
    return changed


@kernel
def _rank_all(policy: Policy) -> None:
    for row in range(len(policy.choices)):
        _rank(policy, row)
