"""Playing a simulator so that every state and action is tried often enough.

A pair that was tried n times has a *need* of 1 / (1 + n), and of 0 once it has been tried enough.
The explorer heads for the pair whose need is greatest after discounting for the way there:

    V(s) = max over a of max(need(s, a), γ Σ P(s' | s, a) V(s'))

P is the model so far. V is solved now and then, and corrected along the way as in real-time
dynamic programming. Starting a new episode is one more action, which leads to the state `RESET`.
"""

from array import array
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qreuse_core.logs.environment import UserEnvironment
from qreuse_core.specs.errors import invalid

RESET = 0
_GAMMA = 0.99
# The standard error of a probability is then at most 0.007.
_ENOUGH_IF_RANDOM = 5_000
# For a pair that has always had one outcome. The fewer pairs there are, the more can be afforded.
_ENOUGH_IF_SURE = 50, 500
_STEPS_IF_SURE = 30_000
_FIRST_RESETS, _MOST_RESETS = 200, 50_000
_LONGEST_EPISODE = 2_000
_UNAVAILABLE = -1.0


class History(NamedTuple):
    """Every step, in order."""

    state: NDArray[np.int64]
    action: NDArray[np.int64]
    next_state: NDArray[np.int64]
    terminal: NDArray[np.bool_]
    step: NDArray[np.int64]
    """Within its episode, from 0."""
    reward: NDArray[np.float64]

    def where(self, kept: NDArray[np.bool_]) -> "History":
        return History._make(column[kept] for column in self)

    @property
    def pair(self) -> NDArray[np.int64]:
        pairs: NDArray[np.int64] = self.state * (self.action.max() + 1) + self.action
        return pairs


class Explorer:
    """States are numbered from 1 as they are met."""

    def __init__(self, env: UserEnvironment, seed: int, horizon: int | None) -> None:
        self._env, self._actions, self._horizon = env, len(env.actions), horizon
        self.numbers: dict[Hashable, int] = {}
        self.starts: Counter[int] = Counter()
        self.available: dict[int, list[bool]] = {}
        """Of each state in which an episode could go on."""
        self.truncated_at: int | None = None
        self.steps = 0
        self._integers, self._rewards = array("q"), array("d")
        self._values = [0.0]
        self._scores = [[_UNAVAILABLE] * self._actions]
        self._tries = [0] * self._actions
        self._successors: dict[int, Counter[int]] = {}
        self._first_outcomes: dict[int, tuple[int, float, bool]] = {}
        self._random_pairs: set[int] = set()
        self._enough_if_sure = _ENOUGH_IF_SURE[1]
        self._reset(seed)

    def history(self) -> History:
        state, action, next_state, terminal, step = np.array(self._integers).reshape(-1, 5).T
        return History(state, action, next_state, terminal > 0, step, np.array(self._rewards))

    def learn_starts(self, steps: int) -> None:
        """A start that is random weighs on every value, so it gets many draws."""
        for resets in range(min(_MOST_RESETS, steps // 20)):
            if resets >= _FIRST_RESETS and len(self.starts) == 1:
                break
            self._reset()

    def explore(self, steps: int, advance: Callable[[int], object]) -> bool:
        """Returns whether every pair was tried enough before the steps ran out."""
        while self.steps < steps:
            if (work := self._plan()) is None:
                return True
            # Playing for as long as planning took keeps planning to half of the time at most.
            stint = min(max(100, work, self.steps // 200), steps - self.steps)
            for _ in range(stint):
                if self._step and max(self._scores[self._state]) <= self._values[RESET] * _GAMMA:
                    self._reset()
                scores = self._scores[self._state]
                self._act(scores.index(max(scores)))
            advance(stint)
        return False

    def outlast(self, steps: int) -> None:
        """Keep episodes going for as long as possible, to meet the time limit if there is one."""
        model, tried = self._model(), np.array(self._tries) > 0
        risks = np.zeros(len(self._values))
        for _ in range(50):
            risks[RESET] = 1
            by_pair = np.where(tried, 0.9 * (model @ risks), 1).reshape(-1, self._actions)
            risks = by_pair.min(axis=1)
        safest, last = by_pair.argmin(axis=1), min(steps, self.steps + 3 * _LONGEST_EPISODE)
        self._reset()
        while self.steps < last and self._step < _LONGEST_EPISODE and not self.truncated_at:
            is_known = self._state < len(safest) and risks[self._state] < 1
            allowed = self.available[self._state]
            self._act(int(safest[self._state]) if is_known else allowed.index(True))

    def _reset(self, seed: int | None = None) -> None:
        self._state, self._step = self._number(self._env.reset(seed)), 0
        if not self._open(self._state):
            raise invalid("`action_mask` allows no action at the start of an episode")
        self.starts[self._state] += 1
        error = _GAMMA * self._values[self._state] - self._values[RESET]
        self._values[RESET] += error / len(self.starts)

    def _act(self, action: int) -> None:
        state, pair = self._state, self._state * self._actions + action
        observation, reward, terminal, truncated = self._env.step(action)
        successor = self._number(observation)
        if truncated:
            self.truncated_at = max(self.truncated_at or 0, self._step + 1)
        is_cut = truncated or self._step + 1 == self._horizon
        # A state in which the mask allows nothing ends the episode.
        terminal = terminal or not (is_cut or self._open(successor))
        self._integers.extend((state, action, successor, terminal, self._step))
        self._rewards.append(reward)
        self.steps += 1

        outcome = successor, reward, terminal
        if pair not in self._successors:
            self._successors[pair], self._first_outcomes[pair] = Counter(), outcome
        elif outcome != self._first_outcomes[pair]:
            self._random_pairs.add(pair)
        self._tries[pair] += 1
        self._successors[pair][RESET if terminal else successor] += 1
        self._back_up(state, action, pair)
        self._state, self._step = successor, self._step + 1
        if terminal or is_cut:
            self._reset()

    def _back_up(self, state: int, action: int, pair: int) -> None:
        values, scores = self._values, self._scores[state]
        onward = sum([count * values[each] for each, count in self._successors[pair].items()])
        scores[action] = max(self._need(pair), _GAMMA * onward / self._tries[pair])
        values[state] = max(*scores, _GAMMA * values[RESET])

    def _need(self, pair: int) -> float:
        enough = _ENOUGH_IF_RANDOM if pair in self._random_pairs else self._enough_if_sure
        return (self._tries[pair] < enough) / (1 + self._tries[pair])

    def _number(self, observation: Hashable) -> int:
        if (state := self.numbers.get(observation)) is None:
            state = self.numbers[observation] = len(self._values)
            self._values.append(0.0)
            self._scores.append([_UNAVAILABLE] * self._actions)
            self._tries += [0] * self._actions
        return state

    def _open(self, state: int) -> bool:
        """Make the actions of the present state wanted. Returns whether it has any."""
        if state not in self.available:
            allowed = self._env.available()
            if not any(allowed):
                return False
            self.available[state], self._values[state] = allowed, 1.0
            self._scores[state] = [1.0 if each else _UNAVAILABLE for each in allowed]
        return True

    def _plan(self) -> int | None:
        """Solve for V. Returns the work that this took, in steps; or None if nothing is needed."""
        allowed = np.array(self._scores) != _UNAVAILABLE
        least, most = _ENOUGH_IF_SURE
        affordable = most if self._random_pairs else _STEPS_IF_SURE // int(allowed.sum())
        self._enough_if_sure = min(max(affordable, least), most)
        needs = np.array([self._need(pair) for pair in range(allowed.size)]).reshape(allowed.shape)
        needs[~allowed] = 0
        if not needs.any():
            return None
        model, starts = _GAMMA * self._model(), np.zeros(len(needs))
        starts[list(self.starts)] = list(self.starts.values())
        starts *= _GAMMA / starts.sum()
        values, sweeps = needs.max(axis=1), 0
        while True:
            scores = np.maximum(needs, (model @ values).reshape(needs.shape))
            before, values = values, np.maximum(scores.max(axis=1), _GAMMA * values[RESET])
            values[RESET], sweeps = starts @ values, sweeps + 1
            if (values <= 1.001 * before).all():
                break
        self._values = values.tolist()
        self._scores = np.where(allowed, scores, _UNAVAILABLE).tolist()
        return int(allowed.size / 10 + sweeps * (3 + allowed.size / 500))

    def _model(self) -> csr_array:
        """The frequency of each successor, by pair."""
        outcomes = self._successors.values()
        pairs = np.repeat(np.fromiter(self._successors, np.int64), list(map(len, outcomes)))
        successors = np.fromiter(chain.from_iterable(outcomes), np.int64)
        counts = np.fromiter(chain.from_iterable(each.values() for each in outcomes), np.float64)
        frequencies = counts / np.array(self._tries)[pairs]
        shape = len(self._tries), len(self._values)
        return csr_array((frequencies, (pairs, successors)), shape=shape)
