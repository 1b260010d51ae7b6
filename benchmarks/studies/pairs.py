"""Tables, and the changed tasks that they are tried on."""

import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium

from benchmarks.studies.loop import ALPHA, Outcomes, Table, Task, play

_MOVES = (0, -1), (1, 0), (0, 1), (-1, 0)
_DRY, _WET = {"is_slippery": False}, {"success_rate": 0.8}


class Pair(NamedTuple):
    task: Task
    name: str
    table: Table
    knows_nothing: bool = False


def toy_text(name: str, id: str, horizon: int, episodes: int, **options: Any) -> Task:
    env: Any = gymnasium.make(id, **options).unwrapped
    outcomes = [list(actions.values()) for actions in env.P.values()]
    return Task(name, outcomes, list(env.initial_state_distrib), horizon, episodes)


def maze(name: str, layout: str, step: float) -> Task:
    """`G` pays 1 and `g` 0.3, and every other step pays `step`."""
    rows = layout.split()
    cells = {(y, x): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}

    def move(y: int, x: int, down: int, right: int) -> Outcomes:
        if cells.get((y + down, x + right), "#") != "#":
            y, x = y + down, x + right
        prize = {"G": 1.0, "g": 0.3}.get(cells[y, x])
        return [(1.0, y * len(rows[0]) + x, prize or step, bool(prize))]

    outcomes = [[move(*cell, *direction) for direction in _MOVES] for cell in cells]
    return Task(name, outcomes, [float(tile == "S") for tile in cells.values()], 50, 400)


def shop(name: str, demand: float) -> Task:
    """It stocks up to 8 items, each for 2, sells them for 5, and pays 0.3 for each one left."""

    def day(stock: int, ordered: int) -> Outcomes:
        stock = min(8, stock + ordered)
        chances = [math.exp(-demand) * demand**n / math.factorial(n) for n in range(stock)]
        return [
            (chance, stock - sold, 5 * sold - 2 * ordered - 0.3 * (stock - sold), False)
            for sold, chance in enumerate([*chances, 1 - sum(chances)])
        ]

    outcomes = [[day(stock, ordered) for ordered in range(6)] for stock in range(9)]
    return Task(name, outcomes, [1.0] + [0.0] * 8, 20, 400)


def trained(task: Task, episodes: int = 6000) -> Table:
    """It explores much at first, so that it finds a far goal."""
    q = task.filled(0.0)
    for seed, epsilon in enumerate([1.0, 0.3, 0.1]):
        play(task, q, 1000 + seed, episodes // 3, ALPHA, epsilon)
    return q


def noise(task: Task, low: float, high: float) -> Table:
    rng = random.Random(0)
    return [[rng.uniform(low, high) for _ in row] for row in task.filled(0.0)]


def pairs() -> Iterator[Pair]:
    def lake(name: str, **options: Any) -> Task:
        return toy_text(name, "FrozenLake-v1", 100, 600, **options)

    taxi = toy_text("Taxi", "Taxi-v4", 200, 400)
    rain = toy_text("Rainy Taxi", "Taxi-v4", 200, 400, is_rainy=True)
    cliff = toy_text("Cliff", "CliffWalking-v1", 60, 300)
    icy_cliff = toy_text("Slippery cliff", "CliffWalking-v1", 60, 300, is_slippery=True)
    slippery, dry, wet = lake("Slippery lake"), lake("Dry lake", **_DRY), lake("Wet lake", **_WET)
    moved_hole = lake("Lake, a hole moved", desc=["SFFF", "FHFH", "FFFF", "HHFG"], **_WET)
    moved_goal = lake("Lake, the goal moved", desc=["SFFG", "FHFH", "FFFH", "HFFF"], **_DRY)
    detour, shortcut = "S..... #####. G.....", "S..... #.###. G....."
    sparse, costly = maze("Maze", detour, 0), maze("Maze with costs", detour, -0.02)
    sparse_shortcut = maze("Sparse maze, a shortcut", shortcut, 0)
    costly_shortcut = maze("Maze with costs, a shortcut", shortcut, -0.02)
    blocked = maze("Sparse maze, the shortcut closed", detour, 0)
    near = maze("Room", "S.g... ...... ......", -0.01)
    far = maze("Room, a better goal", "S.g... ...... .....G", -0.01)
    usual, quiet, busy = shop("Shop", 3), shop("Shop, less demand", 1), shop("Shop, more demand", 5)
    changes = [
        (taxi, rain),
        (cliff, icy_cliff),
        (icy_cliff, cliff),
        (cliff, cliff),
        (dry, slippery),
        (slippery, dry),
        (wet, slippery),
        (wet, moved_hole),
        (dry, moved_goal),
        (sparse, sparse_shortcut),
        (costly, costly_shortcut),
        (sparse_shortcut, blocked),
        (near, far),
        (far, near),
        (usual, quiet),
        (usual, busy),
        (quiet, usual),
    ]
    for old, new in changes:
        yield Pair(new, f"Trained on: {old.name}", trained(old))
    for task, value in (cliff, 0.0), (dry, 0.5), (far, 1.0), (quiet, 30.0):
        yield Pair(task, f"{value:g} everywhere", task.filled(value), knows_nothing=True)
    for task, most in (rain, 20), (icy_cliff, 100), (dry, 1), (moved_goal, 0.01), (blocked, 1):
        yield Pair(task, f"Noise from 0 to {most}", noise(task, 0, most), knows_nothing=True)
    yield Pair(busy, "Noise from 0 to 100", noise(busy, 0, 100), knows_nothing=True)
