"""Plugins whose right answers are known. Importing this registers them."""

import math

import numpy as np

import qreuse_core


@qreuse_core.register_learner("test.ucb_h", off_policy=True)
class UcbH:
    """UCB-H with first-index ties, as a researcher would write it."""

    def __init__(self, task, rng, *, c: float = 0.1):
        shape = task.horizon, task.states, task.actions
        self.horizon = task.horizon
        self.q = np.full(shape, 1.0 * shape[0])
        self.visits = np.zeros(shape)
        if task.reused is not None:
            self.q = np.where(np.isnan(task.reused), self.q, task.reused)
        self.scale = c * math.sqrt(task.horizon**3 * math.log(self.q.size * task.episodes / 0.05))
        self.identity = np.eye(task.actions)

    def policy(self):
        return self.identity[(self.q >= self.q.max(axis=-1, keepdims=True) - 1e-9).argmax(axis=-1)]

    def observe(self, states, actions, rewards):
        steps = np.arange(self.horizon)
        cells = steps, states[:-1], actions
        self.visits[cells] += 1
        t, values = self.visits[cells], np.zeros(self.horizon)
        values[:-1] = self.q[steps[1:], states[1:-1]].max(axis=-1).clip(max=self.horizon)
        alpha = (self.horizon + 1) / (self.horizon + t)
        target = rewards + values + self.scale / np.sqrt(t)
        self.q[cells] = (1 - alpha) * self.q[cells] + alpha * target


@qreuse_core.register_bonus("test.hoeffding", version=1)
def hoeffding(t, horizon, iota, *, c: float = 0.1):
    return c * np.sqrt(horizon**3 * iota / t)


@qreuse_core.register_learner("test.fixed")
class Fixed:
    """Always plays one distribution over the actions, and has no table."""

    def __init__(self, task, rng, *, probabilities: list[float]):
        self.table = np.broadcast_to(probabilities, (task.horizon, task.states, task.actions))

    def policy(self):
        return self.table

    def observe(self, states, actions, rewards):
        pass
