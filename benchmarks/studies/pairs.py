"""Tables and the tasks that they are tried on: helpful, useless and harmful."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.studies.loop import Table, Task, learn

_MOVED_HOLE = ["SFFF", "FHFH", "FFFF", "HHFG"]
_MOVED_GOAL = ["SFFG", "FHFH", "FFFH", "HFFF"]
_NEW_MAP = [
    *("SFFFFFFF", "FFFFFHFF", "FFFHFFFF", "FFFFFHFF"),
    *("FHFFFFFF", "FFHFFFHF", "FHFFHFFF", "FFFHFFFG"),
]
_DRY, _WET = {"is_slippery": False}, {"success_rate": 0.8}

TAXI = Task("Taxi", "Taxi-v4", {}, 200, 500, 6)
RAIN = Task("Rainy Taxi", "Taxi-v4", {"is_rainy": True}, 200, 500, 6)
CLIFF = Task("Cliff", "CliffWalking-v1", {}, 100, 300, 16)
ICY_CLIFF = Task("Slippery cliff", "CliffWalking-v1", {"is_slippery": True}, 100, 500, 10)
LAKE = Task("Slippery lake", "FrozenLake-v1", {}, 100, 1000, 16)
DRY_LAKE = Task("Dry lake", "FrozenLake-v1", _DRY, 100, 500, 30)
WET_LAKE = Task("Wet lake", "FrozenLake-v1", _WET, 100, 1000, 16)
MOVED_HOLE = Task(
    "Lake, a hole moved", "FrozenLake-v1", _WET | {"desc": _MOVED_HOLE}, 100, 1000, 16
)
MOVED_GOAL = Task(
    "Lake, the goal moved", "FrozenLake-v1", _DRY | {"desc": _MOVED_GOAL}, 30, 300, 30
)
LARGE_LAKE = Task("Dry 8 × 8 lake", "FrozenLake8x8-v1", _DRY, 100, 1000, 12)
WET_LARGE_LAKE = Task("Wet 8 × 8 lake", "FrozenLake8x8-v1", _WET, 100, 1000, 12)
NEW_MAP = Task("8 × 8 lake, a new map", "FrozenLake-v1", _WET | {"desc": _NEW_MAP}, 100, 1000, 12)


class Pair(NamedTuple):
    task: Task
    name: str
    table: Table


def trained(task: Task, episodes: int) -> Table:
    """It explores much at first, so that it finds the goal of a large lake."""
    q = task.filled(0.0)
    for seed, epsilon in enumerate([0.7, 0.3, 0.1]):
        learn(task, q, 1000 + seed, episodes // 3, epsilon)
    return q


def scaled(table: Table, factor: float) -> Table:
    return [[factor * value for value in row] for row in table]


def noise(task: Task, low: float, high: float) -> Table:
    rng = random.Random(0)
    return [[rng.uniform(low, high) for _ in row] for row in task.filled(0.0)]


def pairs() -> Iterator[Pair]:
    taxi, cliff, icy_cliff = trained(TAXI, 3000), trained(CLIFF, 1500), trained(ICY_CLIFF, 1500)
    lake, dry_lake, wet_lake = (trained(task, 6000) for task in (LAKE, DRY_LAKE, WET_LAKE))
    large_lake = trained(WET_LARGE_LAKE, 6000)
    tables = [
        (RAIN, "Trained without rain", taxi),
        (RAIN, "Always drives north", RAIN.filled(0, 1, 0, 0, 0, 0)),
        (RAIN, "Noise from 0 to 100", noise(RAIN, 0, 100)),
        (CLIFF, "Trained on it", cliff),
        (CLIFF, "Trained on the slippery cliff", icy_cliff),
        (CLIFF, "Walks into a wall", CLIFF.filled(1, 0, 0, 0)),
        (CLIFF, "Trained on it, and negated", scaled(cliff, -1)),
        (CLIFF, "Zeros", CLIFF.filled(0.0)),
        (ICY_CLIFF, "Trained on the dry cliff", cliff),
        (ICY_CLIFF, "Trained on it", icy_cliff),
        (ICY_CLIFF, "Noise from 0 to 100", noise(ICY_CLIFF, 0, 100)),
        (LAKE, "Trained on it", lake),
        (LAKE, "Trained on the dry lake", dry_lake),
        (LAKE, "Trained on it, and negated", scaled(lake, -1)),
        (DRY_LAKE, "Trained on the slippery lake", lake),
        (DRY_LAKE, "Noise from 0 to 1", noise(DRY_LAKE, 0, 1)),
        (DRY_LAKE, "Always goes left", DRY_LAKE.filled(1, 0, 0, 0)),
        (MOVED_HOLE, "Trained before the move", wet_lake),
        (MOVED_HOLE, "Trained before, times 100", scaled(wet_lake, 100)),
        (MOVED_GOAL, "Trained before the move", dry_lake),
        (MOVED_GOAL, "Noise from 0 to 0.01", noise(MOVED_GOAL, 0, 0.01)),
        (LARGE_LAKE, "0.5 everywhere", LARGE_LAKE.filled(0.5)),
        (LARGE_LAKE, "Trained on the wet lake", large_lake),
        (NEW_MAP, "Trained on the old map", large_lake),
    ]
    return map(Pair._make, tables)
