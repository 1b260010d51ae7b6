"""Putting a learned table back into the form in which the user gave theirs."""

from dataclasses import replace
from typing import Any

import numpy as np

from qreuse_core.files.tables import Table, keys
from qreuse_core.mdps.model import AXES, Flags, Floats, Outline
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import Form, TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.maps import UNMAPPED, mapping
from qreuse_core.transfer.written import line_up


def as_given(q: Floats, task: Outline, reuse: Reuse | None, policy: bool, array: bool) -> Table:
    """`q` has NaN for an unavailable action. An `array` will have no place for labels."""
    q = q[..., : task.own_states, :]
    source = reuse.source if reuse and isinstance(reuse.source, TableSource) else None
    if reuse and source and q.ndim == 3 and not line_up(source, reuse, task).table.has_steps:
        # At any one step, a learner knows few states, and a slow way ties with a quick one.
        q = q.mean(axis=0)
    # An action that a log never showed may yet be tried, so its value must be finite.
    worst = -task.sign * (2 * np.nanmax(np.abs(q)) + 1 if task.estimated else np.inf)
    names = task.state_names[: task.own_states], task.action_names
    table = ours = Table.of_task(q, names, task.costs, worst)
    if reuse and source:
        if policy:
            # So that neither a tie nor a column that the task lacks changes the choice.
            ours = replace(ours, q=np.where(ours.greedy().q, task.sign * np.inf, 0))
        table = _into(source, reuse, ours.q, np.isnan(q[0] if q.ndim == 3 else q), task, array)
    return table.greedy() if policy else table


def _into(
    source: TableSource, reuse: Reuse, q: Floats, lacks: Flags, task: Outline, array: bool
) -> Table:
    given, values, indices, by_position, outline = line_up(source, reuse, task)
    costs = task.costs if source.costs is None else source.costs
    table, array = replace(given, q=values, costs=costs), array and not given.form.pickled
    is_met = ~lacks.all(axis=1)
    for axis in AXES:
        wanted: Any = is_met if axis == "state" else np.full(task.actions, True)
        is_mapped, own = bool(getattr(reuse, f"{axis}_map")), given.names(axis)
        at = (mapping(reuse, axis, outline, task) if is_mapped else indices[axis])[: len(wanted)]
        new = at == UNMAPPED
        is_labelled = array and source.form and own and not keys.only_count(own)
        is_unreadable = is_labelled and (len(own) != len(at) or own[0].isdecimal())
        is_shared = len(set(at[~new])) < np.count_nonzero(~new)
        # Where its own rows or columns cannot hold the task's, the task's take their place.
        alone = bool(is_unreadable or is_shared or (new.any() and (is_mapped or array or not own)))
        new = np.full(len(at), True) if alone else new & wanted
        order = source.state_order if axis == "state" and not alone else None
        by_id = axis in by_position or not labels.names_of(axis, task)
        added = labels.keys_of(axis, task, order, (source.first_id or 0) if by_id else None)
        at[new] = np.arange(new.sum()) + (0 if alone else values.shape[AXES.index(axis) + 1])
        table = table.extended(axis, [added[n] for n in np.flatnonzero(new)], alone=alone)
        indices[axis] = at[wanted]

    # Steps are matched from the end.
    steps = len(q) if q.ndim == 3 else 1
    values = np.pad(table.q, [(max(0, steps - len(table.q)), 0), (0, 0), (0, 0)], mode="edge")
    cells: Any = slice(-steps * (q.ndim == 3), None), *np.ix_(indices["state"], indices["action"])
    q = q[..., is_met, :]
    is_sparse = table.form.layout in ("nested", "pairs", "long")
    stays = lacks[is_met] & np.where(np.isnan(values[cells]), is_sparse, task.estimated)
    values[cells] = np.where(stays, values[cells], q if costs == task.costs else 0.0 - q)
    values = values if table.has_steps else values[0]
    if given.q.ndim > values.ndim and given.q.size == values.size:
        values = values.reshape(given.q.shape)
    return replace(table, q=values, form=Form() if array else table.form)
