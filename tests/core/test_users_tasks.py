"""A task with forbidden actions, costs and names has one value, however it was written down."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import qreuse_core
from qreuse_core import SpecError, evaluate, mdp_from_arrays, solve
from tests.core.helpers import reusing, run, sparse
from tests.core.tasks import random_task

STEPS = 4
STATES, ACTIONS = ["s10", "s2", "dock", "s1", "Ölberg"], ["wait", "order more", "sell"]
TRANSITIONS = {
    "commas": lambda frame, file: frame.to_csv(file, index=False),
    "an index": lambda frame, file: frame.to_csv(file),
    "tabs": lambda frame, file: frame.to_csv(file, sep="\t", index=False),
    "a spreadsheet": lambda frame, file: file.write_text(
        "\ufeffLast year\n\n"
        + frame.rename(columns=str.upper).to_csv(
            sep=";", decimal=",", index=False, float_format="%.15f"
        )
    ),
}
TABLES = {
    "wide.csv": lambda frame, file: frame.to_csv(file),
    "long.csv": lambda frame, file: frame.stack().rename_axis(["state", "action"]).to_csv(file),
    "dict.json": lambda frame, file: file.write_text(json.dumps(frame.to_dict("index"))),
}


def shuffled(frame, seed):
    return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)


def best_value(task):
    return pytest.approx(task.sign * task.optimal_q(STEPS)[0, 0].max())


def dense(task):
    """The end becomes a state of its own."""
    states, actions = task.available.shape
    chances = np.concatenate([task.chances, np.tile(np.eye(states + 1)[-1], (1, actions, 1))])
    return chances, np.vstack([(task.chances * task.rewards).sum(axis=2), np.zeros(actions)])


@pytest.mark.parametrize("form", TRANSITIONS)
@pytest.mark.parametrize("seed", range(12))
def test_every_file_of_transitions_gives_the_plain_solvers_value(seed, form, tmp_path):
    task, file = random_task(seed), tmp_path / "task.csv"
    for names, options in (
        ((STATES, ACTIONS), {"start": STATES[0]}),
        ((), {"start": 0}),
        ((range(1, 6), range(1, 4)), {"start": 1, "first_id": 1}),
    ):
        TRANSITIONS[form](shuffled(pd.DataFrame(task.rows(*names)), seed), file)
        assert solve(file, horizon=STEPS, **options).start_value == best_value(task)
    with pytest.raises(SpecError, match="first_id"):
        solve(file, horizon=STEPS, start=1)


@pytest.mark.parametrize("seed", range(12))
def test_arrays_give_it_too(seed, tmp_path):
    task = random_task(seed)
    (chances, rewards), paid = dense(task), "costs" if task.costs else "rewards"
    forbidden = task.sign * np.where(chances.any(axis=2), rewards, -np.inf)
    anywhere = np.where(chances.any(axis=2, keepdims=True), chances, 1 / 6)
    by_pair = csr_array(chances.reshape(-1, 6))
    for transitions, payoffs, layout in (
        (chances, task.sign * rewards, "SAS"),
        (anywhere.swapaxes(0, 1), forbidden, "ASS"),
        (by_pair, task.sign * rewards, "SAS"),
        ([csr_array(each) for each in anywhere.swapaxes(0, 1)], forbidden, "ASS"),
    ):
        mdp = mdp_from_arrays(transitions, layout=layout, horizon=STEPS, start=0, **{paid: payoffs})
        assert solve(mdp).start_value == best_value(task)
    parts = {name: getattr(by_pair, name) for name in ("indptr", "indices", "data")}
    np.savez(tmp_path / "task.npz", **parts, **{paid: forbidden})
    assert solve(tmp_path / "task.npz", horizon=STEPS, start=0).start_value == best_value(task)


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("seed", range(12))
def test_every_file_of_a_table_earns_what_its_greedy_policy_does(seed, form, tmp_path):
    task, random = random_task(seed), np.random.default_rng(seed)
    q = np.where(task.available, random.normal(size=(5, 3)), random.choice([-np.inf, -1e9, 99]))
    TABLES[form](shuffled(pd.DataFrame(task.sign * q, STATES, ACTIONS), seed), tmp_path / form)
    mdp = {"kind": "sparse", "rows": random.permutation(task.rows(STATES, ACTIONS)), "start": "s10"}
    greedy = np.eye(3)[np.where(task.available, q, -np.inf).argmax(axis=1)]
    found = evaluate(mdp, tmp_path / form, horizon=STEPS)
    assert found.value == pytest.approx(task.sign * task.value_of(greedy, STEPS)[0])
    assert found.optimal_value == best_value(task)
    assert sum(each.share for each in found.mistakes) == pytest.approx(float(found.regret > 0))


def test_gymnasiums_table_as_json(tmp_path):
    table = {0: {0: [[1.0, 0, 0.0, False]], 1: [[0.5, 1, 1.0, True], [0.5, 0, 0.0, False]]}}
    (tmp_path / "P.json").write_text(json.dumps(table))
    assert solve(tmp_path / "P.json", horizon=2, start=0).start_value == 0.75


def test_one_huge_penalty_erases_no_other_difference():
    mdp = sparse((0, 0, 0, 1, 0.2), (0, 1, 0, 1, 0.8), (0, 2, 0, 1, -1e9), horizon=5)
    frozen = reusing({"kind": "table", "q": [[0.9, 0.1, -1e9]]}, freeze=True, rescale=True)
    assert run(mdp, frozen, episodes=200).regret(0).sum(axis=1) == pytest.approx(600)


def test_taxis_mask_and_its_older_id():
    masked = {"kind": "gymnasium", "id": "Taxi-v3", "action_mask": True}
    solution = solve(masked, horizon=30)
    assert solution.start_value == pytest.approx(solve("Taxi-v4", horizon=30).start_value)
    assert [value is None for value in solution.q[0][0]] == [False, True, False, True, False, True]


@pytest.mark.parametrize("discount", [0.9, 1])
def test_the_sum_of_gaps_is_the_reward_that_was_lost(discount):
    """Σ gap = Σ (what the best policy earns a step, less r), but for a sum that telescopes."""
    task, steps, episodes = random_task(4, endings=False), 50, 100
    mdp = task.spec(discount=discount, continuing=True, horizon=steps)
    solution, learner = solve(mdp), {"kind": "q_learning", "epsilon": 0.5}
    results = qreuse_core.run(
        {"mdp": mdp, "algorithms": [learner], "episodes": episodes, "seeds": 200, "keep_q": True}
    )
    [arm], v = results.summary().arms, np.array(solution.v)
    visits = results.visits(0).sum(axis=(1, 3)).mean(axis=0)
    best = solution.gain * visits.sum() if discount == 1 else (1 - discount) * visits @ v
    lost = best - arm.mean_reward.mean * steps * episodes
    noise = 4 * np.ptp(v) * np.sqrt(steps * episodes / 200)
    assert arm.total_regret.mean == pytest.approx(lost, abs=np.ptp(v) + noise)
    assert np.ptp(v) + noise < 0.05 * lost
