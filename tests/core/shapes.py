"""Tasks whose shapes are hard for a solver. Each has two actions, and its ids in no order."""

import numpy as np

_COLUMNS = "state", "action", "next_state", "probability", "reward"


def _written(states, moves):
    """`moves` gives each state's (action, successor, probability, reward). The start is state 0."""
    ids = np.random.default_rng(0).permutation(states).tolist()
    rows = [
        dict(zip(_COLUMNS, (ids[state], action, ids[successor], *rest), strict=True))
        for state in range(states)
        for action, successor, *rest in moves(state)
    ]
    return {"kind": "sparse", "rows": rows, "start": ids[0]}


def _walk(state, last, slip=0.0):
    """Back or on. Going on from the last state pays 1."""
    back, on, pay = max(state - 1, 0), min(state + 1, last), float(state == last)
    slips = [(0, on, slip, 0), (1, back, slip, pay)] if slip else []
    return [(0, back, 1 - slip, 0), (1, on, 1 - slip, pay), *slips]


def corridor(states):
    return _written(states, lambda state: _walk(state, states - 1))


def ring(states):
    """Resting pays 0.5, and a lap 1 a step, all at its end."""

    def moves(state):
        return [(0, state, 1, 0.5), (1, (state + 1) % states, 1, states * (state == states - 1))]

    return _written(states, moves)


def queue(states):
    """Waiting customers cost, and so does the faster of two servers."""

    def moves(state):
        for action, served in enumerate([0.3, 0.6]):
            pay = -state / 100 - action
            yield action, min(state + 1, states - 1), 0.35, pay
            yield action, max(state - 1, 0), served, pay
            yield action, state, 0.65 - served, pay

    return _written(states, moves)


def hub(states):
    """A slippery corridor. Its first state leads anywhere, and every other may fall back to it."""

    def moves(state):
        if state == 0:
            return [(0, 0, 1, 0), *((1, other, 1 / states, 0) for other in range(states))]
        fall, walk = 0.1 / states, _walk(state, states - 1, 0.3)
        falls = [(action, 0, fall, 0) for action in (0, 1)]
        return [*falls, *((a, to, chance * (1 - fall), pay) for a, to, chance, pay in walk)]

    return _written(states, moves)


def lollipop(states):
    """Half the states are linked at random, and lead to a slippery corridor."""
    half, random = states // 2, np.random.default_rng(1)

    def moves(state):
        if state >= half - 1:
            return _walk(state, states - 1, 0.1)
        successors = [state + 1, *random.integers(half, size=5).tolist()]
        return [(place % 2, to, 1 / 3, 0) for place, to in enumerate(successors)]

    return _written(states, moves)


ALL = corridor, ring, queue, hub, lollipop
