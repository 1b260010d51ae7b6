"""Solving and importing."""

import io

import numpy as np
import pytest

from tests.api.helpers import CHAIN, TINY, problem

CRAAM = "idstatefrom,idaction,idstateto,probability,reward\n0,0,0,1,0\n0,1,1,1,-2\n1,0,1,1,5\n"


def post_csv(stack, text, **query):
    headers = {"Content-Type": "text/csv"}
    return stack.http.post("/v1/mdps/import", content=text, params=query, headers=headers)


def test_solving_the_chain(one_service):
    answer = one_service.http.post("/v1/mdps/solve", json=CHAIN | {"horizon": 2, "start": 1})
    # By hand: a step pays 1 if it ends in state 2.
    assert answer.json() == {
        "states": 3,
        "actions": 2,
        "horizon": 2,
        "discount": 1,
        "continuing": False,
        "costs": False,
        "gain": None,
        "start": [0, 1, 0],
        "start_value": 2,
        "v": [[1, 2, 2], [0, 1, 1]],
        "q": [[[0, 1], [0, 2], [1, 2]], [[0, 0], [0, 1], [0, 1]]],
        "min_gap": 1,
        "notes": [],
        "state_names": None,
        "action_names": None,
    }


def test_an_added_absorbing_state_is_counted_and_noted_but_is_no_start(one_service):
    row = {"state": 0, "action": 0, "next_state": 0, "probability": 1, "reward": 1}
    mdp = {"kind": "sparse", "horizon": 2, "rows": [row | {"terminal": True}]}
    solution = one_service.http.post("/v1/mdps/solve", json=mdp).json()
    assert (solution["states"], solution["start"], solution["v"]) == (2, [1], [[1, 0], [1, 0]])
    assert solution["min_gap"] is None
    assert solution["notes"]


def test_a_fault_points_into_the_mdp(one_service):
    answer = one_service.http.post("/v1/mdps/solve", json=CHAIN | {"start": 3})
    assert problem(answer, 422, "invalid_body")["errors"][0]["pointer"] == "/start"


def test_only_one_mdp_can_be_solved(one_service):
    garnet = {"kind": "garnet", "horizon": 2, "states": 2, "actions": 2, "branching": 1}
    for mdp, pointer in [
        ({"kind": "sequence", "tasks": [CHAIN, CHAIN]}, "/kind"),
        ({"kind": "perturbed", "mdp": garnet | {"seed": "run"}}, "/mdp/seed"),
        ({"kind": "perturbed"}, "/mdp"),
    ]:
        answer = one_service.http.post("/v1/mdps/solve", json=mdp)
        assert problem(answer, 422, "invalid_body")["errors"][0]["pointer"] == pointer


def test_an_import_is_ready_to_submit_and_keeps_its_units(one_service):
    mdp = post_csv(one_service, CRAAM, horizon=3).json()
    assert (mdp["kind"], mdp["horizon"], len(mdp["rows"])) == ("sparse", 3, 3)
    values = [-2 + 5 + 5, 5 + 5 + 5]
    solution = one_service.http.post("/v1/mdps/solve", json=mdp).json()
    assert solution["v"][0] == pytest.approx(values)
    [arm] = one_service.get(f"{one_service.run(TINY | {'mdp': mdp})}/summary")["arms"]
    assert arm["start_value"] == pytest.approx(sum(values) / 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(CRAAM + "1,1,one,1,0\n", "line 5"), (CRAAM + "1,1,1,0.5,0\n", "0.5"), (b"\0\xff", "line 1")],
)
def test_a_bad_file_gets_its_cause(one_service, text, cause):
    assert cause in problem(post_csv(one_service, text, horizon=3), 422, "invalid_body")["detail"]


def test_ids_from_one_and_names(one_service):
    text = "state,action,next_state,p,reward\n1,rest,1,1,0\n1,go,2,1,1\n2,go,2,1,1\n"
    mdp = post_csv(one_service, text, horizon=3, first_id=1).json()
    solution = one_service.http.post("/v1/mdps/solve", json=mdp).json()
    assert (solution["states"], solution["start_value"]) == (2, 3)
    assert mdp["action_names"] == ["rest", "go"]


def test_solving_notes_that_no_choice_matters(one_service):
    mdp = {"kind": "tabular", "horizon": 2, "transitions": [[[1, 0]] * 3, [[0, 1]] * 3]}
    answer = one_service.http.post("/v1/mdps/solve", json=mdp | {"rewards": [[0] * 3, [1] * 3]})
    assert answer.json()["notes"][0].startswith("Every policy earns the same")


def test_importing_a_table(one_service):
    answer = one_service.http.post("/v1/tables/import", content=";0;1\n0;0,5;\n1;2;3\n")
    assert answer.json()["q"] == [[0.5, None], [2, 3]]
    answer = one_service.http.post("/v1/tables/import", content=b"\x80\x04]\x94.")
    assert "pickle" in problem(answer, 422, "invalid_body")["detail"]


def test_an_import_may_leave_the_horizon_open(one_service):
    mdp = post_csv(one_service, CRAAM).json()
    [error] = problem(one_service.http.post("/v1/mdps/solve", json=mdp), 422, "invalid_body")[
        "errors"
    ]
    assert error["pointer"] == "/horizon"
    assert one_service.http.post("/v1/mdps/solve", json=mdp | {"discount": 0.5}).json()[
        "continuing"
    ]


def test_an_imported_table_comes_back_in_its_form_and_with_its_first_id(one_service):
    http, text = one_service.http, ";1;2\n2;0,5;1,5\n1;2,0;0,25\n3;1,0;3,0\n"
    source = http.post("/v1/tables/import", content=text).json() | {"first_id": 1}
    learner = {"kind": "q_learning", "reuse": {"source": source, "freeze": True}}
    spec = {"mdp": {"kind": "chain", "states": 3, "horizon": 3}, "algorithms": [learner]}
    learned = (
        f"{one_service.run(spec | {'episodes': 1, 'seeds': 1, 'keep_q': True})}/arms/0/learned"
    )
    assert http.get(f"{learned}/table?format=csv").text == text
    assert http.get(f"{learned}/policy?format=csv").text == "state;action\n2;2\n1;1\n3;2\n"
    assert np.load(io.BytesIO(http.get(f"{learned}/policy?format=npy").content)).tolist() == [
        1,
        2,
        2,
    ]
    problem(http.post("/v1/tables/import", content='{"\\ud800": [1.5]}'), 422, "invalid_body")
