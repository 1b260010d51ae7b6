"""From columns of single transitions to the few rows of a `logged` MDP."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Columns = dict[str, NDArray[Any]]
"""By the fields of a row."""

MOST_REWARDS = 4
"""How many different rewards are kept for one state, action and successor."""
# With more successors than this, two rewards for each keep the spec small enough to send.
_MANY_SUCCESSORS = 10_000
_SUCCESSOR = "state", "action", "next_state", "terminal"


def count_transitions(
    state: ArrayLike,
    action: ArrayLike,
    reward: ArrayLike,
    next_state: ArrayLike,
    terminal: ArrayLike,
    count: ArrayLike | None = None,
) -> Columns:
    """Merge equal transitions. Many different rewards become a few, of the same mean and spread."""
    columns: Columns = {
        "state": np.asarray(state, dtype=np.int64),
        "action": np.asarray(action, dtype=np.int64),
        "reward": np.asarray(reward, dtype=np.float64),
        "next_state": np.asarray(next_state, dtype=np.int64),
        "terminal": np.asarray(terminal, dtype=np.bool_),
        "count": np.asarray(np.ones_like(state) if count is None else count, dtype=np.int64),
    }
    order = np.lexsort([columns[field] for field in ("reward", *reversed(_SUCCESSOR))])
    order = order[columns["count"][order] > 0]
    columns = {field: column[order] for field, column in columns.items()}
    return _pooled(_merged(columns, _begins(columns, *_SUCCESSOR, "reward")))


def as_rows(columns: Columns) -> list[dict[str, Any]]:
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def start_of(first_states: ArrayLike, states: int) -> int | list[float]:
    """The `start` of an MDP whose episodes began in these states."""
    counts = np.bincount(np.asarray(first_states, dtype=np.int64), minlength=states)
    if np.count_nonzero(counts) == 1:
        return int(counts.argmax())
    shares: list[float] = (counts / counts.sum()).tolist()
    return shares


def _begins(columns: Columns, *fields: str) -> NDArray[np.bool_]:
    """Whether each sorted row differs in these fields from the one before."""
    begins = np.ones(len(columns["count"]), dtype=np.bool_)
    begins[1:] = np.any([columns[field][1:] != columns[field][:-1] for field in fields], axis=0)
    return begins


def _merged(columns: Columns, begins: NDArray[np.bool_]) -> Columns:
    counts = np.add.reduceat(columns["count"], np.flatnonzero(begins))
    return {field: column[begins] for field, column in columns.items()} | {"count": counts}


def _pooled(columns: Columns) -> Columns:
    """Split each crowded successor's rewards at their mean, and the halves at theirs."""
    reward, count = columns["reward"], columns["count"]
    successors = _begins(columns, *_SUCCESSOR)
    splits = 1 if successors.sum() > _MANY_SUCCESSORS else 2
    group = successors.cumsum() - 1
    crowded = (np.bincount(group) > MOST_REWARDS)[group]
    if not crowded.any():
        return columns
    pools = successors | ~crowded
    for _ in range(splits):
        above = reward > _means(reward, count, pools)
        pools[1:] |= above[1:] != above[:-1]

    # A pool's mean hides the spread within it, so the means are moved apart to make up for that.
    mean = _means(reward, count, successors)
    offset = _means(reward, count, pools) - mean
    variance, kept = (_means(each**2, count, successors) for each in (reward - mean, offset))
    stretch = np.sqrt(np.divide(variance, kept, out=np.ones_like(kept), where=kept > 0))
    # They stay within the range of the rewards that were seen.
    firsts = np.flatnonzero(successors)
    least, most = (extreme.reduceat(reward, firsts)[group] for extreme in (np.minimum, np.maximum))
    edge = np.where(offset > 0, most, least) - mean
    room = np.divide(edge, offset, out=np.full_like(edge, np.inf), where=offset != 0)
    stretch = np.minimum.reduceat(np.minimum(stretch, room), firsts)[group]
    pooled = (mean + stretch * offset).clip(least, most)
    return _merged(columns | {"reward": np.where(crowded, pooled, reward)}, pools)


def _means(values: NDArray[Any], count: NDArray[Any], begins: NDArray[np.bool_]) -> NDArray[Any]:
    """For each row, the weighted mean of its run of rows."""
    group = begins.cumsum() - 1
    means: NDArray[Any] = (np.bincount(group, count * values) / np.bincount(group, count))[group]
    return means
