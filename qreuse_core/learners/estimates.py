"""What each learner costs on an MDP. This sets prices only: a wrong estimate harms no result.

The constants are fitted to one core of the machine named in docs/performance.md.
"""

import math
from functools import singledispatch
from typing import NamedTuple

from qreuse_core.learners.base import as_seen_by
from qreuse_core.mdps.model import Outline
from qreuse_core.specs import algorithms
from qreuse_core.specs.algorithms import Algorithm, Planner
from qreuse_core.specs.plugins import PluginLearner

_NANOSECOND = 1e-9
_EPISODE_SECONDS = 40 * _NANOSECOND
# Before it finds the way to an ending, a learner tries each of its cells about this often.
_TRIES_A_CELL = 25
_SWEEPS_A_PLAN = 60


class LearnerCost(NamedTuple):
    episode_seconds: float
    memory_bytes: float
    episode_changes: int
    """How many rows of its policy change in an episode."""


class _Needs(NamedTuple):
    step_seconds: float
    plan_seconds: float
    """Once an episode."""
    memory_bytes: float
    episode_changes: int


def learner_cost(learner: Algorithm, outline: Outline, episodes: int) -> LearnerCost:
    seen, steps = as_seen_by(learner, outline), float(outline.horizon)
    step_seconds, plan_seconds, memory, changes = _needs(learner, seen)
    planned = _share_planned(learner, seen, episodes)
    plan_seconds, changes = planned * plan_seconds, math.ceil(planned * changes)
    if outline.absorbing and not outline.continuing:
        # No step is simulated after an ending. How soon one comes is a guess from the MDP's size.
        once_learned = 10 + 1.5 * math.sqrt(outline.states)
        steps = min(steps, once_learned + _TRIES_A_CELL * seen.cells / episodes)
    return LearnerCost(_EPISODE_SECONDS + plan_seconds + steps * step_seconds, memory, changes)


def _share_planned(spec: Algorithm, seen: Outline, episodes: int) -> float:
    """UCBVI from scratch stops planning at the first step of which it has seen too little."""
    if not isinstance(spec, algorithms.Ucbvi) or seen.discount < 1:
        return 1.0
    if spec.reuse or spec.experience or spec.has_lower_ceiling():
        return 1.0
    visits_a_pair = episodes * seen.horizon / _model_pairs(spec, seen)
    return min(1.0, max(0.1, math.sqrt(visits_a_pair)))


@singledispatch
def _needs(spec: Algorithm, seen: Outline) -> _Needs:
    """Of a Q-learner. A step slows down as its table outgrows one processor cache after another."""
    step = 11 + 0.5 * seen.actions + seen.cells**0.3
    reuse = spec.reused()
    has_limits = spec.has_lower_ceiling() or bool(reuse and reuse.cap)
    memory = (26 + 8 * has_limits) * seen.cells + 25 * seen.layers * seen.states
    return _Needs(step * _NANOSECOND, 0.0, memory, seen.horizon)


def _like_a_q_learner(spec: Algorithm, seen: Outline, nanoseconds: float, size: float) -> _Needs:
    """With more time a step, and more bytes a cell."""
    step, plan, memory, changes = _needs.dispatch(object)(spec, seen)
    return _Needs(step + nanoseconds * _NANOSECOND, plan, memory + size * seen.cells, changes)


@_needs.register
def _q_learning(spec: algorithms.QLearning, seen: Outline) -> _Needs:
    by_visit = hasattr(spec.alpha, "power")
    return _like_a_q_learner(spec, seen, 20 * by_visit + 10 * (spec.update != "max"), 0)


@_needs.register
def _bernstein(spec: algorithms.UcbB, seen: Outline) -> _Needs:
    return _like_a_q_learner(spec, seen, 12, 32)


@_needs.register
def _randql(spec: algorithms.RandQl, seen: Outline) -> _Needs:
    return _like_a_q_learner(spec, seen, 100 * spec.ensemble, 8 * spec.ensemble)


@_needs.register
def _planner(spec: Planner, seen: Outline) -> _Needs:
    a_cell = {"ucbvi": 1.5, "eqo": 3, "rlsvi": 10}[spec.kind]
    passes = 3 if getattr(spec, "bonus", None) == "bernstein" else 1
    plan = 20 * seen.layers + passes * (a_cell * seen.cells + 0.75 * seen.backups)
    memory = 26 * seen.cells + _counts_bytes(spec, seen)
    return _Needs(25 * _NANOSECOND, plan * _NANOSECOND, memory, seen.layers * seen.states)


@_needs.register
def _psrl(spec: algorithms.Psrl, seen: Outline) -> _Needs:
    mass = seen.states * spec.prior if spec.prior else 1
    a_draw = 100 + 2 * seen.states + min(35 * seen.states, 150 * mass)
    # A large model outgrows the processor's caches.
    a_term = 0.1 if seen.states**2 * seen.actions < 2**20 else 0.5
    backed_up = seen.cells * (_SWEEPS_A_PLAN if seen.continuing else 1)
    plan = _model_pairs(spec, seen) * a_draw + backed_up * (6 + a_term * seen.states)
    memory = 16 * seen.cells + _counts_bytes(spec, seen) + 8 * seen.states**2 * seen.actions
    return _Needs(30 * _NANOSECOND, plan * _NANOSECOND, memory, seen.layers * seen.states)


@_needs.register
def _plugin(spec: PluginLearner, seen: Outline) -> _Needs:
    """A guess, for a few NumPy calls a step and a pass over the table an episode."""
    plan = 30e-6 + 5e-6 * seen.horizon + 10 * _NANOSECOND * seen.cells
    return _Needs(0.0, plan, 64 * seen.cells, seen.layers * seen.states)


def _counts_bytes(spec: Planner, seen: Outline) -> float:
    pooled = spec.pool_steps and seen.steps_alike
    return 28 * _model_pairs(spec, seen) + 12 * (seen.nonzeros if pooled else seen.backups)


def _model_pairs(spec: Planner, seen: Outline) -> int:
    """The pairs that the model tells apart."""
    return seen.cells // (seen.layers if spec.pool_steps and seen.steps_alike else 1)
