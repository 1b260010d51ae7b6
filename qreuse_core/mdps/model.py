"""An MDP as sparse arrays.

Notation, here and in every kernel: S states, A actions, H steps an episode, K episodes, T = KH.
Tables are flat, and indexed by

    row  = layer × S + state
    cell = row × A + action
    pair = state × A + action

where a table has a layer for each step, or one for them all. Rewards are in the MDP's *own units*,
and costs are negated into rewards until they leave the core. Most learners work in *learner units*,
where every reward lies in [0, 1]; `Outline` converts.
"""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qreuse_core.jit import inline, unsigned
from qreuse_core.mdps.objective import Objective
from qreuse_core.specs.errors import invalid

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.uint32]
Flags = NDArray[np.bool_]
Axis = Literal["state", "action"]
AXES: tuple[Axis, ...] = "state", "action"

DIRECTIONS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
"""The change in row and in column."""
SCANNED = 4
TICKS = 2**53
"""Uniform numbers are whole ones below this, which a processor compares sooner than floats."""
# Values that differ by less than this share of a reward are equal. Otherwise rounding would decide.
TIE_TOLERANCE = 1e-9
# Relative to the terms of a sum, what may be only rounding, in them or in the sum.
ROUNDING = 4e-15
# A reward that is more than this many times the least one is a penalty, and no yardstick for ties.
_WIDEST_ORDINARY_RANGE = 1e4


class Scale(NamedTuple):
    """An own reward is `low` + `span` × the learner's."""

    low: float = 0.0
    span: float = 1.0


class Outcomes(NamedTuple):
    """The rewards of single outcomes, where they differ from the expected ones."""

    least: float
    most: float
    averaged_pairs: int
    """The pairs whose outcomes differ in reward."""
    vary: bool = False
    """Whether they depend on the step."""


@dataclass(frozen=True)
class Outline:
    """What is known of an MDP without building it: enough to check and to price an experiment."""

    horizon: int
    states: int
    actions: int
    nonzeros: int
    """The non-zero transitions that are stored."""
    discount: float = 1.0
    continuing: bool = False
    """Whether the task goes on from one episode into the next."""
    one_layer: bool = False
    """Whether a table has one layer for all steps even if episodes end, as that of Q-learning."""
    costs: bool = False
    """Whether users write and read costs, which are the negatives of the rewards in here."""
    transitions_vary: bool = False
    rewards_vary: bool = False
    absorbing: bool = False
    """Whether the last state was added, for terminal transitions to lead to."""
    scattered: bool = False
    """Whether a state's successors lie anywhere among the states, not near it."""
    scale: Scale = field(default_factory=Scale)
    notes: tuple[str, ...] = ()
    outcomes: Outcomes | None = None
    """Given where drawing the rewards may change the scale or the size."""
    only_expected_rewards: bool = False
    """Whether the rewards of single outcomes are unknown, so that none can be drawn."""
    most_successors: int | None = None
    """The most states that all the actions of one state reach, where the family knows it."""
    state_names: tuple[str, ...] = ()
    """One for each state, an added absorbing one included; or none."""
    action_names: tuple[str, ...] = ()
    tiles: tuple[str, ...] = ()
    """Where states are places: rows of `.` free, `#` wall, `S` start, `G` goal and `X` trap."""
    estimated: bool = False
    """Whether it comes from a log, which may lack states and actions that the real task has."""
    unordered: tuple[Axis, ...] = ()
    """The axes whose names are in no order that anyone chose."""

    @property
    def has_steps(self) -> bool:
        """Whether a table has a layer for each step."""
        return not (self.continuing or self.one_layer)

    @cached_property
    def objective(self) -> Objective:
        """What a table's values add up. Without steps, it cannot know that time runs out."""
        return Objective(self.horizon, self.discount, continuing=not self.has_steps)

    @cached_property
    def layers(self) -> int:
        return self.objective.layers

    @property
    def sign(self) -> int:
        """What turns a value into one that users read, and back."""
        return -1 if self.costs else 1

    @property
    def own_states(self) -> int:
        """Without the added one in which episodes end."""
        return self.states - self.absorbing

    def to_own(self, q: Floats) -> Floats:
        """A table [layers, S, A] in learner units, as rewards in the MDP's own."""
        return self.scale.low * self.objective.steps_left + self.scale.span * q

    def to_learner(self, q: Floats) -> Floats:
        return (q - self.scale.low * self.objective.steps_left) / self.scale.span

    def for_users(self, q: Floats) -> Floats:
        """A table of rewards in their sign. One for all steps is [S, A], without the end state."""
        return self.sign * (q if self.has_steps else q[0, : self.own_states]) + 0.0

    @property
    def shape_for_users(self) -> tuple[int, ...]:
        return self.shape if self.has_steps else (self.own_states, self.actions)

    @property
    def grid_width(self) -> int | None:
        return len(self.tiles[0]) if self.tiles else None

    @property
    def directions(self) -> tuple[tuple[int, int], ...]:
        """On a grid, each action's change in row and in column."""
        return tuple(DIRECTIONS[name] for name in self.action_names)

    def count(self, axis: Axis) -> int:
        return self.states if axis == "state" else self.actions

    def own_count(self, axis: Axis) -> int:
        return self.own_states if axis == "state" else self.actions

    def names(self, axis: Axis) -> tuple[str, ...]:
        return self.state_names if axis == "state" else self.action_names

    def named(self, axis: Axis, index: int) -> str:
        """For a message."""
        return repr(self.names(axis)[index]) if self.names(axis) else str(index)

    def label(self, axis: Axis, index: int) -> int | str:
        """For an answer: the name, if there is one."""
        return self.names(axis)[index] if self.names(axis) else index

    def index(self, axis: Axis, given: int | str) -> int:
        """The index of a state or action that is given by name or by index."""
        index = self._indices[axis].get(given) if isinstance(given, str) else given
        if index is None or index >= self.count(axis):
            raise invalid(no_such(axis, given, self.count(axis), self.names(axis)))
        return index

    @cached_property
    def _indices(self) -> dict[Axis, dict[str, int]]:
        return {axis: {name: n for n, name in enumerate(self.names(axis))} for axis in AXES}

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """Of a table."""
        return self.layers, self.states, self.actions

    @property
    def cells(self) -> int:
        return self.layers * self.states * self.actions

    @property
    def backups(self) -> int:
        """The terms that one pass over all the layers adds up."""
        return self.nonzeros * (1 if self.transitions_vary else self.layers)

    @property
    def steps_alike(self) -> bool:
        return not (self.transitions_vary or self.rewards_vary)


def no_such(axis: str, given: int | str, count: int, names: tuple[str, ...]) -> str:
    """What to say of a state or action that the MDP lacks."""
    advice = f"give one from 0 to {count - 1}"
    if isinstance(given, str) and names:
        # Comparing with a million names would take minutes.
        close = get_close_matches(given, names[:1000], n=1)
        advice = (
            f"did you mean {close[0]!r}?" if close else f"{advice}, or a name like {names[0]!r}"
        )
    return f"the MDP has no {axis} {given!r}; {advice}"


class Dynamics(NamedTuple):
    """The arrays that kernels read. What is equal at every step is stored once, with stride 0."""

    horizon: int
    states: int
    actions: int
    discount: float
    transition_stride: int
    reward_stride: int
    offsets: Indices
    """The entries of a pair at a step begin at `offsets[step × transition_stride + pair]`.
    An unavailable action has none."""
    successors: Indices
    probabilities: Floats
    cumulative: Integers
    """The running sums of each pair's probabilities, in ticks; then room for a scan."""
    rewards: Floats
    """At `step × reward_stride + pair`."""
    outcome_rewards: Floats
    """By entry. Empty unless rewards are drawn and depend on the outcome."""


@dataclass(frozen=True)
class Mdp:
    outline: Outline
    dynamics: Dynamics
    start: Floats
    available: Flags
    """[S, A]: the actions that may be taken. Every state has one."""

    @property
    def rewards(self) -> Floats:
        return self.dynamics.rewards

    def under(self, discount: float, *, continuing: bool) -> Self:
        """The same task with another objective."""
        outline = replace(self.outline, discount=discount, continuing=continuing)
        return replace(self, outline=outline, dynamics=self.dynamics._replace(discount=discount))

    @cached_property
    def reward_unit(self) -> float:
        """The size of an ordinary reward, or of what sets rewards apart if that is smaller.

        Neither a penalty such as -1e9 nor a large amount that every step pays inflates it.
        """
        paid = self.rewards[self.rewards != 0]
        middle = np.partition(paid, len(paid) // 2)[len(paid) // 2] if len(paid) else 0
        apart = np.abs(paid - middle)
        least = np.min(apart, where=apart > ROUNDING * abs(middle), initial=np.inf)
        least = np.min(np.abs(paid), initial=least)
        return min(self.outline.scale.span, _WIDEST_ORDINARY_RANGE * float(least))

    @property
    def tie_tolerance(self) -> float:
        """In own units."""
        return TIE_TOLERANCE * self.reward_unit

    def best_return(self, discount: float) -> float:
        """A bound on every value. A reward that comes with an ending cannot be earned for ever."""
        dynamics, outline = self.dynamics, self.outline
        steps = 1 / (1 - discount) if discount < 1 else outline.horizon
        best = max(0.0, float(self.rewards.max())) * steps
        if best and outline.absorbing and outline.steps_alike:
            pairs = np.arange(len(self.rewards)).repeat(np.diff(dynamics.offsets))
            ends = dynamics.probabilities * (dynamics.successors == outline.own_states)
            chances, pays = np.bincount(pairs, ends, len(self.rewards)), self.rewards > 0
            if chances[pays].all():
                return min(best, float((self.rewards[pays] / chances[pays]).max()))
        return best


def in_ticks(sums: Floats) -> Integers:
    """Running sums of probabilities, with room for a scan to read past the last."""
    return np.append(np.ceil(sums * TICKS).astype(np.int64), [TICKS] * SCANNED)


@inline
def entries(dynamics: Dynamics, step: int, pair: int) -> tuple[int, int]:
    """The range of a pair's entries in `successors` and `probabilities`."""
    offsets, index = dynamics.offsets, step * dynamics.transition_stride + pair
    return unsigned(offsets[unsigned(index)]), unsigned(offsets[unsigned(index + 1)])
