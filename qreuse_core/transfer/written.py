"""Lining a table that the user wrote up with the task, by what it says, or refusing it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from qreuse_core.mdps.model import TIE_TOLERANCE, Axis, Floats, Integers, Outline
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.maps import carry_over, check_maps

_DIMENSIONS: dict[Axis, int] = {"state": -2, "action": -1}


def laid_out(spec: TableSource, reuse: Reuse, target: Outline) -> tuple[Floats, Outline]:
    """The table as rewards, [layers, S, A], in the task's order wherever no map does that."""
    q = _with_cells_as_states(as_array(spec), spec, reuse, target)
    if target.costs if spec.costs is None else spec.costs:
        q = 0.0 - q
    if (q >= LARGEST_NUMBER).any():
        raise invalid(
            "an infinite value marks an action that is never taken, but here it would be the best: "
            "-inf belongs among rewards, and +inf among costs; say which the table holds with "
            "`costs` (`--costs` or `--no-costs`)",
            "costs",
        )
    given, has_steps, notes = q, q.ndim == 3, []
    if has_steps and len(q) == 1 < target.horizon:
        raise invalid(
            f"the table has 1 step, and the task {target.horizon}; if it is one [S][A] table for "
            "all steps, remove its outermost list",
            "q",
        )
    for axis, dimension in _DIMENSIONS.items():
        names, count = getattr(spec, f"{axis}_names"), q.shape[dimension]
        if names and len(names) != count:
            raise invalid(f"give {count} names, one for each {axis} of `q`", f"{axis}_names")
        if not getattr(reuse, f"{axis}_map"):
            places = _places(spec, names, axis, given, target)
            q = _scattered(q, dimension, places, target.count(axis))
            notes += _partly_labelled(places, axis, target)
    outline = Outline(
        len(q) if has_steps else target.horizon,
        states=q.shape[-2],
        actions=q.shape[-1],
        nonzeros=0,
        one_layer=not has_steps,
        notes=tuple(notes),
        state_names=tuple((reuse.state_map and spec.state_names) or ()),
        action_names=tuple((reuse.action_map and spec.action_names) or ()),
    )
    if has_steps and len(q) < target.horizon:
        covered = f"The table covers the last {len(q)} of the task's {target.horizon} steps."
        outline = outline.noting(covered)
    return q.reshape(outline.shape), replace(outline, costs=target.costs)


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


@once_for_each
def as_array(source: TableSource) -> Floats:
    try:
        return np.array(source.q, dtype=np.float64)
    except ValueError:
        raise invalid("give the lists at each depth equal lengths", "q") from None


def _with_cells_as_states(q: Floats, spec: TableSource, reuse: Reuse, target: Outline) -> Floats:
    """Three axes are steps, states and actions, unless only rows, columns and actions fit."""
    if q.ndim == 2 or spec.state_names:
        return q
    if reuse.state_map:
        is_grid = any(isinstance(row, int) and row >= q.shape[1] for row in reuse.state_map)
        return q.reshape(-1, q.shape[2]) if is_grid else q
    if not target.tiles:
        return q
    grid = len(target.tiles), len(target.tiles[0])
    if q.shape[:2] == (grid[::-1] if spec.state_order == "transposed" else grid):
        return q.reshape(-1, q.shape[2])
    return q


def _places(
    spec: TableSource, names: Sequence[str] | None, axis: Axis, q: Floats, target: Outline
) -> Integers:
    """The task's index for each of the table's rows or columns."""
    is_ordered = axis == "state" and spec.state_order not in (None, "index")
    # If the task's actions have no names, the table's are matched by position.
    is_named = names and (axis == "state" or target.action_names or labels.only_count(names))
    if names and is_named and not (is_ordered and labels.only_count(names)):
        with under(f"{axis}_names"):
            return labels.places(labels.swapped(names) if is_ordered else names, axis, target)
    count, own = q.shape[_DIMENSIONS[axis]], target.own_count(axis)
    # A log need not have met the last states and actions of the real task.
    if count not in (own, target.count(axis)) and not (target.estimated and count > own):
        raise invalid(_misfit(q, target), "q")
    places = np.full(count, labels.UNPLACED)
    with under("state_order"):
        places[:own] = labels.states_in(spec.state_order, target) if is_ordered else np.arange(own)
    return places


def _scattered(q: Floats, dimension: int, places: Integers, count: int) -> Floats:
    rows, placed = np.moveaxis(q, dimension, 0), places != labels.UNPLACED
    whole = np.full((count, *rows.shape[1:]), np.nan)
    whole[places[placed]] = rows[placed]
    return np.moveaxis(whole, 0, dimension)


def _partly_labelled(places: Integers, axis: Axis, target: Outline) -> list[str]:
    count, own = np.count_nonzero(places != labels.UNPLACED), target.own_count(axis)
    note = f"The table has {count:,} of the task's {own:,} {axis}s; the others start as unknown."
    return [note] if count < own else []


def _misfit(q: Floats, target: Outline) -> str:
    needed = [target.own_states, target.actions]
    shapes = f"the table is {list(q.shape)}, and the MDP needs [S, A] = {needed}"
    if q.ndim == 2:
        return f"{shapes}: {_likely_cause(q, target)}"
    if q.shape[2] == target.actions and len(q) * q.shape[1] == target.own_states:
        return f"{shapes}: if it is rows × columns × actions, reshape it to {needed}"
    if q.shape[2] == target.actions and target.tiles:
        grid = len(target.tiles), len(target.tiles[0])
        other = labels.other_grid((len(q), q.shape[1]), grid)
        return f"{shapes}: read as rows, columns and actions, {other}"
    return f"{shapes} at each step: {_likely_cause(q[-1], target)}"


def _likely_cause(q: Floats, target: Outline) -> str:
    (rows, columns), states = q.shape, (target.own_states, target.states)
    if columns in states and rows == target.actions:
        return "it looks transposed; save it with a row for each state"
    if rows in states and columns == target.actions + 1 and (np.diff(q[:, 0]) == 1).all():
        return "its first column looks like an index; remove that column"
    if rows - 1 in states and (np.diff(q[0, -target.actions :]) == 1).all():
        return "its first row looks like a header; remove that row, and any index column"
    if columns == target.actions:
        side = math.isqrt(rows)
        size = f"{side} × {side} cells" if target.tiles and side**2 == rows else "another size"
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
