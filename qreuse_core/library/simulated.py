"""An assessment whose every figure was earned in a simulator."""

from dataclasses import replace
from os import PathLike
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from qreuse_core.analysis.advice import LABELS, ROLES, Trial, advise
from qreuse_core.analysis.options import checked
from qreuse_core.analysis.reports import Advice
from qreuse_core.analysis.wording import number
from qreuse_core.figures.options import FrameOptions
from qreuse_core.figures.tables import rows_of_ways
from qreuse_core.files.tables import Table
from qreuse_core.library.proposing import explored, proposed
from qreuse_core.library.results import Shown
from qreuse_core.simulators.exploring import ELSEWHERE
from qreuse_core.simulators.judging import Judge, Way
from qreuse_core.simulators.loop import Rows
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.simulation import Assessing

_FROZEN = "freeze", "plan"


class SimulatedResults(Shown):
    """`confirmed` is the evaluation of the best table, on episodes of its own."""

    def __init__(self, judge: Judge, asked: Assessing) -> None:
        if judge.table.is_policy:
            raise invalid("a policy has no values to learn from; give a Q table, or evaluate it")
        episodes, seeds, greedy = asked.episodes, asked.seeds, max(100, asked.episodes // 10)
        # A few episodes show at once most faults that would otherwise come minutes later.
        [trial] = judge.runs([(Way(), "trial", 0, 10)])
        self._judge, self._seen = judge, explored(judge, asked)
        self.notes = list(self._seen.notes())
        if self._seen.is_endless:
            # The user's table ends its episodes, but one that is half learned may walk in circles.
            judge.asked = asked.model_copy(update={"horizon": (cut := max(1_000, 2 * trial.steps))})
            self.notes.append(f"For want of a `horizon`, episodes were cut at {cut:,} steps.")
        self._ways, settings = proposed(self._seen, judge, asked)
        jobs = [
            (way, f"seed {seed}", 0 if role in _FROZEN else episodes, greedy)
            for role, way in zip(ROLES, self._ways, strict=True)
            for seed in range(seeds)
        ]
        self._runs = judge.runs(jobs)
        self._finals = np.reshape([fmean(run.final) for run in self._runs], (-1, seeds))
        # A frozen table earns in every episode what it earns afterwards.
        returns = [run.learning or [fmean(run.final)] * episodes for run in self._runs]
        self._returns = np.reshape(returns, (-1, seeds, episodes))
        trials = map(Trial, self._returns.mean(axis=2), self._finals, settings)
        counts = episodes, episodes if asked.afterwards is None else asked.afterwards
        self._advice = advise(
            dict(zip(ROLES, trials, strict=True)), *counts, 0.95, on_a_model=False
        )

        self.confirmed = judge.evaluation(Way(asked.learner, rows=self._last_rows(None)), 1_000)
        value, low, high = map(number, [self.confirmed.value, *(self.confirmed.interval or ())])
        played = f"In 1,000 new episodes, the best table earned {value} ({low} to {high})."
        self.notes.insert(0, played)
        remarks = [self._advice.conclusion, *(f"Note: {note}" for note in self.notes)]
        self._overview = asked.name, rows_of_ways(self._advice), remarks

    def advice(self) -> Advice:
        return self._advice

    @checked
    def plot(self, ax: Any = None, **frame: Unpack[FrameOptions]) -> Any:
        """Each way's returns by episode. Returns the new figure, or `ax`."""
        from qreuse_core.figures.plots import draw_returns

        returns = dict(zip(map(LABELS.__getitem__, ROLES), self._returns, strict=True))
        figure = draw_returns(self._overview[0], returns, frame, ax)
        return ax or figure

    def save_table(self, file: str | PathLike[str], arm: int | None = None) -> None:
        """Write an arm's last table, by default the best, in the form of your own."""
        self._last_table(arm).save(file)

    def save_policy(self, file: str | PathLike[str], arm: int | None = None) -> None:
        replace(self._last_table(arm), costs=self._judge.sign < 0).greedy().save(file)

    def save_start(self, file: str | PathLike[str], arm: int | None = None) -> None:
        """Write an arm's first table, by default that of the recommended way."""
        judge, explorer = self._judge, self._seen.explorer
        way = self._ways[self._advice.recommended_arms[0] if arm is None else arm]
        rows = {
            state: judge.first_row(way, state) for state in explorer.numbers if state != ELSEWHERE
        }
        # The table's other states may yet occur, unless exploring showed that they do not.
        judge.with_rows(rows, way, at_start=not explorer.saw_enough).save(file)

    def _last_table(self, arm: int | None) -> Table:
        return self._judge.with_rows(self._last_rows(arm), self._ways[0])

    def _last_rows(self, arm: int | None) -> Rows:
        """The advice promises a way's mean, so they are those of the run that is nearest to it."""
        arm = ROLES.index(self._advice.best_table) if arm is None else arm
        final, own = self._finals[arm], self._finals[ROLES.index("freeze")].mean()
        nearest = np.lexsort([np.abs(final - final.mean()), final < own])[0]
        return self._ways[arm].rows or self._runs[arm * len(final) + nearest].rows()
