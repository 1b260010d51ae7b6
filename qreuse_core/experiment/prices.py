"""A rough count of time and memory, by arithmetic on an MDP's outline.

No run depends on a price. Prices set limits, shards and turns, and how many seeds `auto` stands
for. That number is written into the spec that is stored, so a new price changes only new work.
The constants are fitted to one core of the machine named in docs/performance.md.
"""

import math
from dataclasses import dataclass, field

from qreuse_core.engine.log import MOST_LOGGED_CELLS
from qreuse_core.experiment.pacing import pass_seconds
from qreuse_core.experiment.tasks import ResolvedMdp
from qreuse_core.experiment.training import ResolvedLearner, Training
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Planner, Psrl, RandQl, UcbB
from qreuse_core.specs.plugins import PluginLearner

# Setting a run up, in Python.
_RUN_OVERHEAD_SECONDS = 2e-4
# Claiming an arm's shard, preparing it, and storing its runs.
_ARM_OVERHEAD_SECONDS = 2e-3
# Python's own objects.
_BUFFER_BYTES = 4 * 2**20
_PASSES_OF_A_CONTINUING_TASK = 12
_SPARSE_SOLVER_SECONDS = 2e-3
# Before it finds the way to an ending, a learner tries each of its cells about this often.
_TRIES_A_CELL = 25
_SWEEPS_A_PLAN = 60


@dataclass
class Price:
    """Of an arm. Each MDP and each training adds to it as it is resolved."""

    setup_seconds: float = _ARM_OVERHEAD_SECONDS
    """Paid once by runs that follow one another."""
    run_seconds: float = 0.0
    steps: int = 0
    _bytes_by_mdp: dict[str, float] = field(default_factory=dict)
    _bytes_of_largest_training: float = 0.0

    @property
    def memory_bytes(self) -> float:
        """MDPs are kept, while trainings follow one another."""
        return sum(self._bytes_by_mdp.values()) + self._bytes_of_largest_training

    def seconds(self, runs: int) -> float:
        return self.setup_seconds + runs * self.run_seconds

    def add(self, seconds: float, *, once: bool) -> None:
        """Of work that every run does, or that is done `once` for them all."""
        if once:
            self.setup_seconds += seconds
        else:
            self.run_seconds += seconds

    def add_mdp(self, mdp: ResolvedMdp) -> None:
        """One that all runs share is solved once, however many parts need it."""
        outline, rows = mdp.outline, mdp.outline.layers * mdp.outline.states
        if mdp.differs_by_run or mdp.digest not in self._bytes_by_mdp:
            self.add(solving_seconds(outline), once=not mdp.differs_by_run)
        self._bytes_by_mdp[mdp.digest] = 50 * outline.nonzeros + 24 * outline.cells + 10 * rows

    def add_training(self, training: Training) -> None:
        """With exact regret, as if the policy changed in every episode."""
        task, episodes, (chunk, lanes) = training.mdp.outline, training.episodes, training.pacing
        self.steps += episodes * task.horizon
        self.run_seconds += sum(_seconds(each, task, episodes) for each in training.learners)
        memory = sum(_bytes(each, episodes) for each in training.learners)
        if policies := min(lanes, chunk):
            self.run_seconds += math.ceil(episodes / policies) * pass_seconds(task, policies)
            # Each learner of a hedge has a log and an evaluator of its own.
            log = 30 * min(episodes * task.horizon * task.actions, MOST_LOGGED_CELLS)
            memory += len(training.learners) * (log + 12 * task.cells + 16 * task.states * lanes)
        self._bytes_of_largest_training = max(self._bytes_of_largest_training, memory)


def solving_seconds(outline: Outline) -> float:
    """Of building an MDP and solving it."""
    a_backup = 10 + outline.scattered * min(40, 1e-4 * outline.states)
    an_entry = 120 + outline.scattered * 40
    backups = outline.backups * (_PASSES_OF_A_CONTINUING_TASK if outline.continuing else 1)
    seconds = 5e-4 + (an_entry * outline.nonzeros + a_backup * backups + 75 * outline.cells) * 1e-9
    return seconds + _SPARSE_SOLVER_SECONDS * outline.continuing


def episode_seconds(learner: ResolvedLearner, episodes: int) -> float:
    spec, seen = learner.spec, learner.seen
    # In nanoseconds. A step slows down as its table outgrows the processor's caches.
    step: float = 11 + seen.actions / 2 + seen.cells**0.3
    plan = 0.0
    if isinstance(spec, RandQl):
        step += 100 * spec.ensemble
    elif isinstance(spec, Psrl):
        # It draws a dense model, in which each backup reads every state.
        backups = seen.cells * (_SWEEPS_A_PLAN if seen.continuing else 1)
        pairs = seen.states * seen.actions * _counted_layers(spec, seen)
        plan = pairs * (250 + 2 * seen.states) + backups * (6 + seen.states / 2)
    elif isinstance(spec, Planner):
        plan = 5 * seen.cells + seen.backups
    elif isinstance(spec, PluginLearner):
        plan = 30_000 + 5000 * seen.horizon + 10 * seen.cells
    return 1e-9 * (40 + plan + step * _episode_steps(seen, episodes))


def _seconds(learner: ResolvedLearner, task: Outline, episodes: int) -> float:
    """Of setting it up, playing, and evaluating its last policy."""
    setup = _RUN_OVERHEAD_SECONDS + 50e-9 * learner.seen.cells
    if learner.past:
        setup += 1e-4 * task.horizon + 30e-9 * learner.past.outline.backups
    evaluation = 1e-9 * (task.cells + task.backups) / task.actions
    if task.continuing:
        evaluation = _SPARSE_SOLVER_SECONDS + 300e-9 * task.nonzeros / task.actions
    return setup + episodes * episode_seconds(learner, episodes) + evaluation


def _bytes(learner: ResolvedLearner, episodes: int) -> float:
    spec, seen = learner.spec, learner.seen
    a_cell, model = 58 if learner.source else 26, 0.0
    if isinstance(spec, UcbB):
        a_cell += 32
    elif isinstance(spec, RandQl):
        a_cell += 8 * spec.ensemble
    elif isinstance(spec, Planner):
        layers = _counted_layers(spec, seen)
        model = (28 * seen.states * seen.actions + 12 * seen.backups / seen.layers) * layers
        model += 40 * learner.past.outline.backups if learner.past else 0
        model += 8 * seen.states**2 * seen.actions if isinstance(spec, Psrl) else 0
    tables = a_cell * seen.cells + 25 * seen.layers * seen.states
    return _BUFFER_BYTES + tables + model + 16 * episodes


def _counted_layers(spec: Planner, seen: Outline) -> int:
    return 1 if spec.pool_steps and seen.steps_alike else seen.layers


def _episode_steps(seen: Outline, episodes: int) -> float:
    """None is simulated after an ending. Counting H would deny such tasks most of their seeds."""
    if seen.continuing or not seen.absorbing:
        return seen.horizon
    once_learned = 10 + 1.5 * math.sqrt(seen.states)
    return min(seen.horizon, once_learned + _TRIES_A_CELL * seen.cells / episodes)
