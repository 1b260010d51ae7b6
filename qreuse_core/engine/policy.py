"""The greedy policy of a Q table. A learner changes the table, and the engine acts on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qreuse_core.engine.streams import uniform
from qreuse_core.jit import inline, kernel, larger, signed, smaller, unsigned
from qreuse_core.mdps.model import Flags, Floats, Indices, Integers


class Policy(NamedTuple):
    """A Q table in learner units, with what is derived from each of its rows."""

    q: Floats
    """By cell, and -∞ for an unavailable action."""
    values: Floats
    """By row, min(ceiling, max Q); then S zeros, for after the last step."""
    runner_up: Floats
    """By row, a bound on the Q of all actions but the chosen one."""
    tied: Flags
    """By cell, whether the action is greedy. It holds only in rows that have several."""
    choices: NDArray[np.int32]
    """By row, the greedy action, or minus their number where there are several."""
    changed_rows: Indices
    """The rows whose greedy actions have changed since the engine last looked, each listed once."""
    changed_count: Integers
    """One element: how many rows are listed."""
    is_listed: Flags
    layers: int
    states: int
    actions: int
    step_rows: int
    """The rows from one step's layer to the next's: S, or 0 where one layer serves all steps."""
    all_available: bool
    first_of_ties: bool
    tolerance: float
    """Values this close are tied."""
    ceiling: float
    epsilon: Floats
    """One element."""


class Step(NamedTuple):
    """What a learner observes."""

    number: int
    """From 0 in each episode."""
    state: int
    action: int
    reward: float
    """In the learner's units."""
    successor: int
    terminated: bool
    """Whether the task ended. The successor is then the end state, whose value is known."""
    is_last: bool
    """Of the episode, because the task ended or the horizon cut it off."""
    key: int
    time: int
    """With `key`, gives the learner a `uniform` of its own."""


_Lead = tuple[int, float, float]
"""Among some of a row's actions: a best one, its value, and the second best value."""


def greedy_policy(
    q: Floats, step_rows: int, first_of_ties: bool, tolerance: float, ceiling: float, epsilon: float
) -> Policy:
    """The policy of a table [layers, S, A], which it goes on to share."""
    layers, states, actions = q.shape
    rows = layers * states
    policy = Policy(
        q=q.ravel(),
        values=np.zeros(rows + states),
        runner_up=np.empty(rows),
        tied=np.zeros(q.size, dtype=np.bool_),
        choices=np.empty(rows, dtype=np.int32),
        changed_rows=np.empty(rows, dtype=np.uint32),
        changed_count=np.zeros(1, dtype=np.int64),
        is_listed=np.zeros(rows, dtype=np.bool_),
        layers=layers,
        states=states,
        actions=actions,
        step_rows=step_rows,
        all_available=bool(q.min() > -np.inf),
        first_of_ties=first_of_ties,
        tolerance=tolerance,
        ceiling=ceiling,
        epsilon=np.full(1, epsilon),
    )
    _rank_all(policy)
    return policy


@inline
def row_of(policy: Policy, step: Step) -> int:
    return step.number * policy.step_rows + step.state


@inline
def cell_of(policy: Policy, step: Step) -> int:
    return unsigned(row_of(policy, step) * policy.actions + step.action)


@inline
def next_value(policy: Policy, step: Step) -> float:
    value: float = policy.values[unsigned((step.number + 1) * policy.step_rows + step.successor)]
    return value


@inline
def mean_value(policy: Policy, row: int) -> float:
    """Over the available actions."""
    total = 0.0
    for cell in range(row * policy.actions, (row + 1) * policy.actions):
        total += policy.q[unsigned(cell)] if policy.q[unsigned(cell)] > -np.inf else 0.0
    return total / _count_available(policy, row)


@inline
def set_value(policy: Policy, row: int, action: int, value: float) -> None:
    """Change one cell of Q. Most often it was the only greedy one and stays so, which is quick."""
    at = unsigned(row)
    policy.q[unsigned(row * policy.actions + action)] = value
    if policy.choices[at] == action and policy.runner_up[at] < value - policy.tolerance:
        policy.values[at] = smaller(policy.ceiling, value)
    else:
        _refresh(policy, row, policy.actions)


@inline
def set_unsteady_value(policy: Policy, row: int, action: int, value: float) -> None:
    """The same where choices change often. It lists no row, so it is for a table without steps."""
    cell = unsigned(row * policy.actions + action)
    # The other actions come first, while the processor is still working out the value.
    policy.q[cell] = -np.inf
    others = _lead(policy, row, policy.actions)
    policy.q[cell] = value
    _rank(policy, row, policy.actions, _joined(others, action, value))


@inline
def refresh_step(policy: Policy, step: int) -> None:
    """Follow any changes to one step's Q."""
    rows = range(step * policy.states, (step + 1) * policy.states)
    # The compiler unrolls a loop of constant length, so the usual numbers of actions are constants.
    if policy.actions == 2:
        for row in rows:
            _refresh(policy, row, 2)
    elif policy.actions == 4:
        for row in rows:
            _refresh(policy, row, 4)
    else:
        for row in rows:
            _refresh(policy, row, policy.actions)


@inline
def choose(policy: Policy, row: int, key: int, time: int) -> int:
    """One uniform serves twice: under ε it picks an available action, and above ε a tied one."""
    choice, epsilon = signed(policy.choices[unsigned(row)]), policy.epsilon[0]
    if choice >= 0 and epsilon == 0:
        return choice
    drawn = uniform(key, time)
    if choice >= 0 and drawn >= epsilon:
        return choice
    explores = drawn < epsilon
    if explores and policy.all_available:
        return min(signed(drawn / epsilon * policy.actions), policy.actions - 1)
    if explores:
        to_skip = signed(drawn / epsilon * _count_available(policy, row))
    else:
        to_skip = signed((drawn - epsilon) / (1 - epsilon) * -choice)
    # Without a branch, which a random choice would keep mispredicting.
    for action in range(policy.actions):
        cell = unsigned(row * policy.actions + action)
        is_eligible = policy.q[cell] > -np.inf if explores else policy.tied[cell]
        choice = action if is_eligible & (to_skip >= 0) else choice
        to_skip -= is_eligible
    return choice


@inline
def write_weights(policy: Policy, row: int, weights: Floats, first: int) -> None:
    """Write π(a | s) from `first` on: ε over the available actions, the rest over the greedy."""
    choice, epsilon = signed(policy.choices[unsigned(row)]), policy.epsilon[0]
    to_any = epsilon / _count_available(policy, row) if epsilon else 0.0
    to_greedy = (1 - epsilon) / (1 if choice >= 0 else -choice)
    for action in range(policy.actions):
        cell = unsigned(row * policy.actions + action)
        is_available = policy.q[cell] > -np.inf
        is_greedy = action == choice if choice >= 0 else policy.tied[cell]
        weights[unsigned(first + action)] = to_any * is_available + to_greedy * is_greedy


@inline
def _count_available(policy: Policy, row: int) -> int:
    count = 0
    for cell in range(row * policy.actions, (row + 1) * policy.actions):
        count += policy.q[unsigned(cell)] > -np.inf
    return count


@kernel
def write_all_weights(policy: Policy, weights: Floats) -> None:
    for row in range(len(policy.choices)):
        write_weights(policy, row, weights, row * policy.actions)


@inline
def _refresh(policy: Policy, row: int, actions: int) -> None:
    """Follow any change to a row of Q, and list the row if its greedy actions changed."""
    if _rank(policy, row, actions, _lead(policy, row, actions)) > policy.is_listed[unsigned(row)]:
        policy.is_listed[unsigned(row)] = True
        policy.changed_rows[unsigned(policy.changed_count[0])] = row
        policy.changed_count[0] += 1


@inline
def _lead(policy: Policy, row: int, actions: int) -> _Lead:
    lead = 0, policy.q[unsigned(row * actions)], -np.inf
    for action in range(1, actions):
        lead = _joined(lead, action, policy.q[unsigned(row * actions + action)])
    return lead


@inline
def _joined(lead: _Lead, action: int, value: float) -> _Lead:
    choice, best, second = lead
    choice = action if value > best else choice
    return choice, larger(best, value), larger(second, smaller(best, value))


@inline
def _rank(policy: Policy, row: int, actions: int, lead: _Lead) -> bool:
    """Derive what the policy keeps of a row, and return whether its greedy actions changed."""
    (choice, best, second), first, at = lead, row * actions, unsigned(row)
    policy.values[at] = smaller(policy.ceiling, best)
    before = signed(policy.choices[at])
    if second < best - policy.tolerance:
        policy.runner_up[at], policy.choices[at] = second, choice
        return choice != before

    changed, count = False, 0
    for action in range(actions - 1, -1, -1):
        cell = unsigned(first + action)
        is_tied = policy.q[cell] >= best - policy.tolerance
        changed |= is_tied != policy.tied[cell]
        policy.tied[cell] = is_tied
        count += is_tied
        choice = action if is_tied else choice
    choice = choice if policy.first_of_ties else -count
    policy.runner_up[at], policy.choices[at] = best, choice
    return (choice != before) | (changed & (choice < 0))


@kernel
def _rank_all(policy: Policy) -> None:
    for row in range(len(policy.choices)):
        policy.choices[row] = -1
        _rank(policy, row, policy.actions, _lead(policy, row, policy.actions))
