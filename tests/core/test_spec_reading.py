"""Specs in files, the files that they name, and documents that would cost too much."""

import json

import numpy as np
import pytest

import qreuse_core
from qreuse_core import SpecError
from qreuse_core.files.requests import assessment_document, mdp_document
from qreuse_core.files.specs import read_spec, with_files
from qreuse_core.files.yaml import read_yaml
from tests.core.helpers import experiment, fault_of, parsed_mdp, reusing, solved

CSV = "state,action,next_state,p,reward\n1,1,1,1,0.1\n1,2,2,1,0\n2,1,1,1,0\n2,2,2,1,1\n"
SPEC = """\
mdp: {kind: sparse, file: data/mdp.csv, horizon: 4, first_id: 1, start: 0}
sweep:
  algorithms.0.reuse.source: [{kind: table, file: data/q.npy}]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/mdp.csv").write_text(CSV)
    np.save(tmp_path / "data/q.npy", np.eye(2))
    (tmp_path / "spec.yaml").write_text(SPEC)
    return tmp_path


def test_files_are_read_beside_the_spec_wherever_they_are_named(folder):
    spec = read_spec(folder / "spec.yaml")
    assert solved(spec["mdp"]).start_value == 3
    assert spec["sweep"]["algorithms.0.reuse.source"] == [{"kind": "table", "q": [[1, 0], [0, 1]]}]


@pytest.mark.parametrize(
    ("part", "pointer", "cause"),
    [
        ({"kind": "table", "file": "absent.csv"}, "file", "absent.csv: No such file"),
        ({"kind": "table", "file": "data"}, "file", "no ordinary file"),
        ({"kind": "table", "file": 3}, "file", "give the file's path"),
        ({"kind": "table", "file": "data/q.npy", "q": [[1]]}, "q", "keep one"),
        ({"kind": "sparse", "file": "data/q.npy"}, "file", "q.npy: this looks like a NumPy array"),
    ],
)
def test_a_fault_in_a_named_file_points_at_its_name(folder, part, pointer, cause):
    with pytest.raises(SpecError) as refusal:
        with_files({"parts": [part]}, folder)
    [fault] = refusal.value.faults
    assert fault.pointer == f"/parts/0/{pointer}"
    assert cause in fault.detail


def test_a_table_and_an_mdp_from_files_meet_by_name(tmp_path):
    rows = "low,rest,low,1,0.1\nlow,climb,high,1,0\nhigh,rest,low,1,0\nhigh,climb,high,1,1\n"
    (tmp_path / "mdp.csv").write_text(f"state,action,next_state,p,reward\n{rows}")
    # Read by position, this table would always rest.
    (tmp_path / "q.csv").write_text("State;Climb;Rest\nhigh;0,9;0,1\nlow;0,8;0,2\n")
    mdp = {"kind": "sparse", "file": "mdp.csv", "horizon": 4, "start": "high"}
    spec = experiment(mdp, reusing({"kind": "table", "file": "q.csv"}, freeze=True))
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    assert not qreuse_core.run(tmp_path / "spec.json").regret(0).any()


def test_the_callers_spec_is_left_alone(folder):
    spec = {"source": {"kind": "table", "file": "data/q.npy"}}
    assert "q" in with_files(spec, folder)["source"]
    assert spec == {"source": {"kind": "table", "file": "data/q.npy"}}


def test_the_service_reads_no_path(folder):
    mdp = {"kind": "sparse", "file": str(folder / "data/mdp.csv"), "horizon": 4}
    assert "never by the service" in fault_of(experiment(mdp)).detail


def test_an_mdp_by_id_or_from_either_kind_of_file(folder):
    assert mdp_document("Taxi-v4") == {"kind": "gymnasium", "id": "Taxi-v4"}
    assert solved(mdp_document(folder / "data/mdp.csv", horizon=4, first_id=1)).start_value == 3.5
    (folder / "chain.yml").write_text("{kind: chain, horizon: 2}")
    assert [mdp_document(folder / "chain.yml", horizon=h)["horizon"] for h in (None, 7)] == [2, 7]
    with pytest.raises(SpecError, match="neither a file nor a Gymnasium id"):
        mdp_document("lake.csv")
    with pytest.raises(SpecError, match="holds no MDP"):
        mdp_document(folder / "spec.yaml")


def test_options_go_to_their_places_in_the_request():
    settings = {"mdp.options.is_rainy": True, "action_map": [1, 0], "action_map.1": None}
    request = assessment_document(
        "Taxi-v4", {2: [0, 1], 5: [1, 0]}, start=3, first_id=1, costs=True, alpha=0.5, set=settings
    )
    assert request == {
        "mdp": {"kind": "gymnasium", "id": "Taxi-v4", "start": 2, "options": {"is_rainy": True}},
        "source": {
            "kind": "table",
            "q": [[0, 1], [1, 0]],
            "state_names": ["2", "5"],
            "form": {"layout": "lists", "states": ["2", "5"], "literal": True},
            "first_id": 1,
            "costs": True,
        },
        "learner": {"kind": "q_learning", "alpha": 0.5},
        "action_map": [1, None],
    }
    with pytest.raises(SpecError, match=r"no place for id\.name"):
        mdp_document("Taxi-v4", set={"id.name": 1})


def layout_in(text):
    mdp = read_yaml(f"kind: gridworld\n{text}\nhorizon: 3\n".encode())
    return parsed_mdp(mdp).layout


@pytest.mark.parametrize(
    "text",
    [
        "layout:\n  - S..\n  - #.G",
        "layout:\n  - ###\n  - #SG",
        "layout: [\n  S..,\n  #.G,\n  ...\n  ]",
        "layout: [S..,\n  #.G\n  ]",
        "layout: [S.., #.G]",
        "layout:\n  S..\n  #.g\nlegend: {g: G}",
        "layout: [Sw]\nlegend: {w: #}",
        "layout:\n  ###\n  S.G",
        "layout:\n  S.G\n  #..",
        "layout:\n  ###\n  #SG",
        "layout:\n  S.G\n  #..\n  ...",
    ],
)
def test_a_row_that_yaml_takes_for_a_comment_is_refused(text):
    with pytest.raises(SpecError, match="in quotes"):
        layout_in(text)


@pytest.mark.parametrize(
    "text",
    [
        'layout:\n  - "#.G"  # the top\n  # - "..."\n  - S.#\n# ---',
        "layout: |\n  #.G\n  S.#\n\n# the end",
        "layout: ['#.G', S.#]  #2",
    ],
)
def test_the_advice_on_such_rows_works_and_comments_stay_comments(text):
    assert layout_in(text) == ["#.G", "S.#"]


MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)
LONG_ALIASES = f"a: &a {'x' * 5000}\nb: &b [{'*a, ' * 100}]\nc: [{'*b, ' * 100}]"


@pytest.mark.parametrize("text", [MERGES, LONG_ALIASES], ids=["merges", "long text"])
def test_yaml_that_stands_for_too_much_is_refused(text):
    with pytest.raises(SpecError, match="its aliases stand for more than"):
        read_yaml(text.encode())
