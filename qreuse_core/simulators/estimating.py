"""The `logged` MDP of a simulator, checked by playing its optimal policy there."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from qreuse_core.analysis.wording import listed, number
from qreuse_core.mdps.building import build
from qreuse_core.mdps.model import Floats
from qreuse_core.mdps.solver import SolvedMdp, greedy_weights, policy_value, solve
from qreuse_core.progress import is_watched
from qreuse_core.simulators.adapter import Simulator
from qreuse_core.simulators.experience import Experience
from qreuse_core.simulators.spaces import in_order, names_of
from qreuse_core.specs.errors import invalid, parse
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.simulation import Estimation

_TRIAL_STEPS = 1_000
_FEWEST_EPISODES, _MOST_EPISODES = 30, 5_000
_DRAWN_MODELS = 20
_STANDARD_ERRORS = 4
_MOST_CELLS = 5e7
_NO_LIMIT = "The simulator showed no time limit, so episodes have {:,} steps; or give `horizon`."
_AVERAGED = "This MDP averages over what is hidden, so its results may not hold in the simulator."
_WAYS_ON = (
    "To judge a table in the simulator itself, use evaluate or assess; to get the MDP that "
    "averages over what is hidden without this check, set `average_hidden`"
)


def mdp_from_simulator(
    env: Any, steps: int = 1_000_000, seed: int = 0, horizon: int | None = None, **options: Any
) -> Logged:
    """Estimate the MDP of anything with Gymnasium's `reset` and `step`, in at most `steps` steps.

    Options are `actions`, `action_mask`, `discount`, `continuing` and `progress`. It is refused if
    its optimal policy earns otherwise in the simulator, unless `average_hidden` is set.
    """
    given = {"steps": steps, "seed": seed, "horizon": horizon} | options
    asked = parse(Estimation, given)
    simulator = Simulator(env, asked.actions, masked=asked.action_mask is not False)
    shown = is_watched() if asked.progress is None else asked.progress
    # A continuing task goes on past its horizon.
    cut_at = None if asked.continuing else asked.horizon or simulator.time_limit
    with simulator.seeded(asked.seed):
        _check_finite(simulator, min(asked.steps, _TRIAL_STEPS), cut_at)
        experience = Experience(simulator, asked.steps, cut_at, sys.maxsize, shown)
        if not asked.average_hidden:
            _check_by_playing(experience, asked.discount, asked.steps // 5)
    horizon, notes = asked.horizon or experience.time_limit, list(experience.notes())
    if not (horizon or asked.continuing or (asked.discount < 1 and asked.continuing is None)):
        horizon = experience.length
        notes += [_NO_LIMIT.format(horizon)] * experience.is_endless
    states = in_order(list(experience.explorer.numbers), simulator.ranges)
    if unmet := [str(each) for each in states if each not in experience.explorer.numbers]:
        notes.append(f"It never reached {len(unmet):,} of the states: {listed(unmet)}.")
    return experience.model(
        states,
        horizon=horizon,
        notes=[_AVERAGED] * asked.average_hidden + notes,
        state_names=names_of(states),
        action_names=names_of(simulator.actions),
        **asked.model_dump(include={"discount", "continuing"}),
    )


def _check_finite(simulator: Simulator, steps: int, horizon: int | None) -> None:
    """Coordinates such as x / width take a few fractional values. A speed takes no end of them."""
    states = simulator.wander(steps, horizon)
    parts = (x for each in states for x in (each if isinstance(each, tuple) else [each]))
    if len(fractions := {x for x in parts if isinstance(x, float)}) > max(steps / 2, 20):
        raise invalid(
            f"the observations are continuous, such as {min(fractions):.6g}, and a model needs "
            "finitely many states; wrap the environment so that it returns bins, or judge a table "
            "in it with evaluate or assess"
        )


def _check_by_playing(experience: Experience, discount: float, steps: int) -> None:
    simulator, states = experience.explorer.simulator, list(experience.explorer.numbers)
    if (horizon := experience.length) * len(states) * len(simulator.actions) > _MOST_CELLS:
        raise invalid(f"{len(states):,} states over {horizon:,} steps are too many. {_WAYS_ON}")
    model = experience.model(states, horizon=horizon, discount=discount)
    solved, places = solve(build(model)), {state: index for index, state in enumerate(states)}
    episodes: list[Floats] = []
    while len(episodes) < _FEWEST_EPISODES or (steps > 0 and len(episodes) < _MOST_EPISODES):
        outlooks = list(_outlooks(solved, simulator, places))
        episodes.append(np.pad(outlooks, (0, horizon - len(outlooks)), "edge"))
        steps -= len(outlooks)
    # V* of an estimate is too high, by as much as that of a model drawn around it is too high.
    drawn = (solve(build(model.model_copy(update={"seed": n}))) for n in range(_DRAWN_MODELS))
    policies = ((each, greedy_weights(each.q, solved.mdp.available)) for each in drawn)
    excess = [each.start_value - policy_value(solved.mdp, policy) for each, policy in policies]
    of_play = np.var(episodes, axis=0) * (
        1 / len(episodes) + 1 / experience.explorer.starts.total()
    )
    allowed = 2 * abs(np.mean(excess)) + _STANDARD_ERRORS * np.sqrt(np.var(excess) + of_play.max())
    found, promised = np.mean(episodes, axis=0), solved.start_value
    for time in np.flatnonzero(~np.isclose(found, promised, atol=allowed))[-1:]:
        raise invalid(
            f"the estimated MDP promises {number(promised)} for its best policy, but {time + 1:,} "
            f"steps of it in the simulator make that {number(found[time])}, so the simulator has "
            f"hidden state or needs more `steps`. {_WAYS_ON}"
        )


def _outlooks(solved: SolvedMdp, simulator: Simulator, places: dict[Any, int]) -> Iterator[float]:
    """After each step of the optimal policy: what it has earned, and what the model still promises.

    If the model is right, their mean is V* throughout. The last is the episode's return.
    """
    # A state that the model lacks is taken for its last one.
    state, earned, gamma = places.get(simulator.reset(), -1), 0.0, solved.mdp.outline.discount
    for time, q in enumerate(solved.q):
        observation, reward, *ends = simulator.step(
            max(simulator.allowed, key=q[state].__getitem__)
        )
        state, earned = places.get(observation, -1), earned + gamma**time * reward
        if any(ends) or time + 1 == len(solved.q):
            break
        yield earned + gamma ** (time + 1) * solved.v[time + 1, state]
    yield earned
