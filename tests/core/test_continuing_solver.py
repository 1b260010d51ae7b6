"""Discounted and average values, against linear programs and closed forms."""

import numpy as np
import pytest
import scipy.sparse.linalg
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import qreuse_core
from qreuse_core import ExperimentSpec, SpecError
from qreuse_core.experiment.planning import plan
from qreuse_core.library.solving import ALL_ALIKE
from qreuse_core.mdps import linear, markov
from qreuse_core.mdps.building import build
from qreuse_core.mdps.continuing import ContinuingTask
from qreuse_core.mdps.solver import at_random, follow
from tests.core import shapes
from tests.core.helpers import experiment, parsed_mdp, solved, sparse, written_out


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


HARD_SHAPES = {
    "garnet": lambda states: {"kind": "garnet", "states": states, "actions": 2, "branching": 2},
    "river": lambda states: {"kind": "river_swim", "states": states},
    "chain": lambda states: {"kind": "chain", "states": states, "slip": 0.1},
    **{each.__name__: each for each in shapes.ALL},
}


@pytest.mark.parametrize("discount", [0.999, 1])
@pytest.mark.parametrize("shape", HARD_SHAPES)
def test_hard_shapes_agree_with_dense_algebra(shape, discount, monkeypatch):
    monkeypatch.setattr(linear, "_FEW_STATES", 20)
    mdp = HARD_SHAPES[shape](300) | {"discount": discount, "continuing": True, "horizon": 1}
    best, (moves, rewards, start) = solved(mdp), written_out(mdp)
    backed_up = rewards[0] + discount * moves[0] @ best.v[0] - (best.gain or 0)
    assert_allclose(best.v[0], backed_up.max(axis=1), rtol=1e-11, atol=1e-10)

    flow, paid = np.eye(300) - discount * moves[0].mean(axis=1), rewards[0].mean(axis=1)
    if discount < 1:
        expected = start @ np.linalg.solve(flow, paid)
    else:
        expected = np.linalg.solve(np.column_stack([np.ones(300), flow[:, 1:]]), paid)[0]
    followed = follow(best, at_random(best.mdp.available))
    assert followed.value == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("shape", HARD_SHAPES)
def test_hard_shapes_take_few_policies_and_sparse_factors(shape, monkeypatch):
    systems, entries, solve_linear, splu = [], [0], linear.solve_linear, scipy.sparse.linalg.splu

    def counted(matrix, right):
        systems.append(right.any())
        return solve_linear(matrix, right)

    def measured(matrix):
        entries.append((factors := splu(matrix)).nnz)
        return factors

    monkeypatch.setattr(markov, "solve_linear", counted)
    monkeypatch.setattr(scipy.sparse.linalg, "splu", measured)
    mdp = HARD_SHAPES[shape](4000) | {"continuing": True}
    assert qreuse_core.evaluate(mdp, {"kind": "optimal"}).regret == 0
    assert sum(systems) <= 25
    assert max(entries) <= linear._FEW_STATES**2


@pytest.mark.parametrize(
    ("objective", "steps"),
    [
        ({"discount": 0.999999}, 1 / (1 - 0.999999)),
        ({"discount": 1 - 1e-12}, 1 / (1 - (1 - 1e-12))),
        ({"continuing": True}, 1),
        ({"horizon": 20_000}, 20_000),
    ],
    ids=str,
)
@pytest.mark.parametrize("level", [1e6, -1e9, 1e12])
def test_a_small_difference_of_large_rewards_is_no_tie(objective, steps, level):
    # The second state is worth nothing, so no one shift makes all values small.
    gap = (level + 0.1) - level
    rows = (0, 0, 0, 1, level), (0, 1, 0, 1, level + 0.1), (1, 0, 1, 1, 0)
    mdp = sparse(*rows, **{"horizon": None, "start": 0} | objective)
    worse = qreuse_core.evaluate(mdp, {"kind": "policy", "actions": [0, 0]})
    assert worse.regret == pytest.approx(gap * steps, rel=1e-9)
    assert qreuse_core.evaluate(mdp, {"kind": "optimal"}).regret == 0
    assert not any(note.startswith(ALL_ALIKE) for note in qreuse_core.solve(mdp).notes)


@pytest.mark.parametrize(
    "objective", [{"discount": 0.999999}, {"continuing": True}, {"horizon": 3000}], ids=str
)
def test_a_reward_paid_everywhere_changes_no_gap(objective):
    for seed in range(4):
        # Eighths, so that the sums are exact, and some actions tie.
        rows = [(*row[:4], round(row[4] * 2) / 8) for row in random_task(seed, branching=1)[2]]
        raised = [(*row[:4], row[4] + 2.0**30) for row in rows]
        low, high = (
            solved(sparse(*each, **{"horizon": None} | objective)) for each in (rows, raised)
        )
        assert_allclose(high.gaps, low.gaps, atol=2e-5)
        assert (high.gaps[low.gaps == 0] == 0).all()


def test_gains_that_differ_little_for_their_size_are_refused():
    with pytest.raises(SpecError, match=r"1000000000\.5 from state 1, and 1000000000 from state 0"):
        qreuse_core.solve(continuing((0, 0, 0, 1, 1e9), (1, 0, 1, 1, 1e9 + 0.5)))


def test_policies_are_not_called_alike_because_random_play_ends_well():
    # Random play ends in state 0 and earns 0, but a policy can stay where each step costs 1.
    rows = (0, 0, 0, 1, 0), (0, 1, 0, 1, 0), (1, 0, 0, 1, -1), (1, 1, 1, 1, -1)
    assert not any(ALL_ALIKE in note for note in qreuse_core.solve(continuing(*rows)).notes)
    assert any(ALL_ALIKE in note for note in qreuse_core.solve(continuing(*rows, start=0)).notes)


def test_a_goal_is_never_too_far_for_a_task_that_goes_on():
    far = {"kind": "chain", "states": 200, "discount": 0.99}
    assert not any(ALL_ALIKE in note for note in qreuse_core.solve(far).notes)


def test_large_values_of_a_single_action():
    answer = qreuse_core.solve(continuing((0, 0, 0, 1, 1), discount=0.999999))
    assert answer.v == pytest.approx([1 / (1 - 0.999999)], rel=1e-14)


TRAP = {"kind": "gridworld", "layout": ["S.X", "..G"], "continuing": True}


@pytest.mark.parametrize(
    ("mdp", "learner", "pointer"),
    [
        (TRAP, {}, "/mdp/continuing"),
        ({"kind": "sequence", "tasks": [TRAP, TRAP]}, {}, "/mdp/tasks/0/continuing"),
        (
            TRAP | {"layout": ["S..", "..G"]},
            {"reuse": {"source": {"kind": "optimal", "mdp": TRAP}}},
            "/algorithms/0/reuse/source/mdp/continuing",
        ),
    ],
)
def test_a_gain_that_depends_on_the_state_is_refused_in_planning(mdp, learner, pointer):
    spec = ExperimentSpec.model_validate(experiment(mdp, {"kind": "q_learning"} | learner))
    with pytest.raises(SpecError, match="depends on the state") as refusal:
        plan(spec)
    assert refusal.value.faults[0].pointer == pointer


def test_an_assessment_refuses_it_too():
    with pytest.raises(SpecError, match=r"^/mdp/continuing: the best average"):
        qreuse_core.assess(TRAP, np.zeros((6, 4)), episodes=10)


def test_the_graph_clears_only_tasks_with_one_gain():
    cleared = 0
    for seed in range(40):
        mdp = HARD_SHAPES["garnet"](4) | {"branching": 1, "continuing": True, "seed": seed}
        if ContinuingTask(build(parsed_mdp(mdp))).has_one_end():
            cleared += solved(mdp).gain > 0
    assert 10 < cleared < 40
