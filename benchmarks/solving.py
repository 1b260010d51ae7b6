"""What hard continuing tasks cost to solve, and to evaluate a policy on, at two sizes."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from math import isqrt
from typing import NamedTuple

import numpy as np

import qreuse_core
from benchmarks.workloads import Spec
from qreuse_core.library.solving import resolved
from qreuse_core.mdps.building import build
from tests.core import shapes

_AVERAGE = {"continuing": True}


class Task(NamedTuple):
    states: int
    spec: Callable[[int], Spec]


def _garnet(states: int) -> Spec:
    return {"kind": "garnet", "states": states, "actions": 2, "branching": 2}


def _grid(states: int) -> Spec:
    side = isqrt(states)
    rows = ["S".ljust(side, "."), *["." * side] * (side - 2), "G".rjust(side, ".")]
    return {"kind": "gridworld", "layout": rows, "slip": 0.15}


TASKS = {
    "Garnet, average": Task(30_000, lambda n: _garnet(n) | _AVERAGE),
    "river_swim, average": Task(10_000, lambda n: {"kind": "river_swim", "states": n} | _AVERAGE),
    "Shuffled corridor, 0.999": Task(10_000, lambda n: shapes.corridor(n) | {"discount": 0.999}),
    "Chain with slip, average": Task(
        10_000, lambda n: {"kind": "chain", "states": n, "slip": 0.1} | _AVERAGE
    ),
    "Grid, 0.999": Task(40_000, lambda n: _grid(n) | {"discount": 0.999}),
    "Grid, average": Task(40_000, lambda n: _grid(n) | _AVERAGE),
    "Ring, average": Task(30_000, lambda n: shapes.ring(n) | _AVERAGE),
    "Queue, average": Task(30_000, lambda n: shapes.queue(n) | _AVERAGE),
    "Hub, average": Task(30_000, lambda n: shapes.hub(n) | _AVERAGE),
    "Lollipop, 0.9999": Task(30_000, lambda n: shapes.lollipop(n) | {"discount": 0.9999}),
}


def measure() -> None:
    for spec in _garnet(10), shapes.hub(1000):  # Loads the kernels, which each process inherits.
        qreuse_core.solve(spec | _AVERAGE)
    print(f"Idle: {_megabytes():.0f} MB")
    for name, (states, _) in TASKS.items():
        for size in states // 10, states:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                cost = process.submit(_cost, name, size).result()
            print(f"{name}, {size:,} states: {cost}", flush=True)


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _cost(name: str, states: int) -> str:
    idle = _megabytes()
    spec, began = TASKS[name].spec(states), time.process_time()
    solution = qreuse_core.solve(spec)
    solved = time.process_time()
    value = qreuse_core.evaluate(spec, {"kind": "optimal"}).value
    ended, more = time.process_time(), _megabytes() - idle
    return (
        f"solve {solved - began:.2f} s, evaluate {ended - solved:.2f} s, {more:.0f} MB more; "
        f"value {value:.10g}, Bellman error {_bellman_error(spec, solution.v, solution.gain):.0e}"
    )


def _bellman_error(spec: Spec, v: object, gain: float | None) -> float:
    """It bounds the error of a gain, and 1 - γ times that of a discounted value."""
    dynamics, values = build(resolved(spec)).dynamics, np.array(v)
    terms = dynamics.probabilities * values[dynamics.successors]
    q = dynamics.rewards + dynamics.discount * np.add.reduceat(terms, dynamics.offsets[:-1])
    return float(np.abs(q.reshape(len(values), -1).max(axis=1) - values - (gain or 0)).max())
