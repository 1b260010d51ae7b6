"""An algorithm on one MDP: its learners get their first tables, and play."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.hedge import new_returns
from qreuse_core.engine.learner import ReadyLearner
from qreuse_core.engine.run import Pacing, Played, Simulation
from qreuse_core.engine.snapshot import Snapshot
from qreuse_core.engine.streams import Stream, Streams
from qreuse_core.experiment.bounds import bound
from qreuse_core.experiment.tasks import ResolvedMdp, RunContext
from qreuse_core.learners import base
from qreuse_core.learners.tables import ceilings, learning_cells
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.mdps.solver import SolvedMdp, greedy_weights
from qreuse_core.specs.algorithms import Algorithm, Planner
from qreuse_core.specs.errors import PluginError
from qreuse_core.specs.experiment import Rewards
from qreuse_core.specs.hedge import Hedge
from qreuse_core.transfer.first_table import (
    FirstTable,
    ReusedTable,
    finished,
    fitted,
    past_experience,
)
from qreuse_core.transfer.merging import Merger

# Beyond this, setting a run up is work on arrays either way, and a snapshot only takes memory.
_MOST_SNAPSHOT_CELLS = 2**14


class ResolvedSource(NamedTuple):
    outline: Outline
    is_fixed: bool
    """Whether every run gets the same table."""
    table: Callable[[RunContext, Streams, Merger], ReusedTable | None]
    """Given the learner's tables from earlier tasks. None lets it start from scratch."""


class Started(NamedTuple):
    """A learner, and what followed from its start alone. Its table changes as it plays."""

    ready: ReadyLearner
    first_table: FirstTable | None
    learns: bool
    bound: float | None

    def q(self) -> Floats | None:
        """As rewards in the MDP's own units, with NaN for an unavailable action."""
        task, q = self.ready.task, self.ready.table()
        return None if q is None else np.where(task.available, task.outline.to_own(q), np.nan)

    def q_for_users(self) -> Floats | None:
        return None if (q := self.q()) is None else self.ready.task.outline.for_users(q)

    def greedy_policy(self) -> Floats | None:
        if (q := self.ready.table()) is None:
            return None
        task = self.ready.task
        return greedy_weights(q, task.available, task.tolerance, self.ready.first_of_ties)


@dataclass
class ResolvedLearner:
    spec: Algorithm
    seen: Outline
    """The task, with this learner's units and layers."""
    source: ResolvedSource | None
    past: ResolvedMdp | None
    """The MDP of a planner's `experience`."""
    _fixed_table: ReusedTable | None = field(default=None, init=False)

    @property
    def starts_alike(self) -> bool:
        """Whether every seed gets the same first table."""
        reuse = self.spec.reused()
        return not (reuse and self.source) or (self.source.is_fixed and not reuse.is_drawn)

    def first_table(
        self, context: RunContext, solved: SolvedMdp, streams: Streams, earlier: Merger
    ) -> FirstTable | None:
        if not (self.source and (reuse := self.spec.reused())):
            return None
        if not (table := self._fixed_table):
            if not (given := self.source.table(context, streams.of_source(), earlier)):
                return None
            table = fitted(reuse, given, self.seen, solved.mdp.available)
            self._fixed_table = table if self.source.is_fixed else None
        return finished(reuse, table, solved, ceilings(self.spec, self.seen), streams)


class Outcome(NamedTuple):
    """A finished training. Its tables last until the training's next run."""

    solved: SolvedMdp
    learners: list[Started]
    played: Played

    def known_q(self, number: int = 0) -> Floats:
        """The final Q where a cell was inherited or visited, and NaN elsewhere."""
        if (q := self.learners[number].q()) is None:
            raise PluginError("the learner has no attribute `q`, so it has no table to pass on")
        unknown = ~self.played.visits.reshape(-1, *q.shape).any(axis=0)
        if first_table := self.learners[number].first_table:
            unknown &= np.isnan(first_table.q)
        q[unknown] = np.nan
        return q


@dataclass
class Training:
    rewards: Rewards
    mdp: ResolvedMdp
    algorithm: Algorithm
    episodes: int
    learners: list[ResolvedLearner]
    pacing: Pacing
    _prepared: tuple[list[Started], Simulation, Snapshot] | None = field(default=None, init=False)

    def run(
        self,
        context: RunContext,
        streams: Streams,
        earlier: Mapping[int, Merger],
        *,
        count_visits: bool,
    ) -> Outcome:
        """In a sequence, `earlier` holds learners' tables from the earlier tasks, by number."""
        solved = context.solved(self.mdp)
        if self._prepared:
            started, simulation, snapshot = self._prepared
            snapshot.restore()
        else:
            tables = (earlier.get(number, Merger()) for number in range(len(self.learners)))
            started = [self.start(n, context, streams, each) for n, each in enumerate(tables)]
            simulation = self._simulation(solved, started, count_visits)
            if self._can_restore(context) and (first := simulation.snapshot()):
                self._prepared = started, simulation, first
        return Outcome(solved, started, simulation.play(streams, context.checkpoint))

    def _can_restore(self, context: RunContext) -> bool:
        mdps = [self.mdp, *(each.past for each in self.learners if each.past)]
        if context.task.in_sequence or any(mdp.differs_by_run for mdp in mdps):
            return False
        return all(
            each.starts_alike and each.seen.cells <= _MOST_SNAPSHOT_CELLS for each in self.learners
        )

    def start(self, number: int, context: RunContext, run: Streams, earlier: Merger) -> Started:
        """Its table comes from the run's streams, so that in a hedge it is the same as alone."""
        learner, solved = self.learners[number], context.solved(self.mdp)
        spec, own, past = learner.spec, run.of_part(number) if self.learners[1:] else run, None
        table = learner.first_table(context, solved, run, earlier)
        if learner.past and isinstance(spec, Planner) and spec.experience:
            source = context.solved(learner.past).mdp
            past = past_experience(source, spec.experience.samples, learner.seen)
        ready = base.start(
            spec,
            solved,
            self.episodes,
            reused=table.q if table else None,
            experience=past,
            random_rewards=self.rewards != "expected",
            new_generator=partial(own.generator, Stream.AGENT),
        )
        learns = learning_cells(spec, ready.task) > 0
        return Started(ready, table, learns, bound(spec, ready.task, solved))

    def _simulation(self, solved: SolvedMdp, started: list[Started], visits: bool) -> Simulation:
        returns = None
        if isinstance(self.algorithm, Hedge):
            budget = self.algorithm.budget
            can_improve = [not each.spec.is_frozen() for each in self.learners]
            returns = new_returns(budget, self.episodes, self.mdp.outline, can_improve)
        return Simulation(
            solved,
            [each.ready for each in started],
            returns,
            self.episodes,
            self.pacing,
            bernoulli=self.rewards == "bernoulli",
            count_visits=visits,
        )
