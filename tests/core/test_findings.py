"""Each finding where it must fire and where it must not, in two units of reward."""

from dataclasses import replace

import pytest

from qreuse_core.analysis.comparison import compare
from qreuse_core.analysis.summary import summarise
from tests.core.helpers import UCB_H, reusing, run
from tests.core.made_up import arms_of, paying, records_of

QUICK = UCB_H | {"c": 0.001}
SLOW = UCB_H | {"c": 10}
FROZEN = reusing(freeze=True)
LOWER = {"ceiling": "steps_left"}


@pytest.fixture(params=[1, 1000])
def unit(request):
    return request.param


def found(code, mdp, *algorithms, **fields):
    """The arms of the one entry with this code."""
    results = run(mdp, *algorithms, **{"episodes": 300, "seeds": 8} | fields)
    findings = results.summary().findings + results.comparison().findings
    entries = [each.arms for each in findings if each.code == code]
    assert len(entries) <= 1
    return entries[0] if entries else []


def test_nothing_learned(unit):
    # The third acts at random, but learns. The last two are a table that cannot learn,
    # and one that has nothing left to learn.
    stuck = reusing({"kind": "table", "q": [[unit, 0]] * 4}, freeze=True)
    arms = SLOW, QUICK, {"kind": "epsilon_greedy", "epsilon": 1}, stuck, reusing(cap=True)
    assert found("nothing_learned", paying(unit), *arms) == [0]


@pytest.mark.parametrize("regret", ["exact", "sampled"])
def test_learning_at_once_is_learning(unit, regret):
    # It has learned all that it will within a hundredth of the episodes.
    dithering = {"kind": "epsilon_greedy", "epsilon": 0.3}
    mdp, fields = paying(unit, length=1, horizon=3), {"episodes": 3000, "regret": regret}
    assert found("nothing_learned", mdp, dithering, SLOW | {"c": 1e6}, seeds=30, **fields) == [1]


def test_nothing_learned_in_a_sequence_looks_within_each_task(unit):
    # Every tenth of the whole holds two tasks, so the last tenth is as bad as the first.
    mdp = {"kind": "sequence", "tasks": [paying(unit)] * 20}
    hedge = {"kind": "hedge", "algorithms": [SLOW, SLOW]}
    assert found("nothing_learned", mdp, QUICK, SLOW, hedge, episodes=3000, seeds=2) == [1, 2]


def test_nothing_learned_needs_no_yardstick():
    [old] = arms_of(records_of([200] * 3, first_regret=2, final_regret=2))
    [finding] = summarise("running", [replace(old, bins=old.bins + 2)], 0.95, 0.05).findings
    assert finding.code == "nothing_learned"
    assert "2 an episode." in finding.detail


def test_best_at_edge(unit):
    lists = [0.03, 0.1, 1], [1, 0.001, 1e-9, 0.1], [0, 0.1, 1], [100, 1000]
    # The others win within a plateau, at the least value allowed, and by next to nothing.
    arms = [UCB_H | {"tune": {"c": values}} for values in lists]
    assert found("best_at_edge", paying(unit), *arms, seeds=1, tuning_seeds=4) == [0]


def test_may_reverse(unit):
    settles = reusing({"kind": "table", "q": [[unit, 0]] * 4}, freeze=True)
    mdp = paying(unit, near=0.39)
    assert found("may_reverse", mdp, QUICK, settles, FROZEN, episodes=150) == [1]
    assert found("may_reverse", mdp, QUICK, settles, FROZEN, episodes=3000) == []


def test_negligible(unit):
    arms = [{"kind": "epsilon_greedy", "epsilon": epsilon} for epsilon in (1, 0.995, 0.5, 1)]
    assert found("negligible", paying(unit), *arms) == [1]


def test_too_few_seeds(unit):
    dithering = reusing(learner={"kind": "epsilon_greedy"}, freeze=True)
    assert found("too_few_seeds", paying(unit), dithering, FROZEN, dithering, seeds=5) == [1]
    assert found("too_few_seeds", paying(unit), dithering, FROZEN, seeds=6) == []


def test_seeds_that_disagree_are_not_merely_too_few():
    arms = arms_of(records_of([5, 5, 5]), records_of([4, 4, 6]))
    assert compare("succeeded", arms, 0.95).findings == []


@pytest.mark.parametrize(
    ("status", "fires"),
    [("cancelled", True), ("failed", True), ("succeeded", False), ("running", False)],
)
def test_stopped_early(status, fires, unit):
    arms = arms_of(records_of([5 * unit] * 9), records_of([4 * unit] * 8), [])
    findings = compare(status, arms, 0.95).findings
    assert [(each.code, each.arms) for each in findings] == [("stopped_early", [0, 1, 2])] * fires


def test_unequal_terms(unit):
    uneven = UCB_H | {"tune": {"c": [0.1]}}, {"kind": "ucbvi"}, UCB_H | LOWER
    even = QUICK, {"kind": "ucbvi", "pool_steps": False}
    assert found("unequal_terms", paying(unit), UCB_H, *uneven, *even, episodes=5) == [1, 2, 3]


def test_a_kind_without_a_ceiling_is_on_no_side_of_it(unit):
    arms = UCB_H | LOWER, {"kind": "psrl", "pool_steps": False}, QUICK | LOWER
    assert found("unequal_terms", paying(unit), *arms, episodes=5) == []
