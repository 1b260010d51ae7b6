"""Estimates of time, memory and storage, by arithmetic on an MDP's outline.

The constants are fitted to one core of the machine named in docs/performance.md.
"""

from qreuse_core.analysis.records import MOST_BINS
from qreuse_core.engine.log import MOST_LOGGED_CELLS
from qreuse_core.engine.price import Price
from qreuse_core.experiment.pacing import cost_of, evaluation_seconds, is_evaluated, lane_count
from qreuse_core.learners.base import as_seen_by
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.reuse import Reuse

# Setting a run up, in Python.
RUN_OVERHEAD_SECONDS = 2e-4
# Claiming an arm's shard, preparing it, and storing its runs.
ARM_OVERHEAD = Price(setup_seconds=0.002)
# Python's own objects.
_BUFFER_BYTES = 4 * 2**20
_PASSES_OF_A_CONTINUING_TASK = 12
_SPARSE_SOLVER_SECONDS = 2e-3


def solving(outline: Outline) -> Price:
    """Building an MDP and solving it."""
    entries, rows = outline.nonzeros * outline.building_passes, outline.layers * outline.states
    a_backup = 10 + outline.scattered * min(40, 1e-4 * outline.states)
    an_entry = 120 + outline.scattered * 40
    backups = outline.backups * (_PASSES_OF_A_CONTINUING_TASK if outline.continuing else 1)
    seconds = 5e-4 + (an_entry * entries + a_backup * backups + 75 * outline.cells) * 1e-9
    seconds += _SPARSE_SOLVER_SECONDS * outline.continuing
    return Price(seconds, 0.0, 50 * entries + 24 * outline.cells + 10 * rows)


def fitting(reuse: Reuse, outline: Outline, *, source_is_fixed: bool) -> Price:
    """Making the first table from a source's."""
    fit = Price(5e-6 * len(reuse.unknown) + 20e-9 * outline.cells, 0.0, 8 * outline.cells)
    finish = Price(30e-9 * outline.cells, 0.0, 24 * outline.cells)
    if not source_is_fixed:
        return fit.plus(finish).in_every_run()
    return fit.plus(finish.in_every_run() if reuse.is_drawn else finish)


def remembering(source: Outline) -> Price:
    """Turning an MDP into a planner's first counts."""
    return Price(0.0, 1e-4 * source.horizon + 30e-9 * source.backups, 40 * source.backups)


def learning(outline: Outline, learner: Algorithm, episodes: int) -> Price:
    """Of one learner. Those in a hedge all learn from every episode."""
    estimate = cost_of(learner, outline, episodes)
    seconds = episodes * estimate.episode_seconds + 50e-9 * as_seen_by(learner, outline).cells
    seconds += following(outline)
    memory = _BUFFER_BYTES + estimate.memory_bytes + 16 * episodes
    return Price(0.0, RUN_OVERHEAD_SECONDS + seconds, memory)


def following(outline: Outline) -> float:
    """The seconds that it takes to evaluate one policy."""
    if outline.continuing:
        return _SPARSE_SOLVER_SECONDS + 300e-9 * outline.nonzeros / outline.actions
    return 1e-9 * (outline.layers * outline.states + outline.backups / outline.actions)


def evaluating(outline: Outline, algorithm: Algorithm, episodes: int) -> Price:
    """Exact regret. In a hedge only the acting policy is evaluated, but each has an evaluator."""
    if not is_evaluated(algorithm, outline):
        return Price()
    estimate = cost_of(algorithm, outline, episodes)
    lanes = lane_count(outline, estimate, episodes)
    memory = 0
    for _, learner in algorithm.learners():
        changes = cost_of(learner, outline, episodes).episode_changes * outline.actions
        logged = min(episodes * changes, changes + MOST_LOGGED_CELLS)
        memory += 12 * outline.cells + 30 * logged + 16 * outline.states * lanes
    return Price(0.0, evaluation_seconds(outline, estimate, episodes, lanes), memory)


def stored_bytes(outline: Outline, episodes: int, keep_q: bool) -> int:
    """Of one run, before compression."""
    return 200 + 8 * (episodes + min(episodes, MOST_BINS)) + 12 * outline.cells * keep_q
