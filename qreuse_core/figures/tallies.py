"""Where in the MDP an arm's runs went, what they would do there, and what it cost them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.reports import StateMap
from qreuse_core.analysis.study import Study
from qreuse_core.experiment import costs
from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.simulate import Simulator
from qreuse_core.figures.options import View, check_choice
from qreuse_core.mdps.model import TIE_TOLERANCE, Flags, Floats, Outline
from qreuse_core.specs.stored import read_stored


class Tally(NamedTuple):
    name: str
    view: View
    step: int | None
    runs: int
    outline: Outline
    is_of_last_task: bool
    values: Floats
    """[S, A]."""
    visited: Flags

    def report(self) -> StateMap:
        return StateMap(
            view=self.view,
            step=self.step,
            runs=self.runs,
            values=self.values.tolist(),
            visited=self.visited.tolist(),
            state_names=list(self.outline.state_names) or None,
            action_names=list(self.outline.action_names) or None,
        )


class ArmTables:
    """An arm's kept tables, with the MDP that they are of: in a sequence, the last task."""

    def __init__(self, study: Study, arm: int) -> None:
        self._study, self._arm = study, arm
        try:
            self._spec = Arms(read_stored(study.spec_document())).spec(arm)
            tasks = Resolver().tasks(self._spec)
        except (LookupError, ValueError) as error:
            raise OptionError("arm", f"its MDP cannot be built here: {error}") from None
        self._last, self._in_sequence = tasks[-1], len(tasks) > 1
        self.outline = self._last.outline

    def tally(
        self,
        view: View,
        step: int | None = None,
        seed: int | None = None,
        guard: Callable[[float], None] = lambda seconds: None,
    ) -> Tally:
        """The mean over the runs, or of one. `guard` is told the cost, and may refuse it."""
        check_choice("view", view, View)
        check_step(step, self.outline)
        seeds = self._study.seeds(self._arm) if seed is None else [seed]
        if not seeds:
            raise OptionError("arm", "no run of this arm has finished")
        guard(self._seconds(view, len(seeds)))
        simulator = Simulator(self._spec)
        visits, values = np.zeros(self.outline.shape), np.zeros(self.outline.shape)
        for each in seeds:
            counts = self._study.kept(self._arm, each, "visits")
            visits += counts
            if view == "policy":
                values += self._greedy(each)
            elif view == "regret":
                values += counts * simulator.last_mdp(each).gaps.reshape(counts.shape)
        values = (visits if view == "visits" else values) / len(seeds)
        by_row = visits.sum(axis=2)
        if step is not None:
            values, visited = values[step], by_row[step] > 0
        elif view == "policy":
            busiest = by_row.argmax(axis=0)
            values, visited = values[busiest, np.arange(self.outline.states)], by_row.any(axis=0)
        else:
            values, visited = values.sum(axis=0), by_row.any(axis=0)
        name = Names(self._study.arms).of(self._study.arms[self._arm])
        return Tally(name, view, step, len(seeds), self.outline, self._in_sequence, values, visited)

    def _greedy(self, seed: int) -> Flags:
        q = self._study.kept(self._arm, seed, "q")
        greedy: Flags = q >= q.max(axis=2, keepdims=True) - TIE_TOLERANCE * self.outline.scale.span
        return greedy

    def _seconds(self, view: View, runs: int) -> float:
        solves = (runs if self._last.differs_by_run else 1) * (view == "regret")
        reading = runs * (1.5e-3 + 30e-9 * self.outline.cells)
        return reading + solves * costs.solving(self.outline).setup_seconds


def check_step(step: int | None, outline: Outline) -> None:
    if step is not None and not 0 <= step < outline.horizon:
        raise OptionError("step", f"give a step from 0 to {outline.horizon - 1}")
