"""An assessment's six ways, its score and its rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.studies import loop, pairs
from benchmarks.studies.advice import spec_of
from qreuse_core import SpecError, assess, evaluate, solve
from qreuse_core.analysis.advice import ROLES, Trial, advise
from qreuse_core.analysis.wording import rate
from tests.core.helpers import CHAIN, UCB_H, grid, hedge, run, sparse

RATES = {"alpha": loop.ALPHA, "gamma": loop.GAMMA, "epsilon": loop.EPSILON}
QUICK = RATES | {"episodes": 30, "seeds": 8, "tuning_seeds": 2}
ROOM = grid("S..#", ".#..", "...G", horizon=12, terminal_goal=True)
NOISE = np.tile([1.0, -1.0], 5)


def advised(costs=False, **scores):
    """Every other way scores 0, and the plan 100."""
    sign, given = -1 if costs else 1, dict.fromkeys(ROLES, 0) | {"plan": 100} | scores
    trials = {role: Trial(*[sign * (each + np.zeros(10))] * 2) for role, each in given.items()}
    return advise(trials, 10, 10, 0.95, costs=costs)


@pytest.mark.parametrize("costs", [False, True])
@pytest.mark.parametrize(
    ("scores", "recommended", "may_be_better"),
    [
        ({}, "scratch", None),
        ({"freeze": 4}, "scratch", None),
        ({"freeze": 6}, "freeze", None),
        ({"control": 90, "adjust": 90.4}, "control", None),
        ({"control": 90, "adjust": 90.6}, "adjust", None),
        ({"keep": 99, "adjust": 99, "freeze": 99}, "keep", None),
        ({"control": 50, "adjust": 60 + 30 * NOISE}, "control", "adjust"),
    ],
)
def test_the_first_way_that_the_leader_does_not_clearly_beat(
    scores, recommended, may_be_better, costs
):
    advice = advised(costs, **scores)
    assert (advice.recommended, advice.may_be_better) == (recommended, may_be_better)
    assert advice.table_helps == (recommended not in ("scratch", "control"))
    assert advice.best_table == "plan"


def test_the_best_table_need_not_be_the_planned_one():
    assert advised(keep=101).best_table == "keep"


@pytest.mark.parametrize("role", ["scratch", "control", "keep", "adjust", "freeze"])
def test_the_longest_conclusion_has_80_words_and_a_far_end_comes_first(role):
    schedule = {"start": 1, "end": 0.05, "decay": 0.99, "episodes": None}
    scores = dict.fromkeys(ROLES, np.zeros(10)) | {role: np.full(10, 50.0)}
    trials = {r: Trial(s, s, {"epsilon": schedule, "level": 1.5}) for r, s in scores.items()}
    trials["freeze" if role != "freeze" else "plan"] = Trial(*[60 + 50 * NOISE] * 2)
    trials["plan"] = Trial(*[np.full(10, 100.0)] * 2)
    conclusion = advise(trials, 10, 10, 0.95, optimal_return=200).conclusion
    assert conclusion.startswith("After 10 episodes, the advised")
    assert len(conclusion.split()) <= 80


def test_a_schedule_is_put_in_words():
    assert rate({"start": 1, "end": 0.05, "decay": 0.99}) == "from 1 to 0.05, ×0.99 an episode"
    assert rate({"start": 1, "end": 0, "episodes": 500}) == "from 1 to 0 over 500 episodes"


@pytest.fixture(scope="module")
def shortcut():
    before, after = (
        pairs.maze("", layout, -0.02) for layout in ("S..... #####. G.....", "S..... #.###. G.....")
    )
    table = np.array(pairs.trained(before, 1500))
    results = assess(spec_of(after), table, episodes=after.episodes, seeds=40, **RATES)
    return after, table, results


@pytest.mark.parametrize("arm", range(6))
def test_a_plain_loop_earns_each_ways_score_from_its_saved_start(shortcut, arm, tmp_path):
    task, _, results = shortcut
    way = results.advice().ways[arm]
    results.save_start(tmp_path / "start.npy", arm)
    start = np.load(tmp_path / "start.npy").tolist()
    alpha = 0 if way.role in ("freeze", "plan") else way.alpha
    scores = [loop.score(task, start, seed, alpha, way.epsilon) for seed in range(12)]
    margin = np.std(scores) + 2 * (way.score.ci_high - way.score.mean) + 1e-9
    assert np.mean(scores) == pytest.approx(way.score.mean, abs=margin)


def test_the_starts_are_what_the_ways_say_and_the_saved_table_is_the_best(shortcut, tmp_path):
    task, table, results = shortcut
    advice, starts = results.advice(), []
    for arm in range(6):
        results.save_start(tmp_path / "start.npy", arm)
        starts.append(np.load(tmp_path / "start.npy"))
    _, _, adjust, _, plan, control = advice.ways
    adjusted = adjust.level + adjust.weight * (table - table.max(axis=1).mean())
    planned = solve(spec_of(task) | {"discount": loop.GAMMA, "continuing": True}).q[:-1]
    assert_allclose(starts, [0 * table, table, adjusted, table, planned, 0 * table + control.level])
    assert advice.recommended in ("control", "adjust")
    assert results.comparison().recommended_arms == advice.recommended_arms
    results.save_table(tmp_path / "best.npy")
    assert evaluate(spec_of(task), tmp_path / "best.npy").value == plan.final_return.mean
    assert plan.final_return.mean == pytest.approx(1 - 3 * 0.02)


def test_what_is_given_holds_for_every_way_and_the_rest_is_tuned():
    results = assess(ROOM, np.zeros((12, 4)), episodes=20, seeds=2, tuning_seeds=1, alpha=0.3)
    assert {way.alpha for way in results.advice().ways} == {0.3}
    tuned = [arm.tuning and sorted(arm.tuning.chosen) for arm in results.summary().arms]
    adjusted = ["epsilon", "reuse.rule.level", "reuse.rule.weight"]
    assert tuned == [["epsilon"], ["epsilon"], adjusted, None, None, ["epsilon", "initial"]]


def test_a_plan_that_the_learners_discount_misleads_is_shown_beside_the_optimum():
    rows = (0, 0, 0, 1, 1), (0, 1, 1, 1, 0), (1, 0, 0, 1, 4), (1, 1, 0, 1, 4)
    mdp = sparse(*rows, horizon=10, start=0)
    advice = assess(mdp, np.zeros((2, 2)), **QUICK | {"gamma": 0.1}).advice()
    assert (advice.way("plan").final_return.mean, advice.optimal_return) == (10, 20)
    assert {way.gamma for way in advice.ways} == {0.1}


def test_the_score_weighs_learning_and_use():
    way = assess(ROOM, np.ones((12, 4)), afterwards=90, **QUICK).advice().way("keep")
    expected = (30 * way.learning_return.mean + 90 * way.final_return.mean) / 120
    assert way.score.mean == pytest.approx(expected)


def test_costs_give_the_mirror_of_rewards():
    rows = [(0, 0, 0, 1, -3), (0, 1, 1, 0.5, -1), (0, 1, 0, 0.5, -4), (1, 0, 1, 1, -1)]
    paying = sparse(*rows, horizon=5, start=0)
    costly = [
        {("cost" if k == "reward" else k): -v if k == "reward" else v for k, v in row.items()}
        for row in paying["rows"]
    ]
    table = np.array([[-2, -5], [-1, np.nan]])
    ours = assess(paying, table, costs=False, **QUICK).advice()
    theirs = assess(paying | {"rows": costly}, -table, costs=True, **QUICK).advice()
    assert (ours.recommended, ours.best_table) == (theirs.recommended, theirs.best_table)
    assert_allclose([w.score.mean for w in ours.ways], [-w.score.mean for w in theirs.ways])
    assert ours.way("adjust").level == pytest.approx(-theirs.way("adjust").level)


def test_ties_go_to_the_first_action_unless_they_are_random():
    corridor, zeros = grid("SG", horizon=1, terminal_goal=True), np.zeros((2, 4))
    for ties, value in (None, 0), ("random", 0.25):
        assert evaluate(corridor, zeros, ties=ties).value == value
        frozen = assess(corridor, zeros, ties=ties, **QUICK).advice().way("freeze")
        assert frozen.final_return.mean == value


def test_a_pair_that_a_dict_lacks_is_0_in_an_evaluation_as_in_an_assessment():
    mdp, table = sparse((0, 0, 0, 1, 1), (0, 1, 0, 1, 2), (1, 0, 0, 1, 0), horizon=1, start=0), {}
    table[0, 0], table[1, 0], table[1, 1] = -1.0, 0.0, 0.0
    frozen = assess(mdp, table, costs=False, **QUICK).advice().way("freeze")
    assert evaluate(mdp, table).value == frozen.final_return.mean == 2


def test_a_frozen_table_learns_not_even_the_cells_that_it_lacks(tmp_path):
    table = np.array([[np.nan, -1.0]])
    results = assess(sparse((0, 0, 0, 1, -9), (0, 1, 0, 1, 1), horizon=2), table, **QUICK)
    results.save_table(tmp_path / "q.npy", arm=3)
    assert_array_equal(np.load(tmp_path / "q.npy"), [[0, -1]])


@pytest.mark.parametrize(
    ("mdp", "first_row"),
    [
        # Every action that keeps the goal in reach is worth 1, but only one arrives.
        (grid("S.G", horizon=9, terminal_goal=True), [1, 1, 1, 1]),
        (sparse((0, 0, 0, 1, 1), (0, 1, 0, 1, 2), horizon=4), [7, 8]),
    ],
)
def test_without_a_discount_the_plan_is_finite_and_optimal(mdp, first_row, tmp_path):
    shape = np.shape(solve(mdp).q[0][: len(solve(mdp).start)])
    results = assess(mdp, np.zeros(shape), **QUICK | {"gamma": 1})
    results.save_start(tmp_path / "plan.npy", 4)
    assert_allclose(np.load(tmp_path / "plan.npy")[0], first_row, rtol=1e-5)
    assert results.advice().way("plan").final_return.mean == pytest.approx(solve(mdp).start_value)


@pytest.mark.parametrize("objective", [{"continuing": True}, {"discount": 0.9}])
def test_on_a_continuing_task_a_return_is_that_of_horizon_steps(objective):
    mdp = sparse((0, 0, 0, 1, 1), (0, 1, 0, 1, 2), horizon=7, continuing=True) | objective
    advice = assess(mdp, [[1, 0]], costs=False, **QUICK).advice()
    for role, earned in ("freeze", 7), ("plan", 14):
        way = advice.way(role)
        assert (way.learning_return.mean, way.final_return.mean) == pytest.approx((earned, earned))


def test_on_a_log_one_plan_is_judged_on_the_drawn_models():
    def rows(action, wins, losses):
        pair = {"state": 0, "action": action, "next_state": 0}
        return [pair | {"reward": 1, "count": wins}, pair | {"reward": 0, "count": losses}]

    log = {"kind": "logged", "horizon": 1, "rows": rows(0, 2, 2) + rows(1, 3, 2)}
    results = assess(log, [[1, 0]], costs=False, **QUICK | {"seeds": 200})
    plan = results.advice().way("plan").final_return
    # Planning on each drawn model would seem to earn its V*, about 0.67.
    assert plan.ci_low < 0.6 < plan.ci_high < results.summary().arms[4].start_value


def test_another_learner_adjusts_by_its_own_means_and_has_a_shuffled_control():
    few = {"episodes": 20, "seeds": 4, "tuning_seeds": 1}
    results = assess(ROOM, np.array(solve(ROOM).q), **few)
    assert {each.kind for each in results.spec.algorithms} == {"ucb_h"}
    assert set(results.summary().arms[2].tuning.chosen) == {
        "c",
        "reuse.rescale",
        "reuse.cap",
        "reuse.margin",
    }
    assert results.spec.algorithms[5].reuse.shuffle
    assert results.advice().way("plan").final_return.mean == solve(ROOM).start_value


def test_halving_runs_what_the_plan_priced_and_finds_the_best_score():
    learner = {"kind": "q_learning", "tune": {"epsilon": [n / 10 for n in range(9, 0, -1)]}}
    results = run(CHAIN, learner, afterwards=0, episodes=200, seeds=1, tuning_seeds=18)
    [arm] = results._study.each()
    assert sorted(len(each.records) for each in arm.candidates) == [2] * 4 + [6] * 2 + [18] * 3
    finalists = [each for each in arm.candidates if len(each.records) == 18]
    assert arm.candidates[arm.chosen] == max(
        finalists, key=lambda c: sum(r.score for r in c.records)
    )
    assert max(each.params["epsilon"] for each in finalists) <= 0.5


def test_halving_begins_with_one_seed_where_there_are_few():
    learner = {"kind": "q_learning", "tune": {"epsilon": [n / 10 for n in range(10)]}}
    results = run(CHAIN, learner, afterwards=0, episodes=20, seeds=1, tuning_seeds=9)
    [arm] = results._study.each()
    assert sorted(len(each.records) for each in arm.candidates) == [1] * 5 + [3] * 2 + [9] * 3


def test_only_an_assessment_has_advice_and_only_a_table_is_used_afterwards():
    with pytest.raises(ValueError, match="no assessment"):
        run(CHAIN, UCB_H).advice()
    with pytest.raises(SpecError, match="afterwards"):
        run(CHAIN, hedge(UCB_H, UCB_H), afterwards=5)
