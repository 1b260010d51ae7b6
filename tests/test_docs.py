"""The manual's commands run as they are written, and its links and lists hold."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import qreuse_core
from qreuse_core.files.specs import parse_spec
from qreuse_core.registry import ALGORITHMS, MDPS
from service.limits import Limits
from tests.conftest import ROOT, require
from tests.core.helpers import experiment, planned
from tests.stack import QREUSE

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def execute(command, service, folder):
    path = f"{Path(QREUSE).parent}{os.pathsep}{os.environ['PATH']}"
    env = service.env | {"QREUSE_URL": service.url, "PATH": path, "no_proxy": "*"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_make_demo_prints_the_papers_totals(one_service):
    assert blocks("README.md", "sh")[0].startswith("make demo")
    # The tests run in the environment that it would set up.
    command = ["make", "--old-file=.venv/.product", f"BIN={Path(QREUSE).parent}", "demo"]
    printed = execute(command, one_service, ROOT)
    assert re.search(r"UCB-H +[89]\d\.\d+ \[[\d.]+, [\d.]+\]", printed)
    assert re.search(r"without A2 +41 \[41, 41\]", printed)
    assert re.search(r"Max-Optimal +4 \[4, 4\]", printed)


def test_the_readme_reaches_a_result_with_curl(one_service):
    require("curl")
    printed = execute(["bash", "-ec", blocks("README.md", "sh")[1]], one_service, ROOT)
    experiment, end = json.JSONDecoder().raw_decode(printed)
    assert experiment["status"] == "succeeded"
    assert [arm["total_regret"]["mean"] for arm in json.loads(printed[end:])["arms"]][1:] == [41, 4]


def test_the_quickstart(one_service, tmp_path):
    script = "\n".join(blocks("docs/quickstart.md", "sh"))
    printed = " ".join(execute(["bash", "-ec", script], one_service, tmp_path).split())
    assert "The best table is the planned one, which earns 3.95" in printed
    assert re.search(r"Table, frozen [^A-Z]* recommended", printed)
    assert "against the optimal 3.95" in printed
    assert re.search(r"My table.* better", printed)
    assert (tmp_path / "rain.png").read_bytes().startswith(b"\x89PNG")
    assert np.array_equal(np.load(tmp_path / "start.npy"), np.load(tmp_path / "table.npy"))

    (program,) = blocks("docs/quickstart.md", "python")
    assert "(20, 1000)" in execute([sys.executable, "-c", program], one_service, tmp_path)


def test_a_researcher_gets_from_a_spec_to_a_verified_bundle(one_service, tmp_path):
    script = "\n".join(blocks("docs/researchers.md", "sh"))
    printed = execute(["bash", "-ec", script], one_service, tmp_path)
    assert len(re.findall(r"With the old table.* better", printed)) == 3
    assert (tmp_path / "drift.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "drift.tex").read_text().count(r"\textbf") == 3
    assert "Verified" in printed


def test_last_years_plan(one_service, tmp_path):
    printed = execute(["bash", "-ec", *blocks("docs/assessment.md", "sh")], one_service, tmp_path)
    assert re.search(r"Cost 29\.189\d, against the optimal 17\.00", printed)


def test_a_plugin_goes_from_nothing_to_a_verdict(one_service, tmp_path):
    # With no URL, the command starts a service that has the plugin.
    script = "\n".join(["unset QREUSE_URL", *blocks("docs/extending.md", "sh")])
    printed = execute(["bash", "-ec", script], one_service, tmp_path)
    assert re.search(r"lab\.softmax .* worse", printed)


def test_the_manuals_client_runs(one_service, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (program,) = blocks("docs/clients.md", "python")
    assert "Use “Max-Optimal”" in execute([sys.executable, "-c", program], one_service, tmp_path)
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")


def test_the_notebook_runs(one_service, tmp_path):
    printed = execute([sys.executable, ROOT / "examples/notebook.py"], one_service, tmp_path)
    # The table helps at two of the three bonuses, but not clearly against the best baseline.
    assert re.search(r"Reuse, c = 0.01 .* better", printed)
    assert "of “From scratch, c = 0.003”, but that may be luck" in printed
    assert qreuse_core.load(tmp_path / "study.zip").arms


def test_the_manuals_bonus_and_mdp_run():
    for code in blocks("docs/extending.md", "python"):
        exec(code.replace('"lab.', '"manual.'), {"qreuse_core": qreuse_core})
    spec = experiment({"kind": "manual.corridor", "length": 2}, {"kind": "manual.fast_decay"})
    spec["algorithms"][0]["reuse"] = {
        "source": {"kind": "optimal"},
        "rule": {"kind": "manual.shrink"},
    }
    # The goal is three moves away, and pays for the last two of the four steps.
    assert qreuse_core.run(spec).summary().arms[0].start_value == 2


@pytest.mark.parametrize("page", ["spec", "algorithms", "transfer", "mdps"])
def test_the_manuals_parts_of_a_spec_are_valid(page, tmp_path):
    np.save(tmp_path / "q.npy", np.zeros((3, 2)))
    for text in blocks(f"docs/{page}.md", "yaml"):
        part = parse_spec(text.encode(), tmp_path / "part.yaml")
        if "kind" in part:
            part = {"mdp": part} if part["kind"] in MDPS else {"algorithms": [part]}
        assert planned(experiment() | part).runs


def test_the_manual_lists_every_tuning_grid():
    text = (ROOT / "docs/algorithms.md").read_text().partition("## Tuning grids")[2]
    for kind in ALGORITHMS:
        for field, values in kind.spec.own_grid.items():
            listed = f"`{field}`: {', '.join(f'{value:g}' for value in values)}"
            assert re.search(rf"`{kind.name}`.*{re.escape(listed)}( \||;)", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_manual_lists_every_limit():
    text = (ROOT / "docs/http-api.md").read_text()
    assert [name for name in Limits.model_fields if f"`{name}`" not in text] == []
