"""Runs of a table in a simulator. One is a function of the maker, the way and the seed."""

import pickle
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.analysis.inference import estimate
from qreuse_core.analysis.reports import Evaluation
from qreuse_core.files.tables import Table, load_table
from qreuse_core.mdps.model import Floats
from qreuse_core.progress import is_watched
from qreuse_core.simulators.adapter import Simulator, layers, seeding
from qreuse_core.simulators.loading import Loader, users_code
from qreuse_core.simulators.loop import Agent, Rows, Values, episode
from qreuse_core.simulators.spaces import plain
from qreuse_core.simulators.workers import cores, do_all
from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.simulation import Judging
from qreuse_core.transfer.labels import columns_of, divided, with_actions

_TRIAL_STEPS = 10_000
_PARTS = 20


class Way(NamedTuple):
    """The first table has `rows`, or `shift` + `weight` × the user's, or else `initial`."""

    learner: QLearning = QLearning(kind="q_learning")
    weight: float = 1.0
    shift: float = 0.0
    rows: Rows | None = None

    def first(self, q: Floats) -> Floats:
        level = float(self.learner.initial)
        values = self.shift + self.weight * q if self.weight else np.full(q.shape, level)
        return np.where(np.isnan(values), level, values)


class Run(NamedTuple):
    learning: list[float]
    final: list[float]
    steps: int
    unknown_steps: int
    packed: bytes
    """The table that it learned. As a dict, that of every run would not fit into memory."""

    def rows(self) -> Rows:
        return dict(pickle.loads(zlib.decompress(self.packed)))


class Judge:
    def __init__(self, mdp: object, table: object, asked: Judging) -> None:
        self.table, self.asked, loader = load_table(table), asked, Loader()
        for axis, names in ("states", asked.state_names), ("actions", asked.action_names):
            if names:
                self.table = self.table.reformed(**{axis: list(map(str, names))})
        self.sign = -1 if (self.table.costs if asked.costs is None else asked.costs) else 1
        self.workers = asked.workers or cores()
        self.shown = is_watched() if asked.progress is None else asked.progress
        with _watching(table), users_code():
            self._state = loader.named(asked.state) or (lambda observation: observation)
            self._make = loader.maker(mdp, asked.options)
        with users_code():
            self._key: Callable[[Any], Any] = lambda state: state
            simulator = self.simulator()
            self.table = divided(self.table, task := with_actions(simulator.actions))
            lacking = np.flatnonzero(columns_of(self.table, task) < 0)
            self.table = self.table.extended("action", (simulator.actions[n] for n in lacking))
            self._columns = columns_of(self.table, task)
            self._key = self._how_keyed(simulator)

    def simulator(self) -> Simulator:
        # One that draws its layout as it is made must be the same task in every run.
        with seeding(0):
            env = self._make()
        # Taxi's mask is only advice, which few loops take.
        is_advice, mask = type(layers(env)[-1]).__name__ == "TaxiEnv", self.asked.action_mask
        simulator = Simulator(env, self.asked.actions, not is_advice if mask is None else mask)
        simulator.state = lambda observation: self._key(self._state(observation))
        return simulator

    def first_row(self, way: Way, state: Hashable) -> list[float]:
        if way.rows and state in way.rows:
            return list(way.rows[state])
        return list(way.first(self.row(state)).tolist())

    def row(self, state: Hashable) -> Floats:
        """The user's values as rewards, in the order of the simulator's actions, or else NaN."""
        if (row := self.table.row(state)) is None:
            return np.full(len(self._columns), np.nan)
        return self.sign * row[self._columns]

    def with_rows(self, rows: Rows, way: Way, *, at_start: bool = False) -> Table:
        """The user's table. Its other rows are as they were, or else as the way begins."""
        table = self.table
        if table.form.default is not None:
            table = table.reformed(default=self.sign * float(way.learner.initial))
        q = self.sign * way.first(self.sign * table.q) if at_start else table.q
        cells = np.full((len(rows), self.table.width), np.nan)
        cells[:, self._columns] = self.sign * np.reshape([*rows.values()], (-1, len(self._columns)))
        return replace(table, q=q).updated(dict(zip(rows, cells, strict=True)))

    def runs(self, jobs: Sequence[tuple[Way, str, int, int]]) -> list[Run]:
        """Each job has a way, a seed, and the episodes to learn for and to play greedily."""
        sizes = [learning + greedy for _, _, learning, greedy in jobs]
        return do_all([partial(self._run, *job) for job in jobs], sizes, self.workers, self.shown)

    def evaluation(self, way: Way, episodes: int) -> Evaluation:
        sizes = filter(None, map(len, np.array_split(range(episodes), _PARTS)))
        runs = self.runs([(way, f"part {n}", 0, size) for n, size in enumerate(sizes)])
        value, _, low, high = estimate(np.concatenate([run.final for run in runs]), 0.95)
        return Evaluation(
            value=value,
            interval=None if low is None else [low, high],
            unknown_share=sum(run.unknown_steps for run in runs) / sum(run.steps for run in runs),
            costs=False,
            notes=[],
        )

    def _run(self, way: Way, seed: str, learning: int, greedy: int) -> Run:
        asked, q = self.asked, Values(partial(self.first_row, way))
        returns: list[list[float]] = [[], []]
        ties = "as probabilities" if self.table.is_policy else asked.ties
        with users_code():
            simulator, gamma = self.simulator(), way.learner.own_discount(asked.discount)
            horizon = asked.horizon or simulator.time_limit
            for phase, episodes in enumerate([range(learning), [None] * greedy]):
                agent = Agent(q, way.learner, gamma, ties, f"agent {asked.seed} {seed} {phase}")
                with simulator.seeded(f"{asked.seed} {seed} {phase}"):
                    for number in episodes:
                        agent.begin(number)
                        returns[phase].append(episode(simulator, agent, horizon, asked.discount))
        unknown = (n for (state, _), n in agent.visits.items() if self.table.row(state) is None)
        packed = zlib.compress(pickle.dumps(dict(q) if learning else {}), 1)
        return Run(returns[0], returns[1], agent.visits.total(), sum(unknown), packed)

    def _how_keyed(self, simulator: Simulator) -> Callable[[Any], Hashable]:
        """From a state to the table's key, by the first state of random play that it knows."""
        axes = simulator.ranges if self.asked.state is None else []
        starts, sizes = [axis.start for axis in axes], tuple(a.stop - a.start for a in axes)
        self.table = self.table.flattening(sizes) if sizes[1:] else self.table
        keys: list[Callable[[Any], Hashable]] = [plain, str]
        # An array of the space's own size begins where the space does.
        if any(starts) and not self.table.states and self.table.q.shape[:-1] == sizes:
            keys = [lambda state: plain(np.array(plain(state)) - starts)]
        with simulator.seeded("keys"):
            for state in simulator.wander(_TRIAL_STEPS, self.asked.horizon):
                for key in keys:
                    if self.table.row(key(state)) is not None:
                        return key
        raise invalid(
            f"the table knows none of the simulator's states: it has keys such as "
            f"{self.table.example}, and they look like {plain(state)!r}; `state` must be the "
            "function that turns an observation into such a key"
        )


@contextmanager
def _watching(table: object) -> Iterator[None]:
    """A script that trains when it is imported may save over the table, too quickly to be seen."""
    file = Path(table) if isinstance(table, str | PathLike) else None
    before = file and file.read_bytes()
    yield
    if file and before and file.read_bytes() != before:
        (kept := file.with_stem(f"{file.stem}.before")).write_bytes(before)
        raise invalid(
            f"importing your code overwrote {file}, whose earlier contents are now in {kept}; put "
            'the training under `if __name__ == "__main__":`'
        )
