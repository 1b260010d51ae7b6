"""An MDP from a list of transitions, such as a `sparse` spec's or an environment's."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from qreuse_core.mdps.assembly import Tables, scale_of
from qreuse_core.mdps.model import Flags, Floats, Integers, Outcomes, Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE


class Columns(NamedTuple):
    state: Integers
    action: Integers
    next_state: Integers
    probability: Floats
    reward: Floats
    terminal: Flags
    state_names: tuple[str, ...] = ()
    action_names: tuple[str, ...] = ()
    costs: bool = False
    """Whether `reward` holds costs."""

    @classmethod
    def of(cls, rows: Iterable[tuple[int, int, int, float, float, bool]]) -> Self:
        columns = np.array(list(rows), dtype=np.float64).T
        state, action, next_state = columns[:3].astype(np.int64)
        return cls(state, action, next_state, columns[3], columns[4], columns[5] > 0)


class Listing:
    """Transitions grouped by pair. Only `tables` costs more than the rows, whatever S and A are."""

    def __init__(self, columns: Columns) -> None:
        state, action, successor, probability, reward, terminal = columns[:6]
        self.costs, reward = columns.costs, 0.0 - reward if columns.costs else reward
        self.state_names, self.action_names = columns.state_names, columns.action_names
        listed_states = len(self.state_names) or int(max(state.max(), successor.max())) + 1
        self._mentioned = state, successor
        self.absorbing = bool((terminal & (probability > 0)).any())
        self.states = listed_states + self.absorbing
        self.actions = len(self.action_names) or int(action.max()) + 1

        self.pairs, first_rows, group = np.unique(
            state * self.actions + action, return_index=True, return_inverse=True
        )
        self.sums = np.bincount(group, probability).astype(np.float64)
        for wrong in np.flatnonzero(np.abs(self.sums - 1) > SUM_TOLERANCE)[:1]:
            row = int(first_rows[wrong])
            raise invalid(
                f"the probabilities of state {_shown(state[row], self.state_names)}, action "
                f"{_shown(action[row], self.action_names)} sum to {self.sums[wrong]:g}; "
                "make them sum to 1",
                "rows",
                row,
            )

        possible = np.flatnonzero(probability)
        order = possible[np.argsort(group[possible], kind="stable")]
        self.successors = np.where(terminal, listed_states, successor)[order]
        self.probabilities, self.outcome_rewards = probability[order], reward[order]
        self.lengths = np.bincount(group[order])
        self.begins = self.lengths.cumsum() - self.lengths
        self.rewards, self.averaged = self._expected(self.outcome_rewards)
        self.states_with_rows = np.unique(self.pairs // self.actions)

    def outline(self, horizon: int) -> Outline:
        looping = self.states - len(self.states_with_rows)
        return Outline(
            horizon,
            self.states,
            self.actions,
            nonzeros=len(self.successors) + looping * self.actions,
            costs=self.costs,
            absorbing=self.absorbing,
            scale=scale_of(self.rewards),
            outcomes=self._outcomes(),
            state_names=with_end(self.state_names) if self.absorbing else self.state_names,
            action_names=self.action_names,
            notes=tuple(self._adjustments(looping - self.absorbing)),
        )

    def tables(self) -> Tables:
        """A state with no rows keeps all its actions, each of which stays there and pays 0."""
        available = np.ones((self.states, self.actions), dtype=np.bool_)
        available[self.states_with_rows] = False
        looping, rewards = np.flatnonzero(available), np.zeros(available.shape)
        available.flat[self.pairs], rewards.flat[self.pairs] = True, self.rewards
        # An id that no row mentions is only a gap in the numbering, so no episode starts there.
        places = np.full(self.states - self.absorbing, bool(self.state_names))
        places[np.concatenate(self._mentioned)] = True
        return Tables(
            pairs=np.concatenate([self.pairs.repeat(self.lengths), looping]),
            successors=np.concatenate([self.successors, looping // self.actions]),
            probabilities=np.concatenate([self.probabilities, np.ones(len(looping))]),
            rewards=rewards,
            available=available,
            places=places,
            outcome_rewards=np.concatenate([self.outcome_rewards, np.zeros(len(looping))]),
        )

    def _outcomes(self) -> Outcomes | None:
        least, most = float(self.outcome_rewards.min()), float(self.outcome_rewards.max())
        return Outcomes(least, most, int(self.averaged.sum())) if self.averaged.any() else None

    def _expected(self, rewards: Floats) -> tuple[Floats, Flags]:
        """Each pair's expected reward, and whether it has more than one reward."""
        least = np.minimum.reduceat(rewards, self.begins)
        most = np.maximum.reduceat(rewards, self.begins)
        mean = np.add.reduceat(self.probabilities * rewards, self.begins) / self.sums
        # Rounding must not push a reward of 1 over 1, which would rescale the whole MDP.
        return mean.clip(least, most), least < most

    def _adjustments(self, bare_states: int) -> Iterable[str]:
        yield from note_on_sums(self.sums)
        if bare_states:
            # The states with rows are sorted, so the first without any is where they skip one.
            first = np.count_nonzero(self.states_with_rows == np.arange(len(self.states_with_rows)))
            yield (
                f"{bare_states} state(s) with no rows loop to themselves with reward 0; "
                f"the first is {_shown(int(first), self.state_names)}."
            )
        if self.absorbing:
            yield note_on_absorbing(self.states - 1)


def with_end(state_names: tuple[str, ...]) -> tuple[str, ...]:
    """Where states have names, the added one in which episodes end gets one too."""
    end = "(end)"
    while end in state_names:
        end = f"({end})"
    return (*state_names, end) if state_names else ()


def _shown(index: int, names: tuple[str, ...]) -> str:
    return repr(names[index]) if names else str(index)


def note_on_absorbing(state: int) -> str:
    return f"Terminal transitions lead to an added absorbing state, {state}."


def note_on_sums(sums: Floats) -> tuple[str, ...]:
    """Say so if probabilities were normalised by more than rounding."""
    if count := np.count_nonzero(np.abs(sums - 1) > 1e-12):
        return (f"Probabilities were normalised to sum to 1 for {count} state-action pair(s).",)
    return ()
