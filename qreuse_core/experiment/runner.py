"""Simulating a plan's arms in this program, on one core or several."""

import math
import multiprocessing
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np

from qreuse_core.analysis.records import ArmFacts, ArmRuns, CandidateRuns, Run, RunRecord
from qreuse_core.analysis.reports import Arm
from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.plans import ArmPlan, Candidate, Plan
from qreuse_core.experiment.simulate import PreparedArm
from qreuse_core.experiment.stages import Batch, Score, Stage, final_batches, next_stage
from qreuse_core.experiment.tasks import MdpCache
from qreuse_core.progress import progress_bar
from qreuse_core.specs.experiment import ExperimentSpec

_JOB_SECONDS = 0.05


class ArmResults(NamedTuple):
    arm: Arm
    facts: ArmFacts
    episodes: int
    runs: list[Run]
    candidates: Sequence[CandidateRuns]
    chosen: int | None

    def for_statistics(self) -> ArmRuns:
        records, bins = [run.record for run in self.runs], np.array([run.bins for run in self.runs])
        return ArmRuns(
            self.arm, self.episodes, records, bins, self.facts, self.candidates, self.chosen
        )


class Runner:
    """A run depends only on its spec and its seed, so the number of workers changes no bit."""

    def __init__(self, planned: Plan, *, workers: int = 1, progress: bool = False) -> None:
        if not isinstance(workers, int) or workers < 1:
            raise ValueError("workers must be a whole number of 1 or more")
        self._plan, self._workers = planned, workers
        self._runs = defaultdict[str, dict[int, Run]](dict)
        self._tuning_records = defaultdict[str, dict[int, RunRecord]](dict)
        # Candidates with one key have the same runs, so they share their scores.
        by_key = defaultdict[str, dict[int, Score]](dict)
        self._scores = {
            (arm.arm.index, number): by_key[candidate.key]
            for arm in planned.arms
            for number, candidate in enumerate(arm.candidates)
        }
        self._stage = next_stage(planned.design, self._scores)
        # Kernels release the GIL, but a plugin's Python does not. A forked child knows the plugins
        # of a notebook too, and only Linux forks safely.
        has_plugins = any(each.plugins for arm in planned.arms for each in arm.candidates)
        forks = has_plugins and workers > 1 and sys.platform == "linux"
        self._stop = multiprocessing.get_context("fork").Event() if forks else threading.Event()
        self._own = _Worker(planned.spec, self._stop.is_set)
        self._pool = _pool(workers, planned.spec, self._stop.is_set, forks=forks)
        self._bar = progress_bar(planned.runs, shown=progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._stop.set()
        if self._pool:
            self._pool.shutdown(wait=failure is None, cancel_futures=True)
        self._bar.close()

    def all_arms(self) -> list[ArmResults]:
        while batches := self._next_stage().batches:
            self._simulate(batches)
        return [self._results(arm, self._plan.design.seeds) for arm in self._plan.arms]

    def arm(self, arm: ArmPlan, seeds: Sequence[int]) -> ArmResults:
        """On these seeds only, after the experiment's whole tuning. Its runs are not kept here."""
        while self._stage.batches and self._stage.batches[0].role == "tuning":
            self._simulate(self._stage.batches)
            self._next_stage()
        design = self._plan.design.model_copy(update={"seeds": list(seeds)})
        index, chosen = arm.arm.index, self._stage.winners.get(arm.arm.index, 0)
        while batches := final_batches(design, index, chosen, self._scores):
            self._simulate(batches)
        results = self._results(arm, seeds)
        for seed in self._runs.pop(arm.candidates[chosen].key, {}):
            del self._scores[index, chosen][seed]
        return results

    def _next_stage(self) -> Stage:
        self._stage = next_stage(self._plan.design, self._scores)
        return self._stage

    def _results(self, arm: ArmPlan, seeds: Sequence[int]) -> ArmResults:
        chosen, candidates = self._stage.winners.get(arm.arm.index), []
        tried = self._stage.tried.get(arm.arm.index, [])
        for candidate, count in zip(arm.candidates, tried, strict=False):
            records = self._tuning_records[candidate.key]
            own = [records[seed] for seed in self._plan.design.tuning_seeds[:count]]
            candidates.append(CandidateRuns(candidate.params, own))
        runs = [self._runs[arm.candidates[chosen or 0].key][seed] for seed in seeds]
        return ArmResults(arm.arm, arm.facts, arm.episodes, runs, candidates, chosen)

    def _simulate(self, batches: Sequence[Batch]) -> None:
        distinct = {(self._candidate(batch).key, *batch.seeds): batch for batch in batches}
        jobs = [job for batch in distinct.values() for job in self._jobs(batch)]
        self._bar.total = self._stage.runs
        self._bar.update(_counted(batches) - _counted(jobs))
        outcomes = self._pool.map(_work, jobs) if self._pool else map(self._own.work, jobs)
        for job, runs in zip(jobs, outcomes, strict=True):
            for run in runs:
                self._keep(job, run)
            self._bar.update(_counted([job]))

    def _keep(self, job: Batch, run: Run) -> None:
        key, record = self._candidate(job).key, run.record
        if job.role == "tuning":
            self._tuning_records[key][record.seed] = record
        else:
            self._runs[key][record.seed] = run
        regrets = record.total_regret, record.random_regret, record.policy_regret
        self._scores[job.arm, job.candidate][record.seed] = Score(
            *regrets, job.keep_q, record.score
        )

    def _candidate(self, batch: Batch) -> Candidate:
        return self._plan.arms[batch.arm].candidates[batch.candidate]

    def _jobs(self, batch: Batch) -> list[Batch]:
        """Short enough for the bar to move and the workers to share, and no shorter."""
        seeds, price = batch.seeds, self._candidate(batch).price
        by_time, by_workers = _JOB_SECONDS / price.run_seconds, len(seeds) / self._workers
        size = max(1, min(int(by_time), math.ceil(by_workers)))
        return [batch._replace(seeds=seeds[at : at + size]) for at in range(0, len(seeds), size)]


def _counted(batches: Iterable[Batch]) -> int:
    """A run that is repeated for its tables does not count again."""
    return sum(len(batch.seeds) for batch in batches if batch.role != "tables")


class _Worker:
    """One worker's state. Its next job is mostly of the same arm, which it keeps prepared."""

    def __init__(self, spec: ExperimentSpec, is_stopped: Callable[[], bool]) -> None:
        self._arms, self._cache, self._is_stopped = Arms(spec), MdpCache(), is_stopped
        self._prepared: dict[tuple[int, int, bool], PreparedArm] = {}

    def work(self, job: Batch) -> list[Run]:
        name = job.arm, job.candidate, job.keep_q
        if name not in self._prepared:
            spec = self._arms.spec(job.arm, job.candidate)
            self._prepared = {name: PreparedArm(spec, keep_q=job.keep_q, cache=self._cache)}
        return [self._prepared[name].run(seed, self._checkpoint) for seed in job.seeds]

    def _checkpoint(self) -> None:
        if self._is_stopped():
            raise CancelledError


_thread = threading.local()


def _pool(
    workers: int, spec: ExperimentSpec, is_stopped: Callable[[], bool], *, forks: bool
) -> Executor | None:
    def start() -> None:
        if forks:
            # Ctrl-C reaches the children too, and should end them without a traceback each.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        _thread.worker = _Worker(spec, is_stopped)

    if forks:
        return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), start)
    return ThreadPoolExecutor(workers, initializer=start) if workers > 1 else None


def _work(job: Batch) -> list[Run]:
    runs: list[Run] = _thread.worker.work(job)
    return runs
