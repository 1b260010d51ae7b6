"""Estimates against what work really takes, at the service's limits. Each case has a process."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import qreuse_core
from benchmarks.workloads import GRID, PAPER, RIVER, UCB_H, Spec, experiment, garnet, grid, lake
from qreuse_core.experiment.planning import plan
from service.limits import Limits

_OPTIMAL = {"kind": "optimal"}
_CHAIN = {"kind": "chain", "states": 100, "horizon": 50}
_TAXI = {"kind": "gymnasium", "id": "Taxi-v4"}
_CLIFF = _TAXI | {"id": "CliffWalking-v1", "horizon": 500}
_TEXTBOOK = {"kind": "q_learning"}
_SELECTORS = [{"step": n // 200, "state": n // 2 % 100, "action": n % 2} for n in range(10_000)]
_FORGETFUL = UCB_H | {"reuse": {"source": _OPTIMAL, "unknown": _SELECTORS}}
_REUSING = UCB_H | {"reuse": {"source": _OPTIMAL, "noise": {"epsilon": 0.1}}}


def _once(mdp: Spec, algorithm: Spec = UCB_H, episodes: int = 10, **fields: object) -> Spec:
    return experiment(mdp, algorithm, episodes, **({"seeds": 1} | fields))


def _margins(count: int) -> Spec:
    return {"algorithms.0.reuse.margin": [number / 1000 for number in range(count)]}


def _cases() -> dict[str, Spec]:
    rows = ["F" * number + "H" + "F" * (99 - number) for number in range(100)]
    perturbed = {"kind": "perturbed", "transitions": 0.1, "rewards": 0.1}
    sequence = {"kind": "sequence", "tasks": [garnet(100) | {"seed": "run"}] * 100}
    return {
        "1,450 × 1,450 grid": _once(grid(1450, 1) | {"slip": 0}),
        "780 × 780 grid, slippery": _once(grid(780, 2)),
        "680 × 680 grid, drawn rewards": _once(grid(680, 2), rewards="drawn"),
        "580 × 580 grid, perturbed": _once(perturbed | {"mdp": grid(580, 2)}),
        "chain of 10⁷ cells, H = 4": _once(_CHAIN | {"states": 1_250_000, "horizon": 4}),
        "chain of 10⁷ cells, H = 1,000": _once(_CHAIN | {"states": 5000, "horizon": 1000}),
        "nearly so, with noisy reuse": _once(_CHAIN | {"states": 4700, "horizon": 1000}, _REUSING),
        "Garnet of 10⁷ transitions": _once(garnet(625_000) | {"horizon": 2}),
        "Garnet of 10⁷ cells, 500 episodes": _once(garnet(25_000) | {"horizon": 100}, UCB_H, 500),
        "ucbvi, 10⁶ cells": _once(grid(50, 100), {"kind": "ucbvi", "pool_steps": False}, 200),
        "psrl, 1,600 states": _once(grid(40, 20), {"kind": "psrl"}, 3),
        "Taxi, which ends early": _once(_TAXI, _TEXTBOOK, 3000, seeds=50),
        "Taxi, for long": _once(_TAXI, _TEXTBOOK, 200_000, seeds=5),
        "a lake, which ends early": _once(
            _TAXI | {"id": "FrozenLake-v1"}, _TEXTBOOK, seeds=100, episodes=10_000
        ),
        "a cliff, which ends early": _once(_CLIFF, _TEXTBOOK, 10_000, seeds=100),
        "10⁷ episodes": _once(RIVER, UCB_H, 10**7),
        "a sequence of 100 Garnets": _once(sequence, UCB_H, 10_000, seeds=3),
        "a hedge": _once(GRID, {"kind": "hedge", "algorithms": [UCB_H, _REUSING]}, 50_000),
        "10,000 selectors × 300 arms": _once(_CHAIN, _FORGETFUL, sweep=_margins(300)),
        "10,000 selectors × 1,000 arms": _once(_CHAIN, _FORGETFUL, sweep=_margins(1000)),
        "100 × 100 lake × 100 rows": _once(lake(100, 20), sweep={"mdp.options.desc.1": rows}),
        "10,000 seeds": PAPER | {"seeds": 10_000},
    }


class _Outcome(NamedTuple):
    admission_seconds: float
    refusal: str | None = None
    time_ratio: float = 0.0
    estimated_megabytes: float = 0.0
    megabytes: float = 0.0


def measure(*only: str) -> None:
    print(f"{'':36}admission  time, estimate/actual  memory of a run, estimate and actual")
    for name in only or _cases():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            admission, refusal, ratio, estimate, actual = process.submit(_try, name).result()
        figures = refusal or f"{ratio:21.2f}{estimate:12,.0f} MB{actual:8,.0f} MB"
        print(f"{name:36}{admission:7.2f} s  {figures}", flush=True)


def _try(name: str) -> _Outcome:
    document = _cases()[name]
    _warm_up(document)
    began = time.process_time()
    try:
        spec = qreuse_core.ExperimentSpec.model_validate(document)
        planned = plan(spec, Limits().guard)
    except qreuse_core.SpecError as error:
        return _Outcome(time.process_time() - began, f"refused: {error}".partition(";")[0])
    admission, estimate = time.process_time() - began, planned.cpu_seconds
    memory = max(each.price.memory_bytes for arm in planned.arms for each in arm.candidates) / 1e6
    # Only the library holds on to the results of all its runs.
    held = planned.stored_bytes / 1e6 * (planned.runs > 1)
    # The library plans again, which is no part of a run's time or memory.
    del planned
    idle = _peak_megabytes()
    qreuse_core.run(spec)
    seconds = time.process_time() - began - 2 * admission
    actual = max(0.0, _peak_megabytes() - idle - held)
    return _Outcome(admission, None, estimate / seconds, memory, actual)


def _warm_up(document: Spec) -> None:
    """Load the kernels and modules that it will need."""
    algorithm = _REUSING if "sweep" in document else document["algorithms"][0]
    for mdp in garnet(4), lake(3, 2), {"kind": "perturbed", "mdp": RIVER, "transitions": 0.1}:
        qreuse_core.run(_once(mdp, algorithm, regret=document.get("regret", "exact")))


def _peak_megabytes() -> float:
    """`getrusage` would start from the peak of the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
