"""Holding a run of the core to the same run of the plain reference."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.core import reference
from tests.core.helpers import run, runs_of, tabular


def assert_follows_reference(mdp, algorithm, episodes=80, seed=11, tolerance=1e-10, **payment):
    """`payment` is the experiment's `rewards`, and the `outcomes` to draw them from."""
    expected = reference.simulate(mdp, algorithm, episodes, seed, **payment)
    spec = tabular(mdp)
    if "outcomes" in payment:
        spec["rewards"] = payment.pop("outcomes").tolist()
    for measure in ("exact", "sampled"):
        results = run(
            spec, algorithm, episodes=episodes, seeds=[seed], regret=measure, keep_q=True, **payment
        )
        assert_allclose(results.regret(0)[0], getattr(expected, measure), rtol=0, atol=tolerance)
        assert_allclose(results.q(0)[0], expected.q, rtol=0, atol=tolerance)
        (kept,) = runs_of(results)
        assert_array_equal(kept.visits, expected.visits)
        assert kept.record.min_optimism == pytest.approx(expected.min_optimism, abs=1e-10)
    return expected
