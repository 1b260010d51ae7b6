"""A label is text until it meets the task, and what is saved for a table has its form."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from qreuse_core import SpecError, assess, evaluate, run, solve
from qreuse_core.files.tables import load_table, read_table
from qreuse_core.mdps.building import outline_of
from qreuse_core.specs.reuse import Reuse
from qreuse_core.transfer.labels import columns_of, with_actions
from qreuse_core.transfer.written import on_task
from tests.core.helpers import grid, parsed_mdp, sparse

AWKWARD = [
    "comment",
    "Total",
    "all",
    "s",
    "a",
    "x",
    "y",
    "state",
    "action",
    "value",
    "step",
    "kind",
]
AWKWARD += [
    "q",
    "0",
    "1",
    "2",
    "1.0",
    "-1",
    "1,5",
    "#2",
    "# 2",
    "#",
    "nan",
    "None",
    "---",
    "=a",
    "'=a",
]
AWKWARD += [
    "(0, 1)",
    "('a', 0)",
    " a",
    "a ",
    "A",
    "a;b",
    "1 2 3",
    '"',
    "a\nb",
    "\r",
    "(end)",
    "table",
]
NAMES = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=4
)
AXIS = st.none() | st.lists(NAMES, min_size=1, max_size=4, unique=True)
ROWS = "state,action,next_state,probability,reward\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(AXIS, AXIS, st.sampled_from(["reward", "cost"]), st.booleans(), st.integers(0, 99))
def test_whatever_the_names_all_that_we_write_reads_back(states, actions, paid, has_steps, seed):
    shape = len(states or "ab"), len(actions or "abc")
    amounts = np.random.default_rng(seed).permutation(np.prod(shape)).reshape(shape)
    rows = [
        {
            "state": s,
            "action": a,
            "next_state": (s + 1) % shape[0],
            "probability": 1,
            paid: amounts[s, a],
        }
        for s, a in np.ndindex(shape)
        if (s, a) != (1, 1)
    ]
    mdp = {"kind": "sparse", "rows": rows, "state_names": states, "action_names": actions}
    mdp |= {"horizon": 2} if has_steps else {"discount": 0.5}
    solution, task = solve(mdp), outline_of(parsed_mdp(mdp))
    best = np.nan_to_num(task.sign * np.array(solution.q, dtype=float), nan=-1e15)
    for suffix in "csv", "json", "npy", "pkl":
        solution.save_table(f"q.{suffix}")
        reuse = Reuse(source=read_table(Path(f"q.{suffix}").read_bytes(), pickles=True))
        found = np.nan_to_num(on_task(reuse.source, reuse, task), nan=-1e15)
        assert_array_equal(found, best.reshape(found.shape), suffix)
        solution.save_policy(f"policy.{suffix}")
        assert evaluate(mdp, f"policy.{suffix}").regret == 0, suffix


def saved_for(mdp, file, what="table", **source):
    """What comes back for a frozen table, in which unknown cells are 7."""
    reuse = {"source": {"kind": "table", "file": file, **source}, "freeze": True}
    learner = {"kind": "q_learning", "reuse": reuse | {"rule": {"kind": "fill", "value": 7}}}
    results = run({"mdp": mdp, "algorithms": [learner], "episodes": 1, "seeds": 1, "keep_q": True})
    getattr(results, f"save_{what}")(back := Path(f"back{Path(file).suffix}"), arm=0)
    return back


CELLS, MOVES = [("a", 0), ("a", 1), ("gone", 9)], [(0, 1), (1, 0)]
TASK = sparse(*((str(s), str(a), str(s), 1, 1) for s in CELLS[1::-1] for a in MOVES[::-1]))
NESTED = {s: {a: 0.5 + 2 * i + j for j, a in enumerate(MOVES)} for i, s in enumerate(CELLS)}
PAIRS = {(s, a): value for s, row in NESTED.items() for a, value in row.items()}
FRAME = pd.DataFrame([row.values() for row in NESTED.values()], map(str, CELLS), map(str, MOVES))
DICTS = {
    "by state": {s: list(row.values()) for s, row in NESTED.items()},
    "of arrays": {s: np.array(list(row.values())) for s, row in NESTED.items()},
    "nested": NESTED,
    "by pair": PAIRS,
    "by a flat tuple": {(*s, a): value for (s, a), value in PAIRS.items()},
}
LONG = FRAME.stack().rename_axis(["obs", "action"]).rename("Q")
TEXTS = {
    "wide.csv": FRAME.rename_axis("place").to_csv(),
    "european.csv": FRAME.to_csv(sep=";", decimal=","),
    "totals.csv": FRAME.assign(Total=FRAME.sum(axis=1)).to_csv(),
    "long.csv": LONG.to_csv(),
    "numbered.csv": FRAME.reset_index(names="state").to_csv(),
    "numbered long.csv": LONG.reset_index().to_csv(),
    "numbered from 1.csv": LONG.reset_index().rename(lambda n: n + 1).to_csv(index_label="X"),
    "nested.json": json.dumps(FRAME.to_dict("index")),
    "pairs.json": json.dumps({str(pair): value for pair, value in PAIRS.items()}),
}


@pytest.mark.parametrize("form", DICTS)
@pytest.mark.parametrize("file", ["q.pkl", "q.npy"])
def test_a_dict_comes_back_with_its_own_keys(form, file):
    Path("q.pkl").write_bytes(pickle.dumps(DICTS[form]))
    np.save("q.npy", DICTS[form])
    back = np.load(saved_for(TASK, file), allow_pickle=True)
    assert repr(back.item() if file == "q.npy" else back) == repr(DICTS[form])


@pytest.mark.parametrize("file", TEXTS)
def test_text_comes_back_as_it_was_written(file):
    Path(file).write_text(TEXTS[file])
    assert saved_for(TASK, file).read_text() == TEXTS[file]


def test_a_policy_for_a_dict_has_its_keys_and_reads_back():
    Path("q.pkl").write_bytes(pickle.dumps({(0, 0): [0, 0, 1.0, 0], (0, 1): [0, 0, 1.0, 0]}))
    back = saved_for(task := grid("S.G"), "q.pkl", "policy")
    assert pickle.loads(back.read_bytes()) == {(0, 0): 2, (0, 1): 2, (0, 2): 0}
    assert evaluate(task | {"horizon": 2}, back).regret == 0


def test_a_table_without_steps_gets_none_from_its_learner():
    task = grid("S.G", horizon=4, terminal_goal=True)
    assess(task, np.ones((3, 4)), episodes=5, seeds=2, tuning_seeds=1, learner="ucb_h").save_table(
        "q.npy", 4
    )
    assert np.load("q.npy").shape == (3, 4)
    assert evaluate(task, "q.npy").regret == 0


def test_a_wide_table_of_costs_stays_wide_and_ids_from_one_stay_so():
    rows = [
        {"state": s, "action": a, "next_state": 0, "probability": 1, "cost": 1}
        for s, a in np.ndindex(3, 2)
    ]
    mdp = {"kind": "sparse", "rows": rows, "horizon": 2}
    Path("q.csv").write_text(",1,2\n3,0.5,0.25\n1,1.5,2.5\n")
    assert (
        saved_for(mdp, "q.csv", first_id=1).read_text()
        == ",1,2\n3,0.5,0.25\n1,1.5,2.5\n2,7.0,7.0\n"
    )
    Path("q.csv").write_text("0.5,0.25\n" * 3)
    assert (
        saved_for(mdp, "q.csv", "policy", first_id=1).read_text() == "state,action\n1,2\n2,2\n3,2\n"
    )


def test_new_states_are_spelled_like_the_others():
    Path("q.json").write_text('{"0,0": [1, 2, 3, 4]}')
    assert list(json.loads(saved_for(grid("S.G"), "q.json").read_text())) == ["0,0", "0,1", "0,2"]


def test_an_array_of_any_rank_is_looked_up_by_state_and_keeps_its_other_cells():
    states = [(2, 0, 1), (0, 1, 0)]
    log = {"kind": "logged", "horizon": 1, "start": "(2, 0, 1)"}
    log["rows"] = [
        {"state": str(s), "action": a, "reward": a, "next_state": str(s)}
        for s in states
        for a in (0, 1)
    ]
    q = np.random.default_rng(0).random((3, 2, 2, 2))
    q[2, 0, 1] = 0, 1
    np.save("q.npy", q)
    assert evaluate(log, q).value == 1
    assert_array_equal(np.load(saved_for(log, "q.npy")), q)
    assert evaluate(log, saved_for(log, "q.npy", "policy")).value == 1
    with pytest.raises(SpecError, match="an axis for each part"):
        evaluate(log, q.reshape(-1, 2))


def test_a_logs_order_must_be_given_and_what_it_lacks_stays_as_it_was():
    Path("log.csv").write_text("state,action,next_state,cost\n0,run,0,4\n0,mend,0,1\n2,run,0,2\n")
    np.save("q.npy", q := np.array([[1.0, 4, 0], [5, 6, 0], [-3, 2, 0]]))
    with pytest.raises(SpecError, match="`action_names`"):
        evaluate("log.csv", q, horizon=1)
    names = ["mend", "run", "sell"]
    assert evaluate("log.csv", q, horizon=1, start=0, action_names=names).value == 1
    log = {"kind": "logged", "file": "log.csv", "horizon": 1}
    assert_array_equal(np.load(saved_for(log, "q.npy", action_names=names)), q)


@pytest.mark.parametrize("values", ["0.5,0.1,0.2,0.3", "5,1,2,3"])
def test_the_task_says_whether_s_is_an_action(values):
    Path("task.csv").write_text(ROWS + "".join(f"0,{a},0,1,{int(a == 's')}\n" for a in "news"))
    Path("q.csv").write_text(f"s,n,e,w\n{values}\n")
    assert evaluate("task.csv", "q.csv", horizon=1).value == 1


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("parts", [["stock"], ["stock", "weather"]])
def test_the_task_says_which_columns_hold_the_states(parts, numbered):
    states = [(2, 0), (0, 1), (1, 1)] if parts[1:] else [2, 0, 1]
    rows = [
        (str(s), a, str(s), 1, n) for s in sorted(states) for n, a in enumerate(["wait", "buy"])
    ]
    frame = pd.DataFrame(states, columns=parts).assign(wait=[0.5, 2, 2], buy=[1.5, 0, 0])
    frame.to_csv("q.csv", index=numbered)
    task = sparse(*rows, horizon=1)
    assert evaluate(task, "q.csv", start=str(states[0])).value == 1
    assert evaluate(task, frame, start=str(states[1])).value == 0
    back = pd.read_csv(saved_for(task, "q.csv"))
    pd.testing.assert_frame_equal(back, pd.read_csv("q.csv"), check_dtype=False)
    assert back.stock.dtype == np.int64


@pytest.mark.parametrize("numbered", [False, True])
def test_states_behind_the_actions_are_refused_and_not_matched_by_position(numbered):
    frame = pd.DataFrame({"wait": [0.5, 2], "buy": [1.5, 0], "stock": [1, 0]})
    frame.to_csv("q.csv", index=numbered)
    task = sparse(*((s, a, s, 1, n) for s in (0, 1) for n, a in enumerate(["wait", "buy"])))
    with pytest.raises(SpecError, match="'stock'"):
        evaluate(task, "q.csv", start=0)
    # Beside labels, such a column is only something that the task lacks.
    frame.rename_axis("state").to_csv("q.csv")
    assert evaluate(task, "q.csv", start=0).regret == 0


def test_a_misspelt_action_is_not_taken_for_the_states():
    Path("q.csv").write_text("wiat,buy\n1,0.5\n0,0.5\n")
    task = sparse(*((s, a, s, 1, 1) for s in (0, 1) for a in ("wait", "buy")))
    with pytest.raises(SpecError, match="did you mean 'wait'"):
        evaluate(task, "q.csv", start=0)


def test_an_action_that_the_task_lacks_is_not_taken_for_the_states():
    Path("q.csv").write_text("sell,wait,buy\n0,1,2\n0,2,1\n")
    rows = [(s, a, s, 1, n) for s in (0, 1) for n, a in enumerate(["wait", "buy"])]
    assert evaluate(sparse(*rows, horizon=1), "q.csv", start=0).value == 1


def test_a_state_may_begin_like_a_comment():
    Path("task.csv").write_text(ROWS + "ok,go,# 2,1,0\n# 2,go,# 2,1,4\n# ok,go,ok,1,9\n# the end\n")
    solution = solve("task.csv", horizon=2, start="ok")
    assert (solution.state_names, solution.start_value) == (["ok", "# 2"], 4)


def test_a_policy_may_have_probabilities():
    Path("policy.csv").write_text("state,action,probability\nworn,run,0.9\nworn,mend,0.1\n")
    Path("policy.json").write_text(json.dumps(read_table(Path("policy.csv").read_bytes())))
    mdp = sparse(("worn", "mend", "worn", 1, 10), ("worn", "run", "worn", 1, 1), horizon=1)
    assert (
        evaluate(mdp, "policy.csv").value
        == evaluate(mdp, "policy.json").value
        == pytest.approx(1.9)
    )


def test_a_table_needs_no_task_to_be_looked_up_and_to_grow():
    frame = pd.DataFrame([[1.0, 2]], pd.MultiIndex.from_tuples([(3, True)]), [10, 20])
    assert load_table(frame).row(np.array([3, 1])).tolist() == [1, 2]
    assert columns_of(load_table(frame), with_actions([20, 30, 10])).tolist() == [1, -1, 0]
    table = load_table({"a": [1.0, 2.0]})
    assert table.row("A") is None
    table.updated({"a": [np.nan, 5], "b": [3, 4]}).save("q.json")
    assert json.loads(Path("q.json").read_text()) == {"a": [1, 5], "b": [3, 4]}
    flat = load_table(np.arange(12.0).reshape(6, 2))
    assert flat.flattening([2, 3]).row((1, 0)).tolist() == [6, 7]
    assert flat.flattening([2, 2]).row((1, 0)) is None
