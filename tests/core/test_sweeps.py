import json

import pytest
from numpy.testing import assert_array_equal

import qreuse_core
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    OPTIMAL,
    UCB_H,
    experiment,
    fault_of,
    grid,
    parsed,
    planned,
    random_mdp,
    reusing,
    run,
    sparse,
    tabular,
)

PSRL = {"kind": "psrl"}


def points(sweep):
    return [each.arm.params for each in planned(experiment(sweep=sweep)).arms]


def assert_same_runs(swept, arm, mdp, algorithm, **fields):
    assert_array_equal(swept.regret(arm), run(mdp, algorithm, **fields).regret(0))


@pytest.mark.parametrize("sweep", [[], {}])
def test_no_sweep_is_one_point(sweep):
    assert points(sweep) == [{}]


def test_last_axis_varies_fastest_and_an_axis_advances_together():
    sweep = [{"mdp.states": [3, 5], "mdp.horizon": [4, 6]}, {"episodes": [1, 2, 3]}]
    assert points(sweep) == [
        {"mdp.states": states, "mdp.horizon": horizon, "episodes": episodes}
        for states, horizon in [(3, 4), (5, 6)]
        for episodes in (1, 2, 3)
    ]


def test_single_object_is_an_axis_for_each_path_sorted_by_path():
    short = {"mdp.states": [3, 5], "episodes": [1, 2, 3]}
    assert points(short) == points([{"episodes": [1, 2, 3]}, {"mdp.states": [3, 5]}])


def test_arms_count_through_the_algorithms_at_each_point():
    plan = planned(experiment(CHAIN, UCB_H, PSRL, sweep={"episodes": [7, 9]}, seeds=5))
    arms = [(each.arm.index, each.arm.label, each.episodes) for each in plan.arms]
    assert arms == [(0, "UCB-H", 7), (1, "PSRL", 7), (2, "UCB-H", 9), (3, "PSRL", 9)]
    assert (plan.runs, plan.steps) == (4 * 5, 2 * (7 + 9) * 3 * 5)


def test_each_arm_equals_its_spec_run_alone():
    # `slip` and `c` are left at their defaults, and PSRL has no `c`.
    sweep = [
        {"mdp.states": [3, 5], "mdp.slip": [0.3, 0.1]},
        {"algorithms.*.c": [0.01, 0.05]},
        {"episodes": [20, 35], "algorithms.1.reuse.unknown_random": [2, 9]},
    ]
    swept = run(CHAIN, UCB_H, reusing(), PSRL, sweep=sweep)
    alone = [
        (CHAIN | {"states": states, "slip": slip}, algorithm, episodes)
        for states, slip in [(3, 0.3), (5, 0.1)]
        for learner in (UCB_H | {"c": 0.01}, UCB_H | {"c": 0.05})
        for episodes, unknown in [(20, 2), (35, 9)]
        for algorithm in (learner, reusing(learner=learner, unknown_random=unknown), PSRL)
    ]
    assert len(swept.arms) == len(alone)
    for arm, (mdp, algorithm, episodes) in enumerate(alone):
        assert_same_runs(swept, arm, mdp, algorithm, episodes=episodes)


def from_chain(**fields):
    return reusing(OPTIMAL | {"mdp": CHAIN | fields}, freeze=True)


@pytest.mark.parametrize("index", ["0", "*"])
@pytest.mark.parametrize(
    ("written", "path", "value", "meant"),
    [
        ({"kind": "max_optimal"}, "cell.state", 1, {"kind": "max_optimal", "cell": {"state": 1}}),
        (UCB_H, "iota", 0.5, UCB_H | {"iota": 0.5}),
        (UCB_H | {"iota": 0.5}, "iota", None, UCB_H),
        (UCB_H, "reuse", {"source": OPTIMAL}, reusing()),
        (from_chain(), "reuse.source.mdp.slip", 0.9, from_chain(slip=0.9)),
        (reusing(), "reuse.unknown", [{"step": 1}], reusing(unknown=[{"step": 1}])),
        (reusing(unknown=[{}]), "reuse.unknown.0.step", 1, reusing(unknown=[{"step": 1}])),
        (
            reusing(noise={"epsilon": 0}),
            "reuse.noise.epsilon",
            2,
            reusing(noise={"epsilon": 2}),
        ),
    ],
)
def test_paths_reach_nested_fields(written, path, value, meant, index):
    swept = run(CHAIN, written, sweep={f"algorithms.{index}.{path}": [value]})
    assert_same_runs(swept, 0, CHAIN, meant)
    assert (swept.regret(0) != run(CHAIN, written).regret(0)).any()


def test_path_may_lead_into_an_object_that_was_left_out():
    swept = run(CHAIN, reusing(), sweep={"algorithms.0.reuse.noise.epsilon": [2]})
    assert_same_runs(swept, 0, CHAIN, reusing(noise={"epsilon": 2}))


def test_sweeping_the_mdp_moves_its_optimal_source_but_not_a_named_one():
    swept = run(CHAIN, reusing(freeze=True), from_chain(), sweep={"mdp.slip": [0, 1]})
    assert [swept.regret(arm).any() for arm in range(4)] == [False, False, False, True]


def test_derived_defaults_follow_the_sweep():
    swept = run({"kind": "deep_sea", "size": 2}, PSRL, sweep={"mdp.size": [3, 4]})
    assert_same_runs(swept, 1, {"kind": "deep_sea", "size": 4}, PSRL)


@pytest.mark.parametrize(
    ("sweep", "pointer", "words"),
    [
        ({"mdp.size": [1]}, "/sweep/mdp.size", "no field mdp.size"),
        ([{"episodes": [1]}, {"mdp.size": [1]}], "/sweep/1/mdp.size", "no field mdp.size"),
        ({"algorithms.2.c": [1]}, "/sweep/algorithms.2.c", "no field"),
        ({"algorithms.1.c": [1]}, "/sweep/algorithms.1.c", "no field"),
        ({"algorithms.*.epsilon": [1]}, "/sweep/algorithms.*.epsilon", "no field"),
        ({"seeds": [1]}, "/sweep/seeds", "can be swept"),
        ({"mdp": [CHAIN]}, "/sweep/mdp", "can be swept"),
        ({"algorithms.-1.c": [1]}, "/sweep/algorithms.-1.c", "can be swept"),
        ({"a/b~": [1]}, "/sweep/a~1b~0", "can be swept"),
        ({"episodes": []}, "/sweep/episodes", "at least 1"),
        ({"episodes": 5}, "/sweep/episodes", "list"),
        ([{}], "/sweep/0", "one or more paths"),
        ([{"episodes": [1, 2], "mdp.states": [3]}], "/sweep/0", "equally long"),
        ([{"episodes": [1]}, {"episodes": [2]}], "/sweep/1/episodes", "overlap"),
        ({"algorithms.*.c": [1], "algorithms.0.c": [2]}, "/sweep/algorithms.0.c", "overlap"),
        (
            {"algorithms.0.cell": [{}], "algorithms.0.cell.step": [1], "algorithms.0.c": [1]},
            "/sweep/algorithms.0.cell.step",
            "overlap",
        ),
        ({"mdp.slip": [0, float("nan")]}, "/sweep/mdp.slip/1", "finite"),
        ({"algorithms.0.label": ["a\0"]}, "/sweep/algorithms.0.label/0", "NUL"),
        # A value that is wrong in itself is named, with its path, among the point's others.
        ({"mdp.horizon": [3, 0]}, "/sweep/mdp.horizon/1", "mdp.horizon = 0"),
        ({"episodes": [1, "2"], "mdp.slip": [0]}, "/sweep/episodes/1", 'episodes = "2"'),
        (
            [{"mdp.states": [3, 4]}, {"mdp.slip": [0, 0.5, 2]}, {"episodes": [5]}],
            "/sweep/1/mdp.slip/2",
            "mdp.slip = 2",
        ),
        ({"algorithms.*.c": [1, -1], "episodes": [5]}, "/sweep/algorithms.*.c/1", "c = -1"),
        # So is one that only another field makes wrong, or a limit.
        ({"mdp.states": [3, 2]}, "/algorithms/0/cell/state", "mdp.states = 2"),
        ({"mdp.horizon": [3, 1001]}, "/sweep/mdp.horizon/1", "`horizon`"),
    ],
)
def test_bad_sweep_is_refused_at_its_path(sweep, pointer, words):
    last_state_unknown = {"kind": "max_optimal", "cell": {"state": 2}}
    fault = fault_of(experiment(CHAIN, last_state_unknown, PSRL, sweep=sweep))
    assert fault.pointer == pointer
    assert words in fault.detail


def test_fault_that_the_sweep_does_not_cause_stays_at_its_field():
    assert (
        fault_of(experiment(CHAIN | {"start": 7}, sweep={"episodes": [1]})).pointer == "/mdp/start"
    )


def test_spec_need_only_be_valid_at_its_points():
    swept = run(CHAIN | {"start": 7}, sweep={"mdp.states": [8]})
    assert_same_runs(swept, 0, CHAIN | {"start": 7, "states": 8}, UCB_H)


@pytest.mark.parametrize(
    "mdp",
    [
        CHAIN,
        {"kind": "deep_sea", "size": 3},
        {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 7},
        grid("S.", ".G"),
        tabular(random_mdp(0, rewards=(-3, 3))),
        sparse((0, 1, 1, 1, 0.5), (0, 0, 0, 1), (1, 0, 0, 1, 1, True)),
    ],
    ids=lambda mdp: mdp["kind"],
)
def test_dumped_spec_gives_the_same_results(mdp):
    trained = {"kind": "trained", "algorithm": UCB_H, "episodes": 5}
    algorithms = *EVERY_LEARNER, reusing(trained, unknown=[{"step": 1}], noise={"epsilon": 0.1})
    sweep = {"episodes": [9, 12], "algorithms.*.p": [0.2]}
    spec = experiment(mdp, *algorithms, sweep=sweep, seeds=[4])
    dumped = json.loads(parsed(spec).model_dump_json())
    assert dumped["algorithms"][0]["tie_break"] == "random"
    assert dumped["algorithms"][0]["iota"] is None
    first, second = qreuse_core.run(spec), qreuse_core.run(dumped)
    assert first.arms == second.arms
    for arm in first.arms:
        assert_array_equal(first.regret(arm.index), second.regret(arm.index))


def test_fault_of_another_field_stays_there_and_names_the_point():
    # Three states are too few for the cell, whatever the bonus.
    sweep = [{"mdp.states": [5, 3]}, {"algorithms.0.c": [0.1]}]
    spec = experiment(CHAIN | {"states": 5}, {"kind": "max_optimal", "cell": {"state": 4}})
    fault = fault_of(spec | {"sweep": sweep})
    assert fault.pointer == "/algorithms/0/cell/state"
    assert fault.detail.startswith("at mdp.states = 3, algorithms.0.c = 0.1: ")


def test_wildcard_leads_into_an_object_that_was_left_out():
    algorithms = reusing(noise={"epsilon": 0}), reusing()
    swept = run(CHAIN, *algorithms, sweep={"algorithms.*.reuse.noise.epsilon": [2]})
    assert all(arm.reuse.max_error > 0 for arm in swept.summary().arms)


@pytest.mark.parametrize("path", ["algorithms.0.kind", "algorithms.*.kind"])
def test_swept_kind_brings_its_own_defaults_also_after_a_dump(path):
    # c is 0.01 for ucbvi and 0.1 for ucb_h.
    spec = experiment(CHAIN, {"kind": "ucbvi"}, sweep={path: ["ucbvi", "ucb_h", "psrl"]})
    for spelling in spec, parsed(spec).model_dump(mode="json"):
        swept = qreuse_core.run(spelling)
        for arm, kind in enumerate(spec["sweep"][path]):
            assert_same_runs(swept, arm, CHAIN, {"kind": kind})


def test_swept_kind_keeps_what_was_written():
    swept = run(CHAIN, {"kind": "ucbvi", "c": 0.01}, sweep={"algorithms.0.kind": ["ucb_h"]})
    assert_same_runs(swept, 0, CHAIN, UCB_H | {"c": 0.01})


def test_a_note_says_what_a_wildcard_did_not_reach():
    trained = reusing({"kind": "trained", "algorithm": UCB_H, "episodes": 5})
    hedge = {"kind": "hedge", "algorithms": [UCB_H, PSRL]}
    sweep = {"algorithms.*.c": [0.01]}
    (note,) = planned(
        experiment(CHAIN, UCB_H, {"kind": "ucb_b"}, trained, hedge, sweep=sweep)
    ).notes
    assert "algorithm 1 (ucb_b), which has no c" in note
    assert "algorithms.2.reuse.source.algorithm.c" in note
    assert "algorithms.3.algorithms.0.c" in note
    assert planned(experiment(CHAIN, UCB_H, {"kind": "ucbvi"}, sweep=sweep)).notes == []
