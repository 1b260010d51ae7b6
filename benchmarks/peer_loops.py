"""Prints JAX's CPU seconds a step, or QuantEcon's a solution: `peer_loops.py NAME FOLDER`."""

import os
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import load_npz

SEEDS, STEPS, HORIZON = 256, 20_000, 200


def jax_seconds(moves: Any, rewards: Any, start: Any) -> float:
    """Textbook Q-learning, with `vmap` over seeds and `scan` over steps. The last state ends."""
    import jax
    import jax.numpy as jnp

    (states, actions), widest = rewards.shape, np.diff(moves.indptr).max()
    entries = np.minimum(moves.indptr[:-1, None] + np.arange(widest), moves.indptr[1:, None] - 1)
    successors, sums = jnp.array(moves.indices[entries]), jnp.array(moves.data[entries].cumsum(1))
    paid, starts = jnp.array(rewards), jnp.array(np.flatnonzero(start))

    def step(carried: Any, drawn: Any) -> Any:
        q, state, age = carried
        any_action = (drawn[1] * actions).astype(int)
        action = jnp.where(drawn[0] < 0.1, any_action, q[state].argmax())
        pair = state * actions + action
        successor = successors[pair, (sums[pair, :-1] <= drawn[2]).sum()]
        error = paid[state, action] + 0.99 * q[successor].max() - q[state, action]
        is_over = (successor == states - 1) | (age + 1 == HORIZON)
        following = jnp.where(is_over, starts[(drawn[3] * len(starts)).astype(int)], successor)
        return (q.at[state, action].add(0.1 * error), following, (age + 1) * ~is_over), None

    def run(key: Any) -> Any:
        first = jnp.zeros(rewards.shape), starts[0], 0
        return jax.lax.scan(step, first, jax.random.uniform(key, (STEPS, 4)))[0][0]

    runs, keys = jax.jit(jax.vmap(run)), jax.random.split(jax.random.key(0), SEEDS)
    return _warm_seconds(lambda: runs(keys).block_until_ready()) / (SEEDS * STEPS)


def quantecon_seconds(moves: Any, rewards: Any, _: Any) -> float:
    from quantecon.markov import DiscreteDP

    states, actions = np.indices(rewards.shape).reshape(2, -1)
    task = DiscreteDP(rewards.ravel(), moves, 0.99, states, actions)
    return _warm_seconds(lambda: task.solve("modified_policy_iteration", epsilon=1e-6))


def _warm_seconds(work: Callable[[], object]) -> float:
    """The best of three runs, of which the first may compile."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))


os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
saved = np.load(f"{sys.argv[2]}/task.npz")
measure = {"jax": jax_seconds, "quantecon": quantecon_seconds}
print(measure[sys.argv[1]](load_npz(f"{sys.argv[2]}/moves.npz"), saved["rewards"], saved["start"]))
