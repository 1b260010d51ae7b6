"""UCB-H (Jin et al. 2018), and Max-Optimal (Tkachuk et al. 2021), which is UCB-H with reuse."""

import math
from typing import NamedTuple

from qreuse_core.engine.learner import Task
from qreuse_core.jit import signed
from qreuse_core.learners.episodic import EpisodicLearner, episodic_learner
from qreuse_core.learners.tables import learning_cells
from qreuse_core.specs.algorithms import MaxOptimal, UcbH


class HoeffdingBonus(NamedTuple):
    first: float

    def at_visit(self, cell: int, t: int, value: float) -> float:
        """b_t = c √(H³ι / t)."""
        return self.first / math.sqrt(signed(t))


def start(spec: UcbH | MaxOptimal, task: Task) -> EpisodicLearner:
    iota = spec.log_term(learning_cells(spec, task), task.episodes)
    return episodic_learner(
        spec, task, HoeffdingBonus(spec.c * math.sqrt(task.outline.horizon**3 * iota))
    )
