"""Textbook Q-learning on a table of transitions such as Gymnasium's. It uses nothing of qreuse."""

import random
from itertools import accumulate
from typing import NamedTuple

ALPHA, GAMMA, EPSILON = 0.1, 0.95, 0.1

Table = list[list[float]]
Outcomes = list[tuple[float, int, float, bool]]
"""Each has a probability, the next state, the reward, and whether the episode ends."""


class Task(NamedTuple):
    name: str
    outcomes: list[list[Outcomes]]
    """By state and action."""
    start: list[float]
    horizon: int
    episodes: int

    def filled(self, value: float) -> Table:
        return [[value] * len(actions) for actions in self.outcomes]


def play(task: Task, q: Table, seed: int, episodes: int, alpha: float, epsilon: float) -> float:
    """Updates `q` in place, and returns an episode's mean return. The first of equals is taken."""
    rng, total = random.Random(seed), 0.0
    sums = [[list(accumulate(each[0] for each in pair)) for pair in row] for row in task.outcomes]
    for state in rng.choices(range(len(q)), task.start, k=episodes):
        for _ in range(task.horizon):
            values = q[state]
            explores = rng.random() < epsilon
            action = rng.randrange(len(values)) if explores else values.index(max(values))
            [outcome] = rng.choices(task.outcomes[state][action], cum_weights=sums[state][action])
            _, state, reward, ended = outcome
            target = reward if ended else reward + GAMMA * max(q[state])
            values[action] += alpha * (target - values[action])
            total += reward
            if ended:
                break
    return total / episodes


def score(task: Task, start: Table, seed: int, alpha: float, epsilon: float) -> float:
    """The mean of what it earns while it learns, and of what its last table then earns."""
    q = [list(row) for row in start]
    learning = play(task, q, 2 * seed, task.episodes, alpha, epsilon)
    return (learning + play(task, q, 2 * seed + 1, 200, 0, 0)) / 2
