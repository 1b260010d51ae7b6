"""UCB-H with a plugin's bonus. The function is tabulated, so the learner stays compiled."""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.jit import unsigned
from qreuse_core.learners.episodic import EpisodicLearner, episodic_learner
from qreuse_core.learners.tables import learning_cells
from qreuse_core.mdps.model import Floats
from qreuse_core.plugins.calling import call
from qreuse_core.specs.errors import PluginError
from qreuse_core.specs.plugins import PluginBonus


class TabulatedBonus(NamedTuple):
    """A cell is visited at most once an episode, so t lies in 1…K, or in n + 1…n + K if reused."""

    values: Floats
    episodes: int
    skipped: int
    """How many counts lie between those two ranges."""

    def at_visit(self, cell: int, t: int, value: float) -> float:
        bonus: float = self.values[unsigned(t - 1 - self.skipped * (t > self.episodes))]
        return bonus


def start(spec: PluginBonus, task: Task) -> EpisodicLearner:
    visits, episodes = spec.reuse.visits if spec.reuse else 0, task.episodes
    skipped = max(0, visits - episodes)
    counts = np.arange(1.0, visits + episodes - skipped + 1)
    counts[episodes:] += skipped
    iota = spec.log_term(learning_cells(spec, task), episodes)

    def tabulate() -> Floats:
        values = spec.code(counts.copy(), task.outline.horizon, iota, **spec.arguments())
        return np.broadcast_to(values, counts.shape).astype(np.float64)

    values = call(spec.kind, "on an array of counts t", tabulate)
    for wrong in np.flatnonzero(~np.isfinite(values))[:1]:
        detail = f"its bonus is {values[wrong]} at t = {counts[wrong]:.0f}; make it finite"
        raise PluginError(f"{spec.kind} failed: {detail}")
    return episodic_learner(spec, task, TabulatedBonus(values, episodes, skipped))
