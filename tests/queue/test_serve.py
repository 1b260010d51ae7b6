"""`qreuse serve` and the worker that it supervises."""

import signal

import psutil

from tests.queue.rig import gone, small, worker_of
from tests.stack import eventually, stop_process


def test_a_killed_service_leaves_no_worker_and_loses_nothing(rig):
    spec, held_spec = small(1, 2, 3, arms=4), small(1, 100, arms=4)
    killed, lift = rig.serve(workers=1, forked=True), rig.fault("hold", 100)
    finished, unfinished = rig.run(spec), rig.submit(held_spec)
    eventually(lambda: rig.running(100))
    before = rig.get(finished), rig.get(f"{finished}/summary")
    descendants = psutil.Process(killed.pid).children(recursive=True)
    stop_process(killed, signal.SIGKILL)
    eventually(lambda: all(map(gone, descendants)))

    lift()
    rig.fork_service(workers=2)
    assert (rig.get(finished), rig.get(f"{finished}/summary")) == before
    rig.assert_undisturbed(unfinished, held_spec)
    # One slot ran the first, and two run the second.
    for path in finished, rig.run(spec):
        rig.assert_undisturbed(path, spec)


def test_a_shard_that_kills_its_process_fails_alone(embedded_rig):
    rig = embedded_rig
    service = rig.serve(workers=2, forked=True)
    spec, lift = small(1, 100), rig.fault("hold", 100)
    innocent = rig.submit(spec)
    eventually(lambda: rig.running(100))
    rig.fault("crash", 101)

    failed = rig.ended(rig.submit(small(101)))
    assert failed["status"] == "failed"
    cause = "arm 0 failed 3 times: its process was killed by SIGKILL"
    assert failed["error"] == {"code": "run_failed", "detail": cause}
    assert "the worker exited" not in rig.log()
    assert [shard.failures for shard in rig.shards(innocent)] == [0]
    lift()
    rig.assert_undisturbed(innocent, spec)

    worker = worker_of(psutil.Process(service.pid))
    assert stop_process(service) == 0
    assert gone(worker)
