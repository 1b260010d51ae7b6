"""Numbering a simulator's observations as its owner's Q table does."""

import math
from collections.abc import Sequence
from hashlib import sha256
from itertools import product
from typing import Any, NamedTuple

from qreuse_core.specs.mdp_parts import LONGEST_NAME

_MOST_INDICES = 10**6
# A table over coordinates has a row for each combination. That many unused ones are affordable.
_MOST_CELLS, _MOST_CELLS_A_STATE = 2_000, 10


class Numbering(NamedTuple):
    indices: list[int]
    """Of each observation."""
    states: int
    names: list[str] | None


def numbered(observations: Sequence[Any], sizes: tuple[int, ...]) -> Numbering:
    """Integers keep their indices, and coordinates count row by row through their whole box."""
    if all(_is_index(each) and each < _MOST_INDICES for each in observations):
        declared = sizes[0] if len(sizes) == 1 and sizes[0] <= _MOST_INDICES else 0
        return Numbering(list(observations), max(max(observations) + 1, declared), None)
    ordered = _box(observations, sizes) or sorted(observations, key=_natural_order)
    indices = {observation: index for index, observation in enumerate(ordered)}
    names = [name_of(observation) for observation in ordered]
    return Numbering([indices[each] for each in observations], len(ordered), names)


def name_of(value: object) -> str:
    name = f"({', '.join(map(name_of, value))})" if isinstance(value, tuple) else str(value)
    if len(name) > LONGEST_NAME:
        return f"{name[: LONGEST_NAME - 17]}…{sha256(name.encode()).hexdigest()[:16]}"
    return name or "''"


def _is_index(value: object) -> bool:
    return isinstance(value, int) and value >= 0


def _box(observations: Sequence[Any], declared: tuple[int, ...]) -> list[tuple[int, ...]] | None:
    if not all(isinstance(each, tuple) and all(map(_is_index, each)) for each in observations):
        return None
    if len(set(map(len, observations))) > 1:
        return None
    seen = [max(axis) + 1 for axis in zip(*observations, strict=True)]
    wanted = list(map(max, seen, declared)) if len(declared) == len(seen) else seen
    for sizes in wanted, seen:
        if math.prod(sizes) <= max(_MOST_CELLS, _MOST_CELLS_A_STATE * len(observations)):
            # An observation stands for its own cell, so that True keeps its spelling.
            spelled = {each: each for each in observations}
            return [spelled.get(cell, cell) for cell in product(*map(range, sizes))]
    return None


def _natural_order(value: object) -> tuple[str, Any]:
    if isinstance(value, tuple):
        return "tuple", tuple(map(_natural_order, value))
    return "text" if isinstance(value, str) else "number", value
