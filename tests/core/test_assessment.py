"""Assessing and evaluating a table, and taking the result home."""

import json

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qreuse_core import SpecError, assess, evaluate, load, solve
from qreuse_core.library.verifying import verify
from tests.core.helpers import grid, sparse
from tests.core.tasks import random_task

ROOM = grid("S..#", ".#..", "...G", horizon=12, terminal_goal=True, slip=0.1)
MOVES = ["left", "down", "right", "up"]
QUICK = {"episodes": 150, "seeds": 20, "tuning_seeds": 10}
GIVEN = QUICK | {"alpha": 0.2, "epsilon": 0.1}
CONFIRMED = {"costs": False, "action_names": MOVES, "set": {"source.state_order": "index"}}


def best_table(mdp):
    return np.array(solve(mdp | {"discount": 0.95, "continuing": True}).q)[:-1]


@pytest.fixture(scope="module")
def helped():
    return assess(ROOM, best_table(ROOM), **QUICK)


MISREAD = {
    "costs": (lambda q: -q, "`costs: true`", {"costs": True}),
    "actions": (
        lambda q: q[:, [3, 1, 0, 2]],
        '`action_names: ["up", "down", "left", "right"]`',
        {"action_names": ["up", "down", "left", "right"]},
    ),
    "columns first": (
        lambda q: q.reshape(3, 4, 4).swapaxes(0, 1).reshape(12, 4),
        "`state_order: transposed`",
        {"set": {"source.state_order": "transposed"}},
    ),
}


@pytest.mark.parametrize("how", MISREAD)
def test_a_far_better_reading_is_asked_about_and_the_table_comes_back_in_it(how, tmp_path):
    rewrite, option, answer = MISREAD[how]
    table = rewrite(best_table(ROOM))
    with pytest.raises(SpecError) as refusal:
        assess(ROOM, table, **GIVEN)
    assert f"If that is how it is meant, give {option} (" in str(refusal.value)
    assess(ROOM, table, **GIVEN, **answer).save_table(tmp_path / "frozen.npy", arm=3)
    assert_array_equal(np.load(tmp_path / "frozen.npy"), table)
    assert assess(ROOM, table, **GIVEN, **CONFIRMED).advice().way("freeze").final_return.mean < 0.5


def test_named_states_are_tried_in_their_natural_order():
    rows = [("s0", "a", "s2", 1, 0), ("s0", "b", "s1", 1, 0), ("s2", "a", "s2", 1, 1)]
    rows += [("s2", "b", "s0", 1, 0), ("s1", "a", "s1", 1, 0), ("s1", "b", "s0", 1, 0)]
    with pytest.raises(SpecError, match="`state_order: natural`") as raised:
        assess(sparse(*rows, horizon=6), [[2, 1], [0, 1], [3, 1]], **GIVEN)
    # Sorted as text, these names come in the same order.
    assert "sorted" not in str(raised.value)


def test_a_listed_task_that_ends_needs_its_start():
    mdp = sparse((0, 0, 1, 1, 1, True), (0, 1, 0, 1, 0))
    with pytest.raises(SpecError, match=r"^/mdp/start: "):
        assess(mdp, [[1, 0], [0, 0]], **GIVEN)
    assert assess(mdp, [[1, 0], [0, 0]], start=0, **GIVEN).summary().arms[0].start_value == 1


def test_holes_that_loop_on_themselves_are_ends_too():
    mdp = sparse((0, 0, 1, 1, 1), (0, 1, 0, 1, 0), (1, 0, 1, 1, 0), (1, 1, 1, 1, 0))
    with pytest.raises(SpecError, match=r"^/mdp/start: "):
        assess(mdp, [[1, 0], [0, 0]], **GIVEN)


def lake_and_table(trained_at, used_at):
    old, new = (
        {"kind": "gymnasium", "id": "FrozenLake-v1", "options": {"success_rate": rate}}
        for rate in (trained_at, used_at)
    )
    return new, best_table(old)


def test_another_order_is_questioned_though_no_order_does_well():
    lake, table = lake_and_table(0.9, 1 / 3)
    with pytest.raises(SpecError, match='`action_names: \\["up", "down", "left", "right"\\]`'):
        evaluate(lake, table[:, [3, 1, 0, 2]])


def test_a_table_in_the_right_order_is_told_how_it_was_read(helped):
    found = evaluate(*lake_and_table(1 / 3, 1))
    assert "left, down, right, up" in found.assumed_order
    assert helped.advice().assumed_order == found.assumed_order
    assert found.assumed_order in repr(helped).splitlines()[0]
    assert evaluate(*lake_and_table(1 / 3, 1), **CONFIRMED).assumed_order is None


def test_a_table_by_cell_comes_back_by_cell(tmp_path):
    table = best_table(ROOM).reshape(3, 4, 4)
    assess(ROOM, table, **GIVEN).save_table(tmp_path / "q.npy", arm=3)
    assert_array_equal(np.load(tmp_path / "q.npy"), table)


@pytest.mark.parametrize("suffix", ["npy", "csv", "json"])
def test_what_is_saved_reads_back_as_the_median_runs_policy(helped, suffix, tmp_path):
    losses = sorted(run.policy_regret for run in helped._study.runs(1).records)
    for save in helped.save_table, helped.save_policy:
        save(tmp_path / f"saved.{suffix}", arm=1)
        assert evaluate(ROOM, tmp_path / f"saved.{suffix}").regret == pytest.approx(losses[9])


@pytest.mark.parametrize("suffix", ["npy", "csv", "json"])
@pytest.mark.parametrize("objective", [{"horizon": 4}, {"discount": 0.9}])
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_saved_solution_has_no_regret(seed, named, objective, suffix, tmp_path):
    names = (["=a", "b, c", "d", "e", "f"], ["x", "y", "z"]) if named else ()
    mdp = {"kind": "sparse", "rows": random_task(seed).rows(*names)} | objective
    solution = solve(mdp)
    for save in solution.save_table, solution.save_policy:
        save(tmp_path / f"best.{suffix}")
        found = evaluate(mdp, tmp_path / f"best.{suffix}")
        assert (found.regret, found.value) == (0, pytest.approx(solution.start_value))


def test_a_saved_table_earns_in_gymnasium_what_evaluate_says(tmp_path):
    lake, file = {"kind": "gymnasium", "id": "FrozenLake-v1"}, tmp_path / "q.npy"
    dry = best_table(lake | {"options": {"success_rate": 0.9}})
    assess(lake, dry, **GIVEN | {"episodes": 1500}, **CONFIRMED).save_table(file)
    q, environment, wins = np.load(file), gymnasium.make("FrozenLake-v1"), 0
    assert q.shape == dry.shape
    environment.reset(seed=0)
    for _ in range(1000):
        (state, _), ended, cut = environment.reset(), False, False
        while not (ended or cut):
            state, reward, ended, cut, _ = environment.step(int(q[state].argmax()))
        wins += reward
    assert wins / 1000 == pytest.approx(evaluate(lake, file).value, abs=0.05)
    assert wins > 200


def test_an_evaluation_names_the_costliest_mistake():
    policy = {"kind": "policy", "actions": ["right", "left", "right"]}
    found = evaluate(grid("S.G", horizon=4, terminal_goal=True), policy)
    assert (found.value, found.optimal_value, found.regret) == (0, 1, 1)
    [mistake] = found.mistakes
    assert (mistake.state, mistake.action, mistake.best_action) == (1, "left", "right")


def test_a_policy_that_takes_an_unavailable_action_is_refused():
    with pytest.raises(SpecError, match="action 0 in state 0, where it is unavailable"):
        evaluate(sparse((0, 1, 0, 1, 1)), {"kind": "policy", "actions": [0]})


def test_a_bundle_keeps_the_median_runs_tables(helped, tmp_path):
    helped.save(tmp_path / "bundle.zip")
    again = load(tmp_path / "bundle.zip")
    assert again.q(1).shape == (1, 12, 4)
    assert json.loads(again.map_values(1).model_dump_json()) == helped.map_values(1).model_dump()
    assert verify(tmp_path / "bundle.zip").startswith("Verified")
