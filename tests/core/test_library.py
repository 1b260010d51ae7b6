"""The library on several cores, with its bar, and its assessment."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import qreuse_core
from qreuse_core import SpecError
from tests.conftest import ROOT
from tests.core import plugins  # noqa: F401
from tests.core.helpers import SLIPPERY_CHAIN, experiment, grid

LEFT, RIGHT = grid("G..S...", horizon=6, slip=0.1), grid("...S..G", horizon=6, slip=0.1)
ENDLESS = """
import qreuse_core, tests.core.plugins
spec = {"mdp": {"kind": "chain", "horizon": 1000}, "algorithms": [{"kind": %r}], "seeds": 4}
qreuse_core.run(spec | {"episodes": 1})
qreuse_core.run(spec | {"episodes": 10**7}, workers=2, progress=True)
"""


@pytest.mark.parametrize("kind", ["ucb_h", "test.ucb_h"])
def test_more_workers_change_no_bit(kind):
    tuned = {"kind": kind, "tune": {"c": [0.01, 0.1]}}
    spec = experiment(SLIPPERY_CHAIN, tuned, {"kind": "psrl"}, seeds=7, tuning_seeds=3, keep_q=True)
    one, three = qreuse_core.run(spec), qreuse_core.run(spec, workers=3)
    assert one.summary() == three.summary()
    for arm in 0, 1:
        assert one.regret(arm).tobytes() == three.regret(arm).tobytes()
        assert one.q(arm).tobytes() == three.q(arm).tobytes()


@pytest.mark.parametrize("kind", ["ucb_h", "test.ucb_h"])
def test_ctrl_c_stops_runs_that_would_take_many_minutes(kind):
    command = [sys.executable, "-c", ENDLESS % kind]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as process:
        try:
            shown = b""
            while b"0/4" not in shown:
                shown += (piece := process.stderr.read1())
                assert piece, shown
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            process.kill()


def test_the_bar_is_shown_only_when_asked_for(capsys):
    qreuse_core.run(experiment())
    assert capsys.readouterr() == ("", "")
    qreuse_core.run(experiment(), progress=True)
    assert "/2 " in capsys.readouterr().err


def assessed(mdp, table, **fields):
    effort = {"episodes": 300, "seeds": 10, "tuning_seeds": 10}
    results = qreuse_core.assess(mdp, table, **effort | fields)
    comparison = results.comparison()
    assert "unequal_terms" not in [finding.code for finding in comparison.findings]
    return comparison, [results.arms[arm].label for arm in comparison.recommended_arms]


def table_of(mdp):
    """As Q-learning elsewhere might leave it: one for all steps, and in other units."""
    return 100 * np.array(qreuse_core.solve(mdp).q[0]) - 7


def test_the_right_table_is_to_be_used():
    _, [advised] = assessed(RIGHT, table_of(RIGHT))
    assert advised.startswith("Table")


def test_a_table_for_the_opposite_goal_is_never_to_be_frozen():
    confirmed = {"action_names": ["left", "down", "right", "up"], "costs": False}
    comparison, advised = assessed(RIGHT, table_of(LEFT), **confirmed)
    assert "Table, frozen" not in advised
    assert comparison.comparisons[2].verdict == "worse"


def test_an_assessment_says_when_nothing_was_learned():
    lock = {"kind": "deep_sea", "size": 14}
    results = qreuse_core.assess(lock, np.zeros((14, 2)), episodes=50, seeds=10, tuning_seeds=10)
    assert "nothing_learned" in [each.code for each in results.summary().findings]
    assert results.comparison().recommended_arms == [0]


def test_a_fault_points_at_what_the_user_wrote():
    with pytest.raises(SpecError, match="transposed") as refusal:
        qreuse_core.assess(RIGHT, table_of(RIGHT).T, episodes=10)
    assert refusal.value.faults[0].pointer.startswith("/source")


def test_a_spec_may_be_a_file():
    assert qreuse_core.run(ROOT / "examples/paper.json").summary().arms[2].total_regret.mean == 4
