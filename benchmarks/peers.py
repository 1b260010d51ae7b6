"""CPU seconds on one core, against what a user would write instead."""

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array, save_npz

import qreuse_core
from benchmarks.ratios import compare
from benchmarks.workloads import experiment
from qreuse_core.mdps.building import build
from qreuse_core.mdps.model import Mdp
from qreuse_core.mdps.solver import solve
from qreuse_core.specs.mdps import MdpSpec

_HERE = Path(__file__).parent
_RAIN = {"kind": "gymnasium", "id": "Taxi-v4", "options": {"is_rainy": True}}
_GARNET = {"kind": "garnet", "states": 10**5, "actions": 4, "branching": 4, "discount": 0.99}
_SEEDS, _EPISODES = 200, 1000


def measure() -> None:
    spec = experiment(_RAIN, {"kind": "q_learning"}, _EPISODES, seeds=_SEEDS, rewards="drawn")
    steps = _SEEDS * qreuse_core.run(spec | {"keep_q": True, "seeds": 20}).visits(0).sum() / 20
    theirs = partial(_peer, "jax", _built(_RAIN))
    compare("q_learning, against JAX", theirs, lambda: _warm(qreuse_core.run, spec) / steps, 5, 3)

    garnet = _built(_GARNET)
    theirs = partial(_peer, "quantecon", garnet)
    compare("solving, against QuantEcon", theirs, partial(_warm, solve, garnet), 1, turns=5)

    table = np.random.default_rng(0).uniform(0, 20, (500, 6))
    assess = partial(qreuse_core.assess, _RAIN, table, episodes=3000)
    assess(seeds=2, tuning_seeds=1)
    compare(
        "an assessment, in runs of the Gymnasium loop (fewer is better)",
        partial(_timed, assess),
        partial(_timed, _gymnasium_loop, 3000),
        5,
        turns=3,
    )


def _gymnasium_loop(episodes: int) -> None:
    """Textbook Q-learning from scratch on the rainy Taxi, on lists and without wrappers."""
    env, rng = gymnasium.make("Taxi-v4", is_rainy=True).unwrapped, random.Random(0)
    q = [[0.0] * 6 for _ in range(500)]
    env.reset(seed=0)
    for _ in range(episodes):
        state, _ = env.reset()
        for _ in range(200):
            values = q[state]
            action = rng.randrange(6) if rng.random() < 0.1 else values.index(max(values))
            state, reward, ended, _, _ = env.step(action)
            later = 0 if ended else max(q[state])
            values[action] += 0.1 * (float(reward) + 0.99 * later - values[action])
            if ended:
                break


def _built(spec: object) -> Mdp:
    return build(TypeAdapter(MdpSpec).validate_python(spec))


def _timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def _warm(work: Callable[..., object], *arguments: object) -> float:
    """The best of three runs, as for the peers."""
    return min(_timed(work, *arguments) for _ in range(3))


def _peer(name: str, mdp: Mdp) -> float:
    states, actions = mdp.available.shape
    rows = mdp.dynamics.probabilities, mdp.dynamics.successors, mdp.dynamics.offsets
    with tempfile.TemporaryDirectory() as folder:
        save_npz(f"{folder}/moves.npz", csr_array(rows, shape=(states * actions, states)))
        np.savez(
            f"{folder}/task.npz", rewards=mdp.rewards.reshape(states, actions), start=mdp.start
        )
        command = [
            str(_HERE / ".peer/bin/python"),
            "-P",
            str(_HERE / "peer_loops.py"),
            name,
            folder,
        ]
        one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        return float(subprocess.check_output(command, env=one_thread).splitlines()[-1])
