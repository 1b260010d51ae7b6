import pytest

import qreuse_core
from tests.api.helpers import STUDY, new_owner
from tests.stack import Stack

LOW_LIMITS = {
    "body_bytes": 20_000,
    "answer_numbers": 600,
    "horizon": 10,
    "cells": 2_000,
    "transitions": 2_000,
    "episodes": 1_000,
    "seeds": 50,
    "arms": 8,
    "cpu_seconds": 1,
}


@pytest.fixture(scope="session")
def library():
    return qreuse_core.run(STUDY)


@pytest.fixture(scope="session")
def study(service):
    return service.run(STUDY)


@pytest.fixture(scope="session")
def _idle(backend, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("idle"), backend, auth="token") as stack:
        stack.serve(workers=0)
        yield stack


@pytest.fixture
def idle(_idle):
    """On each stack, a service with tokens and no worker. `http` acts as `owner`, who is new."""
    _idle.owner, headers = new_owner(_idle)
    _idle.http.headers.update(headers)
    return _idle


@pytest.fixture(scope="session")
def limited(tmp_path_factory):
    """A service whose limits let nothing heavy in."""
    limits = {f"limits__{name}": value for name, value in LOW_LIMITS.items()}
    with Stack(tmp_path_factory.mktemp("limited"), **limits) as stack:
        stack.serve(workers=1)
        yield stack
