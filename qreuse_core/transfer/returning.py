"""Putting a learned table back into the form in which the user gave theirs."""

import numpy as np

from qreuse_core.files.tables.writing import LearnedTable
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer.written import as_array, laid_out, on_task


def as_given(learned: Floats, task: Outline, reuse: Reuse | None) -> LearnedTable:
    """`learned` is a kept table. An axis that the user's table lacks parts of stays the task's."""
    q = learned[..., : task.own_states, :]
    ours = LearnedTable(q, task.state_names[: task.own_states], task.action_names, task.costs)
    if not (reuse and isinstance(source := reuse.source, TableSource)):
        return ours
    given = as_array(source)
    is_by_cell = given.ndim == 3 and not laid_out(source, reuse, task)[1].has_steps
    table = given.reshape(-1, given.shape[2]) if is_by_cell else given
    rows, columns = table.shape[-2:]
    # Lining up a table of the cells' own numbers shows where each one went.
    numbers = np.arange(given.size, dtype=np.float64).reshape(given.shape) % (rows * columns)
    numbered = source.model_copy(update={"q": numbers, "costs": False})
    went = on_task(numbered, reuse, task)[-1, : task.own_states]
    row, column = np.fmax.reduce(went // columns, axis=1), np.fmax.reduce(went % columns, axis=0)
    if source.costs not in (None, task.costs):
        ours = ours._replace(q=0.0 - q, costs=not task.costs)
    if _has_a_place_for_each(column):
        ours = ours._replace(
            q=_spread(ours.q, column, columns, -1), actions=source.action_names or ()
        )
    if not _has_a_place_for_each(row):
        by_coordinates = source.state_names and task.tiles and not task.state_names
        cells = np.ndindex(len(task.tiles), task.grid_width or 0)
        return ours._replace(states=list(map(str, cells))) if by_coordinates else ours
    spread = _spread(ours.q, row, rows, -2)
    if spread.shape == table.shape:
        # Rows that the task lacks, as a log may, keep the user's values.
        others = np.setdiff1d(np.arange(rows), row)
        spread[..., others, :] = table[..., others, :]
    grid = given.shape[:2] if is_by_cell and spread.ndim == 2 else ()
    return ours._replace(q=spread, states=source.state_names or (), grid=grid)


def _has_a_place_for_each(places: Floats) -> bool:
    return not np.isnan(places).any() and len(np.unique(places)) == len(places)


def _spread(q: Floats, places: Floats, count: int, axis: int) -> Floats:
    parts = np.moveaxis(q, axis, 0)
    whole = np.full((count, *parts.shape[1:]), np.nan)
    whole[places.astype(int)] = parts
    return np.moveaxis(whole, 0, axis)
