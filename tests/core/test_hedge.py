"""The hedge: its rule as docs/algorithms.md states it, and what it is for."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qreuse_core.engine.streams import Streams
from tests.core import reference
from tests.core.helpers import (
    OPTIMAL,
    SLIPPERY_CHAIN,
    grid,
    hedge,
    random_mdp,
    reusing,
    run,
    runs_of,
    solved,
    sparse,
    tabular,
)

SCRATCH = {"kind": "ucb_h", "c": 0.001, "ceiling": "steps_left"}
MAZE = grid("S.#..", ".##.#", "....G", horizon=10)


def frozen(source=OPTIMAL, **reuse):
    return reusing(source, SCRATCH, freeze=True, **reuse)


def next_player(returns, can_improve, budget, episodes):
    """The rule. It is shown each learner's returns so far, and nothing of the MDP."""
    if not all(returns):
        return returns.index([])
    seen = np.concatenate(returns)
    spread, log, bounds = np.ptp(seen) or 1.0, math.log(len(seen) + 1), []
    for own in returns:
        # The i-th return has a weight proportional to i (i + 1) (i + 2) (i + 3).
        weights = [math.perm(i + 4, 4) for i in range(len(own))]
        mean = np.average(own, weights=weights)
        variance = np.average((np.array(own) - mean) ** 2, weights=weights)
        bounds.append(mean + math.sqrt(2 * variance * log / len(own)) + spread * log / len(own))
    leader, allowance = np.argmax(bounds), budget * max(spread, 1) * math.sqrt(episodes)
    regrets = {n: len(own) * max(bounds) - sum(own) for n, own in enumerate(returns)}
    funded = [n for n in regrets if n != leader and can_improve[n] and regrets[n] < allowance]
    return min(funded, key=regrets.get, default=leader)


def hedged_reference(mdp, spec, episodes, seed, rewards):
    world, members = reference.World(mdp, Streams(seed), rewards), spec["algorithms"]
    learners = [
        world.enter(each, episodes, world.streams.of_part(number))[0]
        for number, each in enumerate(members)
    ]
    can_improve = [not each.get("reuse", {}).get("freeze") for each in members]
    returns = [[] for _ in members]
    for _ in range(episodes):
        chosen = next_player(returns, can_improve, spec.get("budget", 1), episodes)
        watchers = learners[:chosen] + learners[chosen + 1 :]
        returns[chosen].append(world.play(learners[chosen], *watchers))
    return world, [len(own) / episodes for own in returns]


_USELESS = OPTIMAL | {"mdp": tabular(random_mdp(9, (4, 5, 3)))}
HEDGES = {
    "a right table": hedge(SCRATCH, frozen()),
    "no budget": hedge(SCRATCH, frozen(), budget=0),
    "a large budget": hedge(SCRATCH, frozen(), budget=20),
    "a useless table, partly known": hedge(frozen(_USELESS, unknown=[{"state": 0}]), SCRATCH),
    "two that learn": hedge(SCRATCH | {"c": 0.3}, reusing(_USELESS, SCRATCH, cap=True)),
    "three kinds": hedge({"kind": "psrl"}, {"kind": "epsilon_greedy"}, {"kind": "ucbvi"}),
}


@pytest.mark.parametrize("name", HEDGES)
def test_hedge_follows_the_reference(name):
    mdp, rewards = random_mdp(1, (4, 5, 3), rewards=(-1, 2)), "expected"
    if name == "a right table":
        rewards = "bernoulli"
    world, shares = hedged_reference(mdp, HEDGES[name], 100, 3, rewards)
    for measure in ("exact", "sampled"):
        fields = {"episodes": 100, "seeds": [3], "regret": measure, "rewards": rewards}
        results = run(tabular(mdp), HEDGES[name], keep_q=True, **fields)
        assert_allclose(results.regret(0)[0], getattr(world, measure), rtol=0, atol=1e-10)
        assert_array_equal(runs_of(results)[0].visits, world.visits)
        assert results.summary().arms[0].shares == pytest.approx(shares)


def test_what_no_learner_has_tried_does_not_sway_it():
    # Neither table ever takes action 2, so its reward shows only in V*, and so in the regret.
    def results(untried):
        mdp = sparse((0, 0, 0, 1, 0.3), (0, 1, 0, 1, 0.5), (0, 2, 0, 1, untried), horizon=1)
        tables = ({"kind": "table", "q": [row]} for row in ([1, 0, 0], [0, 1, 0]))
        return run(mdp, hedge(*map(frozen, tables)), episodes=300, rewards="bernoulli")

    low, high = results(0.5), results(1)
    assert_allclose(high.regret(0) - low.regret(0), 0.5)
    assert low.summary().arms[0].shares[1] > 0.7


def test_it_keeps_visits_but_no_table():
    results = run(SLIPPERY_CHAIN, hedge(SCRATCH, frozen()), keep_q=True)
    assert runs_of(results)[0].visits.sum() == 40 * 5
    with pytest.raises(ValueError, match="no Q table"):
        results.q(0)


def ratio(mdp, table, episodes, **fields):
    """Of the regret from scratch."""
    results = run(mdp, SCRATCH, hedge(SCRATCH, frozen(table), **fields), episodes=episodes)
    return results.regret(1).sum() / results.regret(0).sum()


def test_a_right_table_saves_most_and_a_useless_one_costs_little():
    assert ratio(MAZE, OPTIMAL, 300) < 0.25
    assert ratio(MAZE, {"kind": "table", "q": (-solved(MAZE).q).tolist()}, 3000) < 1.2


def test_a_deceptive_table_needs_a_larger_budget_or_a_longer_run():
    # It begins with a step the wrong way, and so earns 3 of 5.
    q = solved(MAZE).q
    q[0] *= -1
    detour = {"kind": "table", "q": q.tolist()}
    assert ratio(MAZE, detour, 3000) > 5
    assert ratio(MAZE, detour, 3000, budget=10) < 1.2
    assert ratio(MAZE, detour, 30_000) < 1.2


def test_a_table_that_finds_crumbs_does_not_shrink_the_allowance():
    river, downstream = {"kind": "river_swim", "horizon": 20}, {"kind": "table", "q": [[1, 0]] * 6}
    assert ratio(river, downstream, 3000) < 1.5
