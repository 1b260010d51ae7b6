"""Every learner against the plain Python reference, episode by episode."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qreuse_core
from qreuse_core.experiment import resolving
from qreuse_core.learners import posterior
from qreuse_core.registry import ALGORITHMS
from tests.core import plain_learners
from tests.core.agreement import assert_follows_reference
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    SLIPPERY_CHAIN,
    experiment,
    grid,
    name_of,
    parsed,
    planned,
    random_mdp,
    reusing,
    run,
    solved,
    sparse,
    tabular,
    written_out,
)

MDPS = {
    "stationary": random_mdp(1, (4, 5, 3)),
    "step_dependent": random_mdp(2, moves_vary=True, rewards_vary=True),
    "only_rewards_vary": random_mdp(3, rewards_vary=True),
    "only_moves_vary": random_mdp(4, moves_vary=True),
    "scaled_rewards": random_mdp(5, rewards_vary=True, rewards=(-10, 5)),
    # Long lists of successors are searched differently from short ones.
    "many_successors": random_mdp(6, (3, 19, 2), zeros=0),
    # Equally good actions, states out of reach, and states with nothing left to lose.
    "grid": written_out(grid("S.X", ".G#", horizon=3)),
    "one_step": random_mdp(7, (1, 2, 4)),
}
Q_LEARNERS = [
    each for each in EVERY_LEARNER if each["kind"] in ("ucb_h", "ucb_b", "epsilon_greedy")
]
LOWER = {"ceiling": "steps_left"}
TRAINED = {"kind": "trained", "algorithm": {"kind": "ucb_h", "c": 0.01}, "episodes": 12}
REUSES = {
    "frozen": {"unknown": [{"step": 1}, {"state": 0, "action": 1}], "freeze": True},
    "wiped": {"unknown": [{"action": 0}]},
    "visits": {"unknown": [{"state": 1}], "visits": 7, "margin": -0.3},
    "too high": {"unknown": [{"step": 0, "action": 0}], "visits": 1, "margin": 25},
    "capped": {"unknown": [{"state": 1}], "margin": 0.1, "cap": True},
    "trained": {"source": TRAINED, "visits": 3},
}


def test_these_tests_cover_every_learner():
    algorithms = parsed(experiment(CHAIN, *EVERY_LEARNER)).algorithms
    assert {each.kind for each in algorithms} | {"hedge", "q_learning", "optimistic_q"} == {
        kind.name for kind in ALGORITHMS if "." not in kind.name
    }


@pytest.mark.parametrize("tie_break", ["random", "first"])
@pytest.mark.parametrize("mdp", MDPS)
@pytest.mark.parametrize("algorithm", EVERY_LEARNER, ids=name_of)
def test_learner_follows_the_reference(algorithm, mdp, tie_break):
    assert_follows_reference(MDPS[mdp], algorithm | {"tie_break": tie_break})


@pytest.mark.parametrize("mdp", ["stationary", "scaled_rewards", "grid"])
@pytest.mark.parametrize("reuse", REUSES)
@pytest.mark.parametrize("learner", Q_LEARNERS, ids=name_of)
def test_reuse_follows_the_reference(learner, reuse, mdp):
    assert_follows_reference(MDPS[mdp], reusing(learner=learner, **REUSES[reuse]))


@pytest.mark.parametrize("algorithm", EVERY_LEARNER[:-3], ids=name_of)
def test_lower_ceiling_follows_the_reference(algorithm):
    assert_follows_reference(MDPS["scaled_rewards"], algorithm | LOWER)


@pytest.mark.parametrize("reuse", ["too high", "capped"])
@pytest.mark.parametrize("learner", Q_LEARNERS, ids=name_of)
def test_lower_ceiling_bounds_reused_values_and_updates(learner, reuse):
    algorithm = reusing(learner=learner | LOWER, **REUSES[reuse])
    expected = assert_follows_reference(MDPS["stationary"], algorithm)
    assert (expected.q.max(axis=(1, 2)) <= [4, 3, 2, 1]).all()


@pytest.mark.parametrize("mdp", ["stationary", "step_dependent", "many_successors"])
def test_bernsteins_bonus_follows_the_reference(mdp):
    # The core's variance is a difference of squares, whose root magnifies rounding.
    learner = {"kind": "ucbvi", "bonus": "bernstein", "c": 0.003}
    assert_follows_reference(MDPS[mdp], learner, tolerance=1e-7)


def test_a_broken_stick_gives_independent_gamma_variates():
    mdp = random_mdp(0, (1, 20, 1))
    psrl = plain_learners.Psrl({"prior": 0.02}, mdp, None, np.random.default_rng(0), "expected")
    assert psrl.prior < posterior._SPARSE_PRIOR
    drawn = np.array([psrl.prior_gammas(seen=1.0) for _ in range(10_000)])
    assert_allclose([drawn.mean(), drawn.var()], 0.02, rtol=0.12)
    assert drawn.sum(axis=1).var() == pytest.approx(20 * 0.02, rel=0.12)


def test_capped_cells_fall_but_never_rise():
    # A bonus this large would lift every cell that is visited.
    mdp, learner = MDPS["stationary"], {"kind": "ucb_h", "c": 1}
    free, capped = (reusing(learner=learner, cap=cap) for cap in (False, True))
    falling = reusing(learner=learner | {"c": 0}, cap=True, margin=0.5)
    results, best = run(tabular(mdp), free, capped, falling, keep_q=True), solved(tabular(mdp)).q
    assert (results.q(0) > best + 1).any()
    assert_array_equal(results.q(1), [best, best])
    assert (results.q(2) < best + 0.1).any()


@pytest.mark.parametrize("mdp", ["stationary", "step_dependent"])
@pytest.mark.parametrize("kind", ["ucbvi", "eqo", "rlsvi", "psrl"])
def test_planners_that_do_not_pool_follow_the_reference(kind, mdp):
    assert_follows_reference(MDPS[mdp], {"kind": kind, "pool_steps": False}, episodes=30)


@pytest.mark.parametrize(
    "algorithm",
    [
        {"kind": "ucb_h"},
        {"kind": "ucb_h", "c": 0},
        {"kind": "ucb_h", "p": 0.5},
        {"kind": "ucb_h", "iota": 0.7},
        {"kind": "ucb_h", "iota": 0},
        {"kind": "max_optimal", "p": 0.5, "cell": {"step": 2, "state": 1, "action": 1}},
        {"kind": "max_optimal", "iota": 0.7, "freeze": False},
        # Each branch of β's minimum alone; the shared settings cross from one to the other.
        {"kind": "ucb_b"},
        {"kind": "ucb_b", "c1": 0.001, "c2": 100, "p": 0.5},
        {"kind": "ucb_b", "c1": 100, "c2": 0.01, "iota": 0.7},
        {"kind": "epsilon_greedy"},
        {"kind": "epsilon_greedy", "epsilon": 0},
        {"kind": "epsilon_greedy", "epsilon": 1},
        {"kind": "ucbvi", "c": 0},
        {"kind": "ucbvi", "c": 0.05, "p": 0.5},
        {"kind": "psrl", "prior": 1},
        {"kind": "psrl", "prior": 2.5},
    ],
    ids=str,
)
def test_each_field_has_its_meaning(algorithm):
    assert_follows_reference(MDPS["step_dependent"], algorithm)


@pytest.mark.parametrize("algorithm", EVERY_LEARNER, ids=name_of)
def test_long_run_follows_the_reference(algorithm):
    # Many batches of policies to evaluate, then long stretches in which the policy stands still.
    expected = assert_follows_reference(written_out(SLIPPERY_CHAIN), algorithm, episodes=600)
    assert expected.exact.sum() > 0


@pytest.mark.parametrize("algorithm", EVERY_LEARNER, ids=name_of)
def test_learner_has_no_regret_without_a_choice(algorithm):
    only_one_action = tabular(random_mdp(0, (3, 2, 1)))
    assert not run(only_one_action, algorithm).regret(0).any()


@pytest.mark.parametrize("measure", ["exact", "sampled"])
@pytest.mark.parametrize("unit", [1, 1e6])
@pytest.mark.parametrize(("gap", "counts"), [(2e-16, False), (1e-12, True)])
def test_gap_too_small_to_tell_from_rounding_is_no_regret(gap, counts, unit, measure):
    mdp = sparse((0, 0, 0, 1, unit), (0, 1, 0, 1, unit * (1 - gap)), horizon=10)
    assert run(mdp, regret=measure).regret(0).any() == counts


@pytest.mark.parametrize("measure", ["exact", "sampled"])
def test_what_the_learner_calls_a_tie_is_no_regret(measure):
    # Far from the goal of this chain, the two actions differ by every size down to rounding.
    mdp = {"kind": "chain", "states": 40, "horizon": 40, "slip": 0.45}
    gaps = np.ptp(solved(mdp).q, axis=-1)
    assert ((gaps > 40e-12) & (gaps < 1e-9)).any()
    copies = (reusing(freeze=True) | {"tie_break": ties} for ties in ("random", "first"))
    results = run(mdp, *copies, episodes=200, seeds=10, regret=measure)
    assert not results.regret(0).any()
    assert not results.regret(1).any()
    assert results.comparison().comparisons[0].verdict == "inconclusive"


def test_a_wrong_estimate_of_a_learner_changes_no_run(monkeypatch):
    # PSRL redraws its whole policy each episode, so its log fills up within one long chunk.
    mdp = {"kind": "garnet", "states": 30, "actions": 4, "branching": 3, "horizon": 20}
    spec = experiment(mdp, {"kind": "psrl"}, episodes=1000, seeds=1)
    honest, asked = qreuse_core.run(spec), []
    monkeypatch.setattr(resolving, "episode_seconds", lambda *_: asked.append(True) or 1e-12)
    assert_array_equal(qreuse_core.run(spec).regret(0), honest.regret(0))
    assert asked


@pytest.mark.parametrize("kind", ["ucbvi", "psrl"])
def test_planners_pool_equal_steps_however_they_are_written(kind):
    mdp = written_out(SLIPPERY_CHAIN)
    by_step = tabular(mdp)
    once = by_step | {"transitions": by_step["transitions"][0], "rewards": by_step["rewards"][0]}
    spellings = [by_step, once, once | {"rewards": by_step["rewards"]}]
    expected = run(SLIPPERY_CHAIN, {"kind": kind}).regret(0)
    for spelling in spellings:
        assert_array_equal(run(spelling, {"kind": kind}).regret(0), expected)

    # The slightest difference between the steps ends the pooling, and learning slows.
    by_step["rewards"][0][0][0] += 1e-6
    pooled, apart = (run(each, {"kind": kind}, seeds=30).regret(0) for each in (once, by_step))
    assert apart.sum() > 1.5 * pooled.sum()


@pytest.mark.parametrize("prior", [1e-3, 1e-30, 5e-324])
def test_psrl_learns_with_a_prior_so_tiny_that_gamma_variates_underflow(prior):
    results = run(CHAIN, {"kind": "psrl", "prior": prior}, episodes=200, seeds=5, keep_q=True)
    assert ((results.q(0) >= 0) & (results.q(0) <= 3)).all()
    assert not results.regret(0)[:, -20:].any()


def test_psrl_with_a_tiny_prior_imagines_one_successor_chosen_uniformly():
    # Before any data, Q at the first of two steps is a uniform reward plus one state's value.
    q = run(
        CHAIN | {"horizon": 2}, {"kind": "psrl", "prior": 1e-30}, episodes=1, seeds=200, keep_q=True
    ).q(0)
    continuation, values = q[:, 0] - q[:, 1], q[:, 1].max(axis=-1)
    matches = np.isclose(continuation[..., None], values[:, None, None, :], rtol=0, atol=1e-12)
    assert (matches.sum(axis=-1) == 1).all()
    # 1,200 draws: the standard error of each share is 0.014.
    assert_allclose(matches.mean(axis=(0, 1, 2)), 1 / 3, atol=0.055)


def test_default_labels_are_readable_and_distinct():
    algorithms = [*EVERY_LEARNER, reusing(), reusing(freeze=True), *EVERY_LEARNER]
    algorithms.append({"kind": "psrl", "label": "UCB-H (2)"})
    plan = planned(experiment(CHAIN, *algorithms))
    labels = [each.arm.label for each in plan.arms]
    assert labels[:3] == ["UCB-H", "Max-Optimal", "Max-Optimal without A2"]
    assert labels[-1] == "UCB-H (2)"
    assert len(set(labels)) == len(algorithms)
