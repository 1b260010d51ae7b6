"""Numbering a simulator's observations as its owner's Q table does."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from qreuse_core.specs.mdp_parts import LONGEST_NAME

_MOST_INDICES = 10**6


def in_order(observations: Sequence[Any], declared: list[range]) -> list[Any]:
    """All states. Integers fill their range: the declared one, or else from 0 on."""
    if all(isinstance(each, int) for each in observations):
        low, high = min(observations), max(observations)
        for axis in *declared[:1], range(high + 1):
            if low in axis and high in axis and axis.stop - axis.start <= _MOST_INDICES:
                return list(axis)
    return sorted(observations, key=_natural_order)


def names_of(values: list[Any]) -> list[str] | None:
    """Indices need none."""
    return None if values == list(range(len(values))) else list(map(_name_of, values))


def _name_of(value: object) -> str:
    name = f"({', '.join(map(_name_of, value))})" if isinstance(value, tuple) else str(value)
    if len(name) > LONGEST_NAME:
        return f"{name[: LONGEST_NAME - 17]}…{sha256(name.encode()).hexdigest()[:16]}"
    return name or "''"


def _natural_order(value: object) -> tuple[str, Any]:
    if isinstance(value, tuple):
        return "tuple", tuple(map(_natural_order, value))
    return ("number", value) if isinstance(value, int | float) else ("text", str(value))
