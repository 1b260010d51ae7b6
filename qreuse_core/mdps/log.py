"""The part of a log that makes an MDP: the pairs that were seen enough, without loose ends."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qreuse_core.mdps.model import Floats, Integers
from qreuse_core.mdps.sparse import numbered
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.logs import Logged, LoggedRows

FEW_SAMPLES = 40
"""A pair with fewer is thin."""


class LooseEnds(NamedTuple):
    """The transitions into states from which nothing is left."""

    transitions: int
    states: Integers


class Log:
    """Its rows are sorted by pair. It costs no more than they do, whatever S and A are."""

    def __init__(self, spec: Logged) -> None:
        (state, next_state), self.state_names = numbered(spec, "state", "next_state")
        (action,), self.action_names = numbered(spec, "action")
        self.states = _size(spec, "states", np.maximum(state, next_state), self.state_names)
        self.actions = _size(spec, "actions", action, self.action_names)
        self.costs = any(row.cost is not None for row in spec.rows)
        reward = np.array([0.0 - row.cost if row.cost else row.reward for row in spec.rows])
        terminal = np.array([row.terminal for row in spec.rows])
        count = np.array([row.count for row in spec.rows], dtype=np.float64)

        pair = state * self.actions + action
        _, group = np.unique(pair, return_inverse=True)
        self.logged_samples = np.bincount(group, count)
        frequent = self.logged_samples[group] >= spec.min_count
        if not frequent.any():
            most = f"{self.logged_samples.max():,.0f}"
            raise invalid(f"no pair was logged that often; the most is {most}", "min_count")
        successor = np.where(terminal, self.states, next_state)
        loose = frequent & ~np.isin(
            successor, _lasting(state[frequent], successor[frequent], self.states)
        )
        self.loose_ends = LooseEnds(int(count[loose].sum()), np.unique(successor[loose]))
        kept = np.flatnonzero(frequent & ~loose)
        if not kept.size:
            raise invalid(
                "every logged path stops in a state from which nothing was logged, so no MDP is "
                "left; set `terminal` in the rows that ended an episode",
                "rows",
            )

        kept = kept[np.argsort(pair[kept], kind="stable")]
        self.state, self.action, self.pair = state[kept], action[kept], pair[kept]
        self.next_state, self.terminal = next_state[kept], terminal[kept]
        self.successor, self.reward, self.count = successor[kept], reward[kept], count[kept]
        self.pairs, self.begins, self.group = np.unique(
            self.pair, return_index=True, return_inverse=True
        )
        self.samples = np.bincount(self.group, self.count)

    @cached_property
    def live_states(self) -> Integers:
        """Those that have an action."""
        return np.unique(self.state)

    @cached_property
    def reward_range(self) -> tuple[Floats, Floats]:
        """By pair."""
        least = np.minimum.reduceat(self.reward, self.begins)
        return least, np.maximum.reduceat(self.reward, self.begins)

    def expected_rewards(self, weights: Floats) -> Floats:
        """By pair, given a weight for each row."""
        mean = np.bincount(self.group, weights * self.reward) / np.bincount(self.group, weights)
        # Rounding must not push a reward of 1 over 1, which would rescale the whole MDP.
        clipped: Floats = mean.clip(*self.reward_range)
        return clipped


def log_of(spec: Logged) -> Log:
    known = spec.rows.worked_out if isinstance(spec.rows, LoggedRows) else {}
    names = (tuple(each or ()) for each in (spec.state_names, spec.action_names))
    key = spec.min_count, spec.states, spec.actions, *names
    if key not in known:
        known[key] = Log(spec)
    log: Log = known[key]
    return log


def _size(spec: Logged, field: str, indices: Integers, names: tuple[str, ...]) -> int:
    given, needed = getattr(spec, field), len(names) or int(indices.max()) + 1
    if given is not None and (given < needed or (names and given > needed)):
        raise invalid(f"the log has {needed:,} {field}; give that number, or none", field)
    return given or needed


def _lasting(state: Integers, successor: Integers, end: int) -> Integers:
    """The states from which some logged path ends the episode or goes on for ever."""
    ids, places = np.unique(np.concatenate([state, [end], successor, [end]]), return_inverse=True)
    origins, targets = places.reshape(2, -1)
    backwards = sparse.csr_array((np.ones(len(origins)), (targets, origins)), shape=(len(ids),) * 2)
    component = sparse.csgraph.connected_components(backwards, connection="strong")[1]
    on_a_cycle = np.unique(origins[component[origins] == component[targets]])
    steps: Floats = sparse.csgraph.dijkstra(backwards, indices=on_a_cycle, min_only=True)
    return ids[np.isfinite(steps)]
