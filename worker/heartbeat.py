"""Keeping a worker's leases alive, and calling off the shards that nobody wants any more."""

import logging
import time

from service.errors import UnavailableError
from service.store import shards
from worker.node import Node

_CHECK_SECONDS = 0.2
_RENEWALS_A_LEASE = 4

log = logging.getLogger(__name__)


def beat(node: Node) -> None:
    next_renewal = 0.0
    while not node.is_leaving:
        try:
            _call_off_unwanted(node)
            if time.monotonic() >= next_renewal:
                node.renew()
                _show_health(node)
                next_renewal = time.monotonic() + node.lease_seconds / _RENEWALS_A_LEASE
        except UnavailableError as error:
            log.warning("worker=%s missed a heartbeat: %s", node.id, error.__cause__)
            time.sleep(min(2, node.lease_seconds / _RENEWALS_A_LEASE))
        time.sleep(min(_CHECK_SECONDS, node.lease_seconds / 10))


def _show_health(node: Node) -> None:
    """A container's health check reads the age of this file."""
    if file := node.settings.heartbeat_file:
        try:
            file.touch()
        except OSError as error:
            log.warning("worker=%s cannot touch QREUSE_HEARTBEAT_FILE: %s", node.id, error)


def _call_off_unwanted(node: Node) -> None:
    if held := node.held():
        wanted = node.database.ask(shards.still_wanted, held)
        for claim, called_off in held.items():
            if claim.token not in wanted:
                called_off.set()
