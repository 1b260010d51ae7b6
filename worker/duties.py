"""A worker's threads. They only wait and talk to the backends; child processes do the work."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from service.queue.broker import TASK, Broker
from service.runtime.settings import Settings
from service.store.database import Database
from worker.node import Node
from worker.slot import Slots
from worker.sweeper import Sweeper

log = logging.getLogger("worker")


@contextmanager
def working(
    settings: Settings,
    database: Database,
    broker: Broker,
    slots: int | None,
    plugins: Mapping[str, str],
) -> Iterator[threading.Event]:
    """Work until the block ends, and then hand all back. The event is set if a duty ends."""
    slots = slots or _usable_cores()
    node, broken = Node(settings, database, slots, plugins), threading.Event()
    its_slots = Slots(node)

    def perform(duty: Callable[[], object]) -> None:
        try:
            duty()
        finally:
            broken.set()

    for duty in (
        node.beat,
        *(slot.run for slot in its_slots.all),
        Sweeper(node, its_slots, broker).run,
        partial(_consume, broker, its_slots),
    ):
        threading.Thread(target=perform, args=(duty,), daemon=True).start()
    log.info("worker=%s started with %d slot(s)", node.id, slots)
    try:
        yield broken
    finally:
        try:
            node.leave()
        except Exception:
            log.exception("worker=%s could not hand its work back", node.id)
        log.info("worker=%s stopped", node.id)


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _consume(broker: Broker, slots: Slots) -> None:
    broker.celery.task(name=TASK, shared=False)(slots.wake)
    # The pool looks tasks up in the default app.
    broker.celery.set_default()
    broker.celery.WorkController(
        pool_cls="solo", without_gossip=True, without_mingle=True, without_heartbeat=True
    ).start()
