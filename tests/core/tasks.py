"""Small random tasks with all that a user's may have, and a plain solver for them."""

from typing import NamedTuple

import numpy as np


class Task(NamedTuple):
    """The last successor is the end of the episode."""

    chances: np.ndarray  # [S, A, S + 1], all 0 for an unavailable action
    rewards: np.ndarray  # [S, A, S + 1]
    costs: bool

    @property
    def available(self):
        return self.chances.any(axis=2)

    @property
    def sign(self):
        return -1 if self.costs else 1

    def rows(self, states=None, actions=None):
        """With these names, or with indices."""
        count, width = self.available.shape
        states, actions = states or range(count), actions or range(width)
        return [
            {
                "state": states[state],
                "action": actions[action],
                "next_state": states[successor % count],
                "probability": self.chances[state, action, successor].item(),
                "cost" if self.costs else "reward": self.sign
                * self.rewards[state, action, successor].item(),
                "terminal": successor == count,
            }
            for state, action, successor in np.argwhere(self.chances).tolist()
        ]

    def spec(self, **fields):
        return {"kind": "sparse", "rows": self.rows(), "start": 0} | fields

    def backup(self, later, discount):
        q = (self.chances * (self.rewards + discount * np.append(later, 0))).sum(axis=2)
        return np.where(self.available, q, -np.inf)

    def optimal_q(self, steps, discount=1.0):
        """As rewards, [steps, S, A]."""
        tables = [self.backup(np.zeros(len(self.chances)), discount)]
        while len(tables) < steps:
            tables.append(self.backup(tables[-1].max(axis=1), discount))
        return np.array(tables[::-1])

    def value_of(self, policy, steps, discount=1.0):
        """By state, as rewards, of probabilities [S, A]."""
        value = np.zeros(len(policy))
        for _ in range(steps):
            value = (policy * np.where(self.available, self.backup(value, discount), 0)).sum(axis=1)
        return value


def random_task(seed, states=5, actions=3, *, endings=True, costs=None):
    random = np.random.default_rng(seed)
    weights = random.integers(1, 5, (states, actions, states + 1)).astype(float)
    weights *= random.random(weights.shape) < [*[0.5] * states, 0.3 * endings]
    # Some action leads on from each state to the next, so every state has one, and is reached.
    weights[range(states), np.arange(states) % actions, (np.arange(states) + 1) % states] += 1
    forbidden = random.random((states, actions)) < 0.3
    forbidden[range(states), np.arange(states) % actions] = False
    weights[forbidden] = 0
    chances = weights / weights.sum(axis=2, keepdims=True).clip(min=1)
    rewards = random.integers(-40, 30, weights.shape) / 8
    return Task(chances, rewards, bool(seed % 2) if costs is None else costs)


def log_of(task, samples, random):
    rows = task.rows()
    counts = [random.multinomial(samples, each)[each > 0] for each in task.chances[task.available]]
    for row, count in zip(rows, np.concatenate(counts).tolist(), strict=True):
        del row["probability"]
        row["count"] = count
    return {
        "kind": "logged",
        "rows": [row for row in rows if row["count"]],
        "start": 0,
        "horizon": 5,
    }
