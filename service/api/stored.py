"""A stored experiment, as the core's statistics, figures and exports read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from qreuse_core.analysis.records import ArmRuns
from qreuse_core.analysis.study import KeptTable, Study
from qreuse_core.mdps.model import Floats
from service.store import experiments, runs
from service.store.database import Database
from service.store.experiments import StoredArm


@dataclass(frozen=True)
class StoredStudy(Study):
    """For a heavy route. Each read is a short transaction of its own."""

    database: Database
    public_id: str
    stored: Sequence[StoredArm]

    @classmethod
    def find(cls, database: Database, public_id: str) -> Self:
        """The status is read before the runs, so an ended experiment is never shown incomplete."""
        with database.read() as connection:
            row = experiments.find(connection, public_id)
            stored = experiments.arms(connection, row.pk)
        arms, facts = [each.arm for each in stored], [each.facts for each in stored]
        episodes = [each.episodes for each in stored]
        described = row.name, row.status, row.notes, row.engine_version, arms, facts, episodes
        return cls(*described, database, public_id, stored)

    def spec_document(self) -> dict[str, Any]:
        return self.database.ask(experiments.spec_document, self.public_id)

    def runs(self, arm: int) -> ArmRuns:
        return self.database.ask(runs.with_bins, self.stored[arm])

    def seeds(self, arm: int) -> list[int]:
        return self.database.ask(runs.seeds, self.stored[arm])

    def regret(self, arm: int, seeds: Sequence[int], window: range) -> Floats:
        return self.database.ask(runs.regret, self.stored[arm], seeds, window)

    def kept_seeds(self, arm: int, table: KeptTable) -> list[int]:
        return self.database.ask(runs.kept_seeds, self.stored[arm], table)

    def kept(self, arm: int, seed: int, table: KeptTable) -> NDArray[Any]:
        return self.database.ask(runs.kept_table, self.stored[arm], seed, table)
