"""Does reuse with a Q-learner beat the best planner from scratch? Every learner is tuned.

It prints the table in docs/studies.md, and takes a few minutes.
"""

from typing import Any

import qreuse_core

LOWER = {"ceiling": "steps_left"}
DRIFTED = {"kind": "optimal", "mdp": {"kind": "perturbed", "transitions": 0.1, "seed": "run"}}
LEARNERS: dict[str, dict[str, Any]] = {
    "UCB-H": {"kind": "ucb_h", **LOWER},
    "UCB-H with the table": {"kind": "ucb_h", **LOWER, "reuse": {"source": DRIFTED}},
    "UCB-B": {"kind": "ucb_b", **LOWER},
    "ε-greedy": {"kind": "epsilon_greedy"},
    "Q-learning": {"kind": "q_learning"},
    "Optimistic Q": {"kind": "optimistic_q"},
    "RandQL": {"kind": "randql"},
    "UCBVI": {"kind": "ucbvi", **LOWER},
    "UCBVI, Bernstein": {"kind": "ucbvi", "bonus": "bernstein", **LOWER},
    "EQO": {"kind": "eqo", **LOWER},
    "RLSVI": {"kind": "rlsvi"},
    "PSRL": {"kind": "psrl"},
}
TASKS: dict[str, dict[str, Any]] = {
    "RiverSwim": {"kind": "river_swim", "horizon": 20},
    "DeepSea": {"kind": "deep_sea", "size": 8},
    "Grid": {"kind": "gridworld", "horizon": 12, "slip": 0.1, "layout": "S...\n.##.\n.X..\n...G"},
    "Garnets": {
        "kind": "garnet",
        "states": 10,
        "actions": 3,
        "branching": 3,
        "horizon": 8,
        "seed": "run",
    },
}


def totals(mdp: dict[str, Any]) -> list[str]:
    algorithms = [learner | {"tune": True} for learner in LEARNERS.values()]
    spec = {"mdp": mdp, "algorithms": algorithms, "episodes": 1000, "seeds": 50, "tuning_seeds": 20}
    stats: list[Any] = [arm.total_regret for arm in qreuse_core.run(spec).summary().arms]
    return [f"{each.mean:,.1f} ± {each.ci_high - each.mean:,.1f}" for each in stats]


print("| Learner", *TASKS, sep=" | ", end=" |\n")
for name, *row in zip(LEARNERS, *map(totals, TASKS.values()), strict=True):
    print(f"| {name}", *row, sep=" | ", end=" |\n")
