"""The spec of any environment that lists its transitions as Gymnasium's toy-text ones do."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from qreuse_core.mdps.building import outline_of
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.mdps import Sparse

_TRIAL_RESETS = 100
_SAMPLE_IT = "`mdp_from_simulator` estimates the MDP by playing it"
# The wrappers whose `step` and `reset` only watch, or end an episode when its time is up.
_WATCHERS = {
    "Wrapper",
    "TimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "HumanRendering",
    "Monitor",
}


def mdp_from_gymnasium(
    env: Any,
    *,
    horizon: int | None = None,
    start: Hashable | ArrayLike | None = None,
    action_mask: bool = False,
    discount: float = 1.0,
    continuing: bool | None = None,
) -> Sparse:
    """The spec of an environment with a transition table, to use as an experiment's `mdp`.

    `P[state][action]`, on the environment or on a wrapper, lists `(probability, next state,
    reward, terminated)`. `horizon` defaults to the time limit. `start` defaults to
    `initial_state_distrib`, or else to the one state that `reset` always gives. With
    `action_mask`, the actions that the environment's `action_mask(state)` forbids are unavailable.
    """
    layers = _layers(env)
    described = _from_the_table_inwards(layers)
    table = {state: dict(_items(actions)) for state, actions in _items(described[0].P)}
    listed = [
        (state, action, *outcome)
        for state, actions in table.items()
        for action, outcomes in actions.items()
        for outcome in outcomes
    ]
    states = _Ids([*table, *(row[3] for row in listed)], described[0], "observation_space")
    actions = _Ids([each for row in table.values() for each in row], described[0], "action_space")
    if action_mask:
        masks = {state: _mask_of(described)(state) for state in table}
        listed = [row for row in listed if masks[row[0]][actions.index(row[1])]]
    rows = [
        {
            "state": states.written(state),
            "action": actions.written(action),
            "next_state": states.written(successor),
            "probability": float(probability),
            "reward": float(reward),
            "terminal": bool(terminal),
        }
        for state, action, probability, successor, reward, terminal in listed
    ]
    start = _start_of(described) if start is None else start
    document = {
        "kind": "sparse",
        "horizon": _time_limit(layers) if horizon is None and not continuing else horizon,
        "discount": discount,
        "continuing": continuing,
        "start": states.written(start) if states.holds(start) else np.asarray(start).tolist(),
        "rows": rows,
        "state_names": states.names,
        "action_names": actions.names,
    }
    spec = parse(TypeAdapter(Sparse), document)
    outline_of(spec)
    return spec


class _Ids:
    """An environment's states or actions. Any but 0, 1, … are named, as Python prints them."""

    def __init__(self, keys: Iterable[object], env: Any, space_name: str) -> None:
        ids: list[Any] = list(dict.fromkeys(map(_plain, keys)))
        self.names: list[str] | None = [str(each) for each in ids]
        if ids and all(isinstance(each, int) for each in ids):
            # Gymnasium's Discrete(n, start) holds the ids from `start` on.
            first = min(*ids, int(np.min(getattr(getattr(env, space_name, None), "start", 0))))
            ids = list(range(first, max(ids) + 1)) if first else ids
            self.names = [str(each) for each in ids] if first else None
        self._indices = {each: index if self.names else each for index, each in enumerate(ids)}

    def holds(self, key: object) -> bool:
        return isinstance(key, Hashable) and _plain(key) in self._indices

    def index(self, key: object) -> int:
        return self._indices[_plain(key)]

    def written(self, key: object) -> int | str:
        return self.names[self.index(key)] if self.names else self.index(key)


def _plain(key: object) -> Hashable:
    """NumPy's numbers print unlike Python's, though they are the same key."""
    if isinstance(key, np.ndarray | np.generic):
        key = key.tolist()
    return tuple(map(_plain, key)) if isinstance(key, tuple | list) else key


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and then the environment."""
    is_wrapper = getattr(env, "unwrapped", env) is not env
    return [env, *_layers(env.env)] if is_wrapper else [env]


def _only_watches(wrapper: Any) -> bool:
    authors = (getattr(type(wrapper), method).__qualname__ for method in ("step", "reset"))
    return all(author.split(".")[0] in _WATCHERS for author in authors)


def _from_the_table_inwards(layers: list[Any]) -> list[Any]:
    """The outermost layer with a `P`, and those inside it that have the same states."""
    # `dir`, because the older Gym's wrappers answer for any attribute of what they wrap.
    holder = next((place for place, layer in enumerate(layers) if "P" in dir(layer)), None)
    if holder is None:
        raise invalid(f"this environment has no transition table `P`; {_SAMPLE_IT}")
    for wrapper in layers[:holder]:
        if not _only_watches(wrapper):
            raise invalid(
                f"the wrapper {type(wrapper).__name__} may change states, actions or rewards, "
                f"which `P` does not show; {_SAMPLE_IT}, or pass `env.unwrapped` to leave it out"
            )
    described = [layers[holder]]
    for inner in layers[holder + 1 :]:
        if not _only_watches(described[-1]):
            break
        described.append(inner)
    if getattr(described[-1], "fickle_passenger", False):
        raise invalid(f"a fickle passenger is not in Taxi's `P`; {_SAMPLE_IT}")
    return described


def _time_limit(layers: list[Any]) -> int | None:
    """The shortest, since the first limit to be reached ends the episode."""
    limits = [getattr(layer, "_max_episode_steps", None) for layer in layers]
    registered = getattr(getattr(layers[0], "spec", None), "max_episode_steps", None)
    return min(filter(None, limits), default=registered)


def _mask_of(layers: list[Any]) -> Any:
    for layer in layers:
        if callable(mask := getattr(layer, "action_mask", None)):
            return mask
    detail = f"this environment has no method `action_mask(state)`; {_SAMPLE_IT}, with its masks"
    raise invalid(detail, "action_mask")


def _start_of(layers: list[Any]) -> Any:
    for layer in layers:
        # Environments written for the older Gym call it `isd`.
        for attribute in "initial_state_distrib", "isd":
            if hasattr(layer, attribute):
                return np.asarray(getattr(layer, attribute))
    seeds = range(_TRIAL_RESETS if hasattr(layers[0], "reset") else 0)
    starts = {_plain(layers[0].reset(seed=seed)[0]) for seed in seeds}
    if len(starts) != 1:
        raise invalid("this environment does not say where it starts; give `start`", "start")
    return starts.pop()
