"""MDPs written out as lists of transitions, whose states and actions may have names."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qreuse_core.mdps.assembly import Tables
from qreuse_core.mdps.listing import Columns, Listing
from qreuse_core.mdps.model import Integers, Outline, no_such
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import Sparse


def outline(spec: Sparse) -> Outline:
    return _listing(spec).outline(spec.steps)


def tables(spec: Sparse) -> Tables:
    return _listing(spec).tables()


def outline_of_columns(
    columns: Mapping[str, NDArray[Any]], names: Mapping[str, list[str]], horizon: int
) -> Outline:
    """The outline of a file's rows, without the cost of making a spec of them."""
    fields: dict[str, Any] = {**columns, **{field: tuple(names[field]) for field in names}}
    return Listing(Columns(**fields)).outline(horizon)


def _listing(spec: Sparse) -> Listing:
    (state, next_state), state_names = numbered(spec, "state", "next_state")
    (action,), action_names = numbered(spec, "action")
    probability = np.array([row.probability for row in spec.rows], dtype=np.float64)
    costs = any(row.cost is not None for row in spec.rows)
    reward = np.array([row.cost or row.reward for row in spec.rows], dtype=np.float64)
    terminal = np.array([row.terminal for row in spec.rows])
    columns = state, action, next_state, probability, reward, terminal
    return Listing(Columns(*columns, state_names, action_names, costs))


def numbered(spec: Sparse | Logged, *fields: str) -> tuple[Integers, tuple[str, ...]]:
    """The indices in each of these fields, which share their names, and those names."""
    axis, cells = fields[0], [getattr(row, field) for row in spec.rows for field in fields]
    listed, distinct = getattr(spec, f"{axis}_names"), dict.fromkeys(cells)
    names = tuple(listed or (cell for cell in distinct if isinstance(cell, str)))
    if names:
        indices: dict[int | str, int] = {name: index for index, name in enumerate(names)}
        if listed:
            indices |= {index: index for index in range(len(names))}
        for stray in (cell for cell in distinct if cell not in indices):
            # Where names and indices are mixed, the first cell shows which was meant.
            odd = stray if listed or isinstance(cells[0], str) else names[0]
            row, field = divmod(cells.index(odd), len(fields))
            mixed = f"give every {axis} a name or every one an index, or list `{axis}_names`"
            detail = no_such(axis, stray, len(names), names) if listed else mixed
            raise invalid(detail, "rows", row, fields[field])
        cells = [indices[cell] for cell in cells]
    return np.array(cells, dtype=np.int64).reshape(-1, len(fields)).T, names
