"""Discounted and average values, against linear programs and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import qreuse_core
from qreuse_core import SpecError
from qreuse_core.mdps.solver import follow
from tests.core.helpers import solved, sparse


def random_task(seed, states=8, actions=3, branching=2):
    """Dense moves and rewards, and their rows. A quarter of the other actions are unavailable."""
    random = np.random.default_rng(seed)
    moves, rewards = np.zeros((states, actions, states)), random.normal(size=(states, actions))
    for state, action in np.ndindex(states, actions):
        if action == 0:  # A ring, so that every state leads to every other.
            moves[state, 0, (state + 1) % states] = 1
        elif random.random() > 0.25:
            successors = random.choice(states, branching, replace=False)
            moves[state, action, successors] = random.dirichlet(np.ones(branching))
    rows = [(*at, moves[tuple(at)], rewards[at[0], at[1]]) for at in np.argwhere(moves).tolist()]
    return moves, rewards, rows


def constraints(moves, discount):
    """For each available pair, the row of I - γP."""
    states, actions = moves.any(axis=2).nonzero()
    return np.eye(len(moves))[states] - discount * moves[states, actions], (states, actions)


def continuing(*rows, **fields):
    return sparse(*rows, horizon=None, continuing=True, **fields)


@pytest.mark.parametrize("discount", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize("branching", [1, 3])
def test_discounted_values_solve_the_linear_program(discount, branching):
    for seed in range(5):
        moves, rewards, rows = random_task(seed, branching=branching)
        flow, pairs = constraints(moves, discount)
        program = linprog(np.ones(len(moves)), -flow, -rewards[pairs], bounds=(None, None))
        answer = qreuse_core.solve(continuing(*rows, discount=discount))
        assert_allclose(answer.v, program.x, rtol=1e-8)
        assert (np.isnan(np.array(answer.q, dtype=float)) == ~moves.any(axis=2)).all()


@pytest.mark.parametrize("branching", [1, 3])
def test_gain_solves_the_linear_program_and_the_bias_its_equation(branching):
    for seed in range(10):
        moves, rewards, rows = random_task(seed, branching=branching)
        flow, pairs = constraints(moves, 1)
        with_gain = np.column_stack([np.ones(len(flow)), flow])
        program = linprog(np.eye(9)[0], -with_gain, -rewards[pairs], bounds=(None, None))
        answer = qreuse_core.solve(continuing(*rows))
        assert answer.gain == pytest.approx(program.fun, rel=1e-8)
        backed_up = np.where(moves.any(axis=2), rewards + moves @ answer.v, -np.inf).max(axis=1)
        assert_allclose(answer.gain + np.array(answer.v), backed_up, atol=1e-8)


def test_a_long_corridor_is_solved_at_a_discount_near_one():
    # From state s it takes 1,998 - s steps that pay nothing, and every later one pays 1.
    mdp = {"kind": "chain", "states": 2000, "discount": 0.9999}
    expected = 0.9999 ** np.arange(1998, -2, -1).clip(min=0) / (1 - 0.9999)
    assert_allclose(solved(mdp).v[0], expected, rtol=1e-9)
    assert solved(mdp | {"discount": 1, "continuing": True}).gain == pytest.approx(1)


def test_an_average_counts_the_restarts_after_an_ending():
    # Ending at once pays 1 a step. The long way pays 3 in two steps.
    rows = (0, 0, 0, 1, 1, True), (0, 1, 1, 1, 0), (1, 0, 0, 1, 3, True)
    assert qreuse_core.solve(continuing(*rows, start=0)).gain == pytest.approx(1.5)
    assert qreuse_core.solve(continuing(*rows, start=0, discount=0.25)).v == pytest.approx(
        [1, 3, 0]
    )


def test_a_gain_that_depends_on_the_state_is_refused_only_where_both_can_be_reached():
    rows = (0, 0, 0, 1, 1), (1, 0, 1, 1, 0)
    with pytest.raises(SpecError, match="1 from state 0, and 0 from state 1"):
        qreuse_core.solve(continuing(*rows))
    assert qreuse_core.solve(continuing(*rows, start=0)).gain == 1


def test_a_huge_penalty_blurs_no_other_value():
    rows = (0, 0, 0, 1, 0.2), (0, 1, 0, 1, 0.2001), (0, 2, 1, 1, -1e9), (1, 0, 0, 1, -1e9)
    best = solved(continuing(*rows, discount=0.99, start=0))
    assert best.optimal[0, 0].tolist() == [False, True, False]
    assert best.start_value == pytest.approx(20.01, rel=1e-10)


@pytest.mark.parametrize(
    "objective",
    [{"horizon": 6}, {"horizon": 6, "discount": 0.8}, {"discount": 0.9}, {"continuing": True}],
    ids=str,
)
def test_following_a_policy_gives_its_value(objective):
    for seed in range(4):
        moves, rewards, rows = random_task(seed, branching=1)
        # Only some actions, so that the policy may split the states into several closed classes.
        weights = moves.any(axis=2) * np.random.default_rng(seed).random(rewards.shape)
        weights = weights * (weights >= 0.9 * weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        chain, paid = np.einsum("sa,sat->st", weights, moves), (weights * rewards).sum(axis=1)
        chain *= objective.get("discount", 1)
        if "continuing" in objective:
            lazy = (chain + np.eye(8)) / 2  # It has the same averages, and no period.
            expected = np.linalg.matrix_power(lazy, 2**16) @ paid
        else:
            steps = range(objective.get("horizon", 400))
            expected = sum(np.linalg.matrix_power(chain, step) @ paid for step in steps)
        followed = follow(solved(sparse(*rows, **{"horizon": None} | objective)), weights[None])
        assert followed.value == pytest.approx(expected.mean(), abs=1e-8)
        assert followed.losses.sum() == pytest.approx(followed.regret)


@pytest.mark.parametrize("discount", [0.99, 1])
def test_following_a_large_chain_until_it_mixes_is_as_exact_as_solving_it(discount, monkeypatch):
    mdp = {"kind": "garnet", "states": 300, "actions": 2, "branching": 4, "continuing": True}
    asked = mdp | {"discount": discount}, np.zeros((300, 2))
    directly = qreuse_core.evaluate(*asked).regret
    monkeypatch.setattr("qreuse_core.mdps.continuing._MOST_STATES_SOLVED_AT_ONCE", 0)
    monkeypatch.setattr("qreuse_core.mdps.continuing.discounted_sum", None)
    monkeypatch.setattr("qreuse_core.mdps.continuing.LongRun", None)
    assert qreuse_core.evaluate(*asked).regret == pytest.approx(directly, rel=1e-10)
