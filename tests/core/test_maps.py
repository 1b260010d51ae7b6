"""Where an arm went, what it would do there, and what that cost it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import qreuse_core
from tests.core.helpers import SLIPPERY_CHAIN, UCB_H, grid, reusing, run

LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 8}
GARNETS = {"kind": "garnet", "states": 5, "actions": 3, "branching": 2, "horizon": 4, "seed": "run"}
ROOM = grid("S.#.", "..#.", ".G#.", horizon=4)


def legend_of(figure):
    return {text.get_text() for text in figure.legends[0].get_texts()}


@pytest.mark.parametrize("mdp", [SLIPPERY_CHAIN, LAKE, GARNETS, ROOM], ids=lambda mdp: mdp["kind"])
def test_the_cells_of_a_regret_map_add_up_to_the_sampled_regret(mdp):
    results = run(mdp, UCB_H | {"c": 0.01}, regret="sampled", keep_q=True, seeds=3)
    totals = results.regret(0).sum(axis=1)
    assert totals.min() > 0
    assert np.sum(results.map_values(0, "regret").values) == pytest.approx(totals.mean())
    assert np.sum(results.map_values(0, "regret", seed=2).values) == pytest.approx(totals[2])


def test_a_visits_map_is_the_mean_of_the_kept_counts():
    results = run(SLIPPERY_CHAIN, keep_q=True, seeds=3)
    visits = results.visits(0)
    assert_array_equal(visits.sum(axis=(2, 3)), 40)
    assert_allclose(results.map_values(0, "visits").values, visits.mean(axis=0).sum(axis=0))
    assert_allclose(results.map_values(0, "visits", step=1).values, visits.mean(axis=0)[1])


def test_a_policy_map_shows_ties_walls_goals_and_unvisited_states():
    results = run(ROOM, reusing(freeze=True), keep_q=True)
    shown = results.map_values(0, "policy", step=0)
    # The goal lies down and to the right, and both ways are as short.
    assert dict(zip(shown.action_names, shown.values[0], strict=True)) == {
        "left": 0,
        "down": 1,
        "right": 1,
        "up": 0,
    }
    assert np.flatnonzero(shown.visited).tolist() == [0]
    figure = results.map(0, "policy")
    assert legend_of(figure) == {"never visited", "wall", "start", "goal", "greedy action"}


def test_an_mdp_is_drawn_with_its_optimal_values():
    axes = qreuse_core.plot_mdp(ROOM).axes[0]
    drawn, values = axes.images[0].get_array(), np.reshape(qreuse_core.solve(ROOM).v[0], (3, 4))
    assert_array_equal(drawn.mask.nonzero()[1], 2)
    assert_array_equal(drawn.compressed(), np.delete(values, 2, axis=1).ravel())


def test_names_label_the_axes_and_stay_text():
    rows = [
        {"state": state, "action": action, "next_state": action, "probability": 1, "reward": action}
        for state, action in np.ndindex(2, 2)
    ]
    names = {"state_names": [r"$\frac$", "dry"], "action_names": ["wait", "_go"]}
    figure = qreuse_core.plot_mdp({"kind": "sparse", "horizon": 2, "rows": rows} | names)
    figure.draw_without_rendering()
    assert [each.get_text() for each in figure.axes[0].get_xticklabels()] == names["state_names"]
    assert [each.get_text() for each in figure.axes[0].get_yticklabels()] == names["action_names"]


def test_long_names_take_no_room_from_the_cells():
    def height(name):
        rows = [
            {"state": state, "action": 0, "next_state": 0, "probability": 1, "reward": state}
            for state in range(8)
        ]
        names = [f"{name}{state}" for state in range(8)]
        mdp = {"kind": "sparse", "horizon": 2, "rows": rows, "state_names": names}
        figure = qreuse_core.plot_mdp(mdp)
        figure.draw_without_rendering()
        return figure.axes[0].bbox.height

    assert height("the warehouse with the number ") == pytest.approx(height("s"), rel=0.02)


@pytest.mark.parametrize(
    ("keep_q", "options", "cause"),
    [(False, {}, "keep_q"), (True, {"step": 5}, "0 to 4"), (True, {"seed": 9}, "no run")],
)
def test_a_map_that_cannot_be_drawn_says_why(keep_q, options, cause):
    with pytest.raises(ValueError, match=cause):
        run(SLIPPERY_CHAIN, keep_q=keep_q).map(0, **options)


def test_no_map_is_drawn_from_a_plugin_that_has_changed_since():
    def register(layout, version):
        qreuse_core.register_mdp("test.moving", version=version)(lambda: grid(layout))

    register("S.G", 1)
    results = run({"kind": "test.moving"}, keep_q=True)
    assert np.sum(results.map_values(0, "regret").values) > 0
    register("GS.", 2)
    with pytest.raises(ValueError, match="is not the code that it ran with"):
        results.map_values(0, "regret")
