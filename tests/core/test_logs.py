"""Tasks that are known only by a log or by a simulator."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

from qreuse_core import SpecError, assess, evaluate, mdp_from_simulator, solve
from qreuse_core.files.transitions import read_transitions
from tests.core.tasks import log_of, random_task


def imported(text, **options):
    return read_transitions(text.encode(), **options).document()


@pytest.mark.parametrize(
    "header",
    ["s,a,r,sp", "State,Action,Reward,NextState", "obs,action,reward,next_obs", "s,a,r,s'"],
)
def test_a_log_gives_its_frequencies(header):
    log = imported(f"{header}\n1,1,0,1\n1,2,1,2\n1,2,0,1\n2,1,2,2\n2,2,0,1\n", first_id=1)
    assert solve(log, horizon=2).v[0] == [1.75, 4]


@pytest.mark.parametrize("shown_by", ["episode", "step", "done"])
def test_where_episodes_begin_is_the_start(shown_by):
    steps = {"s": [0, 1, 1, 0, 1], "a": 0, "sp": [1, 2, 2, 1, 2], "done": [0, 1, 1, 0, 1]}
    frame = pd.DataFrame(steps | {"episode": list("aabcc"), "step": [1, 2, 1, 1, 2]})
    log = imported(frame[list(dict.fromkeys([*steps, shown_by]))].to_csv())
    assert log["start"] == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize("columns", [["done"], ["done", "truncated"]])
def test_a_time_limit_is_no_ending(columns):
    last = [0, 0, 1] * 2
    frame = pd.DataFrame({"s": 0, "a": 0, "r": 1, "sp": 0} | dict.fromkeys(columns, last))
    assert solve(imported(frame.to_csv(index=False)), horizon=9).start_value == 9


@pytest.mark.parametrize(("lakes", "mode"), [(1, "NextStep"), (3, "NextStep"), (1, "SameStep")])
def test_only_the_resets_of_a_vector_environment_are_dropped(lakes, mode):
    options = {"desc": ["SFH", "FFG"], "is_slippery": False}
    env = gymnasium.make_vec(
        "FrozenLake-v1", lakes, vector_kwargs={"autoreset_mode": mode}, **options
    )
    random, state, rows = np.random.default_rng(0), env.reset(seed=0)[0], []
    for action in random.integers(4, size=(500, lakes)):
        following, reward, ended, cut, _ = env.step(action)
        rows += zip(state, action, reward, following, ended, cut, strict=True)
        state = following
    log = imported(
        pd.DataFrame(rows, columns=["s", "a", "r", "sp", "terminated", "truncated"]).to_csv()
    )
    assert (log["start"], solve(log, horizon=3).start_value) == (0, 1)
    assert ("notes" in log) == (mode == "NextStep")


def test_an_empty_column_is_skipped_and_other_strays_are_named():
    assert imported("s,a,r,sp,truncated,site\n0,0,1,0,,\n") == imported("s,a,r,sp\n0,0,1,0\n")
    with pytest.raises(SpecError, match=r"'bus_id'.*`episode`"):
        imported("bus_id,s,a,r,sp\n7,0,0,1,0\n")
    with pytest.raises(SpecError, match=r"^line 2: .*units"):
        imported("s,a,r,sp\n,,EUR,\n0,0,1,0\n")


def test_rewards_that_all_differ_make_few_outcomes_of_the_same_mean():
    rewards = np.random.default_rng(0).normal(3, 2, 2000)
    log = imported(pd.DataFrame({"s": 0, "a": 0, "r": rewards, "sp": 0}).to_csv(index=False))
    assert len(log["rows"]) <= 4
    assert solve(log, horizon=1).start_value == pytest.approx(rewards.mean())


def test_rare_pairs_are_unavailable_and_loose_ends_are_dropped():
    log = imported("s,a,r,sp,count\n0,0,1,0,5\n0,0,9,1,5\n0,1,7,0,1\n")
    solution = solve(log | {"min_count": 2, "start": 0}, horizon=1)
    assert solution.q[0][0] == [1, None]
    assert any("5 transition(s) were dropped" in note for note in solution.notes)


def test_an_evaluations_interval_mostly_holds_the_true_value():
    random, held, widths, errors = np.random.default_rng(0), 0, [], []
    for seed in range(30):
        task = random_task(seed)
        actions = task.available.argmax(axis=1)
        found = evaluate(log_of(task, 40, random), {"kind": "policy", "actions": actions})
        truth = task.sign * task.value_of(np.eye(3)[actions], 5)[0]
        held += found.interval[0] - 1e-9 <= truth <= found.interval[1] + 1e-9
        widths.append(found.interval[1] - found.interval[0])
        errors.append(found.value - truth)
    assert held >= 26
    # They do not hold by being wide: a normal interval is 3.92 standard errors across.
    assert np.mean(widths) < 1.25 * 3.92 * np.sqrt(np.mean(np.square(errors)))
    assert found.regret_interval[0] <= found.regret <= found.regret_interval[1]
    assert found.thin_share == 0
    assert found.log_next[0].samples == 40


def test_a_verdict_on_a_log_is_over_the_models_that_it_allows():
    task = random_task(2)
    table = np.where(task.available, task.optimal_q(5)[0], np.nan)
    log = log_of(task, 30, np.random.default_rng(0))
    results = assess(log, table, episodes=50, seeds=30, alpha=0.1, epsilon=0.1)
    assert results.spec.mdp.seed == "run"


class Corridor:
    """Random play never gets to the end, since any wrong step leads back to the start."""

    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, seed=None):
        self.place = 0
        return self.place, {}

    def step(self, action):
        self.place = self.place + 1 if action == self.place % 3 else 0
        return self.place, float(self.place == 25), self.place == 25, False, {}


def test_a_simulator_is_steered_to_its_far_end_and_left_once_it_is_known():
    mdp = mdp_from_simulator(Corridor(), horizon=30)
    assert solve(mdp).start_value == 1
    assert sum(row.count for row in mdp.rows) < 500_000


def test_a_lake_is_estimated_without_its_table():
    mdp = mdp_from_simulator(gymnasium.make("FrozenLake-v1"), steps=200_000)
    assert solve(mdp).start_value == pytest.approx(solve("FrozenLake-v1").start_value, rel=0.05)


def test_states_that_are_tuples_are_named():
    mdp = mdp_from_simulator(gymnasium.make("Blackjack-v1"), steps=10_000)
    assert "(14, 10, 0)" in mdp.state_names
    assert evaluate(mdp, {(14, 10, 0): [0, 1]}).regret > 0


def test_continuous_observations_are_refused():
    with pytest.raises(SpecError, match="continuous"):
        mdp_from_simulator(gymnasium.make("CartPole-v1"))


def test_hidden_state_is_refused_unless_it_is_to_be_averaged():
    class Remembering(Corridor):
        def step(self, action):
            paid, self.place = float(self.place), action
            return 0, paid, False, False, {}

    with pytest.raises(SpecError, match=r"hidden state.*evaluate or assess.*`average_hidden`"):
        mdp_from_simulator(Remembering(), steps=5000, horizon=20)
    averaged = mdp_from_simulator(Remembering(), steps=5000, horizon=20, average_hidden=True)
    assert "averages over what is hidden" in averaged.notes[0]
