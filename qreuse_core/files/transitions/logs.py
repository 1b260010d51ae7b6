"""What a log of single steps shows: counts, where episodes begin, and which of them truly end."""

from typing import Any

import numpy as np

from qreuse_core.mdps.counting import Columns, count_transitions, start_of
from qreuse_core.mdps.model import Flags
from qreuse_core.specs.errors import invalid

# A list of start probabilities is as long as the greatest id, however short the log.
_MOST_STATES = 10**7
_MOST_ENVIRONMENTS, _NEARLY_ALL = 257, 0.9


def counted(log: Columns, paid: str, named_states: int) -> tuple[Columns, dict[str, Any]]:
    """The rows of a `logged` MDP, and its other fields. `paid` is "reward" or "cost"."""
    unflagged = np.zeros(len(log["state"]), dtype=np.bool_)
    truncated, done = log.get("truncated", unflagged), log.get("done", unflagged)
    terminal = log.get("terminal", done & ~truncated)
    log = _by_episode(log | {"terminal": terminal, "ends": terminal | truncated | done})
    fields: dict[str, Any] = {}
    if (resets := _resets(log, paid)).any():
        log["episode"] = log.get("episode", 0) + np.append(0, resets.cumsum()[:-1])
        log = {field: column[~resets] for field, column in log.items()}
        fields["notes"] = [
            f"{resets.sum():,} row(s) that follow an ending were dropped: they only reset the "
            "environment, as in Gymnasium's vector environments."
        ]
    begins, terminal = _beginnings(log), log["terminal"]
    if begins is not None:
        states = named_states or int(max(log["state"].max(), log["next_state"].max())) + 1
        if states > _MOST_STATES:
            raise invalid(f"state ids reach {states - 1:,}; number the states without gaps")
        fields["start"] = start_of(log["state"][begins], states)
        if "truncated" not in log:
            terminal = terminal & ~_cut_off(log, terminal, begins)
    columns = log["state"], log["action"], log[paid], log["next_state"], terminal, log.get("count")
    rows = count_transitions(*columns)
    if not len(rows["count"]):
        raise invalid("every count is 0")
    return {paid if field == "reward" else field: each for field, each in rows.items()}, fields


def _by_episode(log: Columns) -> Columns:
    """Several environments may have been logged in turns. Each then goes on from its last row."""
    states, successors = log["state"], log["next_state"]
    if "episode" in log:
        # Where an id stands for an environment, its steps count anew in each episode.
        fields = ("step", "episode")[int(log["ends"].sum() > log["episode"].max() + 1) :]
        order = np.lexsort([log[field] for field in fields if field in log])
    else:
        counts = range(1, min(_MOST_ENVIRONMENTS, len(states) // 10) * log["ends"].any())
        count = next((n for n in counts if np.array_equal(states[n:], successors[:-n])), 1)
        order = np.argsort(turns := np.arange(len(states)) % count, kind="stable")
        log = log | {"episode": turns} if count > 1 else log
    return {field: column[order] for field, column in log.items()}


def _resets(log: Columns, paid: str) -> Flags:
    """The rows after endings, if they go on from there, pay nothing, and lead to a new start."""
    after = np.append(False, log["ends"][:-1])
    resets: Flags = after & (log["state"] == np.roll(log["next_state"], 1)) & ("count" not in log)
    origins, first = log["state"][resets], log["state"][0]
    # Other logs give the next start as an ending's successor, and then the row is a true step.
    is_reached = first in log["next_state"][resets] and (origins != first).any()
    are_starts = first in origins and not is_reached
    are_idle = not (log[paid][resets].any() or log["ends"][resets].any())
    return resets & (are_idle and not are_starts and resets.sum() >= _NEARLY_ALL * after.sum())


def _beginnings(log: Columns) -> Flags | None:
    """The rows that begin an episode, if the log shows them."""
    follows, ends = log["state"][1:] == log["next_state"][:-1], log["ends"]
    if "count" in log:
        return None
    if "episode" in log:
        return np.append(True, (np.diff(log["episode"]) != 0) | (ends[:-1] & ~follows))
    if "step" in log and np.count_nonzero(firsts := log["step"] == log["step"].min()) > 1:
        return np.asarray(firsts)
    # The row after an ending is a start only if the rows are in order, unlike a replay sample.
    is_in_order = ends[:-1].any() and follows.any() and (follows | ends[:-1]).all()
    return np.append(True, ends[:-1]) if is_in_order else None


def _cut_off(log: Columns, terminal: Flags, begins: Flags) -> Flags:
    """The endings that are only a time limit, which Gym's `done` does not tell from true ones.

    They come at the greatest length, more than once, in a state that never ends an episode sooner
    though it is reached sooner.
    """
    steps = (rows := np.arange(len(begins))) - np.maximum.accumulate(rows * begins)
    last, arrival = steps == steps.max(), log["next_state"]
    if np.count_nonzero(last) < 2 or not terminal[last].all():
        return np.zeros_like(terminal)
    goes_on = np.setdiff1d(arrival[~terminal], arrival[terminal & ~last])
    cut_off: Flags = last & np.isin(arrival, goes_on)
    return cut_off
