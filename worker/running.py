"""Starting and stopping a worker. Its threads only wait and talk to the backends."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial

from qreuse_core.jit.cache import has_a_learner
from qreuse_core.simulators.workers import cores
from service.queue.broker import TASK, Broker
from service.runtime import children, plugins
from service.runtime.settings import Settings
from service.runtime.startup import compile_learners, configure_logging, open_backends
from service.store.database import Database
from worker.node import Node
from worker.slot import Slots
from worker.sweeper import Sweeper

log = logging.getLogger("worker")


def work(settings: Settings, slots: int | None, *, until_eof: bool) -> int:
    """The life of a worker's own process. Returns the exit status."""
    configure_logging(settings.log_level)
    installed = plugins.load(settings.plugins)
    database, broker = open_backends(settings, migrate=False)
    asked_to_stop = _stop_signal(until_eof=until_eof)
    with working(settings, database, broker, slots, installed) as broken:
        # A signal's handler runs in this thread, and could not set an event that it is locking.
        while not (asked_to_stop.is_set() or broken.wait(0.1)):
            pass
    return 0 if asked_to_stop.is_set() else 1


@contextmanager
def working(
    settings: Settings,
    database: Database,
    broker: Broker,
    slots: int | None,
    installed: Mapping[str, str],
) -> Iterator[threading.Event]:
    """Work until the block ends, and then hand all back. The event is set if a duty ends."""
    slots = slots or cores()
    node, broken = Node(settings, database, slots, installed), threading.Event()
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
    if not has_a_learner():
        threading.Thread(target=_warm_up, daemon=True).start()
    log.info("worker=%s started with %d slot(s)", node.id, slots)
    try:
        yield broken
    finally:
        try:
            node.leave()
        except Exception:
            log.exception("worker=%s could not hand its work back", node.id)
        log.info("worker=%s stopped", node.id)


def _consume(broker: Broker, slots: Slots) -> None:
    broker.celery.task(name=TASK, shared=False)(slots.wake)
    # The pool looks tasks up in the default app.
    broker.celery.set_default()
    broker.celery.WorkController(
        pool_cls="solo", without_gossip=True, without_mingle=True, without_heartbeat=True
    ).start()


def _warm_up() -> None:
    """Compile the learner of most assessments while the first is still being planned."""
    with suppress(children.ChildDiedError), closing(children.Child()) as child:
        child.call(compile_learners, "q_learning", watch=lambda: None)


def _stop_signal(*, until_eof: bool) -> threading.Event:
    asked = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: asked.set())

    def await_eof() -> None:
        os.read(sys.stdin.fileno(), 1)
        asked.set()

    if until_eof:
        threading.Thread(target=await_eof, daemon=True).start()
    return asked
