"""What the service serves is what the library computes, to the bit."""

import numpy as np
import pytest

import qreuse_core
from tests.api.helpers import CHAIN, ENDLESS, STUDY, TINY, problem, submitted
from tests.conftest import PAPER
from tests.stack import eventually


def test_the_papers_figures(service):
    arms = service.get(f"{service.run(PAPER | {'seeds': 1000})}/summary")["arms"]
    scratch, unfrozen, frozen = (arm["total_regret"] for arm in arms)
    # As in tests/core/test_known_figures.py.
    assert scratch["ci_low"] < 88.5 < scratch["ci_high"]
    assert (unfrozen["min"], unfrozen["max"]) == (41, 41)
    assert (frozen["min"], frozen["max"]) == (4, 4)


@pytest.mark.parametrize(
    ("report", "query"),
    [
        ("summary", {}),
        ("summary", {"level": 0.8, "threshold": 0.3}),
        ("curves", {}),
        ("curves", {"level": 0.5, "arm": 3, "points": 7}),
        ("comparison", {}),
        ("comparison", {"baseline": 1, "level": 0.99}),
    ],
)
def test_reports_equal_the_librarys(service, study, library, report, query):
    expected = getattr(library, report)(**query).model_dump(mode="json")
    assert service.get(f"{study}/{report}", **query) == expected


def test_curves_of_several_arms_come_in_the_order_asked(service, study):
    arms = service.get(f"{study}/curves", arm=[2, 0, 2], points=1)["arms"]
    assert [(arm["index"], arm["episodes"]) for arm in arms] == [(2, [1203]), (0, [1203])]


@pytest.mark.parametrize("arm", range(4))
def test_runs_equal_the_librarys_in_the_specs_order(service, study, library, arm):
    runs = service.get(f"{study}/arms/{arm}/runs")["runs"]
    assert [run["seed"] for run in runs] == STUDY["seeds"]
    for run, regret, q in zip(runs, library.regret(arm), library.q(arm), strict=True):
        path = f"{study}/arms/{arm}/runs/{run['seed']}"
        assert service.get(path) == {"seed": run["seed"], "regret": regret.tolist()}
        assert run["total_regret"] == pytest.approx(regret.sum())
        assert run["final_regret"] == pytest.approx(regret[-121:].mean())
        assert run["last_mistake"] == np.flatnonzero(np.append(1, regret))[-1]
        assert isinstance(run["min_optimism"], float)
        kept = service.get(f"{path}/q")
        assert kept["q"] == q.tolist()
        assert np.sum(kept["visits"], axis=(1, 2)).tolist() == [1203] * 3


def test_ranges_of_episodes_across_stored_chunks(service):
    chunk, episodes = 2**16, 2**17 + 5
    noisy = {"mdp": {"kind": "garnet", "states": 5, "actions": 3, "branching": 3, "horizon": 3}}
    noisy |= {"algorithms": [{"kind": "epsilon_greedy", "epsilon": 0.9}], "regret": "sampled"}
    spec = noisy | {"episodes": episodes, "seeds": [9]}
    [regret] = qreuse_core.run(spec).regret(0).tolist()
    path = f"{service.run(spec)}/arms/0/runs/9"
    assert service.get(path)["regret"] == regret
    for first, last in [
        (1, 1),
        (chunk - 9, chunk),
        (chunk, chunk + 1),
        (chunk + 1, chunk + 9),
        (chunk - 1, 2 * chunk + 2),
        (episodes, episodes),
        (episodes - 2, 2**64),
    ]:
        served = service.get(path, from_episode=first, to_episode=last)["regret"]
        assert served == regret[first - 1 : last]


def test_the_spec_posted_again_gives_the_same_results(service, study):
    spec = service.get(f"{study}/spec")
    assert (spec["name"], spec["tags"], spec["regret"]) == (STUDY["name"], STUDY["tags"], "exact")
    assert (spec["algorithms"][0]["p"], spec["algorithms"][0]["iota"]) == (0.05, None)
    again = service.run(spec)
    for route in "spec", "summary", "arms/3/runs/7":
        assert service.get(f"{again}/{route}") == service.get(f"{study}/{route}")


def test_a_stored_q_can_be_posted_back(service, study, library):
    def reusing(q):
        reuse = {"source": {"kind": "table", "q": q}, "visits": 50}
        return TINY | {"mdp": STUDY["mdp"], "algorithms": [{"kind": "ucb_h", "reuse": reuse}]}

    path = service.run(reusing(service.get(f"{study}/arms/0/runs/7/q")["q"]))
    summary = service.get(f"{path}/summary")
    assert summary == qreuse_core.run(reusing(library.q(0)[0])).summary().model_dump(mode="json")
    assert summary["arms"][0]["reuse"]["known_cells"] == 3 * 3 * 2


def test_what_does_not_exist_is_a_404_that_says_which(service, study):
    problem(service.http.get(f"{study}/arms/4/runs"), 404, "arm_not_found")
    problem(service.http.get(f"{study}/arms/{2**64}/runs/7"), 404, "arm_not_found")
    problem(service.http.get(f"{study}/arms/0/runs/1"), 404, "run_not_found")
    problem(service.http.get(f"{study}/arms/0/runs/1/q"), 404, "run_not_found")
    problem(service.http.get(f"{service.run(TINY)}/arms/0/runs/0/q"), 404, "q_not_kept")


def test_with_no_runs_the_figures_are_null(idle):
    path = idle.submit(STUDY)
    summary = idle.get(f"{path}/summary")
    assert summary["status"] == "queued"
    given = {name for arm in summary["arms"] for name, value in arm.items() if value is not None}
    naming = {"index", "label", "name", "params", "unused_params", "algorithm", "style"}
    assert given - naming == {"runs", "costs"}
    curves = idle.get(f"{path}/curves")["arms"]
    assert [(arm["runs"], arm["regret"], arm["cumulative"]) for arm in curves] == [
        (0, None, None)
    ] * 4
    comparisons = idle.get(f"{path}/comparison")["comparisons"]
    assert [{name: v for name, v in each.items() if v is not None} for each in comparisons] == [
        {"arm": 1, "baseline_arm": 0, "pairs": 0},
        {"arm": 3, "baseline_arm": 2, "pairs": 0},
    ]
    assert idle.get(f"{path}/arms/0/runs") == {"runs": []}
    problem(idle.http.get(f"{path}/arms/0/runs/7"), 404, "run_not_found")


def test_partial_results_get_a_verdict_only_once_stopped(service):
    algorithms = [{"kind": "ucb_h"}, {"kind": "max_optimal"}]
    spec = TINY | {"algorithms": algorithms, "episodes": 200, "seeds": 8}
    sweep = [{"episodes": [200, ENDLESS["episodes"]], "mdp.horizon": [3, 1000]}]
    [expected] = qreuse_core.run(spec).comparison().model_dump(mode="json")["comparisons"]
    assert expected["verdict"] == "better"
    undecided = dict.fromkeys(["verdict", "final_verdict"])
    with submitted(service, spec | {"sweep": sweep}) as path:
        eventually(lambda: service.get(path)["progress"]["runs_done"] == 16)
        running = service.get(path)
        assert (running["status"], running["finished_at"]) == ("running", None)
        assert running["progress"].items() >= {"runs_total": 32, "fraction": 0.5}.items()
        assert [arm["runs"] for arm in service.get(f"{path}/summary")["arms"]] == [8, 8, 0, 0]
        assert service.get(f"{path}/comparison")["comparisons"][0] == expected | undecided

        assert service.http.post(f"{path}/cancel").json()["progress"] == running["progress"]
        assert service.get(f"{path}/comparison")["comparisons"][0] == expected


def test_one_run_has_no_interval(one_service):
    spec = {"mdp": CHAIN, "algorithms": [{"kind": "ucb_h"}] * 2, "episodes": 1, "seeds": 1}
    path = one_service.run(spec)
    total = one_service.get(f"{path}/summary")["arms"][0]["total_regret"]
    assert (total["std"], total["ci_low"], total["ci_high"]) == (None, None, None)
    assert one_service.get(f"{path}/curves")["arms"][0]["regret"]["ci_low"] is None
    assert one_service.get(f"{path}/comparison")["comparisons"][0]["p_value"] is None
