"""What an arm runs, and the key that names its runs."""

import hashlib
from dataclasses import dataclass, replace

from pydantic_core import to_json

from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.experiment.grid import Point
from qreuse_core.experiment.sweep import Sweep
from qreuse_core.experiment.tuning import Candidates
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.base import Spec
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.experiment import ExperimentSpec, Measure, Rewards
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.plugins import Plugin

_LABELS = {"label", "role"}


@once_for_each
def digest_of(spec: Spec) -> str:
    """Of every field but labels. A table that many variants of a spec share is read once."""
    names = type(spec).model_fields.keys() - (_LABELS if isinstance(spec, Algorithm) else set())
    fields = {name: _reduced(getattr(spec, name)) for name in sorted(names)}
    return digest(fields, spec.code_version if isinstance(spec, Plugin) else None)


def _reduced(value: object) -> object:
    if isinstance(value, list) and value and hasattr(value[0], "kind"):
        return [digest_of(item) for item in value]
    return digest_of(value) if isinstance(value, Spec) else value


def digest(*values: object) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()[:32]


@dataclass(frozen=True)
class ArmSpec:
    """All that a run depends on, but its seed. A candidate of a tuned arm is one too."""

    mdp: BaseMdp
    algorithm: Algorithm
    episodes: int
    measure: Measure
    rewards: Rewards
    afterwards: int | None

    def key(self) -> str:
        """Equal for arms with the same runs, whatever their labels or written defaults."""
        parts = map(digest_of, (self.mdp, self.algorithm))
        return digest(
            *parts, self.episodes, self.measure, self.rewards, self.afterwards, ENGINE_VERSION
        )

    def plugins(self) -> list[Plugin]:
        specs = (spec for part in (self.mdp, self.algorithm) for _, spec in kinds_in(part))
        return [spec for spec in specs if isinstance(spec, Plugin)]


class Arms:
    """An experiment's arms, numbered point × algorithms + algorithm, and worked out on demand."""

    def __init__(self, spec: ExperimentSpec) -> None:
        self.experiment, self.sweep = spec, Sweep(spec)

    def __len__(self) -> int:
        return self.sweep.size * len(self.experiment.algorithms)

    def spec(self, arm: int, candidate: int = 0) -> ArmSpec:
        """An arm that is not tuned is its own candidate 0."""
        index, number = divmod(arm, len(self.experiment.algorithms))
        written = self.at(self.sweep.point(index), number)
        tuning = Candidates(written.algorithm)
        return replace(written, algorithm=tuning.algorithm(tuning.point(candidate)))

    def at(self, point: Point, number: int) -> ArmSpec:
        """With the algorithm as it is written, before any tuning."""
        spec, part = self.experiment, self.sweep.part
        episodes, algorithm = part(point, "episodes"), part(point, "algorithms", number)
        mdp = part(point, "mdp")
        return ArmSpec(mdp, algorithm, episodes, spec.regret, spec.rewards, spec.afterwards)
