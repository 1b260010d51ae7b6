"""A slot: a thread that claims shards, has a child process simulate them, and stores their runs."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping

from qreuse_core.specs.errors import PluginError, SpecError
from service.errors import NotFoundError, UnavailableError
from service.runtime.children import Child, ChildDiedError, ChildError
from service.runtime.plugins import PluginChild, PluginCrashError
from service.store import shards
from service.store.claims import Claim
from service.store.codec import PackedRun
from service.store.shards import ClaimLostError
from worker.node import Node
from worker.simulation import Job, simulate

# A plugin's price is a guess, so its shard ends after this long, and the rest is cut anew.
_PLUGIN_SHARD_SECONDS = 1
# An idle child holds on to its MDPs.
_IDLE_SECONDS = 120
_MOST_CHILDREN = 3
_LONGEST_CAUSE = 1000

log = logging.getLogger(__name__)


class Slots:
    """A worker's slots. Runs are not preempted, so one more is kept for small experiments."""

    def __init__(self, node: Node) -> None:
        self._general = [Slot(node, self.wake, express=False) for _ in range(node.slots)]
        self.all = [*self._general, Slot(node, self.wake, express=True)]

    def wake(self) -> None:
        """Have a slot look for work. If it finds some, it wakes the next."""
        idle = [slot for slot in self._general if not slot.awake.is_set()]
        # A busy slot looks again when it is done, in case it has only just found nothing.
        for slot in idle[:1] or self.all:
            slot.nudged.set()

    def any_idle(self) -> bool:
        return not all(slot.awake.is_set() for slot in self.all)


class Slot:
    def __init__(self, node: Node, wake_next: Callable[[], None], *, express: bool) -> None:
        self.awake, self.nudged = threading.Event(), threading.Event()
        self._node, self._wake_next, self._express = node, wake_next, express
        # By the plugins that they run, so that none can spoil another's runs. The latest is last.
        self._children: dict[frozenset[str], Child] = {}

    def run(self) -> None:
        while True:
            while not self.nudged.wait(_IDLE_SECONDS):
                self._keep_children(0)
            self.awake.set()
            self.nudged.clear()
            try:
                self._drain()
            except UnavailableError as error:
                log.warning("worker=%s cannot claim: %s", self._node.id, error.__cause__)
            self.awake.clear()

    def _drain(self) -> None:
        while claim := self._node.claim(express=self._express):
            try:
                if claim.shards:
                    if not self._express:
                        self._wake_next()
                    self._process(claim)
            finally:
                self._node.forget(claim)

    def _process(self, claim: Claim) -> None:
        node, began = self._node, time.monotonic()
        try:
            packed = self._simulate(claim)
            seconds, limit = time.monotonic() - began, node.settings.limits.cpu_seconds
            node.persist(claim, shards.finish, packed, seconds, limit)
            log.info("%s stored %d run(s)", claim, sum(map(len, packed)))
        except (ClaimLostError, NotFoundError, UnavailableError):
            log.info("%s given up", claim)
            node.persist(claim, shards.release)
        except Exception as error:
            if node.is_leaving:
                return
            cause = _cause(error)
            # A plugin's fault is told in full by its message.
            is_told = isinstance(error, PluginError | ChildDiedError)
            log.error("%s failed: %s", claim, cause, exc_info=not is_told)
            code = "plugin_failed" if isinstance(error, PluginError) else "run_failed"
            # Shards that failed together go alone next, which tells whose fault it was.
            final = _would_come_again(error) and len(claim.shards) == 1
            node.persist(claim, shards.record_failure, cause, code, final)

    def _simulate(self, claim: Claim) -> list[list[PackedRun]]:
        def watch() -> None:
            if self._node.is_called_off(claim):
                raise ClaimLostError

        spec, plugins = self._node.work_of(claim.experiment)
        seconds = _PLUGIN_SHARD_SECONDS if claim.has_plugins else math.inf
        works = claim.shards.values()
        jobs = [Job(w.batch.arm, w.batch.candidate, w.batch.keeps_q, w.seeds) for w in works]
        return self._child(plugins).call(simulate, spec, jobs, seconds, watch=watch)

    def _child(self, plugins: Mapping[str, str]) -> Child:
        child, settings = self._children.pop(frozenset(plugins), None), self._node.settings
        if child and not child.is_alive():
            child.close()
            child = None
        if not child:
            self._keep_children(_MOST_CHILDREN - 1)
            child = PluginChild(settings.plugins, plugins, settings.limits) if plugins else Child()
        self._children[frozenset(plugins)] = child
        return child

    def _keep_children(self, count: int) -> None:
        while len(self._children) > count:
            self._children.pop(next(iter(self._children))).close()


def _cause(error: Exception) -> str:
    """Short, on one line, and fit to store."""
    if isinstance(error, PluginError | ChildDiedError):
        cause = str(error)
    elif isinstance(error, ChildError):
        cause = error.message if _would_come_again(error) else f"{error.name}: {error.message}"
    else:
        cause = f"{type(error).__name__}: {error}"
    return "".join(filter(str.isprintable, " ".join(cause[:_LONGEST_CAUSE].split())))


def _would_come_again(error: Exception) -> bool:
    """A fault of the spec or of a plugin does, but a process may have been killed from outside."""
    if isinstance(error, ChildError):
        return error.name == SpecError.__name__
    return isinstance(error, PluginError) and not isinstance(error, PluginCrashError)
