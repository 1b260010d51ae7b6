"""Is a table's order or sign another than it seems? Its greedy policy is tried under each.

The best reading is never picked, since that would flatter the table. The user is asked instead.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.wording import listed, number
from qreuse_core.experiment import costs
from qreuse_core.experiment.tasks import ResolvedMdp, instance
from qreuse_core.files.tables.keys import only_count
from qreuse_core.mdps.building import build
from qreuse_core.mdps.model import Floats, Integers, Outline
from qreuse_core.mdps.solver import SolvedMdp, at_random, greedy_weights, policy_regret, solve
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import StateOrder, TableSource
from qreuse_core.transfer import labels

# A reading is far better if it leaves at most this share of the regret, and of what is at stake.
# The bar is high because many readings are tried, and one often does fairly well by luck.
_FAR_BETTER = 0.25, 0.02
# A table that loses less than this share of what is at stake is read well enough.
_GOOD_ENOUGH = 0.1
# Beyond this, guesses are changed one at a time.
_COMBINING_SECONDS = 1
# Among orders that do equally well, these are the likelier.
_USUAL_ORDERS = [
    ("up", "down", "left", "right"),
    ("up", "right", "down", "left"),
    ("left", "right", "up", "down"),
    ("left", "down", "right", "up"),
]


class _Change(NamedTuple):
    meaning: str
    option: str
    """That confirms it."""
    present: str
    """The option that confirms the present reading instead."""
    apply: Callable[[Floats], Floats]


def check_reading(source: TableSource, reuse: Reuse, q: Floats, task: ResolvedMdp) -> None:
    """`q` is the table on the task's cells. Raises `SpecError` if another reading is far better."""
    outline = task.outline
    guesses = [
        list(_signs(source, outline)),
        [] if reuse.action_map else list(_action_orders(source, outline)),
        [] if reuse.state_map else list(_state_orders(source, outline)),
    ]
    readings = [list(filter(None, each)) for each in product(*([None, *g] for g in guesses))][1:]
    if not readings:
        return
    seconds = costs.solving(outline).setup_seconds
    if len(readings) * seconds > _COMBINING_SECONDS:
        readings = [reading for reading in readings if len(reading) == 1]
    solved = solve(build(instance(task.spec, 0)))
    present, stake = _regret(solved, q, []), _stake(solved)
    if present <= _GOOD_ENOUGH * stake:
        return
    tried = ((_regret(solved, q, reading), reading) for reading in readings)
    far_better = [
        (regret, reading)
        for regret, reading in tried
        if regret <= _FAR_BETTER[len(reading) > 1] * min(present, stake)
    ]
    if far_better:
        regret, best = min(far_better, key=lambda each: (len(each[1]), round(each[0] / present, 2)))
        doubts = (change.present for _, reading in far_better for change in reading)
        raise invalid(
            f"followed greedily, the table loses {number(present)} as it is read, but only "
            f"{number(regret)} if {listed(change.meaning for change in best)}. If that is how it "
            f"is meant, give {listed(change.option for change in best)}; if it is meant as it was "
            f"read, give {listed(doubts)}",
            "source",
        )


def _regret(solved: SolvedMdp, q: Floats, reading: list[_Change]) -> float:
    for change in reading:
        q = change.apply(q)
    return policy_regret(solved, greedy_weights(q, solved.mdp.available))


def _stake(solved: SolvedMdp) -> float:
    """Where a blunder is ruinous, random play is too easy to beat, so V* is a yardstick too."""
    random = policy_regret(solved, at_random(solved.mdp.available))
    return min(random, max(abs(solved.start_value), float(solved.mdp.rewards.max())) or random)


def _signs(source: TableSource, outline: Outline) -> Iterator[_Change]:
    if source.costs is None:
        other, present = (
            f"`costs: {str(flag).lower()}`" for flag in (not outline.costs, outline.costs)
        )
        kind = "rewards, of which more" if outline.costs else "costs, of which less"
        yield _Change(f"it holds {kind} is better", other, present, np.negative)


def _action_orders(source: TableSource, outline: Outline) -> Iterator[_Change]:
    names, given = outline.action_names, source.action_names
    if not names or (given and (not only_count(given) or only_count(names))):
        return
    orders = [labels.in_order(names, naturally=naturally) for naturally in (False, True)]
    if outline.tiles and len(names) == 4:
        usual = [list(map(names.index, each)) for each in _USUAL_ORDERS if set(each) == set(names)]
        orders = list(map(np.array, [*usual, *permutations(range(4))]))
    for order in _new(orders):
        theirs = [names[action] for action in order]
        other, present = (f"`action_names: {json.dumps(each)}`" for each in (theirs, names))
        meaning = f"its columns are {', '.join(theirs)}"
        yield _Change(meaning, other, present, partial(_moved, order, axis=2))


def _state_orders(source: TableSource, outline: Outline) -> Iterator[_Change]:
    if source.state_order:
        return
    given, q = source.state_names, np.array(source.q)
    is_bare = not given or (only_count(given) and not set(given) <= set(outline.state_names))
    meanings: dict[StateOrder, str] = {}
    is_square = len(outline.tiles) == outline.grid_width
    if outline.tiles and (is_square or (is_bare and q.shape[-2] >= outline.own_states)):
        meanings["transposed"] = "its states go column by column"
    if outline.state_names and is_bare:
        meanings["natural"] = "its rows are in the natural order of the states' names"
        meanings["sorted"] = "its rows are in the alphabetical order of the states' names"
    for name, meaning in meanings.items():
        for order in _new([labels.states_in(name, outline)]):
            options = f"`state_order: {name}`", "`state_order: index`"
            yield _Change(meaning, *options, partial(_moved, order, axis=1))


def _new(orders: list[Integers]) -> list[Integers]:
    distinct = {order.tobytes(): order for order in orders}.values()
    return [order for order in distinct if (np.diff(order) < 0).any()]


def _moved(places: Integers, q: Floats, axis: int) -> Floats:
    """With each row or column at its place. The added state in which episodes end stays last."""
    return q.take([*places.argsort(), *range(len(places), q.shape[axis])], axis=axis)
