"""The learners, and the Q tables that they can reuse."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from qreuse_core.specs.base import (
    Count,
    Flag,
    Fraction,
    Index,
    Items,
    Label,
    NonNegative,
    Number,
    Positive,
    Spec,
)
from qreuse_core.specs.errors import Path
from qreuse_core.specs.mdps import MdpSpec

FailureProbability = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0, lt=1)]


class Cell(Spec):
    step: Index = 0
    state: Index = 0
    action: Index = 0


class Selector(Spec):
    """A set of cells. A field left out means all."""

    step: Index | None = None
    state: Index | None = None
    action: Index | None = None


class Noise(Spec):
    """Uniform noise on each known cell, drawn for each seed."""

    epsilon: NonNegative
    direction: Literal["below", "above", "both"] = "both"


class OptimalSource(Spec):
    """The Q* of an MDP."""

    kind: Literal["optimal"]
    mdp: MdpSpec | None = None
    """By default, the experiment's."""


class TrainedSource(Spec):
    """The final Q of a learner trained anew for each seed. Cells it never visited are unknown."""

    kind: Literal["trained"]
    mdp: MdpSpec | None = None
    """By default, the experiment's."""
    algorithm: Annotated["UcbH | UcbB | EpsilonGreedy", Field(discriminator="kind")]
    episodes: Count

    @field_validator("algorithm")
    @classmethod
    def _from_scratch(cls, algorithm: "QLearning") -> "QLearning":
        if algorithm.reuse:
            raise ValueError("a source is trained from scratch: remove its `reuse`")
        return algorithm


class TableSource(Spec):
    """A Q table, written out."""

    kind: Literal["table"]
    q: Items[Items[Items[Number | None]]]
    """`[H][S][A]`; null is unknown."""


Source = Annotated[OptimalSource | TrainedSource | TableSource, Field(discriminator="kind")]


class Reuse(Spec):
    """Start from another Q table. The fields apply in the order listed."""

    source: Source
    state_map: Items[Index | None] | None = None
    """For each state, the source's, or null for unknown. By default, the same index."""
    action_map: Items[Index | None] | None = None
    """For each action, the source's, or null for unknown. By default, the same index."""
    unknown: Annotated[list[Selector], Field(max_length=10_000, fail_fast=True)] = []
    """Cells to forget."""
    unknown_random: Index = 0
    """How many more known cells to forget, drawn for each seed."""
    noise: Noise | None = None
    margin: Number = 0.0
    """Added to each known cell."""
    visits: Index = 0
    """The visit count that known cells start with. With 0, a cell's first visit wipes it."""
    freeze: Flag = False
    """Known cells never change: assumption A2."""

    def source_mdp(self) -> MdpSpec | None:
        """The source's own MDP, if it names one."""
        return None if isinstance(self.source, TableSource) else self.source.mdp


class Algorithm(Spec):
    name: ClassVar[str]

    kind: str
    label: Label | None = None
    """By default, a readable name that no other algorithm of the experiment has."""
    tie_break: Literal["random", "first"] = "random"
    """The choice among actions within 1e-9 of the best."""

    def default_label(self) -> str:
        return self.name

    def reused(self) -> Reuse | None:
        """What the algorithm reuses, however that is spelt."""
        return None

    def selectors(self) -> list[tuple[Path, Selector]]:
        """The cells that it names, each with its place in the spec."""
        return []


class QLearning(Algorithm):
    reuse: Reuse | None = None

    def default_label(self) -> str:
        if self.reuse is None:
            return self.name
        return f"{self.name} with {'frozen ' if self.reuse.freeze else ''}reuse"

    def reused(self) -> Reuse | None:
        return self.reuse

    def selectors(self) -> list[tuple[Path, Selector]]:
        unknown = self.reuse.unknown if self.reuse else []
        return [(("reuse", "unknown", number), each) for number, each in enumerate(unknown)]


class UcbH(QLearning):
    """Q-learning with the Hoeffding bonus c √(H³ι / t)."""

    name = "UCB-H"

    kind: Literal["ucb_h"]
    c: NonNegative = 0.1
    p: FailureProbability = 0.05
    iota: NonNegative | None = None
    """The log term ι. By default ln(mK / p), where m cells learn."""


class MaxOptimal(Algorithm):
    """UCB-H that starts from Q* with one cell unknown."""

    name = "Max-Optimal"

    kind: Literal["max_optimal"]
    c: NonNegative = 0.1
    p: FailureProbability = 0.05
    iota: NonNegative | None = None
    """The log term ι. By default ln(K / p)."""
    cell: Cell = Field(default_factory=Cell)
    """The unknown cell."""
    freeze: Flag = True
    """The other cells never change: assumption A2."""

    def default_label(self) -> str:
        return self.name if self.freeze else f"{self.name} without A2"

    def reused(self) -> Reuse:
        unknown = [Selector(**dict(self.cell))]
        return Reuse(source=OptimalSource(kind="optimal"), unknown=unknown, freeze=self.freeze)

    def selectors(self) -> list[tuple[Path, Selector]]:
        return [(("cell",), self.reused().unknown[0])]


class UcbB(QLearning):
    """Q-learning with a Bernstein bonus."""

    name = "UCB-B"

    kind: Literal["ucb_b"]
    c1: NonNegative = 0.1
    c2: NonNegative = 0.1
    p: FailureProbability = 0.05
    iota: NonNegative | None = None
    """The log term ι. By default ln(mK / p), where m cells learn."""


class EpsilonGreedy(QLearning):
    """Q-learning from zero, with no bonus and a random action now and then."""

    name = "Epsilon-greedy"

    kind: Literal["epsilon_greedy"]
    epsilon: Fraction = 0.1


class Ucbvi(Algorithm):
    """Optimistic value iteration on the empirical model, before each episode."""

    name = "UCBVI"

    kind: Literal["ucbvi"]
    c: NonNegative = 0.01
    p: FailureProbability = 0.05


class Psrl(Algorithm):
    """Posterior sampling: the optimal policy of a model drawn before each episode."""

    name = "PSRL"

    kind: Literal["psrl"]
    prior: Positive | None = None
    """The Dirichlet prior of each successor. By default 1/S."""


AlgorithmSpec = Annotated[
    UcbH | MaxOptimal | UcbB | EpsilonGreedy | Ucbvi | Psrl, Field(discriminator="kind")
]

TrainedSource.model_rebuild()
