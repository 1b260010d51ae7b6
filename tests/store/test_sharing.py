"""Runs are computed once, and tuning goes in stages, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from service.store import cutting, experiments, lifecycle, runs, shards, specs, tables
from service.store.shards import ClaimLostError
from tests.store.helpers import spec_of

RIVER = {"mdp": {"kind": "river_swim", "horizon": 6}, "episodes": 1001}
TUNED = spec_of(
    **RIVER,
    algorithms=[{"kind": "ucb_h", "c": 0.01}, {"kind": "ucb_h", "tune": {"c": [1, 0.01, 0.1]}}],
    seeds=3,
    tuning_seeds=2,
)


def river(*seeds, **more):
    return spec_of(**RIVER, seeds=list(seeds), **more)


def test_only_the_missing_runs_are_simulated(queue):
    first = queue.submit_spec(river(1, 2, arms=2))
    assert (queue.drain(), queue.find(first).runs_reused) == (2, 2)
    relabelled = river(3, 2, 0, 1, algorithms=[{"kind": "ucb_h", "label": "Mine", "p": 0.05}])
    second = queue.submit_spec(relabelled)
    assert (queue.drain(), queue.find(second).runs_reused) == (2, 2)
    queue.assert_as_in_the_library(second, relabelled)
    assert queue.find(queue.submit_spec(river(0, 1))).status == "succeeded"

    fresh = queue.submit_spec(river(1, 2, arms=2), fresh=True)
    assert (queue.drain(), queue.find(fresh).runs_reused) == (4, 0)


def test_runs_outlive_the_experiments_that_made_and_borrowed_them(queue):
    def delete(public_id):
        queue.do(lifecycle.hide, queue.find(public_id).pk)
        queue.purge()

    plain, with_q = river(1, 2, 3), river(2, 1, keep_q=True)
    without_tables = queue.submit_spec(river(1))
    queue.drain()
    maker = queue.submit_spec(river(2, 1, 9, keep_q=True))
    assert queue.drain() == 3
    delete(without_tables)
    unfinished, keeper = queue.submit_spec(plain), queue.submit_spec(with_q)
    delete(maker)
    queue.assert_as_in_the_library(keeper, with_q)
    delete(keeper)
    assert queue.drain() == 1
    queue.assert_as_in_the_library(unfinished, plain)
    assert [chunk.series for chunk in queue.rows(tables.chunks)] == ["regret"] * 3


def test_a_run_handed_over_inside_a_waiting_shard_is_not_simulated_again(queue):
    maker = queue.submit_spec(river(2))
    queue.drain()
    borrower = queue.submit_spec(river(1, 2, 3))
    queue.do(lifecycle.hide, queue.find(maker).pk)
    queue.purge()
    assert queue.drain() == 2
    queue.assert_as_in_the_library(borrower, river(1, 2, 3))


def test_a_shard_waits_for_the_runs_that_another_is_simulating(queue):
    queue.submit_spec(river(1, 2))
    second, under_way = queue.submit_spec(river(2, 3)), queue.claim()
    assert queue.claim("two") is None
    queue.finish(under_way)
    assert (queue.drain(), queue.find(second).runs_reused) == (1, 1)


def test_experiments_that_share_runs_may_come_and_run_at_once(queue):
    def submit_and_work(owner):
        public_id = queue.submit_spec(TUNED, owner)
        queue.drain()
        return public_id

    with ThreadPoolExecutor(4) as threads:
        submitted = list(threads.map(submit_and_work, "abcd"))
    for public_id in submitted:
        queue.assert_as_in_the_library(public_id, TUNED)


def test_tuning_has_the_same_winner_whatever_interrupts_each_shard(queue, monkeypatch):
    monkeypatch.setattr(cutting, "_SHARD_SECONDS", 0)
    monkeypatch.setattr(cutting, "SHARD_BYTES", 0)
    public_id = queue.submit_spec(TUNED | {"algorithms": TUNED["algorithms"][1:]})
    pk, progress = queue.find(public_id).pk, []
    while claim := queue.claim():
        queue.do(lifecycle.cancel, pk)
        with pytest.raises(ClaimLostError):
            queue.finish(claim)
        queue.do(lifecycle.resume, pk, 100)
        queue.expire(claim)
        queue.do(shards.requeue_overdue, "one")
        queue.finish(queue.claim())
        [arm] = queue.do(experiments.arms, pk)
        progress.append((queue.find(public_id).runs_done, len(queue.do(runs.seeds, arm))))
    # Three candidates on two seeds count as progress, but are not the arm's runs.
    assert progress == [(done, max(0, done - 6)) for done in range(1, 10)]
    queue.assert_as_in_the_library(public_id, TUNED | {"algorithms": TUNED["algorithms"][1:]})


def test_a_shard_that_ends_early_is_cut_anew(queue):
    spec = river(*range(7))
    public_id, claim = queue.submit_spec(spec), queue.claim()
    queue.finish(claim, most=2)
    spans = [(row.first_position, row.last_position) for row in queue.rows(tables.shards)]
    assert spans == [(2, 2), (3, 4), (5, 6)]
    queue.drain()
    queue.assert_as_in_the_library(public_id, spec)


def test_rounds_of_tuning_and_the_median_runs_tables_are_as_in_the_library(queue):
    tuned = {"kind": "ucb_h", "tune": {"c": [10, 0.001, 0.002]}}
    spec = spec_of(algorithms=[{"kind": "ucb_h"}, tuned], episodes=200, seeds=5, tuning_seeds=90)
    spec |= {"sweep": {"mdp.slip": [0, 0.1]}, "tuning": "shared", "keep_q": "median"}
    public_id = queue.submit_spec(spec)
    planned = queue.find(public_id).runs_total
    queue.drain()
    queue.assert_as_in_the_library(public_id, spec)
    assert queue.find(public_id).runs_total < planned
    again = queue.submit_spec(spec)
    queue.assert_as_in_the_library(again, spec)


def test_a_table_that_many_arms_have_is_stored_once(queue):
    table = {"kind": "table", "q": [[0.123456, 0.654321]] * 500}
    learner = {"kind": "ucb_h", "reuse": {"source": table}}
    mdp = {"kind": "chain", "states": 500, "horizon": 2}
    sweep = {"algorithms.*.reuse.source": [table] * 3}
    pk = queue.find(queue.submit_spec(spec_of(mdp=mdp, algorithms=[learner] * 4, sweep=sweep))).pk
    [stored] = queue.rows(tables.specs)
    assert stored.text.count("0.123456") == 500
    assert queue.do(specs.read, pk).algorithms[3].reuse.source.q == table["q"]
    assert all(len(str(arm.params)) < 200 for arm in queue.rows(tables.arms))
