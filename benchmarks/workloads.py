"""The experiments that the benchmarks time."""

import json
import time
from pathlib import Path
from typing import Any

import qreuse_core
from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.plans import Plan

Spec = dict[str, Any]

PAPER: Spec = json.loads((Path(__file__).parents[1] / "examples/paper.json").read_text())
PLUGINS = "tests.core.plugins"
"""UCB-H, written as a Python learner and as a bonus."""
UCB_H = {"kind": "ucb_h", "c": 0.001}
RIVER = {"kind": "river_swim", "states": 6, "horizon": 20}


def grid(side: int, horizon: int) -> Spec:
    free = "." * (side - 1)
    layout = [f"S{free}", *[f"{free}."] * (side - 2), f"{free}G"]
    return {"kind": "gridworld", "layout": layout, "slip": 0.15, "horizon": horizon}


def lake(side: int, horizon: int) -> Spec:
    desc = [row.replace(".", "F") for row in grid(side, horizon)["layout"]]
    return {
        "kind": "gymnasium",
        "id": "FrozenLake-v1",
        "options": {"desc": desc},
        "horizon": horizon,
    }


def garnet(states: int) -> Spec:
    return {"kind": "garnet", "states": states, "actions": 4, "branching": 4, "horizon": 20}


GRID = grid(10, 50)


def experiment(mdp: Spec, algorithm: Spec, episodes: int, **fields: object) -> Spec:
    return {"mdp": mdp, "algorithms": [algorithm], "episodes": episodes, "seeds": 8, **fields}


def plan_of(spec: Spec) -> Plan:
    return plan(qreuse_core.ExperimentSpec.model_validate(spec))


def cpu_seconds(spec: Spec, repeats: int = 3) -> float:
    """Through the library on one core, compilation excluded: the least of a few tries."""
    qreuse_core.run({**spec, "episodes": 1, "seeds": 1})
    tries = []
    for _ in range(repeats):
        began = time.process_time()
        qreuse_core.run(spec)
        tries.append(time.process_time() - began)
    return min(tries)
