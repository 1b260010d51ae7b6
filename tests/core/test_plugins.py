"""Users' own learners, bonuses and MDPs, in the library."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qreuse_core
from qreuse_core import PluginError, check_learner, register_bonus, register_learner, register_mdp
from qreuse_core.files.specs import read_spec
from qreuse_core.plugins import listing, loading
from qreuse_core.specs.stored import read_stored
from tests.core import plain_learners, plugins, reference
from tests.core.helpers import (
    CHAIN,
    SLIPPERY_CHAIN,
    UCB_H,
    experiment,
    fault_of,
    parsed,
    planned,
    random_mdp,
    reusing,
    run,
    runs_of,
    tabular,
)

EXAMPLES = Path(__file__).parents[2] / "examples/plugins"
DENSE = random_mdp(3, (4, 5, 3), rewards_vary=True, rewards=(-2, 3))
BUILT_IN = {"kind": "ucb_h", "c": 0.02, "tie_break": "first"}
IN_PYTHON = {"kind": "test.ucb_h", "c": 0.02}
AS_BONUS = BUILT_IN | {"kind": "test.hoeffding"}
COIN = {"kind": "test.fixed", "probabilities": [0.5, 0.5]}


def assert_alike(mdp, algorithm, other, **fields):
    results = run(mdp, algorithm, other, episodes=300, keep_q=True, **fields)
    assert results.regret(0).any()
    assert_array_equal(results.regret(0), results.regret(1))
    assert_allclose(results.q(0), results.q(1), rtol=0, atol=1e-9)
    assert_array_equal(runs_of(results, 0)[0].visits, runs_of(results, 1)[0].visits)


@pytest.mark.parametrize("plugin", [IN_PYTHON, AS_BONUS], ids=lambda each: each["kind"])
class TestUcbHAsAPlugin:
    @pytest.mark.parametrize("regret", ["exact", "sampled"])
    def test_gives_the_built_in_regret_episode_by_episode(self, plugin, regret):
        assert_alike(tabular(DENSE), BUILT_IN, plugin, regret=regret)

    @pytest.mark.parametrize("rewards", ["drawn", "bernoulli"])
    def test_is_paid_alike(self, plugin, rewards):
        assert_alike(SLIPPERY_CHAIN, BUILT_IN, plugin, rewards=rewards)

    def test_reuses_alike(self, plugin):
        both = (reusing(learner=each, unknown=[{"state": 1}]) for each in (BUILT_IN, plugin))
        assert_alike(tabular(DENSE), *both)

    def test_trains_a_source_alike(self, plugin):
        sources = ({"kind": "trained", "algorithm": a, "episodes": 9} for a in (BUILT_IN, plugin))
        assert_alike(tabular(DENSE), *(reusing(source, BUILT_IN) for source in sources))

    def test_is_hedged_alike(self, plugin):
        table = reusing(learner=BUILT_IN, noise={"epsilon": 1}, freeze=True)
        hedges = ({"kind": "hedge", "algorithms": [each, table]} for each in (BUILT_IN, plugin))
        results = run(tabular(DENSE), *hedges, episodes=300)
        assert_array_equal(results.regret(0), results.regret(1))

    def test_is_swept_and_tuned_alike(self, plugin):
        tuned = (each | {"tune": {"c": [1, 0.001]}} for each in (BUILT_IN, plugin))
        results = run(CHAIN, *tuned, tuning_seeds=2, sweep={"mdp.slip": [0, 0.1]})
        assert_array_equal(results.regret(2), results.regret(3))


@pytest.mark.parametrize("visits", [3, 40, 2**31 - 1])
def test_a_bonus_is_tabulated_for_reused_counts(visits):
    reuse = {"unknown": [{"state": 1}], "visits": visits, "cap": True, "margin": 0.5}
    both = (
        reusing(learner=each | {"ceiling": "steps_left"}, **reuse) for each in (BUILT_IN, AS_BONUS)
    )
    results = run(tabular(DENSE), *both, episodes=30, keep_q=True)
    assert_allclose(results.q(0), results.q(1), rtol=0, atol=1e-9)


def test_a_fixed_random_policy_has_the_regret_of_the_closed_form():
    # On this bandit, V* = 3 × 0.9, and the policy earns 3 × (0.25 × 0.9 + 0.75 × 0.1).
    bandit = {"kind": "tabular", "horizon": 3, "transitions": [[[1], [1]]], "rewards": [[0.9, 0.1]]}
    learner = {"kind": "test.fixed", "probabilities": [0.25, 0.75]}
    assert_allclose(run(bandit, learner).regret(0), 1.8, rtol=1e-14)
    # The actions are really drawn from it: 1,000 episodes have a standard error of 0.019.
    sampled = run(bandit, learner, regret="sampled", episodes=500).regret(0)
    assert sampled.mean() == pytest.approx(1.8, abs=0.08)


def test_a_fixed_random_policy_has_the_regret_of_policy_evaluation():
    mdp, policy = DENSE._replace(start=np.eye(5)[2]), [0.2, 0, 0.8]
    values = reference.policy_value(mdp, np.broadcast_to(policy, mdp.rewards.shape))
    best = plain_learners.optimal_q(mdp.transitions, mdp.rewards)[0, 2].max()
    results = run(tabular(mdp), {"kind": "test.fixed", "probabilities": policy}, keep_q=True)
    assert_allclose(results.regret(0), best - values[2])
    assert not runs_of(results)[0].visits[..., 1].any()


def test_a_learner_is_told_nothing_of_the_true_mdp():
    @register_learner("test.curious")
    class Curious(plugins.UcbH):
        def __init__(self, task, rng):
            told.update(vars(task))
            super().__init__(task, rng)

    told = {}
    run(CHAIN, {"kind": "test.curious"})
    assert told.pop("available").tolist() == [[True, True]] * 3
    sizes = {"horizon": 3, "states": 3, "actions": 2, "episodes": 40}
    assert told == sizes | {"reused": None, "discount": 1, "end": None}


def faulty(policy=None, observe=None, q=None):
    """A learner that goes wrong in its third episode."""

    @register_learner("test.faulty")
    class Faulty:
        def __init__(self, task, rng):
            self.good, self.episode = np.full((task.horizon, task.states, task.actions), 0.5), 1
            self.q = q

        def policy(self):
            return policy(self.good) if policy and self.episode == 3 else self.good

        def observe(self, states, actions, rewards):
            if observe and self.episode == 3:
                observe()
            self.episode += 1

    return {"kind": "test.faulty"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            {"observe": lambda: 1 / 0},
            r"episode 3, at line \d+ of test_plugins.py: ZeroDivisionError",
        ),
        ({"observe": lambda: sys.exit(4)}, "episode 3, at line .*SystemExit: 4"),
        ({"policy": lambda good: np.linalg.inv(good)}, "line .* of test_plugins.py: LinAlgError"),
        ({"policy": lambda good: good[0]}, r"episode 3: .* shape \[3, 2\]; .* \[3, 3, 2\]"),
        ({"policy": lambda good: None}, "episode 3: .* a NoneType; give an array"),
        ({"policy": lambda good: "left"}, "episode 3: .* no array of numbers"),
        ({"policy": lambda good: good * np.nan}, "episode 3: .* NaN at step 0, state 0"),
        ({"policy": lambda good: good * [1, 2]}, "episode 3: .* sum to 1.5, not 1"),
        ({"policy": lambda good: good * [3, -1]}, "episode 3: .* negative probability -0.5"),
        ({"q": np.zeros(5)}, r"`q` is of shape \[5\]"),
        ({"q": np.full((3, 2), np.inf)}, "`q` holds NaN or infinity"),
    ],
)
def test_a_fault_names_its_cause_and_place(fault, message):
    with pytest.raises(PluginError, match=rf"^test\.faulty failed .*{message}"):
        run(CHAIN, faulty(**fault), keep_q=True)


def test_a_learner_without_q_keeps_no_table_and_trains_no_source():
    with pytest.raises(ValueError, match="no Q table"):
        run(CHAIN, COIN, keep_q=True).q(0)
    with pytest.raises(PluginError, match="no attribute `q`"):
        run(CHAIN, reusing({"kind": "trained", "algorithm": COIN, "episodes": 2}))


def test_a_bonus_must_be_finite():
    register_bonus("test.wild")(lambda t, horizon, iota: np.where(t == 7, np.nan, 0))
    with pytest.raises(PluginError, match="nan at t = 7"):
        run(CHAIN, {"kind": "test.wild"})


@pytest.mark.parametrize(
    ("algorithm", "pointer", "words"),
    [
        (IN_PYTHON | {"c": "0.1"}, "/c", "not the text"),
        (IN_PYTHON | {"c": float("nan")}, "/c", "finite"),
        (IN_PYTHON | {"tie_break": "first"}, "/tie_break", "no such field"),
        ({"kind": "test.fixed"}, "/probabilities", "required"),
        ({"kind": "test.fixed", "probabilities": [1, "x"]}, "/probabilities/1", "not the text"),
        (IN_PYTHON | {"tune": True}, "/tune", "no grid of its own"),
        (reusing(learner=IN_PYTHON, freeze=True), "/reuse", "remove `freeze`"),
        ({"kind": "hedge", "algorithms": [UCB_H, COIN]}, "/algorithms/1", "off_policy=True"),
        ({"kind": "test.absent"}, "", "QREUSE_PLUGINS"),
    ],
)
def test_fields_are_checked_like_any_others(algorithm, pointer, words):
    fault = fault_of(experiment(CHAIN, algorithm))
    assert (fault.pointer, words in fault.detail) == (f"/algorithms/0{pointer}", True), fault


@pytest.mark.parametrize(
    ("kind", "function", "words"),
    [
        ("plain", lambda t, horizon, iota: 0, "with a dot"),
        ("test.no_star", lambda t, horizon, iota, c=1: 0, r"put a \*"),
        ("test.taken", lambda t, horizon, iota, *, p=1: 0, "field called `p`"),
        ("test.vague", lambda t, horizon, iota, *, c: 0, "annotate"),
    ],
)
def test_a_bad_registration_says_what_to_change(kind, function, words):
    with pytest.raises((TypeError, ValueError), match=words):
        register_bonus(kind)(function)


def test_runs_are_reusable_only_under_a_version_and_named_by_it():
    def candidate(version):
        register_bonus("test.versioned", version=version)(plugins.hoeffding)
        source = {"kind": "trained", "algorithm": {"kind": "test.versioned"}, "episodes": 2}
        return planned(experiment(CHAIN, reusing(source))).arms[0].candidates[0]

    none, first, again, second = map(candidate, (None, 1, "1", 2))
    assert (none.reusable, first.reusable) == (False, True)
    assert first.key == again.key != second.key
    assert second.plugins == {"test.versioned": "2"}


@register_mdp("test.garnets")
def garnets(*, size: int = 3, seed: int | Literal["run"] = 0):
    """Square Garnets."""
    return {"kind": "garnet", "horizon": 3, "branching": 2, "seed": seed} | dict.fromkeys(
        ["states", "actions"], np.int64(size) + 0 // (size - 13)
    )


def test_an_mdp_stands_for_the_spec_that_it_returns():
    mine = {"kind": "test.garnets", "seed": "run"}
    table = reusing({"kind": "optimal", "mdp": {"kind": "perturbed", "transitions": 0.5}})
    swept = run(mine, table, sweep={"mdp.size": [2, 4]})
    assert_array_equal(swept.regret(1), run(garnets(size=4, seed="run"), table).regret(0))


@pytest.mark.parametrize(("size", "words"), [(13, "ZeroDivisionError"), (0, "no valid MDP spec")])
def test_a_failing_mdp_is_refused(size, words):
    fault = fault_of(experiment({"kind": "test.garnets", "size": size}))
    assert (fault.pointer, words in fault.detail) == ("/mdp", True)


def test_kinds_are_listed_with_their_fields():
    kinds = listing.kinds()
    [mine] = [kind for kind in kinds.mdps if kind.kind == "test.garnets"]
    assert (mine.plugin, mine.description) == (True, "Square Garnets.")
    assert [(field.name, field.default) for field in mine.fields] == [("size", 3), ("seed", 0)]
    built_in = [
        kind for kind in (*kinds.algorithms, *kinds.mdps, *kinds.sources) if not kind.plugin
    ]
    assert all(field.description for kind in built_in for field in kind.fields)


def test_a_stored_spec_opens_without_its_plugins():
    stored = parsed(experiment({"kind": "test.garnets"}, reusing(learner=IN_PYTHON), AS_BONUS))
    document = json.loads(stored.model_dump_json().replace("test.", "gone."))
    assert read_stored(document).model_dump(mode="json") == document
    assert read_stored(stored.model_dump()) == stored


def test_the_checker_passes_sound_learners_and_finds_each_fault():
    check_learner("test.ucb_h")
    check_learner("test.hoeffding", c=0.01)

    @register_learner("test.transposed")
    class Transposed(plugins.UcbH):
        def policy(self):
            return super().policy().swapaxes(0, 1)

    @register_learner("test.unseeded")
    class Unseeded(plugins.UcbH):
        def policy(self):
            return np.roll(super().policy(), random.randrange(2), axis=-1)

    @register_learner("test.credulous")
    class Credulous(plugins.UcbH):
        def __init__(self, task, rng):
            super().__init__(task, rng)
            self.q = self.q if task.reused is None else task.reused

    faults = {
        "transposed": "shape",
        "unseeded": "does not repeat",
        "credulous": "NaN.*reused table",
    }
    for name, words in faults.items():
        with pytest.raises(PluginError, match=words):
            check_learner(f"test.{name}")


def test_the_examples_load_from_their_files_and_learn():
    loading.load(map(str, EXAMPLES.glob("*.py")))
    assert loading.installed()["example.randql"] == "1"
    check_learner("example.randql")
    spec = read_spec(EXAMPLES / "compare.yaml") | {"seeds": 2, "tuning_seeds": 1, "episodes": 400}
    for arm in (results := qreuse_core.run(spec)).arms:
        regret = results.regret(arm.index)
        assert regret[:, -40:].mean() < regret[:, :40].mean() / 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\n1 / 0", "line 2 of broken.py: ZeroDivisionError"),
        ("def", "SyntaxError"),
        (None, "No such"),
    ],
)
def test_a_plugin_that_does_not_load_says_why(tmp_path, source, words):
    if source:
        (tmp_path / "broken.py").write_text(source)
    with pytest.raises(PluginError, match=f"broken.py failed to load.*{words}"):
        loading.load([str(tmp_path / "broken.py")])


def test_an_installed_package_announces_its_plugin(tmp_path):
    (tmp_path / "lab.py").write_text((EXAMPLES / "ring.py").read_text())
    (metadata := tmp_path / "lab-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[qreuse.plugins]\nlab = lab\n")
    spec = experiment({"kind": "example.ring", "horizon": 2})
    code = f"import qreuse_core; print(qreuse_core.ExperimentSpec(**{spec}).mdp.states)"
    finding_it = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=finding_it) == b"5\n"
