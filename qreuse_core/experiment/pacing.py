"""How a run is cut into chunks, and its policies into passes. No result depends on either."""

import math

from qreuse_core.engine.log import MOST_LOGGED_CELLS
from qreuse_core.engine.run import Pacing
from qreuse_core.experiment.arms import ArmSpec
from qreuse_core.learners.estimates import LearnerCost, learner_cost
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm

# A chunk's log stays in the processor's cache, and a run can be stopped soon.
_CHUNK_SECONDS = 0.2
_CHUNK_STEPS = 2**17
_PASS_SECONDS = 1.0

_LANE_COUNTS = 128, 64, 32, 16, 8, 4, 2, 1
_MOST_LANE_VALUES = 2**22
# Fewer than 8 lanes need a kernel of their own, which is not worth compiling for quick passes.
_QUICK_PASS_SECONDS = 2e-3


def pacing_of(outline: Outline, algorithm: Algorithm, episodes: int, arm: ArmSpec) -> Pacing:
    learners, lanes = cost_of(algorithm, outline, episodes), 0
    chunk = int(_CHUNK_SECONDS / learners.episode_seconds)
    if arm.measure == "exact" and is_evaluated(algorithm, outline):
        lanes = lane_count(outline, learners, episodes)
        passes = int(_CHUNK_SECONDS / _pass_seconds(outline, lanes))
        chunk = min(chunk, _CHUNK_STEPS // outline.horizon, lanes * max(1, passes))
    return Pacing(episodes, min(episodes, max(1, chunk)), lanes, arm.rewards == "bernoulli")


def is_evaluated(algorithm: Algorithm, outline: Outline) -> bool:
    """Whether exact regret needs the evaluator. Without steps, regret is always a sum of gaps."""
    return not outline.continuing and any(each.has_steps for _, each in algorithm.learners())


def cost_of(algorithm: Algorithm, outline: Outline, episodes: int) -> LearnerCost:
    """Of all its learners together."""
    costs = [learner_cost(each, outline, episodes) for _, each in algorithm.learners()]
    return LearnerCost(*map(sum, zip(*costs, strict=True)))


def lane_count(outline: Outline, learner: LearnerCost, episodes: int) -> int:
    """More lanes share a pass's overhead, but may stay empty, or crowd the processor's cache."""
    if _pass_seconds(outline, _LANE_COUNTS[0]) < _QUICK_PASS_SECONDS:
        return _LANE_COUNTS[0]
    longest = max(_PASS_SECONDS, _pass_seconds(outline, 1))
    possible = (
        lanes
        for lanes in _LANE_COUNTS
        if lanes * outline.states <= _MOST_LANE_VALUES and _pass_seconds(outline, lanes) <= longest
    )
    return min(
        possible, key=lambda lanes: evaluation_seconds(outline, learner, episodes, lanes), default=1
    )


def evaluation_seconds(outline: Outline, learner: LearnerCost, episodes: int, lanes: int) -> float:
    """Assumes that the policy changes in every episode; one that settles is cheaper."""
    a_log = MOST_LOGGED_CELLS // (learner.episode_changes * outline.actions)
    a_chunk = int(_CHUNK_SECONDS / learner.episode_seconds)
    a_pass = max(1, min(lanes, a_log, a_chunk))
    return math.ceil(episodes / a_pass) * _pass_seconds(outline, lanes)


def _pass_seconds(outline: Outline, lanes: int) -> float:
    """Each transition reads its successor's lanes, which take whole cache lines."""
    lines = math.ceil(lanes / 8)
    # Scattered successors miss the processor's caches, more often the more states there are.
    a_line = 0.3 + outline.scattered * min(12, 0.9 + 5e-5 * outline.states)
    return (5 * outline.cells + (1 + lines * a_line) * outline.backups) * 1e-9
