"""Lining a table that the user wrote up with the task, by what it says, or refusing it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qreuse_core.files.tables import Table, keys
from qreuse_core.mdps.model import AXES, TIE_TOLERANCE, Axis, Floats, Integers, Outline
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.labels import UNPLACED
from qreuse_core.transfer.maps import carry_over, check_maps


class Lineup(NamedTuple):
    table: Table
    q: Floats
    """Its values, [steps, rows, columns]. Without steps there is one layer."""
    indices: dict[Axis, Integers]
    """The row or column for each of the task's states or actions. Under a map, all in turn."""
    by_position: list[Axis]
    """The axes on which no label showed those."""
    outline: Outline
    """Of the table, once it is in that order."""


@once_for_each
def table_of(spec: TableSource) -> Table:
    return Table.of(dict(spec))


def line_up(spec: TableSource, reuse: Reuse, task: Outline) -> Lineup:
    table = table_of(spec := spec if reuse.action_map else _divided(spec, task))
    cells = None if table.states else _cells(table, spec, reuse, task)
    has_steps = table.q.ndim == 3 and cells is None
    q = table.q.reshape(len(table.q) if has_steps else 1, -1, table.width)
    if has_steps and len(q) == 1 < task.horizon:
        cause = "if it is one [S][A] table for all steps, remove its outermost list"
        raise invalid(f"the table has 1 step, and the task {task.horizon}; {cause}", "q")
    indices, by_position, notes = {}, list[Axis](), list[str]()
    for axis, count in zip(AXES, q.shape[1:], strict=True):
        if getattr(reuse, f"{axis}_map"):
            indices[axis] = np.arange(count)
        elif axis == "state" and cells is not None and not task.tiles:
            indices[axis] = cells
        else:
            places, is_assumed = _placed(spec, axis, q, task)
            indices[axis] = labels.inverse(places, task.count(axis))
            by_position += [axis] * is_assumed
            notes += _on_gaps(places, axis, task)
    if has_steps and len(q) < task.horizon:
        notes.append(f"The table covers the last {len(q)} of the task's {task.horizon} steps.")
    outline = Outline(
        len(q) if has_steps else task.horizon,
        states=len(indices["state"]),
        actions=len(indices["action"]),
        nonzeros=0,
        one_layer=not has_steps,
        costs=task.costs,
        notes=tuple(notes),
        state_names=tuple((reuse.state_map and spec.state_names) or ()),
        action_names=tuple((reuse.action_map and spec.action_names) or ()),
    )
    return Lineup(replace(table, has_steps=has_steps), q, indices, by_position, outline)


def laid_out(spec: TableSource, reuse: Reuse, task: Outline) -> tuple[Floats, Outline]:
    """The table as rewards, [layers, S, A], in the task's order wherever no map does that."""
    _, q, indices, by_position, outline = line_up(spec, reuse, task)
    for axis in by_position:
        _check_order(spec, axis, q.shape[1], task)
    q = np.pad(q, [(0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    q = q.take(indices["state"], axis=1).take(indices["action"], axis=2)
    if task.costs if spec.costs is None else spec.costs:
        q = 0.0 - q
    if np.isposinf(q).any():
        raise invalid(
            "an infinite value marks an action that is never taken, but here it would be the best: "
            "-inf belongs among rewards, and +inf among costs; say which the table holds with "
            "`costs` (`--costs` or `--no-costs`)",
            "costs",
        )
    return np.maximum(q, -LARGEST_NUMBER), outline


def on_task(spec: TableSource, reuse: Reuse, target: Outline) -> Floats:
    """As rewards on the task's cells, with one layer if it has no steps. NaN where unknown."""
    with under("source"):
        q, outline = laid_out(spec, reuse, target)
        if target.continuing and outline.has_steps:
            raise invalid("a continuing task has no steps; give one [S][A] table", "q")
    target = replace(target, one_layer=outline.one_layer)
    list(check_maps(reuse, outline, target))
    return carry_over(reuse, q, outline, target)


def assumed_order(reuse: Reuse, task: Outline) -> str | None:
    """What to say first of a table whose labels do not show the order of the task's names."""
    if not isinstance(spec := reuse.source, TableSource):
        return None
    by_position, parts = line_up(spec, reuse, task).by_position, []
    if "action" in by_position and task.action_names:
        parts.append(f"actions in the order {_some(task.action_names)}")
    if "state" in by_position and not spec.state_order and (task.tiles or task.state_names):
        names = _some(task.state_names[: task.own_states])
        parts.append("cells row by row" if task.tiles else f"states in the order {names}")
    return f"The table is read with its {' and its '.join(parts)}." if parts else None


def value_notes(spec: TableSource, reuse: Reuse, seen: Outline, ceilings: Floats) -> Iterator[str]:
    """On the cells that lie outside what a learner in units of its own can hold."""
    q, outline = laid_out(spec, reuse, seen)
    q, slack = q[-seen.layers :] + reuse.margin, TIE_TOLERANCE * seen.scale.span
    steps = len(q) if outline.has_steps else seen.layers
    highest, lowest = (seen.to_own(each)[-steps:] for each in (ceilings, 0 * ceilings))
    cells = f"of the table's {steps * np.count_nonzero(~np.isnan(q)) // len(q):,} known cells"
    advice = "If the table is discounted or in other units, set `rescale: true`."
    if above := _count_above(q, highest + slack):
        yield f"The ceiling cut {above:,} {cells}, and actions that were cut now tie. {advice}"
    if below := _count_above(np.where(q > -LARGEST_NUMBER / 2, -q, np.nan), slack - lowest):
        yield (
            f"{below:,} {cells} lie below the least that this MDP can pay, so any action that is "
            f"tried or unknown beats them. {advice}"
        )


def _count_above(q: Floats, limits: Floats) -> int:
    """A table of one layer counts at every step, without being copied for each."""
    if len(q) == len(limits):
        return int(np.count_nonzero(q > limits))
    return int(np.sort(limits.ravel()).searchsorted(q[~np.isnan(q)]).sum())


def _divided(spec: TableSource, task: Outline) -> TableSource:
    if (table := labels.divided(table_of(spec), task)) is table_of(spec):
        return spec
    names = {"state_names": table.states or None, "action_names": table.actions}
    return spec.model_copy(update={"q": table.q, "form": table.form, **names})


def _cells(table: Table, spec: TableSource, reuse: Reuse, task: Outline) -> Integers | None:
    """Where the array has an axis for each part of the state: the row of each state."""
    box, order = table.q.shape[:-1], -1 if spec.state_order == "transposed" else 1
    if reuse.state_map:
        is_beyond = any(isinstance(row, int) and row >= box[-1] for row in reuse.state_map)
        return np.arange(0) if box[2:] or (box[1:] and is_beyond) else None
    if task.tiles and box[::order] == (len(task.tiles), task.grid_width):
        return np.arange(0)
    if len(box) == 1 or (len(box) == 2 and box[0] > 1 and box[1] in (task.own_states, task.states)):
        return None
    names = task.state_names[: task.own_states]
    rows = [table.place(keys.coordinates(name)[::order]) for name in names]
    if rows and None not in rows:
        return np.array(rows + [UNPLACED] * task.absorbing)
    if box[2:] or (names and keys.coordinates(names[0])[1:] and box[1] != task.own_states):
        state = task.named("state", rows.index(None) if rows else 0)
        raise invalid(f"the table is {list(table.q.shape)}, so it has no q[{state}]", "q")
    return None


def _placed(spec: TableSource, axis: Axis, q: Floats, task: Outline) -> tuple[Integers, bool]:
    table, own, count = table_of(spec), task.own_count(axis), q.shape[AXES.index(axis) + 1]
    order = spec.state_order if axis == "state" else None
    is_counted = count >= own and not getattr(spec, f"{axis}_names")
    if names := getattr(spec, f"{axis}_names") or table.names(axis):
        # A dict has the keys that its learner met. On a grid, other ids mean another width.
        may_differ = table.form.layout not in (None, "wide")
        if axis == "state" and task.tiles:
            may_differ = count < own and set("".join(task.tiles)[count:]) <= set("GX#")
        # Ids from 1 that leave none out count from 1, even where a log has met fewer.
        first_id = spec.first_id or (1 if table.names(axis)[:1] == ["1"] and is_counted else None)
        with under(f"{axis}_names"):
            names = list(map(labels.swapped, names)) if order == "transposed" else names
            places, by_position = labels.place(names, axis, task, first_id, may_differ)
    elif count in (own, task.count(axis)) or (task.estimated and count > own):
        places, by_position = labels.inverse(np.arange(own), count), True
    else:
        raise invalid(_misfit(q, task), "q")
    if by_position and order:
        places = np.append(labels.states_in(order, task), [UNPLACED] * 2)[places]
    return places, by_position


def _check_order(spec: TableSource, axis: Axis, count: int, task: Outline) -> None:
    is_cut = axis == "state" and task.state_names and count > task.states
    if is_cut or (axis in task.unordered and not (axis == "state" and spec.state_order)):
        known = _some(task.names(axis)[: task.own_count(axis)])
        others = ", or give a `state_order`, or an array with an axis for each part of a tuple"
        raise invalid(
            f"the table does not name its {axis}s, and the order in which a log has met its own "
            f"({known}) is luck; list the table's as `{axis}_names`{others * (axis == 'state')}",
            f"{axis}_names",
        )


def _some(names: tuple[str, ...]) -> str:
    return ", ".join([*names[:8], "…"] if names[8:] else names)


def _on_gaps(places: Integers, axis: Axis, task: Outline) -> Iterator[str]:
    count, own = np.count_nonzero(places != UNPLACED), task.own_count(axis)
    if count < own:
        yield f"The table has {count:,} of the task's {own:,} {axis}s; the others start as unknown."
    if (spare := len(places) - count) and len(places) != task.count(axis):
        yield f"The task lacks {spare:,} of the table's {axis}s, which are passed over."


def _misfit(q: Floats, task: Outline) -> str:
    (steps, rows, columns), needed = q.shape, [task.own_states, task.actions]
    field = "state_map" if columns == task.actions else "action_map"
    cause = f"for other {field[:-4]}s, give `{field}`: the table's index (or null) for each"
    if [steps * rows, columns] == needed:
        cause = f"if it is rows × columns × actions, reshape it to {needed}"
    elif [columns, rows] == needed:
        cause = "it looks transposed; save it with a row for each state"
    elif [rows, columns - 1] == needed and (np.diff(q[0, :, 0]) == 1).all():
        cause = "its first column looks like an index; remove that"
    elif rows - 1 in (needed[0], task.states) and (np.diff(q[0, 0, -task.actions :]) == 1).all():
        cause = "its first row looks like a header; remove that"
    shape = list(q.shape if steps > 1 else q.shape[1:])
    return f"the table is {shape}, and the MDP needs [S, A] = {needed}: {cause}"
