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


def table_of(mdp):
    """As Q-learning elsewhere might leave it: one for all steps, and in other units."""
    return 100 * np.array(qreuse_core.solve(mdp).q[0]) - 7


def test_a_fault_points_at_what_the_user_wrote():
    with pytest.raises(SpecError, match="transposed") as refusal:
        qreuse_core.assess(RIGHT, table_of(RIGHT).T, episodes=10)
    assert refusal.value.faults[0].pointer.startswith("/source")


def test_a_spec_may_be_a_file():
    assert qreuse_core.run(ROOT / "examples/paper.json").summary().arms[2].total_regret.mean == 4
