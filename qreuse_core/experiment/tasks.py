"""From an experiment's `mdp` to the plain MDPs that one run meets, within a caller's limits."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Protocol

from qreuse_core.engine.run import Checkpoint
from qreuse_core.engine.streams import Stream, Streams
from qreuse_core.mdps.building import build, outline_of
from qreuse_core.mdps.model import Outline, Scale
from qreuse_core.mdps.solver import SolvedMdp, solve
from qreuse_core.registry import MDPS
from qreuse_core.specs.errors import under
from qreuse_core.specs.mdps import BaseMdp, Perturbed
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.plugins import PluginMdp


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


class ResolvedMdp(NamedTuple):
    """A single MDP that has been checked, and can be built."""

    spec: BaseMdp
    outline: Outline
    """With `seed: run`, that of seed 0. In a sequence, it has the scale of all the tasks."""
    drawn: bool
    digest: str
    differs_by_run: bool
    position: int | None = None
    """Among the tasks of a sequence."""

    @property
    def in_sequence(self) -> bool:
        return self.position is not None

    def solve(self, seed: int) -> SolvedMdp:
        built = build(instance(self.spec, seed), drawn=self.drawn)
        scale = common_scale([built.outline, self.outline])
        return solve(replace(built, outline=replace(built.outline, scale=scale)))


class MdpCache:
    """Keeps the MDPs of the latest arm solved, since neighbouring arms mostly share them."""

    def __init__(self) -> None:
        self._in_use: dict[object, SolvedMdp] = {}
        self._left_over: dict[object, SolvedMdp] = {}

    def next_arm(self) -> None:
        self._in_use, self._left_over = {}, self._in_use

    def solved(self, mdp: ResolvedMdp, seed: int) -> SolvedMdp:
        key = mdp.digest, mdp.drawn, mdp.outline.scale
        if key in self._left_over:
            self._in_use[key] = self._left_over.pop(key)
        elif key not in self._in_use:
            self._left_over.clear()
            self._in_use[key] = mdp.solve(seed)
        return self._in_use[key]


class RunContext:
    """What everything that learns or is solved for one task of one run shares."""

    def __init__(
        self, task: ResolvedMdp, seed: int, cache: MdpCache, checkpoint: Checkpoint = lambda: None
    ) -> None:
        self.task, self.checkpoint = task, checkpoint
        self._of_arm, self._of_run = cache, MdpCache()
        self.streams, self._mdp_seed = Streams(seed), seed
        # Each task of a sequence has its own streams, and its own meaning of `seed: run`.
        if task.position is not None:
            self.streams = self.streams.of_part(task.position)
            self._mdp_seed = int(self.streams.generator(Stream.MDP).integers(2**32))

    def solved(self, mdp: ResolvedMdp) -> SolvedMdp:
        cache = self._of_run if mdp.differs_by_run else self._of_arm
        return cache.solved(mdp, self._mdp_seed)


def written_out(spec: BaseMdp, target: BaseMdp | None = None) -> BaseMdp:
    """With what plugins stand for. In a source, a `perturbed` without `mdp` gets the `target`."""
    if isinstance(spec, PluginMdp):
        return written_out(MDPS.code(spec.kind).expand(spec), target)
    if isinstance(spec, Perturbed):
        with under("mdp"):
            original = written_out(spec.mdp, target) if spec.mdp else target
        return spec.model_copy(update={"mdp": original})
    return spec


def differs_by_run(spec: object) -> bool:
    """Whether some MDP in it has `seed: run`."""
    return any(getattr(each, "seed", None) == "run" for _, each in kinds_in(spec))


def instance(mdp: BaseMdp, seed: int) -> BaseMdp:
    """A written-out MDP, with this seed in place of `run`."""
    changes: dict[str, object] = {"seed": seed} if getattr(mdp, "seed", None) == "run" else {}
    if isinstance(mdp, Perturbed) and mdp.mdp and differs_by_run(mdp.mdp):
        changes["mdp"] = instance(mdp.mdp, seed)
    return mdp.model_copy(update=changes) if changes else mdp


def common_scale(outlines: Iterable[Outline]) -> Scale:
    """The one that spans them all, so that a table keeps its meaning from task to task."""
    scales = {outline.scale for outline in outlines}
    if len(scales) == 1:
        return scales.pop()
    low = min(scale.low for scale in scales)
    return Scale(low, max(scale.low + scale.span for scale in scales) - low)
