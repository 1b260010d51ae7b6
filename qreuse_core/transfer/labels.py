"""Which of a table's rows or columns stands for each of a task's states or actions."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import compress

import numpy as np

from qreuse_core.files.sheets import REMARKS_COLUMN, UNKNOWN, is_index, key
from qreuse_core.files.tables import Table, keys
from qreuse_core.mdps.model import Axis, Integers, Outline, no_such
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.sources import StateOrder

UNPLACED = -1

_NUMBERED = re.compile(r"(\D*?)(?<!-)(\d{1,10})(?:[.,]0+)?\s*", re.ASCII)
_FURNITURE = re.compile(rf"(?:grand)?(?:totals?|sum|mean|average|avg|all)|{REMARKS_COLUMN.pattern}")
_DIRECTIONS = {
    word: words[0]
    for words in (
        ("up", "u", "north", "n", "↑", "^"),
        ("down", "d", "south", "s", "↓", "v"),
        ("left", "l", "west", "w", "←", "<"),
        ("right", "r", "east", "e", "→", ">"),
    )
    for word in words
}


def place(
    labels: Sequence[str], axis: Axis, task: Outline, first_id: int | None, may_differ: bool
) -> tuple[Integers, bool]:
    """The task's index for each label, or UNPLACED; and whether the labels gave only an order.

    Totals and remarks are passed over, unless the task has such names. Unless the table and the
    task `may_differ`, ids that count on must count as many as the task has.
    """
    everyone, own = by_name(labels, axis, task), task.own_count(axis)
    is_unnamed = axis == "action" and not task.action_names
    kept = (everyone != UNPLACED) | (is_unnamed and len(labels) == own)
    kept[~kept] = [not _is_furniture(label) for label in compress(labels, ~kept)]
    labels = list(compress(labels, kept))
    found, by_position = everyone if kept.all() else by_name(labels, axis, task), False
    if UNPLACED in found and (numbered := _by_number(labels, axis, task, first_id, may_differ)):
        found, by_position = numbered
    elif is_unnamed and (len(labels) == own or (task.estimated and len(labels) > own)):
        found, by_position = inverse(np.arange(own), len(labels)), True
    elif UNPLACED in found:
        _check_strays(labels, found, axis, task)
    for index in np.flatnonzero(np.bincount(found[found != UNPLACED]) > 1)[:1].tolist():
        first, again, *_ = compress(labels, found == index)
        raise invalid(f"{first!r} and {again!r} are both {axis} {task.named(axis, index)}")
    everyone[kept] = found
    return everyone, by_position


def divided(table: Table, task: Outline) -> Table:
    """The task says where a wide CSV's labels end: it may have an action `s`, and lack `stock`."""
    headings = [*table.form.headings, *table.actions]
    if table.form.layout != "wide" or table.q.ndim != 2 or not table.actions:
        return table
    named = set(by_name(headings, "action", task).tolist()) - {UNPLACED}
    if len(headings) != task.actions or len(named) != len(task.action_names):
        return _keyed(table, task)
    numbers = [] if headings[0] in ("", "state") else list(map(keys.coordinates, table.states))
    if set(map(len, numbers)) != {len(table.form.headings)}:
        return table
    table = replace(table, q=np.hstack([numbers, table.q]))
    return table.reformed(states=[], headings=[], actions=headings)


def _keyed(table: Table, task: Outline) -> Table:
    """Columns beside all the actions take over from row numbers, if they tell the rows apart."""
    index, is_spare = table.form.headings, by_name(table.actions, "action", task) == UNPLACED
    is_counted = not index[1:] and all(map(is_index, index)) and all(map(str.isdigit, table.states))
    if not (is_counted and is_spare.any() and np.count_nonzero(~is_spare) == task.actions):
        return table
    is_spare &= [not _is_furniture(heading) for heading in table.actions]
    is_spare &= ((np.floor(table.q) == table.q) & np.isfinite(table.q)).all(axis=0)
    rows, count = table.q[:, is_spare].astype(np.int64).tolist(), int(is_spare.sum())
    states = [str(tuple(row) if row[1:] else row[0]) for row in rows if row]
    if len(set(states)) < max(2, len(rows)):
        return table
    if not is_spare[:count].all():
        cause = "is no action; if it holds the states, put it first, and otherwise remove it"
        raise invalid(f"the column {table.actions[np.flatnonzero(is_spare)[-1]]!r} {cause}")
    form = {"states": states, "headings": table.actions[:count], "actions": table.actions[count:]}
    row_numbers = (index[0], int("0" not in table.states)) if index else None
    return replace(table, q=table.q[:, count:]).reformed(**form, row_numbers=row_numbers)


def with_actions(actions: Sequence[object]) -> Outline:
    """A task of which no more is known."""
    names = tuple(str(keys.plain(action)) for action in actions)
    is_named = names != tuple(map(str, range(len(names))))
    return Outline(1, 1, len(names), nonzeros=0, action_names=names * is_named)


def columns_of(table: Table, task: Outline) -> Integers:
    """The table's column for each of the task's actions, or UNPLACED."""
    if table.actions:
        return inverse(place(table.actions, "action", task, None, True)[0], task.actions)
    if table.width != task.actions:
        found = f"the table has {table.width} columns, and the task {task.actions} actions"
        raise invalid(f"{found}; if an action has several parts, reshape their axes into one")
    return np.arange(task.actions)


def inverse(places: Integers, count: int) -> Integers:
    """For each of the task's indices, the label that has it."""
    found = np.full(count + 1, UNPLACED)
    found[places] = np.arange(len(places))
    return found[:-1]


def names_of(axis: Axis, task: Outline) -> Sequence[str]:
    """A grid's cells go by their coordinates."""
    if axis == "state" and task.tiles:
        return list(map(str, np.ndindex(len(task.tiles), len(task.tiles[0]))))
    return task.names(axis)


def keys_of(axis: Axis, task: Outline, order: StateOrder | None, first_id: int | None) -> list[str]:
    """What a table in this order calls each of the task's states or actions: ids, or else names."""
    if (names := names_of(axis, task)) and first_id is None:
        return list(map(swapped if order == "transposed" else str, names))
    ids = states_in(order, task).argsort() if axis == "state" else np.arange(task.actions)
    return list(map(str, ids + (first_id or 0)))


def by_name(labels: Sequence[str], axis: Axis, task: Outline) -> Integers:
    """In the spelling that matches most. One must serve all, since D may be `dropoff` or `down`."""
    names = names_of(axis, task)
    exact = {name: index for index, name in enumerate(names)}
    found = np.array([exact.get(label, UNPLACED) for label in labels], dtype=np.int64)
    if not names or UNPLACED not in found:
        return found

    def matched(spell: Callable[[str], str], *others: Callable[[str], str]) -> Integers:
        known: dict[str, int] = {}
        for spelling in *others, spell:
            counts = Counter(spelt := list(map(spelling, names)))
            known |= {name: index for index, name in enumerate(spelt) if counts[name] == 1}
        return np.where(found == UNPLACED, [known.get(spell(x), UNPLACED) for x in labels], found)

    ways = [matched(_plain)]
    if axis == "action":
        ways.append(matched(_plain, lambda name: name[0].casefold() if name[0].isalpha() else name))
        ways.append(matched(direction))
    return min(ways, key=lambda each: np.count_nonzero(each == UNPLACED))


def direction(label: str) -> str:
    """`up` for `U`, `north` and `↑`."""
    return _DIRECTIONS.get(_plain(label), _plain(label))


def swapped(label: str) -> str:
    """Coordinates that give the column first, with the row first."""
    return str(parts[::-1]) if (parts := keys.coordinates(label))[1:] else label


def states_in(order: StateOrder | None, task: Outline) -> Integers:
    """The task's own states, listed in this order."""
    states, names = np.arange(task.own_states), task.state_names[: task.own_states]
    if order in (None, "index"):
        return states
    if order == "transposed" and task.tiles:
        return states.reshape(len(task.tiles), -1).T.ravel()
    if order == "transposed" and names and all(map(keys.coordinates, names)):
        return in_order(list(map(swapped, names)))
    if order == "transposed" or not names:
        raise invalid(f"the MDP's states have no {order} order; leave this out", "state_order")
    return in_order(names, naturally=order == "natural")


def in_order(names: Sequence[str], *, naturally: bool = True) -> Integers:
    """The indices that sort the names. Naturally, numbers go by their value: s2 before s10."""

    def natural(index: int) -> list[object]:
        parts = re.split(r"((?:(?<!\w)-)?[0-9]+(?:\.[0-9]+)?)", names[index].casefold())
        return [float(part) if place % 2 else part for place, part in enumerate(parts)]

    return np.array(sorted(range(len(names)), key=natural if naturally else names.__getitem__))


def _plain(label: str) -> str:
    """Also without case, and without the spaces or dashes that only part words."""
    return re.sub(r"(?<=[a-z])[ _-](?=[a-z])", "", keys.canonical(label.casefold()))


def _is_furniture(label: str) -> bool:
    return label.lower() in UNKNOWN or label[0] == "#" or bool(_FURNITURE.fullmatch(key(label)))


def _check_strays(labels: Sequence[str], found: Integers, axis: Axis, task: Outline) -> None:
    """A table may have keys that the task lacks, but not mostly those, nor misspelt ones."""
    strays, names = list(compress(labels, found == UNPLACED)), names_of(axis, task)
    left = [names[n] for n in np.setdiff1d(np.arange(len(names))[: task.own_count(axis)], found)]
    if axis == "state" and UNPLACED not in by_name(labels, "action", task):
        raise invalid("the rows are named for the MDP's actions, so the table is transposed")
    if task.tiles and UNPLACED not in by_name(list(map(swapped, labels)), axis, task):
        cause = "if its first coordinate is the column, give `state_order: transposed`"
        raise invalid(f"the grid has no cell {strays[0]}; {cause}")
    if axis == "state" and task.estimated and len(strays) < len(labels):
        return
    words = [label for label in strays[:100] if not re.search(r"\d", label)]
    slips = [word for word in words if get_close_matches(word, left[:1000], cutoff=0.7)]
    is_foreign = len(strays) == len(labels) or (left and 2 * len(strays) >= len(labels))
    if not names or slips or is_foreign or (left and axis == "action"):
        missing = no_such(axis, (slips or strays)[0], task.count(axis), task.names(axis))
        raise invalid(f"{missing} (for a table of another task, give a `{axis}_map`)")


def _numbers(labels: Sequence[str]) -> Integers | None:
    """Of labels such as 0, 1, … or a1, a2, …."""
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(matches) < len(labels) or len({match[1].strip() for match in matches}) != 1:
        return None
    return np.array([int(match[2]) for match in matches])


def _by_number(
    labels: Sequence[str], axis: Axis, task: Outline, first_id: int | None, may_differ: bool
) -> tuple[Integers, bool] | None:
    own, count = task.own_count(axis), len(labels)
    if (numbers := _numbers(labels)) is None:
        return None
    ours = _numbers(task.names(axis)[:own])
    if ours is not None and len(np.unique(ours)) == own and np.isin(numbers, ours).all():
        order = ours.argsort()
        return order[ours[order].searchsorted(numbers)], False
    least, is_gapless = int(numbers.min()), np.ptp(numbers) + 1 == count
    if is_gapless and least <= 1 and count in (own, task.count(axis)):
        return numbers - least, True
    if least < (first_id or 0):
        raise invalid(f"the table has a {axis} 0, but `first_id` is 1")
    if ours is not None or (least and first_id is None and not labels[0].strip()[0].isdecimal()):
        # These are not the MDP's numbers, or do not show whether they count from 0 or from 1.
        return None
    numbers = numbers - (first_id or 0)
    beyond = np.count_nonzero(numbers >= task.count(axis)) * (not task.estimated)
    is_short = is_gapless and numbers.min() == 0 and count < own and not task.estimated
    is_other = (beyond and (task.tiles or not may_differ)) or (is_short and not may_differ)
    if is_other or 2 * beyond >= count:
        counts = f"the table's {axis}s reach {labels[int(numbers.argmax())]}, and the MDP has {own}"
        raise invalid(f"{counts}; for a table of another task, give a `{axis}_map`")
    return np.where(numbers < own, numbers, UNPLACED), True
