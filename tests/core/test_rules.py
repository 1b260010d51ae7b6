"""Rules that turn a reused table into the first one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from qreuse_core import PluginError, register_reuse
from tests.core.helpers import CHAIN, reusing, run, solved, sparse

TOLLS = {
    "kind": "sparse",
    "horizon": 2,
    "rows": [
        {"state": 0, "action": a, "next_state": 0, "probability": 1, "cost": a} for a in (0, 2)
    ],
}


@register_reuse("test.towards_the_ceiling")
def towards_the_ceiling(table, task, *, share: float = 0.5):
    return table + share * (task.ceiling - table)


@register_reuse("test.shifted")
def shifted(table, task, *, by: float, rows: int | None = None):
    return table[:rows] + by


def first_table(mdp, **reuse):
    return run(mdp, reusing(freeze=True, **reuse), keep_q=True, seeds=1).q(0)[0]


def test_a_rule_gets_the_table_and_the_ceiling_in_the_mdps_units():
    mdp = sparse((0, 0, 0, 1, -4), (0, 1, 0, 1, 6), horizon=2)
    q = first_table(mdp, rule={"kind": "test.towards_the_ceiling"})
    assert_allclose(q, (solved(mdp).q + np.array([12, 16]).reshape(2, 1, 1)) / 2)


def test_a_rule_sees_costs_as_costs_and_a_table_without_steps_as_it_was_given():
    table = {"source": {"kind": "table", "q": [[5, 0, 7]]}, "learner": {"kind": "q_learning"}}
    assert_allclose(
        first_table(TOLLS, rule={"kind": "test.shifted", "by": 1}, **table), [[6, np.nan, 8]]
    )


def test_scale_comes_before_the_margin():
    q = first_table(CHAIN, rule={"kind": "scale", "factor": 0.5}, margin=0.25)
    assert_allclose(q, solved(CHAIN).q / 2 + 0.25)


def test_a_table_of_another_shape_is_the_plugins_fault():
    with pytest.raises(PluginError, match=r"test\.shifted failed: return a table shaped \(3, 3, 2"):
        first_table(CHAIN, rule={"kind": "test.shifted", "by": 0, "rows": 1})
