"""The learners with one table, against the loops that their users would write."""

import math

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

import qreuse_core
from qreuse_core.engine.streams import Streams
from tests.core.helpers import CHAIN, experiment, fault_of, reusing, run
from tests.core.reference import act, draw, uniform
from tests.core.tasks import random_task

Q_LEARNING = {"kind": "q_learning"}
STEPS, EPISODES, SEED = 6, 60, 3
OBJECTIVES = {
    "total": {},
    "discounted": {"discount": 0.9},
    "continuing": {"discount": 0.8, "continuing": True},
}
LEARNERS = {
    "plain": {},
    "first of ties": {"tie_break": "first", "epsilon": 0.3, "gamma": 0.7},
    "sarsa": {"update": "sarsa", "epsilon": 0.4, "alpha": 0.5},
    "expected": {"update": "expected", "epsilon": 0.4, "initial": 2.5},
    "by visit": {"alpha": {"power": 0.7}},
    "rising": {"epsilon": {"start": 0.1, "end": 0.7, "episodes": 20}},
    "fading": {"alpha": {"start": 1, "end": 0, "decay": 0.9}},
    "schedules": {
        "alpha": {"start": 1, "end": 0.1, "episodes": 40},
        "epsilon": {"start": 1, "end": 0.2, "decay": 0.95},
    },
}


def rate(given, episode):
    if not isinstance(given, dict):
        return given
    if "decay" in given:
        return max(given["end"], given["start"] * given["decay"] ** episode)
    return np.interp(episode, [0, given["episodes"]], [given["start"], given["end"]])


class Loop:
    """The environment and the book-keeping, with the core's random numbers."""

    def __init__(self, task, objective):
        self.task, self.keys = task, Streams(SEED).loop_keys()
        self.discount, self.continuing = objective.get("discount", 1), "continuing" in objective
        best = task.optimal_q(300 if self.continuing else STEPS, self.discount)
        self.gaps = best.max(axis=2, keepdims=True) - best
        self.end, self.regret, self.paid = len(task.chances), np.zeros(EPISODES), 0.0

    def choose(self, q, state, epsilon, drawn, first=False):
        greedy = q[state] == q[state].max()
        greedy &= (greedy.cumsum() == 1) | (not first)
        return act(greedy, self.task.available[state], epsilon, drawn)

    def move(self, state, action, time):
        episode, step = divmod(time, STEPS)
        if self.continuing:
            self.regret[episode] += self.gaps[0, state, action]
        else:
            self.regret[episode] += self.discount**step * self.gaps[step, state, action]
        successor = draw(self.task.chances[state, action], uniform(self.keys.transitions, time))
        self.paid += self.task.rewards[state, action, successor]
        return self.task.rewards[state, action, successor], successor

    def after(self, successor, time):
        """The next state and time, and whether the episode has been reset."""
        if self.continuing:
            return successor % self.end, time + 1, successor == self.end
        if successor == self.end or (time + 1) % STEPS == 0:
            return 0, (time // STEPS + 1) * STEPS, True
        return successor, time + 1, False


def textbook(loop, spec, table=None):
    task, keys, first = loop.task, loop.keys, spec.get("tie_break") == "first"
    gamma = spec.get("gamma", loop.discount if loop.discount < 1 else 0.99)
    q = (
        np.full(task.available.shape, task.sign * spec.get("initial", 0.0))
        if table is None
        else table
    )
    q, visits = np.where(task.available, q, -np.inf), np.zeros(q.shape)
    state, time, action = 0, 0, None
    while time < STEPS * EPISODES:
        epsilon = rate(spec.get("epsilon", 0.1), time // STEPS)
        if action is None:
            action = loop.choose(q, state, epsilon, uniform(keys.actions, time), first)
        reward, successor = loop.move(state, action, time)
        following, later, is_reset = loop.after(successor, time)
        value, next_action = 0.0, None
        if successor != loop.end and spec.get("update") == "sarsa":
            drawn = uniform(keys.learner, time) if is_reset else uniform(keys.actions, later)
            next_action = loop.choose(q, successor, epsilon, drawn)
            value = q[successor, next_action]
        elif successor != loop.end:
            share = epsilon * (spec.get("update") == "expected")
            row = q[successor, task.available[successor]]
            value = (1 - share) * row.max() + share * row.mean()
        visits[state, action] += 1
        alpha = spec.get("alpha", 0.1)
        is_by_visit = isinstance(alpha, dict) and "power" in alpha
        alpha = (
            visits[state, action] ** -alpha["power"] if is_by_visit else rate(alpha, time // STEPS)
        )
        # The update that would wait for a step after the last one is never made.
        if not (next_action is not None and loop.continuing and later == STEPS * EPISODES):
            q[state, action] += alpha * (reward + gamma * value - q[state, action])
        state, time, action = following, later, None if is_reset else next_action
    return q


def ours(task, objective, learner):
    mdp = task.spec(horizon=STEPS, **objective)
    return run(mdp, learner, episodes=EPISODES, seeds=[SEED], rewards="drawn", keep_q=True)


def as_kept(task, q):
    return np.where(task.available, task.sign * q, np.nan)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("learner", LEARNERS)
def test_q_learning_is_the_textbook_loop_step_for_step(learner, objective, seed):
    task, objective = random_task(seed), OBJECTIVES[objective]
    loop = Loop(task, objective)
    q = textbook(loop, LEARNERS[learner])
    results = ours(task, objective, Q_LEARNING | LEARNERS[learner])
    assert_allclose(results.regret(0)[0], loop.regret, atol=1e-9)
    assert_allclose(results.q(0)[0], as_kept(task, q), atol=1e-9)
    if loop.continuing:
        mean = task.sign * loop.paid / (STEPS * EPISODES)
        assert results.summary().arms[0].mean_reward.mean == pytest.approx(mean)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_reused_table_is_taken_as_it_is_and_its_last_policy_is_valued_exactly(seed):
    task = random_task(seed)
    table = np.random.default_rng(seed).uniform(-500, 500, task.available.shape)
    q = textbook(Loop(task, {}), {}, table)
    source = {"kind": "table", "q": (task.sign * table).tolist()}
    results = ours(task, {}, reusing(source, Q_LEARNING))
    assert_allclose(results.q(0)[0], as_kept(task, q))
    earned = task.value_of(q == q.max(axis=1, keepdims=True), STEPS)[0]
    lost = task.optimal_q(STEPS)[0, 0].max() - earned
    assert results.summary().arms[0].policy_regret.mean == pytest.approx(lost)


def test_optimistic_q_is_the_published_algorithm():
    task, objective, c = random_task(2), OBJECTIVES["continuing"], 0.05
    loop, length = Loop(task, objective), 1 / (1 - 0.8)
    paid = task.rewards[task.chances > 0]
    low, span = paid.min(), np.ptp(paid)
    q = np.where(task.available, length, -np.inf)
    lowest, visits, state = q.copy(), np.zeros(q.shape), 0
    for time in range(STEPS * EPISODES):
        action = loop.choose(lowest, state, 0, uniform(loop.keys.actions, time))
        reward, successor = loop.move(state, action, time)
        # In the learner's units, to be paid 0 for ever is worth this much.
        value = -low / span * length if successor == loop.end else lowest[successor].max()
        visits[state, action] += 1
        alpha = (length + 1) / (length + visits[state, action])
        target = (reward - low) / span + 0.8 * value + c * math.sqrt(length / visits[state, action])
        q[state, action] += alpha * (target - q[state, action])
        lowest, state = np.minimum(lowest, q), successor % loop.end
    results = ours(task, objective, {"kind": "optimistic_q", "c": c})
    assert_allclose(results.regret(0)[0], loop.regret, atol=1e-9)
    assert_allclose(results.q(0)[0], as_kept(task, low * length + span * lowest))


@pytest.mark.parametrize(
    "kind", ["ucb_h", "ucb_b", "epsilon_greedy", "randql", "ucbvi", "eqo", "rlsvi", "psrl"]
)
def test_no_learner_takes_an_unavailable_action_and_both_measures_agree(kind):
    task = random_task(1)
    mdp, fields = task.spec(horizon=STEPS, discount=0.9), {"seeds": 300, "keep_q": True}
    exact, sampled = (run(mdp, {"kind": kind}, regret=r, **fields) for r in ("exact", "sampled"))
    assert not exact.visits(0)[:, :, :-1][:, :, ~task.available].any()
    assert np.isnan(exact.q(0)[:, :, :-1][:, :, ~task.available]).all()
    errors = (sampled.regret(0) - exact.regret(0)).sum(axis=1)
    assert abs(errors.mean()) < 4 * errors.std() / math.sqrt(len(errors))


def mean_return_in_gymnasium(name, steps, episodes, seed):
    environment, random = gymnasium.make(name).unwrapped, np.random.default_rng(seed)
    q, total = np.zeros((environment.observation_space.n, environment.action_space.n)).tolist(), 0.0
    environment.reset(seed=seed)
    for _ in range(episodes):
        state, _ = environment.reset()
        for explores, drawn in random.random((steps, 2)).tolist():
            best = max(q[state])
            among = [a for a, value in enumerate(q[state]) if explores < 0.1 or value == best]
            action = among[int(drawn * len(among))]
            successor, reward, terminated, _, _ = environment.step(action)
            value = 0 if terminated else max(q[successor])
            q[state][action] += 0.5 * (reward + 0.99 * value - q[state][action])
            state, total = successor, total + reward
            if terminated:
                break
    return total / episodes


@pytest.mark.parametrize(
    ("name", "steps", "episodes"),
    [("Taxi-v4", 50, 100), ("CliffWalking-v1", 50, 100), ("FrozenLake-v1", 50, 300)],
)
def test_the_mean_return_is_that_of_a_plain_loop_in_gymnasium(name, steps, episodes):
    theirs = np.array([mean_return_in_gymnasium(name, steps, episodes, n) for n in range(12)])
    mdp, learner = {"kind": "gymnasium", "id": name, "horizon": steps}, Q_LEARNING | {"alpha": 0.5}
    [arm] = run(mdp, learner, episodes=episodes, seeds=500, rewards="drawn").summary().arms
    error = theirs.std(ddof=1) / math.sqrt(len(theirs))
    expected = arm.start_value - arm.total_regret.mean / episodes
    assert theirs.mean() == pytest.approx(expected, abs=4 * error)
    assert 4 * error < 0.2 * arm.total_regret.mean / episodes


def test_psrl_learns_the_best_average_reward():
    mdp = {"kind": "river_swim", "states": 4, "continuing": True}
    [arm] = run(mdp, {"kind": "psrl"}, episodes=200, seeds=10).summary().arms
    assert arm.mean_reward.mean == pytest.approx(qreuse_core.solve(mdp).gain, rel=0.1)
    assert arm.final_regret.mean < 0.05 * arm.random_regret


def test_learners_that_need_steps_are_refused_on_a_continuing_task():
    fault = fault_of(experiment(CHAIN | {"continuing": True}))
    assert fault.path == ("algorithms", 0, "kind")
    assert "q_learning" in fault.detail


def test_q_learning_refuses_a_table_with_steps():
    assert "3 steps" in fault_of(experiment(CHAIN, reusing(learner=Q_LEARNING))).detail
