import pytest

from qreuse_core.analysis.naming import Names, brief, short_path, written
from qreuse_core.figures.tables import ResultsTable
from tests.core.helpers import CHAIN, UCB_H, run


def test_arms_are_named_by_the_values_that_they_used_and_repeats_are_shown_once():
    sweep = {"mdp.slip": [0.1], "algorithms.1.c": [0.1, 0.2]}
    results = run(CHAIN, {"kind": "psrl"}, UCB_H, {"kind": "ucbvi"}, sweep=sweep)
    names = [Names(results.arms).of(arm) for arm in results.arms if arm.repeats is None]
    assert names == ["PSRL", "UCB-H, c = 0.1", "UCBVI", "UCB-H, c = 0.2"]
    assert results.arms[3].params == {"mdp.slip": 0.1, "algorithms.1.c": 0.2}
    for baseline, shown in (0, [1, 2, 4]), (1, [0, 2, 3, 5]):
        table = ResultsTable(results.summary(), results.comparison(baseline=baseline))
        assert [row.arm.index for row in table.distinct_rows if row.comparison] == shown


def test_a_path_is_shortened_unless_that_would_be_ambiguous():
    paths = ["mdp.slip", "algorithms.0.reuse.source.mdp.slip", "mdp.tasks.0", "algorithms.0.c"]
    shortened = [short_path(path, paths) for path in paths]
    assert shortened == ["mdp.slip", "source.mdp.slip", "tasks.0", "c"]
    assert short_path("episodes") == "episodes"
    assert short_path("algorithms.0.reuse.source.episodes") == "source.episodes"


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1e-5, "first", None], ["1e-05", "first", "null"]),
        ([["S" * 30], ["G" * 30]], ["#1", "#2"]),
        ([CHAIN, CHAIN | {"states": 9}], ["(states = 3)", "(states = 9)"]),
        ([CHAIN, {"kind": "garnet", "seed": 1}], ["(kind = chain)", "(kind = garnet)"]),
    ],
)
def test_long_values_are_told_apart_briefly(values, texts):
    assert brief(values) == texts


def test_a_hedges_common_value_is_written_once():
    assert (
        written({"algorithms.0.c": 0.1, "algorithms.1.c": 0.1, "budget": 2})
        == "c = 0.1, budget = 2"
    )
