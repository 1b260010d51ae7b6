"""Total regret against figures that were worked out without this code.

Each is the mean, the standard deviation and the number of runs of an independent implementation
of the same formulas, which has random numbers of its own.
"""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.core.helpers import CHAIN, OPTIMAL, UCB_H, grid, reusing, run

ALGORITHM_1 = {"kind": "max_optimal"}
WITHOUT_A2 = {"kind": "max_optimal", "freeze": False}
SLIPPERY = {"kind": "chain", "states": 4, "horizon": 6, "slip": 0.15}
RIVER = {"kind": "river_swim", "horizon": 20}
SHORT_RIVER = {"kind": "river_swim", "states": 4, "horizon": 8}
OPEN = grid("S...", "....", "...G", horizon=10, slip=0.1)
WALLED = grid("S.#.", "..#.", "...G", horizon=10, slip=0.1)
BOLD = UCB_H | {"c": 0.005}
FROM_OPEN = OPTIMAL | {"mdp": OPEN}
TRAINED_ON_OPEN = {"kind": "trained", "mdp": OPEN, "algorithm": BOLD, "episodes": 800}


def noisy(direction):
    return reusing(OPTIMAL, BOLD, visits=5, noise={"epsilon": 0.5, "direction": direction})


def totals(mdp, algorithm, episodes=500, seeds=100, **fields):
    return run(mdp, algorithm, episodes=episodes, seeds=seeds, **fields).regret(0).sum(axis=1)


def assert_same_mean(ours, mean, std, runs):
    assert abs(ours.mean() - mean) <= 4 * std * math.sqrt(1 / len(ours) + 1 / runs)


@pytest.mark.parametrize("measure", ["exact", "sampled"])
def test_the_papers_experiment(measure):
    assert set(totals(CHAIN, ALGORITHM_1, regret=measure)) == {4}
    assert set(totals(CHAIN, WITHOUT_A2, regret=measure)) == {41}
    from_scratch = totals(CHAIN, UCB_H, seeds=400, regret=measure)
    assert_same_mean(from_scratch, 88.5, 20, 4000)
    assert 17 < from_scratch.std(ddof=1) < 23


def test_the_papers_experiment_with_the_log_term_of_ucb_h():
    pinned = {"iota": math.log(3 * 2 * 1500 / 0.05)}
    assert set(totals(CHAIN, WITHOUT_A2 | pinned)) == {53}
    assert set(totals(CHAIN, ALGORITHM_1 | pinned)) == {5}


@pytest.mark.parametrize(("algorithm", "total"), [(UCB_H, 63), (WITHOUT_A2, 41), (ALGORITHM_1, 4)])
def test_the_papers_experiment_with_no_randomness(algorithm, total):
    assert set(totals(CHAIN | {"start": 0}, algorithm | {"tie_break": "first"}, seeds=3)) == {total}


@pytest.mark.parametrize(("visits", "total"), [(0, 41), (10, 26), (30, 4)])
def test_visit_counts_close_the_gap_to_freezing(visits, total):
    learner = UCB_H | {"iota": math.log(500 / 0.05)}
    cell = {"step": 0, "state": 0, "action": 0}
    assert set(totals(CHAIN, reusing(OPTIMAL, learner, unknown=[cell], visits=visits))) == {total}


FIGURES = {
    "first of ties": (CHAIN, UCB_H | {"tie_break": "first"}, 500, (114.06, 4.209, 2000)),
    "eight actions": (CHAIN | {"actions": 8, "start": 0}, UCB_H, 500, (299.884, 2.852, 2000)),
    "slip": (SLIPPERY, UCB_H | {"c": 0.02}, 600, (189.395, 21.049, 2000)),
    "slip, without A2": (SLIPPERY, WITHOUT_A2 | {"c": 0.02}, 600, (76.863, 28.84, 2000)),
    "slip, Algorithm 1": (SLIPPERY, ALGORITHM_1 | {"c": 0.02}, 600, (1.4678, 0.3674, 2000)),
    "river": (RIVER, UCB_H | {"c": 0.001}, 1500, (1125.27, 66.526, 300)),
    "ucb_b": (CHAIN, {"kind": "ucb_b"}, 500, (32.358, 5.285, 2000)),
    "epsilon_greedy": (CHAIN, {"kind": "epsilon_greedy"}, 500, (122.946, 32.268, 2000)),
    "ucbvi": (CHAIN, {"kind": "ucbvi"}, 500, (5.5378, 1.9714, 2000)),
    "psrl": (CHAIN, {"kind": "psrl"}, 500, (4.2855, 1.5037, 2000)),
    "river, ucb_b": (RIVER, {"kind": "ucb_b", "c1": 1e-7, "c2": 0.01}, 600, (973.17, 53.35, 300)),
    "river, ucbvi": (RIVER, {"kind": "ucbvi"}, 600, (102.636, 6.87, 300)),
    "river, psrl": (RIVER, {"kind": "psrl"}, 600, (43.158, 9.872, 300)),
    "wall": (WALLED, BOLD, 1500, (1720.83, 95.44, 300)),
    "wall, reuse": (WALLED, reusing(FROM_OPEN, BOLD), 1500, (463.76, 402.39, 300)),
    "wall, margin": (
        WALLED,
        reusing(FROM_OPEN, BOLD, visits=20, margin=1),
        1500,
        (98.726, 22.253, 300),
    ),
    "wall, trained": (
        WALLED,
        reusing(TRAINED_ON_OPEN, BOLD, visits=10),
        800,
        (187.58, 124.35, 300),
    ),
    "unknown step": (CHAIN, reusing(freeze=True, unknown=[{"step": 1}]), 500, (4.9985, 1.11, 2000)),
    "unknown action": (
        CHAIN,
        reusing(freeze=True, unknown=[{"action": 0}]),
        500,
        (56.754, 1.781, 2000),
    ),
    "unknown at random": (CHAIN, reusing(freeze=True, unknown_random=5), 500, (11.3, 9.79, 2000)),
    "noise below": (SHORT_RIVER, noisy("below"), 500, (35.826, 51.466, 2000)),
    "noise above": (SHORT_RIVER, noisy("above"), 500, (23.404, 32.386, 2000)),
    "noise both ways": (SHORT_RIVER, noisy("both"), 500, (94.307, 79.782, 2000)),
    "short chain into a long one": (
        {"kind": "chain", "states": 5, "horizon": 6},
        reusing(
            OPTIMAL | {"mdp": CHAIN},
            UCB_H | {"c": 0.02},
            state_map=[None, None, 0, 1, 2],
            freeze=True,
        ),
        500,
        (165.267, 11.488, 2000),
    ),
}


@pytest.mark.parametrize("case", FIGURES)
def test_mean_total_regret(case):
    mdp, algorithm, episodes, expected = FIGURES[case]
    assert_same_mean(totals(mdp, algorithm, episodes), *expected)


def test_frozen_tables_from_an_open_grid_walk_into_the_wall():
    frozen = reusing(FROM_OPEN, BOLD, freeze=True)
    assert_allclose(totals(WALLED, frozen, 1500, seeds=2), 7404.185735, rtol=0, atol=1e-6)
    # Here down and right are equally good in the source, up to rounding, and must stay tied.
    source, target = (grid(top, "...", "..G", horizon=10, slip=0.1) for top in ("S..", "S#."))
    frozen = reusing(OPTIMAL | {"mdp": source}, BOLD, freeze=True)
    assert_allclose(totals(target, frozen, 100, seeds=2), 96.320461, rtol=0, atol=1e-6)


def test_one_frozen_underestimate_costs_one_in_every_episode():
    # Q* of the chain, but for the best first move, which is worth 2 and is given as 0.5.
    q = [[[1, 0.5], [1, 3], [2, 3]], [[0, 1], [0, 2], [1, 2]], [[0, 0], [0, 1], [0, 1]]]
    results = run(CHAIN | {"start": 0}, reusing({"kind": "table", "q": q}, freeze=True))
    assert np.all(results.regret(0) == 1)
