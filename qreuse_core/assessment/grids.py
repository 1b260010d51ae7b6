"""What an assessment tunes for each way of Q-learning, on a model and in a simulator alike."""

from collections.abc import Sequence
from typing import Any

from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.base import Role

Grid = dict[str, list[Any]]

_WEIGHTS = [1.0, 0.5, 0.1]
_SMALL_EPSILON = 0.02


def left_open(learner: Algorithm) -> Grid:
    """The learner's own `tune`, or else its usual values for the fields that were left out."""
    if not isinstance(learner.tune, bool):
        return dict(learner.tune)
    return {k: v for k, v in learner.own_grid.items() if k not in learner.model_fields_set}


def textbook_grids(learner: Algorithm, levels: Sequence[float]) -> dict[Role, Grid]:
    """For the ways that learn, by `alpha`, `epsilon`, `weight` and `level`.

    `levels` are the mean of the table's state values, and the mean and the best of the plan's.
    """
    usual, given = left_open(learner), learner.model_dump(mode="json")
    epsilons, initials = (usual.get(name, [given[name]]) for name in ("epsilon", "initial"))
    adjusted = {name: values for name, values in usual.items() if name != "initial"}
    adjusted["epsilon"] = _distinct(*epsilons, _SMALL_EPSILON)
    # Noise can pass for knowledge where it only lowers a level, so the control gets lower ones too.
    between = [levels[-2] + weight * (levels[0] - levels[-2]) for weight in _WEIGHTS[1:]]
    return {
        "scratch": usual,
        "keep": usual,
        "adjust": adjusted | {"weight": _WEIGHTS, "level": _distinct(*levels)},
        "control": adjusted | {"level": _distinct(*levels, *between, *initials)},
    }


def _distinct(*values: Any) -> list[Any]:
    return [each for place, each in enumerate(values) if each not in values[:place]]
