"""Does the assessment's advice hold in a plain loop that loads the saved starts?"""

import math
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import qreuse_core
from benchmarks.studies import loop
from benchmarks.studies.pairs import Pair, pairs

_SEEDS = 10


def measure() -> None:
    print("Task | Table | Advised | Its score | In the loop | Best to learn | Best of six | Errors")
    helped = 0
    for pair in pairs():
        rates: dict[str, Any] = {"alpha": loop.ALPHA, "gamma": loop.GAMMA, "epsilon": loop.EPSILON}
        task = pair.task
        results = qreuse_core.assess(
            spec_of(task), pair.table, episodes=task.episodes, costs=False, **rates
        )
        advice = results.advice()
        scores = {way.role: _in_the_loop(results, arm, pair) for arm, way in enumerate(advice.ways)}
        means = {role: fmean(each) for role, each in scores.items()}
        learning = max((role for role in means if role != "plan"), key=means.__getitem__)
        role, best = advice.recommended, max(means.values())
        ours = advice.way(role).score
        error = math.hypot(stdev(scores[role]) / _SEEDS**0.5, ((ours.ci_high or 0) - ours.mean) / 2)
        figures = (
            f"{ours.mean:.3g} | {means[role]:.3g} | {learning} {means[learning]:.3g} | "
            f"{best:.3g} | {abs(ours.mean - means[role]) / max(error, 1e-9):.1f}"
        )
        print(task.name, pair.name, role, figures, sep=" | ", flush=True)
        helped += pair.knows_nothing and advice.table_helps
    print(f"Constant or random tables that were said to help: {helped}")


def spec_of(task: loop.Task) -> dict[str, Any]:
    fields = "probability", "next_state", "reward", "terminal"
    rows = [
        {"state": state, "action": action, **dict(zip(fields, outcome, strict=True))}
        for state, actions in enumerate(task.outcomes)
        for action, outcomes in enumerate(actions)
        for outcome in outcomes
    ]
    return {"kind": "sparse", "rows": rows, "horizon": task.horizon, "start": task.start}


def _in_the_loop(results: qreuse_core.Results, arm: int, pair: Pair) -> list[float]:
    way: Any = results.advice().ways[arm]
    with TemporaryDirectory() as folder:
        results.save_start(file := Path(folder, "start.npy"), arm)
        start = np.load(file).tolist()
    alpha = 0 if way.role in ("freeze", "plan") else way.alpha
    return [loop.score(pair.task, start, seed, alpha, way.epsilon) for seed in range(_SEEDS)]
