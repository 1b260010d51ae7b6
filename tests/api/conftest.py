import pytest

import qreuse_core
from tests.api.helpers import STUDY, new_owner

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


@pytest.fixture
def idle(lasting, backend):
    """On each stack, a service with tokens and no worker. `http` acts as `owner`, who is new."""
    stack = lasting(backend, 0, auth="token")
    stack.owner, headers = new_owner(stack)
    stack.http.headers.update(headers)
    return stack


@pytest.fixture(scope="session")
def limited(lasting):
    """A service whose limits let nothing heavy in."""
    limits = {f"limits__{name}": value for name, value in LOW_LIMITS.items()}
    return lasting(None, 1, **limits)
