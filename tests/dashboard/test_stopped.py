"""Stopping an experiment, and running it again."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.helpers import TINY
from tests.stack import Stack
from tests.store.helpers import Queue


@pytest.fixture(scope="module")
def by_hand(browser, tmp_path_factory):
    """A service whose only worker is the test."""
    with Stack(tmp_path_factory.mktemp("by_hand")) as stack:
        stack.fork_service(workers=0)
        yield stack


def test_the_number_of_new_seeds_can_be_typed_and_only_those_are_priced(tab, page, one_service):
    tab.open(one_service, one_service.run(TINY))
    tab.button("More seeds").press("Enter")
    amount = page.get_by_label("New seeds")
    expect(amount).to_have_attribute("max", "10000")
    amount.press("Control+a")
    page.keyboard.type("10")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_label("Also keep")).to_be_checked()
    expect(page.get_by_role("dialog")).to_contain_text("2 arms, 20 runs")
    amount.press("Enter")
    expect(page.get_by_text("26 of 26 runs")).to_be_visible()
    tab.button("More seeds").press("Enter")
    amount.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_arms_that_were_stopped_at_different_seeds_say_which_are_compared(tab, page, by_hand):
    queue, path = Queue(by_hand.database), by_hand.submit(TINY | {"seeds": 30, "episodes": 200})
    by_hand.sql("UPDATE batches SET run_seconds = 1")  # So that each arm is claimed alone.
    queue.finish(queue.claim())
    queue.finish(queue.claim(), most=12)
    tab.open(by_hand, path)
    tab.button("Cancel").press("Enter")
    expect(tab.card("Conclusion")).to_contain_text("Stopped early")
    expect(page.get_by_text("on 12 shared seeds")).to_be_visible()
    assert tab.card("Conclusion").inner_text().count("before all its runs had ended") == 1


def test_cancelling_during_tuning_and_during_an_outage(tab, page, by_hand):
    tab.allow("ERR_FAILED")
    queue = Queue(by_hand.database)
    path = by_hand.submit(TINY | {"algorithms": [{"kind": "ucb_h", "tune": True}]})
    queue.finish(queue.claim())
    tab.open(by_hand, path)
    expect(tab.button("Cancel")).to_be_visible()
    page.route("**/v1/**", lambda route: route.abort())
    tab.button("Cancel").press("Enter")
    expect(page.locator(".bad:visible")).to_contain_text("not answering")
    page.unroute("**/v1/**")
    tab.look_again()
    expect(page.locator(".bad:visible")).to_have_count(0)
    tab.button("Cancel").press("Enter")
    expect(tab.card("Conclusion")).to_contain_text("Nothing can be concluded, since")
