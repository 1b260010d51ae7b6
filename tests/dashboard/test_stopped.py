"""Experiments that wait, or are stopped, while the test does their work."""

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


def test_arms_that_were_stopped_at_different_seeds_say_which_are_compared(tab, page, by_hand):
    queue, path = Queue(by_hand.database), by_hand.submit(TINY | {"seeds": 30, "episodes": 200})
    by_hand.sql("UPDATE batches SET run_seconds = 1")  # So that each arm is claimed alone.
    queue.finish(queue.claim())
    # It waits ten hours for a worker. The test's worker says that each claim took it a second.
    by_hand.sql("UPDATE experiments SET running_since = running_since - 36000, running_seconds = 4")
    queue.finish(queue.claim(), most=12)
    tab.open(by_hand, path)
    tab.button("Cancel").press("Enter")
    expect(page.locator(".overview")).to_contain_text("in 5 s")
    assert by_hand.get(path)["running_seconds"] == 5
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
    expect(page.locator("#connection")).to_contain_text("not answering")
    page.unroute("**/v1/**")
    tab.look_again()
    expect(page.locator("#connection")).to_be_empty()
    expect(page.get_by_role("alert")).to_contain_text("“Cancel” did not get through")
    assert by_hand.get(path)["status"] == "running"
    tab.button("Cancel").press("Enter")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(tab.card("Conclusion")).to_contain_text("Nothing can be concluded, since")
