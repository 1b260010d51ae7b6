"""From an exploration's steps to a `logged` MDP, with time limits told apart from endings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qreuse_core.mdps.counting import as_rows, count_transitions, start_of
from qreuse_core.mdps.model import Flags, Integers
from qreuse_core.progress import progress_bar
from qreuse_core.simulators.adapter import Simulator
from qreuse_core.simulators.exploring import Explorer
from qreuse_core.specs.errors import parse
from qreuse_core.specs.logs import Logged

_USUAL_HORIZON = 100
# The chance below which it is no accident that all the longest episodes ended at the same step.
_COINCIDENCE = np.log(1e-6)


class Experience:
    """What exploring a simulator for at most `steps` showed. Episodes are cut at `horizon`."""

    def __init__(
        self, simulator: Simulator, steps: int, horizon: int | None, most_states: int, shown: bool
    ) -> None:
        explorer = self.explorer = Explorer(simulator, horizon, most_states)
        with progress_bar(steps, shown=shown, unit="steps") as bar:
            explorer.explore(steps, bar.update)
        state, action, successor, *flags, time = np.reshape(explorer.history, (-1, 6)).T
        terminated, truncated = np.array(flags, dtype=np.bool_)
        pair, last = state * len(simulator.actions) + action, time == time.max()
        self.time_limit, longest = simulator.time_limit, int(time.max()) + 1
        if _is_a_limit(pair, last, terminated, truncated):
            self.time_limit = longest
        # A truncation before the limit, such as for leaving the board, ends the episode.
        at_limit = time + 1 == self.time_limit
        terminal = terminated | (truncated & ~at_limit)
        out_of_time = ~terminal & ~explorer.available[successor].any(axis=1)
        self._last_states = len(np.unique(successor[out_of_time]))
        # The limit may pass for an ending, so earlier steps speak for a pair wherever they can.
        kept = ~at_limit | ~np.isin(pair, pair[~at_limit])
        columns = state, action, np.array(explorer.rewards), successor, terminal | out_of_time
        self._columns = [column[kept] for column in columns]

        known = [horizon, self.time_limit, longest if terminal[last].all() else None]
        self.is_endless = not any(known)
        soonest = np.full(len(explorer.numbers) + 1, longest)
        np.minimum.at(soonest, state, time)
        ample = max(_USUAL_HORIZON, 2 * int(soonest[state].max()))
        self.length = min(filter(None, known[:2]), default=known[2] or ample)
        """Of an episode at most. If nothing ends them, ample time to get anywhere."""

    def model(self, states: list[Any], **fields: Any) -> Logged:
        """`states` gives their order, and may hold some that were never met."""
        places = {state: index for index, state in enumerate(states)}
        indices = np.array([-1, *map(places.__getitem__, self.explorer.numbers)])
        state, action, reward, successor, terminal = self._columns
        rows = count_transitions(indices[state], action, reward, indices[successor], terminal)
        start = start_of(indices[list(self.explorer.starts.elements())], len(states))
        sizes = {"states": len(states), "actions": len(self.explorer.simulator.actions)}
        document = {"kind": "logged", "rows": as_rows(rows), "start": start, **sizes, **fields}
        return parse(Logged, document)

    def notes(self) -> Iterator[str]:
        if self._last_states:
            yield (
                f"{self._last_states:,} state(s) were met only as the time ran out, so reaching "
                "one ends the episode. With a longer horizon, that would be wrong."
            )
        available = self.explorer.available
        tries = np.array(self.explorer.tries)[available.ravel()]
        ran = f"The simulator was explored for {tries.sum():,} steps"
        if untried := np.count_nonzero(tries == 0):
            yield (
                f"{ran}, which ran out with {untried:,} of the {len(tries):,} state-action pairs "
                "that it found still untried. More states may lie beyond those; raise `steps`."
            )
        else:
            ending = "which was enough" if self.explorer.saw_enough else "all that `steps` allows"
            yield (
                f"{ran}, {ending}. Each of the {len(tries):,} state-action pairs that it found "
                f"was tried at least {tries.min():,} time(s)."
            )
        if (available.any(axis=1) != available.all(axis=1)).any():
            yield "The actions that its `action_mask` forbids were not tried, and are unavailable."


def _is_a_limit(pair: Integers, last: Flags, terminated: Flags, truncated: Flags) -> bool:
    """Whether the time, and not what was done, ended the longest episodes."""
    ended = terminated | truncated
    tries = np.bincount(pair, ~last)[pair[last]]
    chances = (np.bincount(pair, ~last & ended)[pair[last]] + 0.5) / (tries + 0.5)
    is_said = np.array_equal(truncated, last)
    return bool(is_said or (ended[last].all() and np.log(chances).sum() < _COINCIDENCE))
