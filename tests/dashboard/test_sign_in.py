"""A service that asks for tokens."""

import json

import pytest
from playwright.sync_api import expect

from service.store import tokens
from tests.dashboard.helpers import TINY, Tab, unique
from tests.stack import Stack


@pytest.fixture(scope="module")
def guarded(browser, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("guarded"), auth="token") as stack:
        stack.fork_service(workers=0)
        yield stack


class Member:
    def __init__(self, stack, admin=False):
        self._stack, self.name, self._admin = stack, unique(), admin
        self.get_token()

    def get_token(self):
        with self._stack.database.write() as connection:
            self.token = tokens.create(connection, tokens.Holder(self.name, self._admin))
        self._headers = {"Authorization": f"Bearer {self.token}"}

    def submit(self, name):
        return self._stack.submit(TINY | {"name": name}, headers=self._headers)

    def get(self, path):
        return self._stack.http.get(path, headers=self._headers).json()

    def revoke(self):
        with self._stack.database.write() as connection:
            tokens.revoke(connection, self.name)


@pytest.fixture(autouse=True)
def refusals_are_expected(tab):
    tab.allow("401")


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_change_is_never_replayed_for_whoever_signs_in_next(tab, page, guarded):
    owner, admin = Member(guarded), Member(guarded, admin=True)
    path = owner.submit("precious")
    tab.open(guarded, path)
    sign_in(page, owner.token)
    tab.button("Delete").click()
    # Polls are held back, so that the deletion is the first to meet the refusal.
    held = []
    with page.expect_request(f"**{path}?*"):
        page.route(f"**{path}?*", lambda route: held.append(route))
    owner.revoke()
    tab.button("Delete for good").click()
    expect(page.get_by_role("alert")).to_contain_text("unknown or has been revoked")
    expect(page.get_by_role("alert")).to_contain_text("was not done")
    sign_in(page, admin.token)

    expect(page.locator("#viewer")).to_have_text(f"{admin.name} (admin)")
    expect(tab.status()).to_have_text("queued")
    assert admin.get(path)["status"] == "queued"

    # Nor is an open question left for the next person.
    tab.button("Delete").click()
    admin.revoke()
    held[0].fallback()
    page.unroute(f"**{path}?*")
    expect(page.get_by_label("Token")).to_be_focused()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_token_revoked_in_mid_edit_costs_no_text(tab, page, guarded):
    member = Member(guarded)
    tab.open(guarded, "/new")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or has been revoked")
    sign_in(page, f" {member.token} ")
    tab.paste(json.dumps(TINY | {"name": "drafted"}))
    expect(page.get_by_text("2 arms, 6 runs")).to_be_visible()
    member.revoke()
    tab.button("Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("was not done")
    member.get_token()
    sign_in(page, member.token)
    expect(page.get_by_text("2 arms, 6 runs")).to_be_visible()
    assert member.get(f"/v1/experiments?owner={member.name}")["items"] == []

    tab.button("Submit").click()
    expect(page.get_by_role("heading", name="drafted")).to_be_visible()
    expect(tab.link(member.name)).to_be_visible()
    assert json.loads(tab.download("The spec", "JSON")[1])["name"] == "drafted"


def test_tabs_share_a_sign_in_and_a_colleague_is_offered_only_what_they_may_do(tab, page, guarded):
    owner, colleague = Member(guarded), Member(guarded)
    path = owner.submit("theirs")
    colleague.submit("ours")
    other = Tab(page.context.new_page())
    other.open(guarded)
    expect(other.page.get_by_label("Token")).to_be_visible()
    tab.open(guarded, path)
    sign_in(page, colleague.token)

    expect(tab.link("Edit a copy")).to_be_visible()
    for forbidden in "Cancel", "Resume", "Delete":
        expect(tab.button(forbidden)).to_be_hidden()
    expect(other.link("theirs")).to_be_visible()
    other.page.get_by_label("Mine").check()
    expect(other.page.locator(".name")).to_have_text(["ours"])

    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()
    tab.button("Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    expect(tab.button("Sign out")).to_be_hidden()
    expect(other.page.get_by_label("Token")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def sign_out(tab, member):
    tab.button("Sign out").press("Enter")


def sign_out_in_another_tab(tab, member):
    other = Tab(tab.page.context.new_page())
    other.page.goto(tab.page.url.partition("#")[0])
    sign_out(other, member)
    other.page.close()


def revoke(tab, member):
    member.revoke()
    # Not by a key, since a check that is under way may meet the refusal first and hide the button.
    tab.page.evaluate("document.querySelector('#view .primary')?.click()")
    expect(tab.page.get_by_label("Token")).to_be_visible()
    member.get_token()


def revoke_and_reload(tab, member):
    member.revoke()
    tab.page.reload()
    expect(tab.page.get_by_label("Token")).to_be_visible()
    member.get_token()


@pytest.mark.parametrize("end", [sign_out_in_another_tab, revoke, revoke_and_reload])
def test_a_draft_belongs_to_its_member_however_the_session_ends(tab, page, guarded, end):
    tab.allow("422")  # The drafts are no whole specs.
    first, second = Member(guarded), Member(guarded)
    tab.open(guarded, "/new")
    sign_in(page, first.token)
    example = tab.text()
    tab.paste("name: first")

    end(tab, first)
    sign_in(page, second.token)
    assert tab.text() == example
    tab.paste("name: second")
    sign_out(tab, second)
    sign_in(page, first.token)
    assert tab.text() == "name: first"


def test_so_do_the_text_and_the_files_of_an_assessment(tab, page, guarded, without_pictures):
    first, second = Member(guarded), Member(guarded)
    episodes, file = page.get_by_label("episodes", exact=True), page.get_by_text("first.csv, ")
    tab.open(guarded, "/assess")
    sign_in(page, first.token)
    episodes.fill("11")
    tab.upload("Choose a table…", "first.csv", b"0.5,1\n2,3\n")
    expect(tab.card("3. The answer").locator(".bad:visible")).to_be_visible()

    revoke(tab, first)
    sign_in(page, second.token)
    expect(episodes).to_have_value("2000")
    expect(file).to_have_count(0)
    episodes.fill("22")
    sign_out(tab, second)
    sign_in(page, first.token)
    expect(episodes).to_have_value("11")
    expect(file).to_be_visible()


def test_signing_out_and_in_during_an_outage(tab, page, guarded):
    tab.allow("ERR_FAILED")
    member, banner, held = Member(guarded), page.locator("#connection"), []
    tab.open(guarded)
    sign_in(page, member.token)
    expect(tab.button("Sign out")).to_be_visible()
    page.route("**/v1/**", lambda route: route.abort())
    tab.button("Sign out").press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()
    expect(banner).to_contain_text("not answering")
    assert page.evaluate("localStorage.length") == 0
    page.unroute("**/v1/**")
    tab.look_again()
    expect(banner).to_be_empty()

    page.route("**/v1/me", lambda route: held.append(route))
    with page.expect_request(lambda sent: "authorization" in sent.headers):
        sign_in(page, member.token)
    expect(page.get_by_text("Checking the token…")).to_be_visible()
    for route in held:
        route.abort()
    expect(page.get_by_text("the token was not checked")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_mine_replaces_an_owner(tab, page, guarded):
    me, other = Member(guarded), Member(guarded)
    me.submit("mine"), other.submit("theirs")
    tab.open(guarded)
    sign_in(page, me.token)
    tab.link(other.name).press("Enter")
    expect(page.locator(".name")).to_have_text(["theirs"])
    page.get_by_label("Mine").press("Space")
    expect(page.locator(".name")).to_have_text(["mine"])
    expect(page.locator(".chip")).to_have_count(0)
