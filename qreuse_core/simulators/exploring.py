"""Playing a simulator so that every state and action is tried often enough.

A pair that was tried n times has a *need* of 1 / (1 + n), and of 0 once it has been tried enough.
The explorer heads for the pair whose need is greatest after discounting for the way there:

    V(s) = max over a of max(need(s, a), γ Σ P(s' | s, a) V(s'))

P is the model so far. V is solved now and then, and corrected along the way as in real-time
dynamic programming. Starting a new episode is one more action, which leads to the state `RESET`.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from qreuse_core.mdps.model import Flags
from qreuse_core.simulators.adapter import Simulator

RESET = 0
ELSEWHERE = "(elsewhere)"
_GAMMA = 0.99
# The standard error of a probability is then at most 0.007.
_ENOUGH_IF_RANDOM = 5_000
# For a pair that has always had one outcome. The fewer pairs there are, the more can be afforded.
_ENOUGH_IF_SURE = 50, 500
_STEPS_IF_SURE = 30_000
_FIRST_RESETS, _MOST_RESETS = 200, 50_000
_LONGEST_EPISODE = 2_000
_UNAVAILABLE = -1.0


class Explorer:
    """States are numbered from 1 as they are met. All beyond `most_states` count as one."""

    def __init__(self, simulator: Simulator, horizon: int | None, most_states: int) -> None:
        self.simulator, self._actions = simulator, len(simulator.actions)
        self._horizon, self._most_states = horizon, most_states
        self.numbers: dict[Hashable, int] = {}
        self.starts: Counter[int] = Counter()
        self.history, self.rewards = array("q"), array("d")
        """Of each step: the state, action, successor, terminated, truncated and time."""
        self.tries = [0] * self._actions
        self.saw_enough = False
        self._values, self._scores = [0.0], [[_UNAVAILABLE] * self._actions]
        self._successors = defaultdict[int, Counter[int]](Counter)
        self._first_outcomes: dict[int, tuple[int, float, bool]] = {}
        self._random_pairs: set[int] = set()
        self._enough_if_sure, self._longest = _ENOUGH_IF_SURE[1], 0
        self._reset()

    @property
    def available(self) -> Flags:
        """[S, A]. A state in which no episode could go on has no action."""
        available: Flags = np.array(self._scores) != _UNAVAILABLE
        return available

    def explore(self, steps: int, advance: Callable[[int], object]) -> None:
        # A start that is random weighs on every value, so it gets many draws.
        for resets in range(min(_MOST_RESETS, steps // 20)):
            if resets < _FIRST_RESETS or len(self.starts) > 1:
                self._reset()
        spared = min(3 * _LONGEST_EPISODE, steps // 10)
        while (left := steps - spared - len(self.rewards)) and (work := self._plan()):
            # Playing for as long as planning took keeps planning to half of the time at most.
            stint = min(max(100, work, len(self.rewards) // 200), left)
            for _ in range(stint):
                if self._time and max(self._scores[self._state]) <= self._values[RESET] * _GAMMA:
                    self._reset()
                self._act(max(self.simulator.allowed, key=self._scores[self._state].__getitem__))
            advance(stint)
        self.saw_enough = left > 0
        self._outlast(spared)

    def _outlast(self, steps: int) -> None:
        """Keep episodes going for as long as possible, to meet the time limit if there is one."""
        model, tried = self._model(), np.array(self.tries) > 0
        risks = np.zeros(len(self._values))
        for _ in range(50):
            risks[RESET] = 1
            by_pair = np.where(tried, 0.9 * (model @ risks), 1).reshape(-1, self._actions)
            risks = by_pair.min(axis=1)
        self._reset()
        for _ in range(steps):
            if self._longest >= (self._horizon or _LONGEST_EPISODE):
                break
            known = by_pair[self._state if self._state < len(risks) else RESET]
            self._act(min(self.simulator.allowed, key=known.__getitem__))

    def _reset(self) -> None:
        self._state, self._time = self._number(self.simulator.reset()), 0
        self._open(self._state)
        self.starts[self._state] += 1
        error = _GAMMA * self._values[self._state] - self._values[RESET]
        self._values[RESET] += error / len(self.starts)

    def _act(self, action: int) -> None:
        state, pair = self._state, self._state * self._actions + action
        observation, reward, terminated, truncated = self.simulator.step(action)
        successor = self._number(observation)
        self.history.extend((state, action, successor, terminated, truncated, self._time))
        self.rewards.append(reward)
        self._state, self._time = successor, self._time + 1
        self._longest = max(self._longest, self._time)
        goes_on = not (terminated or truncated or self._time == self._horizon)
        if goes_on:
            self._open(successor)

        outcome = successor, reward, terminated
        if self._first_outcomes.setdefault(pair, outcome) != outcome:
            self._random_pairs.add(pair)
        self.tries[pair] += 1
        ends = terminated or (truncated and self._time != self._horizon)
        self._successors[pair][RESET if ends else successor] += 1
        values, scores = self._values, self._scores[state]
        onward = sum([count * values[each] for each, count in self._successors[pair].items()])
        scores[action] = max(self._need(pair), _GAMMA * onward / self.tries[pair])
        values[state] = max(*scores, _GAMMA * values[RESET])
        if not goes_on:
            self._reset()

    def _need(self, pair: int) -> float:
        enough = _ENOUGH_IF_RANDOM if pair in self._random_pairs else self._enough_if_sure
        return (self.tries[pair] < enough) / (1 + self.tries[pair])

    def _number(self, observation: Hashable) -> int:
        if len(self.numbers) >= self._most_states and observation not in self.numbers:
            observation = ELSEWHERE
        if (state := self.numbers.get(observation)) is None:
            state = self.numbers[observation] = len(self._values)
            self._values.append(0.0)
            self._scores.append([_UNAVAILABLE] * self._actions)
            self.tries += [0] * self._actions
        return state

    def _open(self, state: int) -> None:
        """Make the actions that are allowed for the first time in the present state wanted."""
        scores = self._scores[state]
        for action in self.simulator.allowed:
            if scores[action] == _UNAVAILABLE:
                scores[action] = self._values[state] = 1.0

    def _plan(self) -> int:
        """Solve for V. Returns the work that this took, in steps, or 0 if nothing is needed."""
        allowed, (least, most) = self.available, _ENOUGH_IF_SURE
        affordable = most if self._random_pairs else _STEPS_IF_SURE // int(allowed.sum())
        self._enough_if_sure = min(max(affordable, least), most)
        needs = np.reshape([self._need(p) for p in range(allowed.size)], allowed.shape) * allowed
        if not needs.any():
            return 0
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
        frequencies = counts / np.array(self.tries)[pairs]
        shape = len(self.tries), len(self._values)
        return csr_array((frequencies, (pairs, successors)), shape=shape)
