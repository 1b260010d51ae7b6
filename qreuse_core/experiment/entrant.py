"""One learner in a run: what it was given, and what can be read off it afterwards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.engine.players import Player
from qreuse_core.experiment.bounds import bound
from qreuse_core.learners.tables import learning_cells
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.specs.algorithms import Algorithm, Episodic
from qreuse_core.specs.errors import PluginError
from qreuse_core.transfer.first_table import FirstTable


@dataclass(frozen=True)
class Entrant:
    spec: Algorithm
    solved: SolvedMdp
    task: Task
    first_table: FirstTable | None
    player: Player

    @cached_property
    def learns(self) -> bool:
        return learning_cells(self.spec, self.task) > 0

    @cached_property
    def claims_optimism(self) -> bool:
        """Only Q-learners claim it cell by cell."""
        return isinstance(self.spec, Episodic)

    @cached_property
    def bound(self) -> float | None:
        """In own units."""
        term = bound(
            self.spec, self.task, self.solved.mdp.outline.to_learner(self.solved.q).ravel()
        )
        return term and term * self.solved.mdp.outline.scale.span

    def final_q(self) -> Floats | None:
        """In own units."""
        q = self.player.table()
        return None if q is None else self.solved.mdp.outline.to_own(q)

    def known_q(self, visits: Indices) -> Floats:
        """The final Q where a cell was inherited or visited, and NaN elsewhere."""
        q = self.final_q()
        if q is None:
            raise PluginError(
                f"{self.spec.kind} has no attribute `q`, so it has no table to pass on"
            )
        unknown = visits.reshape(q.shape) == 0
        if self.first_table:
            unknown &= np.isnan(self.first_table.q)
        q[unknown] = np.nan
        return q
