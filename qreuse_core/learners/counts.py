"""A planner's model: counts of what it has seen, which take room only for what has happened.

The counts lie in *layers*: one for each step, or one for all where the steps are pooled.
"""

from typing import NamedTuple

import numpy as np

from qreuse_core.engine.learner import PastExperience, Task
from qreuse_core.jit import inline, signed, unsigned
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.specs.algorithms import Planner


class Counts(NamedTuple):
    visits: Floats
    """[layers, pairs]."""
    rewards: Floats
    """[layers, pairs]: the mean reward, and 0 until a visit."""
    offsets: Indices
    """[layers, pairs + 1]: where each pair's entries begin. They are sorted by successor."""
    successors: Indices
    """[layers, entries]."""
    arrivals: Floats


def new_counts(spec: Planner, task: Task) -> Counts:
    outline, pairs, past = task.outline, task.available.size, task.experience
    layers = 1 if spec.pool_steps and outline.steps_alike else outline.layers
    if past and layers < len(past.transitions):
        past = past._replace(transitions=[sum(past.transitions[1:], past.transitions[0])])
    room = min(task.most_transitions, task.episodes * outline.horizon // layers)
    room += max(matrix.nnz for matrix in past.transitions) if past else 0
    counts = Counts(
        visits=np.zeros((layers, pairs)),
        rewards=np.zeros((layers, pairs)),
        offsets=np.zeros((layers, pairs + 1), dtype=np.uint32),
        successors=np.empty((layers, room), dtype=np.uint32),
        arrivals=np.empty((layers, room)),
    )
    if past:
        _add_experience(counts, past)
    return counts


def _add_experience(counts: Counts, past: PastExperience) -> None:
    layers, pairs = counts.visits.shape
    counts.rewards[:] = past.rewards if layers > 1 else past.rewards.mean(axis=0)
    for layer in range(layers):
        matrix = past.transitions[layer % len(past.transitions)]
        owners, used = np.arange(pairs).repeat(np.diff(matrix.indptr)), slice(matrix.nnz)
        counts.visits[layer] = past.samples * (np.diff(matrix.indptr) > 0)
        counts.offsets[layer] = matrix.indptr
        counts.successors[layer, used] = matrix.indices
        # Where steps were summed into one layer, a pair's probabilities add up to H.
        counts.arrivals[layer, used] = past.samples * matrix.data / matrix.sum(axis=1)[owners]


@inline
def layer_of(counts: Counts, step: int) -> int:
    return unsigned(step if len(counts.visits) > 1 else 0)


@inline
def count(counts: Counts, layer: int, pair: int, reward: float, successor: int) -> None:
    at = unsigned(pair)
    counts.visits[layer, at] += 1
    # A running mean, unlike a sum, leaves a constant reward exact, and then needs no division.
    surprise = reward - counts.rewards[layer, at]
    if surprise:
        counts.rewards[layer, at] += surprise / counts.visits[layer, at]
    entry = begin = signed(counts.offsets[layer, at])
    end = signed(counts.offsets[layer, unsigned(pair + 1)])
    # The loop counts instead of stopping, since a random outcome would keep misleading a branch.
    for other in range(begin, end):
        entry += counts.successors[layer, unsigned(other)] < successor
    if entry == end or counts.successors[layer, unsigned(entry)] != successor:
        _insert(counts, layer, pair, successor, entry)
    counts.arrivals[layer, unsigned(entry)] += 1


@inline
def expect(counts: Counts, layer: int, values: Floats, means: Floats) -> None:
    """By pair, P̂V: the mean value of the successors seen, and 0 while there are none."""
    successors, arrivals = counts.successors[layer], counts.arrivals[layer]
    ends, entry, visits = counts.offsets[layer, 1:], unsigned(0), counts.visits[layer]
    for pair in range(len(means)):
        total = 0.0
        # A `for` would be unrolled, at a cost that a few entries never repay.
        while entry != ends[pair]:
            total += arrivals[entry] * values[successors[entry]]
            entry += unsigned(1)
        means[pair] = total / (visits[pair] or 1.0)


@inline
def _insert(counts: Counts, layer: int, pair: int, successor: int, entry: int) -> None:
    """Moving the later entries costs no more than one step of planning."""
    offsets = counts.offsets[layer]
    successors, arrivals = counts.successors[layer], counts.arrivals[layer]
    for later in range(signed(offsets[-1]), entry, -1):
        successors[later], arrivals[later] = successors[later - 1], arrivals[later - 1]
    successors[entry], arrivals[entry] = successor, 0.0
    for following in range(pair + 1, len(offsets)):
        offsets[following] += 1
