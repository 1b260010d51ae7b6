"""An experiment's results: the answer, the arms, the figures and the files."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from qreuse_core.files.specs import read_spec
from tests.conftest import ROOT
from tests.dashboard.helpers import TINY, column, drawn, figure, id_of


def test_the_page_leads_with_the_conclusion_and_shows_the_api_figures(
    tab, page, one_service, paper
):
    summary, comparison = (one_service.get(f"{paper}/{each}") for each in ("summary", "comparison"))
    labels = [arm["label"] for arm in summary["arms"]]
    tab.open(one_service, paper)
    arms = tab.card("Arms")

    expect(arms.locator(".arm")).to_have_text(labels)
    expect(page.locator("main h2").first).to_have_text("Conclusion")
    said = " ".join(page.locator(".answer p").all_inner_texts())
    assert said == comparison["conclusion"].replace("`", "")
    totals = [figure(cell) for cell in column(arms, "Total regret").all()]
    means = [arm["total_regret"]["mean"] for arm in summary["arms"]]
    assert totals == pytest.approx(means, rel=0.006)
    expect(arms.locator("tr:has(.best) .arm")).to_have_text(["Max-Optimal"])
    tab.button("Total regret").press("Enter")
    expect(arms.locator(".arm")).to_have_text(labels[::-1])
    tab.button("Total regret").press("Enter")
    expect(arms.locator(".arm")).to_have_text(labels)

    expect(column(arms, "Verdict")).to_have_text(["baseline", "better", "better"])
    tab.choose("Baseline", "Max-Optimal")
    tab.choose("Show", "Tests")
    page.reload()
    expect(arms).to_contain_text("Adjusted p")
    expect(column(arms, "Verdict")).to_have_text(["worse", "worse", "baseline"])
    page.get_by_role("heading", name="Spec").click()
    expect(page.locator("pre")).to_contain_text('"episodes": 500')
    for absent in "Sweep", "Tuning", "Maps", "The hedge's shares", "Regret by task":
        expect(tab.card(absent)).to_be_hidden()
    expect(page.get_by_role("group", name="Advice")).to_be_hidden()


def test_chart_reads_out_values_and_toggles_arms(tab, page, one_service, paper):
    [arm] = one_service.get(f"{paper}/curves", arm=0, points=250)["arms"]
    tab.open(one_service, paper)
    plot, read_out = page.locator(".plot"), page.locator(".read-out")
    entry = page.locator(".legend button").first
    expect(plot.locator(".band")).to_have_count(3)
    expect(plot.locator(".title")).to_have_text(["Episode", "Regret per episode"])

    plot.press("Home")
    plot.press("ArrowRight")
    expect(read_out).to_have_text(f"At episode {arm['episodes'][1]}")
    assert figure(entry.locator(".value")) == pytest.approx(arm["regret"]["mean"][1], rel=0.006)

    tab.choose("Regret", "cumulative")
    expect(plot.locator(".title")).to_have_text(["Episode", "Cumulative regret"])
    plot.get_by_text("300", exact=True).hover()
    expect(read_out).to_have_text("At episode 300")
    expected = arm["cumulative"]["mean"][arm["episodes"].index(300)]
    assert figure(entry.locator(".value")) == pytest.approx(expected, rel=0.006)

    entry.press("Space")
    expect(plot.locator(".mean")).to_have_count(2)
    expect(entry).to_have_attribute("aria-pressed", "false")
    expect(entry).to_be_focused()


def test_a_sweep_is_shown_by_what_was_swept(tab, page, one_service, sweep):
    comparison = one_service.get(f"{sweep}/comparison")
    tab.open(one_service, sweep)
    arms, picture = tab.card("Arms"), tab.card("Sweep").get_by_role("img")
    assert drawn(picture)

    advice, records = page.get_by_role("group", name="Advice"), comparison["recommendations"]
    expect(advice.locator("tbody th")).to_have_text(["states = 3", "states = 4"])
    expect(column(advice, "Advice")).to_contain_text([each["name"] for each in records])
    for title, field in ("Total regret", "total_regret"), ("Baseline's", "baseline_regret"):
        shown = [figure(cell) for cell in column(advice, title).all()]
        assert shown == pytest.approx([each[field] for each in records], rel=0.006)
    expect(page.locator(".answer")).not_to_contain_text(records[0]["name"])

    expect(arms.locator(".group")).to_have_text(["states = 3", "states = 4"])
    marked = {int(index) for index in arms.locator(".marked .index").all_inner_texts()}
    assert marked >= set(comparison["recommended_arms"]) > set()
    findings = comparison["findings"] + one_service.get(f"{sweep}/summary")["findings"]
    assert findings
    expected = [each["detail"].replace("`", "") for each in findings]
    expect(page.locator(".findings li")).to_contain_text(expected)

    arms.get_by_role("button", name="Total regret").click()
    totals = [figure(cell) for cell in arms.locator("tbody").last.locator("td:nth-child(2)").all()]
    assert totals == sorted(totals)

    tab.choose("Baseline", "Max-Optimal, states = 4, c = 0.002")
    expect(arms.locator("tr:has(.baseline) .index")).to_have_text(["13"])
    expect(arms.locator("tbody").first.locator("td .badge")).to_have_count(0)
    tab.choose("Group by", "algorithm")
    expect(arms.locator(".group")).to_have_text(["UCB-H", "Max-Optimal", "PSRL"])
    expect(arms.locator("tbody").last.locator(".arm")).to_have_count(2)


def test_a_sweep_that_changes_one_field_at_a_time_is_drawn_and_fits(tab, page, one_service):
    tab.allow("422")
    spec = read_spec(ROOT / "examples/discounted.yaml") | {"episodes": 2, "seeds": 2}
    spec["algorithms"][1]["tune"] = {"reuse.margin": [0, 0.1]}
    spec["sweep"][1]["algorithms.*.c"] = [0.1, 0.2, 0.4, 0.6, 1]
    spec["sweep"][0] = {path: values[:2] + values[3:4] for path, values in spec["sweep"][0].items()}
    path = one_service.run(spec | {"tuning_seeds": 2})
    page.set_viewport_size({"width": 1280, "height": 900})
    tab.open(one_service, f"{path}?x=mdp.states&y=mdp.actions")
    card, arms = tab.card("Sweep"), tab.card("Arms")
    expect(page.locator(".overview")).to_contain_text("never resets. An episode is 100 steps")

    # Four algorithms at five values of c are too many heat maps.
    expect(card.get_by_role("alert")).to_contain_text("Choose arms")
    tab.choose("algorithm", "Capped")
    tab.choose("c", "1")
    assert drawn(card.get_by_role("img"))
    expect(card).to_contain_text("by colour")
    with page.expect_request(lambda asked: "log_y=false" in asked.url and "&y=" in asked.url):
        tab.choose("Scale", "linear")
    tab.choose("and", "nothing")
    name, image = tab.download("The sweep's figure", "SVG")
    assert name == f"{id_of(path)}-total-states.svg"
    # With 8 actions, only one number of states was run.
    assert (image.count(b'id="axes_'), b"actions = 8" in image) == (1, False)

    for width in 1280, 390:
        page.set_viewport_size({"width": width, "height": 900})
        for title in "Verdict", "Mean reward", "Tuned to":
            assert column(arms, title).nth(1).bounding_box()["x"] < width
        assert arms.locator(".scroller").evaluate("it => it.scrollWidth == it.clientWidth")
        assert not tab.overflows()


def test_costs_are_called_costs(tab, one_service):
    rows = [{"state": 0, "action": at, "next_state": 0, "cost": at + 1} for at in range(2)]
    mdp = {"kind": "sparse", "rows": [row | {"probability": 1} for row in rows], "discount": 0.5}
    path = one_service.run(TINY | {"mdp": mdp, "algorithms": [{"kind": "q_learning"}]})
    tab.open(one_service, path)
    assert 1 <= figure(column(tab.card("Arms"), "Mean cost")) <= 2
    expect(tab.button("Mean reward")).to_have_count(0)


def test_tuning_shares_tasks_and_maps_appear_where_they_apply(tab, page, one_service):
    tuned = {"kind": "ucb_h", "tune": {"c": [1, 0.01]}}
    hedge = {"kind": "hedge", "algorithms": TINY["algorithms"]}
    mdp = {"kind": "sequence", "tasks": [TINY["mdp"]] * 2}
    path = one_service.run(TINY | {"mdp": mdp, "algorithms": [tuned, hedge], "tuning_seeds": 2})
    first, second = one_service.get(f"{path}/summary")["arms"]
    tab.open(one_service, path)

    assert first["tuning"]["chosen"] == {"c": 0.01}
    expect(tab.card("Tuning").locator(".arm")).to_have_text(["c = 0.01", "c = 1"])
    expect(tab.card("Tuning").locator("tr:has(.chosen) .arm")).to_have_text("c = 0.01")
    shares = tab.card("The hedge's shares").locator("li")
    expect(shares).to_contain_text(second["learners"])
    shown = [float(text[:-1]) / 100 for text in shares.locator("span").all_inner_texts()]
    assert shown == pytest.approx(second["shares"], abs=0.001)
    totals = [figure(cell) for cell in column(tab.card("Regret by task"), "Task 1").all()]
    assert totals == pytest.approx([arm["task_regret"][1]["mean"] for arm in (first, second)], 0.01)

    path = one_service.run(TINY | {"keep_q": True})
    tab.open(one_service, f"{path}?view=policy&step=1")
    assert drawn(page.get_by_alt_text("The greedy actions of UCB-H"))
    assert tab.download("The map", "SVG")[0] == f"{id_of(path)}-arm-0-policy-step-1.svg"
    tab.allow("422")
    page.get_by_label("Step").fill("3")
    expect(tab.card("Maps").get_by_role("alert")).to_contain_text("0 to 2")


def test_downloads_are_the_api_files(tab, page, one_service, paper):
    tab.open(one_service, paper)
    export = one_service.http.get(f"{paper}/export").content
    assert tab.download("Every episode", "CSV") == (f"{id_of(paper)}.csv", export)
    assert tab.download("Every episode", "Parquet")[1].endswith(b"PAR1")
    assert tab.download("The spec", "JSON")[1] == one_service.http.get(f"{paper}/spec").content
    bundle = zipfile.ZipFile(io.BytesIO(tab.download("for a reviewer", "ZIP")[1]))
    assert bundle.testzip() is None

    tab.choose("Baseline", "Max-Optimal")
    table = one_service.http.get(f"{paper}/table?format=latex&baseline=2").content
    assert tab.download("The table", "LaTeX") == (f"{id_of(paper)}-table.tex", table)

    tab.choose("Regret", "cumulative")
    page.locator(".legend button").first.click()
    name, image = tab.download("The curves", "SVG")
    assert name == f"{id_of(paper)}-cumulative.svg"
    assert b"Cumulative regret" in image
    assert b"Max-Optimal" in image
    assert b"UCB-H" not in image


def test_one_episode_of_one_run_is_a_dot(tab, page, one_service):
    path = one_service.run({**TINY, "algorithms": [{"kind": "ucb_h"}], "episodes": 1, "seeds": 1})
    tab.open(one_service, path)
    expect(page.locator(".plot circle.mean")).to_be_visible()
    for figures in "Verdicts", "Tests", "Learning":
        tab.choose("Show", figures)
        expect(tab.card("Arms").locator("tbody tr")).to_have_count(1)
        for leak in "NaN", "undefined", "null":
            assert leak not in page.locator("#view").inner_html()


def test_a_thousand_arms_are_charted_in_panels(tab, page, idle_service):
    path = idle_service.submit({**TINY, "sweep": {"episodes": list(range(1, 501))}})
    tab.open(idle_service, path)
    expect(tab.card("Arms").locator("tbody .arm")).to_have_count(1000)
    panels = idle_service.get(f"{path}/summary")["panels"]
    tab.card("Curves").locator("select").first.select_option(index=len(panels) - 1)
    expect(page.locator(".legend button").last).to_contain_text("episodes = 500")
