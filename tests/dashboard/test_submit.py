"""Writing, checking and submitting a spec."""

import json

from playwright.sync_api import expect

from service.api.openapi import SPEC_EXAMPLES
from tests.dashboard.helpers import TINY, unique

# In these texts, ‸ stands where the caret should land.
MDP = '"mdp": {"kind": "chain", "horizon": 3}'
REST = '"algorithms": [{"kind": "ucb_h"}],\n"episodes": 5'
FAULTS = {
    f'{{{MDP},\n"episodes": 5, "algorithms": [{{"kind": "psrl"}},\n'
    '{"kind": "ucb_h", ‸"c": -1}]}': "c: input should be greater",
    f'{{"name": "🙂 \\" }}",\n‸"mdp": {{"kind": "chain"}},\n{REST}}}': "horizon: this field is req",
    f"\n‸{{{REST}}}": "mdp: this field is required",
    f'{{{MDP},\n{REST},\n‸"a/b~": 1}}': "no such field",
    f'{{{MDP},\n{REST},\n‸"seeds": NaN}}': "seeds: ",
    f'{{{MDP},\n{REST},\n"sweep": {{"mdp.states": [3,\n‸0]}}}}': "mdp.states: ",
    f"{{{MDP}‸\n{REST}}}": "expected a comma or }",
    f"{{{MDP},\n{REST}‸,\n}}": "remove the comma",
    f'{{{MDP},\n{REST},\n‸"episodes": 6}}': "appears twice",
    '{\n"name": ‸"open\n}': "close this text",
    "{\n‸name: 1}": "double quotes",
    "{}\n‸}": "remove what follows",
    "‸": "expected a value",
}


def caret(editor):
    return editor.evaluate("area => [...area.value.slice(0, area.selectionStart)].length")


def open_editor(tab, stack):
    tab.open(stack, "/new")
    return tab.page.get_by_role("textbox", name="Spec")


def test_an_example_runs_as_it_is(tab, page, one_service):
    tab.open(one_service)
    tab.link("New experiment").click()
    tab.button("Submit").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(
        SPEC_EXAMPLES["paper"]["value"]["name"]
    )
    expect(tab.status()).to_have_text("succeeded")
    expect(tab.card("Verdicts").locator(".badge")).to_have_text(["better", "better"])


def test_every_example_passes_a_check_that_stores_nothing(tab, page, idle_service):
    before = idle_service.get("/v1/experiments")
    editor = open_editor(tab, idle_service)
    for example in SPEC_EXAMPLES.values():
        tab.link(example["summary"]).click()
        expect(tab.link(example["summary"])).to_have_attribute("aria-current", "true")
        tab.button("Check").click()
        expect(page.locator(".estimate")).to_contain_text("Ready to run")
        assert json.loads(editor.input_value()) == example["value"]
    assert idle_service.get("/v1/experiments") == before


def test_faults_are_shown_at_their_field(tab, page, idle_service):
    tab.allow("422")
    editor = open_editor(tab, idle_service)
    for marked, message in FAULTS.items():
        text, place = marked.replace("‸", ""), marked.index("‸")
        editor.fill(text)
        tab.button("Submit").click()
        line = page.locator(".lines > div").nth(text.count("\n", 0, place))
        expect(line.locator(".callout")).to_contain_text(message)
        expect(line).to_have_class("marked")
        expect(editor).to_be_focused()
        assert caret(editor) == place, marked


def test_marks_follow_edits_until_their_line_is_mended(tab, page, idle_service):
    tab.allow("422")
    editor = open_editor(tab, idle_service)
    editor.fill(f'{{{MDP},\n"seeds": 0,\n{REST},\n"colour": 1}}')
    tab.button("Check").click()
    faults = page.locator(".faults button")
    expect(faults).to_have_text(["Line 2", "Line 5"])

    page.keyboard.press("End")
    page.keyboard.press("Enter")
    expect(faults).to_have_text(["Line 2", "Line 6"])
    for key in "ArrowLeft", "ArrowLeft", "Backspace", "1":
        page.keyboard.press(key)
    expect(faults).to_have_text(["Line 6"])
    faults.click()
    assert editor.input_value()[caret(editor) :] == '"colour": 1}'


def test_neither_a_lost_answer_nor_a_double_click_submits_twice(tab, page, idle_service):
    tab.allow("ERR_CONNECTION_RESET")
    tag = unique()
    open_editor(tab, idle_service).fill(json.dumps({**TINY, "tags": [tag]}))

    def lose_the_answer(route):
        route.fetch()
        route.abort("connectionreset")

    page.route("**/v1/experiments", lose_the_answer, times=1)
    tab.button("Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("try again")
    [stored] = idle_service.get("/v1/experiments", tag=tag)["items"]

    tab.button("Submit").dblclick()
    expect(page).to_have_url(f"{idle_service.url}/#/experiments/{stored['id']}")
    assert idle_service.get("/v1/experiments", tag=tag)["items"] == [stored]


def test_a_copy_starts_from_the_spec_and_its_draft_is_kept(tab, page, idle_service):
    path = idle_service.submit({**TINY, "name": "original"})
    spec = idle_service.get(f"{path}/spec")
    tab.open(idle_service, path)
    tab.link("Edit a copy").click()
    editor = page.get_by_role("textbox", name="Spec")
    expect(editor).to_be_editable()
    original = editor.input_value()
    assert json.loads(original) == spec

    editor.fill("a draft")
    page.go_back()
    expect(tab.status()).to_have_text("queued")
    page.go_forward()
    expect(editor).to_have_value("a draft")
    tab.button("Start over").click()
    expect(editor).to_have_value(original)
