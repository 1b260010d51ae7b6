"""A rough count of what a learner does in an episode, and of what it holds."""

import math
from typing import NamedTuple

from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm, Planner, Psrl, RandQl, UcbB
from qreuse_core.specs.plugins import PluginLearner

# Before it finds the way to an ending, a learner tries each of its cells about this often.
_TRIES_A_CELL = 25
_SWEEPS_A_PLAN = 60


class LearnerCost(NamedTuple):
    episode_seconds: float
    memory_bytes: float
    changed_cells: int
    """The most cells of its policy that change in an episode."""


def learner_cost(spec: Algorithm, seen: Outline, episodes: int) -> LearnerCost:
    # In nanoseconds. A step slows down as its table outgrows the processor's caches.
    step, plan = 11 + seen.actions / 2 + seen.cells**0.3, 0.0
    has_limits = spec.has_lower_ceiling() or bool((reuse := spec.reused()) and reuse.cap)
    memory = (26 + 8 * has_limits) * seen.cells + 25 * seen.layers * seen.states
    if isinstance(spec, UcbB):
        memory += 32 * seen.cells
    elif isinstance(spec, RandQl):
        step += 100 * spec.ensemble
        memory += 8 * spec.ensemble * seen.cells
    elif isinstance(spec, Planner):
        plan, model = _planning(spec, seen)
        memory += model
    elif isinstance(spec, PluginLearner):
        plan = 30_000 + 5000 * seen.horizon + 10 * seen.cells
    seconds = 1e-9 * (40 + plan + step * _episode_steps(seen, episodes))
    return LearnerCost(seconds, memory, seen.cells if plan else seen.horizon * seen.actions)


def _planning(spec: Planner, seen: Outline) -> tuple[float, int]:
    """The nanoseconds of one plan, and the bytes of the model."""
    pooled = spec.pool_steps and seen.steps_alike
    pairs = seen.states * seen.actions * (1 if pooled else seen.layers)
    counts = 28 * pairs + 12 * (seen.nonzeros if pooled else seen.backups)
    if not isinstance(spec, Psrl):
        return 5 * seen.cells + seen.backups, counts
    # It draws a dense model, in which each backup reads every state.
    backups = seen.cells * (_SWEEPS_A_PLAN if seen.continuing else 1)
    plan = pairs * (250 + 2 * seen.states) + backups * (6 + seen.states / 2)
    return plan, counts + 8 * seen.states**2 * seen.actions


def _episode_steps(seen: Outline, episodes: int) -> float:
    """None is simulated after an ending. Counting H would deny such tasks most of their seeds."""
    if seen.continuing or not seen.absorbing:
        return seen.horizon
    once_learned = 10 + 1.5 * math.sqrt(seen.states)
    return min(seen.horizon, once_learned + _TRIES_A_CELL * seen.cells / episodes)
