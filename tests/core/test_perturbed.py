"""Perturbed MDPs, against their definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from qreuse_core import SpecError
from qreuse_core.mdps.building import build, outline_of
from tests.core.helpers import CHAIN, grid, parsed_mdp, random_mdp, sparse, tabular, written_out

GARNET = {"kind": "garnet", "states": 150, "actions": 2, "branching": 2, "horizon": 1}
ORIGINALS = {
    "grid": grid("S.#", "X.G", slip=0.1, terminal_goal=True),
    "by step": tabular(random_mdp(0, moves_vary=True, rewards_vary=True, zeros=0.6)),
    "costs": {"kind": "gymnasium", "id": "CliffWalking-v1", "horizon": 2},
    "garnet": GARNET,
}
every_original = pytest.mark.parametrize("mdp", ORIGINALS.values(), ids=ORIGINALS)


def perturbed(mdp, **fields):
    return {"kind": "perturbed", "mdp": mdp} | fields


@every_original
def test_no_perturbation_keeps_every_bit(mdp):
    for one, other in zip(written_out(perturbed(mdp)), written_out(mdp), strict=True):
        assert_array_equal(one, other)


@every_original
def test_the_definition(mdp):
    spec = perturbed(mdp, transitions=0.25, rewards=0.125)
    old, new, outline = written_out(mdp), written_out(spec), outline_of(parsed_mdp(spec))
    dealt = (new.transitions - 0.75 * old.transitions) / 0.25
    assert_allclose(dealt.sum(axis=-1), 1)
    reached = old.transitions.any(axis=2, keepdims=True)
    assert_array_equal(dealt > 1e-12, np.broadcast_to(reached, dealt.shape))
    assert len(build(parsed_mdp(spec)).dynamics.successors) <= outline.nonzeros

    assert 0.06 < np.abs(new.rewards - old.rewards).max() <= 0.125
    assert old.rewards.min() <= new.rewards.min() <= new.rewards.max() <= old.rewards.max()
    assert not (outline.absorbing and new.rewards[:, -1].any())
    assert_array_equal(new.start, old.start)


def test_rows_are_dirichlet():
    rows = written_out(perturbed(GARNET, transitions=1)).transitions[0].reshape(300, -1)
    # One share of a Dirichlet(1) over four is Beta(1, 3).
    firsts = [row[row > 0][0] for row in rows if np.count_nonzero(row) == 4]
    assert stats.kstest(firsts, stats.beta(1, 3).cdf).pvalue > 0.01


def test_each_change_has_its_own_stream():
    both = written_out(perturbed(GARNET, transitions=0.5, rewards=0.1))
    assert_array_equal(written_out(perturbed(GARNET, rewards=0.1)).rewards, both.rewards)
    moved = perturbed(GARNET, transitions=0.5)
    assert_array_equal(written_out(moved).transitions, both.transitions)
    assert (written_out(moved | {"seed": 1}).transitions != both.transitions).any()


def test_an_unavailable_action_stays_so():
    mdp = sparse((0, 1, 0, 1, 0.5), (0, 2, 1, 1, 0), (1, 0, 0, 1, 1))
    transitions, rewards, _ = written_out(perturbed(mdp, transitions=0.5, rewards=0.2))
    assert_array_equal(transitions[0].any(axis=2), [[False, True, True], [True, False, False]])
    assert rewards[0, 0, 1] != 0.5


@pytest.mark.parametrize(
    ("mdp", "drawn", "expected"),
    [
        (perturbed(None), False, "/mdp: give the MDP to perturb"),
        (perturbed(CHAIN, horizon=9), False, "/horizon: the horizon is that of `mdp`"),
        (perturbed(perturbed(GARNET | {"seed": "run"})), False, "/mdp/mdp/seed: with `run`"),
        (perturbed(CHAIN), True, "a perturbed MDP has only expected rewards"),
    ],
)
def test_refusals(mdp, drawn, expected):
    with pytest.raises(SpecError) as refusal:
        outline_of(parsed_mdp(mdp), drawn=drawn)
    assert str(refusal.value).startswith(expected)
