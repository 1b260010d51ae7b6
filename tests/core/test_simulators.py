"""A table is judged by the episodes that it plays in the user's own simulator."""

import json
import multiprocessing
import os
import pickle
import random
from collections import defaultdict
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from qreuse_core import PluginError, SpecError, assess, evaluate, mdp_from_simulator, solve
from qreuse_core.simulators.adapter import Simulator
from qreuse_core.simulators.judging import Judge, Way
from qreuse_core.simulators.spaces import allowed_by, elements
from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.simulation import Judging

RIGHT = np.tile([0.0, 1.0], (4, 1))
QUICK = {"episodes": 30, "seeds": 4, "steps": 3000, "alpha": 0.5, "epsilon": 0.1, "workers": 1}


class Line(gymnasium.Env):
    """Three steps to the right earn 7. Time is up after 12."""

    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        self.place = self.time = 0
        return self.seen(), {}

    def seen(self):
        return self.place

    def step(self, action):
        self.place, self.time = max(0, self.place + (1 if action else -1)), self.time + 1
        return self.seen(), 10 * (self.place == 3) - 1, self.place == 3, self.time == 12, {}


class Oven:
    """Its temperature is real, and the table sees it in bins."""

    n_actions = 2

    def reset(self):
        self.degrees = random.uniform(0, 4)
        return self.degrees

    def step(self, heat):
        self.degrees = min(3.99, max(0, self.degrees + heat - np.random.random()))
        return self.degrees, -abs(self.degrees - 2), False


def line(**members):
    return type("Variant", (Line,), members)


def played(*arguments, **options):
    return evaluate(*arguments, **{"episodes": 20, "workers": 1} | options)


def solved(env, **options):
    return solve(mdp_from_simulator(env, steps=5000, **options))


def oven_return(q, episodes=2000):
    random.seed(0), np.random.seed(0)
    oven, total = Oven(), 0
    for _ in range(episodes):
        degrees = oven.reset()
        for _ in range(10):
            degrees, reward, _ = oven.step(np.argmax(q[int(degrees)]))
            total += reward
    return total / episodes


def test_an_evaluation_is_that_of_a_plain_loop():
    q = np.eye(2)[[1, 1, 0, 0]]
    found = played(Oven, q, state=int, horizon=10, episodes=1000)
    width = found.interval[1] - found.interval[0]
    assert found.value == pytest.approx(oven_return(q), abs=width)
    assert width < 0.25
    assert (found.unknown_share, found.optimal_value, found.regret) == (0, None, None)


def test_a_gymnasium_id_without_a_table_is_a_simulator():
    q = np.zeros((32, 11, 2, 2))
    q[:17, ..., 1] = 1
    assert played("Blackjack-v1", q, episodes=2000).value == pytest.approx(-0.076, abs=0.07)
    lake = played("FrozenLake-v1", np.zeros((16, 4)), state=int, options={"is_slippery": False})
    assert lake.interval == [0, 0]


@pytest.mark.parametrize(
    ("seen", "space", "table"),
    [
        (lambda s: (s.place, 1), None, np.stack([0 * RIGHT, RIGHT], axis=1)),
        (lambda s: np.array([s.place, 1]), None, {(n, 1): [0, 1] for n in range(3)}),
        (
            lambda s: np.array([s.place / 2, 1]),
            None,
            {str(np.array([n / 2, 1])): [0, 1] for n in range(3)},
        ),
        (lambda s: {"at": s.place}, None, {str({"at": n}): [0, 1] for n in range(3)}),
        (lambda s: (s.place, 1), spaces.MultiDiscrete([4, 2]), np.tile([[1, 0], [0, 1]], (4, 1))),
        (lambda s: s.place + 1, spaces.Discrete(4, start=1), np.eye(2)[[1, 1, 1, 0]]),
        (lambda s: s.place + 1, spaces.Discrete(4, start=1), np.eye(2)[[0, 1, 1, 1, 0]]),
        (Line.seen, None, {(n, a): a for n in range(3) for a in range(2)}),
        (Line.seen, None, {"kind": "policy", "actions": [1, 1, 1, 0]}),
    ],
)
def test_a_table_is_looked_up_as_its_owners_loop_would(seen, space, table):
    found = played(line(seen=seen, observation_space=space), table)
    assert (found.value, found.unknown_share) == (7, 0)


def test_the_options_of_a_table_and_a_task():
    assert played(Line, -RIGHT, costs=True).value == 7
    assert played(Line, RIGHT, discount=0.5).value == -1 - 0.5 + 9 / 4
    assert played(Line, RIGHT, horizon=2).value == -2
    assert played(Line, 0 * RIGHT).value == -12 < played(Line, 0 * RIGHT, ties="random").value
    assert played(Line, 0 * RIGHT, tie_break="random") == played(Line, 0 * RIGHT, ties="random")
    named = line(action_space=["", "right"])
    assert played(named, RIGHT[:, ::-1], action_names=["right", ""]).value == 7
    coin = {"kind": "policy", "probabilities": [[0.5, 0.5]] * 4}
    assert -12 < played(Line, coin).value < 7


def test_a_state_that_the_table_lacks_takes_the_first_action():
    found = played(Line, {0: [0, 1]})
    assert (found.value, found.unknown_share) == (-12, 0.5)


def test_refusals_name_their_cause():
    with pytest.raises(SpecError, match=r"knows none.*\(7, 7\).*look like \d.*`state`"):
        played(Line, {(7, 7): [0, 1]})
    with pytest.raises(SpecError, match="give `horizon`"):
        played(line(step=lambda self, action: (0, 0, False)), RIGHT)
    with pytest.raises(SpecError, match=r"/learner/kind"):
        assess(Line, RIGHT, episodes=5, learner="ucb_h")
    with pytest.raises(SpecError, match="a policy"):
        assess(Line, {"kind": "policy", "actions": [1] * 4}, episodes=5)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_fault_comes_with_the_users_traceback_alone(workers):
    def step(self, action):
        return Line.step(self, action) if self.time < 2 else 1 / 0

    with pytest.raises(
        PluginError, match=r"(?s)ZeroDivisionError.*Traceback.*else 1 / 0"
    ) as raised:
        played(line(step=step), RIGHT, workers=workers)
    assert "qreuse_core" not in str(raised.value)
    assert not [each for each in multiprocessing.active_children() if "ForkProcess" in each.name]


def test_a_worker_that_dies_is_reported():
    with pytest.raises(PluginError, match="died"):
        played(line(step=lambda self, action: os._exit(1)), RIGHT, workers=2)


class Fixed(Line):
    """Every copy of it would draw the same numbers."""

    def __init__(self):
        self.own = np.random.default_rng(0)

    def step(self, action):
        return 0, self.own.random(), True, False, {}


class Reseeding(Fixed):
    def reset(self, seed=None):
        self.own = np.random.default_rng(seed)
        return 0


class OldGym(Fixed):
    def seed(self, seed):
        self.own = SimpleNamespace(random=random.Random(seed).random)

    def reset(self):
        self.own = SimpleNamespace(random=self.own.random)
        return 0


class OldWrapper:
    def __init__(self):
        inner = OldGym()
        self.seed, self.step, self.action_space = inner.seed, inner.step, inner.action_space
        self.reset = lambda **keywords: inner.reset(**keywords)


@pytest.mark.parametrize("make", [Fixed, Reseeding, OldWrapper])
def test_episodes_differ_from_each_other_but_not_with_the_cores(make):
    random.seed(1)
    before, found = random.getstate(), played(make, RIGHT)
    assert random.getstate() == before
    assert found.interval[1] - found.interval[0] > 0.1
    assert found == played(make, RIGHT, workers=2) != played(make, RIGHT, seed=1)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 1.75),
        ({"update": "sarsa"}, 1.75),
        ({"alpha": {"power": 1}}, 2),
    ],
)
def test_the_update_is_the_textbooks(fields, expected):
    """One step from 0 to 1, which is truncated: Q ← 1 + α (-1 + 0.5 × 6 - 1)."""
    learner = {"kind": "q_learning", "alpha": 0.75, "epsilon": 0, "gamma": 0.5} | fields
    judge = Judge(Line, {0: [0, 1], 1: [6, 0]}, Judging(horizon=1, workers=1))
    [run] = judge.runs([(Way(QLearning(**learner)), "0", 1, 0)])
    assert run.rows() == {0: [0, expected], 1: [6, 0]}


def test_only_an_ending_makes_the_successor_worthless():
    ending = line(step=lambda self, action: (1, -1, True, False, {}))
    judge = Judge(ending, {0: [0, 1], 1: [6, 0]}, Judging(workers=1))
    [run] = judge.runs([(Way(QLearning(kind="q_learning", alpha=1, epsilon=0)), "0", 1, 0)])
    assert run.rows() == {0: [0, -1]}


def test_an_assessment_keeps_its_promise_on_any_number_of_cores(tmp_path):
    q, options = np.eye(2)[[1, 1, 1, 0]], QUICK | {"state": int, "horizon": 10}
    results = assess(Oven(), q, **options)
    advice = results.advice()
    assert advice == assess(Oven(), q, **options | {"workers": 2}).advice()
    results.save_table(tmp_path / "best.npy")
    earned, promised = oven_return(np.load(tmp_path / "best.npy")), advice.way(advice.best_table)
    assert earned == pytest.approx(promised.final_return.mean, abs=0.25)
    assert earned == pytest.approx(results.confirmed.value, abs=0.15)
    assert earned > oven_return(q) + 1
    assert advice.way("freeze").score.mean == pytest.approx(oven_return(q), abs=0.25)
    assert advice.conclusion in repr(results)
    [axes] = results.plot().axes
    assert len(axes.lines) == 6
    assert axes.get_ylim()[0] < earned < axes.get_ylim()[1]


def test_what_is_saved_has_the_users_form(tmp_path):
    table = {0: [1.0, 0.0], 1: [0.0, 3.0], 9: [1.0, 2.0]}
    results = assess(Line, table, **QUICK)
    for what in "table", "start", "policy":
        getattr(results, f"save_{what}")(tmp_path / f"{what}.pkl")
    best, start = (pickle.loads((tmp_path / f"{n}.pkl").read_bytes()) for n in ("table", "start"))
    assert {0, 1, 2, 9} <= best.keys()
    assert list(best[9]) == table[9]
    assert played(Line, best).value == played(Line, tmp_path / "policy.pkl").value == 7
    way = results.advice().way(results.advice().recommended)
    weight = way.weight or float(way.role in ("keep", "freeze"))
    shift = (way.level or 0) - (way.weight or 0) * 2
    assert start[1] == pytest.approx([shift, shift + 3 * weight])


def test_the_adjusted_way_starts_as_its_level_and_weight_say(tmp_path):
    table = {"0": [0.0, 1.0], "1": [0.0, 3.0], "9": [1.0, 8.0]}
    results = assess(Line, table, **QUICK | {"steps": 500})
    results.save_start(tmp_path / "start.json", arm=2)
    start, way = json.loads((tmp_path / "start.json").read_text()), results.advice().way("adjust")
    for state, row in table.items():
        assert start[state] == pytest.approx(way.level + way.weight * (np.array(row) - 4))
    assert start["2"] == pytest.approx([way.level] * 2)


@pytest.mark.parametrize(
    ("cells", "look_up"),
    [
        ({0: np.array([0.0, 1.0])}, lambda q: q[77][1]),
        ({0: [0.0, 1.0]}, lambda q: q[77][1]),
        ({0: {0: 0.0, 1: 1.0}}, lambda q: q[77][1]),
        ({(0, 0): 0.0, (0, 1): 1.0}, lambda q: q[77, 1]),
    ],
)
def test_a_defaultdict_comes_back_as_one_that_gives_the_level(cells, look_up, tmp_path):
    (file := tmp_path / "q.pkl").write_bytes(pickle.dumps(defaultdict(float, cells)))
    results = assess(Line, file, **QUICK | {"steps": 500})
    results.save_start(file, arm=2)
    assert look_up(pickle.loads(file.read_bytes())) == results.advice().way("adjust").level
    results.save_table(file)
    assert look_up(pickle.loads(file.read_bytes())) == 0
    assert played(Line, file).value == 7


def test_a_table_that_an_import_overwrites_is_kept(tmp_path):
    np.save(table := tmp_path / "q.npy", [[1.0, 2.0]])
    script = f"import numpy\nnumpy.save({str(table)!r}, [[0, 0]])\nf = int"
    (tmp_path / "train.py").write_text(script)
    with pytest.raises(SpecError, match="overwrote"):
        evaluate(Line, table, state=f"{tmp_path}/train.py:f")
    assert np.load(tmp_path / "q.before.npy").tolist() == [[1, 2]]


def test_a_mask_holds_even_where_it_differs_within_a_state():
    class Masked(Line):
        def reset(self, seed=None):
            self.only = random.randrange(2)
            return 0, {"action_mask": np.eye(2)[self.only]}

        def step(self, action):
            assert action == self.only
            return self.reset()[0], 1, False, False, {"action_mask": np.eye(2)[self.only]}

    ways = assess(Masked, RIGHT, horizon=3, **QUICK).advice().ways
    assert {way.score.mean for way in ways} == {3}


GRID = spaces.MultiDiscrete([[2, 1], [1, 3]], dtype=np.int8, start=[[1, 0], [0, -1]])
NESTED = spaces.Dict(b=spaces.Tuple([spaces.Discrete(2, start=5)] * 2), a=spaces.MultiBinary(1))


@pytest.mark.parametrize(
    ("space", "mask", "count"),
    [
        (spaces.Discrete(3, start=1), np.int8([0, 1, 1]), 3),
        (spaces.MultiBinary(3), np.int8([1, 2, 0]), 8),
        (GRID, ((np.int8([0, 1]), np.int8([1])), (np.int8([1]), np.int8([1, 0, 1]))), 6),
        (NESTED, {"a": np.int8([1]), "b": (np.int8([1, 1]), np.int8([0, 1]))}, 8),
    ],
)
def test_actions_and_masks_are_those_of_the_spaces_own_sample(space, mask, count):
    def text(action):
        return str(spaces.flatten(space, action))

    space.seed(0)
    actions = elements(space)
    assert len(set(map(text, actions))) == len(actions) == count
    assert all(map(space.contains, actions))
    allowed = {text(actions[index]) for index in allowed_by(mask, space, count)}
    assert allowed == {text(space.sample(mask)) for _ in range(50)}


@pytest.mark.parametrize("space", [spaces.Box(0, 1), spaces.MultiBinary(64), spaces.Text(3)])
def test_actions_that_cannot_be_listed_are_refused(space):
    with pytest.raises(SpecError, match="Discrete"):
        Simulator(line(action_space=space)())


def test_a_models_states_are_those_of_the_space():
    shifted = line(seen=lambda s: s.place + 1, observation_space=spaces.Discrete(4, start=1))
    assert mdp_from_simulator(shifted(), 5000).state_names == ["1", "2", "3", "4"]
    shuffled = line(seen=lambda s: dict(random.sample([("y", 5), ("x", s.place)], 2)))
    assert mdp_from_simulator(shuffled(), 5000).state_names == [f"({x}, 5)" for x in range(4)]


def both_flags(self, action):
    *outcome, terminated, truncated, info = Line.step(self, action)
    return *outcome, terminated or truncated, terminated or truncated, info


def off_the_board(self, action):
    leaves = self.place == 0 and not action
    return (0, 0, False, True, {}) if leaves else Line.step(self, action)


@pytest.mark.parametrize(
    ("env", "horizon"),
    [
        (Line(), 12),
        (line(step=both_flags)(), 12),
        (line(step=lambda *given: both_flags(*given)[:3])(), 12),
        (line(step=off_the_board)(), 12),
        (gymnasium.wrappers.TimeLimit(Line(), 50), 12),
        (gymnasium.wrappers.TimeLimit(gymnasium.wrappers.TimeLimit(Line(), 5), 50), 5),
    ],
)
def test_the_horizon_is_the_first_time_limit(env, horizon):
    solution = solved(env)
    assert (solution.horizon, solution.start_value) == (horizon, 7)


def test_leaving_the_board_ends_an_episode():
    assert solved(line(step=off_the_board)()).q[0][0][0] == 0


def test_the_simulators_actions_say_which_columns_hold_the_states(tmp_path):
    class Named(Line):
        action_space, actions = None, ("back", "on")

        def step(self, action):
            return super().step(action == "on")

    (file := tmp_path / "q.csv").write_text("place,back,on\n3,1.5,0\n1,0,1.5\n0,0,1.5\n2,0,1.5\n")
    assert evaluate(Named, file, episodes=2, workers=1).value == 7
