"""A spec that cannot run is refused on submission, at the field to change."""

import gymnasium
import numpy as np
import pytest

import qreuse_core
from qreuse_core import SpecError
from tests.core.helpers import (
    CHAIN,
    OPTIMAL,
    UCB_H,
    experiment,
    fault_of,
    grid,
    parsed,
    planned,
    reusing,
    sparse,
)

NAN, INFINITY = float("nan"), float("inf")
TABULAR = {
    "kind": "tabular",
    "horizon": 2,
    "transitions": [[[0.5, 0.5]], [[0, 1]]],
    "rewards": [[0], [1]],
}
LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 5}
ENDING = sparse((0, 0, 1, 1), (1, 0, 0, 1, 0, True))
TRAINED = {"kind": "trained", "algorithm": UCB_H, "episodes": 5}


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"episode": 5}, "/episode"),
        *(({"episodes": value}, "/episodes") for value in (0, 1.5, "5", True, None, NAN, 2**64)),
        *(({"seeds": value}, "/seeds") for value in (0, [], [1, 1], "many")),
        *(({"seeds": [0, value]}, "/seeds/1") for value in (-1, 2**32, 2**64, 0.5)),
        *(({"name": value}, "/name") for value in ("a\0b", "\ud800", "x" * 10_000, 5)),
        ({"tags": ["fine", "\0"]}, "/tags/1"),
        ({"regret": "approximate"}, "/regret"),
        ({"keep_q": "yes"}, "/keep_q"),
        ({"algorithms": []}, "/algorithms"),
        ({"algorithms": ["ucb_h"]}, "/algorithms/0"),
        ({"mdp": "chain"}, "/mdp"),
        ({"sweep": "episodes"}, "/sweep"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_experiment(change, pointer):
    assert fault_of(experiment() | change).pointer == pointer


@pytest.mark.parametrize(
    ("mdp", "pointer"),
    [
        ({"horizon": 3}, "/kind"),
        (CHAIN | {"kind": "maze"}, "/kind"),
        ({"kind": "chain"}, "/horizon"),
        (CHAIN | {"horizon": 0}, "/horizon"),
        (CHAIN | {"states": 0}, "/states"),
        (CHAIN | {"size": 3}, "/size"),
        (CHAIN | {"slip": 1.1}, "/slip"),
        *((CHAIN | {"start": s}, "/start") for s in (3, -1, "first", [0.5, 0.5], [0.5, 0.4, 0])),
        (CHAIN | {"start": [1.5, -0.5, 0]}, "/start/1"),
        ({"kind": "river_swim", "horizon": 3, "states": 1}, "/states"),
        ({"kind": "deep_sea", "size": 4, "horizon": 5}, "/horizon"),
        ({"kind": "garnet", "horizon": 2, "states": 3, "actions": 2, "branching": 4}, "/branching"),
        (grid("S.", "G"), "/layout"),
        (grid("..", ".G"), "/layout"),
        (grid("S.", ".?"), "/layout/1"),
        (grid("S.\n"), "/layout/0"),
        (TABULAR | {"transitions": [[[1]], [[0, 1]]]}, "/transitions"),
        (TABULAR | {"transitions": [[0.5, 0.5], [0, 1]]}, "/transitions"),
        (TABULAR | {"transitions": [[[1, 0, 0]], [[0, 1, 0]]]}, "/transitions"),
        (TABULAR | {"transitions": [TABULAR["transitions"]] * 3}, "/transitions"),
        (TABULAR | {"transitions": [[[0.4, 0.5]], [[0, 1]]]}, "/transitions/0/0"),
        (TABULAR | {"transitions": [[[1.5, -0.5]], [[0, 1]]]}, "/transitions/0/0/1"),
        (TABULAR | {"rewards": [[0, 1]]}, "/rewards"),
        (TABULAR | {"rewards": [[[0], [1]]] * 3}, "/rewards"),
        (TABULAR | {"rewards": [[0], [INFINITY]]}, "/rewards/1/0"),
        (TABULAR | {"rewards": [[0], [None]]}, "/rewards"),
        (sparse(), "/rows"),
        (sparse((0, 0, 0)), "/rows/0/probability"),
        (sparse((0, 0, 0, 1), (0, -1, 0, 1)), "/rows/1/action"),
        (sparse((0, 0, 0, 1), (0, 0, 0, 1)), "/rows/0"),
        # The added absorbing state is never a start.
        (ENDING | {"start": 2}, "/start"),
        (ENDING | {"start": [0.5, 0.5, 0]}, "/start"),
        (LAKE | {"options": {"is_rainy": True}}, "/options/is_rainy"),
        (LAKE | {"options": {"render_mode": "human"}}, "/options/render_mode"),
        (LAKE | {"options": {"desc": ["FF", "FG"]}}, "/options/desc"),
        (LAKE | {"options": {"desc": ["SF", "G"]}}, "/options/desc"),
        (LAKE | {"id": "Taxi-v4", "options": {"is_slippery": False}}, "/options/is_slippery"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.get("kind"),
)
def test_bad_mdp_as_target_and_as_source(mdp, pointer):
    assert fault_of(experiment(mdp)).pointer == f"/mdp{pointer}"
    as_source = experiment(CHAIN, reusing(OPTIMAL | {"mdp": mdp}))
    assert fault_of(as_source).pointer == f"/algorithms/0/reuse/source/mdp{pointer}"


def test_unlisted_environment_never_reaches_gymnasium(monkeypatch):
    # `gymnasium.make` would import the module before the colon.
    made, make = [], gymnasium.make
    monkeypatch.setattr("gymnasium.make", lambda name, **o: made.append(name) or make(name, **o))
    assert fault_of(experiment(LAKE | {"id": "json:Nothing-v0"})).pointer == "/mdp/id"
    swept = experiment(LAKE, sweep={"mdp.id": ["json:Nothing-v0"]})
    assert fault_of(swept).pointer == "/sweep/mdp.id/0"
    assert "json:Nothing-v0" not in made


@pytest.mark.parametrize(
    ("algorithm", "pointer"),
    [
        ({}, "/kind"),
        ({"kind": "sarsa"}, "/kind"),
        *((UCB_H | {"c": value}, "/c") for value in (NAN, INFINITY, -1, "0.1", True)),
        *((UCB_H | {"p": value}, "/p") for value in (0, 1)),
        (UCB_H | {"iota": -1}, "/iota"),
        (UCB_H | {"epsilon": 0.1}, "/epsilon"),
        (UCB_H | {"tie_break": "last"}, "/tie_break"),
        (UCB_H | {"label": "\0"}, "/label"),
        ({"kind": "epsilon_greedy", "epsilon": 1.5}, "/epsilon"),
        ({"kind": "psrl", "prior": 0}, "/prior"),
        ({"kind": "max_optimal", "cell": {"step": 3}}, "/cell/step"),
        ({"kind": "max_optimal", "cell": {"state": 3}}, "/cell/state"),
        ({"kind": "max_optimal", "cell": {"action": 2}}, "/cell/action"),
        *((reusing(learner={"kind": k}), "/reuse") for k in ("max_optimal", "psrl")),
        (reusing(learner={"kind": "ucbvi"}, visits=1), "/reuse"),
        (UCB_H | {"reuse": {}}, "/reuse/source"),
        (reusing({"kind": "oracle"}), "/reuse/source/kind"),
        (reusing({"kind": "table", "q": [[[0, 1], [0]]]}), "/reuse/source/q"),
        (reusing({"kind": "table", "q": [[[0, NAN]]]}), "/reuse/source/q/0/0/1"),
        (reusing({"kind": "table", "q": [0, 1]}), "/reuse/source/q/0"),
        (reusing({"kind": "table", "q": [[0]] * 3}, action_map=[0, 1]), "/reuse/action_map/1"),
        (
            reusing(TRAINED | {"algorithm": {"kind": "hedge", "algorithms": [UCB_H] * 2}}),
            "/reuse/source/algorithm",
        ),
        (reusing(TRAINED | {"algorithm": UCB_H | {"tune": True}}), "/reuse/source/algorithm"),
        (reusing(TRAINED | {"episodes": 0}), "/reuse/source/episodes"),
        (reusing(state_map=[0]), "/reuse/state_map"),
        (reusing(state_map=[0, 1, 2, 2]), "/reuse/state_map"),
        (reusing(state_map=[0, 3, None]), "/reuse/state_map/1"),
        (reusing(state_map=[0, -1, 2]), "/reuse/state_map/1"),
        (reusing(action_map=[0]), "/reuse/action_map"),
        (reusing(unknown=[{}, {"step": 3}]), "/reuse/unknown/1/step"),
        (reusing(unknown=[{"step": n} for n in (0, 3, 1, 3)]), "/reuse/unknown/1/step"),
        (reusing(unknown=[{"action": 1}, {"action": "up"}]), "/reuse/unknown/1/action"),
        (reusing(unknown=[{"row": 0}]), "/reuse/unknown/0/row"),
        (reusing(unknown_random=-1), "/reuse/unknown_random"),
        (reusing(noise={"epsilon": -1}), "/reuse/noise/epsilon"),
        (reusing(noise={"epsilon": 1, "direction": "up"}), "/reuse/noise/direction"),
        (reusing(margin=INFINITY), "/reuse/margin"),
        (reusing(visits=2**64), "/reuse/visits"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.get("kind"),
)
def test_bad_algorithm(algorithm, pointer):
    assert fault_of(experiment(CHAIN, UCB_H, algorithm)).pointer == f"/algorithms/1{pointer}"


def test_library_reports_every_faulty_field():
    with pytest.raises(SpecError, match="/algorithms/0/c: ") as refusal:
        qreuse_core.run(experiment(CHAIN | {"slip": 2}, UCB_H | {"c": -1}, episodes=0))
    pointers = [fault.pointer for fault in refusal.value.faults]
    assert pointers == ["/mdp/slip", "/algorithms/0/c", "/episodes"]


def test_defaults():
    spec = parsed({"mdp": CHAIN, "algorithms": [UCB_H], "episodes": 1})
    assert (spec.name, spec.tags, spec.regret, spec.keep_q) == ("", [], "exact", False)
    assert list(planned(spec.model_dump()).design.seeds) == list(range(50))


@pytest.mark.parametrize("episodes", [1e3, np.int64(1000)])
def test_whole_numbers_count_as_integers(episodes):
    assert parsed(experiment(episodes=episodes)).episodes == 1000


@pytest.mark.parametrize(
    "algorithm",
    [
        UCB_H | {"c": 1e15, "iota": 1e15},
        UCB_H | {"p": 5e-324},
        {"kind": "ucb_b", "c1": 1e15, "c2": 1e15, "p": 5e-324},
        {"kind": "epsilon_greedy", "epsilon": 5e-324},
        {"kind": "ucbvi", "c": 1e15, "p": 5e-324},
        {"kind": "psrl", "prior": 1e15},
        reusing(visits=2**31 - 1, margin=-1e15, noise={"epsilon": 1e15}),
        reusing(learner={"kind": "ucb_b"}, visits=2**31 - 1),
    ],
    ids=lambda algorithm: algorithm["kind"],
)
def test_most_extreme_values_that_are_accepted_give_finite_results(algorithm):
    mdp = sparse((0, 0, 0, 1, -1e15), (0, 1, 0, 1, 1e15))
    results = qreuse_core.run(experiment(mdp, algorithm, keep_q=True))
    assert np.isfinite(results.q(0)).all()
    assert np.isfinite(results.summary().arms[0].total_regret.ci_high)


def test_stray_field_named_like_the_kind_does_not_capture_other_faults():
    assert fault_of(experiment(CHAIN | {"chain": 1, "slip": 2})).pointer == "/mdp/slip"
