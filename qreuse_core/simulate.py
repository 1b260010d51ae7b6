"""One run: a learner plays K episodes, a chunk at a time, and a meter takes their regret."""

import math
from collections.abc import Callable

import numpy as np

from qreuse_core import reuse as transfer
from qreuse_core.costs import chunk_episodes
from qreuse_core.environments import build
from qreuse_core.learners import LEARNERS
from qreuse_core.learners.base import Learner, Setting
from qreuse_core.mdp import Floats, Outline
from qreuse_core.planning import Task, solve
from qreuse_core.policy import empty_trace
from qreuse_core.records import Run, RunRecord, binned
from qreuse_core.regret import METERS
from qreuse_core.specs.algorithms import Algorithm, Reuse, TableSource, TrainedSource
from qreuse_core.specs.experiment import Measure
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.sweep import Grid
from qreuse_core.streams import Stream, Streams

Checkpoint = Callable[[], None]
"""Called between chunks. It stops the run by raising."""


class TaskCache:
    """Keeps the MDPs of the latest arm solved, since neighbouring arms mostly share them."""

    def __init__(self) -> None:
        self._kept: list[tuple[BaseMdp, Task]] = []

    def solved(self, *mdps: BaseMdp) -> list[Task]:
        self._kept = [(mdp, task) for mdp, task in self._kept if mdp in mdps]
        return [self._solved(mdp) for mdp in mdps]

    def _solved(self, mdp: BaseMdp) -> Task:
        if not any(kept == mdp for kept, _ in self._kept):
            self._kept.append((mdp, solve(build(mdp))))
        return next(task for kept, task in self._kept if kept == mdp)


class Simulator:
    """Runs one arm, for any seed. What the seeds share is prepared once."""

    def __init__(self, grid: Grid, arm: int, tasks: TaskCache) -> None:
        index, number = divmod(arm, len(grid.spec.algorithms))
        point = grid.point(index)
        self._algorithm = grid.algorithm(point, number)
        self._episodes = grid.episodes(point)
        self._measure, self._keep_q = grid.spec.regret, grid.spec.keep_q
        self._reuse = self._algorithm.reused()
        source_mdp = self._reuse.source_mdp() if self._reuse else None
        mdp = grid.mdp(point)
        self._task, self._source_task = tasks.solved(mdp, source_mdp or mdp)
        self._shared_table: Floats | None = None

    def run(self, seed: int, checkpoint: Checkpoint = lambda: None) -> Run:
        task, streams = self._task, Streams(seed)
        outline = task.mdp.outline
        reused, diagnosis, source_regret = None, {}, None
        if self._reuse:
            table, source_regret = self._source_table(self._reuse, seed, checkpoint)
            random = streams.generator(Stream.INITIALISATION)
            reused = transfer.perturb(self._reuse, table, outline, random)
            diagnosis = transfer.diagnose(reused, task)._asdict()
        learner, regret = learn(
            task, self._algorithm, self._episodes, self._measure, streams, reused, checkpoint
        )
        bins, mistakes = binned(regret), regret[::-1] > 0
        optimism, last_tenth = learner.min_optimism(), math.ceil(len(regret) / 10)
        record = RunRecord(
            seed=seed,
            total_regret=float(bins.cumsum()[-1]),
            first_regret=float(regret[0]),
            halfway_regret=float(regret[: len(regret) // 2].sum()),
            final_regret=float(regret[-last_tenth:].mean()),
            last_mistake=len(regret) - int(mistakes.argmax()) if mistakes.any() else 0,
            min_optimism=_in_own_units(optimism, outline),
            lost_optimism=None if optimism is None else optimism < -transfer.TOLERANCE,
            start_value=task.start_value,
            bound=_in_own_units(learner.bound(), outline),
            source_regret=source_regret,
            **diagnosis,
        )
        if not self._keep_q:
            return Run(record, bins, regret, None, None)
        visits = learner.policy.visits.reshape(outline.shape)
        return Run(record, bins, regret, _final_q(learner, outline), visits)

    def _source_table(
        self, reuse: Reuse, seed: int, checkpoint: Checkpoint
    ) -> tuple[Floats, float | None]:
        """The source's table on the target's cells, and the regret of training it."""
        source, task, target = reuse.source, self._source_task, self._task.mdp.outline
        if isinstance(source, TrainedSource):
            streams = Streams(seed, training_source=True)
            learner, regret = learn(
                task, source.algorithm, source.episodes, self._measure, streams, None, checkpoint
            )
            q = _final_q(learner, task.mdp.outline)
            q.flat[learner.policy.visits == 0] = np.nan
            return self._carry_over(reuse, q), float(regret.sum())
        if self._shared_table is None and isinstance(source, TableSource):
            written, shape = transfer.written_table(source), transfer.table_outline(source)
            self._shared_table = transfer.carry_over(reuse, written, shape, target)
        elif self._shared_table is None:
            self._shared_table = self._carry_over(reuse, task.q)
        return self._shared_table, None

    def _carry_over(self, reuse: Reuse, q: Floats) -> Floats:
        source = self._source_task.mdp
        if reuse.source_mdp() and source.aliased is not None:
            # A copy of another action says nothing about the target's action.
            q = np.where(source.aliased, np.nan, q)
        return transfer.carry_over(reuse, q, source.outline, self._task.mdp.outline)


def learn(
    task: Task,
    algorithm: Algorithm,
    episodes: int,
    measure: Measure,
    streams: Streams,
    reused: Floats | None,
    checkpoint: Checkpoint,
) -> tuple[Learner, Floats]:
    """The learner after its last episode, and every episode's regret."""
    outline, family = task.mdp.outline, LEARNERS[type(algorithm)]
    setting = Setting(task, episodes, reused, lambda: streams.generator(Stream.AGENT))
    learner, appetite = family(algorithm, setting), family.appetite(outline)
    size = min(episodes, chunk_episodes(outline, appetite, measure))
    trace = empty_trace(outline, size, size * appetite.episode_changes)
    meter = METERS[measure](task, learner.policy, trace)
    regret = np.empty(episodes)
    for first, draws in streams.chunks(task.mdp, episodes, size):
        checkpoint()
        trace.length[0] = 0
        learner.play(draws, trace)
        meter(draws.starts, regret[first : first + size])
    return learner, regret


def _final_q(learner: Learner, outline: Outline) -> Floats:
    return outline.scale.to_own(learner.policy.q.reshape(outline.shape))


def _in_own_units(difference: float | None, outline: Outline) -> float | None:
    if difference is None or math.isinf(difference):
        return None
    return difference * outline.scale.span
