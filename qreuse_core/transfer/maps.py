"""Which of the source's states and actions stands for each of the target's."""

from collections.abc import Iterator

import numpy as np

from qreuse_core.mdps.model import AXES, Axis, Floats, Integers, Outline
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.reuse import Reuse

UNMAPPED = -1


def carry_over(reuse: Reuse, q: Floats, source: Outline, target: Outline) -> Floats:
    """A copy of a source's table on the target's cells. Steps are matched from the end."""
    steps = np.arange(target.layers) + source.layers - target.layers
    states, actions = (mapping(reuse, axis, source, target) for axis in AXES)
    table: Floats = q[np.ix_(steps.clip(min=0), states, actions)]
    table[(steps < 0) & source.has_steps] = np.nan
    table[:, states == UNMAPPED] = np.nan
    table[:, :, actions == UNMAPPED] = np.nan
    return table


def check_maps(reuse: Reuse, source: Outline, target: Outline) -> Iterator[str]:
    """Refuses a table that cannot be carried over, and yields notes on one that can."""
    if not target.has_steps and source.layers > 1:
        raise invalid(
            f"this table has {source.layers} steps, and the learner keeps one table for all; give "
            "a table [S][A], a source that `q_learning` trained, or the Q* of an MDP that has a "
            "`discount` and is `continuing`",
            "source",
        )
    widths = source.grid_width, target.grid_width
    if reuse.state_map is None and None not in widths and widths[0] != widths[1]:
        raise invalid(
            f"the source grid is {widths[0]} wide and the target {widths[1]}, so equal indices "
            "are different places; give a state_map",
            "state_map",
        )
    for axis in AXES:
        is_given = getattr(reuse, f"{axis}_map")
        if not (is_given or _share_names(axis, source, target)):
            continue
        indices = mapping(reuse, axis, source, target)[: target.own_count(axis)]
        if (missing := np.flatnonzero(indices == UNMAPPED)).size and not is_given:
            yield (
                f"The source's {axis}s are matched by name. It lacks {missing.size} of the "
                f"MDP's, such as {target.names(axis)[missing[0]]!r}, which are unknown."
            )


def check_alike(first: Outline, other: Outline, what: str, first_is: str = "the first") -> None:
    """Where there is no map, an index must mean the same in both."""
    if other.shape != first.shape:
        shapes = f"[H, S, A] = {list(other.shape)}, and {first_is} {list(first.shape)}"
        raise invalid(f"this {what} has {shapes}; give them one shape")
    widths = other.grid_width, first.grid_width
    if all(widths) and widths[0] != widths[1]:
        raise invalid(
            f"this grid is {widths[0]} wide, and {first_is} {widths[1]}; give them one shape"
        )
    if other.objective[1:] != first.objective[1:] and what == "task":
        raise invalid(f"this task has another `discount` or `continuing` than {first_is}")
    for axis in AXES:
        ours, theirs = _own_names(axis, first), _own_names(axis, other)
        if ours != theirs and sorted(ours) == sorted(theirs):
            detail = f"this {what} has the {axis}s of {first_is} in another order"
            raise invalid(f"{detail}; give both the same `{axis}_names`")


def mapping(reuse: Reuse, axis: Axis, source: Outline, target: Outline) -> Integers:
    """For each of the target's states or actions, the source's, or UNMAPPED."""
    given = _given_indices(reuse, axis, source, target)
    if given is None and _share_names(axis, source, target):
        by_name = {name: index for index, name in enumerate(_own_names(axis, source))}
        given = [by_name.get(name, UNMAPPED) for name in _own_names(axis, target)]
    indices = np.arange(target.count(axis))
    indices[source.own_count(axis) :] = UNMAPPED
    indices[: len(given or ())] = given or ()
    # Every learner knows what the end of an episode is worth.
    indices[target.own_count(axis) :] = UNMAPPED
    return indices


def _share_names(axis: Axis, source: Outline, target: Outline) -> bool:
    return not set(_own_names(axis, source)).isdisjoint(_own_names(axis, target))


def _own_names(axis: Axis, outline: Outline) -> tuple[str, ...]:
    return outline.names(axis)[: outline.own_count(axis)]


def _given_indices(reuse: Reuse, axis: Axis, source: Outline, target: Outline) -> list[int] | None:
    field, count = f"{axis}_map", target.own_count(axis)
    given: list[int | str | None] | None = getattr(reuse, field)
    if given is None:
        return None
    if len(given) not in (count, target.count(axis)):
        detail = f"give {count} entries, one for each {axis} of the MDP, not {len(given)}"
        raise invalid(detail, field)
    indices, in_source = [], source.count(axis)
    for place, entry in enumerate(given):
        if isinstance(entry, str):
            with under(field, place):
                entry = source.index(axis, entry)
        elif entry is not None and entry >= in_source:
            detail = f"the source has no {axis} {entry}; give 0 to {in_source - 1}, or null"
            raise invalid(detail, field, place)
        indices.append(UNMAPPED if entry is None else entry)
    return indices
