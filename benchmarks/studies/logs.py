"""How well a simulator's task is estimated, and how often a log's interval holds the truth."""

import time
from typing import Any

import gymnasium
import numpy as np

import qreuse_core
from tests.core.tasks import log_of, random_task

_TASKS: list[tuple[str, dict[str, Any], int]] = [
    ("FrozenLake-v1", {}, 100),
    ("FrozenLake8x8-v1", {}, 200),
    ("CliffWalking-v1", {}, 100),
    ("CliffWalking-v1", {"is_slippery": True}, 100),
    ("Taxi-v4", {}, 200),
    ("Taxi-v4", {"is_rainy": True}, 200),
]
_LOGS = 200


class _WithoutTable:
    """Only what any simulator has."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        inner = gymnasium.make(name, **options).unwrapped
        self.reset, self.step, self.action_space = inner.reset, inner.step, inner.action_space


def measure() -> None:
    for name, options, horizon in _TASKS:
        true = {"kind": "gymnasium", "id": name, "options": options, "horizon": horizon}
        began, simulator = time.perf_counter(), _WithoutTable(name, options)
        estimated = qreuse_core.mdp_from_simulator(simulator, horizon=horizon, action_mask=False)
        steps = sum(row.count for row in estimated.rows)
        took = f"{steps:,} steps in {time.perf_counter() - began:.0f} s"
        values = (f"{qreuse_core.solve(mdp).start_value:.4g}" for mdp in (estimated, true))
        print(
            name,
            options,
            took,
            "V* {} against {}".format(*values),
            _advice(estimated, true),
            flush=True,
        )
    blackjack = qreuse_core.mdp_from_simulator(gymnasium.make("Blackjack-v1"))
    print(f"Blackjack-v1: V* {qreuse_core.solve(blackjack).start_value:.4f}", flush=True)
    for samples in 5, 10, 20, 40, 100:
        held = sum(_holds(seed, samples) for seed in range(_LOGS))
        print(f"{samples} samples a pair: {held / _LOGS:.1%} of {_LOGS} intervals hold", flush=True)


def _advice(estimated: object, true: dict[str, Any]) -> str:
    """For the table that is best where the task is discounted."""
    table = np.array(qreuse_core.solve(true | {"discount": 0.95, "continuing": True}).q)[:-1]
    fields: dict[str, Any] = {"episodes": 300, "seeds": 30, "alpha": 0.1, "epsilon": 0.1}
    results = (qreuse_core.assess(mdp, table, **fields) for mdp in (estimated, true))
    return "recommends {} against {}".format(
        *(each.comparison().recommended_arms for each in results)
    )


def _holds(seed: int, samples: int) -> bool:
    task = random_task(seed)
    actions = task.optimal_q(5)[0].argmax(axis=1)
    log = log_of(task, samples, np.random.default_rng(seed))
    low, high = qreuse_core.evaluate(log, {"kind": "policy", "actions": actions}).interval or []
    return bool(low - 1e-9 <= task.sign * task.value_of(np.eye(3)[actions], 5)[0] <= high + 1e-9)
