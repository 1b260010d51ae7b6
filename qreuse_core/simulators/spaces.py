"""What a space holds. Spaces are told by their attributes, which the older Gym's have too."""

import dataclasses
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from enum import Enum
from functools import reduce
from hashlib import sha256
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdp_parts import LONGEST_NAME

_MOST_ACTIONS = 10_000
_MOST_INDICES = 10**6


def plain(value: Any) -> Hashable:
    """A state or an action as a number, a text, or a tuple of those."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.item() if value.size == 1 else value.ravel().tolist())
    if isinstance(value, int | float | str | bytes | None):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(value, Mapping):
        return plain([value[key] for key in sorted(value, key=str)])
    if isinstance(value, set | frozenset):
        return plain(sorted(value, key=repr))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.astuple(value))
    raise invalid(
        f"an observation holds a {type(value).__name__}; `reset` and `step` must return "
        "numbers or text, or tuples, arrays or dicts of those"
    )


def ranges(space: Any) -> list[range]:
    """The whole numbers that each part of a `plain` element may be. Empty if that is not known."""
    if parts := getattr(space, "spaces", None):
        ordered = [parts[key] for key in sorted(parts, key=str)] if _is_dict(parts) else parts
        each = list(map(ranges, ordered))
        return [axis for axes in each for axis in axes] if all(each) else []
    if type(space).__name__ == "MultiBinary":
        return [range(2)] * math.prod(space.shape)
    if hasattr(space, "nvec") or hasattr(space, "n"):
        low = getattr(space, "start", 0)
        high = low + np.asarray(space.nvec if hasattr(space, "nvec") else space.n, np.int64) - 1
    else:
        low, high = getattr(space, "low", np.nan), getattr(space, "high", np.nan)
    bounds = np.reshape(np.broadcast_arrays(low, high), (2, -1)).T
    return [range(int(a), int(b) + 1) for a, b in bounds] if np.isfinite(bounds).all() else []


def elements(space: Any) -> list[Any]:
    """Each action as `sample` would give it. `space` may also be their number or their list."""
    parts, axes = getattr(space, "spaces", None), ranges(space)
    if isinstance(space, Sequence | Mapping | np.ndarray) and parts is None:
        return list(space)
    axes = [range(int(space))] if isinstance(space, Integral) else axes
    is_real = np.dtype(getattr(space, "dtype", None) or int).kind == "f"
    if is_real or not axes or math.prod(axis.stop - axis.start for axis in axes) > _MOST_ACTIONS:
        raise invalid(
            f"the actions are continuous, or more than {_MOST_ACTIONS:,}: {space}; wrap the "
            "environment so that it takes one of a few, from a `Discrete` space"
        )
    if parts and _is_dict(parts):
        return [dict(zip(parts, each, strict=True)) for each in _combinations(parts.values())]
    if parts:
        return _combinations(parts)
    if shape := getattr(space, "shape", ()):
        return [np.array(each, space.dtype).reshape(shape) for each in product(*axes)]
    return list(axes[0])


def allowed_by(mask: Any, space: Any, actions: int) -> list[int]:
    """A mask has an entry for each action, or is what the space's `sample` takes."""
    if _is_dict(mask) or len(mask) != actions or not np.isscalar(mask[0]):
        mask = np.ravel(reduce(np.multiply.outer, _masks_by_axis(mask, space)))
    if len(mask) != actions:
        raise invalid(f"`action_mask` has {len(mask)} entries for {actions} actions")
    return [action for action, is_allowed in enumerate(mask) if is_allowed]


def _masks_by_axis(mask: Any, space: Any) -> Iterator[Any]:
    if type(space).__name__ == "MultiBinary":
        yield from ([forced != 1, forced != 0] for forced in np.ravel(mask))
    elif not _is_dict(mask) and all(map(np.isscalar, mask)):
        yield mask
    else:
        parts = getattr(space, "spaces", None) or [None] * len(mask)
        for key in parts if _is_dict(parts) else range(len(parts)):
            yield from _masks_by_axis(mask[key], parts[key])


def _combinations(spaces: Any) -> list[tuple[Any, ...]]:
    return list(product(*map(elements, spaces)))


def _is_dict(value: object) -> bool:
    return isinstance(value, Mapping)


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
