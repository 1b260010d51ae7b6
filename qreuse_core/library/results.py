"""What the library's `run` and `load` return."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from qreuse_core.analysis.frames import require_pandas
from qreuse_core.analysis.keeping import advice_in, arm_to_keep
from qreuse_core.analysis.options import (
    ComparisonOptions,
    CurveOptions,
    OptionError,
    SummaryOptions,
    among,
    checked,
)
from qreuse_core.analysis.records import ENGINE_VERSION, ArmRuns, Run
from qreuse_core.analysis.reports import Advice, Arm, Comparisons, Curves, StateMap, Status, Summary
from qreuse_core.analysis.study import KeptTable, Study
from qreuse_core.analysis.wording import aligned, printable
from qreuse_core.experiment.runner import ArmResults
from qreuse_core.exports.bundle import Bundle
from qreuse_core.exports.episodes import Episodes
from qreuse_core.figures.arm_tables import ArmTables
from qreuse_core.figures.options import (
    MapOptions,
    PlotOptions,
    StateOptions,
    TableFormat,
    TableOptions,
    View,
)
from qreuse_core.figures.tables import ResultsTable, html_table, rows_of_ways, tabulate
from qreuse_core.files.formats import whole_file
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.specs.experiment import ExperimentSpec

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Shown:
    """Shows itself as a name, a table and remarks, in a terminal or a notebook."""

    _overview: Any

    def __repr__(self) -> str:
        name, rows, remarks = self._overview
        return "\n".join(filter(None, [printable(name), aligned(rows), *remarks]))

    def _repr_html_(self) -> str:
        name, rows, remarks = self._overview
        paragraphs = "".join(
            f'<pre style="white-space: pre-wrap">{html.escape(each)}</pre>' for each in remarks
        )
        # The classes keep a notebook from reading `$…$` in a label as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(name)}</b>'
            f"{html_table(rows)}{paragraphs}</div>"
        )


class Results(Shown):
    """An experiment's runs. The statistics, figures and files are those that the service serves."""

    def __init__(
        self,
        spec: ExperimentSpec,
        notes: list[str],
        arms: list[ArmResults],
        status: Status = "succeeded",
        engine_version: int = ENGINE_VERSION,
    ) -> None:
        self.spec, self.notes, self.status, self._arms = spec, notes, status, arms
        self.arms: list[Arm] = [each.arm for each in arms]
        facts, episodes = [each.facts for each in arms], [each.episodes for each in arms]
        described = spec.name, status, notes, engine_version, self.arms, facts, episodes
        self._study = _InMemory(*described, spec, arms)

    def regret(self, arm: int) -> Floats:
        """Every episode's regret, `[seeds, K]`, with the seeds in the spec's order."""
        each = self._arm(arm)
        return np.array([run.regret for run in each.runs]).reshape(-1, each.episodes)

    def q(self, arm: int) -> Floats:
        """The kept Q tables, `[seeds, H, S, A]`, or `[seeds, S, A]` where they have no steps."""
        return self._kept(arm, "q")

    def visits(self, arm: int) -> Indices:
        """How often each run visited each cell, `[seeds, H, S, A]`, of a spec with `keep_q`."""
        return self._kept(arm, "visits")

    @checked
    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        return self._study.summary(**options)

    @checked
    def curves(self, **options: Unpack[CurveOptions]) -> Curves:
        return self._study.curves(**options)

    @checked
    def comparison(self, **options: Unpack[ComparisonOptions]) -> Comparisons:
        return self._study.comparison(**options)

    def advice(self) -> Advice:
        """An assessment's answer."""
        return advice_in(self.comparison())

    def to_pandas(self) -> Any:
        """A row for each episode of each run, with the export's columns."""
        from qreuse_core.exports import rows

        require_pandas()
        return rows.table(Episodes(self._study)).to_pandas()

    @checked
    def plot(self, ax: "Axes | None" = None, **options: Unpack[PlotOptions]) -> Any:
        """Regret against episodes or, as `total`, against `x`. Returns the new figure, or `ax`."""
        from qreuse_core.figures import plots

        figure = plots.draw(self._study, options, ax)
        return ax or figure

    @checked
    def map(
        self,
        arm: int,
        view: View = "policy",
        ax: "Axes | None" = None,
        **options: Unpack[MapOptions],
    ) -> Any:
        """An arm's policy, visits or regret, state by state. Returns the new figure, or `ax`."""
        from qreuse_core.figures.maps import draw_arm_map

        arm_map = self._tables(arm).by_state(view, **among(StateOptions, options))
        figure = draw_arm_map(arm_map, options, ax)
        return ax or figure

    @checked
    def map_values(
        self, arm: int, view: View = "policy", **options: Unpack[StateOptions]
    ) -> StateMap:
        """The numbers that `map` draws."""
        return self._tables(arm).by_state(view, **options).report()

    @checked
    def tabulate(self, format: TableFormat = "markdown", **options: Unpack[TableOptions]) -> str:
        """A row for each arm, with its regrets and verdict; or a `grid` of methods by condition."""
        return tabulate(self._study, format, options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the zip that `load` reads, and that `qreuse verify` checks."""
        with whole_file(Path(path)) as file:
            file.writelines(Bundle(self._study).stream())

    def save_table(
        self, file: str | PathLike[str], arm: int | None = None, *, seed: int | None = None
    ) -> None:
        """Write an arm's last Q table as .npy, .csv, .json or .pkl, in the form of your own.

        By default it is an assessment's best table, or else the recommended arm's, from its run of
        median `policy_regret`.
        """
        self._save_learned("table", file, arm, seed)

    def save_policy(
        self, file: str | PathLike[str], arm: int | None = None, *, seed: int | None = None
    ) -> None:
        """Write the greedy action of that table for each state."""
        self._save_learned("policy", file, arm, seed)

    def save_start(self, file: str | PathLike[str], arm: int | None = None) -> None:
        """Write the table that an arm starts with; by default, the way that the advice names."""
        arm = self.advice().recommended_arms[0] if arm is None else arm
        self._save_learned("start", file, arm, None)

    def _save_learned(
        self, what: str, file: str | PathLike[str], arm: int | None, seed: int | None
    ) -> None:
        arm = arm_to_keep(self.summary(), self.comparison()) if arm is None else arm
        with whole_file(Path(file)) as opened:
            opened.write(self._tables(arm).learned(what, Path(file).suffix[1:].lower(), seed))

    def _tables(self, arm: int) -> ArmTables:
        return ArmTables(self._study, self._arm(arm).arm.index)

    @cached_property
    def _overview(self) -> tuple[str, list[dict[str, str]], list[str]]:
        name, summary, comparisons = self.spec.name, self.summary(), self.comparison()
        remarks = [f"Note: {note}" for note in self.notes]
        if advice := comparisons.advice:
            name = ". ".join(filter(None, [name, advice.assumed_order]))
            return name, rows_of_ways(advice), list(map(printable, [advice.conclusion, *remarks]))
        remarks += [f"Finding: {each.detail}" for each in summary.findings + comparisons.findings]
        conclusion = [f"Conclusion: {comparisons.conclusion}"] * (len(self.arms) > 1)
        rows = ResultsTable(summary, comparisons).rows()
        return name, rows, [*map(printable, remarks), *conclusion]

    def _arm(self, arm: int) -> ArmResults:
        if not 0 <= arm < len(self.arms):
            raise IndexError(f"the experiment has arms 0 to {len(self.arms) - 1}")
        return self._arms[arm]

    def _kept(self, arm: int, table: KeptTable) -> NDArray[Any]:
        # If none was kept, asking for the first run's says why.
        seeds = self._study.kept_seeds(self._arm(arm).arm.index, table) or self._study.seeds(arm)
        return np.array([self._study.kept(arm, seed, table) for seed in seeds])


@dataclass(frozen=True)
class _InMemory(Study):
    spec: ExperimentSpec
    results: Sequence[ArmResults]

    def spec_document(self) -> dict[str, Any]:
        return self.spec.model_dump(mode="json")

    def runs(self, arm: int) -> ArmRuns:
        return self.results[arm].for_statistics()

    def seeds(self, arm: int) -> list[int]:
        return list(self._by_seed[arm])

    def regret(self, arm: int, seeds: Sequence[int], window: range) -> Floats:
        runs = self._by_seed[arm]
        return np.array([runs[seed].regret[window.start : window.stop] for seed in seeds])

    def kept_seeds(self, arm: int, table: KeptTable) -> list[int]:
        return [seed for seed, run in self._by_seed[arm].items() if getattr(run, table) is not None]

    def kept(self, arm: int, seed: int, table: KeptTable) -> NDArray[Any]:
        if not self.spec.keep_q:
            raise ValueError("Q tables and visits are kept only with keep_q")
        if seed not in self._by_seed[arm]:
            raise OptionError("seed", "the arm has no run with this seed")
        kept: NDArray[Any] | None = getattr(self._by_seed[arm][seed], table)
        if kept is None and (seeds := self.kept_seeds(arm, table)):
            raise OptionError(
                "seed", f"only the tables of the median run, seed {seeds[0]}, were kept"
            )
        if kept is None:
            raise ValueError(f"arm {arm} has no Q table")
        return kept

    @cached_property
    def _by_seed(self) -> list[dict[int, Run]]:
        return [{run.record.seed: run for run in arm.runs} for arm in self.results]
