"""The main paths in each browser, as a team has them: Postgres, Redis, nginx and tokens."""

import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect

import qreuse_core
from tests.api.helpers import new_owner
from tests.dashboard.helpers import TINY, drawn, figure, lake_table, watched_tab
from tests.deployment.fronts import MANUAL, nginx
from tests.stack import Stack, eventually


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with Stack(folder, postgres, auth="token", root_path="/qreuse") as stack:
        stack.fork_service(workers=2)
        with nginx(MANUAL.replace("http://127.0.0.1:8000", stack.url)) as url:
            yield stack, f"{url}/qreuse"


@pytest.fixture(params=["chromium", "firefox-esr"])
def tab(request, launched, team):
    """A new member's, signed in."""
    stack, root = team
    with watched_tab(launched(request.param)) as tab:
        tab.allow("401|422")
        tab.open(stack, root=root)
        tab.page.get_by_label("Token").fill(new_owner(stack)[1]["Authorization"].split()[1])
        tab.page.keyboard.press("Enter")
        expect(tab.button("Sign out")).to_be_visible()
        yield tab


@pytest.fixture
def saved(tab, downloads):
    """The bytes that a button saves. Playwright hears nothing of Firefox's, so look on disk."""

    def finished(before):
        new = set(downloads.iterdir()) - before
        is_over = new and not {file.suffix for file in new} & {".part", ".crdownload"}
        return is_over and new.pop().read_bytes()

    def save(group, name):
        before = set(downloads.iterdir())
        tab.saver(group, name).click()
        return eventually(lambda: finished(before))

    return save


def test_from_an_uploaded_table_to_a_downloaded_start_and_best_table(tab, page, saved):
    tab.link("Assess a table").press("Enter")
    mine = lake_table([3, 1, 0, 2])
    tab.upload("Choose a table…", "mine.npy", mine)
    tab.type("episodes", "30")
    tab.unfold("3. The answer")
    tab.type("seeds", "8")
    tab.type("tuning_seeds", "2")
    tab.unfold("3. The answer", "Your learner")
    tab.type("alpha", "0.1")
    tab.type("epsilon", "{start: 1, end: 0.05, decay: 0.99}")
    tab.button("Yes, read it as up, down, left, right").press("Enter")
    expect(page.get_by_text("Ready to run: 6 arms")).to_be_visible()
    assert drawn(page.get_by_alt_text("The table's greedy actions"))
    expect(tab.button("Assess")).to_be_focused()
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", name="mine.npy on FrozenLake-v1")).to_be_visible()
    expect(tab.card("If you must learn")).to_contain_text("Table, frozen", timeout=180_000)
    start, best = (
        np.load(io.BytesIO(saved(title, "NPY"))) for title in ("to start from", "The best table")
    )
    assert start == pytest.approx(np.load(io.BytesIO(mine)))
    named = {"action_names": ["up", "down", "left", "right"]}
    earned = qreuse_core.evaluate("FrozenLake-v1", best, **named).value
    assert 0.7 < earned == pytest.approx(figure(tab.card("The best table").locator("strong")), 0.01)
    epsilon = json.loads(saved("The spec", "JSON"))["algorithms"][0]["epsilon"]
    assert epsilon == {"start": 1, "end": 0.05, "decay": 0.99, "episodes": None}


def test_from_a_typed_spec_to_more_seeds_and_the_list(tab, page):
    tab.link("New experiment").press("Enter")
    editor = page.locator(".editor textarea")
    editor.press("Control+a")
    page.keyboard.insert_text(json.dumps(TINY | {"name": "Typed"}))
    expect(page.get_by_text("Ready to run: 2 arms")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(tab.status()).to_have_text("succeeded")
    expect(page.locator(".plot .band")).to_have_count(2)

    tab.button("More seeds").press("Enter")
    tab.type("New seeds", "10")
    expect(page.get_by_role("dialog")).to_contain_text("20 runs")
    page.keyboard.press("Enter")
    expect(page.locator(".overview")).to_contain_text("20 runs")

    tab.link("Experiments").press("Enter")
    expect(page.locator(".name").first).to_have_text("Typed")
    page.get_by_label("Mine").press("Space")
    expect(page.locator(".name")).to_have_text(["Typed", "Typed"])
    tab.button("Sign out").press("Enter")
    expect(page.get_by_label("Token")).to_be_visible()
