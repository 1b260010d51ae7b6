"""Compiling the kernels before the tests, whose processes would otherwise all begin to."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from tests.core import plugins  # noqa: F401
from tests.core.helpers import CHAIN, EVERY_LEARNER, UCB_H, hedge, run

_Q_LEARNING, _PSRL = {"kind": "q_learning"}, {"kind": "psrl"}
_CONTINUING = {"kind": "river_swim", "continuing": True}

# The longest come first. A hedge goes with its learners, whose kernels it contains.
_JOBS = [
    (CHAIN, hedge(_PSRL, {"kind": "epsilon_greedy"}, {"kind": "ucbvi"})),
    (CHAIN, hedge(_Q_LEARNING, _Q_LEARNING), hedge(UCB_H, UCB_H)),
    (CHAIN, hedge({"kind": "test.hoeffding"}, UCB_H), {"kind": "test.ucb_h"}),
    (_CONTINUING, _PSRL, {"kind": "optimistic_q"}),
    (CHAIN, _Q_LEARNING | {"update": "sarsa"}),
    *((CHAIN, learner) for learner in EVERY_LEARNER),
]


def compile_kernels():
    # The children inherit the functions that all learners share.
    _run((CHAIN, UCB_H))
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        list(pool.map(_run, _JOBS))


def _run(job):
    run(*job, episodes=1, seeds=1)
