"""What every kind of MDP promises, and the generated kinds against their definitions."""

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.sparse import csr_array

from qreuse_core import mdp_from_arrays
from qreuse_core.mdps.building import build, outline_of
from qreuse_core.registry import MDPS as KINDS
from qreuse_core.specs.mdps import SingleMdp
from tests.core import plain_learners
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    SLIPPERY_CHAIN,
    grid,
    parsed_mdp,
    random_mdp,
    run,
    solved,
    sparse,
    tabular,
    written_out,
)

GARNET = {"kind": "garnet", "states": 12, "actions": 3, "branching": 4, "horizon": 3}
LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 8}
MDPS = {
    "chain": CHAIN,
    "slippery chain": SLIPPERY_CHAIN | {"actions": 3},
    "chain that always slips": CHAIN | {"slip": 1},
    "chain of one state": CHAIN | {"states": 1, "slip": 0.3},
    "river": {"kind": "river_swim", "horizon": 7},
    "shortest river": {"kind": "river_swim", "states": 2, "horizon": 2},
    "deep sea": {"kind": "deep_sea", "size": 5},
    "shallowest sea": {"kind": "deep_sea", "size": 1},
    **{f"sea of two, {seed}": {"kind": "deep_sea", "size": 2, "seed": seed} for seed in range(4)},
    "grid": grid("S.#", "X.G"),
    "slippery grid": grid("GGG", "GSG", "GGG", slip=0.1),
    "garnet": GARNET,
    "full garnet": GARNET | {"branching": 12},
    "tabular": tabular(random_mdp(0)),
    "tabular by step": tabular(random_mdp(0, moves_vary=True, rewards_vary=True, rewards=(-9, 4))),
    "sparse": sparse((0, 1, 3, 0.5, -4), (0, 1, 1, 0.5, 2, True), (1, 2, 0, 1, 7), (1, 0, 1, 1)),
    "logged": {
        "kind": "logged",
        "horizon": 3,
        "rows": [
            {"state": s, "action": a, "next_state": a, "reward": s} for s, a in np.ndindex(2, 2)
        ],
    },
    "packed": mdp_from_arrays(
        csr_array([[0.5, 0.5], [0, 0], [0, 1], [1, 0]]), [[1, 9], [-2, 0]], layout="SAS", horizon=3
    ).model_dump(),
    "lake": LAKE,
    "cliff": LAKE | {"id": "CliffWalking-v1", "options": {"is_slippery": True}},
    "grid that ends": grid("S.#", "X.G", slip=0.2, terminal_goal=True),
    "perturbed lake": {"kind": "perturbed", "mdp": LAKE, "transitions": 0.3, "rewards": 0.1},
    "perturbed sea": {
        "kind": "perturbed",
        "mdp": {"kind": "deep_sea", "size": 4},
        "transitions": 1,
    },
}
every_mdp = pytest.mark.parametrize("spec", MDPS.values(), ids=MDPS)


def test_these_tests_cover_every_kind():
    families = {kind.spec for kind in KINDS if issubclass(kind.spec, SingleMdp)}
    assert {type(parsed_mdp(spec)) for spec in MDPS.values()} == families


@every_mdp
def test_rows_and_start_are_distributions(spec):
    transitions, _, start = written_out(spec)
    available = solved(spec).mdp.available
    assert not transitions[:, ~available].any()
    for distributions in (transitions[:, available], start):
        assert distributions.min() >= 0
        assert_allclose(distributions.sum(axis=-1), 1, rtol=1e-14)


@every_mdp
def test_outline_tells_what_is_built(spec):
    outline, (transitions, rewards, start) = outline_of(parsed_mdp(spec)), written_out(spec)
    assert outline == build(parsed_mdp(spec)).outline
    assert outline.transitions_vary == (transitions != transitions[0]).any()
    assert outline.rewards_vary == (rewards != rewards[0]).any()
    # Limits and costs rest on this count. It may be generous where outcomes coincide.
    stored = np.count_nonzero(transitions if outline.transitions_vary else transitions[0])
    assert stored <= outline.nonzeros <= 4 * stored
    if outline.absorbing:
        assert (transitions[:, -1, :, -1] == 1).all()
        assert not rewards[:, -1].any()
        assert start[-1] == 0


@every_mdp
def test_learner_sees_rewards_scaled_into_the_unit_interval(spec):
    mdp = build(parsed_mdp(spec))
    units = plain_learners.Units(written_out(spec).rewards, mdp.outline.horizon)
    assert mdp.outline.scale == pytest.approx((units.low, units.span))
    scaled = (units.low, units.span) != (0, 1)
    assert any("scaled" in note for note in run(spec, episodes=1, seeds=1).notes) == scaled


@every_mdp
def test_solution_satisfies_the_bellman_equation(spec):
    transitions, rewards, _ = written_out(spec)
    rewards = np.where(transitions.any(axis=-1), rewards, -np.inf)
    assert_allclose(solved(spec).q, plain_learners.optimal_q(transitions, rewards), atol=1e-11)


# Dense tables cannot say that an episode ends.
ENDLESS = [name for name in MDPS if not outline_of(parsed_mdp(MDPS[name])).absorbing]


@pytest.mark.parametrize("name", ENDLESS)
def test_every_learner_runs_as_on_the_same_mdp_written_densely(name):
    spec = MDPS[name]
    by_kind = run(spec, *EVERY_LEARNER, episodes=15, seeds=1)
    dense = run(tabular(written_out(spec)), *EVERY_LEARNER, episodes=15, seeds=1)
    for arm in range(len(EVERY_LEARNER)):
        assert_allclose(by_kind.regret(arm), dense.regret(arm), rtol=0, atol=1e-9)


@every_mdp
def test_every_kind_takes_every_form_of_start(spec):
    outline = outline_of(parsed_mdp(spec))
    states, added = outline.states - outline.absorbing, [0] * outline.absorbing
    ramp = (np.arange(1, states + 1) / (states * (states + 1) / 2)).tolist()
    last = [0] * (states - 1) + [1]
    places = np.array([tile != "#" for tile in "".join(outline.tiles)] or [True] * states)
    places[2:3] &= spec["kind"] != "sparse"  # No row has its state 2.
    for start, expected in [
        ("uniform", list(places / places.sum())),
        (states - 1, last),
        (ramp, ramp),
    ]:
        assert_allclose(build(parsed_mdp(spec | {"start": start})).start, expected + added)


@pytest.mark.parametrize(("states", "horizon"), [(3, 3), (5, 4), (8, 3), (2, 9)])
def test_chain_pays_from_the_step_that_reaches_its_end(states, horizon):
    task = solved({"kind": "chain", "states": states, "horizon": horizon, "actions": 4})
    moves_to_first_pay = np.maximum(1, states - 1 - np.arange(states))
    assert_array_equal(task.v[0], np.maximum(0, horizon - moves_to_first_pay + 1))
    assert task.start_value == pytest.approx(task.v[0].mean())


def test_chain_slips_the_opposite_way():
    transitions, rewards, _ = written_out(CHAIN | {"slip": 0.2, "actions": 3})
    left = [[0.8, 0.2, 0], [0.8, 0, 0.2], [0, 0.8, 0.2]]
    right = [[0.2, 0.8, 0], [0.2, 0, 0.8], [0, 0.2, 0.8]]
    assert_allclose(transitions[0].swapaxes(0, 1), [left, right, left])
    assert_allclose(rewards[0], transitions[0, :, :, -1])


def test_river_swim():
    transitions, rewards, start = written_out({"kind": "river_swim", "states": 3, "horizon": 1})
    assert_allclose(transitions[0, :, 0], [[1, 0, 0], [1, 0, 0], [0, 1, 0]])
    assert_allclose(transitions[0, :, 1], [[0.4, 0.6, 0], [0.05, 0.6, 0.35], [0, 0.4, 0.6]])
    assert_array_equal(rewards[0], [[0.005, 0], [0, 0], [0, 1]])
    assert_array_equal(start, [1, 0, 0])


@pytest.mark.parametrize("size", [1, 2, 10, 70])
def test_deep_sea_pays_only_for_going_right_throughout(size):
    task = solved({"kind": "deep_sea", "size": size, "seed": size})
    assert task.q.shape == (size, size, 2)
    assert task.start_value == pytest.approx(0.99, abs=1e-12)
    # One wrong move on the diagonal, and the best that is left is to pay nothing more.
    diagonal = task.q[np.arange(size), np.arange(size)]
    assert_allclose(diagonal.min(axis=1), 0, atol=1e-12)


def test_deep_sea_hides_which_action_goes_right():
    def rightward(seed):
        transitions, rewards, _ = written_out({"kind": "deep_sea", "size": 8, "seed": seed})
        successors, columns = transitions.argmax(axis=-1), np.arange(8)
        assert (successors.max(axis=-1) == np.minimum(columns + 1, 7)).all()
        assert (successors.min(axis=-1) == np.maximum(columns - 1, 0)).all()
        right = successors.argmax(axis=-1)
        pay = (right[..., None] == [0, 1]) * ((columns == 7) - 0.01 / 8)[:, None]
        assert_allclose(rewards, pay)
        return right

    assert 0.25 < (rightward(0) != rightward(1)).mean() < 0.75


def test_gridworld_moves():
    transitions, rewards, start = written_out(grid("S#G", "XS."))
    # Left, down, right and up, from each of the six cells.
    arrivals = [[0, 3, 0, 0], [1] * 4, [2, 5, 2, 2], [3] * 4, [3, 4, 5, 4], [4, 5, 5, 2]]
    assert_array_equal(transitions[0], np.eye(6)[arrivals])
    assert_array_equal(rewards[0], np.equal(arrivals, 2))
    assert_array_equal(start, [0.5, 0, 0, 0, 0.5, 0])


def test_gridworld_spreads_slip_over_the_other_moves():
    transitions, rewards, _ = written_out(grid("...", ".SG", "...", slip=0.3))
    assert_allclose(transitions[0, 4, 1], [0, 0.1, 0, 0.1, 0, 0.1, 0, 0.7, 0])
    assert_allclose(rewards[0, 4], [0.1, 0.1, 0.7, 0.1])


def test_garnet_has_the_stated_distributions():
    transitions, rewards, _ = written_out(GARNET | {"actions": 100, "horizon": 1})
    possible = transitions[0].reshape(-1, 12) > 0
    assert (possible.sum(axis=1) == 4).all()
    assert stats.chisquare(possible.sum(axis=0)).pvalue > 0.001
    # One coordinate of a flat Dirichlet over four is Beta(1, 3).
    first = transitions[transitions > 0][::4]
    assert stats.kstest(first, stats.beta(1, 3).cdf).pvalue > 0.001
    assert stats.kstest(rewards.ravel(), "uniform").pvalue > 0.001


def test_garnet_depends_on_its_seed_and_not_its_horizon():
    first = written_out(GARNET).transitions[0]
    assert_array_equal(written_out(GARNET | {"horizon": 1}).transitions[0], first)
    assert not np.array_equal(written_out(GARNET | {"seed": 1}).transitions[0], first)


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        # From pymdptoolbox's finite-horizon solver.
        ({"kind": "river_swim", "horizon": 20}, 3.3972639591508393),
        (LAKE | {"horizon": 100}, 0.7441902878292697),
        (LAKE | {"id": "CliffWalking-v1", "horizon": 30}, -13),
        (LAKE | {"id": "Taxi-v4", "horizon": 30}, 7.93),
    ],
)
def test_start_value(spec, value):
    assert solved(spec).start_value == pytest.approx(value, abs=1e-10)


@pytest.mark.parametrize(
    ("name", "options", "horizon"),
    [
        ("FrozenLake-v1", {}, 30),
        ("FrozenLake-v1", {"is_slippery": False}, 8),
        ("FrozenLake-v1", {"desc": ["SFH", "SFG"]}, 6),
        ("FrozenLake8x8-v1", {"is_slippery": False}, 20),
        ("CliffWalking-v1", {}, 20),
        ("CliffWalking-v1", {"is_slippery": True}, 50),
        ("Taxi-v4", {}, 20),
        ("Taxi-v4", {"is_rainy": True}, 20),
    ],
    ids=str,
)
def test_gymnasium_agrees_with_stepping_the_environment(name, options, horizon):
    task = solved({"kind": "gymnasium", "id": name, "options": options, "horizon": horizon})
    policy, environment = task.q.argmax(axis=-1), gymnasium.make(name, **options).unwrapped
    environment.reset(seed=0)
    surprises = np.zeros(200)
    for episode in range(len(surprises)):
        state, _ = environment.reset()
        assert task.mdp.start[state] > 0
        surprises[episode] = -task.v[0, state]
        for step in range(horizon):
            state, reward, ended, _, _ = environment.step(int(policy[step, state]))
            surprises[episode] += reward
            if ended:
                break
    # Where the environment is deterministic this demands equality.
    assert abs(surprises.mean()) <= 4 * stats.sem(surprises) + 1e-12


def test_lake_one_cell_wide():
    options = {"desc": ["S", "F", "G"], "is_slippery": False}
    values = [solved(LAKE | {"options": options, "horizon": h}).start_value for h in (1, 2, 9)]
    assert values == [0, 1, 1]
