"""Made-up runs and small MDPs, for statistics whose inputs a test chooses."""

import numpy as np

from qreuse_core.analysis.records import ArmFacts, ArmRuns
from qreuse_core.analysis.reports import Arm
from tests.core.helpers import record, sparse


def records_of(totals, **fields):
    return [record(seed, total, **fields) for seed, total in enumerate(totals)]


def arms_of(*arms, **facts):
    """Algorithms A, B, C… on one problem of 100 episodes, from the records of each."""
    return [
        ArmRuns(
            Arm(index=index, label=chr(ord("A") + index), params={}),
            100,
            records,
            np.zeros((len(records), 100)),
            ArmFacts(algorithm=index, key=str(index), problem="one", **facts),
        )
        for index, records in enumerate(arms)
    ]


def paying(unit, *, length=4, near=0.0, far=1.0, horizon=None):
    """A corridor. Action 0 returns to the start for `near`, and action 1 leads on to `far`."""
    back = [(state, 0, 0, 1, near * unit * (state == 0)) for state in range(length)]
    last = length - 1
    on = [(s, 1, min(s + 1, last), 1, far * unit * (s == last)) for s in range(length)]
    return sparse(*back, *on, horizon=horizon or length + 1, start=0)
