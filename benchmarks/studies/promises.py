"""Whether an assessment in a simulator keeps its promise, and agrees with one on the model."""

import random
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import qreuse_core
from benchmarks.studies import own_loop
from benchmarks.studies.own_loop import Task, car, pole, snake, tank, trained

_LEARNER = {"alpha": own_loop.ALPHA, "gamma": own_loop.GAMMA, "epsilon": own_loop.EPSILON}
_EPISODES = 300


def measure() -> None:
    random.seed(0)
    promise("car, stronger", car(0.0013), trained(car(), 1000))
    promise("pole, shorter", pole(0.1), trained(pole(), 200))
    promise("tank, leakier", tank(0.6), trained(tank(), 1000))
    promise("snake, more room", snake(6), trained(snake(), 500))
    agreement("Taxi-v4", is_rainy=True)
    agreement("FrozenLake-v1")


def promise(name: str, task: Task, q: Any) -> None:
    options: Any = {"state": task.state, "horizon": task.horizon, "episodes": _EPISODES, **_LEARNER}
    results = qreuse_core.assess(task.make, q, **options)
    with tempfile.TemporaryDirectory() as folder:
        results.save_table(file := Path(folder, "best.npy"))
        plain = [own_loop.play(task, table, 2000) for table in (np.load(file), q)]
    best = results.advice().way(results.advice().best_table)
    saved, own = (f"{np.mean(r):.4g} ± {1.96 * np.std(r) / len(r) ** 0.5:.2g}" for r in plain)
    confirmed = f"{results.confirmed.value:.4g} ± {np.ptp(results.confirmed.interval) / 2:.2g}"
    print(
        f"{name}: `{best.role}` promises {_shown(best.final_return)}, confirmed at {confirmed}; "
        f"in a plain loop it earns {saved}, and the user's table {own}",
        flush=True,
    )


def agreement(name: str, **options: Any) -> None:
    """For the table that is best for the task without slipping or rain."""
    calm = {"is_slippery": False} if "Lake" in name else {}
    old = {"kind": "gymnasium", "id": name, "options": calm, "discount": 0.99, "continuing": True}
    table = np.array(qreuse_core.solve(old).q)[:-1]
    tasks = (
        partial(gymnasium.make, name, **options),
        {"kind": "gymnasium", "id": name, "options": options},
    )
    played, exact = (
        qreuse_core.assess(task, table, episodes=_EPISODES, **_LEARNER).advice() for task in tasks
    )
    for one, other in zip(played.ways, exact.ways, strict=True):
        print(f"{name}, {one.role}: {_shown(one.score)}, on the model {_shown(other.score)}")
    print(f"{name} recommends {played.recommended}, on the model {exact.recommended}", flush=True)


def _shown(figure: Any) -> str:
    return f"{figure.mean:.4g} ± {figure.ci_high - figure.mean:.2g}"
