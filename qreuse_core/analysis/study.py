"""An experiment's results, wherever they are kept. Figures and exports read nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from qreuse_core.analysis.comparison import compare
from qreuse_core.analysis.options import LEVEL, THRESHOLD, OptionError
from qreuse_core.analysis.records import ArmFacts, ArmRuns
from qreuse_core.analysis.reports import Arm, Comparisons, Curves, Status, Summary
from qreuse_core.analysis.summary import curves_of, summarise
from qreuse_core.mdps.model import Floats

KeptTable = Literal["q", "visits"]


@dataclass(frozen=True)
class Study(ABC):
    name: str
    status: Status
    notes: Sequence[str]
    engine_version: int
    arms: Sequence[Arm]
    facts: Sequence[ArmFacts]
    episodes: Sequence[int]
    """Like `facts`, for each arm."""

    @abstractmethod
    def spec_document(self) -> dict[str, Any]: ...

    @abstractmethod
    def runs(self, arm: int) -> ArmRuns: ...

    @abstractmethod
    def seeds(self, arm: int) -> list[int]:
        """Of the finished runs, in the spec's order."""

    @abstractmethod
    def regret(self, arm: int, seeds: Sequence[int], window: range) -> Floats:
        """[seeds, window], where the window counts episodes from 0."""

    @abstractmethod
    def kept_seeds(self, arm: int, table: KeptTable) -> list[int]:
        """Of the runs that have this table: all, the median one, or none."""

    @abstractmethod
    def kept(self, arm: int, seed: int, table: KeptTable) -> NDArray[Any]:
        """[H, S, A], or [S, A] for a Q table without steps. Raises if it was not kept."""

    def chosen(self, arms: int | Iterable[int] | None) -> list[int]:
        """The arms that an option names; by default, all."""
        indices = [arms] if isinstance(arms, int) else list(dict.fromkeys(arms or ()))
        if not all(0 <= index < len(self.arms) for index in indices):
            raise OptionError("arm", f"give an arm from 0 to {len(self.arms) - 1}")
        return indices or list(range(len(self.arms)))

    def each(self, arms: int | Iterable[int] | None = None) -> Iterator[ArmRuns]:
        """One arm at a time, so that memory does not grow with the sweep."""
        return map(self.runs, self.chosen(arms))

    def summary(self, level: float = LEVEL, threshold: float = THRESHOLD) -> Summary:
        return summarise(self.status, self.each(), level, threshold)

    def curves(self, level: float, arm: int | Iterable[int] | None, points: int) -> Curves:
        arms = [curves_of(each, level, points) for each in self.each(arm)]
        return Curves(status=self.status, level=level, arms=arms)

    def comparison(
        self, level: float = LEVEL, baseline: int = 0, baseline_arm: int | None = None
    ) -> Comparisons:
        return compare(self.status, self.each(), level, baseline, baseline_arm)
