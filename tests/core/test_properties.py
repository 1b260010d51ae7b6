"""What holds on any MDP, and Lemma 4.1's identities for the step size."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from qreuse_core.learners.episodic import step_size
from tests.core import plain_learners
from tests.core.helpers import EVERY_LEARNER, UCB_H, random_mdp, reusing, run, solved, tabular

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)
mdps = st.builds(
    random_mdp,
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 5), st.integers(1, 6), st.integers(1, 4)),
    moves_vary=st.booleans(),
    rewards_vary=st.booleans(),
    rewards=st.sampled_from([(0, 1), (-1, 1), (-7, -2), (3, 1000), (0.5, 0.5)]),
    zeros=st.sampled_from([0, 0.5, 1]),
)
measures = st.sampled_from(["exact", "sampled"])


@seeded
@given(mdps)
def test_solving_agrees_with_dense_backward_induction(mdp):
    task, q = solved(tabular(mdp)), plain_learners.optimal_q(mdp.transitions, mdp.rewards)
    assert_allclose(task.q, q, rtol=1e-12, atol=1e-12)
    assert_allclose(task.v, q.max(axis=-1), rtol=1e-12, atol=1e-12)
    assert task.start_value == pytest.approx(mdp.start @ q[0].max(axis=-1))


@seeded
@given(mdps, measures)
def test_regret_is_never_negative_nor_above_the_range_of_returns(mdp, measure):
    results = run(tabular(mdp), *EVERY_LEARNER, regret=measure, seeds=1)
    regret = np.array([results.regret(arm.index) for arm in results.arms])
    assert regret.min() >= 0
    if measure == "exact":
        assert regret.max() <= np.ptp(mdp.rewards, axis=(1, 2)).sum() + 1e-9


@seeded
@given(mdps, measures)
def test_frozen_optimal_table_has_exactly_no_regret(mdp, measure):
    greedy = [UCB_H, {"kind": "ucb_b"}, {"kind": "epsilon_greedy", "epsilon": 0}]
    frozen = [reusing(learner=learner, freeze=True) for learner in greedy]
    results = run(tabular(mdp), *frozen, regret=measure)
    assert not any(results.regret(arm.index).any() for arm in results.arms)


@settings(seeded, max_examples=12)
@given(mdps, st.sampled_from(EVERY_LEARNER))
def test_sampled_regret_agrees_with_exact_in_the_mean(mdp, algorithm):
    exact, sampled = (
        run(tabular(mdp), algorithm, episodes=100, seeds=60, regret=measure).regret(0).sum(axis=1)
        for measure in ("exact", "sampled")
    )
    differences = sampled - exact
    standard_error = differences.std(ddof=1) / np.sqrt(len(differences))
    assert abs(differences.mean()) <= 4.5 * standard_error + 1e-9


@seeded
@given(mdps)
def test_units_of_reward_change_only_the_units_of_regret(mdp):
    # Both lie outside [0, 1], and a power of two scales without rounding.
    small, large = (mdp._replace(rewards=(mdp.rewards - 2) * factor) for factor in (2, 2048))
    results = [run(tabular(each), *EVERY_LEARNER, seeds=1) for each in (small, large)]
    for arm in range(len(EVERY_LEARNER)):
        assert_allclose(results[1].regret(arm), 1024 * results[0].regret(arm), rtol=1e-12)


def weights(horizon, t):
    """α_t^i = α_i Π_(j = i+1..t) (1 - α_j), for i = 1..t."""
    alphas = np.array([step_size.__wrapped__(horizon, i) for i in range(1, t + 1)])
    later = np.append(np.cumprod(1 - alphas[:0:-1])[::-1], 1)
    return alphas * later


@pytest.mark.parametrize("t", [1, 2, 3, 10, 500])
@pytest.mark.parametrize("horizon", [1, 3, 20])
def test_lemma_4_1_on_the_weights_of_past_visits(horizon, t):
    alphas = weights(horizon, t)
    assert alphas.sum() == pytest.approx(1, abs=1e-12)
    assert 1 / np.sqrt(t) <= (alphas / np.sqrt(np.arange(1, t + 1))).sum() <= 2 / np.sqrt(t)
    assert alphas.max() <= 2 * horizon / t
    assert (alphas**2).sum() <= 2 * horizon / t


@pytest.mark.parametrize("i", [1, 2, 9])
@pytest.mark.parametrize("horizon", [1, 3, 20])
def test_lemma_4_1_on_the_lasting_influence_of_one_visit(horizon, i):
    last = 5000
    alphas = np.array([step_size.__wrapped__(horizon, t) for t in range(i, last + 1)])
    influence = alphas[0] * np.append(1, np.cumprod(1 - alphas[1:]))
    # The terms after the last telescope to α_last^i × last / H.
    tail = influence[-1] * last / horizon
    assert tail < 0.01
    assert influence.sum() + tail == pytest.approx(1 + 1 / horizon, abs=1e-12)
