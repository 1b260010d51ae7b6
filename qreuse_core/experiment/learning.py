"""An algorithm on one MDP: its learners get their first tables, and play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.hedge import new_ledger
from qreuse_core.engine.learner import Learner, Task, is_compiled
from qreuse_core.engine.log import empty_log
from qreuse_core.engine.players import CompiledPlayer, InterpretedPlayer, Player
from qreuse_core.engine.run import Checkpoint, Match, Schedule
from qreuse_core.engine.snapshot import Snapshot
from qreuse_core.engine.streams import Stream, Streams
from qreuse_core.experiment.arms import ArmSpec
from qreuse_core.experiment.entrant import Entrant
from qreuse_core.experiment.pacing import schedule_of
from qreuse_core.experiment.stock import Stock
from qreuse_core.experiment.tasks import differs_by_run, is_fixed
from qreuse_core.learners.base import code_of
from qreuse_core.learners.tables import ceilings, frozen_cells
from qreuse_core.mdps.model import Floats, Indices, Mdp, Outline
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.specs.algorithms import Algorithm, Planner
from qreuse_core.specs.hedge import Hedge
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TrainedSource
from qreuse_core.transfer import sources
from qreuse_core.transfer.experience import past_experience
from qreuse_core.transfer.first_table import FirstTable, finished, fitted, is_drawn
from qreuse_core.transfer.merging import Merger
from qreuse_core.transfer.sources import Table

# Beyond this, setting a run up is work on arrays either way, and a snapshot only takes memory.
_MOST_CELLS_TO_REWIND = 2**14


class Outcome(NamedTuple):
    regret: Floats
    entrants: list[Entrant]
    visits: Indices
    """By cell; empty unless asked for."""
    played: Floats | None
    """In a hedge, how many episodes each learner played."""


class _Lineup(NamedTuple):
    """Learners that are ready for their first episode."""

    entrants: list[Entrant]
    match: Match


class _Rewinder:
    """Serves runs that start alike with one lineup, which it puts back to its start for each."""

    def __init__(self) -> None:
        self._kept: tuple[_Lineup, Snapshot] | None = None

    def next(self, line_up: Callable[[], _Lineup]) -> _Lineup:
        if self._kept:
            lineup, start = self._kept
            start.restore()
            return lineup
        lineup = line_up()
        if snapshot := lineup.match.snapshot():
            self._kept = lineup, snapshot
        return lineup


@dataclass(frozen=True)
class Site:
    """Where one run learns: on a task, or on the MDP of a trained source."""

    arm: ArmSpec
    stock: Stock
    mdp: BaseMdp
    solution: SolvedMdp
    mdp_seed: int
    """What `seed: run` stands for."""
    checkpoint: Checkpoint
    recurs: bool
    """Whether the arm's other runs come to this very MDP, so that tables are worth keeping."""

    def learn(
        self,
        algorithm: Algorithm,
        episodes: int,
        streams: Streams,
        earlier: Sequence[Merger] = (),
        *,
        count_visits: bool,
    ) -> Outcome:
        """In a sequence, `earlier` holds each learner's tables from the earlier tasks."""
        line_up = partial(self._line_up, algorithm, episodes, streams, earlier)
        rewinder = self.recurs and self.stock.once(
            ("rewinder", episodes), lambda: self._rewinder(algorithm), algorithm, self.mdp
        )
        lineup = rewinder.next(line_up) if rewinder else line_up()
        visits = np.zeros(self.solution.q.size * count_visits, dtype=np.uint32)
        regret, ledger = lineup.match.play(streams, self.checkpoint, visits), lineup.match.ledger
        return Outcome(regret, lineup.entrants, visits, ledger.played if ledger else None)

    def elsewhere(self, mdp: BaseMdp | None, *, drawn: bool) -> "Site":
        """The site of a source's MDP."""
        if mdp is None:
            return self
        resolved = self.stock.resolver.mdp(mdp, self.mdp)
        solution = self.stock.solved(resolved, self.mdp_seed, drawn)
        recurs = self.recurs and not differs_by_run(resolved)
        return replace(self, mdp=resolved, solution=solution, recurs=recurs)

    def _rewinder(self, algorithm: Algorithm) -> _Rewinder | None:
        """None unless every seed starts from the same tables."""
        reuses = [reuse for _, learner in algorithm.learners() if (reuse := learner.reused())]
        alike = is_fixed(algorithm) and not any(map(is_drawn, reuses))
        return _Rewinder() if alike and self.solution.q.size <= _MOST_CELLS_TO_REWIND else None

    def _line_up(
        self, algorithm: Algorithm, episodes: int, streams: Streams, earlier: Sequence[Merger]
    ) -> _Lineup:
        schedule = self.stock.once(
            ("schedule", episodes),
            lambda: schedule_of(self.solution.mdp.outline, algorithm, episodes, self.arm),
            algorithm,
            self.mdp,
        )
        learners = [learner for _, learner in algorithm.learners()]
        entrants = []
        for number, learner in enumerate(learners):
            tables = earlier[number] if earlier else Merger()
            own = streams if len(learners) == 1 else streams.of_part(number)
            entrants.append(self._enter(learner, schedule, tables, streams, own))
        ledger = None
        if isinstance(algorithm, Hedge):
            can_improve = [not each.is_frozen() for each in learners]
            ledger = new_ledger(algorithm.budget, episodes, can_improve)
        players = [entrant.player for entrant in entrants]
        return _Lineup(entrants, Match(self.solution, players, ledger, schedule))

    def _enter(
        self, spec: Algorithm, schedule: Schedule, earlier: Merger, run: Streams, own: Streams
    ) -> Entrant:
        """Its table comes from the run's streams, so that in a hedge it is the same as alone."""
        solved, outline = self.solution, self.solution.mdp.outline
        reuse, past = spec.reused(), None
        first_table = (
            self._first_table(spec, _Supplier(self, reuse, earlier), run) if reuse else None
        )
        if isinstance(spec, Planner) and (experience := spec.experience):
            source = self.elsewhere(experience.mdp, drawn=False).solution.mdp
            past = past_experience(source, experience.samples, outline)
        task = Task(
            *outline.shape,
            episodes=schedule.episodes,
            reused=first_table.q if first_table else None,
            experience=past,
            random_rewards=self.arm.rewards != "expected",
            steps_alike=outline.steps_alike,
            most_transitions=solved.most_transitions,
            new_generator=partial(own.generator, Stream.AGENT),
        )
        learner = code_of(spec).start(spec, task)
        return Entrant(spec, solved, task, first_table, self._player(spec, task, learner, schedule))

    def _player(self, spec: Algorithm, task: Task, learner: Learner, schedule: Schedule) -> Player:
        log = empty_log(self.solution.mdp.outline, schedule.chunk if schedule.lanes else 0)
        if not is_compiled(learner):
            return InterpretedPlayer(learner, log, task.shape)
        optimal = self.solution.mdp.outline.to_learner(self.solution.q).ravel()
        if (frozen := frozen_cells(spec, task)) is not None:
            optimal = np.where(frozen, -np.inf, optimal)
        return CompiledPlayer(learner, log, optimal)

    def _first_table(
        self, spec: Algorithm, supplier: "_Supplier", streams: Streams
    ) -> FirstTable | None:
        outline, reuse, once = supplier.target, supplier.reuse, self.stock.once

        def fit() -> Table | None:
            table = sources.code_of(reuse.source).table(reuse.source, supplier, streams.of_source())
            return table and fitted(reuse, table, outline)

        def finish(table: Table | None) -> FirstTable | None:
            cap = ceilings(spec, outline)
            return table and finished(reuse, table, self.solution, cap, streams)

        if not (self.recurs and once("is fixed", lambda: is_fixed(reuse.source), spec)):
            return finish(fit())
        if is_drawn(reuse):
            return finish(once("fit", fit, spec, self.mdp))
        return once("finish", lambda: finish(fit()), spec, self.mdp)


class _Supplier(NamedTuple):
    site: Site
    reuse: Reuse
    earlier: Merger

    @property
    def target(self) -> Outline:
        return self.site.solution.mdp.outline

    def solved(self, mdp: BaseMdp | None) -> SolvedMdp:
        return self.site.elsewhere(mdp, drawn=False).solution

    def trained(self, source: TrainedSource, streams: Streams) -> tuple[Table, Mdp]:
        site = self.site.elsewhere(source.mdp, drawn=self.site.arm.rewards == "drawn")
        outcome = site.learn(source.algorithm, source.episodes, streams, count_visits=True)
        mdp = site.solution.mdp
        q = outcome.entrants[0].known_q(outcome.visits)
        return Table(q, mdp.outline, float(outcome.regret.sum())), mdp
