"""Is a table's order or sign another than it seems? The user is asked, and nothing is picked.

A learned table is nearly its own backup, Q ≈ r + γ P max Q, even on a task that has changed so much
that its policy fails. So another order is likelier if the table agrees better with its backup.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from qreuse_core.analysis.wording import listed, number
from qreuse_core.mdps.model import Flags, Floats, Mdp, Outline
from qreuse_core.mdps.solver import SolvedMdp, at_random, greedy_weights, policy_regret
from qreuse_core.specs.base import LARGEST_NUMBER
from qreuse_core.specs.errors import SpecError, invalid
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer import labels
from qreuse_core.transfer.written import line_up, on_task

# For each guess that a reading changes, it must agree better by this many standard errors, or else
# leave only this share of the regret.
_CLEAR_LEAD, _FAR_BETTER = 1.5, 0.25
# Noise agrees with its backup in some order, but seldom by this many standard errors.
_NO_CHANCE = 2.5
# A table that loses less than this share of what random play loses is read well enough.
_GOOD_ENOUGH = 0.1
_MOST_OFFERED, _USUAL_DISCOUNT = 4, 0.95
_USUAL_ORDERS = "udlr", "urdl", "lrud", "ldru", "udrl", "rdlu", "rlud", "durl", "dlru"
_OPPOSITES = {"up": "down", "down": "up", "left": "right", "right": "left"}

_Reading = dict[str, Any]
"""The fields of the source that confirm it."""


def check_reading(source: TableSource, reuse: Reuse, solved: SolvedMdp, *, sign: bool) -> None:
    """Raises `SpecError` if another order, or with `sign` the other sign, is clearly likelier."""
    mdp, task = solved.mdp, solved.mdp.outline
    if not (guesses := dict(_guesses(source, reuse, task, sign))):
        return

    def regret(q: Floats) -> float:
        return policy_regret(solved, greedy_weights(q, mdp.available))

    present, random = on_task(source, reuse, task), policy_regret(solved, at_random(mdp.available))
    # Where a blunder is ruinous, random play is too easy to beat, so V* is a yardstick too.
    scale = min(random, max(abs(solved.start_value), float(mdp.rewards.max())) or random)
    lost, agreement, rivals = regret(present), _agreement(mdp, present), []
    is_poor, seen = lost > _GOOD_ENOUGH * scale, {hash(present.tobytes())}
    for values in product(*guesses.values()) if lost > 0 else ():
        reading = {f: v for f, v in zip(guesses, values, strict=True) if v != guesses[f][0]}
        with suppress(SpecError):
            q, changes = on_task(source.model_copy(update=reading), reuse, task), len(reading)
            if (table := hash(q.tobytes())) in seen:
                continue
            seen.add(table)
            # A negated table agrees with its backup about as well, so only its regret tells.
            leads = ((fits := _agreement(mdp, q)) - agreement) * ("costs" not in reading)
            if (errors := leads.mean() * len(leads) ** 0.5 / (leads.std() + 1e-9)) >= 0:
                left = regret(q)
                # By chance, a correlation over A actions has the variance 1 / (A - 1).
                chance = (np.count_nonzero(fits) / max(1, task.actions - 1)) ** 0.5
                is_clear = errors > _CLEAR_LEAD * changes and fits.sum() > _NO_CHANCE * chance
                is_likelier = is_clear and (is_poor or left < lost)
                is_better = is_poor and left <= _FAR_BETTER**changes * min(lost, scale)
                rivals.append((is_likelier or is_better, -changes, leads.mean(), -left, reading))
    rivals.sort(key=lambda rival: rival[:4], reverse=True)
    if asked := {field: guesses[field][0] for each in rivals if each[0] for field in each[4]}:
        offers = [f"{_options(each[4])} (it then loses {number(-each[3])})" for each in rivals]
        raise invalid(
            f"followed greedily, the table loses {number(lost)} as it is read, and another reading "
            f"fits the task better. If that is how it is meant, give "
            f"{', or '.join(offers[:_MOST_OFFERED])}; if it is meant as it was read, give "
            f"{_options(asked)}",
            "source",
        )


def _guesses(
    source: TableSource, reuse: Reuse, task: Outline, sign: bool
) -> Iterator[tuple[str, list[Any]]]:
    """The fields that were left to a guess, each with the guess and then its rivals."""
    by_position, names = line_up(source, reuse, task).by_position, task.action_names
    if sign and source.costs is None:
        yield "costs", [task.costs, not task.costs]
    if names and "action" in by_position:
        orders = [names, names[::-1], *(permutations(names) if len(names) == 3 else ())]
        orders += [tuple(sorted(names)), tuple(names[n] for n in labels.in_order(names))]
        moves = {labels.direction(name): name for name in names}
        compass = {word[0]: moves.get(word, "") for word in _OPPOSITES}
        if all(compass.values()):
            others = [name for name in names if name not in compass.values()]
            orders[1:] = [(*(compass[move] for move in order), *others) for order in _USUAL_ORDERS]
        yield "action_names", list(map(list, dict.fromkeys(orders)))
    if not (source.state_order or reuse.state_map):
        if task.tiles:
            yield "state_order", ["index", "transposed"]
        elif task.state_names and "state" in by_position:
            yield "state_order", ["index", "natural", "sorted", "transposed"]


def _agreement(mdp: Mdp, table: Floats) -> Floats:
    """In each state, the correlation of the actions' values with their backups."""
    dynamics, pairs = mdp.dynamics, mdp.available.size
    known = mdp.available & (table[0] > -LARGEST_NUMBER / 2)
    values = np.nan_to_num(np.fmax.reduce(np.where(known, table[0], np.nan), axis=1))
    entries = dynamics.probabilities, dynamics.successors, dynamics.offsets[: pairs + 1]
    later = csr_array(entries, shape=(pairs, len(values))) @ values
    backups = (mdp.rewards[:pairs] + _USUAL_DISCOUNT * later).reshape(known.shape)
    moves = list(map(labels.direction, mdp.outline.action_names))
    fits = [_correlations(table[0], backups, known)]
    if sorted(moves) == sorted(_OPPOSITES):
        # On ice, a move goes anywhere but backwards. So the table may be of a task with such ice
        # where this has none, or the reverse, and then a move is as good as its opposite is bad.
        opposites = [moves.index(_OPPOSITES[move]) for move in moves]
        fits.append(_correlations(table[0], -backups[:, opposites], known))
    return max(fits, key=np.mean)


def _correlations(one: Floats, other: Floats, known: Flags) -> Floats:
    both = np.ma.array([one, other], mask=[~known, ~known])
    one, other = (both - both.mean(axis=2, keepdims=True)).filled(0)
    sizes = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.asarray((one * other).sum(axis=1) / (sizes + 1e-12))


def _options(reading: _Reading) -> str:
    values = (json.dumps(value, ensure_ascii=False).strip('"') for value in reading.values())
    return listed(map("`{}: {}`".format, reading, values))
