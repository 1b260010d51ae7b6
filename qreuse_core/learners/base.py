"""Starting a learner of any kind. Each kind is a module with `start(spec, task)`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from qreuse_core.engine.learner import PastExperience, ReadyLearner, Task
from qreuse_core.learners.tables import learning
from qreuse_core.mdps.model import Floats, Outline, Scale
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.registry import ALGORITHMS
from qreuse_core.specs.algorithms import Algorithm, Episodic
from qreuse_core.specs.errors import invalid

# What rounding may do to a value in learner units, for each step that it sums.
_ROUNDING = 4e-16


def as_seen_by(algorithm: Algorithm, outline: Outline) -> Outline:
    """An MDP with a learner's own units and discount, and the layers of that learner's table."""
    if outline.continuing and not algorithm.can_continue:
        raise invalid(
            f"{algorithm.kind} keeps a table for each step, and a continuing task has no last "
            "step; use q_learning, optimistic_q or psrl, or give the MDP a horizon",
            "kind",
        )
    return replace(
        outline,
        discount=algorithm.own_discount(outline.discount),
        one_layer=not algorithm.has_steps,
        scale=Scale() if algorithm.in_own_units else outline.scale,
    )


def start(
    algorithm: Algorithm,
    solved: SolvedMdp,
    episodes: int,
    *,
    reused: Floats | None,
    experience: PastExperience | None,
    random_rewards: bool,
    new_generator: Callable[[], np.random.Generator],
) -> ReadyLearner:
    mdp, seen = solved.mdp, as_seen_by(algorithm, solved.mdp.outline)
    tolerance = max(mdp.tie_tolerance / seen.scale.span, _ROUNDING * seen.horizon)
    task = Task(
        outline=seen,
        available=mdp.available,
        episodes=episodes,
        reused=reused,
        experience=experience,
        random_rewards=random_rewards,
        # A learner in the MDP's own units is the user's loop, in which only equal values tie.
        tolerance=0.0 if algorithm.in_own_units else tolerance,
        most_transitions=solved.most_transitions,
        best_return=partial(mdp.best_return, seen.discount),
        new_generator=new_generator,
    )
    learner = ALGORITHMS.code(algorithm.kind).start(algorithm, task)
    # Only Q-learners with a table for each step claim optimism cell by cell.
    claims_optimism = isinstance(algorithm, Episodic)
    return ReadyLearner(learner, task, learning(algorithm, task) if claims_optimism else None)
