"""An experiment's state, and what can be done with it."""

import re

from playwright.sync_api import expect

from tests.dashboard.helpers import TINY, id_of


def test_cancel_resume_and_delete(tab, page, idle_service):
    path = idle_service.submit(TINY | {"name": "doomed"})
    tab.open(idle_service, path)
    expect(page.get_by_text("No worker is alive")).to_be_visible()
    expect(page.get_by_text("No run has finished yet.")).to_be_visible()
    expect(tab.card("Arms")).to_contain_text("Verdicts wait")

    tab.button("Cancel").press("Enter")
    expect(tab.status()).to_have_text("cancelled")
    expect(tab.button("Resume")).to_be_focused()
    page.keyboard.press("Enter")
    expect(tab.status()).to_have_text("queued")

    tab.button("Delete").click()
    expect(page.get_by_role("dialog", name="Delete “doomed”?")).to_be_visible()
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


def test_an_ended_experiment_notices_that_it_was_resumed_or_deleted(tab, page, idle_service):
    tab.allow("404|ERR_FAILED")
    path = idle_service.submit(TINY)
    idle_service.http.post(f"{path}/cancel").raise_for_status()
    page.clock.install()
    tab.open(idle_service, path)
    expect(tab.card("Conclusion")).to_contain_text("Nothing can be concluded, since")

    idle_service.http.post(f"{path}/resume").raise_for_status()
    page.clock.run_for(20_000)
    expect(tab.card("Conclusion")).to_contain_text("still queued")
    page.route("**/cancel", lambda route: route.abort())
    tab.button("Cancel").press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    idle_service.http.delete(path).raise_for_status()
    tab.look_again()
    expect(page.get_by_role("alert")).to_have_text("This experiment has been deleted.")
    expect(tab.button("Delete")).to_be_hidden()
    assert tab.fetches_within_a_minute() == 0


def test_more_seeds_are_new_each_time_and_priced_as_they_will_run(tab, page, one_service):
    tab.allow("422")
    tuned = {"kind": "ucb_h", "tune": {"c": [0.01, 0.02]}}
    spec = TINY | {"algorithms": [{"kind": "ucb_h"}, tuned], "tuning_seeds": 5}
    path, dialog = one_service.run(spec), page.get_by_role("dialog")
    [advice] = one_service.get(f"{path}/comparison")["recommendations"]

    def ask():
        tab.open(one_service, path)
        expect(page.locator(".lead")).to_be_visible()
        tab.button("More seeds").press("Enter")

    def rerun():
        tab.type("New seeds", "4")
        expect(dialog).to_contain_text("2 arms, 8 runs")
        page.keyboard.press("Enter")
        expect(page).not_to_have_url(re.compile(id_of(path)))
        expect(tab.status()).to_have_text("succeeded")
        progress = one_service.get(f"/v1/experiments/{id_of(page.url)}")["progress"]
        assert progress["runs_total"] - progress["runs_reused"] == 8
        return tab.stored_spec(one_service)["seeds"]

    ask()
    proposed = page.get_by_label("New seeds").input_value()
    assert advice["outcome"] == "undecided"
    expect(page.locator(".answer")).to_contain_text(f"about {int(proposed):,} seeds")
    first = rerun()

    ask()
    page.get_by_label("Also keep the 3 old seeds").press("Space")
    # Only with the old seeds is this above the limit.
    tab.type("New seeds", "9999")
    expect(dialog).to_contain_text("10,002, above the limit")
    expect(dialog).not_to_contain_text("Ready to run")
    second = rerun()
    assert (second[:3], len({*first, *second})) == ([0, 1, 2], 3 + 4 + 4)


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
    expect(page.locator(".chip")).to_have_text(f"tag: {markup}")
    expect(tab.link(name)).to_be_visible()
    assert_plain_and_fitting()

    tab.link(name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.locator(".legend .arm").first).to_have_text(label)
    expect(tab.card("Arms").locator(".arm")).to_contain_text([label, markup])
    assert_plain_and_fitting()

    tab.link("Edit a copy").click()
    expect(page.locator(".estimate")).to_contain_text(label)
    assert_plain_and_fitting()
