"""The list of experiments, and finding one's way."""

from urllib.parse import quote_plus

from playwright.sync_api import expect

from tests.dashboard.helpers import TINY, id_of, unique


def test_search_pages_and_the_place_follow_the_back_button(tab, page, idle_service):
    tag = unique()
    paths = [idle_service.submit({**TINY, "name": f"n{n}", "tags": [tag]}) for n in range(22)]
    idle_service.submit({**TINY, "name": "untagged"})
    for path in paths[:-1]:
        idle_service.http.post(f"{path}/cancel").raise_for_status()
    names, first_page = page.locator(".name"), [f"n{n}" for n in range(21, 1, -1)]

    tab.open(idle_service)
    expect(names.first).to_have_text("untagged")
    expect(page.get_by_text("No worker is alive")).to_be_visible()
    expect(page.get_by_label("Mine")).to_be_hidden()
    page.get_by_label("Search").press_sequentially(tag[2:-2].upper())
    expect(names).to_have_text(first_page)
    expect(page.get_by_label("Search")).to_be_focused()

    tab.link("n3").focus()
    place = page.evaluate("scrollY")
    assert place > 0
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="n3")).to_be_focused()
    expect(page).to_have_title("n3 · qreuse")
    page.go_back()
    expect(tab.link("n3")).to_be_focused()
    assert page.evaluate("scrollY") == place

    tab.link("Older").click()
    expect(names).to_have_text(["n1", "n0"])
    expect(tab.link("Older")).to_be_hidden()
    tab.choose("Status", "unfinished")
    expect(names).to_have_text(["n21"])
    tab.choose("Status", "failed")
    expect(page.get_by_text("No experiment matches.")).to_be_visible()
    page.go_back()
    expect(names).to_have_text(first_page)
    expect(page.get_by_label("Status")).to_have_value("")


def test_a_refresh_keeps_focus_and_selection(tab, page, idle_service):
    tag = unique()
    watched = idle_service.submit({**TINY, "name": "watched", "tags": [tag]})
    tab.open(idle_service, f"/?tag={tag}")
    tab.link("watched").focus()
    tab.link("watched").evaluate("link => getSelection().selectAllChildren(link)")

    idle_service.submit({**TINY, "name": "newer", "tags": [tag]})
    idle_service.http.post(f"{watched}/cancel").raise_for_status()

    expect(page.locator(".badge")).to_have_text(["queued", "cancelled"])
    expect(tab.link("watched")).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "watched"


def test_wrong_addresses_are_explained(tab, page, idle_service):
    tab.allow("404")
    tab.allow("422")
    tab.open(idle_service, "/nowhere")
    expect(page.get_by_role("heading", name="No such page")).to_be_visible()
    tab.open(idle_service, "/experiments/unknown")
    expect(page.get_by_role("alert")).to_have_text("No experiment has this id.")
    expect(tab.button("Delete")).to_be_hidden()
    tab.open(idle_service, "/?status=asleep")
    expect(page.get_by_role("alert")).to_contain_text("queued")


def test_the_list_keeps_its_filters_and_its_page_and_finds_what_it_shows(tab, page, idle_service):
    tab.allow("404|ERR_FAILED")
    tag, names = unique(), page.locator(".name")
    unnamed = idle_service.submit(TINY | {"tags": [tag]})
    paths = [idle_service.submit(TINY | {"tags": [tag], "name": f"wall n{n}"}) for n in range(21)]
    title = f"Experiment {id_of(unnamed)}"

    def delete(name):
        tab.link(name).press("Enter")
        tab.button("Delete").press("Enter")
        tab.button("Delete for good").press("Enter")

    tab.open(idle_service, "/?status=queued")
    for words in title, f"{idle_service.url}/#/experiments/{id_of(unnamed)}?figures=tests":
        page.get_by_label("Search").press("Control+a")
        with page.expect_response(lambda found, words=words: quote_plus(words) in found.url):
            page.keyboard.insert_text(words)
        expect(names).to_have_text([title])
    tab.open(idle_service, "/?status=queued")
    tab.link(tag).first.press("Enter")
    expect(page.get_by_text("22 experiments")).to_be_visible()
    expect(page.get_by_label("Status")).to_have_value("queued")
    expect(page.get_by_text("No worker can run this now")).to_have_count(20)

    tab.link("Older").press("Enter")
    delete("wall n0")
    expect(names).to_have_text([title])
    expect(tab.link("Newer")).to_be_visible()
    # That was the last on its page.
    delete(title)
    expect(names).to_have_count(20)
    expect(page.locator(".chip")).to_have_text(f"tag: {tag}")
    assert [idle_service.http.get(each).status_code for each in (unnamed, paths[0])] == [404, 404]

    page.route("**/v1/**", lambda route: route.abort())
    page.get_by_label("Search").press_sequentially("n17 wall")
    expect(page.locator("#connection")).to_contain_text("not answering")
    expect(names).to_have_count(0)
    page.unroute("**/v1/**")
    tab.look_again()
    expect(names).to_have_text(["wall n17"])
