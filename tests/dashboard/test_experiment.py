"""An experiment's state, and what can be done with it."""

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
    tab.allow("404")
    path = idle_service.submit(TINY)
    idle_service.http.post(f"{path}/cancel").raise_for_status()
    page.clock.install()
    tab.open(idle_service, path)
    expect(tab.card("Conclusion")).to_contain_text("Nothing can be concluded, since")

    idle_service.http.post(f"{path}/resume").raise_for_status()
    page.clock.run_for(20_000)
    expect(tab.card("Conclusion")).to_contain_text("still queued")
    idle_service.http.delete(path).raise_for_status()
    expect(page.get_by_role("alert")).to_have_text("This experiment has been deleted.")
    expect(tab.button("Delete")).to_be_hidden()
    assert tab.fetches_within_a_minute() == 0


def test_the_duration_leaves_out_the_time_spent_cancelled(tab, page, idle_service):
    path = idle_service.submit(TINY)
    idle_service.http.post(f"{path}/cancel").raise_for_status()
    # It started ten hours before it ended, and ran for five minutes of them.
    idle_service.sql(
        "UPDATE experiments SET started_at = finished_at - 36000, running_seconds = 300"
        " WHERE id = :id",
        id=id_of(path),
    )
    tab.open(idle_service, path)
    expect(page.locator(".overview")).to_contain_text("in 5 min")


def test_more_seeds_are_new_ones_unless_the_old_are_asked_for(tab, page, one_service):
    def rerun():
        before = page.url
        page.get_by_label("New seeds").fill("4")
        page.keyboard.press("Enter")
        expect(page).not_to_have_url(before)
        expect(tab.status()).to_have_text("succeeded")
        return one_service.get(f"/v1/experiments/{id_of(page.url)}/spec")["seeds"]

    tab.open(one_service, one_service.run(TINY))
    tab.button("More seeds").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Ready to run")
    assert rerun() == [3, 4, 5, 6]
    tab.button("More seeds").click()
    page.get_by_label("Also keep the 4 old seeds").check()
    assert rerun() == list(range(3, 11))
    expect(page.get_by_text("8 runs reused")).to_be_visible()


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
