"""Where in the MDP an arm's runs went, what they would do there, and what it cost them."""

from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.records import ENGINE_VERSION, ArmRuns
from qreuse_core.analysis.reports import StateMap
from qreuse_core.analysis.study import Study
from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.facts import problem_of
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.simulate import PreparedArm
from qreuse_core.experiment.stages import median_seed
from qreuse_core.experiment.tasks import MdpCache, RunContext
from qreuse_core.figures.options import View
from qreuse_core.files.tables.writing import content
from qreuse_core.mdps.log import log_of
from qreuse_core.mdps.model import TIE_TOLERANCE, Flags, Floats, Outline
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.stored import LAST_GUESSING_ENGINE, as_first_read, read_stored
from qreuse_core.transfer.returning import as_given

_TOOK_MISSING_ACTIONS = (
    "the engine that ran this let learners take actions that a state lacks, which have no gap now; "
    "run it again for a map of its regret"
)


class ArmMap(NamedTuple):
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
        is_old = study.engine_version <= LAST_GUESSING_ENGINE
        try:
            document = study.spec_document()
            self._arms = Arms(read_stored(as_first_read(document) if is_old else document))
            self._spec = self._arms.spec(arm)
            kinds = (each for _, each in kinds_in(self._spec.mdp) if isinstance(each, BaseMdp))
            plugins = [each for each in kinds if "." in each.kind]
            if plugins and problem_of(self._spec) != study.facts[arm].problem:
                raise ValueError(f"{plugins[0].kind} is not the code that it ran with")
            self._task = Resolver().tasks(self._spec)[-1]
        except (LookupError, ValueError) as error:
            raise OptionError("arm", f"its MDP cannot be built here: {error}") from None
        self.outline = self._task.outline

    def by_state(self, view: View, step: int | None = None, seed: int | None = None) -> ArmMap:
        """The mean over the kept runs, or of one."""
        check_step(step, self.outline)
        seeds = self._kept_seeds() if seed is None else [seed]
        cache = MdpCache()
        visits, values = np.zeros(self.outline.shape), np.zeros(self.outline.shape)
        for each in seeds:
            counts = self._study.kept(self._arm, each, "visits")
            visits += counts
            if view == "policy":
                values += self._greedy(each)
            elif view == "regret":
                solved = RunContext(self._task, each, cache).solved(self._task)
                if counts[:, ~solved.mdp.available].any():
                    raise OptionError("view", _TOOK_MISSING_ACTIONS)
                values += counts * solved.gaps.reshape(counts.shape)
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
        return ArmMap(
            name, view, step, len(seeds), self.outline, self._task.in_sequence, values, visited
        )

    def learned(
        self, what: str, format: str, seed: int | None = None, first_id: int | None = None
    ) -> bytes:
        """A run's `table`, `policy` or `start` in the user's form. By default, the median run's."""
        runs = self._study.runs(self._arm)
        if seed is None:
            kept = set(self._kept_seeds())
            seed = median_seed({run.seed: run for run in runs.records if run.seed in kept})
        q = self._first_q(runs, seed) if what == "start" else self._study.kept(self._arm, seed, "q")
        # An arm that has no table of the user's goes by that of the others at its point.
        first = self._arm - self._study.facts[self._arm].algorithm
        arms = self._arm, *range(first, first + len(self._arms.experiment.algorithms))
        reuses = (
            self._arms.spec(arm).algorithm.reused()
            for arm in arms
            if self._study.facts[arm].own_table
        )
        reuse, task = next(filter(None, reuses), None), self._task.spec
        if isinstance(task, Logged) and reuse:
            # Nothing was learned of a state from which nothing was logged.
            q = np.where(
                np.isin(np.arange(q.shape[-2]), log_of(task).live_states)[:, None], q, np.nan
            )
        table = as_given(q, self.outline, reuse, what == "policy", array=format == "npy")
        ids = (getattr(each, "first_id", None) for each in (reuse and reuse.source, task))
        return content(table, format, next(filter(None, ids), 0) if first_id is None else first_id)

    def _first_q(self, runs: ArmRuns, seed: int) -> Floats:
        """It is not stored, and only the engine that ran the arm would make it the same."""
        if self._study.engine_version != ENGINE_VERSION:
            raise OptionError("arm", "an earlier engine ran this; run it again for its first table")
        if (q := PreparedArm(self._arms.spec(self._arm, runs.chosen or 0)).first_q(seed)) is None:
            raise OptionError("arm", "it has no Q table")
        return q

    def _kept_seeds(self) -> list[int]:
        """If none was kept, asking for the first run's table says why."""
        if not (finished := self._study.seeds(self._arm)):
            raise OptionError("arm", "no run of this arm has finished")
        return self._study.kept_seeds(self._arm, "visits") or finished[:1]

    def _greedy(self, seed: int) -> Flags:
        kept = self.outline.sign * self._study.kept(self._arm, seed, "q")
        q = np.zeros((len(kept) if kept.ndim == 3 else 1, *self.outline.shape[1:]))
        q[:, : kept.shape[-2]] = np.nan_to_num(kept, nan=-np.inf)
        best = q.max(axis=2, keepdims=True)
        # The scale of a task with a huge penalty would tie all the ordinary values.
        tolerance = TIE_TOLERANCE * np.minimum(self.outline.scale.span, np.abs(best) + 1)
        greedy: Flags = q >= best - tolerance * (kept.ndim == 3)
        return greedy


def check_step(step: int | None, outline: Outline) -> None:
    if step is not None and not 0 <= step < outline.layers:
        advice = f"give a step from 0 to {outline.layers - 1}"
        raise OptionError(
            "step", "a continuing task has no steps" if outline.continuing else advice
        )
