"""Textbook Q-learning on Gymnasium's own environments. It uses nothing of qreuse."""

import random
from typing import Any, NamedTuple

import gymnasium

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1

Table = list[list[float]]


class Task(NamedTuple):
    name: str
    id: str
    options: dict[str, Any]
    horizon: int
    episodes: int
    seeds: int
    """Of the plain loop: fewer where its runs are long."""

    def environment(self) -> Any:
        return gymnasium.make(self.id, **self.options).unwrapped

    def filled(self, *row: float) -> Table:
        """A table with this value in every cell, or with this row for every state."""
        env = self.environment()
        values = row * (env.action_space.n // len(row))
        return [list(values) for _ in range(env.observation_space.n)]


def learn(task: Task, q: Table, seed: int, episodes: int, epsilon: float = EPSILON) -> float:
    """Updates `q` in place, and returns the total reward."""
    env, rng, total = task.environment(), random.Random(seed), 0.0
    actions = range(env.action_space.n)
    env.reset(seed=seed)
    for _ in range(episodes):
        state, _ = env.reset()
        for _ in range(task.horizon):
            values, best = q[state], max(q[state])
            explores = rng.random() < epsilon
            action = rng.choice([each for each in actions if explores or values[each] == best])
            state, reward, ended, _, _ = env.step(action)
            target = reward if ended else reward + GAMMA * max(q[state])
            values[action] += ALPHA * (target - values[action])
            total += reward
            if ended:
                break
    return total


def totals(task: Task, table: Table, *, shuffle: bool = False) -> list[float]:
    """The total reward of learning on from the table, for each seed."""
    found, width = [], len(table[0])
    for seed in range(task.seeds):
        cells = [value for row in table for value in row]
        if shuffle:
            random.Random(f"shuffle {seed}").shuffle(cells)
        q = [cells[start : start + width] for start in range(0, len(cells), width)]
        found.append(learn(task, q, seed, task.episodes))
    return found
