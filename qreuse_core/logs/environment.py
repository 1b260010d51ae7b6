"""A user's simulator behind one interface, whichever of the usual conventions it follows."""

import dataclasses
import inspect
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.errors import SpecError, invalid

# Coordinates such as x / width take a few fractional values. A position or a speed takes no end.
_MOST_FRACTIONS = 500
_WHERE_ACTIONS_ARE = "action_space", "n_actions", "num_actions", "nA", "actions", "ACTIONS"


class _StepResult(NamedTuple):
    observation: Hashable
    reward: float
    terminated: bool
    truncated: bool


class UserEnvironment:
    def __init__(self, env: Any, actions: int | Sequence[Any] | None, *, masked: bool) -> None:
        if isinstance(env, type):
            raise invalid(f"give an environment, such as {env.__name__}(), and not its class")
        for method in "reset", "step":
            if not callable(getattr(env, method, None)):
                raise invalid(f"a simulator needs `reset` and `step`, and this has no `{method}`")
        self._env, self._masked = env, masked
        self._info: Mapping[str, Any] = {}
        self._fractions: set[float] = set()
        self.actions = _listed(_action_space(env) if actions is None else actions)
        """What `step` is given for each action."""

    @property
    def time_limit(self) -> int | None:
        return getattr(getattr(self._env, "spec", None), "max_episode_steps", None)

    @property
    def sizes(self) -> tuple[int, ...]:
        """How many values each part of an observation may take from 0 on, if it is declared."""
        return _sizes(getattr(self._env, "observation_space", None))

    def reset(self, seed: int | None = None) -> Hashable:
        seeded = seed is not None and _takes_seed(self._env.reset)
        result = self._env.reset(seed=seed) if seeded else self._env.reset()
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
        observation, self._info = result if has_info else (result, {})
        return self._plain(observation)

    def step(self, action: int) -> _StepResult:
        match self._env.step(self.actions[action]):
            case observation, reward, terminated, truncated, info:
                pass
            case observation, reward, done, Mapping() | None as info:
                truncated = bool(info and info.get("TimeLimit.truncated"))
                terminated = done and not truncated
            case observation, reward, terminated, truncated:
                info = None
            case observation, reward, terminated:
                truncated, info = False, None
            case _:
                raise invalid("`step` must return observation, reward, terminated, truncated, info")
        self._info = info or {}
        return _StepResult(
            self._plain(observation), _reward(reward), bool(terminated), bool(truncated)
        )

    def available(self) -> list[bool]:
        """Of the latest observation."""
        mask = self._info.get("action_mask") if self._masked else None
        if mask is None:
            return [True] * len(self.actions)
        if len(mask) != len(self.actions):
            raise invalid(f"`action_mask` has {len(mask)} entries for {len(self.actions)} actions")
        return [bool(allowed) for allowed in mask]

    def check_finite(self, steps: int) -> None:
        """For a budget too small to meet `_MOST_FRACTIONS`."""
        if len(self._fractions) > max(steps / 2, 20):
            raise self._continuous()

    def _plain(self, value: Any) -> Hashable:
        """An observation as a number, a text, or a tuple of those."""
        if isinstance(value, Enum):
            return self._plain(value.value)
        if isinstance(value, int | str):
            return value
        if isinstance(value, tuple | list):
            return tuple(map(self._plain, value))
        if isinstance(value, np.ndarray | np.generic):
            return self._plain(value.item() if value.size == 1 else value.ravel().tolist())
        if isinstance(value, float):
            return int(value) if value.is_integer() else self._fraction(value)
        if isinstance(value, Mapping):
            return self._plain(list(value.values()))
        if isinstance(value, set | frozenset):
            return self._plain(sorted(value, key=repr))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self._plain(dataclasses.astuple(value))
        raise invalid(
            f"an observation holds a {type(value).__name__}; `reset` and `step` must return "
            "numbers or text, or tuples, arrays or dicts of those"
        )

    def _fraction(self, value: float) -> float:
        self._fractions.add(value)
        if len(self._fractions) > _MOST_FRACTIONS:
            raise self._continuous()
        return value

    def _continuous(self) -> SpecError:
        return invalid(
            f"the observations are continuous: they took {len(self._fractions)} different values "
            f"such as {min(self._fractions):.6g}, and a table needs finitely many states; wrap "
            "the environment so that it returns the bins that your table uses"
        )


def _takes_seed(reset: Any) -> bool:
    parameters = inspect.signature(reset).parameters.values()
    return any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters)


def _reward(given: Any) -> float:
    try:
        reward = float(given)
    except (TypeError, ValueError):
        reward = np.nan
    if not abs(reward) <= LARGEST_NUMBER:
        raise invalid(f"`step` gave the reward {given!r}; it must be a finite number")
    return reward


def _action_space(env: Any) -> Any:
    for name in _WHERE_ACTIONS_ARE:
        if (space := getattr(env, name, None)) is not None:
            moves = isinstance(space, list | tuple) and space and isinstance(space[0], tuple | list)
            # A list of moves such as (0, 1) is there to be indexed by the action.
            return len(space) if moves else space
    raise invalid(
        "the simulator does not say what its actions are; give it an `action_space`, or their "
        "number as `n_actions`"
    )


def _listed(space: Any) -> list[Any]:
    if isinstance(space, Integral):
        actions = list(range(int(space)))
    elif isinstance(getattr(space, "n", None), Integral):
        first = int(getattr(space, "start", 0))
        actions = list(range(first, first + int(space.n)))
    elif hasattr(space, "nvec"):
        actions = [space.start + np.array(parts) for parts in product(*map(range, space.nvec))]
    elif isinstance(space, Sequence | Mapping | np.ndarray):
        actions = list(space)
    else:
        raise invalid(
            f"the actions are continuous or cannot be listed: {space}; wrap the environment so "
            "that it takes one of a few, from a `Discrete` space"
        )
    if not actions:
        raise invalid("the simulator has no actions")
    return actions


def _sizes(space: Any) -> tuple[int, ...]:
    if isinstance(getattr(space, "n", None), Integral):
        return (int(space.n + getattr(space, "start", 0)),)
    if hasattr(space, "nvec"):
        return tuple((space.nvec + space.start).ravel().tolist())
    if isinstance(getattr(space, "spaces", None), tuple):
        return tuple(size for part in space.spaces for size in _sizes(part))
    if hasattr(space, "high") and np.isfinite(space.high).all():
        return tuple(int(high) + 1 for high in space.high.ravel())
    return ()
