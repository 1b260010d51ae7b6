"""From an arm's spec to the tree that is both priced and run."""

from dataclasses import dataclass, replace

from qreuse_core.experiment.arms import ArmSpec, digest_of
from qreuse_core.experiment.pacing import pacing_of
from qreuse_core.experiment.prices import Price, episode_seconds
from qreuse_core.experiment.tasks import (
    Guard,
    ResolvedMdp,
    allow_all,
    common_scale,
    differs_by_run,
    guarded_outline,
    instance,
    written_out,
)
from qreuse_core.experiment.training import ResolvedLearner, ResolvedSource, Training
from qreuse_core.learners.base import as_seen_by
from qreuse_core.learners.tables import ceilings
from qreuse_core.mdps.building import build
from qreuse_core.mdps.model import Outline, Scale
from qreuse_core.mdps.solver import check_gain
from qreuse_core.registry import SOURCES
from qreuse_core.specs.algorithms import Algorithm, Planner
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.mdps import BaseMdp, Sequence
from qreuse_core.specs.reuse import Reuse, Source
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer import maps
from qreuse_core.transfer.first_table import selected
from qreuse_core.transfer.written import value_notes


class Resolver:
    """Of one experiment's arms. An MDP that they share is checked once, and notes are gathered."""

    def __init__(self, guard: Guard = allow_all, *, checks_gain: bool = False) -> None:
        """With `checks_gain`, it builds the MDPs of average reward that are known before a run."""
        self.guard, self._checks_gain, self._parts = guard, checks_gain, 0
        self.notes: dict[str, None] = {}
        self._mdps: dict[object, list[ResolvedMdp]] = {}

    def tasks(self, arm: ArmSpec) -> list[ResolvedMdp]:
        """Those of a sequence, or the one MDP."""
        with under("mdp"):
            tasks = self.mdps(arm.mdp, drawn=arm.rewards == "drawn")
        if arm.episodes % len(tasks):
            below = arm.episodes // len(tasks) * len(tasks)
            ways = f"{below} or {below + len(tasks)}" if below else len(tasks)
            detail = f"the tasks share the episodes evenly, so give a multiple of {len(tasks)}"
            raise invalid(f"{detail}, such as {ways}", "episodes")
        return tasks

    def arm(self, arm: ArmSpec) -> tuple[list[Training], Price]:
        """A training for each task, and their price. Faults are located within the algorithm."""
        if arm.afterwards is not None and arm.algorithm.why_no_table():
            raise invalid("it ends with no table to use afterwards; leave `afterwards` out", "kind")
        tasks, price, trainings = self.tasks(arm), Price(), []
        for task in tasks:
            price.add_mdp(task)
            scope = Scope(self, arm, task, price)
            trainings.append(scope.training(arm.algorithm, arm.episodes // len(tasks)))
        return trainings, price

    def mdps(
        self, mdp: BaseMdp, target: ResolvedMdp | None = None, *, drawn: bool
    ) -> list[ResolvedMdp]:
        """A source's MDP has the task as its `target`."""
        key = digest_of(mdp), target and target.digest, drawn
        if key not in self._mdps:
            spec = written_out(mdp, target.spec if target else None)
            if isinstance(spec, Sequence) and not target:
                self._mdps[key] = self._sequence(spec, drawn)
            else:
                self._mdps[key] = [self._single(spec, drawn, "Source MDP: " * bool(target))]
        return self._mdps[key]

    def count_part(self) -> None:
        self._parts += 1
        self.guard("parts", self._parts)

    def note(self, *notes: str) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _single(self, spec: BaseMdp, drawn: bool, heading: str = "") -> ResolvedMdp:
        outline = guarded_outline(instance(spec, 0), self.guard, drawn=drawn)
        if self._checks_gain and outline.objective.is_average and not differs_by_run(spec):
            check_gain(build(spec))
        # A note that was already given for the task is not repeated for its source.
        self.note(*(heading + note for note in outline.notes if note not in self.notes))
        return ResolvedMdp(spec, outline, drawn, digest_of(spec), differs_by_run(spec))

    def _sequence(self, sequence: Sequence, drawn: bool) -> list[ResolvedMdp]:
        tasks: list[ResolvedMdp] = []
        for number, task in enumerate(sequence.tasks):
            with under("tasks", number):
                if isinstance(spec := written_out(task), Sequence):
                    raise invalid("sequences do not nest; list all the tasks in one")
                tasks.append(self._single(spec, drawn)._replace(position=number))
                maps.check_alike(tasks[0].outline, tasks[-1].outline, "task")
        scale = common_scale(task.outline for task in tasks)
        return [task._replace(outline=replace(task.outline, scale=scale)) for task in tasks]


@dataclass(frozen=True)
class Scope:
    """Where learners are resolved: on a task, or on the MDP on which a source is trained."""

    resolver: Resolver
    arm: ArmSpec
    task: ResolvedMdp
    price: Price

    @property
    def keeps_tables(self) -> bool:
        """From run to run. A sequence may have a thousand tasks, too many to keep one for each."""
        return not (self.task.in_sequence or self.task.differs_by_run)

    def training(self, algorithm: Algorithm, episodes: int) -> Training:
        learners = []
        for place, spec in algorithm.learners():
            with under(*place):
                learners.append(self._learner(spec))
        # Without steps, regret is always a sum of gaps, which needs no evaluator.
        exact = self.arm.measure == "exact" and any(each.seen.has_steps for each in learners)
        seconds = sum(episode_seconds(each, episodes) for each in learners)
        pacing = pacing_of(self.task.outline, episodes, seconds, exact=exact)
        training = Training(self.arm.rewards, self.task, algorithm, episodes, learners, pacing)
        self.price.add_training(training)
        return training

    def source(self, source: Source, reuse: Reuse, target: Outline) -> ResolvedSource:
        self.resolver.count_part()
        resolved: ResolvedSource = SOURCES.code(source.kind)(source, self, reuse, target)
        return resolved

    def other_mdp(self, mdp: BaseMdp | None, *, drawn: bool = False) -> ResolvedMdp:
        """One that a source or an experience names, by default the task."""
        if mdp is None:
            return self.task
        with under("mdp"):
            (resolved,) = self.resolver.mdps(mdp, self.task, drawn=drawn)
        self.price.add_mdp(resolved)
        return resolved

    def _learner(self, spec: Algorithm) -> ResolvedLearner:
        self.resolver.count_part()
        seen, source, past = as_seen_by(spec, self.task.outline), None, None
        if not spec.in_own_units and seen.scale != Scale():
            low, span = seen.scale
            self.resolver.note(
                "All learners but q_learning see the rewards scaled from "
                f"[{low:g}, {low + span:g}] to [0, 1]; results are in the MDP's own units."
            )
        if reuse := spec.reused():
            source = self._reuse(spec, reuse, seen)
        if isinstance(spec, Planner) and spec.experience:
            with under("experience"):
                past = self.other_mdp(spec.experience.mdp)
                with under("mdp"):
                    maps.check_alike(seen, past.outline, "MDP", first_is="the task")
        return ResolvedLearner(spec, seen, source, past)

    def _reuse(self, learner: Algorithm, reuse: Reuse, seen: Outline) -> ResolvedSource:
        for path, selector in learner.selectors():
            with under(*path):
                selected(selector, seen)
        with under("reuse"):
            with under("source"):
                source = self.source(reuse.source, reuse, seen)
            self.resolver.note(*maps.check_maps(reuse, source.outline, seen))
        if isinstance(reuse.source, TableSource) and not (reuse.rescale or learner.in_own_units):
            self.resolver.note(*value_notes(reuse.source, reuse, seen, ceilings(learner, seen)))
        is_fixed = source.is_fixed and self.keeps_tables
        self.price.add(5e-6 * len(reuse.unknown) + 50e-9 * seen.cells, once=is_fixed)
        return source._replace(is_fixed=is_fixed)
