"""MDPs that users write out: dense tables, lists of transitions, and NumPy arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qreuse_core
from qreuse_core import SpecError, mdp_from_arrays
from tests.core import plain_learners
from tests.core.helpers import (
    CHAIN,
    OPTIMAL,
    experiment,
    fault_of,
    planned,
    random_mdp,
    reusing,
    run,
    solved,
    sparse,
    tabular,
    written_out,
)

TWO_STATES = {"kind": "tabular", "horizon": 2, "start": 0, "rewards": [[0], [1]]}


def notes(mdp):
    return planned(experiment(mdp)).notes


def adjustments(mdp):
    """The smallest MDP that shows an adjustment often has nothing to learn."""
    return [note for note in notes(mdp) if not note.startswith("Every policy earns the same")]


def test_dense_and_sparse_spellings_give_the_same_solution():
    mdp = random_mdp(3, (4, 6, 3), rewards=(-3, 8))
    rows = [
        (state, action, successor, mdp.transitions[0, state, action, successor] / 2, reward)
        for state, action, successor in np.argwhere(mdp.transitions[0]).tolist()
        # Each transition in two halves, whose rewards average to the pair's.
        for reward in mdp.rewards[0, state, action] + np.array([-1, 1])
    ]
    shuffled = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    assert_allclose(solved(sparse(*shuffled, horizon=4)).q, solved(tabular(mdp)).q, atol=1e-12)


def test_terminal_transition_pays_and_leads_to_one_added_state():
    mdp = sparse((0, 0, 1, 1, 0.5, True), (1, 0, 0, 0.5, 1, True), (1, 0, 1, 0.5, 1))
    transitions, rewards, start = written_out(mdp)
    assert_array_equal(transitions[0, :, 0], [[0, 0, 1], [0, 0.5, 0.5], [0, 0, 1]])
    assert_array_equal(rewards[0, :, 0], [0.5, 1, 0])
    assert_array_equal(start, [0.5, 0.5, 0])


def test_no_state_is_added_without_a_terminal_transition():
    assert solved(sparse((0, 0, 1, 1), (1, 0, 0, 1))).q.shape == (3, 2, 1)


def test_a_missing_action_is_unavailable_and_a_missing_state_loops():
    mdp = sparse((0, 3, 0, 1, 0.75), (0, 1, 2, 1, 0.25))
    transitions, rewards, _ = written_out(mdp)
    assert_array_equal(transitions[0], np.eye(4, 3)[[[3, 2, 3, 0], [1] * 4, [2] * 4]])
    assert_array_equal(rewards[0], [[0, 0.25, 0, 0.75], [0] * 4, [0] * 4])
    assert qreuse_core.solve(mdp).q[-1][0] == [None, 0.25, None, 0.75]


def test_missing_action_is_no_free_way_out_of_costs():
    rows = (0, 0, 1, 0.5, -1), (0, 0, 1, 0.5, -3), (0, 1, 0, 1, -1), (1, 1, 0, 1, -1, True)
    # Pay 2 on average to reach state 1, and 1 to end there; staying would cost 5.
    assert solved(sparse(*rows, horizon=5, start=0)).start_value == -3


def test_probabilities_typed_to_five_places_are_normalised():
    mdp = TWO_STATES | {"transitions": [[[0.33333, 0.66666]], [[0, 1]]]}
    assert solved(mdp).start_value == pytest.approx(2 / 3, abs=1e-15)
    listed = sparse((0, 0, 0, 0.33333), (0, 0, 1, 0.66666, 0.5))
    assert written_out(listed).rewards[0, 0, 0] == pytest.approx(1 / 3, abs=1e-15)
    assert_allclose(written_out(CHAIN | {"start": [0.33333] * 3}).start, 1 / 3, rtol=1e-15)


@pytest.mark.parametrize("total", [0.9998, 1.0002, 0])
def test_probabilities_further_off_are_refused_by_step_state_and_action(total):
    mdp = tabular(random_mdp(0, moves_vary=True))
    mdp["transitions"][3][2][1] = [total, 0, 0]
    fault = fault_of(experiment(mdp))
    assert fault.pointer == "/mdp/transitions/3/2/1"
    assert f"step 3, state 2, action 1 sum to {total}" in fault.detail

    fault = fault_of(experiment(sparse((0, 0, 0, 1), (2, 1, 0, total))))
    assert fault.pointer == "/mdp/rows/1"
    assert f"state 2, action 1 sum to {total}" in fault.detail


def test_rounding_in_an_average_does_not_rescale_the_rewards():
    rows = [(0, 0, successor, p, 1) for successor, p in enumerate([0.1, 0.2, 0.3, 0.15, 0.25])]
    assert not any("scaled" in note for note in notes(sparse(*rows)))


@pytest.mark.parametrize(
    ("mdp", "words"),
    [
        (sparse((0, 0, 0, 1, -2)), "scaled from [-2, 0]"),
        (sparse((0, 0, 0, 1, 5)), "scaled from [0, 5]"),
        (sparse((0, 0, 0, 0.5, 1), (0, 0, 0, 0.5, 0)), "averaged"),
        (sparse((0, 0, 1, 1)), "no rows"),
        (sparse((0, 0, 0, 1, 0, True)), "absorbing state, 1"),
        (sparse((0, 0, 0, 0.99999)), "normalised"),
        (TWO_STATES | {"transitions": [[[0.33333, 0.66666]], [[0, 1]]]}, "normalised"),
    ],
)
def test_each_adjustment_has_its_note(mdp, words):
    (note,) = adjustments(mdp)
    assert words in note


@pytest.mark.parametrize("mdp", [CHAIN, tabular(random_mdp(0)), sparse((0, 0, 0, 1, 1))])
def test_no_adjustment_no_note(mdp):
    assert adjustments(mdp) == []


def test_notes_of_a_source_mdp_say_so_and_are_not_repeated():
    source = OPTIMAL | {"mdp": sparse((0, 0, 0, 1 + 1e-8, 1), (0, 1, 0, 1, 0))}
    (note,) = run(CHAIN, reusing(source), reusing(source), sweep={"episodes": [1, 2]}).notes
    assert note.startswith("Source MDP")


def in_layout(table, layout):
    return table if layout == "SAS" else table.swapaxes(-2, -3)


@pytest.mark.parametrize("layout", ["SAS", "ASS"])
@pytest.mark.parametrize("shape", [(2, 4, 3), (2, 3, 3), (3, 3, 3)], ids=str)
class TestArrays:
    def check(self, mdp, transitions, rewards, layout, **more):
        horizon = len(mdp.rewards)
        spec = mdp_from_arrays(
            in_layout(transitions, layout),
            rewards,
            layout=layout,
            horizon=horizon,
            start=mdp.start,
            **more,
        )
        task = solved(spec)
        assert_allclose(task.q, plain_learners.optimal_q(mdp.transitions, mdp.rewards), atol=1e-12)
        assert_allclose(task.mdp.start, mdp.start)

    def test_rewards_by_state_and_action(self, shape, layout):
        mdp = random_mdp(0, shape)
        self.check(mdp, mdp.transitions[0], mdp.rewards[0], layout)

    def test_rewards_by_state(self, shape, layout):
        mdp, rewards = random_mdp(0, shape), np.arange(shape[1])
        mdp = mdp._replace(rewards=np.broadcast_to(rewards[:, None], shape))
        self.check(mdp, mdp.transitions[0], rewards, layout, paid="on_leaving")
        arriving = mdp._replace(rewards=mdp.transitions @ rewards)
        self.check(arriving, mdp.transitions[0], rewards, layout, paid="on_arrival")
        with pytest.raises(SpecError, match="`paid`"):
            self.check(mdp, mdp.transitions[0], rewards, layout)

    def test_rewards_by_transition(self, shape, layout):
        mdp = random_mdp(0, shape)
        rewards = np.random.default_rng(1).random(mdp.transitions[0].shape)
        mdp = mdp._replace(rewards=(mdp.transitions * rewards).sum(axis=-1))
        self.check(mdp, mdp.transitions[0], in_layout(rewards, layout), layout)

    def test_tables_by_step(self, shape, layout):
        mdp = random_mdp(0, shape, moves_vary=True, rewards_vary=True)
        self.check(mdp, mdp.transitions, mdp.rewards, layout)


def test_spec_from_arrays_runs_as_it_stands():
    chain = written_out(CHAIN)
    spec = mdp_from_arrays(chain.transitions[0], chain.rewards[0], layout="SAS", horizon=3)
    assert_array_equal(run(spec).regret(0), run(CHAIN).regret(0))


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"layout": "SSA"}, "/layout"),
        ({"layout": "ASS"}, "/transitions"),
        ({"transitions": np.eye(3)}, "/transitions"),
        ({"transitions": np.ones((3, 2, 3))}, "/transitions/0/0"),
        ({"rewards": np.zeros((2, 3))}, "/rewards"),
        ({"rewards": np.zeros((2, 3, 3))}, "/rewards"),
        ({"rewards": np.full((3, 2), np.nan)}, "/rewards"),
        ({"start": 3}, "/start"),
        ({"horizon": 0}, "/horizon"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(change, pointer):
    arguments = {
        "transitions": np.full((3, 2, 3), 1 / 3),
        "rewards": np.zeros((3, 2)),
        "layout": "SAS",
        "horizon": 2,
    }
    with pytest.raises(SpecError) as refusal:
        mdp_from_arrays(**arguments | change)
    assert refusal.value.faults[0].pointer == pointer


def test_arrays_in_the_other_layout_are_told_so():
    with pytest.raises(SpecError, match="`layout`: SAS"):
        mdp_from_arrays(np.full((3, 2, 3), 1 / 3), np.zeros((3, 2)), layout="ASS", horizon=2)


def test_probabilities_just_at_the_tolerance_are_normalised():
    assert planned(experiment(sparse((0, 0, 0, 0.0015), (0, 0, 1, 0.9984)))).notes
