"""Lining a table that the user wrote up with the task, by what it says, or refusing it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qreuse_core.files.tables import Table, keys, table_of
from qreuse_core.mdps.model import AXES, TIE_TOLERANCE, Axis, Floats, Integers, Outline
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.labels import UNPLACED
from qreuse_core.transfer.maps import carry_over, check_maps

_table_of = once_for_each(table_of)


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


def line_up(spec: TableSource, reuse: Reuse, task: Outline) -> Lineup:
    table = _with_all_actions(_table_of(spec), task)
    cells = _cells(table.q, spec, reuse, task) if not table.states else None
    has_steps = table.q.ndim == 3 and cells is None
    q = table.q.reshape(len(table.q) if has_steps else 1, -1, table.width)
    if has_steps and len(q) == 1 < task.horizon:
        cause = "if it is one [S][A] table for all steps, remove its outermost list"
        raise invalid(f"the table has 1 step, and the task {task.horizon}; {cause}", "q")
    indices, by_position, notes = {}, list[Axis](), []
    for axis, count in zip(AXES, q.shape[1:], strict=True):
        if getattr(reuse, f"{axis}_map"):
            indices[axis] = np.arange(count)
        elif axis == "state" and cells is not None and not task.tiles:
            indices[axis] = cells
        else:
            places, is_assumed = _placed(spec, table, axis, q, task)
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
        _check_order(spec, axis, q, task)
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


def _with_all_actions(table: Table, task: Outline) -> Table:
    """A CSV's first columns seemed to be labels, but the task has actions such as `s` or `x`."""
    headings = table.form.headings if table.form.layout == "wide" else []
    actions = [*headings, *table.actions]
    if not headings or len(actions) != task.actions or headings[0] in ("", "state"):
        return table
    values = [keys.coordinates(state) for state in table.states]
    places = set(labels.by_name(actions, "action", task).tolist()) - {UNPLACED}
    if set(map(len, values)) != {len(headings)} or len(places) != len(task.action_names):
        return table
    table = replace(table, q=np.hstack([values, table.q]))
    return table.reformed(states=[], actions=actions, headings=[])


def _cells(q: Floats, spec: TableSource, reuse: Reuse, task: Outline) -> Integers | None:
    """Where the array has an axis for each part of the state: the row of each state."""
    box, order = q.shape[:-1], -1 if spec.state_order == "transposed" else 1
    if reuse.state_map:
        is_beyond = any(isinstance(row, int) and row >= box[-1] for row in reuse.state_map)
        return np.arange(math.prod(box)) if box[2:] or (box[1:] and is_beyond) else None
    is_grid = bool(task.tiles) and box[::order] == (len(task.tiles), task.grid_width)
    if len(box) == 1 or (
        len(box) == 2 and box[1] in (task.own_states, task.states) and len(q) > 1 and not is_grid
    ):
        return None
    states = [
        keys.coordinates(name)[::order]
        for name in labels.names_of("state", task)[: task.own_states]
    ]
    if (is_grid or not task.tiles) and states and set(map(len, states)) == {len(box)}:
        for state in np.flatnonzero((np.abs(np.add(states, 0.5)) > box).any(axis=1))[:1]:
            raise invalid(
                f"the table is {list(q.shape)}, and lacks the state {task.named('state', state)}",
                "q",
            )
        rows = np.ravel_multi_index(tuple(np.transpose(states)), box, mode="wrap")
        return np.append(rows, [UNPLACED] * task.absorbing).astype(np.int64)
    if box[2:]:
        raise invalid(
            f"the table is {list(q.shape)}, but states are no tuples of {len(box)} integers",
            "q",
        )
    return None


def _placed(spec: TableSource, table: Table, axis: Axis, q: Floats, task: Outline) -> labels.Placed:
    names, own = getattr(spec, f"{axis}_names") or table.names(axis), task.own_count(axis)
    count, order = q.shape[AXES.index(axis) + 1], spec.state_order if axis == "state" else None
    if names:
        with under(f"{axis}_names"):
            names = list(map(labels.swapped, names)) if order == "transposed" else names
            places, by_position = labels.place(names, axis, task, spec.first_id)
    else:
        places, by_position = np.where(np.arange(count) < own, np.arange(count), UNPLACED), True
    # A dict has no entry for what its learner never tried, but other tables count all there is.
    may_lack = axis == "action" and table.form.layout in ("nested", "pairs", "long")
    is_complete = by_position and 0 in places and places.max() < count
    is_too_long = not names and count > task.count(axis) and not task.estimated
    if is_too_long or (
        is_complete and count < own and not (may_lack or _are_never_left(count, axis, task, names))
    ):
        raise invalid(_misfit(q if len(q) > 1 else q[0], task), "q")
    if by_position and order:
        places = np.append(labels.states_in(order, task), [UNPLACED] * 2)[places]
    return labels.Placed(places, by_position)


def _are_never_left(first: int, axis: Axis, task: Outline, names: object) -> bool:
    """Whether the cells from this one on are all such as a learner's dict has no entry for."""
    return bool(names and axis == "state" and task.tiles) and set(
        "".join(task.tiles)[first:]
    ) <= set("GX#")


def _check_order(spec: TableSource, axis: Axis, q: Floats, task: Outline) -> None:
    if axis == "state" and task.estimated and task.state_names and q.shape[1] > task.states:
        raise invalid(
            f"the table has {q.shape[1]:,} rows, for {task.own_states:,} named states; give "
            "`state_names`, or for states that are tuples, an array with an axis for each part",
            "state_names",
        )
    if axis in task.unordered and not (axis == "state" and spec.state_order):
        raise invalid(
            f"the order of a log's {axis}s is luck; give `{axis}_names` in "
            f"the table's order (the log has {', '.join(task.names(axis)[:10])})"
            + ", or a `state_order`"
            * (axis == "state"),
            f"{axis}_names",
        )


def _on_gaps(places: Integers, axis: Axis, task: Outline) -> Iterator[str]:
    count, own = np.count_nonzero(places != UNPLACED), task.own_count(axis)
    if count < own:
        yield f"The table has {count:,} of the task's {own:,} {axis}s; the others start as unknown."
    if (spare := len(places) - count) and len(places) != task.count(axis):
        yield f"The task lacks {spare:,} of the table's {axis}s, which are passed over."


def _misfit(q: Floats, task: Outline) -> str:
    needed = [task.own_states, task.actions]
    shapes = f"the table is {list(q.shape)}, and the MDP needs [S, A] = {needed}"
    if q.ndim == 2:
        return f"{shapes}: {_likely_cause(q, task)}"
    if q.shape[2] == task.actions and len(q) * q.shape[1] == task.own_states:
        return f"{shapes}: if it is rows × columns × actions, reshape it to {needed}"
    if q.shape[2] == task.actions and task.tiles:
        return (
            f"{shapes}: the task's grid is {len(task.tiles)} × {task.grid_width}; for another "
            "grid, give a `state_map`, and for its columns first, `state_order: transposed`"
        )
    return f"{shapes} at each step: {_likely_cause(q[-1], task)}"


def _likely_cause(q: Floats, task: Outline) -> str:
    (rows, columns), states = q.shape, (task.own_states, task.states)
    if columns in states and rows == task.actions:
        return "it looks transposed; save it with a row for each state"
    if rows in states and columns == task.actions + 1 and (np.diff(q[:, 0]) == 1).all():
        return "its first column looks like an index; remove that column"
    if rows - 1 in states and (np.diff(q[0, -task.actions :]) == 1).all():
        return "its first row looks like a header; remove that row, and any index column"
    if columns == task.actions:
        side = math.isqrt(rows)
        size = f"{side} × {side} cells" if task.tiles and side**2 == rows else "another size"
        return (
            f"it seems to come from an MDP with other states, such as a grid of {size}; "
            "choose that MDP, or give a `state_map`, with the table's row (or null) for each state"
        )
    if rows in states:
        return (
            "it seems to come from an MDP with other actions; "
            "give an `action_map`, with the table's column (or null) for each action of the MDP"
        )
    return (
        "it seems to come from another MDP; check the file, or give a state_map and an action_map"
    )
