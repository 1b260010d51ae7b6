"""What happens in a slot's child process: simulating shards."""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import from_json

from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.simulate import PreparedArm
from qreuse_core.experiment.tasks import MdpCache
from qreuse_core.specs.stored import read_stored
from service.store.codec import PackedRun, pack

_cache = MdpCache()


class Job(NamedTuple):
    arm: int
    candidate: int
    keep_q: bool
    seeds: Sequence[int]


def simulate(spec: bytes, jobs: Sequence[Job], seconds: float) -> list[list[PackedRun]]:
    """After so many seconds, a job begins no further run."""
    return [_runs(_arms(spec), job, time.monotonic() + seconds) for job in jobs]


def _runs(arms: Arms, job: Job, deadline: float) -> list[PackedRun]:
    prepared = PreparedArm(arms.spec(job.arm, job.candidate), keep_q=job.keep_q, cache=_cache)
    packed = []
    for seed in job.seeds:
        packed.append(pack(prepared.run(seed)))
        if time.monotonic() > deadline:
            break
    return packed


@lru_cache(maxsize=4)
def _arms(spec: bytes) -> Arms:
    return Arms(read_stored(from_json(spec)))
