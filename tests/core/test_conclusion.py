"""The conclusion recommends what the runs support, and no more."""

import pytest

from qreuse_core.analysis.comparison import compare
from tests.core.helpers import UCB_H, grid, reusing, run
from tests.core.made_up import arms_of, paying, records_of

LEARNER = UCB_H | {"c": 0.001, "ceiling": "steps_left"}
LEFT, RIGHT = grid("G.S..", horizon=5), grid("..S.G", horizon=5)


def concluded(*totals, status="succeeded"):
    return compare(status, arms_of(*map(records_of, totals)), 0.95).conclusion


def ways_to_use(table, mdp, **fields):
    """Labels that mislead, since the conclusion must not rest on them."""
    source = {"kind": "optimal", "mdp": table}
    frozen, capped = (reusing(source, LEARNER, **{way: True}) for way in ("freeze", "cap"))
    arms = LEARNER | {"label": "S"}, frozen | {"label": "F"}, capped | {"label": "C"}
    return run(mdp, *arms, **{"episodes": 300, "seeds": 8} | fields).comparison().conclusion


def test_the_best_beats_the_runner_up_and_the_margin_is_given():
    text = concluded([100] * 8, [40] * 8, [50] * 8)
    assert text.startswith("Use “B”.")
    assert "is 40: 60% less than the 100 of “A”" in text
    assert "the best arm, and beats the runner-up, “C” (50)" in text


def test_a_leader_that_ties_with_the_runner_up_is_not_the_best():
    text = concluded([100] * 8, [40, 50] * 4, [51, 41] * 4)
    assert text.startswith("Use “B”.")
    assert "do not separate it from “C”" in text
    assert "best" not in text


def test_a_lead_that_may_be_luck_is_not_passed_over_in_silence():
    text = concluded([100] * 8, [40, 140] * 4, [300] * 8)
    assert text.startswith("Keep to “A”.")
    assert "“B” has the least mean regret, 90, but it would take about" in text


def test_the_runner_up_must_lose_after_correction():
    # Against C and against D, B has p = 1/32. One such test would pass, but two do not.
    baseline, leader = [100, 101] * 3, [40] * 6
    assert "the best" in concluded(baseline, leader, [50] * 6)
    assert "best" not in concluded(baseline, leader, [50] * 6, [60] * 6)


@pytest.mark.parametrize(
    ("totals", "status", "start"),
    [
        ([[5, 7, 6], [6, 5, 6]], "succeeded", "Nothing can be concluded: with 3 seeds"),
        ([[5], [1]], "succeeded", "Nothing can be concluded: with 1 seed,"),
        ([[1000] * 8, [999] * 8], "succeeded", "Nothing speaks for one arm"),
        ([[5] * 8], "succeeded", "There is only one distinct arm"),
        ([[5] * 8, [9] * 8], "succeeded", "Use “A”. It is the best arm"),
        ([[5] * 8, [9] * 8, [4, 6] * 4], "succeeded", "Keep to “A”."),
        ([[9] * 8, [5] * 8], "running", "The experiment is still running."),
        ([[], []], "failed", "Nothing can be concluded, since no run has finished."),
        ([[], [5] * 8, [9] * 8], "cancelled", "Nothing can be concluded, since the baseline"),
    ],
)
def test_plain_cases(totals, status, start):
    text = concluded(*totals, status=status)
    assert text.startswith(start)
    assert ("cannot be trusted" in text) == (status in ("failed", "cancelled"))


def test_the_right_table_is_recommended_though_its_uses_tie():
    text = ways_to_use(LEFT, LEFT)
    assert text.startswith("Use “C”.")
    assert "best" not in text


@pytest.mark.parametrize("episodes", [3, 30, 300])
@pytest.mark.parametrize("unit", [1, 1000])
def test_a_table_for_the_lesser_goal_is_never_frozen_even_while_it_leads(episodes, unit):
    table, mdp = paying(unit, near=0.3, far=0), paying(unit, near=0.3)
    text = ways_to_use(table, mdp, episodes=episodes)
    assert "“F” does" not in text
    assert "Use “F”" not in text


def test_a_table_for_the_opposite_goal_does_not_help():
    assert ways_to_use(RIGHT, LEFT).startswith("Reuse does not help here. Use “S”.")


def test_a_frozen_lead_that_will_not_last():
    settles = reusing({"kind": "table", "q": [[1, 0]] * 4}, LEARNER, freeze=True) | {"label": "F"}
    results = run(paying(1, near=0.37), LEARNER, settles, episodes=100, seeds=8)
    text = results.comparison().conclusion
    assert text.startswith("Use “UCB-H” for longer runs")
    assert "is frozen, and it goes on losing 0.15 an episode" in text
    assert "would overtake it near episode" in text


def test_nothing_learned_is_said_first():
    arms = UCB_H | {"c": 10}, UCB_H | {"c": 20}
    text = run(paying(1), *arms, episodes=200, seeds=8).comparison().conclusion
    assert text.startswith("Nothing was learned in 200 episodes")


def test_tuning_is_said_not_to_be_charged_and_to_be_uneven():
    tuned = UCB_H | {"tune": {"c": [0, 1]}, "label": "T"}
    text = run(paying(1), UCB_H, tuned, episodes=200, seeds=8).comparison().conclusion
    assert "only “T” is tuned" in text
    assert "tuning is not charged" in text


def test_a_sweep_of_one_algorithm_has_a_winner():
    results = run(paying(1), episodes=200, seeds=8, sweep={"algorithms.0.c": [1, 0.001, 0.1]})
    assert results.comparison().conclusion.startswith("Use “UCB-H, c = 0.001”. It is the best")


def test_each_mdp_of_a_sweep_is_judged_by_itself():
    text = ways_to_use(LEFT, LEFT, sweep={"mdp.layout": [LEFT["layout"], RIGHT["layout"]]})
    assert 'Use “C” at layout = ["G.S.."]: it has 100% less regret than “S”.' in text
    assert 'Use “S” at layout = ["..S.G"]: it is the best arm.' in text
    assert "in both conditions" in ways_to_use(LEFT, LEFT, sweep={"episodes": [200, 300]})
