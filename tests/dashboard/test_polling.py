"""When the page asks again, and when it does not."""

from playwright.sync_api import expect

from tests.dashboard.helpers import TINY, unique
from tests.stack import Stack

SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_progress_and_results_arrive_without_a_reload(tab, page, tmp_path):
    with Stack(tmp_path) as stack:
        stack.serve(workers=0)
        tab.open(stack, stack.submit(TINY))
        expect(page.get_by_text("0 of 6 runs")).to_be_visible()
        expect(tab.card("Verdicts")).to_contain_text("Verdicts wait")

        stack.worker()
        expect(tab.status()).to_have_text("succeeded")
        expect(page.get_by_text("6 of 6 runs")).to_be_visible()
        expect(page.locator(".plot .mean")).to_have_count(2)
        expect(tab.card("Verdicts").locator(".badge")).to_be_visible()
        expect(page.get_by_text("No worker is alive")).to_be_hidden()
        page.close()


def test_an_ended_experiment_is_not_polled_nor_a_view_that_was_left(tab, page, idle_service):
    tag = unique()
    path = idle_service.submit({**TINY, "name": "ended", "tags": [tag]})
    idle_service.http.post(f"{path}/cancel").raise_for_status()
    page.clock.install()
    tab.open(idle_service, f"/?tag={tag}")
    expect(tab.link("ended")).to_be_visible()
    assert tab.fetches_within_a_minute() > 0

    tab.link("ended").click()
    expect(page.locator("table")).to_contain_text(["Total regret", "Verdict"])
    expect(page.get_by_text("No run has finished yet.")).to_be_visible()
    assert tab.fetches_within_a_minute() == 0


def test_a_hidden_tab_rests_and_then_catches_up(tab, page, idle_service):
    path = idle_service.submit(TINY)
    page.clock.install()
    tab.open(idle_service, path)
    expect(tab.status()).to_have_text("queued")
    page.evaluate(SET_HIDDEN, True)
    assert tab.fetches_within_a_minute() == 0

    idle_service.http.post(f"{path}/cancel").raise_for_status()
    page.evaluate(SET_HIDDEN, False)
    expect(tab.status()).to_have_text("cancelled")


def test_an_absent_service_is_mentioned_until_it_is_back(tab, page, idle_service):
    tab.allow("ERR_CONNECTION_REFUSED")
    path = idle_service.submit(TINY)
    tab.open(idle_service, path)
    expect(tab.status()).to_have_text("queued")

    page.route("**/v1/**", lambda route: route.abort("connectionrefused"))
    expect(page.locator("#connection")).to_contain_text("not answering")
    expect(tab.status()).to_have_text("queued")

    idle_service.http.post(f"{path}/cancel").raise_for_status()
    page.unroute("**/v1/**")
    expect(tab.status()).to_have_text("cancelled")
    expect(page.locator("#connection")).to_be_empty()
