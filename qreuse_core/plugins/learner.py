"""A learner in plain Python, as the engine sees it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qreuse_core.engine.learner import Task
from qreuse_core.jit import kernel
from qreuse_core.mdps.model import Flags, Floats, Integers
from qreuse_core.plugins.calling import call
from qreuse_core.specs.errors import PluginError
from qreuse_core.specs.plugins import PluginLearner

# Wide enough for probabilities computed in single precision.
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True)
class PluginTask:
    """All that a plugin's learner is told."""

    horizon: int
    states: int
    actions: int
    episodes: int
    reused: Floats | None
    """[H, S, A] in learner units, with NaN where unknown."""
    available: Flags
    """[S, A]: the actions that may be taken."""
    discount: float
    end: int | None
    """The state in which an episode stays once it has ended, if it can end."""


class _Adapter:
    def __init__(self, spec: PluginLearner, task: Task) -> None:
        self._kind, self._episode = spec.kind, 1
        self._policy = np.empty(task.shape)
        # The plugin may change its table in place, and the arm's other runs share ours.
        reused = None if task.reused is None else task.reused.copy()
        outline, self._available, random = task.outline, task.available, task.new_generator()
        end = outline.own_states if outline.absorbing else None
        told = PluginTask(
            *task.shape, task.episodes, reused, task.available.copy(), outline.discount, end
        )
        self._learner: Any = call(
            spec.kind, "before episode 1", lambda: spec.code(told, random, **spec.arguments())
        )

    def probabilities(self) -> Floats:
        when = f"in episode {self._episode}"
        given = call(self._kind, when, lambda: self._learner.policy())
        self._policy[...] = self._checked(given, when, "what policy() returned", self._policy.shape)
        rows = self._policy.reshape(-1, self._policy.shape[-1])
        if (row := _normalise(rows, self._available)) >= 0:
            step, state = divmod(row, self._policy.shape[1])
            raise PluginError(
                f"{self._kind} failed {when}: policy() has {_fault(rows[row])} "
                f"at step {step}, state {state}"
            )
        return rows

    def observe(self, states: Integers, actions: Integers, rewards: Floats) -> None:
        when = f"in episode {self._episode}"
        call(self._kind, when, lambda: self._learner.observe(states, actions, rewards))
        self._episode += 1

    def table(self) -> Floats | None:
        when, shape = "after its last episode", self._policy.shape
        given = call(self._kind, when, lambda: getattr(self._learner, "q", None))
        if given is None:
            return None
        q = self._checked(given, when, "`q`", shape, shape[1:])
        if not np.isfinite(q[..., self._available]).all():
            raise PluginError(f"{self._kind} failed {when}: `q` holds NaN or infinity")
        return np.where(self._available, np.broadcast_to(q, shape), -np.inf)

    def _checked(self, given: object, when: str, what: str, *shapes: tuple[int, ...]) -> Floats:
        try:
            array = np.asarray(given, dtype=np.float64)
            found = f"of shape {list(array.shape)}" if array.shape else f"a {type(given).__name__}"
            if array.shape in shapes:
                return array
        except (TypeError, ValueError):
            found = "no array of numbers"
        needed = f"an array of shape [H, S, A] = {list(shapes[0])}"
        raise PluginError(f"{self._kind} failed {when}: {what} is {found}; give {needed}")


@kernel
def _normalise(rows: Floats, available: Flags) -> int:
    """Make each row sum to 1 over the available actions, evenly if it gives them nothing.

    Returns the first row that is no distribution, or -1.
    """
    for row in range(len(rows)):
        allowed = available[row % len(available)]
        total, kept, count, negative = 0.0, 0.0, 0, False
        for action in range(rows.shape[1]):
            total += rows[row, action]
            kept += rows[row, action] * allowed[action]
            count += allowed[action]
            negative |= rows[row, action] < 0
        if negative or not abs(total - 1) <= _SUM_TOLERANCE:
            return row
        for action in range(rows.shape[1]):
            rows[row, action] = allowed[action] * (rows[row, action] / kept if kept else 1 / count)
    return -1


def _fault(probabilities: Floats) -> str:
    if np.isnan(probabilities).any():
        return "NaN"
    if probabilities.min() < 0:
        return f"the negative probability {probabilities.min():g}"
    return f"probabilities that sum to {probabilities.sum():g}, not 1,"


start = _Adapter
