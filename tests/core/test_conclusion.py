"""One rule recommends an arm, and what the conclusion says is true of what it names."""

from dataclasses import replace

import pytest

from qreuse_core import register_learner
from qreuse_core.analysis.comparison import compare
from tests.core.helpers import CHAIN, UCB_H, experiment, fault_of, grid, reusing, run
from tests.core.made_up import arms_of, paying, records_of

LEARNER = UCB_H | {"c": 0.001, "ceiling": "steps_left"}
LEFT, RIGHT = grid("G.S..", horizon=5), grid("..S.G", horizon=5)


def compared(*totals, status="succeeded", control=None):
    arms = arms_of(*map(records_of, totals))
    if control is not None:
        facts = arms[control].facts.model_copy(update={"role": "control"})
        arms[control] = replace(arms[control], facts=facts)
    return compare(status, arms, 0.95)


@pytest.mark.parametrize(
    ("totals", "outcome", "recommended", "best"),
    [
        ([[100] * 8, [40] * 8, [50] * 8], "winner", [1], [1]),
        ([[100] * 8, [40, 50] * 4, [51, 41] * 4], "winner", [1], []),
        # The least mean may be luck, and so the arm that does beat the baseline is taken.
        ([[100] * 8, [0, 170] * 4, [90] * 8], "winner", [2], []),
        ([[100] * 8, [40, 140] * 4, [300] * 8], "undecided", [], []),
        ([[5], [1]], "undecided", [], []),
        ([[1000] * 8, [999] * 8], "baseline", [0], []),
        ([[5] * 8, [9] * 8], "baseline", [0], [0]),
        # Against C and against D, B has p = 1/32. One such test would pass, but two do not.
        ([[100, 101] * 3, [40] * 6, [50] * 6], "winner", [1], [1]),
        ([[100, 101] * 3, [40] * 6, [50] * 6, [60] * 6], "winner", [1], []),
    ],
)
def test_the_rule(totals, outcome, recommended, best):
    found = compared(*totals)
    assert [each.outcome for each in found.recommendations] == [outcome]
    assert (found.recommended_arms, found.best_arms) == (recommended, best)
    assert len(found.conclusion.split()) <= 45


@pytest.mark.parametrize(
    ("table", "control", "outcome", "recommended"),
    [
        ([40] * 8, [70] * 8, "winner", [1]),
        ([40, 50] * 4, [51, 41] * 4, "control", []),
        ([70] * 8, [40] * 8, "control", []),
        ([120] * 8, [40] * 8, "baseline", [0]),
    ],
)
def test_a_control_is_never_recommended_and_must_be_beaten(table, control, outcome, recommended):
    found = compared([100] * 8, table, control, control=2)
    assert (found.recommendations[0].outcome, found.recommended_arms) == (outcome, recommended)


def test_the_sentences_have_the_figures():
    assert compared([100] * 8, [40] * 8).conclusion.startswith(
        "Use “B”: its total regret is 40, 60% less than the 100 of “A”."
    )


@pytest.mark.parametrize(
    ("totals", "status"),
    [
        ([[5] * 8], "succeeded"),
        ([[9] * 8, [5] * 8], "running"),
        ([[], []], "failed"),
        ([[], [5] * 8, [9] * 8], "cancelled"),
    ],
)
def test_without_two_arms_that_have_ended_nothing_is_recommended(totals, status):
    found = compared(*totals, status=status)
    assert found.recommendations == found.recommended_arms == []
    assert "Nothing can be concluded" in found.conclusion


def test_a_lead_that_will_not_last_is_a_finding_which_the_conclusion_does_not_repeat():
    settles = reusing({"kind": "table", "q": [[1, 0]] * 4}, LEARNER, freeze=True)
    found = run(paying(1, near=0.37), LEARNER, settles, episodes=100, seeds=8).comparison()
    assert found.recommended_arms == [1]
    assert [each.code for each in found.findings] == ["may_reverse"]
    assert "overtake" not in found.conclusion


def test_a_shuffled_table_is_a_control():
    arms = LEARNER, reusing(learner=LEARNER, shuffle=True), LEARNER | {"role": "control"}
    assert [each.role for each in run(CHAIN, *arms)._study.facts] == [None, "control", "control"]


def test_each_condition_has_a_row():
    frozen = reusing({"kind": "optimal", "mdp": LEFT}, LEARNER, freeze=True) | {"label": "Frozen"}
    sweep = {"mdp.layout": [LEFT["layout"], RIGHT["layout"]]}
    found = run(LEFT, LEARNER, frozen, sweep=sweep, episodes=300, seeds=8).comparison()
    assert [(each.condition, each.name) for each in found.recommendations] == [
        ({"layout": '["G.S.."]'}, "Frozen"),
        ({"layout": '["..S.G"]'}, "UCB-H"),
    ]
    _, first, second = found.conclusion.partition("\n\n")[2].splitlines()
    assert first.split()[:3] == ['["G.S.."]', "use", "“Frozen”"]
    assert second.split()[:3] == ['["..S.G"]', "use", "“UCB-H”"]


def test_one_arm_as_the_baseline_leaves_no_condition_out():
    sweep = {"algorithms.0.c": [1, 0.001], "mdp.states": [3, 4]}
    results = run(CHAIN, UCB_H, sweep=sweep, episodes=200, seeds=8)
    found = results.comparison(baseline_arm=0).recommendations
    assert [(each.condition, each.baseline_arm, each.arm) for each in found] == [
        ({"states": "3"}, 0, 2),
        ({"states": "4"}, 1, 3),
    ]


def test_what_all_conditions_share_is_said_and_nothing_else():
    mdp = {"kind": "river_swim", "discount": 0.9, "continuing": True}
    arms = [{"kind": "q_learning", "epsilon": epsilon} for epsilon in (0.1, 0.5)]
    found = run(mdp, *arms, sweep={"mdp.discount": [0.8, 0.9]}).comparison()
    about = found.conclusion.partition("\n")[0]
    assert "a continuing task" in about
    assert "100 steps an episode" in about
    assert "discount" not in about


def test_the_name_of_a_plugins_field_changes_no_advice():
    @register_learner("test.named_like_a_condition")
    class Fixed:
        def __init__(self, task, rng, *, noise: float = 0.0):
            self._policy = [[[noise, 1 - noise]] * task.states] * task.horizon

        def policy(self):
            return self._policy

        def observe(self, states, actions, rewards):
            pass

    sweep = {"algorithms.0.noise": [0.5, 0.0]}
    found = run(CHAIN, {"kind": "test.named_like_a_condition"}, sweep=sweep, seeds=8).comparison()
    assert [(each.condition, each.arm) for each in found.recommendations] == [({}, 1)]


def test_two_algorithms_with_one_label_are_refused():
    twins = [UCB_H | {"label": "Ours"}, {"kind": "psrl", "label": "Ours"}]
    assert fault_of(experiment() | {"algorithms": twins}).pointer == "/algorithms/1/label"


def test_an_interval_of_a_regret_stops_at_zero():
    results = run(CHAIN, UCB_H, episodes=30, seeds=2)
    [arm], [curves] = results.summary().arms, results.curves().arms
    assert 2 * arm.final_regret.mean < arm.final_regret.ci_high
    assert arm.final_regret.ci_low == min(curves.regret.ci_low) == 0


def test_scaled_rewards_are_noted_only_where_a_learner_sees_them():
    assert not run(paying(5), {"kind": "q_learning"}).notes
    assert run(paying(5), {"kind": "q_learning"}, UCB_H).notes
