"""Specs and checks that the API's, the client's and the commands' tests share."""

import socket
import uuid
from contextlib import contextmanager

from service.store import experiments, lifecycle, tokens

CHAIN = {"kind": "chain", "states": 3, "horizon": 3}
TINY = {"mdp": CHAIN, "algorithms": [{"kind": "ucb_h"}], "episodes": 5, "seeds": 2}
STUDY = {
    "name": "Réuse on a slippery chain",
    "tags": ["study", "chain"],
    "mdp": {**CHAIN, "slip": 0.2},
    "algorithms": [
        {"kind": "ucb_h", "c": 0.01},
        {"kind": "ucb_h", "reuse": {"source": {"kind": "optimal"}, "unknown_random": 4}},
    ],
    "episodes": 1203,
    "seeds": [7, 2**32 - 1, 0, 3],
    "keep_q": True,
    "sweep": {"mdp.states": [3, 4]},
}
# 10^10 steps take minutes, so a test can count on finding it unfinished.
ENDLESS = {**TINY, "mdp": {**CHAIN, "horizon": 1000}, "episodes": 10**7, "seeds": 1}


def unique():
    return uuid.uuid4().hex


def new_owner(stack, *, admin=False):
    """A fresh owner's name, and the headers that carry its token."""
    name = f"lab-{unique()}"
    with stack.database.write() as connection:
        token = tokens.create(connection, tokens.Holder(name, admin))
    return name, {"Authorization": f"Bearer {token}"}


def make_fail(stack, public_id):
    with stack.database.write() as connection:
        pk = experiments.find(connection, public_id).pk
        lifecycle.fail(connection, pk, "run_failed", "out of memory")


def id_of(path):
    return path.rpartition("/")[2]


@contextmanager
def submitted(stack, spec):
    """An experiment's path. It is deleted afterwards, which frees a shared service's slots."""
    path = stack.submit(spec)
    try:
        yield path
    finally:
        stack.http.delete(path)


def problem(answer, status, code):
    """Check that an answer is this problem, and return its body."""
    assert answer.status_code == status, answer.text
    assert answer.headers["Content-Type"] == "application/problem+json"
    body = answer.json()
    assert (body["status"], body["code"]) == (status, code)
    assert body["title"]
    assert body["detail"]
    return body


@contextmanager
def absent_server():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
