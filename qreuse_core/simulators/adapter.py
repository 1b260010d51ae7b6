"""A user's simulator behind one interface, whichever of the usual conventions it follows."""

import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, cast

import numpy as np

from qreuse_core.simulators.spaces import allowed_by, elements, plain, ranges
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.errors import invalid

_WHERE_ACTIONS_ARE = "action_space", "n_actions", "num_actions", "nA", "actions", "ACTIONS"
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator


class Simulator:
    """Actions are indices, and `state` makes a state of each observation. Play it `seeded`."""

    def __init__(self, env: Any, actions: Any = None, masked: bool = True) -> None:
        if isinstance(env, type):
            raise invalid(f"give an environment, such as {env.__name__}(), and not its class")
        for method in "reset", "step":
            if not callable(getattr(env, method, None)):
                raise invalid(f"a simulator needs `reset` and `step`, and this has no `{method}`")
        self._env, self._masked, self._takes_seed = env, masked, True
        self._space = _action_space(env) if actions is None else actions
        self._given = elements(self._space)
        if not self._given:
            raise invalid("the simulator has no actions")
        self.actions = list(map(plain, self._given))
        self.state: Callable[[Any], Hashable] = plain
        self.every_action = range(len(self.actions))
        self.allowed: Sequence[int] = self.every_action
        self.time_limit = time_limit(env)
        self.ranges = ranges(getattr(env, "observation_space", None))

    @contextmanager
    def seeded(self, seed: object) -> Iterator[None]:
        self._seeds = random.Random(str(seed))
        with seeding(self._seeds.random(), layers(self._env)):
            # The older Gym's way.
            if callable(getattr(self._env, "seed", None)):
                self._env.seed(self._seeds.getrandbits(31))
            yield

    def reset(self) -> Hashable:
        result = self._reset()
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
        observation, info = result if has_info else (result, None)
        if not self._read_mask(info):
            raise invalid("`action_mask` allows no action at the start of an episode")
        return self.state(observation)

    def step(self, action: int) -> tuple[Hashable, float, bool, bool]:
        """The state, the reward, `terminated` and `truncated`."""
        match self._env.step(copy(self._given[action])):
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
        # A state in which the mask allows nothing ends the episode.
        terminated = not self._read_mask(info) or bool(terminated)
        return self.state(observation), _reward(reward), terminated, bool(truncated)

    def wander(self, steps: int, horizon: int | None) -> Iterator[Hashable]:
        """The states in which random play acts."""
        state, time = self.reset(), 0
        for _ in range(steps):
            yield state
            state, _, terminated, truncated = self.step(self._seeds.choice(self.allowed))
            time += 1
            if terminated or truncated or time == horizon:
                state, time = self.reset(), 0

    def _reset(self) -> Any:
        """Each episode gets a seed, since many a `reset` takes None to mean a fresh generator."""
        if self._takes_seed:
            try:
                return self._env.reset(seed=self._seeds.getrandbits(31))
            except TypeError as error:
                # A signature would not tell, where a wrapper passes its keywords on.
                if "keyword argument" not in str(error):
                    raise
                self._takes_seed = False
        return self._env.reset()

    def _read_mask(self, info: Any) -> bool:
        self.allowed = self.every_action
        if self._masked and isinstance(info, dict) and info.get("action_mask") is not None:
            self.allowed = allowed_by(info["action_mask"], self._space, len(self.actions))
        return bool(self.allowed)


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and then the environment."""
    inner = getattr(env, "env", env)
    return [env, *layers(inner)] if inner is not env and hasattr(inner, "step") else [env]


def time_limit(env: Any) -> int | None:
    """The shortest that is declared, since the first to be reached ends the episode."""
    limits = [getattr(layer, "_max_episode_steps", None) for layer in layers(env)]
    registered = getattr(getattr(env, "spec", None), "max_episode_steps", None)
    return min(filter(None, limits), default=registered)


@contextmanager
def seeding(seed: float, envs: Sequence[Any] = ()) -> Iterator[None]:
    """The global generators, and those that these environments or their modules keep.

    Otherwise all runs might draw the same numbers. The caller's own draws are left alone.
    """
    found = [cast(Any, method).__self__ for method in (random.seed, np.random.random)]
    for env in envs:
        for names in getattr(env, "__dict__", {}), getattr(env.step, "__globals__", {}):
            found += [each for each in names.values() if type(each) in _GENERATORS]
    generators = [getattr(each, "bit_generator", each) for each in found]
    states, seeds = [each.__getstate__() for each in generators], random.Random(seed)
    for each in generators:
        each.__setstate__(type(each)(seeds.getrandbits(31)).__getstate__())
    try:
        yield
    finally:
        for each, state in zip(generators, states, strict=True):
            each.__setstate__(state)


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
