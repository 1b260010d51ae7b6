"""Which of an MDP's states or actions the labels of a table stand for."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from qreuse_core.mdps.model import Axis, Integers, Outline, no_such
from qreuse_core.specs.errors import SpecError, invalid
from qreuse_core.specs.sources import StateOrder

UNPLACED = -1

_NUMBERED = re.compile(r"(\D*?)(?<!-)(\d{1,10})", re.ASCII)
_COORDINATES = re.compile(r"(\d{1,9}),(\d{1,9})", re.ASCII)
# NumPy's types, brackets, quotes, and spaces or dashes that only part words.
_SPELLING = re.compile(r"""np\.\w+(?=\()|[][()'"]|(?<=,) +|(?<=[a-z])[ _-](?=[a-z])""")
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


def places(labels: Sequence[str], axis: Axis, target: Outline) -> Integers:
    """Each label's index in the MDP. A fault is located at its label's position.

    Where the MDP is estimated from a log, a state that the log never saw is UNPLACED.
    """
    found = by_name(labels, axis, target)
    if found is None:
        found = _by_number(labels, axis, target)
    if found is None and axis == "state" and target.tiles:
        found = by_coordinates(labels, len(target.tiles), len(target.tiles[0]))
    if found is None:
        found = _partly_by_name(labels, axis, target)
    for place, count in Counter(found[found != UNPLACED].tolist()).most_common(1):
        if count > 1:
            first, again = np.flatnonzero(found == place)[:2].tolist()
            both = f"{labels[first]!r} and {labels[again]!r}"
            raise invalid(f"{both} are both {axis} {target.named(axis, place)}", again)
    return found


def by_name(labels: Sequence[str], axis: Axis, target: Outline) -> Integers | None:
    """None unless every label is one of the MDP's names, or a short way to write one."""
    return next((each for each in _matches(labels, axis, target) if UNPLACED not in each), None)


def only_count(labels: Sequence[str]) -> bool:
    """Whether they are numbers, such as 0, 1, … or a1, a2, …, and so say no more than an order."""
    return _numbers(labels) is not None


def by_coordinates(labels: Sequence[str], height: int, width: int) -> Integers | None:
    """For labels such as "(0, 1)": first × width + second."""
    matches = [_COORDINATES.fullmatch(_plain(label)) for label in labels]
    pairs = [(int(match[1]), int(match[2])) for match in matches if match]
    if len(pairs) < len(labels):
        return None
    rows, columns = np.array(pairs).T
    reach = int(rows.max()) + 1, int(columns.max()) + 1
    narrower = reach[1] < width and min(reach) > 1 and len(pairs) == reach[0] * reach[1]
    if narrower or reach[0] > height or reach[1] > width:
        raise invalid(other_grid(reach, (height, width)))
    cells: Integers = rows * width + columns
    return cells


def other_grid(theirs: tuple[int, int], ours: tuple[int, int]) -> str:
    sizes = f"the table is of a {theirs[0]} × {theirs[1]} grid, and the task's is "
    sizes += f"{ours[0]} × {ours[1]}"
    too_large = theirs[0] > ours[0] or theirs[1] > ours[1]
    if too_large and theirs[0] <= ours[1] and theirs[1] <= ours[0]:
        return f"{sizes}; if its first coordinate is the column, give `state_order: transposed`"
    return f"{sizes}; give a `state_map`, with the table's row (or null) for each state of the task"


def swapped(labels: Sequence[str]) -> list[str]:
    """Coordinates that give the column first, with the row first."""
    return [_COORDINATES.sub(r"\2,\1", _plain(label)) for label in labels]


def states_in(order: StateOrder | None, target: Outline) -> Integers:
    """The MDP's own states, listed in this order."""
    states, names = np.arange(target.own_states), target.state_names[: target.own_states]
    if order in (None, "index"):
        return states
    if order == "transposed":
        if not target.tiles:
            raise invalid("the MDP is no grid, so it has no columns to go by")
        return states.reshape(len(target.tiles), -1).T.ravel()
    if not names:
        raise invalid("the MDP's states have no names to sort")
    return in_order(names, naturally=order == "natural")


def in_order(names: Sequence[str], *, naturally: bool) -> Integers:
    """The indices that sort the names. Naturally, numbers go by their value: s2 before s10."""

    def natural(index: int) -> list[object]:
        parts = re.split(r"((?:(?<!\w)-)?[0-9]+(?:\.[0-9]+)?)", names[index].casefold())
        return [float(part) if place % 2 else part for place, part in enumerate(parts)]

    return np.array(sorted(range(len(names)), key=natural if naturally else names.__getitem__))


def _plain(label: str) -> str:
    """So that "(np.int64(0), 'Key')" and "0,key" are one label."""
    return _SPELLING.sub("", label.strip().casefold())


def _direction(label: str) -> str:
    return _DIRECTIONS.get(_plain(label), _plain(label))


def _matches(labels: Sequence[str], axis: Axis, target: Outline) -> Iterator[Integers]:
    """Ways to match labels with names, the strictest first."""
    names = target.names(axis)

    def matched(key: Callable[[str], str], *others: Callable[[str], str]) -> Integers:
        known: dict[str, int] = {}
        for spelling in *others, key:
            spelt = list(map(spelling, names))
            counts = Counter(spelt)
            known |= {name: index for index, name in enumerate(spelt) if counts[name] == 1}
        return np.array([known.get(key(label), UNPLACED) for label in labels])

    yield matched(str)
    if names:
        yield matched(_plain)
    if names and axis == "action":
        # One way of matching must fit all the labels, since D may be `dropoff` or `down`.
        yield matched(_plain, lambda name: name[0].casefold() if name[0].isalpha() else name)
        yield matched(_direction)


def _partly_by_name(labels: Sequence[str], axis: Axis, target: Outline) -> Integers:
    found = max(_matches(labels, axis, target), key=lambda each: int((each != UNPLACED).sum()))
    if axis == "state" and target.estimated and found.max() != UNPLACED:
        return found
    if axis == "state" and by_name(labels, "action", target) is not None:
        raise invalid("the rows are named for the MDP's actions, so the table is transposed")
    raise _unknown(labels, int(found.argmin()), axis, target)


def _unknown(labels: Sequence[str], position: int, axis: Axis, target: Outline) -> SpecError:
    missing = no_such(axis, labels[position], target.count(axis), target.names(axis))
    return invalid(f"{missing} (for a table of another task, give a `{axis}_map`)", position)


def _numbers(labels: Sequence[str]) -> Integers | None:
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(matches) < len(labels) or len({match[1] for match in matches}) != 1:
        return None
    return np.array([int(match[2]) for match in matches])


def _by_number(labels: Sequence[str], axis: Axis, target: Outline) -> Integers | None:
    numbers = _numbers(labels)
    if numbers is None:
        return None
    own = target.own_count(axis)
    ours = _numbers(target.names(axis)[:own])
    if ours is not None and len(np.unique(ours)) == own and np.isin(numbers, ours).all():
        order = ours.argsort()
        return order[ours[order].searchsorted(numbers)]
    first, gapless = int(numbers.min()), np.ptp(numbers) + 1 == len(numbers)
    if gapless and first <= 1 and len(labels) in (own, target.count(axis)):
        return numbers - first
    if ours is not None or (first > 0 and not labels[0].isdecimal()):
        # These are not the MDP's numbers, or do not show whether they count from 0 or from 1.
        return None
    if axis == "state" and target.estimated:
        return np.where(numbers < own, numbers, UNPLACED)
    if numbers.max() >= target.count(axis):
        raise _unknown(labels, int(numbers.argmax()), axis, target)
    if gapless and first == 0 and not (axis == "state" and _are_never_left(len(labels), target)):
        counts = f"the table counts {len(labels):,} {axis}s, and the MDP has {own:,}"
        raise invalid(f"{counts}; for a table of another task, give a `{axis}_map`")
    return numbers


def _are_never_left(first: int, target: Outline) -> bool:
    """Whether the cells from this one on are all such as a learner's dict has no entry for."""
    return bool(target.tiles) and set("".join(target.tiles)[first:]) <= set("GX#")
