"""Runs are computed once, and tuning goes in stages, on both databases."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from qreuse_core import ExperimentSpec
from qreuse_core.experiment.planning import plan
from service.store import (
    cutting,
    experiments,
    lifecycle,
    purging,
    reuse,
    runs,
    shards,
    specs,
    submission,
    tables,
)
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


def test_runs_outlive_the_experiments_that_made_and_reused_them(queue):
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


def test_the_runs_of_a_deleted_experiment_are_not_reused_before_its_purge(queue):
    public_id = queue.submit_spec(river(1))
    queue.drain()
    queue.do(lifecycle.hide, queue.find(public_id).pk)
    queue.submit_spec(river(1))
    assert queue.drain() == 1


@pytest.fixture
def tables_to_purge(queue, monkeypatch):
    """A run that stays in use, while its tables are to go one chunk at a time."""
    monkeypatch.setattr(purging, "_PURGED_CHUNKS", 1)
    maker = queue.submit_spec(river(1, keep_q=True))
    queue.drain()
    queue.submit_spec(river(1))
    queue.do(lifecycle.hide, queue.find(maker).pk)


@pytest.mark.parametrize("steps", range(3))
def test_tables_are_reused_whole_or_not_at_all_during_a_purge(queue, tables_to_purge, steps):
    for _ in range(steps):
        queue.do(purging.purge_some)
    public_id = queue.submit_spec(river(1, keep_q=True))
    queue.purge()
    assert queue.drain() == (steps > 0)
    queue.assert_as_in_the_library(public_id, river(1, keep_q=True))


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_a_submission_takes_no_tables_from_a_purge_under_way(queue, tables_to_purge):
    with ThreadPoolExecutor(1) as thread, queue.database.write() as connection:
        purging.purge_some(connection)
        submitted = thread.submit(queue.submit_spec, river(1, keep_q=True))
        assert not wait([submitted], timeout=0.3).done
    assert queue.drain() == 1
    queue.purge()
    queue.assert_as_in_the_library(submitted.result(), river(1, keep_q=True))


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_a_purge_spares_the_runs_of_a_submission_under_way(queue):
    maker, spec = queue.submit_spec(river(1)), ExperimentSpec(**river(1))
    queue.drain()
    with ThreadPoolExecutor(1) as thread, queue.database.write() as submitting:
        new = submission.Submission(spec, plan(spec))
        public_id = submission.submit(submitting, new, "lab-b", None, 1)
        queue.do(lifecycle.hide, queue.find(maker).pk)
        thread.submit(queue.do, purging.purge_some).result(timeout=20)
    queue.purge()
    queue.assert_as_in_the_library(public_id, river(1))


def test_a_shard_that_is_handed_back_keeps_what_it_has_reused(queue):
    queue.submit_spec(river(2))
    second = queue.submit_spec(river(1, 2, 3))
    queue.finish(queue.claim())
    queue.do(shards.release, queue.claim())
    assert (queue.drain(), queue.find(second).runs_reused) == (2, 1)
    queue.assert_as_in_the_library(second, river(1, 2, 3))


def test_two_that_make_the_same_run_at_once_each_keep_theirs(queue):
    first, slow = queue.submit_spec(river(1)), queue.claim()
    queue.expire(slow)
    second = queue.submit_spec(river(1))
    assert queue.drain() == 1
    queue.finish(slow)
    queue.assert_as_in_the_library(first, river(1))
    queue.do(lifecycle.hide, queue.find(first).pk)
    queue.purge()
    queue.assert_as_in_the_library(second, river(1))
    assert len(queue.rows(tables.runs)) == 1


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
    assert [row.seeds for row in queue.rows(tables.shards)] == [[2], [3, 4], [5, 6]]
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


def test_a_plan_knows_what_the_stored_runs_leave(queue):
    def left(**changes):
        planned = plan(ExperimentSpec(**TUNED | changes))
        keys = {each.key for arm in planned.arms for each in arm.candidates}
        runs, seconds = planned.left(queue.do(reuse.stored, keys))
        assert (seconds < planned.cpu_seconds) == (runs < planned.runs)
        return runs

    assert left() == 2 * 3 + 3 * 2
    queue.submit_spec(TUNED)
    queue.drain()
    assert (left(), left(seeds=5), left(keep_q=True)) == (0, 2 * 2, 2 * 3)
    assert left(tuning_seeds=3) == 2 * 3 + 3 * 3


def test_a_table_that_many_arms_have_is_stored_once(queue):
    table = {"kind": "table", "q": [[0.123456, 0.654321]] * 500}
    learner = {"kind": "ucb_h", "reuse": {"source": table}}
    rows = [
        {"state": at, "action": action, "next_state": at, "probability": 1, "reward": 0.987654}
        for at in range(500)
        for action in range(2)
    ]
    mdp = {"kind": "sparse", "rows": rows, "horizon": 2}
    sweep = {"algorithms.*.reuse.source": [table] * 3}
    pk = queue.find(queue.submit_spec(spec_of(mdp=mdp, algorithms=[learner] * 4, sweep=sweep))).pk
    [stored] = queue.rows(tables.specs)
    assert (stored.text.count("0.123456"), stored.text.count("0.987654")) == (500, 1000)
    assert queue.do(specs.document, pk, as_written=True)["algorithms"] == [learner] * 4
    assert queue.do(specs.read, pk).algorithms[3].reuse.source.q == table["q"]
    assert all(len(str(arm.params)) < 200 for arm in queue.rows(tables.arms))
