"""What learners are paid. Regret stays an expectation whatever that is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.core.agreement import assert_follows_reference
from tests.core.helpers import (
    EVERY_LEARNER,
    SLIPPERY_CHAIN,
    name_of,
    random_mdp,
    reusing,
    run,
    runs_of,
    sparse,
)

_MOVES = random_mdp(1, (3, 4, 2))
# A reward for each transition, the same at every step, that leaves [0, 1] on both sides.
OUTCOMES = np.broadcast_to(np.random.default_rng(2).uniform(-2, 5, (4, 2, 4)), (3, 4, 2, 4))
MDP = _MOVES._replace(rewards=(_MOVES.transitions * OUTCOMES).sum(axis=-1))
PAYMENTS = {
    "drawn": {"rewards": "drawn", "outcomes": OUTCOMES},
    "bernoulli": {"rewards": "bernoulli"},
}
# Arm 0 pays 1 four times in ten, and arm 1 pays 1 six times in ten.
BANDIT = sparse(
    (0, 0, 0, 0.4, 1), (0, 0, 0, 0.6, 0), (0, 1, 0, 0.6, 1), (0, 1, 0, 0.4, 0), horizon=1
)


@pytest.mark.parametrize("payment", PAYMENTS)
@pytest.mark.parametrize("algorithm", EVERY_LEARNER, ids=name_of)
def test_learner_follows_the_reference(algorithm, payment):
    # NumPy draws Gamma(1) in another way than Gamma(1 + 1e-16), so a coin must pay exactly 1.
    mdp = MDP if payment == "drawn" else MDP._replace(rewards=np.tanh(9 * MDP.rewards).round(2))
    assert_follows_reference(mdp, algorithm, episodes=50, **PAYMENTS[payment])


@pytest.mark.parametrize("payment", PAYMENTS)
def test_a_source_trains_under_the_same_rewards(payment):
    source = {"kind": "trained", "algorithm": EVERY_LEARNER[0], "episodes": 20}
    assert_follows_reference(MDP, reusing(source, visits=2), episodes=20, **PAYMENTS[payment])


@pytest.mark.parametrize("rewards", ["drawn", "bernoulli"])
def test_a_bandit_pays_whole_coins_at_its_stated_rates(rewards):
    # After one episode, the arm that was tried holds exactly what it paid.
    learner = {"kind": "ucb_h", "c": 0, "tie_break": "first"}
    paid = run(BANDIT, learner, episodes=1, seeds=400, rewards=rewards, keep_q=True).q(0)[..., 0]
    assert set(paid.ravel()) == {0, 1}
    # The standard error of 400 coins is 0.025.
    assert paid.mean() == pytest.approx(0.4, abs=0.08)


def test_regret_is_the_expected_gap_however_the_coin_fell():
    results = run(BANDIT, {"kind": "ucb_h", "tie_break": "first"}, rewards="drawn", episodes=200)
    assert_allclose(np.unique(results.regret(0)), [0, 0.6 - 0.4])


def test_the_coins_take_nothing_from_the_other_streams():
    always_random = {"kind": "epsilon_greedy", "epsilon": 1}
    expected, tossed = (
        runs_of(run(SLIPPERY_CHAIN, always_random, rewards=rewards, keep_q=True))[0]
        for rewards in ("expected", "bernoulli")
    )
    assert_array_equal(expected.visits, tossed.visits)
    assert not np.array_equal(expected.q, tossed.q)
