"""MDPs in other tools' habits: names, alphabets, orders of axes and Gymnasium's options."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qreuse_core import SpecError, solve
from qreuse_core.library.solving import ALL_ALIKE
from qreuse_core.mdps.building import build, outline_of
from qreuse_core.simulators.listed import mdp_from_gymnasium
from tests.core.helpers import CHAIN, grid, parsed_mdp, random_mdp, run, solved, sparse, written_out

NAMED = ("low", "rest", "low", 1, 0.1), ("low", "go", "top", 1, 0), ("top", "go", "top", 1, 1, True)


def outline(mdp):
    return outline_of(parsed_mdp(mdp))


def refusal(mdp):
    with pytest.raises(SpecError) as raised:
        outline(mdp)
    return str(raised.value)


def toy(name="FrozenLake-v1", horizon=10, **options):
    return {"kind": "gymnasium", "id": name, "horizon": horizon, "options": options}


def assert_same(one, other):
    for ours, theirs in zip(written_out(one), written_out(other), strict=True):
        assert_array_equal(ours, theirs)


def test_names_stand_for_indices():
    numbered = (0, 0, 0, 1, 0.1), (0, 1, 1, 1, 0), (1, 1, 1, 1, 1, True)
    assert_same(sparse(*NAMED, start="top"), sparse(*numbered, start=1))
    named = outline(sparse(*NAMED, state_names=["top", "low", "(end)"]))
    assert named.state_names == ("top", "low", "(end)", "((end))")
    assert [named.index("state", "low"), named.index("action", "go")] == [1, 1]


@pytest.mark.parametrize(
    ("mdp", "expected"),
    [
        (sparse(*NAMED, start="tops"), "/start: the MDP has no state 'tops'; did you mean 'top'?"),
        (sparse(*NAMED, start="(end)"), "/start: give a state from 0 to 1"),
        (sparse(*NAMED, action_names=["rest"]), "/rows/1/action: the MDP has no action 'go'"),
        (sparse(*NAMED, state_names=["low", "low"]), "/state_names: 'low' appears 2 times"),
        (sparse((0, 0, 0, 1), (1, 0, "1", 1)), "/rows/1/next_state: give every state a name or"),
        (sparse((0, 0, 1, 1), state_names=["a"]), "/rows/0/next_state: the MDP has no state 1"),
        (grid("Sw"), "/layout/0: 'w' is none of"),
        (grid("Sw", legend={"w": None}), "/legend/w: give `.`, `#`"),
        (toy("Taxi-v4", fickle_passenger=True), "/options/fickle_passenger: a fickle passenger"),
    ],
)
def test_refusals(mdp, expected):
    assert refusal(mdp).startswith(expected)


def test_a_grid_in_another_alphabet_and_as_one_string():
    legend = {"w": "#", " ": ".", "a": "S", "X": "G"}
    theirs = grid(legend=legend) | {"layout": "\r\nwa \r\n wX\r\n"}
    assert_same(theirs, grid("#S.", ".#G"))
    assert outline(theirs).tiles == ("#S.", ".#G")


def test_a_terminal_goal_pays_once():
    assert solved(grid("S.G", horizon=9)).start_value == 8
    assert solved(grid("S.G", horizon=9, terminal_goal=True)).start_value == 1
    assert solved(grid("S.G", horizon=9, terminal_goal=True, start=2)).start_value == 0


@pytest.mark.parametrize("mdp", [grid("...", ".S.", "..G"), toy("CliffWalking-v1")])
def test_directions_are_where_the_actions_lead(mdp):
    drawn, (transitions, _, _) = outline(mdp), written_out(mdp)
    inner = drawn.grid_width + 1
    moves = [down * drawn.grid_width + right for down, right in drawn.directions]
    assert_array_equal(transitions[0, inner].argmax(axis=-1), inner + np.array(moves))
    assert "".join(drawn.tiles).index("S") == written_out(mdp).start.argmax()


def test_pymdptoolboxs_order_is_advised_and_then_read():
    mdp = random_mdp(0, (5, 3, 2))
    ours = {"kind": "tabular", "horizon": 5, "rewards": mdp.rewards[0].tolist()}
    theirs = ours | {"transitions": mdp.transitions[0].swapaxes(0, 1).tolist()}
    assert refusal(theirs).endswith("give `layout`: ASS")
    assert_same(theirs | {"layout": "ASS"}, ours | {"transitions": mdp.transitions[0].tolist()})


def test_an_order_that_cannot_be_told_is_refused_until_it_is_given():
    mdp = {"kind": "tabular", "horizon": 4, "start": 0, "rewards": [[0.1, 0], [0.2, 1]]}
    mdp["transitions"] = [[[1, 0], [1, 0]], [[0, 1], [0, 1]]]
    with pytest.raises(SpecError, match=r"^/layout: S = A"):
        outline(mdp)
    for layout, value in ("SAS", 0.4), ("ASS", 3):
        assert outline(mdp | {"layout": layout}).notes == ()
        assert solved(mdp | {"layout": layout}).start_value == pytest.approx(value)


def has_nothing_to_learn(mdp):
    return "nothing_to_learn" in [each.code for each in run(mdp).summary().findings]


@pytest.mark.parametrize(
    "mdp",
    [
        grid("S.."),
        grid("S#G"),
        grid("S..G", horizon=2),
        toy(desc="SF\nHF"),
        toy(horizon=5),
        CHAIN | {"states": 9, "start": 0},
        sparse((0, 0, 0, 1), (0, 1, 0, 1)),
        sparse((0, 0, 0, 1, -1), (0, 1, 0, 1, -1)),
        sparse((0, 0, 1, 1, 1), (1, 0, 0, 1)),
    ],
)
def test_users_are_told_if_every_policy_earns_the_same(mdp):
    assert sum(note.startswith(ALL_ALIKE) for note in solve(mdp).notes) == 1
    assert has_nothing_to_learn(mdp)


@pytest.mark.parametrize(
    "mdp",
    [
        grid("S..G", horizon=3),
        grid("S#.G", start=2),
        toy(horizon=6),
        toy(desc=["SFH"], reward_schedule=[1, -1, 0]),
        sparse((0, 0, 0, 1, -1), (0, 1, 0, 1, -1, True)),
    ],
)
def test_no_such_note_where_a_choice_matters(mdp):
    assert not any(note.startswith(ALL_ALIKE) for note in solve(mdp).notes)
    assert not has_nothing_to_learn(mdp)


@given(
    st.lists(st.text("SFHG", min_size=3, max_size=3), max_size=3),
    st.booleans(),
    st.sampled_from([0, 0.1, 1 / 3, 0.8, 1]),
    st.lists(st.integers(-5, 5), min_size=3, max_size=3),
)
def test_lakes_are_gymnasiums_to_the_bit(rows, is_slippery, success_rate, reward_schedule):
    options = {"desc": [*rows, "FSF"], "is_slippery": is_slippery, "success_rate": success_rate}
    options["reward_schedule"] = reward_schedule
    theirs = mdp_from_gymnasium(gymnasium.make("FrozenLake-v1", **options), horizon=10)
    for field in "shape", "nonzeros", "absorbing", "scale", "outcomes":
        assert getattr(outline(toy(**options)), field) == getattr(outline_of(theirs), field)
    built = (build(mdp, drawn=True).dynamics for mdp in (parsed_mdp(toy(**options)), theirs))
    for ours, expected in zip(*built, strict=True):
        assert_array_equal(ours, expected)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {"map_name": "8x8"}),
        ("FrozenLake8x8-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True, "rainy_probability": 0.5}),
    ],
)
def test_options_mean_what_they_do_in_gymnasium(name, options):
    theirs = solved(mdp_from_gymnasium(gymnasium.make(name, **options), horizon=20))
    ours = solved(toy(name, 20, **options))
    assert_array_equal(ours.q, theirs.q)
    assert_allclose(ours.mdp.start, theirs.mdp.start)


def test_an_option_without_effect_gets_a_note():
    assert (
        "`success_rate` has no effect" in outline(toy(is_slippery=False, success_rate=1)).notes[-1]
    )


def test_any_environment_with_a_transition_table():
    assert mdp_from_gymnasium(gymnasium.make("FrozenLake-v1")).horizon == 100
    table = {(0, 0): [[(1, (0, 1), 2, False)]], (0, 1): [[(1, (0, 0), 0, True)]]}
    env = SimpleNamespace(P=table, reset=lambda seed: ((0, 1), {}))
    mdp = mdp_from_gymnasium(env, horizon=3)
    assert (mdp.state_names, mdp.start) == (["(0, 0)", "(0, 1)"], "(0, 1)")

    env.reset = lambda seed: ((0, seed % 2), {})
    with pytest.raises(SpecError, match="give `start`"):
        mdp_from_gymnasium(env, horizon=3)
    assert solved(mdp_from_gymnasium(env, horizon=3, start="uniform")).start_value == 1
    with pytest.raises(SpecError, match="no transition table"):
        mdp_from_gymnasium(gymnasium.make("Blackjack-v1"))
