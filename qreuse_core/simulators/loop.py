"""The textbook's loop (Sutton and Barto 2018, ch. 6), over a table keyed by the user's states."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from random import Random

from qreuse_core.simulators.adapter import Simulator
from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.schedules import Power, Schedule

Rows = Mapping[Hashable, list[float]]

_LONGEST_EPISODE = 100_000


class Values(dict[Hashable, list[float]]):
    """A Q table that grows as states are met."""

    def __init__(self, first_row: Callable[[Hashable], list[float]]) -> None:
        self._first_row = first_row

    def __missing__(self, state: Hashable) -> list[float]:
        return self.setdefault(state, self._first_row(state))


def episode(simulator: Simulator, agent: "Agent", horizon: int | None, discount: float) -> float:
    """Play one, and give its return."""
    state, total = simulator.reset(), 0.0
    for time in range(horizon or _LONGEST_EPISODE):
        action = agent.act(state, simulator.allowed)
        successor, reward, terminated, truncated = simulator.step(action)
        agent.learn(state, action, reward, successor, () if terminated else simulator.allowed)
        state, total = successor, total + discount**time * reward
        if terminated or truncated:
            return total
    if not horizon:
        raise invalid(f"an episode had not ended after {_LONGEST_EPISODE:,} steps; give `horizon`")
    return total


class Agent:
    def __init__(self, q: Values, spec: QLearning, gamma: float, ties: str, seed: str) -> None:
        self._q, self._spec, self._gamma, self._ties = q, spec, gamma, ties
        self._random = Random(seed)
        self.visits = Counter[tuple[Hashable, int]]()

    def begin(self, episode: int | None) -> None:
        """An episode of learning, by its number, or one of greedy play."""
        self._alpha = _rate(self._spec.alpha, episode)
        self._epsilon = _rate(self._spec.epsilon, episode)
        self._chosen: int | None = None

    def act(self, state: Hashable, allowed: Sequence[int]) -> int:
        if self._chosen is not None:
            return self._chosen
        if self._epsilon and self._random.random() < self._epsilon:
            return self._random.choice(allowed)
        values = self._q[state]
        best = max(allowed, key=values.__getitem__)
        if self._ties == "random":
            return self._random.choice([each for each in allowed if values[each] == values[best]])
        if self._ties == "as probabilities":
            return self._random.choices(allowed, [values[each] + 1e-12 for each in allowed])[0]
        return best

    def learn(
        self, state: Hashable, action: int, reward: float, successor: Hashable, then: Sequence[int]
    ) -> None:
        """Q(s, a) ← Q(s, a) + α (r + γ v - Q(s, a)). `then` has the successor's actions."""
        self.visits[state, action] += 1
        if not (alpha := self._alpha):
            return
        if type(self._spec.alpha) is Power:
            alpha = self.visits[state, action] ** -self._spec.alpha.power
        target, values = reward + self._gamma * self._value(successor, then), self._q[state]
        # An action that the table rules out with -∞ would become NaN.
        if values[action] > -float("inf"):
            values[action] += alpha * (target - values[action])

    def _value(self, state: Hashable, allowed: Sequence[int]) -> float:
        self._chosen = None
        if not allowed:
            return 0.0
        row = self._q[state]
        if self._spec.update == "sarsa":
            self._chosen = self.act(state, allowed)
            return row[self._chosen]
        values = [row[action] for action in allowed]
        if self._spec.update == "expected":
            return (1 - self._epsilon) * max(values) + self._epsilon * sum(values) / len(values)
        return max(values)


def _rate(given: float | Schedule | Power, episode: int | None) -> float:
    if episode is None:
        return 0.0
    if not isinstance(given, Schedule):
        return 1.0 if isinstance(given, Power) else given
    if given.episodes:
        return given.start + (given.end - given.start) * min(1, episode / given.episodes)
    return max(given.end, given.start * (given.decay or 0.0) ** episode)
