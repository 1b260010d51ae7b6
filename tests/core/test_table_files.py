"""Q tables as people save them."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from qreuse_core import SpecError
from qreuse_core.files.tables import read_table
from qreuse_core.mdps.building import outline_of
from qreuse_core.specs.reuse import Reuse
from qreuse_core.transfer.written import laid_out
from tests.core.helpers import CHAIN, grid, parsed_mdp

Q = np.array([[0.73, 0, -0.81], [0, 0, 0], [1, 1200.5, 1e-7], [0.25, 0.5, 2]])
FRAME = pd.DataFrame(Q)
PLAIN = FRAME.to_csv(header=False, index=False)


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def read(data, **options):
    source = read_table(data if isinstance(data, bytes) else data.encode(), **options)
    return {name: value for name, value in source.items() if name != "form"}


WAYS = {
    "np.save": lambda q: saved(np.save, q),
    "np.save by columns": lambda q: saved(np.save, np.asfortranarray(q)),
    "np.savez_compressed": lambda q: saved(np.savez_compressed, q=q),
    "savetxt": lambda q: saved(np.savetxt, q),
    "savetxt with commas": lambda q: saved(np.savetxt, q, delimiter=","),
    "to_csv": lambda q: pd.DataFrame(q).to_csv(),
    "to_csv without the index": lambda q: pd.DataFrame(q).to_csv(index=False),
    "lists": lambda q: json.dumps(q.tolist()),
    "dict": lambda q: json.dumps(dict(reversed(list(enumerate(q.tolist()))))),
    "dict of dicts": lambda q: json.dumps(pd.DataFrame(q).to_dict("index")),
    "dict by pair": lambda q: json.dumps({str(at): q[at] for at in np.ndindex(q.shape)}),
    "spreadsheet": lambda q: pd.DataFrame(q).to_csv(sep=";", decimal=",", float_format="%.17e"),
}
SPELLINGS = {name: save(Q) for name, save in WAYS.items()} | {
    "bare": PLAIN,
    "semicolons": "\ufeff" + PLAIN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs": PLAIN.replace(",", "\t"),
    "title": f"Q after 500 episodes\n\n{FRAME.to_csv()}",
    "comments": saved(np.savetxt, Q, header="My table", footer="end"),
    "margins": "".join(f",,{line},\n" for line in PLAIN.splitlines()),
    "named index": FRAME.rename_axis("state").to_csv(),
    "pandas twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "tabs and an index": FRAME.set_axis(list("012"), axis=1).rename_axis("state").to_csv(sep="\t"),
    "from 1": FRAME.set_axis([1, 2, 3, 4]).set_axis([1, 2, 3], axis=1).to_csv(),
    "by pair": FRAME.stack().rename_axis(["state", "action"]).to_csv(),
    "NumPy's pairs": json.dumps({str((np.int64(s), a)): Q[s, a] for s, a in np.ndindex(Q.shape)}),
    "under a key": json.dumps({"q_table": Q.tolist()}),
    "imported before": json.dumps({"kind": "table", "q": Q.tolist()}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_source(spelling):
    assert read(SPELLINGS[spelling]) == {"kind": "table", "q": Q.tolist()}


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.floats(-1e9, 1e9)),
    st.sampled_from(list(WAYS)),
)
def test_any_table_comes_back_to_the_bit(q, way):
    assert read(WAYS[way](q)) == {"kind": "table", "q": q.tolist()}


@given(
    st.sampled_from(list(SPELLINGS.values())),
    st.integers(0, 150),
    st.integers(0, 10),
    st.text(',;\t "#\n.-e019[]{}:(', max_size=5),
)
def test_a_damaged_file_gives_a_table_or_a_refusal(data, start, length, damage):
    data = data if isinstance(data, bytes) else data.encode()
    try:
        source = read(data[:start] + damage.encode() + data[start + length :])
    except SpecError:
        return
    assert np.array(source["q"], dtype=float).ndim in (2, 3)


def test_unknown_values_are_null():
    q = np.array([[np.nan, 1.5, 2], [3, 4, np.nan]])
    for way in WAYS.values():
        assert read(way(q))["q"] == [[None, 1.5, 2], [3, 4, None]]


def test_an_unknown_first_value_is_no_corner_of_a_header():
    assert read(",0.0,1.0\n0.5,2,3\n")["q"] == [[None, 0, 1], [0.5, 2, 3]]


def test_steps_are_kept():
    assert read(saved(np.save, np.ones((2, 1, 3), np.int8)))["q"] == [[[1, 1, 1]]] * 2


@pytest.mark.parametrize(
    "text",
    [
        "state,up,down\nlow,1,2\nhigh,3,4\n",
        "up,note,down,state\n1,a trap,2,low\n3,,4,high\n",
        '"up" "down"\n"low" 1 2\n"high" 3 4\n',
        "state,action,value\nlow,up,1\nlow,down,2\nhigh,down,4\nhigh,up,3\n",
        '{"low": {"up": 1, "down": 2}, "high": {"down": 4, "up": 3}}',
    ],
)
def test_names_are_kept(text):
    names = {"state_names": ["low", "high"], "action_names": ["up", "down"]}
    assert read(text) == {"kind": "table", "q": [[1, 2], [3, 4]], **names}


REFUSALS = {
    "empty": ("", "no row of numbers"),
    "pickle": (pickle.dumps({0: [1.0]}), "which a service never opens"),
    "pickle in an array": (saved(np.save, {0: [1.0]}), "holds a pickle"),
    "npz": (saved(np.savez, Q, Q), "this .npz file holds 2 arrays"),
    "cut short": (saved(np.save, Q)[:-8], "cut short"),
    "announces terabytes": (
        saved(np.save, Q).replace(b"3), }" + b" " * 12, b"3" * 13 + b"), }"),
        "cut",
    ),
    "flat": (saved(np.save, Q[0]), "the shape is [3]"),
    "text array": (saved(np.save, [["a"]]), "not real numbers"),
    "ragged lists": ("[[1, 2], [3]]", "hold 1 and 2 items"),
    "true": ("[[1, true]]", "'True' stands where a number"),
    "a number for each state": ('{"0": 0.5}', "give each state a key"),
    "ragged rows": ("0.5,1,2\n3,4\n", "line 2: 2 cell(s), but the table is 3 wide"),
    "word": ("0.5,1,2\n3,4,five\n", "line 2: 'five' is not a number"),
    "two columns of values": ("state,action,u,w\n0,0,1,2\n", "any of 'u', 'w' may hold"),
    "repeated state": ("state,a,b\nx,1,2\nx,3,4\n", "state 'x' appears 2 times"),
    "units": ("state,a,b\n,-,-\nx,0.5,2\ny,3,4\n", "line 2: this row has no numbers"),
    "thousands": ("1.500\t2\n", "line 1: '1.500' could be a decimal"),
    "header or values": ("0,1\n5,7\n", "line 1: this row could be a header"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_names_the_cause(fault):
    data, cause = REFUSALS[fault]
    with pytest.raises(SpecError) as refusal:
        read(data)
    assert cause in str(refusal.value)


def test_the_advice_on_a_doubtful_first_row_works():
    assert read("0.0,1\n5,7\n")["q"] == [[0, 1], [5, 7]]


@pytest.mark.parametrize("way", WAYS)
def test_most_cells(way):
    assert read(SPELLINGS[way], most_cells=Q.size)["q"] == Q.tolist()
    with pytest.raises(SpecError, match="more than 11 values"):
        read(SPELLINGS[way], most_cells=Q.size - 1)


def arrange(text, mdp):
    reuse = Reuse(source=read_table(text.encode()))
    q, outline = laid_out(reuse.source, reuse, outline_of(parsed_mdp(mdp)))
    return q[0], outline.notes


def test_labels_put_a_table_into_the_mdps_order():
    q, notes = arrange("state,Up,Down,Left,Right\n2,1,2,3,4\n0,5,6,7,8\n", grid("S..G"))
    assert_array_equal(q, [[7, 6, 8, 5], [np.nan] * 4, [3, 2, 4, 1], [np.nan] * 4])
    (note,) = notes
    assert "has 2 of the task's 4 states" in note


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n2,5,6\n0,1,2\n1,3,4\n",
        ",0.0,1.0\n0.0,1,2\n1.0,3,4\n2.0,5,6\n",
        "state,a,b,Total,note\n0,1,2,3,1\n1,3,4,7,1\n# 1,0,0,0,1\n2,5,6,11,1\nTotal,9,12,21,3\n",
    ],
)
def test_the_task_puts_ids_in_order_and_passes_over_totals_and_remarks(text):
    assert arrange(text, CHAIN)[0].tolist() == [[1, 2], [3, 4], [5, 6]]


def test_pairs_may_have_names_but_come_once():
    source = read(json.dumps({str(("worn out", "run")): 1, "new,mend": 2}))
    assert source["q"] == [[1, None], [None, 2]]
    assert (source["state_names"], source["action_names"]) == (["worn out", "new"], ["run", "mend"])
    with pytest.raises(SpecError, match="has an entry already"):
        read('{"(0, 1)": 1, "0,1": 2}')


def test_labels_that_the_mdp_lacks():
    q, notes = arrange(",V1,V2\ns0,1,2\ns1,3,4\ns2,5,6\n", CHAIN)
    assert (q.tolist(), notes) == ([[1, 2], [3, 4], [5, 6]], ())
    with pytest.raises(SpecError, match=r"no state '\(0, 1\)'"):
        arrange('{"(0, 1)": [1, 2]}', CHAIN)
    with pytest.raises(SpecError, match="transposed"):
        arrange(",0,1\nleft,0.5,2\ndown,1,2\n", grid("SG"))
    with pytest.raises(SpecError, match="no action 'rigth'; did you mean 'right'"):
        arrange("left,rigth\n1,2\n3,4\n", grid("SG"))


NAMED = {
    "kind": "table",
    "q": [[1, 2], [3, 4]],
    "state_names": ["x", "y"],
    "action_names": ["a", "b"],
}
DRESSED = {
    "markdown": "```\n| state | a | b |\n|---|---|---|\n| x | 1 | 2 |\n| y | 3 | 4 |\n```\n",
    "extra columns": ",state,action,reward,value\n0,x,a,9,1\n1,x,b,9,2\n2,y,a,9,3\n3,y,b,9,4\n",
}


@pytest.mark.parametrize("dress", DRESSED)
def test_what_surrounds_a_table_is_left_out(dress):
    assert read(DRESSED[dress]) == NAMED


def test_a_state_may_be_spread_over_columns():
    long = read("row,col,lit,move,q\n0,0,True,east,1\n0,1,False,east,2\n")
    assert long["state_names"] == ["(0, 0, True)", "(0, 1, False)"]
    assert read("row,col,up,down\n0,0,1,2\n0,1,3,4\n")["state_names"] == ["(0, 0)", "(0, 1)"]


def test_a_header_says_that_values_are_costs_and_infinity_is_never_taken():
    source = read("state,action,cost\n0,0,5\n0,1,inf\n")
    assert source == {"kind": "table", "q": [[5, 1e15]], "costs": True}


@pytest.mark.parametrize(
    "text", ["state,action\nx,a\ny,b\n", "state;action\nx;a\ny;b", '{"x": "a", "y": "b"}']
)
def test_states_with_an_action_each_are_a_policy(text):
    assert read(text) == {"kind": "policy", "actions": ["a", "b"], "state_names": ["x", "y"]}


@pytest.mark.parametrize("header", ["state,action,q,note", "state,left,right,note"])
def test_a_fault_far_down_is_reported_at_its_line(header):
    rows = [f"{state},0,0.5" for state in range(900)]
    rows[3] += ',"two\nlines"'
    rows[400:400] = ["", "# a comment"]
    with pytest.raises(SpecError, match="line 905: 'oops'"):
        read_table("\n".join([header, *rows, "900,0,oops"]).encode())
    with pytest.raises(SpecError, match="line 905: a stray quote"):
        read_table("\n".join([header, *rows, '900,0,"1"1']).encode())


@pytest.mark.parametrize("text", ["{}", '{"a": {}}', "[]"])
def test_a_table_without_values_is_refused(text):
    with pytest.raises(SpecError):
        read_table(text.encode())


def test_a_decimal_comma_anywhere_makes_a_point_before_three_digits_ambiguous():
    rows = "".join(f"{state},0,1\n" for state in range(1, 300))
    with pytest.raises(SpecError, match=r"line 2: '1\.200' could be"):
        read_table(f'state,action,q\n0,0,1.200\n{rows}300,0,"0,5"\n'.encode())
