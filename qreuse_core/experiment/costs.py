"""Rough estimates of time, memory and storage, by arithmetic on an MDP's outline.

The constants are fitted to one core of the machine named in docs/performance.md.
"""

import math

from qreuse_core.analysis.records import MOST_BINS
from qreuse_core.engine.log import MOST_LOGGED_CELLS
from qreuse_core.engine.run import Pacing
from qreuse_core.experiment.learner_costs import LearnerCost
from qreuse_core.experiment.pacing import pass_seconds
from qreuse_core.experiment.price import Price
from qreuse_core.mdps.model import Outline

# Setting a run up, in Python.
_RUN_OVERHEAD_SECONDS = 2e-4
# Claiming an arm's shard, preparing it, and storing its runs.
ARM_OVERHEAD = Price(setup_seconds=0.002)
# Python's own objects.
_BUFFER_BYTES = 4 * 2**20
_PASSES_OF_A_CONTINUING_TASK = 12
_SPARSE_SOLVER_SECONDS = 2e-3


def solving(outline: Outline) -> Price:
    """Building an MDP and solving it."""
    entries, rows = outline.nonzeros, outline.layers * outline.states
    a_backup = 10 + outline.scattered * min(40, 1e-4 * outline.states)
    an_entry = 120 + outline.scattered * 40
    backups = outline.backups * (_PASSES_OF_A_CONTINUING_TASK if outline.continuing else 1)
    seconds = 5e-4 + (an_entry * entries + a_backup * backups + 75 * outline.cells) * 1e-9
    seconds += _SPARSE_SOLVER_SECONDS * outline.continuing
    return Price(seconds, 0.0, 50 * entries + 24 * outline.cells + 10 * rows)


def first_table(outline: Outline, selectors: int) -> Price:
    """Making it from a source's table."""
    return Price(5e-6 * selectors + 50e-9 * outline.cells, 0.0, 32 * outline.cells)


def first_counts(source: Outline) -> Price:
    """Turning an MDP into what a planner has seen."""
    return Price(0.0, 1e-4 * source.horizon + 30e-9 * source.backups, 40 * source.backups)


def learning(outline: Outline, seen: Outline, learner: LearnerCost, episodes: int) -> Price:
    """Of one learner, and of evaluating its last policy."""
    evaluation = 1e-9 * (outline.cells + outline.backups) / outline.actions
    if outline.continuing:
        evaluation = _SPARSE_SOLVER_SECONDS + 300e-9 * outline.nonzeros / outline.actions
    setup = _RUN_OVERHEAD_SECONDS + 50e-9 * seen.cells
    seconds = setup + episodes * learner.episode_seconds + evaluation
    return Price(0.0, seconds, _BUFFER_BYTES + learner.memory_bytes + 16 * episodes)


def exact_regret(
    outline: Outline, episodes: int, pacing: Pacing, learners: list[LearnerCost]
) -> Price:
    """If the policy changes in every episode. Each learner of a hedge has a log of its own."""
    policies = min(pacing.lanes, pacing.chunk)
    seconds = math.ceil(episodes / policies) * pass_seconds(outline, policies)
    logged = sum(min(episodes * each.changed_cells, MOST_LOGGED_CELLS) for each in learners)
    evaluator = 12 * outline.cells + 16 * outline.states * pacing.lanes
    return Price(0.0, seconds, 30 * logged + len(learners) * evaluator)


def stored_bytes(outline: Outline, episodes: int, keep_q: bool) -> int:
    """Of one run, before compression."""
    return 200 + 8 * (episodes + min(episodes, MOST_BINS)) + 12 * outline.cells * keep_q
