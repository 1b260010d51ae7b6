"""A small submission behind the costliest requests, and stopping the service while they run."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from select import select
from socket import socket
from typing import Any

import psutil

from benchmarks.serving.probes import deployment, report, timed
from benchmarks.workloads import PAPER
from tests.queue.rig import gone
from tests.stack import eventually, stop_process

_GARNET = {"kind": "garnet", "actions": 2}
_DENSE = _GARNET | {"states": 1600, "branching": 1600, "horizon": 1000}
_CONTINUING = _GARNET | {"states": 10**6, "branching": 2, "continuing": True, "horizon": 10}
_RAINS = PAPER | {
    "mdp": {"kind": "gymnasium", "id": "Taxi-v4", "options": {"is_rainy": True}},
    "algorithms": [{"kind": "ucb_h"}],
    "sweep": {"mdp.options.rainy_probability": [number / 1000 for number in range(1000)]},
    "seeds": 1,
}
_REQUESTS = {
    "solves of a dense MDP over 1,000 steps": ("/v1/mdps/solve", _DENSE),
    "solves of 10⁶ states for average reward": ("/v1/mdps/solve", _CONTINUING),
    "submissions of 1,000 rainy Taxis": ("/v1/experiments", _RAINS),
}
_HEAD_START_SECONDS = 0.5


def measure() -> None:
    with deployment() as stack:
        api = stack.serve(workers=0)
        submit = partial(stack.submit, PAPER)
        submit()
        report("a small submission, alone", f"{timed(submit):.2f} s")
        for what, request in _REQUESTS.items():
            with _three_callers(stack, *request) as sockets:
                waiting = max(timed(submit) for _ in range(5))
                unanswered = len(sockets) - len(select(sockets, [], [], 0)[0])
            left = max(timed(submit) for _ in range(5))
            figures = f"{waiting:.2f} s while {unanswered} wait, {left:.2f} s once they have left"
            report(f"behind three {what}, worst of 5", figures)
        with _three_callers(stack, "/v1/mdps/solve", _DENSE):
            family = psutil.Process(api.pid).children(recursive=True)
            seconds = timed(partial(stop_process, api))
        rest = timed(partial(eventually, lambda: all(map(gone, family))))
        report("SIGTERM behind three solves", f"{seconds:.2f} s, and {rest:.2f} s for the children")


@contextmanager
def _three_callers(stack: Any, route: str, body: object) -> Iterator[list[socket]]:
    with ExitStack() as cleanup:
        callers = [HTTPConnection(stack.url.removeprefix("http://")) for _ in range(3)]
        for caller in callers:
            cleanup.enter_context(closing(caller)).request("POST", route, json.dumps(body))
        time.sleep(_HEAD_START_SECONDS)
        yield [caller.sock for caller in callers]
