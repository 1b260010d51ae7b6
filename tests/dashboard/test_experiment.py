"""One experiment's results and actions."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.helpers import TINY, id_of


def figure(cell):
    """The number on a cell's first line."""
    return float(cell.inner_text().splitlines()[0].replace(",", "").replace("−", "-"))


def test_tables_show_the_api_figures(tab, page, one_service, paper):
    arms = one_service.get(f"{paper}/summary")["arms"]
    labels = [arm["label"] for arm in arms]
    tab.open(one_service, paper)
    summary, verdicts = tab.card("Summary"), tab.card("Verdicts")

    expect(summary.locator(".arm")).to_have_text(labels)
    totals = [figure(cell) for cell in summary.locator("td:nth-child(2)").all()]
    assert totals == pytest.approx([arm["total_regret"]["mean"] for arm in arms], rel=0.006)
    tab.button("Total regret").click()
    expect(summary.locator(".arm")).to_have_text(labels[::-1])
    tab.button("Total regret").click()
    expect(summary.locator(".arm")).to_have_text(labels)

    expect(verdicts.locator(".badge")).to_have_text(["better", "better"])
    page.get_by_label("Baseline").select_option("2")
    expect(verdicts.locator(".badge")).to_have_text(["worse", "worse"])
    page.reload()
    expect(verdicts.locator(".arm")).to_have_text(labels[:2])
    expect(tab.card("Spec")).to_contain_text('"episodes": 500')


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

    tab.card("Curves").get_by_role("combobox").select_option("cumulative")
    expect(plot.locator(".title")).to_have_text(["Episode", "Cumulative regret"])
    plot.get_by_text("300", exact=True).hover()
    expect(read_out).to_have_text("At episode 300")
    expected = arm["cumulative"]["mean"][arm["episodes"].index(300)]
    assert figure(entry.locator(".value")) == pytest.approx(expected, rel=0.006)

    entry.press("Space")
    expect(plot.locator(".mean")).to_have_count(2)
    expect(entry).to_have_attribute("aria-pressed", "false")
    expect(entry).to_be_focused()


def test_downloads_are_the_api_files(tab, page, one_service, paper):
    tab.open(one_service, paper)
    export = one_service.http.get(f"{paper}/export").content
    assert tab.download("CSV") == (f"{id_of(paper)}.csv", export)
    assert tab.download("Parquet")[1].startswith(b"PAR1")
    assert tab.download("NPZ")[1].startswith(b"PK")
    assert tab.download("JSON")[1] == one_service.http.get(f"{paper}/spec").content

    tab.card("Curves").get_by_role("combobox").select_option("cumulative")
    page.locator(".legend button").first.click()
    name, image = tab.download("SVG")
    assert name == f"{id_of(paper)}-cumulative.svg"
    assert b"Cumulative regret" in image
    assert b"Max-Optimal" in image
    assert b"UCB-H" not in image


def test_one_episode_of_one_run_is_a_dot(tab, page, one_service):
    path = one_service.run({**TINY, "algorithms": [{"kind": "ucb_h"}], "episodes": 1, "seeds": 1})
    tab.open(one_service, path)
    expect(page.locator(".plot circle.mean")).to_be_visible()
    expect(tab.card("Verdicts")).to_contain_text("nothing to compare")
    expect(tab.card("Summary").locator("tbody tr")).to_have_count(1)
    for leak in "NaN", "undefined", "null":
        assert leak not in tab.card("Curves").inner_html() + tab.card("Summary").inner_html()


def test_a_thousand_arms_are_charted_in_groups(tab, page, idle_service):
    path = idle_service.submit({**TINY, "sweep": {"episodes": list(range(1, 501))}})
    tab.open(idle_service, path)
    entries = page.locator(".legend button")
    expect(entries).to_have_count(14)
    expect(tab.card("Summary").locator("tbody tr")).to_have_count(1000)
    tab.card("Curves").locator("select").first.select_option(label="994–999, from episodes = 498")
    expect(entries).to_have_count(6)
    expect(entries.last).to_contain_text("episodes = 500")


def test_cancel_resume_and_delete(tab, page, idle_service):
    path = idle_service.submit(TINY)
    tab.open(idle_service, path)
    expect(page.get_by_text("No worker is alive")).to_be_visible()
    expect(page.get_by_text("No run has finished yet.")).to_be_visible()
    expect(tab.card("Verdicts")).to_contain_text("Verdicts wait")

    tab.button("Cancel").press("Enter")
    expect(tab.status()).to_have_text("cancelled")
    expect(tab.button("Resume")).to_be_focused()
    page.keyboard.press("Enter")
    expect(tab.status()).to_have_text("queued")

    tab.button("Delete").click()
    expect(tab.button("Keep it")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    assert idle_service.get(path)["status"] == "queued"

    tab.allow("404")  # A poll can cross the deletion.
    tab.button("Delete").click()
    tab.button("Delete for good").click()
    expect(page.get_by_role("heading", name="Experiments")).to_be_visible()
    assert idle_service.http.get(path).status_code == 404


def test_a_failure_is_shown_and_can_be_resumed(tab, page, idle_service):
    path = idle_service.submit(TINY)
    idle_service.sql(
        "UPDATE experiments SET status = 'failed', error_code = 'run_failed',"
        " error_detail = 'out of memory' WHERE id = :id",
        id=id_of(path),
    )
    tab.open(idle_service, path)
    failure = page.get_by_text("Out of memory. (run_failed)")
    expect(failure).to_be_visible()
    tab.button("Resume").click()
    expect(tab.status()).to_have_text("queued")
    expect(failure).to_be_hidden()


def test_users_text_stays_text_and_fits_a_phone(tab, page, idle_service):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    name, label = markup + "W" * 400, markup + "W" * 140
    algorithms = [{"kind": "ucb_h", "label": label}, {"kind": "psrl"}]
    sweep = {"algorithms.1.label": [markup]}
    spec = {**TINY, "name": name, "tags": [markup, "W" * 64], "algorithms": algorithms}
    idle_service.submit({**spec, "sweep": sweep})
    page.set_viewport_size({"width": 360, "height": 740})

    def assert_plain_and_fitting():
        assert page.locator("main img, main script").count() == 0
        assert not tab.overflows()

    tab.open(idle_service)
    tab.link(markup).click()
    expect(page.get_by_label("Tag")).to_have_value(markup)
    expect(tab.link(name)).to_be_visible()
    assert_plain_and_fitting()

    tab.link(name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.locator(".legend .arm").first).to_have_text(f'{label}label = "{markup}"')
    expect(tab.card("Summary")).to_contain_text(label)
    expect(tab.card("Verdicts").locator("tbody")).to_contain_text(markup)
    assert_plain_and_fitting()

    tab.link("Edit a copy").click()
    tab.button("Check").click()
    expect(page.locator(".estimate")).to_contain_text(label)
    assert_plain_and_fitting()
