"""Is a table's order questioned when it is wrong and matters, and left alone when it is right?"""

import json
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import qreuse_core
from benchmarks.studies import pairs
from benchmarks.studies.advice import spec_of

PAIRS, FIRST_SEED = 240, 1000
_RATES: dict[str, Any] = {"alpha": 0.1, "gamma": 0.95, "epsilon": 0.1}
_COMPASS = ["up down left right", "up right down left", "left right up down", "left down right up"]
_COMPASS += ["up down right left", "right down left up"]
_POINTS = {"up": "north", "down": "south", "left": "west", "right": "east"}

Mdp = dict[str, Any]


def lakes(rng: random.Random) -> tuple[Mdp, Mdp]:
    """The ice changes, and half of the time a hole comes or goes."""
    old = generate_random_map(rng.choice([4, 4, 5, 6]), 0.8, seed=rng.randrange(10**6))
    new = _with_tiles(old, rng.randrange(2), {"F": "H", "H": "F"}, rng)
    rates = rng.sample([1.0, 0.9, 0.7, 0.5, 1 / 3], 2)
    one, other = (
        {"kind": "gymnasium", "id": "FrozenLake-v1", "options": {"desc": desc, "success_rate": p}}
        for desc, p in zip((old, new), rates, strict=True)
    )
    return one, other


def mazes(rng: random.Random) -> tuple[Mdp, Mdp]:
    """Walls come and go, the floor may change, and a third of the time the goal moves."""
    drawn = generate_random_map(rng.choice([4, 5, 6]), 0.75, seed=rng.randrange(10**6))
    old = [row.replace("F", ".").replace("H", "#") for row in drawn]
    new = _with_tiles(old, rng.randint(1, 3), {".": "#", "#": "."}, rng)
    if rng.random() < 1 / 3:
        new = [row.replace("G", ".") for row in _with_tiles(new, 1, {".": "g"}, rng)]
    one, other = (
        {"kind": "gridworld", "layout": [row.replace("g", "G") for row in rows], "horizon": 50}
        | {"terminal_goal": True, "slip": rng.choice([0, 0.1, 0.3])}
        for rows in (old, new)
    )
    return one, other


def cliffs(rng: random.Random) -> tuple[Mdp, Mdp]:
    ids = rng.sample(["CliffWalking-v1", "CliffWalkingSlippery-v1"], 2)
    one, other = ({"kind": "gymnasium", "id": id, "horizon": 100} for id in ids)
    return one, other


def taxis(rng: random.Random) -> tuple[Mdp, Mdp]:
    rains = rng.sample([{}, *({"is_rainy": True, "rainy_probability": p} for p in (0.8, 0.6))], 2)
    one, other = (
        {"kind": "gymnasium", "id": "Taxi-v4", "horizon": 60, "options": o} for o in rains
    )
    return one, other


def machines(rng: random.Random) -> tuple[Mdp, Mdp]:
    """A machine wears through six states. Its rate of wear and its prices change."""

    def machine() -> Mdp:
        wear, service, new = rng.uniform(0.1, 0.5), rng.uniform(2, 6), rng.uniform(6, 20)
        rows = [
            dict(zip(("state", "action", "next_state", "probability", "cost"), row, strict=True))
            for s in range(6)
            for row in (
                (s, "run", s, 1 - wear, s),
                (s, "run", min(s + 1, 5), wear, s),
                (s, "service", max(s - 1, 0), 1, service + s / 2),
                (s, "replace", 0, 1, new),
            )
        ]
        return {"kind": "sparse", "rows": rows, "horizon": 40, "start": 0}

    return machine(), machine()


def shops(rng: random.Random) -> tuple[Mdp, Mdp]:
    """Demand changes. Sorted by their names, the orders are not by size."""
    names = {"action_names": ["none", "one", "two", "three", "four", "five"]}
    one, other = (spec_of(pairs.shop("", demand)) | names for demand in rng.sample(range(1, 6), 2))
    return one, other


_FAMILIES: list[Callable[[random.Random], tuple[Mdp, Mdp]]] = [lakes, mazes] * 4
_FAMILIES += [cliffs, taxis, machines, shops]


def trained_pair(seed: int) -> tuple[str, Mdp, Any, list[str], list[str]]:
    """The family, the new task, the old task's table, its actions, and those in another order."""
    rng, family = random.Random(seed), _FAMILIES[seed % len(_FAMILIES)]
    old, new = family(rng)
    episodes = rng.choice([1000, 3000, 10_000])
    falling = {"start": 1, "end": 0.1, "episodes": episodes // 2}
    learner = {"kind": "q_learning", **_RATES, "epsilon": falling}
    spec = {"mdp": old, "algorithms": [learner], "episodes": episodes, "seeds": [seed]}
    q = qreuse_core.run(spec | {"keep_q": True, "regret": "sampled", "rewards": "drawn"}).q(0)[0]
    names = qreuse_core.solve(new).action_names or []
    orders = [order.split() for order in _COMPASS]
    if family is taxis:
        orders = [[*map(_POINTS.__getitem__, order), *names[4:]] for order in orders]
    elif family in (machines, shops):
        orders = [sorted(names), names[::-1]]
    return family.__name__, new, q, names, rng.choice([each for each in orders if each != names])


def measure() -> None:
    tally = Counter[str]()
    for seed in range(FIRST_SEED, FIRST_SEED + PAIRS):
        family, mdp, q, names, order = trained_pair(seed)
        shuffled = q[:, list(map(names.index, order))]
        question, matters = (
            _question(mdp, shuffled),
            _advice(mdp, q, names) != _advice(mdp, shuffled, names),
        )
        found = {
            "rightly ordered, and questioned": bool(_question(mdp, q)),
            "noise, and questioned": bool(
                _question(mdp, np.random.default_rng(seed).random(q.shape))
            ),
            "in another order, which changes the advice": matters,
            "of those, missed": matters and not question,
            "in another order, and questioned": bool(question),
            "of those, without the true order on offer": question
            and json.dumps(order) not in question,
        }
        tally.update(name for name, holds in found.items() if holds)
        tally.update(f"{name}: {family}" for name, holds in found.items() if holds)
    print(f"Of {PAIRS} pairs:", *(f"{tally[name]:4} {name}" for name in sorted(tally)), sep="\n")


def _question(mdp: Mdp, q: Any) -> str:
    try:
        qreuse_core.evaluate(mdp, q)
    except qreuse_core.SpecError as error:
        return str(error)
    return ""


def _advice(mdp: Mdp, q: Any, names: list[str]) -> str:
    """With the reading confirmed, so that nothing is asked."""
    confirmed: dict[str, Any] = {
        "action_names": names,
        "costs": "cost" in str(mdp),
        "set": {"source.state_order": "index"},
    }
    sizes: dict[str, Any] = {"episodes": 200, "seeds": 10, "tuning_seeds": 3}
    return str(qreuse_core.assess(mdp, q, **sizes, **_RATES, **confirmed).advice().recommended)


def _with_tiles(
    rows: list[str], count: int, changes: dict[str, str], rng: random.Random
) -> list[str]:
    tiles = np.array(list(map(list, rows)))
    for y, x in rng.sample(np.argwhere(np.isin(tiles, list(changes))).tolist(), count):
        tiles[y, x] = changes[tiles[y, x]]
    return ["".join(row) for row in tiles]
