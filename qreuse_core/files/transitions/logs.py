"""What a log of single steps shows: counts, where episodes begin, and which of them truly end."""

from typing import Any

import numpy as np

from qreuse_core.logs.counting import Columns, count_transitions, start_of
from qreuse_core.mdps.model import Flags, Integers
from qreuse_core.specs.errors import invalid

# A list of start probabilities is as long as the greatest id, however short the log.
_MOST_STATES = 10**7


def counted(log: Columns, paid: str, named_states: int) -> tuple[Columns, dict[str, Any]]:
    """The rows of a `logged` MDP, and its other fields. `paid` is "reward" or "cost"."""
    if "episode" in log:
        # Several environments may have been logged in turns.
        order = np.lexsort([log[field] for field in ("step", "episode") if field in log])
        log = {field: column[order] for field, column in log.items()}
    unflagged = np.zeros(len(log["state"]), dtype=np.bool_)
    truncated, done = log.get("truncated", unflagged), log.get("done", unflagged)
    terminal = log.get("terminal", done & ~truncated)
    begins = _beginnings(log, terminal | truncated | done)
    fields: dict[str, Any] = {}
    if begins is not None:
        states = named_states or int(max(log["state"].max(), log["next_state"].max())) + 1
        if states > _MOST_STATES:
            raise invalid(f"state ids reach {states - 1:,}; number the states without gaps")
        fields["start"] = start_of(log["state"][begins], states)
        if "truncated" not in log:
            steps = _steps_of(begins)
            terminal = terminal & ~_cut_off(log, terminal, steps)
    columns = log["state"], log["action"], log[paid], log["next_state"], terminal, log.get("count")
    rows = count_transitions(*columns)
    if not len(rows["count"]):
        raise invalid("every count is 0")
    return {paid if field == "reward" else field: each for field, each in rows.items()}, fields


def _beginnings(log: Columns, ends: Flags) -> Flags | None:
    """The rows that begin an episode, if the log shows them."""
    if "count" in log:
        return None
    if "episode" in log:
        return np.append(True, np.diff(log["episode"]) != 0)
    if "step" in log and np.count_nonzero(firsts := log["step"] == log["step"].min()) > 1:
        return np.asarray(firsts)
    follows = log["state"][1:] == log["next_state"][:-1]
    # The row after an ending is a start only if the rows are in order, unlike a replay sample.
    is_in_order = ends[:-1].any() and follows.any() and (follows | ends[:-1]).all()
    return np.append(True, ends[:-1]) if is_in_order else None


def _steps_of(begins: Flags) -> Integers:
    rows = np.arange(len(begins))
    return rows - np.maximum.accumulate(rows * begins)


def _cut_off(log: Columns, terminal: Flags, steps: Integers) -> Flags:
    """The endings that are only a time limit, which Gym's `done` does not tell from true ones.

    They come at the greatest length, more than once, in a state that never ends an episode sooner
    though it is reached sooner.
    """
    last, arrival = steps == steps.max(), log["next_state"]
    if np.count_nonzero(last) < 2 or not terminal[last].all():
        return np.zeros_like(terminal)
    goes_on = np.setdiff1d(arrival[~terminal], arrival[terminal & ~last])
    cut_off: Flags = last & np.isin(arrival, goes_on)
    return cut_off
