"""With default seeds and tuning, how often does the interval hold where failures are rare?"""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

import qreuse_core
from qreuse_core.analysis.inference import Estimate, estimate, estimate_total, rare_failures
from qreuse_core.mdps.model import Floats

_FRESH_SEEDS, _FIRST_FRESH, _SAMPLES = 10_000, 10**6, 2000
_LEARNER = {"kind": "ucb_h", "ceiling": "steps_left"}
# States, steps and episodes of RiverSwim, with Bernoulli rewards.
_RIVERS = [
    *[(4, 8, 5000), (3, 5, 2000), (3, 6, 5000), (4, 6, 3000), (4, 10, 2000), (5, 10, 3000)],
    *[(3, 4, 2000), (3, 8, 2000), (4, 7, 2000), (4, 12, 2000), (5, 8, 2000)],
]
_GARNETS = 1, 4


def measure() -> None:
    tasks: list[tuple[dict[str, Any], int]] = [
        ({"kind": "river_swim", "states": states, "horizon": horizon}, episodes)
        for states, horizon, episodes in _RIVERS
    ]
    garnet = {"kind": "garnet", "states": 3, "actions": 2, "branching": 2, "horizon": 3}
    tasks += [(garnet | {"seed": seed}, 3000) for seed in _GARNETS]
    for mdp, episodes in tasks:
        spec = {"mdp": mdp, "episodes": episodes, "rewards": "bernoulli"}
        [arm] = qreuse_core.run(spec | {"algorithms": [_LEARNER | {"tune": True}]}).summary().arms
        chosen = (arm.tuning and arm.tuning.chosen) or {}
        fresh = range(_FIRST_FRESH, _FIRST_FRESH + _FRESH_SEEDS)
        again = spec | {"algorithms": [_LEARNER | chosen]}
        totals = np.concatenate(
            [
                qreuse_core.run(again | {"seeds": fresh[at : at + 1000]}).regret(0).sum(axis=1)
                for at in range(0, _FRESH_SEEDS, 1000)
            ]
        )
        samples = np.random.default_rng(0).choice(totals, (_SAMPLES, arm.runs))
        random_play = episodes * (arm.random_regret or 0)
        ours = _holding((estimate_total(each, 0.95, random_play) for each in samples), totals)
        students = _holding((estimate(each, 0.95) for each in samples), totals)
        noticed = np.mean([bool(rare_failures(each)) for each in samples])
        held = f"{ours:.1%}; Student's {students:.1%}; failures noticed in {noticed:.0%}"
        shape = f"mean {totals.mean():.3g}, skewness {stats.skew(totals):.1f}"
        print(
            *mdp.values(),
            episodes,
            chosen,
            f"{arm.runs} seeds, {shape}: {held}",
            flush=True,
        )


def _holding(estimates: Iterable[Estimate], totals: Floats) -> float:
    truth = totals.mean()
    return fmean(low <= truth <= high for _, _, low, high in estimates)
