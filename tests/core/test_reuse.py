"""From a source to the table that a learner starts with."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from qreuse_core import SpecError
from qreuse_core.engine.streams import Streams
from tests.core import reference
from tests.core.helpers import (
    CHAIN,
    OPTIMAL,
    SLIPPERY_CHAIN,
    UCB_H,
    experiment,
    fault_of,
    grid,
    random_mdp,
    reusing,
    run,
    runs_of,
    solved,
    sparse,
    tabular,
)

MDP = tabular(random_mdp(0, (3, 4, 2), rewards=(0, 0.5)))
COSTLY = random_mdp(1, (3, 4, 2), rewards=(-10, 5))
ENDING = sparse((0, 0, 1, 1, 0.5), (1, 0, 0, 1, 0.25, True))
LONGER_ENDING = sparse((0, 0, 1, 1), (1, 0, 2, 1), (2, 0, 3, 1), (3, 0, 0, 1, 1, True))
FIRST_CELL = {"step": 0, "state": 0, "action": 0}


def starting_tables(mdp, source=OPTIMAL, seeds=1, **reuse):
    """[seeds, H, S, A], with NaN for unknown.

    Frozen cells keep their first value. Unknown ones give themselves away by depending on the
    learner, since one starts them at H and the other at 0.
    """
    learners = UCB_H, {"kind": "epsilon_greedy"}
    frozen = [reusing(source, learner, freeze=True, **reuse) for learner in learners]
    results = run(mdp, *frozen, episodes=1, seeds=seeds, keep_q=True)
    return np.where(results.q(0) == results.q(1), results.q(0), np.nan)


def starting_table(mdp, source=OPTIMAL, **reuse):
    return starting_tables(mdp, source, **reuse)[0]


def numbered(*shape):
    """A table whose cells are all different, and too small to be capped."""
    return np.arange(math.prod(shape)).reshape(shape) / 1000


def table(q):
    return {"kind": "table", "q": np.where(np.isnan(q), None, q).tolist()}


def summary(mdp, algorithm, **fields):
    return run(mdp, algorithm, **fields).summary().arms[0]


def test_optimal_source_is_the_solution_of_the_mdp_or_of_its_own():
    assert_array_equal(starting_table(MDP), solved(MDP).q)
    other = tabular(random_mdp(9, (3, 4, 2)))
    assert_array_equal(starting_table(MDP, OPTIMAL | {"mdp": other}), solved(other).q)


def test_null_in_a_table_is_unknown():
    q = numbered(3, 4, 2)
    q[1, 2, 0] = q[2] = np.nan
    assert_array_equal(starting_table(MDP, table(q)), q)


def test_trained_source_knows_what_it_visited_and_is_trained_for_each_seed():
    mdp = random_mdp(2, (3, 4, 2), rewards=(-1, 2))
    learner = {"kind": "epsilon_greedy", "epsilon": 0.5}
    source = {"kind": "trained", "algorithm": learner, "episodes": 6}
    tables = starting_tables(CHAIN | {"states": 4}, source | {"mdp": tabular(mdp)}, seeds=3)
    worlds = (reference.World(mdp, Streams(seed).of_source()) for seed in range(3))
    trainings = [world.learn(learner, 6) for world in worlds]
    for q, training in zip(tables, trainings, strict=True):
        assert_allclose(q, np.where(training.visits, training.q.clip(max=3), np.nan), atol=1e-12)
    reuse = summary(tabular(mdp), reusing(source), seeds=3).reuse
    assert reuse.source_regret == pytest.approx(np.mean([each.exact.sum() for each in trainings]))
    assert reuse.known_cells == np.mean([np.count_nonzero(each.visits) for each in trainings])


def test_training_a_source_does_not_rehearse_the_run():
    source = {"kind": "trained", "algorithm": UCB_H, "episodes": 40}
    results = run(MDP, UCB_H, reusing(source), episodes=40, seeds=1)
    assert results.summary().arms[1].reuse.source_regret != pytest.approx(results.regret(0).sum())


def test_missing_actions_of_a_sparse_source_are_unknown():
    source = sparse((0, 1, 1, 1, 0.5), (1, 0, 0, 1), (1, 1, 1, 1, 0.25))
    expected = solved(source).q
    expected[:, 0, 0] = np.nan
    assert_array_equal(starting_table(CHAIN | {"states": 2}, OPTIMAL | {"mdp": source}), expected)


def test_a_table_of_another_shape_needs_maps():
    small, maps = numbered(3, 2, 1), {"state_map": [0, 1, None, None], "action_map": [0, None]}
    expected = np.full((3, 4, 2), np.nan)
    expected[:, :2, :1] = small
    assert_array_equal(starting_table(MDP, table(small), **maps), expected)
    with pytest.raises(SpecError, match="give `action_map`"):
        starting_table(MDP, table(small))


def test_maps_give_the_sources_index_for_each_of_the_targets():
    q = numbered(3, 6, 5)
    expected = q[:, [5, 0, 1, 1]][:, :, [4, 0]]
    expected[:, 1] = np.nan
    maps = {"state_map": [5, None, 1, 1], "action_map": [4, 0]}
    assert_array_equal(starting_table(MDP, table(q), **maps), expected)
    expected[:, :, 1] = np.nan
    assert_array_equal(starting_table(MDP, table(q), **maps | {"action_map": [4, None]}), expected)


def test_steps_are_aligned_by_steps_to_go():
    long, short = numbered(5, 4, 2), numbered(2, 4, 2)
    assert_array_equal(starting_table(MDP, table(long)), long[2:])
    assert_array_equal(starting_table(MDP, table(short)), [np.full((4, 2), np.nan), *short])
    # So a stationary MDP's Q* carries over from any longer horizon.
    assert_array_equal(
        starting_table(CHAIN, OPTIMAL | {"mdp": CHAIN | {"horizon": 9}}), solved(CHAIN).q
    )


def test_added_absorbing_state_maps_to_the_sources():
    short, long = solved(ENDING).q, solved(LONGER_ENDING).q
    assert_array_equal(starting_table(ENDING, OPTIMAL | {"mdp": LONGER_ENDING}), long[:, [0, 1, 4]])
    # The source's absorbing state, 2, is no model for the target's ordinary state 2.
    expected = short[:, [0, 1, 0, 0, 2]]
    expected[:, 2:4] = np.nan
    assert_array_equal(starting_table(LONGER_ENDING, OPTIMAL | {"mdp": ENDING}), expected)


@pytest.mark.parametrize(("state_map", "read"), [([3, 2], [3, 2, 4]), ([3, 2, 1], [3, 2, 4])])
def test_state_map_may_leave_out_the_absorbing_state(state_map, read):
    q = starting_table(ENDING, OPTIMAL | {"mdp": LONGER_ENDING}, state_map=state_map)
    assert_array_equal(q, solved(LONGER_ENDING).q[:, read])


def test_absorbing_state_is_unknown_where_the_source_has_none():
    reuse = summary(ENDING, reusing(OPTIMAL | {"mdp": CHAIN})).reuse
    assert reuse.known_cells == 3 * 2


def test_grids_of_different_widths_need_a_state_map():
    narrow, wide = grid("S.", ".G"), grid("S..", "..G")
    source = OPTIMAL | {"mdp": narrow}
    assert fault_of(experiment(wide, reusing(source))).pointer == "/algorithms/0/reuse/state_map"
    q = starting_table(wide, source, state_map=[None, 0, 1, None, 2, 3])
    assert_array_equal(q[:, [1, 2, 4, 5]], solved(narrow).q)
    taller = grid("S.", "..", ".G")
    assert_array_equal(starting_table(taller, source)[:, :4], solved(narrow).q)


@pytest.mark.parametrize(
    ("selectors", "places"),
    [
        ([{"step": 1, "state": 2, "action": 0}], [np.s_[1, 2, 0]]),
        ([{"step": 0}], [np.s_[0]]),
        ([{"state": 3}, {"action": 1}, {"state": 3}], [np.s_[:, 3], np.s_[:, :, 1]]),
        ([{"step": 2, "action": 0}], [np.s_[2, :, 0]]),
        ([{}], [np.s_[:]]),
    ],
)
def test_selectors_forget_cells_of_the_target(selectors, places):
    q = numbered(4, 4, 2)
    expected = q[1:, ::-1].copy()
    for place in places:
        expected[place] = np.nan
    reused = starting_table(MDP, table(q), state_map=[3, 2, 1, 0], unknown=selectors)
    assert_array_equal(reused, expected)


def test_table_with_nothing_known_is_learning_from_scratch():
    results = run(MDP, UCB_H, reusing(unknown=[{}], visits=9, margin=-1, freeze=True))
    assert_array_equal(results.regret(0), results.regret(1))
    reuse = results.summary().arms[1].reuse
    assert (reuse.known_cells, reuse.max_error, reuse.underestimated_cells) == (0, None, 0)


def test_unknown_random_forgets_that_many_more_for_each_seed():
    unknown = np.isnan(starting_tables(MDP, seeds=100, unknown=[{"step": 0}], unknown_random=5))
    assert unknown[:, 0].all()
    assert (unknown[:, 1:].sum(axis=(1, 2, 3)) == 5).all()
    assert stats.chisquare(unknown[:, 1:].sum(axis=0).ravel()).pvalue > 0.001
    assert np.isnan(starting_table(MDP, unknown_random=1000)).all()


@pytest.mark.parametrize(
    ("direction", "low", "high"), [("below", -0.5, 0), ("above", 0, 0.5), ("both", -0.5, 0.5)]
)
def test_noise_is_uniform_in_own_units_for_each_cell_and_seed(direction, low, high):
    mdp, noise = tabular(COSTLY), {"epsilon": 0.5, "direction": direction}
    # Lowered, so that the cap cuts nothing off.
    errors = starting_tables(mdp, seeds=30, noise=noise, margin=-1) + 1 - solved(mdp).q
    assert low <= errors.min() < errors.max() <= high
    assert len(np.unique(errors)) == errors.size
    assert stats.kstest(errors.ravel(), stats.uniform(low, high - low).cdf).pvalue > 0.001


def test_margin_is_added_and_then_capped_at_the_horizon():
    assert_array_equal(starting_table(CHAIN, margin=1.5), np.minimum(solved(CHAIN).q + 1.5, 3))
    assert_array_equal(starting_table(CHAIN, margin=-9), solved(CHAIN).q - 9)


def test_tables_margin_and_cap_are_in_own_units():
    mdp, low, high = tabular(COSTLY), COSTLY.rewards.min(), COSTLY.rewards.max()
    q = solved(mdp).q
    assert_allclose(starting_table(mdp, table(q), margin=-2), q - 2, atol=1e-12)
    cap = low * np.array([3, 2, 1]) + (high - low) * 3
    assert_allclose(starting_table(mdp, margin=1e6), np.broadcast_to(cap[:, None, None], q.shape))


def test_source_mdp_with_other_rewards_keeps_its_own_units():
    source = tabular(COSTLY._replace(rewards=COSTLY.rewards - 20))
    reused = starting_table(tabular(COSTLY), OPTIMAL | {"mdp": source})
    assert_allclose(reused, solved(source).q, atol=1e-12)


@pytest.mark.parametrize("visits", [0, 1, 10])
def test_visits_weigh_the_reused_value_against_the_first_observation(visits):
    one_cell = sparse((0, 0, 0, 1, 0.25), horizon=1)
    algorithm = reusing(table(np.full((1, 1, 1), 0.75)), UCB_H | {"c": 0}, visits=visits)
    alpha = (1 + 1) / (1 + visits + 1)
    q = run(one_cell, algorithm, episodes=1, keep_q=True).q(0)
    assert_allclose(q, (1 - alpha) * 0.75 + alpha * 0.25)


def test_frozen_cells_never_change_while_the_others_learn():
    algorithm = reusing(unknown=[{"step": 0}], freeze=True, margin=-0.125)
    (q,) = run(CHAIN, algorithm, episodes=300, seeds=1, keep_q=True).q(0)
    assert_array_equal(q[1:], solved(CHAIN).q[1:] - 0.125)
    assert (q[0].max(axis=-1) != 3).all()


@pytest.mark.parametrize("freeze", [True, False])
def test_max_optimal_is_a_spelling_of_ucb_h(freeze):
    cell = {"step": 1, "state": 2, "action": 0}
    short = {"kind": "max_optimal", "cell": cell, "freeze": freeze}
    # With one learning cell, the default log term is already ι'.
    learner = UCB_H if freeze else UCB_H | {"iota": math.log(200) - math.log(0.05)}
    long = reusing(OPTIMAL, learner, unknown=[cell], freeze=freeze)
    results = run(SLIPPERY_CHAIN, short, long, episodes=200, keep_q=True)
    assert results.regret(0).any()
    assert_array_equal(results.regret(0), results.regret(1))
    assert_array_equal(results.q(0), results.q(1))


@pytest.mark.parametrize("mdp", [MDP, tabular(COSTLY), ENDING], ids=["plain", "scaled", "ending"])
def test_kept_table_can_be_posted_back(mdp):
    (kept,) = run(mdp, {"kind": "epsilon_greedy"}, seeds=1, keep_q=True).q(0)
    assert_allclose(starting_table(mdp, table(kept)), kept, atol=1e-12)


def test_tables_are_kept_only_on_request():
    results = run()
    assert runs_of(results)[0].q is None
    with pytest.raises(ValueError, match="keep_q"):
        results.q(0)


def test_diagnostics_compare_the_starting_table_with_the_optimal_one_in_own_units():
    mdp = tabular(COSTLY)
    q = solved(mdp).q
    q[0, 0] -= [3, 0.5]
    q[1, 0] += [1, -1e-11]
    q[2, 0] = np.nan
    reuse = summary(mdp, reusing(table(q))).reuse
    assert (reuse.known_cells, reuse.underestimated_cells, reuse.source_regret) == (22, 2, None)
    assert reuse.max_error == pytest.approx(3)
    assert summary(mdp, UCB_H).reuse is None


# On the paper's chain with K = 40: H = 3, SA = 6 and T = 120.
IOTA, IOTA_OF_ONE_CELL = math.log(6 * 120 / 0.05), math.log(40 / 0.05)
THEOREM_1 = math.sqrt(3**2 * 120 * IOTA_OF_ONE_CELL)


@pytest.mark.parametrize(
    ("algorithm", "bound"),
    [
        (UCB_H, math.sqrt(3**4 * 6 * 120 * IOTA)),
        (UCB_H | {"iota": 20}, math.sqrt(3**4 * 6 * 120 * 20)),
        # A smaller ι shrinks the bonus, and so cannot improve on the theorem.
        (UCB_H | {"iota": 2}, math.sqrt(3**4 * 6 * 120 * IOTA)),
        ({"kind": "ucb_b", "iota": 0}, math.sqrt(3**3 * 6 * 120 * IOTA)),
        ({"kind": "max_optimal", "iota": 0}, THEOREM_1),
        ({"kind": "ucb_b"}, math.sqrt(3**3 * 6 * 120 * IOTA)),
        ({"kind": "max_optimal"}, THEOREM_1),
        ({"kind": "max_optimal", "cell": {"state": 2, "action": 1}}, THEOREM_1),
        (reusing(unknown=[FIRST_CELL], freeze=True), THEOREM_1),
        (reusing(OPTIMAL | {"mdp": CHAIN}, unknown=[FIRST_CELL], freeze=True), THEOREM_1),
        ({"kind": "max_optimal", "freeze": False}, None),
        ({"kind": "max_optimal", "cell": {"step": 1}}, None),
        (reusing(freeze=True), None),
        (reusing(unknown=[{"step": 0, "state": 0}], freeze=True), None),
        (reusing(unknown=[FIRST_CELL], freeze=True, margin=0.1), None),
        (reusing(unknown=[FIRST_CELL], freeze=True, noise={"epsilon": 0.1}), None),
        (
            reusing(OPTIMAL | {"mdp": CHAIN | {"slip": 0.1}}, unknown=[FIRST_CELL], freeze=True),
            None,
        ),
        (reusing(learner={"kind": "ucb_b"}, unknown=[FIRST_CELL], freeze=True), None),
        ({"kind": "epsilon_greedy"}, None),
        ({"kind": "ucbvi"}, None),
        ({"kind": "psrl"}, None),
    ],
)
def test_bound_is_given_only_under_a_theorems_assumptions(algorithm, bound):
    assert summary(CHAIN, algorithm).bound == pytest.approx(bound)


def test_bound_is_in_own_units():
    bound = summary(tabular(COSTLY), {"kind": "max_optimal"}).bound
    assert bound == pytest.approx(np.ptp(COSTLY.rewards) * THEOREM_1)


def test_each_seed_shuffles_each_steps_known_values():
    def first_tables(**reuse):
        algorithm = reusing(freeze=True, unknown=[{"state": 0}], **reuse)
        return run(SLIPPERY_CHAIN, algorithm, keep_q=True).q(0)[:, :, 1:]

    plain, shuffled = first_tables(), first_tables(shuffle=True)
    assert (shuffled[0] != plain[0]).any()
    assert (shuffled[0] != shuffled[1]).any()
    assert (np.sort(shuffled.reshape(2, 5, -1)) == np.sort(plain.reshape(2, 5, -1))).all()
