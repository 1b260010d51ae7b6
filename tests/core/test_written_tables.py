"""Tables that the user wrote: one for all steps, `rescale`, and what is said of a misfit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.core.agreement import assert_follows_reference
from tests.core.helpers import (
    CHAIN,
    UCB_H,
    experiment,
    fault_of,
    planned,
    random_mdp,
    reusing,
    run,
    solved,
    sparse,
    tabular,
)

LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 5}
Q = np.random.default_rng(0).random((16, 4))
LOWER = UCB_H | {"ceiling": "steps_left"}
MACHINE = sparse(
    ("new", "run", "worn", 1, 1),
    ("new", "mend", "new", 1, 0.25),
    ("worn", "run", "worn", 1, 0.125),
    ("worn", "mend", "new", 1, 0),
)


def table(q, **names):
    return {"kind": "table", "q": np.asarray(q).tolist()} | names


def frozen(mdp, source, learner=UCB_H, **reuse):
    algorithm = reusing(source, learner, freeze=True, **reuse)
    return run(mdp, algorithm, episodes=1, seeds=1, keep_q=True)


def table_notes(mdp, q, learner=UCB_H, **reuse):
    notes = planned(experiment(mdp, reusing(table(q), learner, **reuse))).notes
    return [note for note in notes if note not in planned(experiment(mdp)).notes]


def test_one_table_serves_every_step_and_may_leave_out_the_absorbing_state():
    assert solved(LAKE).q.shape == (5, 17, 4)
    results = frozen(LAKE, table(Q))
    assert_array_equal(results.q(0)[0, :, :16], [Q] * 5)
    assert results.summary().arms[0].reuse.known_cells == 5 * 16 * 4
    whole = np.vstack([Q, np.zeros(4)])
    assert_array_equal(frozen(LAKE, table(whole)).q(0)[0], [whole] * 5)
    assert table_notes(LAKE, Q) == table_notes(LAKE, whole) == []


@pytest.mark.parametrize(
    ("q", "shape", "cause"),
    [
        (Q.T, [4, 16], "transposed"),
        (np.c_[np.arange(16), Q], [16, 5], "first column looks like an index"),
        (np.r_[[np.arange(4)], Q, [np.zeros(4)]], [18, 4], "first row looks like a header"),
        (np.zeros((64, 4)), [64, 4], "other states"),
        (Q[:, :3], [16, 3], "other actions"),
    ],
)
def test_a_misfit_is_refused_with_both_shapes_and_the_likely_cause(q, shape, cause):
    fault = fault_of(experiment(LAKE, reusing(table(q))))
    assert fault.pointer == "/algorithms/0/reuse/source/q"
    assert f"is {shape}, and the MDP needs [S, A] = [16, 4]" in fault.detail
    assert cause in fault.detail


def test_the_advised_maps_make_a_misfit_fit():
    large = np.random.default_rng(1).random((8, 8, 3))
    corner = [row * 8 + column for row in range(4) for column in range(4)]
    maps = {"state_map": corner, "action_map": [0, 1, 2, 0]}
    q = frozen(LAKE, table(large.reshape(64, 3)), **maps).q(0)[0, 0, :16]
    assert_array_equal(q, large[:4, :4].reshape(16, 3)[:, [0, 1, 2, 0]])


@pytest.mark.parametrize(
    ("q", "advice"), [(Q[None], "remove its outermost list"), (Q.reshape(2, 8, 4), "to [16, 4]")]
)
def test_a_table_by_step_that_misfits_is_refused(q, advice):
    assert advice in fault_of(experiment(LAKE, reusing(table(q)))).detail


def test_a_note_counts_the_cells_that_the_ceiling_cut():
    q = [[2.5, 0], [1.5, 0], [100, None]]
    # H is 3. The lower ceiling is 3, 2 and 1, which cuts one, two and three of the values.
    assert "cut 3 of the table's 15 known cells" in table_notes(CHAIN, q)[0]
    assert "cut 6 of the table's 15 known cells" in table_notes(CHAIN, q, LOWER)[0]
    assert "cut 6 of the table's 15 known cells" in table_notes(CHAIN, [q] * 3, LOWER)[0]
    assert table_notes(CHAIN, q, rescale=True) == []


def test_a_note_counts_the_cells_below_what_the_mdp_can_pay():
    (note,) = table_notes(CHAIN, [[-1, -2], [0, -3], [0, 0]])
    assert note.startswith("9 of the table's 18 known cells lie below")
    assert "rescale" in note


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (100, 0), (8, -50)])
def test_rescale_spans_what_can_be_earned_whatever_the_tables_units(factor, shift):
    q = factor * np.array([[0, 1], [2, 4], [3, 3]]) + shift
    shares = np.array([[0, 0.25], [0.5, 1], [0.75, 0.75]])
    rescaled = frozen(CHAIN, table(q), rescale=True).q(0)[0]
    assert_allclose(rescaled, [3 * shares, 2 * shares, shares])


def test_rescale_sends_equal_values_to_the_top():
    rescaled = frozen(CHAIN, table(np.full((3, 2), -7)), rescale=True).q(0)[0]
    assert_array_equal(rescaled, np.broadcast_to([[[3]], [[2]], [[1]]], (3, 3, 2)))


def test_rescale_comes_after_the_maps_and_before_cells_are_forgotten():
    q = [[0, 1], [2, 4], [3, 3], [-100, 100]]
    reuse = {"state_map": [0, 1, 2], "unknown": [{"state": 1}], "rescale": True}
    assert_allclose(frozen(CHAIN, table(q), **reuse).q(0)[0, 2, [0, 2]], [[0, 0.25], [0.75, 0.75]])


def test_rescale_in_other_units_follows_the_reference():
    source = table([[5, None], [-40, 0], [7, 1]])
    algorithm = reusing(source, LOWER, rescale=True, visits=3, margin=0.25)
    assert_follows_reference(random_mdp(0, rewards=(-10, 5)), algorithm, episodes=20)


def test_rescale_keeps_the_policy_that_the_ceiling_would_flatten():
    mdp = random_mdp(4, (4, 5, 3))
    discounted = 100 + solved(tabular(mdp)).q[0]
    cut, kept = (frozen(tabular(mdp), table(discounted), rescale=on) for on in (False, True))
    assert not np.ptp(cut.q(0))
    assert (kept.q(0).argmax(axis=-1) == discounted.argmax(axis=-1)).all()


def test_names_are_accepted_wherever_an_index_is():
    def regret(new, worn, run_, mend):
        cell = {"step": 1, "state": worn, "action": mend}
        source = {"kind": "optimal", "mdp": MACHINE | {"start": new}}
        maps = {"state_map": [worn, new], "action_map": [mend, run_]}
        algorithms = [
            {"kind": "max_optimal", "cell": cell},
            reusing(source, unknown=[{"state": new}, {"action": run_}], freeze=True, **maps),
        ]
        mdp = {"kind": "perturbed", "mdp": MACHINE, "rewards": 0.1}
        results = run(mdp, *algorithms, sweep={"mdp.start": [worn, new]}, keep_q=True)
        return [results.q(arm) for arm in range(4)]

    assert_array_equal(regret("new", "worn", "run", "mend"), regret(0, 1, 0, 1))


def test_a_source_mdp_is_matched_by_name():
    reordered = MACHINE | {"state_names": ["worn", "new"], "action_names": ["mend", "run"]}
    q = frozen(MACHINE, {"kind": "optimal", "mdp": reordered}).q(0)[0]
    assert_array_equal(q, solved(MACHINE).q)


def test_a_misspelt_name_gets_the_nearest():
    fault = fault_of(experiment(MACHINE, reusing(unknown=[{"action": "mnd"}])))
    assert fault.pointer == "/algorithms/0/reuse/unknown/0/action"
    assert "did you mean 'mend'?" in fault.detail
