"""A small submission behind the costliest requests, and stopping the service while they run."""

import json
import time
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from typing import Any

import psutil

from benchmarks.serving.probes import deployment, report, timed
from benchmarks.workloads import PAPER
from tests.stack import stop_process

# The most sweeps that the limits allow, and the largest continuing task.
_DENSE = {"kind": "garnet", "states": 1200, "actions": 2, "branching": 1200, "horizon": 1000}
_ENDLESS = {"kind": "garnet", "states": 10**6, "actions": 2, "branching": 2, "continuing": True}
_SEEDS = {"sweep": {"mdp.seed": list(range(100))}, "algorithms": [{"kind": "psrl"}], "seeds": 1}
_REQUESTS = {
    "solves of a dense MDP": ("/v1/mdps/solve", _DENSE),
    "solves of 10⁶ states, average reward": ("/v1/mdps/solve", _ENDLESS),
    "submissions of 100 such tasks": ("/v1/experiments", PAPER | _SEEDS | {"mdp": _ENDLESS}),
}
_HEAD_START_SECONDS = 0.5


def measure() -> None:
    with deployment() as stack:
        api = stack.serve(workers=0)
        submit = partial(stack.submit, PAPER)
        submit()
        report("a small submission, alone", f"{timed(submit):.2f} s")
        for what, request in _REQUESTS.items():
            with _three_callers(stack, *request):
                waiting = max(timed(submit) for _ in range(5))
            left = max(timed(submit) for _ in range(5))
            figures = f"{waiting:.2f} s while they wait, {left:.2f} s once they have left"
            report(f"behind three {what}, worst of 5", figures)
        with _three_callers(stack, "/v1/mdps/solve", _ENDLESS):
            family = psutil.Process(api.pid).children(recursive=True)
            seconds = timed(partial(stop_process, api))
        time.sleep(1)
        alive = [each for each in family if each.is_running() and each.status() != "zombie"]
        report("SIGTERM behind three solves", f"{seconds:.2f} s, {len(alive)} processes left")


def _three_callers(stack: Any, route: str, body: object) -> ExitStack:
    """They leave when it is closed."""
    callers = ExitStack()
    for _ in range(3):
        caller = callers.enter_context(closing(HTTPConnection(stack.url.removeprefix("http://"))))
        caller.request("POST", route, json.dumps(body))
    time.sleep(_HEAD_START_SECONDS)
    return callers
