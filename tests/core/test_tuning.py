"""Tuning on separate seeds, and the keys that name runs."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import qreuse_core
from qreuse_core.experiment import prices
from qreuse_core.library.verifying import verify
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    OPTIMAL,
    SLIPPERY_CHAIN,
    UCB_H,
    experiment,
    fault_of,
    name_of,
    planned,
    reusing,
    run,
    runs_of,
)

TOP = 2**32 - 1
HEDGE = {"kind": "hedge", "algorithms": [UCB_H, reusing(freeze=True)]}
GARNET = {"kind": "garnet", "states": 4, "actions": 2, "branching": 2, "horizon": 3}


def candidates_of(algorithm):
    return [each.params for each in planned(experiment(CHAIN, algorithm)).arms[0].candidates]


@pytest.mark.parametrize("mdp", [SLIPPERY_CHAIN, GARNET | {"seed": "run"}], ids=["one", "by run"])
def test_a_tuned_arm_is_the_spec_with_its_winner_written_in(mdp):
    def written(c=0.1, visits=0):
        return reusing(learner=UCB_H | {"c": c}, noise={"epsilon": 2}, visits=visits)

    tuned = written() | {"tune": {"c": [1, 0.001, 0.1], "reuse.visits": [0, 20]}}
    results = run(mdp, tuned, seeds=3, tuning_seeds=2, keep_q=True)
    tuning = results.summary().arms[0].tuning

    # Each candidate, as a plain spec on the two greatest seeds.
    grid = [(c, visits) for c in (1, 0.001, 0.1) for visits in (0, 20)]
    trial = run(mdp, *(written(*each) for each in grid), seeds=[TOP, TOP - 1])
    means = [trial.regret(arm).sum(axis=1).mean() for arm in range(len(grid))]
    assert [tuple(each.params.values()) for each in tuning.candidates] == grid
    assert [each.total_regret.mean for each in tuning.candidates] == pytest.approx(means)
    assert np.argmin(means) > 0
    assert tuple(tuning.chosen.values()) == grid[np.argmin(means)]

    plain = run(mdp, written(*grid[np.argmin(means)]), seeds=3, keep_q=True)
    assert_array_equal(results.regret(0), plain.regret(0))
    assert_array_equal(results.q(0), plain.q(0))
    assert results.summary().arms[0].model_copy(update={"tuning": None}) == plain.summary().arms[0]


def test_tuning_seeds_are_the_greatest_that_are_not_among_the_seeds():
    spec = experiment(CHAIN, UCB_H | {"tune": True}, seeds=[0, TOP, TOP - 2], tuning_seeds=3)
    assert list(planned(spec).design.tuning_seeds) == [TOP - 1, TOP - 3, TOP - 4]


def test_auto_buys_seeds_with_a_fixed_budget_and_is_the_default_with_tuning():
    def counts(episodes, algorithm=UCB_H | {"tune": True}, **fields):
        spec = {"mdp": CHAIN, "algorithms": [algorithm], "episodes": episodes} | fields
        plan = planned(spec)
        assert planned(plan.spec.model_dump()).design == plan.design
        assert plan.spec.seeds == len(plan.design.seeds)
        return len(plan.design.seeds), len(plan.design.tuning_seeds)

    assert counts(10) == (1000, 1000)
    seeds, tuning_seeds = counts(50_000)
    assert 30 < seeds < 1000
    assert 10 < tuning_seeds < 1000
    assert counts(5 * 10**6) == (30, 10)
    assert counts(10, UCB_H) == (50, 0)
    assert counts(10, UCB_H, seeds="auto") == (1000, 0)


def test_a_new_price_changes_new_experiments_and_no_stored_one(monkeypatch, tmp_path):
    spec = {"mdp": CHAIN, "algorithms": [UCB_H | {"tune": {"c": [0, 0.1]}}], "episodes": 5}
    monkeypatch.setattr(prices, "_RUN_OVERHEAD_SECONDS", 1.0)
    results = qreuse_core.run(spec)
    results.save(tmp_path / "kept.zip")
    before = planned(spec).design
    monkeypatch.undo()
    assert planned(spec).design != before
    assert planned(qreuse_core.load(tmp_path / "kept.zip").spec.model_dump()).design == before
    assert verify(tmp_path / "kept.zip").startswith("Verified")


def test_a_candidate_that_is_clearly_behind_runs_on_fewer_seeds():
    # Frozen at Q*, a learner has no regret. A table that is all noise is no better than chance.
    tuned = reusing(freeze=True) | {"tune": {"reuse.noise.epsilon": [50, 0]}}
    results = run(CHAIN, tuned, tuning_seeds=1000)
    assert max(len(each.records) for each in results._arms[0].candidates) <= 30
    assert results.summary().arms[0].tuning.chosen == {"reuse.noise.epsilon": 0}


def test_shared_tuning_chooses_once_for_all_conditions_but_for_each_choice():
    tuned = reusing(unknown=[{"step": 0, "state": 0}]) | {"tune": {"reuse.freeze": [False, True]}}
    sweep = [{"algorithms.1.c": [0.1, 0.2]}, {"algorithms.1.reuse.noise.epsilon": [0, 50]}]
    spec = experiment(CHAIN, UCB_H, tuned, episodes=500, sweep=sweep, tuning="shared")
    races = planned(spec).design.races
    assert [(race.arms, race.baselines) for race in races if race.is_tuned] == [
        ([1, 3], [0, 2]),
        ([5, 7], [4, 6]),
    ]
    arms = qreuse_core.run(spec).summary().arms
    assert [arm.tuning and arm.tuning.chosen["reuse.freeze"] for arm in arms[:4]] == [
        *(None, False),
        *(None, False),
    ]


def test_a_wildcard_tunes_the_learners_of_a_hedge_together():
    hedge = HEDGE | {"algorithms": [*HEDGE["algorithms"], {"kind": "psrl"}]}
    tuned = planned(experiment(CHAIN, hedge | {"tune": {"algorithms.*.c": [0.5, 2]}}))
    learners = [each | {"c": 2} for each in HEDGE["algorithms"]] + [{"kind": "psrl"}]
    assert tuned.arms[0].candidates[1].key == key_of(algorithm=hedge | {"algorithms": learners})


def test_median_keeps_the_tables_of_one_run():
    every, median = (run(SLIPPERY_CHAIN, seeds=5, keep_q=keep) for keep in (True, "median"))
    ranked = sorted(runs_of(every), key=lambda each: (each.record.policy_regret, each.record[1]))
    (kept,) = [each for each in runs_of(median) if each.q is not None]
    assert kept.record == ranked[2].record
    assert_array_equal(kept.q, ranked[2].q)
    assert_array_equal(median.regret(0), every.regret(0))


@pytest.mark.parametrize("values", [[0.3, 0.1], [0.1, 0.3]])
def test_the_first_wins_a_tie(values):
    # Frozen at Q*, no c has any regret.
    results = run(CHAIN, reusing(freeze=True) | {"tune": {"c": values}}, tuning_seeds=2)
    assert results.summary().arms[0].tuning.chosen == {"c": values[0]}


def test_each_sweep_point_is_tuned_by_itself():
    # Trusting a table pays while it is right, and costs once it is noise.
    tuned = reusing(unknown=[{"step": 0, "state": 0}]) | {"tune": {"reuse.freeze": [False, True]}}
    sweep = {"algorithms.0.reuse.noise.epsilon": [0, 50]}
    arms = run(CHAIN, tuned, episodes=500, sweep=sweep).summary().arms
    assert [arm.tuning.chosen["reuse.freeze"] for arm in arms] == [True, False]


def test_tuning_runs_count_as_work_but_not_in_statistics():
    spec = experiment(CHAIN, UCB_H, UCB_H | {"tune": {"c": [1, 2, 3]}}, seeds=4, tuning_seeds=5)
    plan = planned(spec)
    assert plan.runs == 2 * 4 + 3 * 5
    assert plan.steps == plan.runs * 40 * 3
    untuned, tuned = run(CHAIN, *spec["algorithms"], seeds=4, tuning_seeds=5).summary().arms
    assert (untuned.tuning, tuned.runs) == (None, 4)


@pytest.mark.parametrize("algorithm", EVERY_LEARNER, ids=name_of)
def test_every_learner_has_a_grid_of_its_own(algorithm):
    assert len(candidates_of(algorithm | {"tune": True})) > 3


def test_a_hedges_own_grid_moves_learners_of_one_kind_together():
    alone = [each["c"] for each in candidates_of(UCB_H | {"tune": True})]
    assert (alone[0], alone[-1]) == (0, 1)
    together = [{"algorithms.0.c": c, "algorithms.1.c": c} for c in alone]
    assert candidates_of(HEDGE | {"tune": True}) == together


@pytest.mark.parametrize(
    ("tune", "sweep", "pointer", "words"),
    [
        ({"c": [1]}, {"algorithms.0.c": [2]}, "/c", "both swept and tuned"),
        ({"c": [1]}, {"algorithms.*.c": [2]}, "/c", "both swept and tuned"),
        (True, {"algorithms.0.c": [2]}, "", "both swept and tuned"),
        ({"reuse.visits": [1]}, {"algorithms.0.reuse": [{"source": OPTIMAL}]}, None, "both swept"),
        ({"reuse.visit": [1]}, [], "/reuse.visit", "did you mean visits"),
        ({"c": [1, -1]}, [], "/c/1", "at c = -1"),
        ({"c": []}, [], "/c", "at least 1"),
        ({"kind": ["ucb_b"]}, [], "/kind", "sweep it instead"),
        ({"reuse": [None], "reuse.visits": [1]}, [], "/reuse.visits", "overlap"),
        (["c"], [], "", "`false` or an object"),
    ],
)
def test_bad_tuning_is_refused_with_the_reason(tune, sweep, pointer, words):
    fault = fault_of(experiment(CHAIN, reusing() | {"tune": tune}, sweep=sweep))
    assert words in fault.detail
    if not sweep:
        assert fault.pointer == f"/algorithms/0/tune{pointer}"


def key_of(mdp=CHAIN, algorithm=UCB_H, **fields):
    return planned(experiment(mdp, algorithm, **fields)).arms[0].candidates[0].key


def test_labels_and_written_defaults_do_not_name_a_run():
    def training(algorithm):
        return reusing({"kind": "trained", "algorithm": algorithm, "episodes": 5})

    spelt_out = UCB_H | {"label": "Mine", "c": 0.1, "ceiling": "horizon", "reuse": None}
    assert key_of() == key_of(
        CHAIN | {"slip": 0, "start": "uniform"}, spelt_out, rewards="expected"
    )
    assert key_of() == key_of(name="Other", tags=["a"], seeds=[9], keep_q=True, tuning_seeds=3)
    assert key_of(algorithm=training(UCB_H)) == key_of(algorithm=training(spelt_out))


def test_swept_and_tuned_values_name_a_run_as_written_ones_do():
    written = key_of(algorithm=UCB_H | {"c": 1.0})
    assert key_of(sweep={"algorithms.0.c": [1]}) == written
    assert key_of(algorithm=UCB_H | {"tune": {"c": [1, 2]}}) == written


def test_all_else_names_a_run():
    reuses = [
        {},
        {"source": OPTIMAL | {"mdp": CHAIN | {"slip": 0.1}}},
        *({"source": {"kind": "table", "q": [[q, 0]] * 3}} for q in (0, 1e-300, None)),
        *({"unknown": [{axis: 0}]} for axis in ("step", "state", "action")),
        *({flag: True} for flag in ("freeze", "cap", "rescale", "shuffle")),
        *({number: 1} for number in ("visits", "margin", "unknown_random")),
        {"noise": {"epsilon": 1}},
        {"state_map": [2, 1, 0]},
        {"action_map": [1, 0]},
    ]
    changes = [
        {"c": 0.2},
        {"p": 0.1},
        {"iota": 0},
        {"ceiling": "steps_left"},
        {"tie_break": "first"},
    ]
    algorithms = [
        *EVERY_LEARNER,
        *(UCB_H | change for change in changes),
        *(reusing(**reuse) for reuse in reuses),
        {"kind": "psrl", "pool_steps": False},
        {"kind": "psrl", "experience": {"samples": 1}},
        HEDGE,
        HEDGE | {"budget": 2},
        HEDGE | {"algorithms": HEDGE["algorithms"][::-1]},
    ]
    mdps = [CHAIN, CHAIN | {"start": 0}, GARNET, GARNET | {"seed": 1}, GARNET | {"seed": "run"}]
    fields = [{"episodes": 41}, {"regret": "sampled"}, {"rewards": "drawn"}]
    keys = [key_of(algorithm=each) for each in algorithms]
    keys += [*map(key_of, mdps), key_of({"kind": "sequence", "tasks": [CHAIN]})]
    keys += [key_of(**each) for each in fields]
    assert len(set(keys)) == len(keys)


def test_arms_that_a_sweep_repeats_are_priced_once():
    spec = experiment(CHAIN, UCB_H, {"kind": "psrl"}, sweep={"algorithms.0.c": [1, 2, 3]})
    assert planned(spec).steps == (3 + 1) * 2 * 40 * 3
