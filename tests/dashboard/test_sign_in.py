"""A service that asks for tokens."""

import json

import pytest
from playwright.sync_api import expect

from tests.dashboard.helpers import TINY
from tests.stack import Stack


@pytest.fixture(scope="module")
def guarded(browser, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("guarded"), auth="token") as stack:
        stack.serve(workers=1)
        yield stack


@pytest.fixture(scope="module")
def tokens(guarded):
    owners = "lab-a", "lab-b"
    return {owner: guarded.command("token", "create", owner).stdout.strip() for owner in owners}


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_signing_in_keeps_the_draft_and_downloads_work(tab, page, guarded, tokens):
    tab.allow("401")
    tab.open(guarded, "/new")
    page.get_by_role("textbox", name="Spec").fill(json.dumps({**TINY, "name": "drafted"}))
    tab.button("Submit").click()
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or has been revoked")
    sign_in(page, f" {tokens['lab-a']} ")

    expect(page.get_by_role("heading", name="drafted")).to_be_visible()
    expect(tab.link("lab-a")).to_be_visible()
    expect(tab.status()).to_have_text("succeeded")
    expect(page.locator(".plot .mean")).to_have_count(2)
    assert len(tab.download("CSV")[1].splitlines()) == 1 + 2 * 3 * 20
    assert tab.download("PNG")[1].startswith(b"\x89PNG")
    assert tab.download("PDF")[1].startswith(b"%PDF")


def test_a_colleague_reads_but_cannot_delete_and_signs_out(tab, page, guarded, tokens):
    tab.allow("401")
    tab.allow("403")
    path = guarded.submit(TINY, headers={"Authorization": f"Bearer {tokens['lab-a']}"})
    tab.open(guarded, path)
    sign_in(page, tokens["lab-b"])
    expect(tab.status()).to_be_visible()
    page.reload()
    tab.button("Delete").click()
    tab.button("Delete for good").click()
    expect(page.get_by_role("alert")).to_contain_text("Only its owner, lab-a,")

    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()
    tab.button("Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    expect(tab.button("Sign out")).to_be_hidden()
    assert page.evaluate("localStorage.length") == 0
