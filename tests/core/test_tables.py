"""Results as tables: for a paper, a notebook and pandas. Labels stay text in each."""

import csv
import io
import subprocess

import pytest

from tests.conftest import require
from tests.core.helpers import CHAIN, UCB_H, reusing, run

LABELS = [r"50% \input{x}", "a_b | *c*", "=1+1", "<img src=x>"]


@pytest.fixture(scope="module")
def results():
    frozen = [{"kind": "max_optimal", "label": label} for label in LABELS[1:]]
    return run(CHAIN, UCB_H | {"label": LABELS[0]}, *frozen, episodes=100, seeds=10, name="<b>")


def test_latex(results):
    lines = results.tabulate("latex").replace(r"\raggedright ", "").splitlines()
    assert lines[4].startswith(r"0 & 50\% \textbackslash{}input\{x\} & ")
    assert lines[5].startswith(r"1 & a\_b \textbar{} *c* & ")
    assert [line.split()[-2] for line in lines[4:6]] == ["baseline", "better"]


def test_markdown(results):
    text = results.tabulate("markdown")
    assert r"| a\_b \| \*c\* |" in text
    assert "| &lt;img src=x&gt; |" in text


def test_csv_has_every_digit_and_no_formula(results):
    rows = list(csv.DictReader(io.StringIO(results.tabulate("csv"))))
    assert [row["label"] for row in rows] == [*LABELS[:2], "'=1+1", LABELS[3]]
    assert float(rows[0]["total_regret_mean"]) == results.summary().arms[0].total_regret.mean


def test_results_show_themselves_as_text_and_as_html(results):
    assert all(label in repr(results) for label in LABELS)
    assert results.comparison().conclusion in repr(results)
    page = results._repr_html_()
    assert "<td>&lt;img src=x&gt;</td>" in page
    assert "<img" not in page
    assert "<b>&lt;b&gt;</b>" in page


def test_dataframes_are_flat():
    results = run(CHAIN, UCB_H, {"kind": "psrl"}, sweep={"mdp.states": [3, 4]})
    episodes = results.to_pandas()
    assert list(episodes) == ["arm", "label", "seed", "episode", "regret", "mdp.states"]
    assert episodes[episodes.arm == 3].regret.tolist() == results.regret(3).ravel().tolist()
    summary, comparisons = results.summary().to_pandas(), results.comparison().to_pandas()
    assert summary["mdp.states"].tolist() == [3, 3, 4, 4]
    assert summary.total_regret_mean[3] == pytest.approx(results.regret(3).sum(axis=1).mean())
    gaps = summary.total_regret_mean.diff()[1::2]
    assert comparisons.difference_mean.tolist() == pytest.approx(gaps.tolist())


@pytest.fixture(scope="module")
def drifting():
    source = {"kind": "optimal", "mdp": {"kind": "perturbed", "seed": "run"}}
    arms = UCB_H, reusing(source, cap=True), reusing(source, freeze=True) | {"label": "Frozen"}
    mdp = {"kind": "garnet", "states": 6, "actions": 3, "branching": 2, "horizon": 4}
    sweep = {"algorithms.*.reuse.source.mdp.rewards": [0, 0.1, 0.2, 0.4, 0.8, 1]}
    return run(mdp, *arms, sweep=sweep, episodes=1500, seeds=20)


def test_a_grid_has_methods_by_conditions_with_the_leaders_in_bold(drifting):
    head, _, *rows = (
        line.strip("| ").split(" | ") for line in drifting.tabulate(layout="grid").splitlines()
    )
    assert head[:3] == ["Method", "rewards = 0", "rewards = 0.1"]
    assert [row[0] for row in rows] == ["UCB-H", "UCB-H with reuse", "Frozen"]
    bold = [[cell.startswith("**") for cell in row[1:]] for row in rows]
    assert [row[0] for row in bold] == [False, True, True]
    assert not bold[2][-1]
    assert all(map(any, zip(*bold, strict=True)))


def test_latex_compiles_and_fits_the_page(drifting, results, tmp_path):
    require("pdflatex")
    long = run(CHAIN, UCB_H, sweep={"algorithms.0.c": [n / 100 for n in range(70)]}, episodes=2)
    tables = [
        each.tabulate("latex", layout=how)
        for each in (drifting, results, long)
        for how in ("list", "grid")
    ]
    body = "\n".join([r"\documentclass{article}\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(body)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout


def test_a_grid_gives_both_ends_of_a_lopsided_interval():
    mdp = {"kind": "river_swim", "states": 3, "horizon": 5}
    careless, careful = (UCB_H | {"c": c, "ceiling": "steps_left"} for c in (0.0001, 0.3))
    results = run(mdp, careless, careful, episodes=300, seeds=300, rewards="bernoulli")
    assert [each.arms for each in results.summary().findings if each.code == "rare_failures"] == [
        [0]
    ]
    first, second = results.tabulate("markdown", layout="grid").splitlines()[2:4]
    assert ("±" in first, "[" in first, "±" in second) == (False, True, True)
