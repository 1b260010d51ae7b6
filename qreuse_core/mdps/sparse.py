"""MDPs written out as lists of transitions, whose states and actions may have names."""

import numpy as np

from qreuse_core.mdps.assembly import Tables
from qreuse_core.mdps.listing import Columns, Listing
from qreuse_core.mdps.model import Integers, Outline, no_such
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdp_parts import NO_FIRST_ID
from qreuse_core.specs.mdps import Sparse


def outline(spec: Sparse) -> Outline:
    return _listing(spec).outline(spec.steps)


def tables(spec: Sparse) -> Tables:
    return _listing(spec).tables()


@once_for_each
def _listing(spec: Sparse) -> Listing:
    (state, next_state), state_names = numbered(spec, "state", "next_state")
    (action,), action_names = numbered(spec, "action")
    ids = [state, next_state] * (not state_names) + [action] * (not action_names)
    least = min((column.min() for column in ids), default=None)
    if least and spec.first_id is None:
        raise invalid(NO_FIRST_ID, "first_id")
    if least == 0 and spec.first_id:
        raise invalid("the rows have an id of 0, so they do not count from 1", "first_id")
    for column in ids:
        column -= spec.first_id or 0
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
