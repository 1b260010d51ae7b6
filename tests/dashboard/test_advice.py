"""An assessment's page."""

import json

import pytest
from playwright.sync_api import expect

from tests.dashboard.helpers import column, figure, id_of

# Repairs cost less than going on with a worn machine, which the table does not know.
ROWS = [(0, 0, 1, 0), (0, 1, 0, 3), (1, 0, 1, 4), (1, 1, 0, 2)]
FIELDS = "state", "action", "next_state", "cost"
MACHINE = {
    "mdp": {
        "kind": "sparse",
        "horizon": 4,
        "start": 0,
        "rows": [dict(zip(FIELDS, row, strict=True), probability=1) for row in ROWS],
    },
    "source": {"kind": "table", "q": [[1, 2], [3, 9]], "costs": True},
    "learner": {"kind": "q_learning", "alpha": 0.5, "epsilon": 0.1},
    "episodes": 20,
    "seeds": 4,
    "tuning_seeds": 2,
}


def test_the_advice_leads_with_its_files_and_the_ways_follow(tab, page, one_service):
    path = one_service.http.post("/v1/assessments", json=MACHINE).headers["Location"]
    one_service.ended(path)
    advice = one_service.get(f"{path}/advice")
    ways = {way["role"]: way | {"arm": arm} for arm, way in enumerate(advice["ways"])}
    best, start = ways[advice["best_table"]], ways[advice["recommended"]]
    page.set_viewport_size({"width": 390, "height": 800})
    tab.open(one_service, path)

    expect(page.locator(".tile strong")).to_have_count(3)
    assert " ".join(page.locator(".answer p").all_inner_texts()) == advice["conclusion"]
    means = [each["mean"] for each in (best["final_return"], start["score"])]
    assert list(map(figure, page.locator(".tile strong").all())) == pytest.approx(
        [12, *means], 0.01
    )
    ranked = sorted(ways.values(), key=lambda way: way["score"]["mean"])
    table = tab.card("The six ways")
    expect(table.locator(".arm")).to_have_text([way["label"] for way in ranked])
    scores = list(map(figure, column(table, "Score").all()))
    assert scores == pytest.approx([way["score"]["mean"] for way in ranked], 0.01)
    expect(table.locator(".marked .arm")).to_have_text(start["label"])
    expect(tab.card("Tuning").locator("tbody tr").first).to_contain_text("chosen")
    assert not tab.overflows()

    tab.choose("Tables of", "Table, learning on")
    for title, name, way, what in [
        ("Its policy", "your-policy", ways["freeze"], "policy"),
        ("The best table", "best-table", best, "table"),
        ("The table to start from", "start", start, "start"),
        ("The learned table", "arm-1-table", ways["keep"], "table"),
    ]:
        filename, content = tab.download(title, "JSON")
        assert filename == f"{id_of(path)}-{name}.json"
        assert json.loads(content) == one_service.get(f"{path}/arms/{way['arm']}/learned/{what}")


def test_an_assessment_of_the_last_release_shows_its_own_arms_and_numbers(tab, page, upgraded):
    service, kept = upgraded
    path = kept["paths"]["assessment"]
    arms = kept["answers"]["assessment"]["/summary"]["arms"]
    tab.open(service, path)
    expect(tab.card("Arms").locator(".arm")).to_have_text([arm["label"] for arm in arms])
    totals = list(map(figure, column(tab.card("Arms"), "Total regret").all()))
    assert totals == pytest.approx([arm["total_regret"]["mean"] for arm in arms], 0.006)
    expect(tab.card("The hedge's shares")).to_be_visible()
    expect(tab.card("The six ways")).to_be_hidden()
    assert tab.download("The learned table", "NPY")[1].startswith(b"\x93NUMPY")
