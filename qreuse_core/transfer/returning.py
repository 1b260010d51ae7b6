"""Putting a learned table back into the form in which the user gave theirs."""

from dataclasses import replace

import numpy as np

from qreuse_core.files.tables import Table, keys
from qreuse_core.mdps.model import AXES, Axis, Floats, Integers, Outline
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import Form, TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.maps import UNMAPPED, mapping
from qreuse_core.transfer.written import line_up


def as_given(
    learned: Floats, task: Outline, reuse: Reuse | None, *, policy: bool, array: bool
) -> Table:
    """`learned` has NaN for an unavailable action. An `array` will have no place for labels."""
    q, names = (
        learned[..., : task.own_states, :],
        (task.state_names[: task.own_states], task.action_names),
    )
    ours = Table.of_task(q, *names, costs=task.costs, estimated=task.estimated)
    if not (reuse and isinstance(source := reuse.source, TableSource)):
        return ours.greedy() if policy else ours
    table, given, indices, _, outline = line_up(source, reuse, task)
    costs, array = (
        task.costs if source.costs is None else source.costs,
        array and not table.form.pickled,
    )
    box, table = table.q.shape[:-1], replace(table, q=given, costs=costs)
    for axis in AXES:
        if is_mapped := bool(getattr(reuse, f"{axis}_map")):
            indices[axis] = mapping(reuse, axis, outline, task)
        own = indices[axis][: task.own_count(axis)]
        table, indices[axis] = _with_room(table, axis, own, task, source, is_mapped, array)

    # Steps are matched from the end, and a table without steps is that of the first.
    steps = q.shape[0] if q.ndim == 3 and table.has_steps else 1
    values = np.pad(table.q, [(max(0, steps - len(table.q)), 0), (0, 0), (0, 0)], mode="edge")
    is_met = ~np.isnan(q).all(axis=-1).reshape(-1, len(indices["state"]))[0]
    cells = (
        slice(-steps if q.ndim == 3 else 0, None),
        *np.ix_(indices["state"][is_met], indices["action"]),
    )
    new, is_lacking = (
        each.reshape(-1, *q.shape[-2:])[:steps, is_met]
        for each in ((ours.greedy() if policy else ours).q, np.isnan(q))
    )
    if policy:
        values[:, indices["state"][is_met]] = np.nan
        values[cells] = np.where(new, -1 if costs else 1, np.nan)
    else:
        old, is_sparse = values[cells], table.form.layout in ("nested", "pairs", "long")
        stays = is_lacking & np.where(np.isnan(old), is_sparse, task.estimated)
        values[cells] = np.where(stays, old, new if costs == task.costs else 0.0 - new)
    values = values if table.has_steps else values[0]
    is_by_cell = not table.has_steps and len(values) == np.prod(box)
    table = replace(table, q=values.reshape(*box, -1) if is_by_cell else values)
    table = replace(table, form=Form()) if array else table
    return table.greedy() if policy else table


def _with_room(
    table: Table,
    axis: Axis,
    at: Integers,
    task: Outline,
    source: TableSource,
    is_mapped: bool,
    array: bool,
) -> tuple[Table, Integers]:
    """With a row or column for each of the task's."""
    given, lacking, dimension = table.names(axis), at == UNMAPPED, AXES.index(axis) + 1
    by_number = not given or (labels.by_name(given[:1], axis, task) == UNMAPPED).all()
    first = source.first_id or 0
    names = list(labels.names_of(axis, task) if task.names(axis) or not by_number else ())[
        : len(at)
    ]
    if axis == "state" and source.state_order == "transposed":
        names = list(map(labels.swapped, names))
    ids = (
        labels.states_in(source.state_order, task).argsort()
        if axis == "state"
        else np.arange(len(at))
    )
    added = (
        (ids + first).tolist()
        if (given and keys.coordinates(given[0]) and by_number) or not names
        else names
    )
    if (
        table.form.literal
        and added is names
        and given[0] != keys.evaluated(getattr(table.form, f"{axis}s")[0])
    ):
        added = list(map(keys.evaluated, names))
    is_unreadable = (
        array
        and given
        and not keys.only_count(given)
        and (len(given) != len(at) or given[0].isdecimal())
    )
    if (
        is_unreadable
        or len(set(at[~lacking])) < np.count_nonzero(~lacking)
        or (lacking.any() and (is_mapped or array or not given))
    ):
        empty = np.full_like(table.q.take(np.zeros_like(at), dimension), np.nan)
        spell = repr if table.form.literal else str
        return replace(table, q=empty).reformed(
            **{f"{axis}s": given and list(map(spell, added))}
        ), np.arange(len(at))
    at = np.where(lacking, table.q.shape[dimension] + lacking.cumsum() - 1, at)
    return table.extended(axis, [added[n] for n in np.flatnonzero(lacking)]), at
