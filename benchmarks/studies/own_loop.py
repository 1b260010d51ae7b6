"""Simulators that are not Markov, and a user's loop for them. It uses nothing of qreuse."""

import random
from bisect import bisect
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1


class Task(NamedTuple):
    make: Callable[[], Any]
    state: Callable[[Any], Any]
    shape: tuple[int, ...]
    horizon: int


def bins(*axes: tuple[float, float, int]) -> Callable[[Any], tuple[int, ...]]:
    edges = [np.linspace(low, high, count - 1).tolist() for low, high, count in axes]
    return lambda observation: tuple(map(bisect, edges, map(float, observation)))


def car(force: float = 0.001) -> Task:
    def make() -> Any:
        env: Any = gymnasium.make("MountainCar-v0")
        env.unwrapped.force = force
        return env

    return Task(make, bins((-1.2, 0.6, 20), (-0.07, 0.07, 20)), (20, 20, 3), 200)


def pole(length: float = 0.5) -> Task:
    """Only the pole's angle and its speed are seen."""

    def make() -> Any:
        env: Any = gymnasium.make("CartPole-v1")
        env.unwrapped.length = length
        return env

    seen = bins((-0.2, 0.2, 8), (-1.5, 1.5, 8))
    return Task(make, lambda observation: seen(observation[2:]), (8, 8, 2), 200)


class Tank:
    """The valve acts two steps late, and only the level is seen."""

    n_actions = 3

    def __init__(self, drain: float) -> None:
        self.drain = drain

    def reset(self) -> tuple[list[float], dict[str, Any]]:
        self.level, self.pipe = random.uniform(2, 8), [0, 0]
        return [self.level], {}

    def step(self, valve: int) -> tuple[list[float], float, bool, bool, dict[str, Any]]:
        self.pipe.append(valve)
        self.level += 0.5 * self.pipe.pop(0) - self.drain * random.uniform(0.5, 1.5)
        return [self.level], 3 - abs(self.level - 5), not 0 < self.level < 10, False, {}


def tank(drain: float = 0.3) -> Task:
    return Task(lambda: Tank(drain), bins((0, 10, 12)), (12, 3), 50)


class Snake:
    """It sees where the food lies and which neighbouring cells are deadly, but not its body."""

    n_actions, moves = 4, (-1, 1, -1j, 1j)

    def __init__(self, size: int) -> None:
        self.cells = [complex(x, y) for x in range(size) for y in range(size)]

    def reset(self) -> tuple[tuple[int, ...], dict[str, Any]]:
        self.body = [1 + 1j]
        self._feed()
        return self._seen(), {}

    def step(self, action: int) -> tuple[tuple[int, ...], float, bool, bool, dict[str, Any]]:
        head = self.body[0] + self.moves[action]
        if self._is_deadly(head):
            return self._seen(), -1, True, False, {}
        self.body.insert(0, head)
        if eats := head == self.food:
            self._feed()
        else:
            self.body.pop()
        return self._seen(), eats, False, False, {}

    def _feed(self) -> None:
        self.food = random.choice([cell for cell in self.cells if cell not in self.body] or [0j])

    def _is_deadly(self, cell: complex) -> bool:
        return cell in self.body or cell not in self.cells

    def _seen(self) -> tuple[int, ...]:
        way = self.food - self.body[0]
        towards = (1 + (part > 0) - (part < 0) for part in (way.real, way.imag))
        return *towards, *(int(self._is_deadly(self.body[0] + move)) for move in self.moves)


def snake(size: int = 4) -> Task:
    return Task(lambda: Snake(size), tuple, (3, 3, 2, 2, 2, 2, 4), 60)


def play(task: Task, q: Any, episodes: int, alpha: float = 0, epsilon: float = 0) -> list[float]:
    """Updates `q` in place, and returns each episode's return."""
    env, returns = task.make(), []
    for _ in range(episodes):
        state, total = task.state(env.reset()[0]), 0.0
        for _ in range(task.horizon):
            explores = random.random() < epsilon
            action = random.randrange(q.shape[-1]) if explores else int(np.argmax(q[state]))
            observation, reward, terminated, truncated, _ = env.step(action)
            following = task.state(observation)
            if alpha:
                target = reward if terminated else reward + GAMMA * np.max(q[following])
                q[state][action] += alpha * (target - q[state][action])
            state, total = following, total + reward
            if terminated or truncated:
                break
        returns.append(total)
    return returns


def trained(task: Task, episodes: int) -> Any:
    play(task, q := np.zeros(task.shape), episodes, ALPHA, EPSILON)
    return q


def swinging() -> Any:
    """For the car: push the way that it is going."""
    q = np.zeros(car().shape)
    q[:, :10, 0] = q[:, 10:, 2] = 1
    return q
