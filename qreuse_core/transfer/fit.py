"""Whether a table that the user wrote fits the task, in shape and in size of values."""

from collections.abc import Iterator

import numpy as np

from qreuse_core.mdps.model import TIE_TOLERANCE, Axis, Floats, Outline
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.reuse import Reuse
from qreuse_core.transfer.maps import UNMAPPED, mapping, share_names

_AXES: tuple[Axis, ...] = "state", "action"


def shape_notes(reuse: Reuse, q: Floats, target: Outline) -> Iterator[str]:
    """Refuses an [S][A] table that misfits. An [H][S][A] one is cropped, with a note."""
    states, actions = target.states - target.absorbing, target.actions
    fits = {"state": q.shape[-2] in (states, target.states), "action": q.shape[-1] == actions}
    misfit = not all(fits[axis] or getattr(reuse, f"{axis}_map") for axis in _AXES)
    if q.ndim == 2 and misfit:
        shapes = f"the table is {list(q.shape)}, and the MDP needs [S, A] = {[states, actions]}"
        raise invalid(f"{shapes}: {_likely_cause(q, target)}", "source", "q")
    if q.ndim == 3 and (misfit or len(q) != target.horizon):
        needed = [target.horizon, states, actions]
        yield (
            f"The table is {list(q.shape)}, and the MDP is [H, S, A] = {needed}. It is read as "
            f"{len(q)} step(s), matched from the end; cells that it lacks are unknown, and those "
            f"that the MDP lacks are dropped. {_likely_cause_by_step(q, target, misfit)}".strip()
        )


def name_notes(reuse: Reuse, source: Outline, target: Outline) -> Iterator[str]:
    for axis in _AXES:
        if getattr(reuse, f"{axis}_map") is None and share_names(axis, source, target):
            indices = mapping(reuse, axis, source, target)
            missing = np.flatnonzero(
                indices[: len(indices) - (axis == "state" and target.absorbing)] == UNMAPPED
            )
            if missing.size:
                yield (
                    f"The source's {axis}s are matched by name. It lacks {missing.size} of the "
                    f"MDP's, such as {target.names(axis)[missing[0]]!r}, which are unknown."
                )


def value_notes(reuse: Reuse, q: Floats, target: Outline, ceilings: Floats) -> Iterator[str]:
    """Counts the written cells that lie outside what a learner's table can hold."""
    if reuse.rescale:
        return
    steps = target.horizon if q.ndim == 2 else min(len(q), target.horizon)
    slack, shift = TIE_TOLERANCE * target.scale.span, reuse.margin
    highest = target.to_own(ceilings)[-steps:] - shift + slack
    lowest = target.to_own(0 * ceilings)[-steps:] - shift - slack
    cells = steps * q.shape[-2] * q.shape[-1]
    advice = "If the table is discounted or in other units, set `rescale: true`."
    if above := _count_above(q, highest):
        yield (
            f"The ceiling cut {above:,} of the table's {cells:,} cells, whose values reach "
            f"{np.nanmax(q):g}, and actions that were cut now tie. {advice}"
        )
    if below := _count_above(-q, -lowest):
        yield (
            f"{below:,} of the table's {cells:,} cells, down to {np.nanmin(q):g}, lie below the "
            "least that this MDP can pay, so any action that is tried or unknown beats them. "
            f"{advice}"
        )


def _count_above(q: Floats, bounds: Floats) -> int:
    if q.ndim == 3:
        return int(np.count_nonzero(q[-len(bounds) :] > bounds))
    # Sorting once is cheaper than comparing the table with the bound of each step.
    values = np.sort(q[~np.isnan(q)])
    return int((len(values) - values.searchsorted(bounds.ravel(), side="right")).sum())


def _likely_cause(q: Floats, target: Outline) -> str:
    (rows, columns), states = q.shape, (target.states - target.absorbing, target.states)
    if columns in states and rows == target.actions:
        return "it looks transposed; save it with a row for each state"
    if rows in states and columns == target.actions + 1 and (np.diff(q[:, 0]) == 1).all():
        return "its first column looks like an index; remove that column"
    if rows - 1 in states and (np.diff(q[0, -target.actions :]) == 1).all():
        return "its first row looks like a header; remove that row, and any index column"
    if columns == target.actions:
        return (
            "it seems to come from an MDP with other states, such as a grid of another size; "
            "give a state_map, with the table's row (or null) for each state of the MDP"
        )
    if rows in states:
        return (
            "it seems to come from an MDP with other actions; "
            "give an action_map, with the table's column (or null) for each action of the MDP"
        )
    return (
        "it seems to come from another MDP; check the file, or give a state_map and an action_map"
    )


def _likely_cause_by_step(q: Floats, target: Outline, misfit: bool) -> str:
    states = target.states - target.absorbing, target.states
    if len(q) == 1 and not misfit:
        return "If it is one [S][A] table for all steps, remove its outermost list."
    if misfit and len(q) * q.shape[1] in states and q.shape[2] == target.actions:
        flat = [len(q) * q.shape[1], q.shape[2]]
        return f"If it is rows × columns × actions, reshape it to {flat}."
    return f"At each step, {_likely_cause(q[-1], target)}." if misfit else ""
