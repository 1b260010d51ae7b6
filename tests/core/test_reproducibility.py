"""A run is a function of its MDP, algorithm, K and seed alone."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qreuse_core
from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.engine.run import Pacing
from qreuse_core.engine.streams import Stream, Streams
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    SLIPPERY_CHAIN,
    experiment,
    name_of,
    random_mdp,
    reusing,
    run,
    runs_of,
    tabular,
    written_out,
)

MDP = tabular(random_mdp(8, (4, 10, 3), rewards_vary=True, rewards=(-2, 3), zeros=0.1))
RANDOM_REUSE = reusing(
    {"kind": "trained", "algorithm": {"kind": "epsilon_greedy"}, "episodes": 30},
    unknown_random=4,
    noise={"epsilon": 0.2},
    visits=2,
)
ALGORITHMS = [*EVERY_LEARNER, RANDOM_REUSE]


def python(code, stdin="", **environment):
    return subprocess.run(
        [sys.executable, "-c", code],
        input=stdin,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


@pytest.mark.parametrize(
    ("chunk", "lanes"),
    [(1, 64), (7, 64), (64, 64), (65, 64), (299, 1), (299, 8), (299, 128), (1, 0), (65, 0)],
)
def test_chunks_and_lanes_change_nothing(monkeypatch, chunk, lanes):
    measure = "exact" if lanes else "sampled"
    spec = experiment(MDP, *ALGORITHMS, episodes=300, seeds=1, regret=measure, keep_q=True)
    whole, asked = qreuse_core.run(spec), []
    monkeypatch.setattr(
        "qreuse_core.experiment.resolving.pacing_of",
        lambda *_, exact: asked.append(1) or Pacing(chunk, lanes * exact),
    )
    chunked = qreuse_core.run(spec)
    assert asked
    for arm in range(len(ALGORITHMS)):
        assert_array_equal(chunked.regret(arm), whole.regret(arm))
        assert_array_equal(chunked.q(arm), whole.q(arm))
        assert runs_of(chunked, arm)[0].record == runs_of(whole, arm)[0].record


def test_other_arms_and_seeds_change_nothing():
    together = run(MDP, *ALGORITHMS, episodes=200, seeds=[2**32 - 1, 5, 0], keep_q=True)
    for arm, algorithm in enumerate(ALGORITHMS):
        alone = run(MDP, algorithm, episodes=200, seeds=[5], keep_q=True)
        assert_array_equal(alone.regret(0)[0], together.regret(arm)[1])
        assert_array_equal(alone.q(0)[0], together.q(arm)[1])
        assert len({table.tobytes() for table in together.q(arm)}) == 3


def test_a_count_of_seeds_means_those_from_zero():
    assert_array_equal(run(seeds=3).regret(0), run(seeds=[2, 1, 0]).regret(0)[::-1])


def test_the_measure_does_not_change_learning():
    exact, sampled = (run(MDP, *ALGORITHMS, regret=m, keep_q=True) for m in ("exact", "sampled"))
    for arm in range(len(ALGORITHMS)):
        assert_array_equal(exact.q(arm), sampled.q(arm))
    assert not np.array_equal(exact.regret(0), sampled.regret(0))


def test_arms_on_one_mdp_meet_the_same_start_states():
    results = run(MDP, *ALGORITHMS, episodes=200, seeds=1, keep_q=True)
    starts = [runs_of(results, arm)[0].visits[0].sum(axis=1) for arm in range(len(ALGORITHMS))]
    assert len({tuple(counts) for counts in starts}) == 1


def test_no_two_streams_are_alike():
    firsts = [
        Streams(seed, training).generator(stream).random()
        for seed in (0, 1, 2, 2**32 - 1)
        for training in (False, True)
        for stream in Stream
    ]
    assert len(set(firsts)) == len(firsts)


def test_uncompiled_kernels_give_the_same_results():
    garnet = {"kind": "garnet", "states": 10, "actions": 2, "branching": 9, "horizon": 3}
    tiny_prior = {"kind": "psrl", "prior": 1e-30}
    specs = [
        experiment(mdp, *ALGORITHMS, tiny_prior, episodes=episodes, seeds=1, regret=measure)
        for mdp, episodes, measure in [(garnet, 70, "exact"), (MDP, 15, "sampled")]
    ]
    code = """
import json, sys, numba, qreuse_core
assert numba.config.DISABLE_JIT
results = map(qreuse_core.run, json.load(sys.stdin))
print(json.dumps([[each.regret(arm.index).tolist() for arm in each.arms] for each in results]))
"""
    uncompiled = json.loads(python(code, json.dumps(specs), NUMBA_DISABLE_JIT="1"))
    for spec, regrets in zip(specs, uncompiled, strict=True):
        compiled = qreuse_core.run(spec)
        assert_array_equal([compiled.regret(arm.index) for arm in compiled.arms], regrets)


def test_specs_load_no_numba():
    code = """
import sys, qreuse_core, qreuse_core.specs.experiment
print(*sys.modules)
"""
    loaded = python(code).split()
    assert "qreuse_core.specs.mdps" in loaded
    assert "numba" not in loaded


# What follows are the results of engine version 4. If one of these figures has to change, raise
# ENGINE_VERSION, so that no stored experiment is ever completed with runs of two engines.
# Kinds of machine may differ in the last bits.

# For each algorithm: the total regret of two seeds, and the sum of their final Q tables.
PINNED_TOTALS = [
    (89.17341, 111.30657, 155.459385227),
    (0.50688, 0.50688, 102.844427952),
    (27.37152, 0.50688, 116.682730257),
    (90.31869, 124.95297, 163.910069612),
    (127.132086413, 141.915768077, 100.552693834),
    (9.99432, 4.99758, 127.007749753),
    (9.99432, 5.45526, 109.631572595),
    (76.73679, 61.63845, 115.634287666),
    (5.66208, 6.08352, 93.993462816),
    (7.98816, 8.87904, 100.699502333),
    (164.31504, 387.16608, 152.879671544),
]


def test_the_pins_are_those_of_this_engine():
    assert ENGINE_VERSION == 4


@pytest.mark.parametrize(
    ("algorithm", "totals"),
    list(zip(ALGORITHMS, PINNED_TOTALS, strict=True)),
    ids=[*map(name_of, EVERY_LEARNER), "random_reuse"],
)
def test_pinned_runs(algorithm, totals):
    results = run(SLIPPERY_CHAIN, algorithm, episodes=200, seeds=[0, 2**32 - 1], keep_q=True)
    assert_allclose([*results.regret(0).sum(axis=1), results.q(0).sum()], totals, rtol=0, atol=1e-8)


def test_pinned_run_of_the_paper():
    assert run(CHAIN, episodes=500, seeds=3).regret(0).sum(axis=1).tolist() == [61.0, 63.25, 114.75]


def test_pinned_garnet():
    spec = {"kind": "garnet", "states": 3, "actions": 2, "branching": 2, "horizon": 1, "seed": 7}
    transitions, rewards, _ = written_out(spec)
    expected = [
        [[0.0, 0.45593284, 0.54406716], [0.894569142, 0.0, 0.105430858]],
        [[0.810371995, 0.189628005, 0.0], [0.282784436, 0.0, 0.717215564]],
        [[0.0, 0.555567319, 0.444432681], [0.0, 0.61286428, 0.38713572]],
    ]
    assert_allclose(transitions[0], expected, rtol=0, atol=1e-8)
    expected = [[0.917167773, 0.629226254], [0.514117647, 0.496873435], [0.247514922, 0.011794026]]
    assert_allclose(rewards[0], expected, rtol=0, atol=1e-8)


def test_pinned_deep_sea():
    rewards = written_out({"kind": "deep_sea", "size": 4, "seed": 7}).rewards
    # Only a move to the right pays or costs anything.
    rightward_actions = np.abs(rewards).argmax(axis=-1)
    assert rightward_actions.tolist() == [[0, 0, 0, 1], [1, 0, 1, 0], [0, 1, 1, 1], [1, 1, 0, 0]]
