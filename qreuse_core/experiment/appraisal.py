"""Checking and pricing one arm from the outlines of its MDPs, without building any."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, Protocol

from qreuse_core.engine.price import Price
from qreuse_core.experiment import costs
from qreuse_core.experiment.arms import ArmSpec, Digests
from qreuse_core.experiment.memo import Memo
from qreuse_core.experiment.tasks import Resolver, common_scale, differs_by_run, instance, is_fixed
from qreuse_core.learners.tables import ceilings
from qreuse_core.mdps.building import outline_of
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.specs.algorithms import Algorithm, Experience, Planner
from qreuse_core.specs.errors import Path, invalid, under
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Reuse, Selector, Source
from qreuse_core.specs.sequence import Sequence
from qreuse_core.specs.sources import TableSource, TrainedSource
from qreuse_core.transfer import fit, maps, sources
from qreuse_core.transfer.first_table import selected
from qreuse_core.transfer.sources import Quote


class Guard(Protocol):
    """Is told each need before it is incurred, and may refuse it by raising `SpecError`."""

    def __call__(self, need: str, amount: float, *path: str | int) -> None: ...


def allow_all(need: str, amount: float, *path: str | int) -> None:
    pass


def guarded_outline(mdp: BaseMdp, guard: Guard, *, drawn: bool = False) -> Outline:
    outline = outline_of(mdp, drawn=drawn)
    guard("horizon", outline.horizon, "horizon")
    guard("cells", outline.cells)
    guard("transitions", outline.nonzeros)
    return outline


class OutlinedMdp(NamedTuple):
    mdp: BaseMdp
    outline: Outline


class Appraisal:
    """Of one experiment's arms. What they share is checked once, and the notes are gathered."""

    def __init__(self, guard: Guard) -> None:
        self.guard, self.resolver, self.digests = guard, Resolver(), Digests()
        self.notes: dict[str, None] = {}
        self._parts = 0
        self.once = Memo()

    def tasks(self, arm: ArmSpec) -> list[OutlinedMdp]:
        with under("mdp"):
            drawn = arm.rewards == "drawn"
            tasks = self.once("tasks", lambda: list(self._tasks(arm.mdp, drawn)), arm.mdp)
        if arm.episodes % len(tasks):
            below = arm.episodes // len(tasks) * len(tasks)
            ways = f"{below} or {below + len(tasks)}" if below else len(tasks)
            detail = f"the tasks share the episodes evenly, so give a multiple of {len(tasks)}"
            raise invalid(f"{detail}, such as {ways}", "episodes")
        return tasks

    def price(self, arm: ArmSpec) -> Price:
        """Faults are located within the algorithm."""
        tasks, shared = self.tasks(arm), dict[str, Price]()
        in_sequence = isinstance(self.resolver.mdp(arm.mdp), Sequence)
        prices = []
        for task in tasks:
            site = _Site(self, arm, task, in_sequence, shared)
            prices.append(
                site.charge(task).plus(site.run(arm.algorithm, arm.episodes // len(tasks)))
            )
        return reduce(Price.plus, shared.values(), reduce(Price.then, prices)).plus(
            costs.ARM_OVERHEAD
        )

    def outline(self, mdp: BaseMdp, *, drawn: bool) -> Outline:
        """With `seed: run`, that of seed 0 stands for all."""
        return self.once(
            ("outline", drawn),
            lambda: guarded_outline(instance(mdp, 0), self.guard, drawn=drawn),
            mdp,
        )

    def telling_selectors(self, learner: Algorithm, reuse: Reuse) -> list[tuple[Path, Selector]]:
        """A sweep copies the list of selectors, which may hold thousands, but not its items."""
        find = partial(self.once, "telling", lambda: _telling(learner.selectors()))
        return self.once("selectors", lambda: find(*reuse.unknown), reuse)

    def count_part(self) -> None:
        self._parts += 1
        self.guard("parts", self._parts)

    def note(self, *notes: str) -> None:
        self.notes.update(dict.fromkeys(notes))

    def _tasks(self, mdp: BaseMdp, drawn: bool) -> Iterator[OutlinedMdp]:
        resolved = self.resolver.mdp(mdp)
        if not isinstance(resolved, Sequence):
            outline = self.outline(resolved, drawn=drawn)
            self.note(*outline.notes)
            yield OutlinedMdp(resolved, outline)
            return
        outlines: list[Outline] = []
        for number, task in enumerate(resolved.tasks):
            with under("tasks", number):
                outlines.append(self.outline(task, drawn=drawn))
                maps.check_alike(outlines[0], outlines[-1], "task")
            self.note(*outlines[-1].notes)
        scale = common_scale(outlines)
        if any(outline.scale != scale for outline in outlines):
            span = f"[{scale.low:g}, {scale.low + scale.span:g}]"
            self.note(f"All the tasks share one scale: learners see {span} as [0, 1].")
        for task, outline in zip(resolved.tasks, outlines, strict=True):
            yield OutlinedMdp(task, replace(outline, scale=scale))


@dataclass(frozen=True)
class _Site:
    """Where learning happens: a task, or the MDP on which a source is trained."""

    appraisal: Appraisal
    arm: ArmSpec
    task: OutlinedMdp
    in_sequence: bool
    shared: dict[str, Price]
    """The price of each distinct MDP that all of the arm's runs share."""

    @property
    def target(self) -> Outline:
        return self.task.outline

    def run(self, algorithm: Algorithm, episodes: int) -> Price:
        price = Price(steps=episodes * self.target.horizon)
        for place, learner in algorithm.learners():
            with under(*place):
                price = price.plus(self._learner(learner, episodes))
        if self.arm.measure == "exact":
            price = price.plus(costs.evaluating(self.target, algorithm, episodes))
        return price

    def charge(self, task: OutlinedMdp) -> Price:
        price = costs.solving(task.outline)
        if differs_by_run(task.mdp):
            return price.in_every_run()
        self.shared[self.appraisal.digests.of(task.mdp)] = price
        return Price()

    def solving(self, mdp: BaseMdp | None) -> Quote:
        task = self._source_task(mdp, drawn=False)
        return Quote(task.outline, self.charge(task) if mdp else Price())

    def training(self, source: TrainedSource) -> Quote:
        self.appraisal.guard("episodes", source.episodes, "episodes")
        task = self._source_task(source.mdp, drawn=self.arm.rewards == "drawn")
        with under("algorithm"):
            price = replace(self, task=task, in_sequence=False).run(
                source.algorithm, source.episodes
            )
        return Quote(task.outline, price.plus(self.charge(task)) if source.mdp else price)

    def _learner(self, learner: Algorithm, episodes: int) -> Price:
        self.appraisal.count_part()
        price = costs.learning(self.target, learner, episodes)
        if reuse := learner.reused():
            price = price.plus(self._reuse(learner, reuse))
        if isinstance(learner, Planner) and learner.experience:
            with under("experience"):
                price = price.plus(self._experience(learner.experience))
        return price

    def _reuse(self, learner: Algorithm, reuse: Reuse) -> Price:
        target, appraisal = self.target, self.appraisal
        # Thousands of names may be checked against many MDPs of one size.
        telling = appraisal.telling_selectors(learner, reuse)
        axes = "selectors", target.shape, target.state_names, target.action_names
        appraisal.once(axes, lambda: _check_selectors(telling, target), telling)
        with under("reuse", "source"):
            quote = _Appraiser(self, reuse).quote(reuse.source)
        job = "fit", learner.has_lower_ceiling()
        with under("reuse"):
            appraisal.once(job, lambda: self._check_fit(learner, reuse, quote), reuse, target)
        fixed = is_fixed(reuse.source) and not (self.in_sequence or differs_by_run(self.task.mdp))
        source_price = quote.price if fixed else quote.price.in_every_run()
        return source_price.plus(costs.fitting(reuse, target, source_is_fixed=fixed))

    def _check_fit(self, learner: Algorithm, reuse: Reuse, quote: Quote) -> None:
        source, target, note = quote.outline, self.target, self.appraisal.note
        maps.check_maps(reuse, source, target)
        note(*fit.name_notes(reuse, source, target))
        for q, outline in quote.written:
            note(*outline.notes, *fit.shape_notes(reuse, q, target))
            note(*fit.value_notes(reuse, q, target, ceilings(learner, target)))

    def _experience(self, experience: Experience) -> Price:
        outline, price, _ = self.solving(experience.mdp)
        with under("mdp"):
            maps.check_alike(self.target, outline, "MDP", first_is="the task")
        return price.plus(costs.remembering(outline))

    def _source_task(self, mdp: BaseMdp | None, *, drawn: bool) -> OutlinedMdp:
        if mdp is None:
            return self.task
        with under("mdp"):
            resolved = self.appraisal.resolver.mdp(mdp, self.task.mdp)
            outline = self.appraisal.outline(resolved, drawn=drawn)
        self.appraisal.note(*(f"Source MDP: {note}" for note in outline.notes))
        return OutlinedMdp(resolved, outline)


class _Appraiser(NamedTuple):
    """A site, as the sources of one `reuse` see it."""

    site: _Site
    reuse: Reuse

    @property
    def target(self) -> Outline:
        return self.site.target

    @property
    def in_sequence(self) -> bool:
        return self.site.in_sequence

    def solving(self, mdp: BaseMdp | None) -> Quote:
        return self.site.solving(mdp)

    def training(self, source: TrainedSource) -> Quote:
        return self.site.training(source)

    def quote(self, source: Source) -> Quote:
        self.site.appraisal.count_part()
        return sources.code_of(source).quote(source, self)

    def array(self, source: TableSource) -> Floats:
        return self.site.appraisal.once("array", lambda: sources.as_array(source), source)


def _check_selectors(selectors: list[tuple[Path, Selector]], target: Outline) -> None:
    for path, selector in selectors:
        with under(*path):
            selected(selector, target)


def _telling(selectors: list[tuple[Path, Selector]]) -> list[tuple[Path, Selector]]:
    """Those that fit an MDP only if all do: one for each name, and each field's greatest index."""
    places: set[int] = set()
    for field in Selector.model_fields:
        first = {getattr(each, field): n for n, (_, each) in reversed(list(enumerate(selectors)))}
        indices = sorted(value for value in first if isinstance(value, int))
        names = [value for value in first if isinstance(value, str)]
        places.update(first[value] for value in [*names, *indices[-1:]])
    return [selectors[place] for place in sorted(places)]
