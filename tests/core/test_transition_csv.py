import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qreuse_core import SpecError
from qreuse_core.files.transitions import read_transitions
from qreuse_core.mdps.building import outline_of
from tests.core.helpers import parsed_mdp

HEADER = "state,action,next_state,probability,reward,terminal"
BODY = """\
0,0,0,0.25,0,0
0,0,1,0.75,1.234,0
0,1,1,1,-2.5,1
1,0,0,1,1200,0
"""
CLEAN = f"{HEADER}\n{BODY}"
ROWS = [
    (0, 0, 0, 0.25, 0.0, False),
    (0, 0, 1, 0.75, 1.234, False),
    (0, 1, 1, 1.0, -2.5, True),
    (1, 0, 0, 1.0, 1200.0, False),
]
FRAME = pd.DataFrame(ROWS, columns=HEADER.split(","))
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
R_TABLE = """\
"state" "action" "next_state" "probability" "reward" "terminal"
"1" 0 0 0 0.25 0 FALSE
"2" 0 0 1 0.75 1.234 FALSE
"3" 0 1 1 1 -2.5 TRUE
"7" 1 0 0 1 1200 FALSE
"""


def imported(data, horizon, **options):
    return parsed_mdp(read_transitions(data, **options).document() | {"horizon": horizon})


def rows_of(text):
    mdp = imported(text.encode(), 5)
    return [tuple(row.model_dump().values()) for row in mdp.rows]


def refusal_of(data, **options):
    with pytest.raises(SpecError) as raised:
        imported(data if isinstance(data, bytes) else data.encode(), 5, **options)
    (fault,) = raised.value.faults
    assert fault.path == ()
    return fault.detail


def savetxt(**options):
    file = io.StringIO()
    np.savetxt(file, ROWS, **options)
    return file.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "letter case": f"State,ACTION,Next State,Probability,Reward,Terminal\n{BODY}",
    "column order": FRAME.iloc[:, ::-1].to_csv(index=False),
    "padding": CLEAN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": "".join(f",,{line},,\n" for line in CLEAN.splitlines()),
    "title": f'The "state, action and reward of my MDP\n2024-01-31\n\n{CLEAN}',
    "excel's sep": f"sep=;\n{EUROPEAN}",
    "ids as floats": FRAME.astype(float).to_csv(index=False),
    "three decimals": FRAME.astype(float).to_csv(sep=";", decimal=",", float_format="%.3f"),
    "typeset minus": CLEAN.replace("-", "−"),
    "grouped by commas": CLEAN.replace("1200", '"1,200.00"'),
    "grouped by points": EUROPEAN.replace("1200", "1.200,00"),
    "grouped by spaces": EUROPEAN.replace("1200", "1\xa0200"),
    "remarks": FRAME.assign(notes=["", "two\nlines", "a, b", "# 1"]).to_csv(index=False),
    "one outcome": FRAME.assign(idoutcome=3).to_csv(index=False),
    "pandas": FRAME.to_csv(),
    "pandas twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "pandas printed": FRAME.to_string(),
    "write.csv": '"",' + R_TABLE.replace(" ", ","),
    "write.table": R_TABLE,
    "write.table unquoted": R_TABLE.replace('"', "").replace(" ", "\t"),
    "savetxt": savetxt(header=HEADER.replace(",", " "), footer="the end"),
    "savetxt with commas": savetxt(header=HEADER, delimiter=","),
    "savetxt with commas in the header only": savetxt(header=HEADER),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(spelling):
    assert rows_of(SPELLINGS[spelling]) == ROWS


def test_craam_columns():
    text = "idstatefrom,idaction,idstateto,probability,reward\n0,1,2,1,5\n"
    assert rows_of(text) == [(0, 1, 2, 1.0, 5.0, False)]


def test_reward_and_terminal_are_optional():
    mdp = imported(b"state,action,next_state,probability\n0,0,1,1\n", 7)
    assert (mdp.kind, mdp.horizon, mdp.start) == ("sparse", 7, None)
    assert (mdp.rows[0].reward, mdp.rows[0].terminal) == (0.0, False)


REFUSALS = {
    "empty": ("\n \n", "the file is empty"),
    "header only": (HEADER, "line 1: no transitions follow"),
    "no header": (BODY, "line 1: no header"),
    "a row above the header": (f"Title\n2,0,0,1,0,0\n{CLEAN}", "line 2: no header"),
    "missing column": (
        CLEAN.replace("probability", "chance"),
        "line 1: unknown column 'chance'; call it `probability`",
    ),
    "misspelt column": (CLEAN.replace("reward", "rewards"), "'rewards'; did you mean reward?"),
    "unknown column": (CLEAN.replace("terminal", "step"), "so 'step' has no place among them"),
    "duplicate column": (CLEAN.replace("reward", "idaction"), "line 1: columns 2 and 5 both"),
    "unnamed column": (CLEAN.replace("reward", ""), "line 2: column 5 holds '0'"),
    "unnamed last column": (CLEAN.replace(",terminal", ""), "line 2: 6 cell(s), but the table"),
    "unnamed rewards are no row names": (
        "state,action,next_state,probability\n1,0,2,1,1\n2,0,1,1,1\n",
        "line 2: 5 cell(s), but the table is 4 wide",
    ),
    "short row": (CLEAN.replace("-2.5,1", "-2.5"), "line 4: 5 cell(s), but the table is 6 wide"),
    "bare decimal comma": (CLEAN.replace("-2.5", "-2,5"), "line 4: 7 cell(s)"),
    "empty cell": (CLEAN.replace("-2.5", ""), "line 4: the cell for reward is empty"),
    "nan": (CLEAN.replace("-2.5", "NaN"), "line 4: reward 'NaN' is not a number"),
    "na": (CLEAN.replace("-2.5", "NA"), "line 4: reward 'NA' is not a number"),
    "excel's error": (CLEAN + "#N/A,0,0,1,0,0", "line 6: state '#N/A' is not a number"),
    "overflow": (CLEAN.replace("-2.5", "1e999"), "line 4: reward '1e999' is beyond"),
    "fractional id": (CLEAN + "1.5,0,0,1,0,0", "line 6: state '1.5' is not a whole number"),
    "negative id": (CLEAN + "2,-1,0,1,0,0", "line 6: action '-1' is not a whole number"),
    "percentage": (CLEAN.replace("0.25", "25"), "line 2: probability '25' is not between"),
    "terminal": (CLEAN.replace("-2.5,1", "-2.5,2"), "line 4: terminal '2' is not true, false"),
    "comma among points": (CLEAN.replace("1200", '"1,000"'), "line 5: '1,000' could be a decimal"),
    "point among commas": (EUROPEAN.replace("1,234", "1.234"), "line 3: '1.234' could be"),
    "comma alone": (f"{HEADER}\n0,0,0,1,1_000,0".replace(",", ";").replace("_", ","), "could be"),
    "point alone": (f"{HEADER}\n0,0,0,1,1.000,0".replace(",", ";"), "line 2: '1.000' could be"),
    "stray quote": (CLEAN.replace("-2.5", '"-2.5'), "line 4: a stray quote"),
    "sum": (
        "Title\n\n" + CLEAN.replace("0,1,1,1,", "\n0,1,1,0.5,"),
        "line 7: the probabilities of state 0, action 1 sum to 0.5",
    ),
    "two models": (
        FRAME.assign(idoutcome=[0, 0, 1, 1]).to_csv(),
        "line 4: a second idoutcome starts here: the file holds several models",
    ),
    "a word among ids": (CLEAN + "1,1,one,1,0,0", "line 6: next_state 'one' is not a number"),
    "prism's transitions": ("2 2 2\n0 0 1 1\n1 0 0 1\n", "a PRISM model; convert it to a CSV"),
    "prism's language": ("mdp\n\nmodule m\n  x : [0..1];\nendmodule\n", "a PRISM model"),
    "cassandra": ("discount: 0.9\nstates: 2\nT: 0 : 0 : 1 1.0\n", "Cassandra's format; convert"),
    "a workbook": (b"PK\x03\x04\x14\0\xff", "such as .xlsx"),
    "utf-16": (CLEAN.encode("utf-16"), "line 1: this is not UTF-8 text"),
    "utf-16 without a bom": (CLEAN.encode("utf-16-le"), "save it as CSV in UTF-8"),
    "latin-1": (f"{CLEAN}é".encode("latin-1"), "line 6: this is not UTF-8 text"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_names_the_line_and_the_cause(fault):
    data, expected = REFUSALS[fault]
    assert expected in refusal_of(data)


def test_a_quoted_value_is_short_and_printable():
    detail = refusal_of(CLEAN.replace("-2.5", "\x1b[2J" * 1000))
    assert detail.isprintable()
    assert len(detail) < 150


NAMED = "State,Action,Next_State,Prob,Reward,Done\nlow,rest,low,1,0.1,no\nlow,climb,=top,1,1,yes\n"
FROM_ONE = "state,action,next_state,p\n1,1,2,1\n2,2,1,1\n"


def test_names_are_numbered_in_order_of_first_appearance():
    mdp = imported(NAMED.encode(), 5)
    assert (mdp.state_names, mdp.action_names) == (["low", "=top"], ["rest", "climb"])
    assert rows_of(NAMED) == [(0, 0, 0, 1, 0.1, False), (0, 1, 1, 1, 1, True)]
    assert "state 'low', action 'rest' sum to 0.5" in refusal_of(NAMED.replace("1,0.1", ".5,0.1"))
    assert "line 3: state 'Low' is nearly 'low'" in refusal_of(NAMED.replace("low,c", "Low,c"))


def test_an_accent_is_one_letter_however_it_was_saved():
    text = "state,action,next_state,p\nus\u00e9,run,use\u0301,1\n"
    assert imported(text.encode(), 3).state_names == ["us\u00e9"]


def test_ids_from_one_are_refused_until_it_is_said_where_they_begin():
    assert "give `first_id`" in refusal_of(FROM_ONE)
    assert outline_of(imported(FROM_ONE.encode(), 5, first_id=0)).actions == 3
    mdp = imported(FROM_ONE.encode(), 5, first_id=1)
    assert [(row.state, row.action, row.next_state) for row in mdp.rows] == [(0, 0, 1), (1, 1, 0)]
    assert not any("first_id" in note for note in outline_of(mdp).notes)
    assert refusal_of(CLEAN, first_id=1).startswith("line 2: state '0' is below `first_id`")


@pytest.mark.parametrize("delimiter", "\t; |")
def test_a_point_that_may_group_thousands_is_refused_until_the_advice_is_followed(delimiter):
    text = f"{HEADER}\n0,0,0,1,1.500,0".replace(",", delimiter)
    assert refusal_of(text).endswith("write 1.5000 or 1500")
    rewards = [rows_of(text.replace("1.500", meant))[0][4] for meant in ("1.5000", "1500")]
    assert rewards == [1.5, 1500]


def test_the_streamed_json_is_the_spec(monkeypatch):
    monkeypatch.setattr("qreuse_core.files.transitions._ROWS_AT_ONCE", 1)
    for text in CLEAN, NAMED:
        streamed = "".join(read_transitions(text.encode()).json(5))
        assert parsed_mdp(json.loads(streamed)) == imported(text.encode(), 5)


@given(
    st.sampled_from(list(SPELLINGS.values())),
    st.integers(0, 200),
    st.integers(0, 10),
    st.text(',;\t "#\r\n.-e019\x85\u2028٣', max_size=6),
)
def test_a_damaged_file_is_read_or_refused_with_its_line(text, start, length, damage):
    try:
        outcome = rows_of(text[:start] + damage + text[start + length :])
    except SpecError as error:
        outcome = str(error)
    assert (
        outcome.startswith(("line ", "this looks like"))
        if isinstance(outcome, str)
        else len(outcome) > 0
    )


def test_a_decimal_comma_in_another_column_makes_a_reward_ambiguous():
    text = b'state,action,next_state,probability,reward\n0,0,0,"0,5",1.200\n0,0,1,"0,5",0\n'
    with pytest.raises(SpecError, match=r"line 2: '1\.200' could be"):
        read_transitions(text)
