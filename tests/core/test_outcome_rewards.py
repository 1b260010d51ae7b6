"""What an MDP stores when each outcome pays its own reward."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from qreuse_core import mdp_from_arrays
from qreuse_core.mdps.building import build
from tests.core.helpers import CHAIN, grid, parsed_mdp, random_mdp, sparse, tabular

MOVES = random_mdp(0).transitions
PAID = np.random.default_rng(0).normal(size=MOVES.shape)
DEPENDENT = {
    "chain": CHAIN | {"slip": 0.3},
    "grid": grid("S.G", ".#G", slip=0.2),
    "grid that ends": grid("S.G", ".#G", slip=0.2, terminal_goal=True),
    "cliff": {"kind": "gymnasium", "id": "CliffWalkingSlippery-v1", "horizon": 2},
    "missing action": sparse((0, 1, 0, 0.5, -4), (0, 1, 2, 0.5, 2), (1, 0, 0, 1, 1)),
    "arrays": mdp_from_arrays(MOVES[0], PAID[0], layout="SAS", horizon=4),
    "by step": mdp_from_arrays(MOVES, PAID, layout="SAS", horizon=4),
}


def drawn(mdp):
    return build(parsed_mdp(mdp), drawn=True)


def outcomes(mdp, pair):
    """A pair's successors, probabilities and own rewards."""
    dynamics = mdp.dynamics
    entries = slice(*dynamics.offsets[pair : pair + 2])
    own = dynamics.outcome_rewards[entries]
    return list(
        zip(dynamics.successors[entries], dynamics.probabilities[entries], own, strict=True)
    )


@pytest.mark.parametrize("name", DEPENDENT)
def test_outcomes_average_to_the_expected_rewards(name):
    mdp = drawn(DEPENDENT[name])
    dynamics = mdp.dynamics
    pairs = np.arange(len(dynamics.rewards)).repeat(np.diff(dynamics.offsets))
    means = np.bincount(pairs, dynamics.probabilities * dynamics.outcome_rewards)
    assert_allclose(means, dynamics.rewards, atol=1e-14)
    low, span = mdp.outline.scale
    assert low <= dynamics.outcome_rewards.min() < dynamics.outcome_rewards.max() <= low + span
    assert len(dynamics.successors) <= mdp.outline.nonzeros
    assert not any("averaged" in note for note in mdp.outline.notes)

    expected = build(parsed_mdp(DEPENDENT[name]))
    assert_array_equal(mdp.rewards, expected.rewards)
    assert not expected.dynamics.outcome_rewards.size


def test_rows_that_differ_only_in_reward_stay_apart_and_set_the_scale():
    rows = (0, 0, 1, 0.25, 0), (0, 0, 0, 0.125, 6), (0, 0, 0, 0.5, -2), (0, 0, 0, 0.125, 6)
    mdp = drawn(sparse(*rows, (0, 0, 1, 0, 99)))
    assert outcomes(mdp, 0) == [(0, 0.5, -2), (0, 0.25, 6), (1, 0.25, 0)]
    assert mdp.outline.scale == (-2, 8)
    assert "`rewards: drawn`" in " ".join(build(parsed_mdp(sparse(*rows))).outline.notes)


def test_a_chain_pays_on_arrival():
    assert outcomes(drawn(CHAIN | {"slip": 0.25}), 1 * 2 + 1) == [(0, 0.25, 0), (2, 0.75, 1)]


@pytest.mark.parametrize(
    "mdp", [CHAIN, grid("S.G"), tabular(random_mdp(0)), sparse((0, 0, 0, 1, 5))]
)
def test_drawing_changes_nothing_where_a_pair_has_one_reward(mdp):
    for one, other in zip(drawn(mdp).dynamics, build(parsed_mdp(mdp)).dynamics, strict=True):
        assert_array_equal(one, other)
