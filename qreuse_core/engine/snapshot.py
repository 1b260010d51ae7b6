"""Putting a run's arrays back as they were. On a small MDP that is far quicker than making them."""

import numpy as np


class Snapshot:
    """Of all the arrays in a nest of tuples."""

    def __init__(self, state: object) -> None:
        arrays = {id(leaf): leaf for leaf in _leaves(state) if isinstance(leaf, np.ndarray)}
        self._saved = [(array, array.copy()) for array in arrays.values() if array.size]

    def restore(self) -> None:
        for array, saved in self._saved:
            array[...] = saved


def holds_only_numbers(state: object) -> bool:
    """Whether a snapshot would be whole. A random generator, say, has a state of its own."""
    return all(isinstance(leaf, np.ndarray | int | float | None) for leaf in _leaves(state))


def _leaves(state: object) -> list[object]:
    if isinstance(state, tuple | list):
        return [leaf for part in state for leaf in _leaves(part)]
    return [state]
