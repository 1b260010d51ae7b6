"""Paired comparisons, against SciPy's tests and figures worked out by formula."""

import math

import numpy as np
import pytest
from scipy import stats

from qreuse_core.analysis.comparison import compare
from qreuse_core.analysis.inference import holm
from tests.core.helpers import CHAIN, SLIPPERY_CHAIN, UCB_H, record, reusing, run, runs_of


def compared(*totals, status="succeeded", level=0.95):
    """Each list of totals against the first."""
    arms = [[record(*each) for each in enumerate(arm)] for arm in totals]
    return compare(status, arms, len(arms), 0, level).comparisons


def test_three_pairs_by_formula():
    (result,) = compared([10, 20, 30], [9, 18, 24])
    # The differences are -1, -2 and -6. With two degrees of freedom, Student's t has the closed
    # form p = 1 - |t| / √(2 + t²).
    standard_error = math.sqrt((4 + 1 + 9) / 2 / 3)
    t, critical = 3 / standard_error, 0.95 * math.sqrt(2 / (1 - 0.95**2))
    assert result.p_value == result.p_adjusted == pytest.approx(1 - t / math.sqrt(2 + t**2))
    assert result.difference.mean == -3
    assert result.difference.ci_low == pytest.approx(-3 - critical * standard_error)
    assert result.difference.ci_high == pytest.approx(-3 + critical * standard_error)
    assert (result.pairs, result.win_rate, result.verdict) == (3, 1, "inconclusive")
    assert result.regret_ratio == pytest.approx(51 / 60)


def test_comparison_agrees_with_the_series():
    learner = UCB_H | {"c": 0.02}
    algorithms = learner, reusing(learner=learner, noise={"epsilon": 1})
    results = run(SLIPPERY_CHAIN, *algorithms, episodes=95, seeds=12)
    baseline, arm = results.regret(0), results.regret(1)
    (result,) = results.comparison(level=0.9).comparisons
    test = stats.ttest_rel(arm.sum(axis=1), baseline.sum(axis=1))
    assert result.p_value == pytest.approx(test.pvalue)
    interval = result.difference.ci_low, result.difference.ci_high
    assert interval == pytest.approx(tuple(test.confidence_interval(0.9)))
    assert result.regret_ratio == pytest.approx(arm.sum() / baseline.sum())
    assert result.win_rate == pytest.approx(np.mean(arm.sum(axis=1) < baseline.sum(axis=1)))
    assert result.jumpstart == pytest.approx((baseline - arm)[:, 0].mean())
    assert result.final_gain == pytest.approx((baseline - arm)[:, -10:].mean())


def test_ties_count_half():
    assert compared([5, 5, 5, 5], [4, 4, 5, 9])[0].win_rate == 2.5 / 4


def test_identical_arms():
    (result,) = run(CHAIN, UCB_H, UCB_H, seeds=5).comparison().comparisons
    assert (result.p_value, result.win_rate, result.regret_ratio) == (1, 0.5, 1)
    assert dict(result.difference) == {"mean": 0, "ci_low": 0, "ci_high": 0}
    assert result.verdict == "inconclusive"


def test_difference_in_rounding_alone_gets_no_verdict():
    (result,) = compared([0.3] * 50, [0.1 + 0.2] * 50)
    assert (result.p_value, result.win_rate, result.verdict) == (1, 0.5, "inconclusive")


@pytest.mark.parametrize(
    ("pairs", "verdict"), [(2, "inconclusive"), (5, "inconclusive"), (6, "worse")]
)
def test_constant_difference_gets_the_sign_test(pairs, verdict):
    # Adding 0.1 rounds differently for each total.
    totals = np.arange(pairs) * 1.7
    (result,) = compared(totals, totals + 0.1)
    assert (result.p_value, result.verdict) == (2 ** (1 - pairs), verdict)


def test_one_pair_has_no_test():
    (result,) = compared([5], [3])
    assert dict(result.difference) == {"mean": -2, "ci_low": None, "ci_high": None}
    assert (result.p_value, result.p_adjusted, result.verdict) == (None, None, "inconclusive")


def test_no_pairs_no_figures():
    (result,) = compared([5, 6], [])
    assert result.model_dump(exclude_none=True) == {"arm": 1, "baseline_arm": 0, "pairs": 0}


def test_only_seeds_that_both_finished_are_paired():
    baseline = [record(7, 10), record(3, 20), record(1, 1000)]
    arm = [record(3, 19), record(9, 5000), record(7, 7)]
    (result,) = compare("cancelled", [baseline, arm], 2, 0, 0.95).comparisons
    assert (result.pairs, result.difference.mean) == (2, -2)
    assert result.regret_ratio == pytest.approx(26 / 30)


def test_no_ratio_to_a_baseline_without_regret():
    assert compared([0, 0], [1, 2])[0].regret_ratio is None
    assert compared([1, 2], [0, 0])[0].regret_ratio == 0


@pytest.mark.parametrize(
    ("p_values", "adjusted"),
    [
        # In ascending order, times 4, 3, 2 and 1; then never below an earlier one, nor above 1.
        ([0.01, 0.04, 0.03, 0.005], [0.03, 0.06, 0.06, 0.02]),
        ([0.6, 0.02, 0.02, 0.7], [1, 0.08, 0.08, 1]),
        ([], []),
    ],
)
def test_holm(p_values, adjusted):
    assert holm(p_values) == pytest.approx(adjusted)


def test_verdict_follows_the_adjusted_p_value_and_the_level():
    # Alone, each has p = 1/32. The arm with one pair is not tested, so it is not counted.
    arms = [5] * 6, [4] * 6, [6] * 6, [1]
    assert [each.p_adjusted for each in compared(*arms)] == [1 / 16, 1 / 16, None]
    assert {each.verdict for each in compared(*arms)} == {"inconclusive"}
    verdicts = [each.verdict for each in compared(*arms, level=0.9)]
    assert verdicts == ["better", "worse", "inconclusive"]


@pytest.mark.parametrize(
    ("status", "verdict"),
    [
        ("queued", None),
        ("running", None),
        ("succeeded", "better"),
        ("cancelled", "better"),
        ("failed", "better"),
    ],
)
def test_no_verdict_before_the_end(status, verdict):
    (result,) = compared([5] * 9, [4] * 9, status=status)
    assert (result.p_adjusted, result.verdict) == (2**-8, verdict)


def test_each_arm_meets_the_baseline_of_its_point_and_holm_spans_the_sweep():
    algorithms = [{"kind": "max_optimal", "c": c} for c in (0.05, 0.1, 0.15)]
    results = run(CHAIN, *algorithms, episodes=300, seeds=8, sweep={"mdp.start": [0, "uniform"]})
    comparisons = results.comparison(baseline=1).comparisons
    assert [(each.arm, each.baseline_arm) for each in comparisons] == [
        (0, 1),
        (2, 1),
        (3, 4),
        (5, 4),
    ]
    assert [(each.p_value, each.p_adjusted) for each in comparisons] == [(2**-7, 2**-5)] * 4
    assert [each.verdict for each in comparisons] == ["better", "worse"] * 2


def test_one_algorithm_has_nothing_to_be_compared_with():
    assert run().comparison().comparisons == []


@pytest.mark.parametrize("baseline", [-1, 2])
def test_baseline_indexes_the_algorithms_and_not_the_arms(baseline):
    results = run(CHAIN, UCB_H, UCB_H, sweep={"episodes": [1, 2]})
    with pytest.raises(ValueError, match="baseline"):
        results.comparison(baseline=baseline)


def test_arms_equal_in_distribution_get_a_verdict_in_one_comparison_of_twenty():
    # Actions 0 and 2 both move left, so forgetting either is the same in distribution. Each arm
    # is left with the noise of the other action, which is drawn independently.
    mdp, learner = SLIPPERY_CHAIN | {"actions": 3}, {"kind": "epsilon_greedy"}
    twins = [
        reusing(learner=learner, unknown=[{"action": action}], noise={"epsilon": 1.5}, visits=5)
        for action in (0, 2)
    ]
    trials, seeds = 400, 5
    results = run(mdp, *twins, episodes=15, seeds=trials * seeds)
    arms = [[each.record for each in runs_of(results, arm)] for arm in (0, 1)]
    comparisons = [
        compare("succeeded", [arm[trial::trials] for arm in arms], 2, 0, 0.95).comparisons[0]
        for trial in range(trials)
    ]
    assert all(each.p_value < 1 for each in comparisons)
    verdicts = sum(each.verdict != "inconclusive" for each in comparisons)
    # 20 are expected, with a standard deviation of 4.4.
    assert 5 <= verdicts <= 32
