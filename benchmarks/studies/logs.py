"""How well a simulator's task is estimated, and how often a log's interval holds the truth."""

import time
from typing import Any

import gymnasium
import numpy as np

import qreuse_core
from qreuse_core.files.transitions import read_transitions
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
    estimates()
    _import_of_a_million_rows()
    for samples in 5, 10, 20, 40, 100:
        value, regret = np.mean([_holds(seed, samples) for seed in range(_LOGS)], axis=0)
        print(f"{samples} samples a pair: {value:.1%} of values and {regret:.1%} of regrets held")


def estimates() -> None:
    for name, options, horizon in _TASKS:
        true = {"kind": "gymnasium", "id": name, "options": options, "horizon": horizon}
        simulator = _WithoutTable(name, options)
        estimated = qreuse_core.mdp_from_simulator(simulator, horizon=horizon, action_mask=False)
        steps = sum(row.count for row in estimated.rows)
        values = (f"{qreuse_core.solve(mdp).start_value:.4g}" for mdp in (estimated, true))
        print(name, options, f"{steps:,} steps:", "V* {} against {}".format(*values), flush=True)
    blackjack = qreuse_core.mdp_from_simulator(gymnasium.make("Blackjack-v1"), 300_000)
    print(f"Blackjack-v1: V* {qreuse_core.solve(blackjack).start_value:.4f}", flush=True)
    sound = [(name, options) for name, options, _ in _TASKS] + [("Blackjack-v1", {})]
    refused = [_is_refused(*task, seed) for task in sound for seed in range(5)]
    print(f"sound simulators refused for hidden state: {sum(refused)} of {len(refused)}")


def _is_refused(name: str, options: dict[str, Any], seed: int) -> bool:
    try:
        qreuse_core.mdp_from_simulator(_WithoutTable(name, options), 20_000, seed, horizon=200)
    except qreuse_core.SpecError as error:
        if "hidden state" not in str(error):
            raise
        return True
    return False


def _import_of_a_million_rows() -> None:
    """Every reward differs."""
    random, rows = np.random.default_rng(0), 10**6
    state, action, move = random.integers([[500], [4], [3]], size=(3, rows))
    columns = state, action, random.random(rows), (state + move) % 500
    lines = ("{},{},{},{}\n".format(*row) for row in zip(*columns, strict=True))
    data = ("state,action,reward,next_state\n" + "".join(lines)).encode()
    began = time.process_time()
    outcomes = len(read_transitions(data).columns["state"])
    print(f"{rows:,} rows became {outcomes:,} in {time.process_time() - began:.1f} s", flush=True)


def _holds(seed: int, samples: int) -> list[bool]:
    """The optimal policy of the first step is followed at every step, so it may have regret."""
    task = random_task(seed)
    best = task.optimal_q(5)[0]
    log, actions = log_of(task, samples, np.random.default_rng(seed)), best.argmax(axis=1)
    found = qreuse_core.evaluate(log, {"kind": "policy", "actions": actions})
    value = task.value_of(np.eye(3)[actions], 5)[0]
    truths = (task.sign * value, found.interval), (best[0].max() - value, found.regret_interval)
    return [bool(ends and ends[0] - 1e-9 <= truth <= ends[1] + 1e-9) for truth, ends in truths]
