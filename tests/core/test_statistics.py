"""Summaries and curves, against figures worked out from the regret series."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from qreuse_core.analysis.records import ArmFacts, ArmRuns, CandidateRuns
from qreuse_core.analysis.reports import Arm
from qreuse_core.analysis.summary import curves_of, summarise
from tests.core.helpers import (
    CHAIN,
    SLIPPERY_CHAIN,
    UCB_H,
    record,
    reusing,
    run,
    runs_of,
    solved,
    sparse,
)
from tests.core.made_up import arms_of, paying

ARM = Arm(index=0, label="arm", params={})
FACTS = ArmFacts(algorithm=0, key="key", problem="problem")
LEARNER = UCB_H | {"c": 0.02}
ALGORITHM_1 = {"kind": "max_optimal"}


def summary_of(records, bins=None, level=0.95, threshold=0.05):
    bins = np.zeros((len(records), 1)) if bins is None else np.array(bins, dtype=float)
    runs = ArmRuns(ARM, bins.shape[1], records, bins, FACTS)
    return summarise("succeeded", [runs], level, threshold).arms[0]


def of_totals(totals, **options):
    return summary_of([record(*each) for each in enumerate(totals)], **options).total_regret


def interval(samples, level):
    half_width = stats.t.ppf((1 + level) / 2, len(samples) - 1) * stats.sem(samples)
    return samples.mean(axis=0) - half_width, samples.mean(axis=0) + half_width


# Student's t with four degrees of freedom, from a printed table.
@pytest.mark.parametrize(("level", "t"), [(0.9, 2.132), (0.95, 2.776), (0.99, 4.604)])
def test_stat_of_five_runs(level, t):
    stat = of_totals([4, 1, 10, 2, 3], level=level)
    assert (stat.mean, stat.median, stat.min, stat.max) == (4, 3, 1, 10)
    assert stat.std == pytest.approx(math.sqrt((0 + 9 + 36 + 4 + 1) / 4))
    half_width = t * stat.std / math.sqrt(5)
    ends = max(0, 4 - half_width), 4 + half_width
    assert (stat.ci_low, stat.ci_high) == pytest.approx(ends, abs=1e-3)


def test_constant_has_exactly_no_spread():
    # The floating-point mean of these is not 0.1.
    stat = of_totals([0.1] * 3)
    assert (stat.mean, stat.std, stat.ci_low, stat.ci_high) == (0.1, 0, 0.1, 0.1)


def test_one_run_has_no_interval():
    results = run(seeds=1)
    stat, band = results.summary().arms[0].total_regret, results.curves().arms[0].cumulative
    assert stat.mean == stat.median == stat.min == stat.max == results.regret(0).sum()
    assert stat.std is stat.ci_low is stat.ci_high is band.ci_low is band.ci_high is None


def test_no_runs_no_figures():
    figures = summary_of([]).model_dump(exclude_none=True)
    naming = {"costs", "index", "label", "name", "params", "unused_params", "algorithm", "style"}
    assert (set(figures) - naming, figures["runs"]) == ({"runs"}, 0)
    arm = curves_of(ArmRuns(ARM, 3, [], np.empty((0, 3)), FACTS), 0.95, 1000)
    assert (arm.runs, arm.regret, arm.cumulative) == (0, None, None)


@pytest.mark.parametrize("episodes", [2, 9, 10, 11, 1001, 2503])
def test_summary_agrees_with_the_series(episodes):
    results = run(SLIPPERY_CHAIN, LEARNER, episodes=episodes, seeds=6)
    regret, (summary,) = results.regret(0), results.summary(level=0.8).arms
    figures = {
        "total_regret": regret.sum(axis=1),
        "final_regret": regret[:, -math.ceil(episodes / 10) :].mean(axis=1),
        "last_mistake": ((regret > 0) * np.arange(1, episodes + 1)).max(axis=1),
    }
    for name, values in figures.items():
        expected = [values.mean(), values.std(ddof=1), *interval(values, 0.8)]
        expected += [np.median(values), values.min(), values.max()]
        assert_allclose(list(dict(getattr(summary, name)).values()), expected, atol=1e-9)
    half, cumulative = episodes // 2, regret.mean(axis=0).cumsum()
    slope = math.log(cumulative[-1] / cumulative[half - 1]) / math.log(episodes / half)
    assert summary.growth_exponent == pytest.approx(slope)
    assert summary.runs == 6
    assert summary.start_value == pytest.approx(solved(SLIPPERY_CHAIN).v[0].mean())


def test_growth_exponent_is_zero_once_converged_and_one_for_linear_regret():
    always_random = {"kind": "epsilon_greedy", "epsilon": 1}
    results = run(CHAIN | {"start": 0}, ALGORITHM_1, always_random, episodes=501)
    converged, linear = results.summary().arms
    assert converged.growth_exponent == 0
    assert linear.growth_exponent == pytest.approx(1)


def test_growth_exponent_is_undefined_without_regret_or_with_one_episode():
    (flawless,) = run(CHAIN, reusing(freeze=True)).summary().arms
    assert flawless.growth_exponent is None
    assert flawless.last_mistake.max == 0
    assert run(episodes=1).summary().arms[0].growth_exponent is None


@pytest.mark.parametrize(
    ("regret", "episode"),
    [
        ([[1, 0, 1, 0, 0]], 4),
        ([[0, 0, 0]], 1),
        ([[0, 0, 1]], None),
        ([[1, 0.25, 0.25]], 2),
        # It is the mean that must stay down, not each run.
        ([[1, 0.5, 0], [1, 0, 0.5]], 2),
    ],
)
def test_episodes_to_threshold(regret, episode):
    records = [record(seed, sum(series)) for seed, series in enumerate(regret)]
    assert summary_of(records, regret, threshold=0.25).episodes_to_threshold == episode


def test_episodes_to_threshold_is_the_end_of_a_bin():
    results = run(CHAIN | {"start": 0}, ALGORITHM_1, episodes=10_000)
    # All the regret, at most 5, falls in the first bin of ten episodes.
    assert results.regret(0)[:, :10].sum() == results.regret(0).sum() <= 2 * 5
    assert results.summary().arms[0].episodes_to_threshold == 20
    assert results.summary(threshold=0.5).arms[0].episodes_to_threshold == 10


@pytest.mark.parametrize("unit", [1, 1e9])
@pytest.mark.parametrize(("margin", "rate"), [(-1e-10, 0), (-1e-8, 1)])
def test_optimism_violation_rate_ignores_rounding_in_any_unit(unit, margin, rate):
    bandit = {"kind": "tabular", "horizon": 1, "transitions": [[[1], [1]]], "rewards": [[0, unit]]}
    [arm] = run(bandit, reusing(margin=margin * unit)).summary().arms
    assert arm.optimism_violation_rate == rate
    assert arm.reuse.underestimated_cells == 2 * rate


def test_optimism_fails_at_the_papers_bonus_and_holds_at_a_larger_one():
    mdp, cell = CHAIN | {"slip": 0.2, "start": 1}, {"step": 0, "state": 1, "action": 1}
    algorithms = [ALGORITHM_1 | {"cell": cell, "c": c} for c in (0.1, 1)]
    results = run(mdp, *algorithms, episodes=500, seeds=300)
    small, large = (arm.optimism_violation_rate for arm in results.summary().arms)
    # About 14% in an independent implementation; the standard error here is 2%.
    assert small == pytest.approx(0.14, abs=0.07)
    assert large == 0


def test_optimism_counts_starting_values_and_only_cells_that_learn():
    mdp = sparse((0, 0, 0, 1, 1), (0, 1, 0, 1, 0), horizon=1)
    low = {"kind": "table", "q": [[[None, -0.5]]]}
    results = run(mdp, reusing(low), reusing(low, freeze=True), {"kind": "ucbvi"}, {"kind": "psrl"})
    assert [arm.optimism_violation_rate for arm in results.summary().arms] == [1, 0, None, None]
    assert runs_of(results)[0].record.min_optimism == -0.5


@pytest.mark.parametrize("points", [1, 7, 999, 1000])
@pytest.mark.parametrize("episodes", [1, 50, 1000, 1001, 2503])
def test_curves_agree_with_the_series(episodes, points):
    results = run(SLIPPERY_CHAIN, LEARNER, episodes=episodes, seeds=4)
    regret, (arm,) = results.regret(0), results.curves(points=points, level=0.9).arms
    bins = min(episodes, 1000)
    kept = (
        [i * bins // points for i in range(1, points + 1)] if points < bins else range(1, bins + 1)
    )
    ends = [j * episodes // bins for j in kept]
    assert arm.episodes == ends
    stretches = list(zip([0, *ends], ends, strict=False))
    means = np.array([regret[:, begin:end].mean(axis=1) for begin, end in stretches]).T
    totals = regret.cumsum(axis=1)[:, np.array(ends) - 1]
    for band, samples in [(arm.regret, means), (arm.cumulative, totals)]:
        assert_allclose(band.mean, samples.mean(axis=0), atol=1e-9)
        assert_allclose(
            [band.ci_low, band.ci_high], np.maximum(interval(samples, 0.9), 0), atol=1e-9
        )


def test_curves_of_one_arm():
    results = run(CHAIN, UCB_H, ALGORITHM_1)
    assert results.curves(arm=1).arms == results.curves().arms[1:]


@pytest.mark.parametrize("level", [0, 1, 95, float("nan")])
def test_level_must_be_a_probability(level):
    with pytest.raises(ValueError, match="level"):
        run().summary(level=level)


def test_curves_need_a_point():
    with pytest.raises(ValueError, match="points"):
        run().curves(points=0)


def test_episodes_to_settle_is_free_of_units():
    small, large = (
        run(paying(unit), LEARNER, episodes=600, seeds=4).summary(threshold=5).arms[0]
        for unit in (1, 1000)
    )
    assert large.random_regret == pytest.approx(1000 * small.random_regret)
    assert 1 < small.episodes_to_settle == large.episodes_to_settle
    assert small.episodes_to_threshold != large.episodes_to_threshold


def test_episodes_to_settle_is_a_tenth_of_random_play_and_null_in_old_runs():
    regret = [[9, 0.41, 0.4, 0]]
    assert summary_of([record(0, 9.81, random_regret=4)], regret).episodes_to_settle == 3
    assert summary_of([record(0, 9.81)], regret).episodes_to_settle is None


def test_start_value_is_the_mean_over_each_runs_own_mdp():
    garnet = {"kind": "garnet", "states": 4, "actions": 2, "branching": 2, "horizon": 3}
    values = [solved(garnet | {"seed": seed}).start_value for seed in range(3)]
    [arm] = run(garnet | {"seed": "run"}, seeds=3).summary().arms
    assert len(set(values)) == 3
    assert arm.start_value == pytest.approx(np.mean(values))


def test_tuning_lists_each_candidate_on_the_tuning_seeds():
    results = run(CHAIN, UCB_H | {"tune": {"c": [1, 0.001]}}, episodes=200, tuning_seeds=3)
    tuning, seeds = results.summary().arms[0].tuning, results.spec.tuning_seed_list()
    assert tuning.chosen == {"c": 0.001}
    for candidate in tuning.candidates:
        alone = run(CHAIN, UCB_H | candidate.params, episodes=200, seeds=seeds).summary().arms[0]
        assert (candidate.total_regret, alone.tuning) == (alone.total_regret, None)


def test_unfinished_tuning_has_no_winner():
    candidates = [CandidateRuns({"c": 1}, [record(9, 5)]), CandidateRuns({"c": 2}, [])]
    runs = ArmRuns(
        ARM, 3, [], np.empty((0, 3)), FACTS.model_copy(update={"tuned": True}), candidates
    )
    tuning = summarise("running", [runs], 0.95, 0.05).arms[0].tuning
    assert tuning.chosen is None
    assert [each.total_regret and each.total_regret.mean for each in tuning.candidates] == [5, None]


def test_a_sequence_has_each_tasks_regret_and_a_hedge_its_shares():
    hedge = {"kind": "hedge", "algorithms": [UCB_H, reusing(freeze=True)]}
    results = run({"kind": "sequence", "tasks": [CHAIN] * 2}, UCB_H, hedge, episodes=400)
    plain, hedged = results.summary().arms
    by_task = results.regret(0).reshape(2, 2, 200).sum(axis=2).mean(axis=0)
    assert [task.mean for task in plain.task_regret] == pytest.approx(by_task)
    assert plain.shares is None
    assert sum(hedged.shares) == pytest.approx(1)
    assert hedged.shares[0] < hedged.shares[1]


def test_rare_failures_raise_the_upper_end_by_one_run_that_never_learns():
    def summary(totals, random_regret):
        records = [record(*each, random_regret=random_regret) for each in enumerate(totals)]
        return summarise("succeeded", arms_of(records), 0.95, 0.05)

    def students(totals):
        return stats.t.interval(0.95, len(totals) - 1, np.mean(totals), stats.sem(totals))

    steady = [10, 11, 12, 13] * 10
    failing = [*steady, 100]
    # Over 100 episodes, random play loses less than the worst run, more, and absurdly more.
    for random_regret, unseen in (0.5, 100), (4, 400), (900, 1000):
        found = summary(failing, random_regret)
        total = found.arms[0].total_regret
        assert [finding.code for finding in found.findings] == ["rare_failures"]
        assert (total.mean, total.ci_low) == pytest.approx((np.mean(failing), students(failing)[0]))
        assert total.ci_high == pytest.approx(students([*failing, unseen])[1])
    total = summary(steady, 4).arms[0].total_regret
    assert (total.ci_low, total.ci_high) == pytest.approx(students(steady))
