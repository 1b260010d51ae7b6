"""The hedge's regret as a multiple of that from scratch, over many MDPs, tables and lengths.

It prints the table in docs/algorithms.md, and takes a few minutes.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from statistics import median
from typing import Any

import numpy as np

import qreuse_core

Spec = dict[str, Any]

EPISODES, BUDGETS, SEEDS = (300, 3000, 30_000), (1, 10), 20
LEARNER = {"kind": "ucb_h", "ceiling": "steps_left"}


def garnet(states: int, actions: int, branching: int, **fields: int) -> Spec:
    return {"kind": "garnet", "states": states, "actions": actions, "branching": branching} | fields


def grid(*layout: str, **fields: float) -> Spec:
    return {"kind": "gridworld", "layout": layout} | fields


LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "options": {"success_rate": 0.8}}
TASKS: dict[str, Spec] = {
    "Garnet of 5": {"mdp": garnet(5, 5, 5, horizon=5), "rewards": "bernoulli"},
    "Garnet of 20": {"mdp": garnet(20, 4, 3, horizon=10)},
    "Garnet of 50": {"mdp": garnet(50, 3, 2, horizon=8, start=0)},
    "river of 4": {
        "mdp": {"kind": "river_swim", "horizon": 8, "states": 4},
        "rewards": "bernoulli",
    },
    "river of 6": {"mdp": {"kind": "river_swim", "horizon": 20}},
    "deep sea": {"mdp": {"kind": "deep_sea", "size": 8}},
    "cliff": {"mdp": grid(".....", ".....", "SXXXG", horizon=12, slip=0.1), "rewards": "drawn"},
    "maze": {"mdp": grid("S.#..", ".##.#", "....G", horizon=10)},
    "lake": {"mdp": LAKE | {"horizon": 15}, "rewards": "drawn"},
}


def tables(mdp: Spec) -> dict[str, Spec]:
    def drifted(transitions: float, rewards: float) -> Spec:
        old = {"kind": "perturbed", "transitions": transitions, "rewards": rewards}
        return {"kind": "optimal", "mdp": old}

    def written(q: np.ndarray) -> Spec:
        # Lowered, so that the ceiling changes no choice.
        return {"kind": "table", "q": q - q.max() - len(q)}

    best = np.array(qreuse_core.solve(mdp).q)
    return {
        "right": {"kind": "optimal"},
        "nearly right": drifted(0.3, 0.1),
        "far off": drifted(0.8, 0.3),
        "a wrong first step": written(np.concatenate([-best[:1], best[1:]])),
        "random": written(np.random.default_rng(0).random(best.shape)),
        "always wrong": written(-best),
    }


def ratios(task: Spec, episodes: int) -> Iterator[tuple[str, list[float]]]:
    """For each table: frozen alone, and hedged at each budget. All use the c tuned from scratch."""

    def arms(*algorithms: Spec) -> list[Any]:
        spec = task | {"algorithms": algorithms, "episodes": episodes}
        spec |= {"seeds": SEEDS, "tuning_seeds": 10}
        return qreuse_core.run(spec).summary().arms

    (alone,) = arms(LEARNER | {"tune": True})
    scratch = LEARNER | alone.tuning.chosen
    for name, source in tables(task["mdp"]).items():
        frozen = scratch | {"reuse": {"source": source, "freeze": True}}
        hedges = ({"kind": "hedge", "algorithms": [scratch, frozen], "budget": b} for b in BUDGETS)
        yield (
            name,
            [arm.total_regret.mean / alone.total_regret.mean for arm in arms(frozen, *hedges)],
        )


def main() -> None:
    found = defaultdict(list)
    for (name, task), episodes in product(TASKS.items(), EPISODES):
        for table, row in ratios(task, episodes):
            print(
                f"{name}, K = {episodes}, {table}:", *(f"{ratio:.2f}" for ratio in row), flush=True
            )
            found[table].append(row)
    print("\nThe median and the worst: frozen alone, and with the budgets", *BUDGETS)
    for table, rows in found.items():
        columns = (
            f"{median(column):.2f} ({max(column):.2f})" for column in zip(*rows, strict=True)
        )
        print(table, *columns, sep=" | ")


if __name__ == "__main__":
    main()
