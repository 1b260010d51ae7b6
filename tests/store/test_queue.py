"""Turns, leases and failures, on both databases."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from service.runtime.settings import Settings
from service.store import fairness, lifecycle, purging, shards, tables, workers
from service.store.shards import MOST_FAILURES, ClaimLostError
from tests.store.helpers import LEASE, spec_of
from worker import node


def test_owners_share_equally_and_then_their_experiments(queue):
    first, second = queue.submit("lab-a", 10), queue.submit("lab-a", 10)
    other = queue.submit("lab-b", 10)
    assert Counter(queue.turns(12)) == {first: 3, second: 3, other: 6}


def test_turns_go_by_cost(queue):
    costly, cheap = queue.submit("lab-a", 10, seconds=4), queue.submit("lab-b", 10)
    assert Counter(queue.turns(10)) == {costly: 2, cheap: 8}


@pytest.mark.parametrize("owner", ["lab-a", "lab-b"])
def test_a_newcomer_neither_waits_nor_starves_the_others(queue, owner):
    old = queue.submit("lab-a", 20)
    queue.turns(10)
    new = queue.submit(owner, 10)
    assert Counter(queue.turns(6)) == {old: 3, new: 3}


def test_submitting_long_runs_one_by_one_wins_no_extra_turns(queue):
    patient, first = queue.submit("lab-a", 20), queue.submit("lab-b", seconds=600)
    assert set(queue.turns(2)) == {patient, first}
    queue.submit("lab-b", seconds=600)
    assert set(queue.turns(10)) == {patient}


def test_work_done_while_nobody_waited_is_not_held_against_an_owner(queue):
    queue.submit("lab-a", seconds=600)
    queue.claim()
    newcomer, again = queue.submit("lab-b", 10), queue.submit("lab-a", 10)
    assert Counter(queue.turns(6)) == {newcomer: 3, again: 3}


def test_threads_claim_each_shard_once(queue):
    ids = [queue.submit(owner, 15) for owner in ("lab-a", "lab-a", "lab-b", "lab-c")]

    def drain(worker):
        claimed = []
        while claim := queue.claim(str(worker)):
            queue.finish(claim)
            claimed.extend(claim.shards)
        return claimed

    with ThreadPoolExecutor(6) as threads:
        claimed = [pk for each in threads.map(drain, range(6)) for pk in each]
    assert len(claimed) == len(set(claimed)) == len(queue.rows(tables.runs)) == 60
    assert {(row.status, row.runs_done) for row in map(queue.find, ids)} == {("succeeded", 15)}


def test_small_shards_are_claimed_together_and_give_the_same_results(queue):
    spec = spec_of(seeds=3, sweep={"algorithms.0.c": [n / 100 for n in range(30)]})
    public_id, claim = queue.submit_spec(spec), queue.claim()
    assert [work.batch.arm for work in claim.shards.values()] == list(range(30))
    queue.finish(claim)
    queue.assert_as_in_the_library(public_id, spec)


def test_a_claim_of_several_stays_short(queue):
    queue.submit(count=10, seconds=0.1)
    assert [len(queue.claim().shards) for _ in range(5)] == [2] * 5


def test_shards_that_failed_together_go_alone_so_that_the_right_arm_is_blamed(queue):
    public_id = queue.submit(count=3, seconds=0.001)
    while claim := queue.claim():
        if any(work.batch.arm == 1 for work in claim.shards.values()):
            queue.do(shards.record_failure, claim, "broken")
        else:
            queue.finish(claim)
    found = queue.find(public_id)
    assert (found.runs_done, found.error_detail) == (1, "arm 1 failed 3 times: broken")


def test_a_stale_token_changes_nothing(queue):
    public_id = queue.submit()
    stale = queue.claim("one")
    queue.expire(stale)
    assert queue.do(shards.requeue_overdue, "one") == {public_id}
    fresh, before = queue.claim("two"), queue.rows(tables.shards)

    queue.do(shards.renew, [stale], 2 * LEASE)
    queue.do(shards.release, stale)
    queue.do(shards.record_failure, stale, "late")
    with pytest.raises(ClaimLostError):
        queue.finish(stale)
    assert (queue.rows(tables.shards), queue.rows(tables.runs)) == (before, [])
    assert queue.do(shards.still_wanted, [stale, fresh]) == {fresh.token}


def test_a_cancelled_experiment_takes_no_run_and_gives_no_shard(queue):
    queue.submit(count=2)
    claim = queue.claim()
    queue.do(lifecycle.cancel, claim.experiment)
    with pytest.raises(ClaimLostError):
        queue.finish(claim)
    assert (queue.claim(), queue.rows(tables.runs)) == (None, [])
    assert len(queue.rows(tables.shards)) == 2


def test_failures_count_but_hand_backs_do_not(queue):
    public_id = queue.submit()
    for _ in range(MOST_FAILURES):
        queue.do(shards.release, queue.claim())
        assert queue.find(public_id).status == "running"
        queue.do(shards.record_failure, queue.claim(), "the cause")
    failed = queue.find(public_id)
    assert (failed.status, failed.error_detail) == ("failed", "arm 0 failed 3 times: the cause")
    queue.do(lifecycle.resume, failed.pk, 100)
    assert [shard.failures for shard in queue.rows(tables.shards)] == [0]


def test_only_a_shard_that_keeps_losing_its_worker_fails(queue):
    public_id = queue.submit()
    for _ in range(shards.MOST_LOSSES):
        assert queue.find(public_id).error_code is None
        queue.expire(queue.claim())
        queue.do(shards.requeue_overdue, "one")
    assert queue.find(public_id).error_code == "worker_lost"


def test_a_dead_worker_loses_all_its_shards_at_once(queue):
    queue.submit(count=2)
    overdue, _not_yet = queue.claim(), queue.claim()
    queue.expire(overdue)
    queue.do(shards.requeue_overdue, "one")
    states = [(row.token, row.failures, row.losses) for row in queue.rows(tables.shards)]
    assert states == [(None, 0, 1)] * 2


def test_a_claim_that_a_live_worker_forgot_is_only_handed_back(queue):
    queue.submit(count=2)
    queue.do(workers.announce, "one", 2, {}, LEASE)
    forgotten, held = queue.claim(), queue.claim()
    queue.expire(forgotten)
    queue.do(shards.requeue_overdue, "one")
    states = [(row.token, row.failures, row.losses) for row in queue.rows(tables.shards)]
    assert states == [(None, 0, 0), (held.token, 0, 0)]


def test_the_queue_is_quiet_only_when_a_sweep_would_find_nothing(queue):
    assert queue.do(lifecycle.is_quiet)
    pk = queue.find(queue.submit()).pk
    assert not queue.do(lifecycle.is_quiet)
    claim = queue.claim()
    queue.do(lifecycle.cancel, pk)
    assert not queue.do(lifecycle.is_quiet)
    queue.do(shards.release, claim)
    assert queue.do(lifecycle.is_quiet)
    queue.do(lifecycle.hide, pk)
    assert not queue.do(lifecycle.is_quiet)
    queue.purge()
    assert queue.do(lifecycle.is_quiet)


def test_a_worker_judges_no_lease_just_after_a_gap_in_its_own_heartbeat(database, monkeypatch):
    now = 1000
    monkeypatch.setattr(node, "time", SimpleNamespace(time=lambda: now))
    worker, verdicts = node.Node(Settings(lease_seconds=16), database, 1, {}), []
    for step in 4, 20, 4, 5:
        now += step
        before = worker.heartbeat_is_steady()
        worker.renew()
        verdicts.append((before, worker.heartbeat_is_steady()))
    assert verdicts == [(True, True), (False, False), (False, False), (True, True)]


def test_a_purge_goes_in_batches_and_spares_the_others(queue, monkeypatch):
    monkeypatch.setattr(purging, "_PURGED_ROWS", 2)
    doomed, kept = queue.find(queue.submit(count=6)), queue.find(queue.submit(count=2))
    for _ in range(6):
        queue.finish(queue.claim())
    queue.do(lifecycle.hide, doomed.pk)
    assert queue.purge() > 1
    assert {run.id for run in queue.rows(tables.runs)} == {u.run for u in queue.rows(tables.uses)}
    for table in tables.uses, tables.batches, tables.arms, tables.specs:
        assert {row.experiment for row in queue.rows(table)} == {kept.pk}


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_a_purge_does_not_deadlock_with_a_claim_under_way(queue):
    pk = queue.find(queue.submit()).pk
    with ThreadPoolExecutor(1) as thread, queue.database.write() as claiming:
        claiming.execute(select(tables.shards).with_for_update())
        queue.do(lifecycle.hide, pk)
        with suppress(TimeoutError):
            (purge := thread.submit(queue.do, purging.purge_some)).result(timeout=20)
        fairness.charge(claiming, "lab-a", pk, 1)
    assert purge.exception() is None
    queue.do(purging.purge_some)
    assert queue.rows(tables.experiments) == []


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_finishing_does_not_wait_for_the_owner_whom_a_claim_has_locked(queue):
    """The claim goes on to wait for the experiment, so that would be a deadlock."""
    public_id, claim = queue.submit("lab-a"), queue.claim()
    with ThreadPoolExecutor(1) as thread, queue.database.write() as claiming:
        fairness.lock_owner(claiming, "lab-a")
        thread.submit(queue.finish, claim).result(timeout=10)
    assert queue.find(public_id).status == "succeeded"
