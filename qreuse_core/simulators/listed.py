"""The spec of any environment that lists its transitions as Gymnasium's toy-text ones do."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qreuse_core.mdps.building import outline_of
from qreuse_core.simulators import adapter
from qreuse_core.simulators.spaces import names_of, plain, ranges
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
    described = _from_the_table_inwards(adapter.layers(env))
    table = {state: dict(_items(actions)) for state, actions in _items(described[0].P)}
    successors = (each[1] for row in table.values() for pair in row.values() for each in pair)
    states, state_names = _ids([*table, *successors], described[0], "observation_space")
    actions, action_names = _ids(chain(*table.values()), described[0], "action_space")
    masks = {state: _mask_of(described)(state) for state in table if action_mask}
    rows = [
        {
            "state": states[plain(state)],
            "action": actions[plain(action)],
            "next_state": states[plain(successor)],
            "probability": float(probability),
            "reward": float(reward),
            "terminal": bool(terminal),
        }
        for state, row in table.items()
        for action, outcomes in row.items()
        if not masks or masks[state][actions[plain(action)]]
        for probability, successor, reward, terminal in outcomes
    ]
    start = _start_of(described) if start is None else start
    if isinstance(start, Hashable) and plain(start) in states:
        start = state_names[states[plain(start)]] if state_names else start
    document = {
        "kind": "sparse",
        "horizon": adapter.time_limit(env) if horizon is None and not continuing else horizon,
        "discount": discount,
        "continuing": continuing,
        "start": np.asarray(start).tolist(),
        "rows": rows,
        "state_names": state_names,
        "action_names": action_names,
    }
    spec = parse(Sparse, document)
    outline_of(spec)
    return spec


def _ids(keys: Iterable[object], env: Any, space: str) -> tuple[dict[Any, int], list[str] | None]:
    """The index of each state or action. Any but 0, 1, … are named, as Python prints them."""
    ids: list[Any] = list(dict.fromkeys(map(plain, keys)))
    if ids and all(isinstance(each, int) for each in ids):
        first = min(*ids, *(axis.start for axis in ranges(getattr(env, space, None)) or [range(0)]))
        ids = list(range(first, max(ids) + 1))
    return {each: index for index, each in enumerate(ids)}, names_of(ids)


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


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
    starts = {plain(layers[0].reset(seed=seed)[0]) for seed in seeds}
    if len(starts) != 1:
        raise invalid("this environment does not say where it starts; give `start`", "start")
    return starts.pop()
