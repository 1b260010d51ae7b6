"""What happens in a slot's child process: simulating a shard."""

import os
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import from_json

import qreuse_core
from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.simulate import Simulator
from qreuse_core.experiment.tasks import MdpCache
from qreuse_core.mdps.building import build
from qreuse_core.mdps.solver import solve
from qreuse_core.specs.mdps import Chain
from qreuse_core.specs.stored import read_stored
from service.store.codec import PackedRun, pack

_cache = MdpCache()


class Job(NamedTuple):
    spec: bytes
    arm: int
    candidate: int
    keep_q: bool
    seeds: Sequence[int]
    seconds: float
    """After this long, no further run is begun."""


def simulate(job: Job) -> list[PackedRun]:
    spec, deadline = _arms(job.spec).spec(job.arm, job.candidate), time.monotonic() + job.seconds
    simulator, packed = Simulator(spec, keep_q=job.keep_q, cache=_cache), []
    for seed in job.seeds:
        packed.append(pack(simulator.run(seed)))
        if time.monotonic() > deadline:
            break
    return packed


@lru_cache(maxsize=4)
def _arms(spec: bytes) -> Arms:
    return Arms(read_stored(from_json(spec)))


def start_numba() -> None:
    """Its first kernel takes far longer to load than any other."""
    solve(build(Chain(kind="chain", horizon=2)))


def warm_up(niceness: int) -> None:
    """Compile the usual learners, unless they are cached, before an experiment needs them."""
    os.nice(niceness)
    usual = [{"kind": "q_learning"}, {"kind": "ucb_h"}]
    hedge = {"kind": "hedge", "algorithms": usual[:1] * 2}
    mdp = {"kind": "chain", "horizon": 2}
    qreuse_core.run({"mdp": mdp, "algorithms": [*usual, hedge], "episodes": 1, "seeds": 1})
