"""The log of a policy: which episodes it played, and how it changed before each.

Only the engine writes it. Before an episode each row is logged at most once, so room for every row
is all that the episode needs, whatever the learner does.
"""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.policy import Policy, write_weights
from qreuse_core.jit import inline, signed, unsigned
from qreuse_core.mdps.model import Floats, Indices, Integers, Outline

MOST_LOGGED_CELLS = 2**21


class PolicyLog(NamedTuple):
    episodes: Integers
    """The numbers of the logged episodes."""
    starts: Integers
    """For each of them, its first state."""
    changes_before: Integers
    """For each of them, the number of changes logged when it began."""
    rows: Indices
    """For each change, its row. Empty where no log is kept."""
    weights: Floats
    """For each change, the A new probabilities of its row."""
    episode_count: Integers
    change_count: Integers


def empty_log(outline: Outline, episodes: int) -> PolicyLog:
    """For chunks of so many episodes; with 0, a log that keeps nothing."""
    rows = outline.layers * outline.states
    changes = min(episodes * rows, rows + MOST_LOGGED_CELLS // outline.actions)
    return PolicyLog(
        episodes=np.empty(episodes, dtype=np.int64),
        starts=np.empty(episodes, dtype=np.int64),
        changes_before=np.empty(episodes, dtype=np.int64),
        rows=np.empty(changes, dtype=np.uint32),
        weights=np.empty(changes * outline.actions),
        episode_count=np.zeros(1, dtype=np.int64),
        change_count=np.zeros(1, dtype=np.int64),
    )


@inline
def is_full(log: PolicyLog, rows: int) -> bool:
    return len(log.rows) > 0 and log.change_count[0] + rows > len(log.rows)


@inline
def log_greedy(log: PolicyLog, policy: Policy, episode: int, start: int) -> None:
    """Log an episode of a greedy policy, which lists its own changed rows.

    A row changes only after it has been acted on, so this policy holds for the whole episode.
    """
    if len(log.rows):
        for listed in range(policy.changed_count[0]):
            row = signed(policy.changed_rows[listed])
            policy.is_listed[unsigned(row)] = False
            write_weights(policy, row, log.weights, _add_change(log, row) * policy.actions)
        policy.changed_count[0] = 0
        _add_episode(log, episode, start)


@inline
def log_given(log: PolicyLog, given: Floats, previous: Floats, episode: int, start: int) -> None:
    """Log an episode of a policy given as [rows, A] probabilities, and copy it to `previous`."""
    rows, actions = given.shape
    if len(log.rows):
        for row in range(rows):
            changed = False
            for action in range(actions):
                changed |= given[row, action] != previous[row, action]
            if changed:
                first = _add_change(log, row) * actions
                for action in range(actions):
                    log.weights[first + action] = previous[row, action] = given[row, action]
        _add_episode(log, episode, start)


@inline
def _add_change(log: PolicyLog, row: int) -> int:
    change = signed(log.change_count[0])
    log.rows[unsigned(change)] = row
    log.change_count[0] += 1
    return change


@inline
def _add_episode(log: PolicyLog, episode: int, start: int) -> None:
    at = unsigned(log.episode_count[0])
    log.episodes[at], log.changes_before[at] = episode, log.change_count[0]
    log.starts[at] = start
    log.episode_count[0] += 1
