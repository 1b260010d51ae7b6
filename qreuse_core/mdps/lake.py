"""FrozenLake, with its transitions in the order in which Gymnasium lists them.

Gymnasium builds a lake cell by cell in Python, which is too slow for checking a sweep of them.
"""

from collections.abc import Sequence

import numpy as np

from qreuse_core.mdps import grids, notes
from qreuse_core.mdps.assembly import Tables, scale_of
from qreuse_core.mdps.listing import Columns, Listing
from qreuse_core.mdps.model import Integers, Outline
from qreuse_core.specs.mdp_parts import Start

# In the order of Gymnasium's `reward_schedule`.
_GOAL, _HOLE, _ICE = range(3)
_OUR_TILES = str.maketrans("FH", ".X")


class Lake:
    def __init__(
        self,
        desc: Sequence[str],
        *,
        is_slippery: bool = True,
        success_rate: float = 1 / 3,
        reward_schedule: Sequence[float] = (1, 0, 0),
    ) -> None:
        grid = grids.tile_array(desc)
        self._tiles = tuple(row.translate(_OUR_TILES) for row in desc)
        self._starts = (grid == b"S").ravel()
        self._kinds = np.select([grid == b"G", grid == b"H"], [_GOAL, _HOLE], _ICE).ravel()
        self._neighbours = grids.neighbours(*grid.shape)
        self._rewards = np.array(reward_schedule, dtype=np.float64)
        slip = (1 - success_rate) / 2
        self._turns = [-1, 0, 1] if is_slippery else [0]
        self._chances = np.array([slip, success_rate, slip] if is_slippery else [1.0])

    def outline(self, horizon: int, start: Start | None) -> Outline:
        """Cells of one kind among the same neighbours pay alike, so one stands for them all."""
        surroundings = np.column_stack([self._kinds, self._kinds[self._neighbours]])
        _, cells, counts = np.unique(
            surroundings @ 3 ** np.arange(5), return_index=True, return_counts=True
        )
        sample, copies = Listing(self._columns(cells)), counts[cells.argsort()].repeat(4)
        states = len(self._kinds) + sample.absorbing
        # If only goals pay, a note about the grid explains best why nothing can be earned.
        causes = () if self._rewards[1:].any() else grids.goal_notes(self._tiles, start, horizon)
        rewards = np.append(sample.rewards, [0] * sample.absorbing)
        return Outline(
            horizon,
            states,
            actions=4,
            nonzeros=int(copies @ sample.lengths) + 4 * sample.absorbing,
            absorbing=sample.absorbing,
            scale=scale_of(sample.rewards),
            outcomes=sample.outcomes(copies),
            most_successors=4,
            tiles=self._tiles,
            action_names=grids.MOVES,
            notes=(
                *[notes.on_absorbing(states - 1)] * sample.absorbing,
                *(causes or notes.on_rewards(rewards, "Check `reward_schedule`.")),
            ),
        )

    def tables(self) -> Tables:
        listing = Listing(self._columns(np.arange(len(self._kinds))))
        return listing.tables()._replace(start=self._starts / self._starts.sum())

    def _columns(self, cells: Integers) -> Columns:
        """The transitions from these cells."""
        ends = self._kinds != _ICE
        # In a hole or a goal, each action has one outcome: the agent stays there, and is paid 0.
        listed = np.ones((len(cells), 4, len(self._turns)), dtype=np.bool_)
        listed[ends[cells], :, 1:] = False
        row, action, turn = listed.nonzero()
        state, moves = cells[row], (np.arange(4).reshape(-1, 1) + self._turns) % 4
        arrival = np.where(ends[state], state, self._neighbours[cells][:, moves][listed])
        return Columns(
            state,
            action,
            arrival,
            probability=np.where(ends[state], 1.0, self._chances[turn]),
            reward=np.where(ends[state], 0.0, self._rewards[self._kinds[arrival]]),
            terminal=ends[arrival],
        )
