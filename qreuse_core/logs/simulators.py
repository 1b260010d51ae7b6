"""The `logged` MDP of a simulator."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csgraph, csr_array

from qreuse_core.logs.counting import as_rows, count_transitions, start_of
from qreuse_core.logs.environment import UserEnvironment
from qreuse_core.logs.exploring import Explorer, History
from qreuse_core.logs.hidden_state import hidden_dependence, limit_in_disguise
from qreuse_core.logs.numbering import Numbering, name_of, numbered
from qreuse_core.progress import is_watched, progress_bar
from qreuse_core.specs.base import Count, Flag, Seed
from qreuse_core.specs.errors import invalid, parse, under
from qreuse_core.specs.logs import Logged

_USUAL_HORIZON = 100
_STEPS_TO_FIND_A_LIMIT = 6_000


def mdp_from_simulator(
    env: Any,
    steps: int = 1_000_000,
    seed: int = 0,
    horizon: int | None = None,
    *,
    actions: int | Sequence[Any] | None = None,
    action_mask: bool = True,
    average_hidden: bool = False,
    discount: float = 1.0,
    continuing: bool | None = None,
    progress: bool | None = None,
) -> Logged:
    """Estimate the MDP of anything with Gymnasium's `reset` and `step`, in at most `steps` steps.

    `horizon` defaults to the simulator's time limit. `actions` is their number or their list, for
    a simulator that has no `action_space`. The result's `notes` say what the estimate lacks. One
    whose outcomes depend on more than the observation is refused, unless `average_hidden` is set.
    """
    steps, seed = _checked("steps", Count, steps), _checked("seed", Seed, seed)
    average_hidden = _checked("average_hidden", Flag, average_hidden)
    environment = UserEnvironment(env, actions, masked=action_mask)
    horizon = _checked("horizon", Count | None, horizon) or environment.time_limit
    # A continuing task goes on past its horizon.
    cut_at = None if continuing else horizon
    shown = is_watched() if progress is None else progress
    with _seeding_globals(seed), progress_bar(steps, shown=shown, unit="steps") as bar:
        explorer = Explorer(environment, seed, cut_at)
        explorer.learn_starts(steps)
        spared = 0 if horizon else min(_STEPS_TO_FIND_A_LIMIT, steps // 10)
        saw_enough = explorer.explore(steps - spared, bar.update)
        if not horizon:
            explorer.outlast(steps)
    environment.check_finite(steps)

    exploration = _Exploration(explorer, environment)
    horizon = horizon or exploration.time_limit
    if not (horizon or continuing or (discount < 1 and continuing is None)):
        horizon = exploration.choose_horizon()
    notes = [
        *exploration.hidden_state(average_hidden),
        *exploration.notes,
        *exploration.coverage(saw_enough),
    ]
    objective = {"horizon": horizon, "discount": discount, "continuing": continuing}
    return parse(TypeAdapter(Logged), exploration.fields() | objective | {"notes": notes})


class _Exploration:
    """What an exploration found."""

    def __init__(self, explorer: Explorer, environment: UserEnvironment) -> None:
        self._explorer, self._actions = explorer, environment.actions
        self._observations = list(explorer.numbers)
        self._numbering: Numbering = numbered(self._observations, environment.sizes)
        self.notes: list[str] = []
        self.time_limit = explorer.truncated_at
        self._history = self._with_true_endings(explorer.history())

    def fields(self) -> dict[str, Any]:
        # The explorer counts states from 1.
        indices = np.array([-1, *self._numbering.indices])
        state, action, next_state, terminal, _, reward = self._history
        rows = count_transitions(indices[state], action, reward, indices[next_state], terminal)
        starts = indices[list(self._explorer.starts.elements())]
        names = [name_of(each) for each in self._action_labels()]
        are_indices = names == [str(index) for index in range(len(names))]
        return {
            "kind": "logged",
            "rows": as_rows(rows),
            "start": start_of(starts, self._numbering.states),
            "states": self._numbering.states,
            "actions": len(names),
            "state_names": self._numbering.names,
            "action_names": None if are_indices else names,
        }

    def hidden_state(self, is_accepted: bool) -> list[str]:
        if not (found := hidden_dependence(self._history)):
            return []
        state, action = self._observations[found.state - 1], self._action_labels()[found.action]
        cause = (
            f"simulator has hidden state: the outcome of action {name_of(action)} in state "
            f"{name_of(state)} depends on {found.clue}, and not only on the observation"
        )
        if not is_accepted:
            raise invalid(
                f"the {cause}, so no MDP over its observations is your task; add what is hidden "
                "to the observation, or set `average_hidden` to study an MDP that averages over it"
            )
        doubt = "This MDP averages over what is hidden, so its results may not hold there."
        return [f"The {cause}. {doubt}"]

    def coverage(self, saw_enough: bool) -> Iterator[str]:
        history, available = self._history, self._explorer.available
        tries = np.zeros((len(self._observations) + 1, len(self._actions)), dtype=np.int64)
        np.add.at(tries, (history.state, history.action), 1)
        allowed = np.array(list(available.values()))
        tries = tries[list(available)][allowed]
        found = f"The simulator was run for {self._explorer.steps:,} steps"
        if untried := np.count_nonzero(tries == 0):
            yield (
                f"{found}, which ran out with {untried:,} of the {len(tries):,} state-action pairs "
                "that it found still untried. More states may lie beyond those; raise `steps`."
            )
        else:
            ending = "which was enough" if saw_enough else "all that `steps` allows"
            yield (
                f"{found}, {ending}. Each of the {len(tries):,} state-action pairs that it found "
                f"was tried at least {tries.min():,} time(s)."
            )
        if unreached := sorted(set(range(self._numbering.states)) - set(self._numbering.indices)):
            names = self._numbering.names
            listed = ", ".join(names[each] if names else str(each) for each in unreached[:5])
            yield (
                f"It never reached {len(unreached):,} of the {self._numbering.states:,} states: "
                f"{listed}{', …' if unreached[5:] else '.'}"
            )
        if not allowed.all():
            yield "The actions that its `action_mask` forbids were not tried, and are unavailable."

    def choose_horizon(self) -> int:
        """The longest episode if there is one, or else ample time to get anywhere."""
        going = self._history.where(~self._history.terminal)
        states, starts = len(self._observations) + 1, list(self._explorer.starts)
        moves = csr_array(
            (np.ones(len(going.state)), (going.state, going.next_state)), (states,) * 2
        )
        components = csgraph.connected_components(moves, connection="strong")[0]
        if components == states and not moves.diagonal().any():
            present, horizon = np.isin(np.arange(states), starts), 0
            while present.any():
                present, horizon = present @ moves > 0, horizon + 1
            return horizon
        distances = csgraph.dijkstra(moves, indices=starts, unweighted=True, min_only=True)
        horizon = max(_USUAL_HORIZON, 2 * int(distances[np.isfinite(distances)].max()))
        self.notes.append(
            f"The simulator showed no time limit, so episodes were given {horizon:,} steps. "
            "If yours are cut at another length, give `horizon`."
        )
        return horizon

    def _action_labels(self) -> list[Any]:
        return [tuple(a.tolist()) if isinstance(a, np.ndarray) else a for a in self._actions]

    def _with_true_endings(self, history: History) -> History:
        if not self.time_limit and (limit := limit_in_disguise(history)):
            self.time_limit, earlier = limit, history.step < limit - 1
            history = history.where(earlier | ~np.isin(history.pair, history.pair[earlier]))
            self.notes.append(
                f"The simulator ends every episode after {limit:,} steps, which was taken for a "
                "time limit."
            )
        # Nothing follows a state that is met only as the time runs out.
        out_of_time = ~history.terminal & ~np.isin(history.next_state, [*self._explorer.available])
        if count := len(np.unique(history.next_state[out_of_time])):
            self.notes.append(
                f"{count:,} state(s) were met only as the time ran out, so reaching one ends the "
                "episode. With a longer horizon, that would be wrong."
            )
        return history._replace(terminal=history.terminal | out_of_time)


def _checked(name: str, kind: Any, value: object) -> Any:
    with under(name):
        return parse(TypeAdapter(kind), value)


@contextmanager
def _seeding_globals(seed: int) -> Iterator[None]:
    """Home-made simulators draw from the global generators. The caller's draws are left alone."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
