"""Writing, checking and submitting a spec."""

import json

from playwright.sync_api import expect

from qreuse_core.files.specs import read_spec
from tests.conftest import ROOT
from tests.dashboard.helpers import TINY, id_of, unique

# In these texts, ‸ stands where the caret should land.
MDP = "mdp: {kind: chain, horizon: 3}"
REST = "algorithms: [{kind: ucb_h}]\nepisodes: 5"
EXAMPLES = "paper", "discounted"
FAULTS = {
    f'{MDP}\n{REST}\n‸seeds: "500"': "not the text '500'",
    f"{MDP}\n{REST}\nsweep:\n  ‸algorithms.0.C: [.1]": "did you mean c?",
    f"{MDP}\n{REST}\n‸episodes: 6": "line 4",
    f"{MDP}\n{REST}\n‸seeds: .inf": "finite",
    f"{REST}\n‸mdp: {{kind: sparse, file: steps.csv}}": "never by the service",
    f"{MDP}\n{REST}\nname: Wall‸: second try": "quotes",
    '{"episodes": 5,\n‸"episodes": 6}': "appears twice",
    '{"name": "mine"\n‸"episodes": 5}': "expecting ','",
}


def test_pasted_yaml_is_priced_and_submitted_as_the_command_line_reads_it(tab, page, idle_service):
    example = ROOT / "examples/wall_appears.yaml"
    tab.open(idle_service, "/new")
    tab.paste(example.read_text())
    labels = [algorithm["label"] for algorithm in read_spec(example)["algorithms"]]
    expect(page.locator(".estimate .arm")).to_have_text(labels)
    expect(page.get_by_text("Estimated CPU time")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(tab.status()).to_have_text("queued")
    paths = f"/v1/experiments/{id_of(page.url)}", idle_service.submit(read_spec(example))
    assert idle_service.get(f"{paths[0]}/spec") == idle_service.get(f"{paths[1]}/spec")


def test_every_shipped_example_is_offered_and_reads_as_its_file(tab, page, idle_service):
    files = {file.stem: file for file in ROOT.glob("examples/*.*") if file.suffix != ".py"}
    offered = idle_service.get("/v1/editor/examples")
    assert {example["key"] for example in offered} == set(files)
    for example in offered:
        read = idle_service.http.post("/v1/editor/read", content=example["text"])
        assert read.json() == read_spec(files[example["key"]])

    paper, discounted = (next(e for e in offered if e["key"] == key) for key in EXAMPLES)

    def choose(example):
        tab.button("Examples…").press("Enter")
        tab.link(example["name"]).press("Enter")
        expect(page).to_have_url(f"{idle_service.url}/#/new?example={example['key']}")
        expect(page.locator("#examples")).to_be_hidden()

    tab.allow("422")
    tab.open(idle_service, "/new")
    tab.paste("name: mine")
    choose(paper)
    expect(page.get_by_text("Ready to run")).to_be_visible()
    assert tab.text() == paper["text"]
    tab.paste("name: over the example")
    choose(paper)
    tab.button("Discard it").press("Enter")
    expect(page.get_by_text("Draft, kept")).to_be_hidden()
    assert tab.text() == paper["text"]

    choose(discounted)
    expect(page.locator(".estimate")).to_contain_text("never resets. An episode is 100 steps")
    tab.link("Editor").press("Enter")
    expect(page.get_by_text("Draft, kept")).to_be_visible()
    assert tab.text() == "name: mine"


def test_yaml_is_refused_if_it_is_long_or_has_what_json_lacks(idle_service):
    def read(text):
        return idle_service.http.post("/v1/editor/read", content=text).json()

    assert read("algorithms: [{c: .nan}]")["errors"][0]["pointer"] == "/algorithms/0/c"
    assert "write this as JSON" in read(f"seeds: {list(range(20_000))}")["detail"]
    assert (
        "expecting value, at '.1}'"
        in read(f'{{"seeds": {list(range(20_000))}, "c": .1}}')["detail"]
    )


def test_faults_are_shown_at_their_line_until_they_are_mended(tab, page, idle_service):
    tab.allow("422")
    tab.open(idle_service, "/new")
    faults = page.get_by_role("list", name="Faults")
    for marked, message in FAULTS.items():
        before = marked.partition("‸")[0]
        tab.paste(marked.replace("‸", ""))
        tab.button("Submit").click()
        expect(page.locator(".editor textarea")).to_be_focused()
        expect(faults).to_contain_text(message)
        expect(faults.get_by_role("button")).to_have_text(f"Line {before.count(chr(10)) + 1}")
        assert tab.before_caret() == before
    expect(page.locator(".fault-line")).to_have_count(1)

    tab.paste(f"{MDP}\n{REST}\nsweep: {{algorithms.0.c: [.1, 1e-3]}}")
    expect(page.locator(".estimate small")).to_have_text(["c = 0.1", "c = 0.001"])
    expect(faults).to_be_empty()
    expect(page.locator(".fault-line")).to_have_count(0)


def test_kinds_and_fields_are_described_inserted_and_suggested(tab, page, idle_service):
    tab.allow("422")
    tab.open(idle_service, "/new")
    example = tab.text()
    tab.choose("Kind", "garnet")
    tab.button("Insert at the caret").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("caret")
    assert tab.text() == example

    tab.paste(f"{REST}\nmdp: ")
    expect(tab.card("Kinds and fields")).to_contain_text("The number of successors")
    tab.button("Insert at the caret").click()
    expect(page.get_by_text("1 arm, 50 runs")).to_be_visible()

    page.keyboard.press("Enter")
    for typed, suggested in ("regr", "regret"), (": sam", "sampled"):
        page.keyboard.type(typed)
        selected = page.locator(".ace_autocomplete .ace_selected")
        expect(selected).to_have_text(suggested)
        # The list follows the keys a moment late.
        expect(selected.locator(".ace_completion-highlight")).to_have_text(typed.strip(": "))
        page.keyboard.press("Enter")
    assert tab.text().endswith("}\nregret: sampled")

    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(tab.button("Submit")).to_be_focused()


def test_neither_a_lost_answer_nor_a_double_click_submits_twice(tab, page, idle_service):
    tab.allow("ERR_CONNECTION_RESET")
    tag = unique()
    tab.open(idle_service, "/new")
    tab.paste(json.dumps({**TINY, "tags": [tag]}))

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


def test_a_draft_lasts_until_it_is_submitted_or_given_up(tab, page, idle_service):
    path = idle_service.submit({**TINY, "name": "original"})
    tab.open(idle_service, path)
    tab.link("Edit a copy").click()
    original = tab.text()
    assert json.loads(original) == {**TINY, "name": "original"}
    draft = original.replace("original", "changed")

    tab.paste(draft)
    page.reload()
    assert tab.text() == draft
    tab.button("Start over").click()
    tab.button("Keep it").click()
    expect(page.get_by_text("Draft, kept")).to_be_visible()
    tab.button("Start over").click()
    tab.button("Discard it").click()
    expect(page.get_by_text("Draft, kept")).to_be_hidden()
    assert tab.text() == original

    tab.paste(draft)
    tab.button("Submit").click()
    expect(page.get_by_role("heading", name="changed")).to_be_visible()
    page.go_back()
    assert tab.text() == draft
    tab.button("Start over").press("Enter")
    tab.button("Discard it").press("Enter")
    expect(page.get_by_text("Draft, kept")).to_be_hidden()
    page.reload()
    assert tab.text() == original


def test_a_copy_is_what_was_written_and_has_the_same_runs(tab, page, one_service):
    # 0.1 is the default `c` of one of these kinds only.
    algorithms = [{"kind": "ucb_h", "c": 0.1}, {"kind": "ucb_h", "tune": {"c": [0.01, 1]}}]
    source = {"kind": "trained", "algorithm": {"kind": "ucb_h"}, "episodes": 2}
    algorithms[1] |= {"reuse": {"source": source}}
    sweep = {"algorithms.0.kind": ["ucb_h", "ucbvi"], "algorithms.1.reuse.source.episodes": [2, 3]}
    spec = TINY | {"algorithms": algorithms, "sweep": sweep, "tuning_seeds": 2}
    path = one_service.run(spec)
    tab.open(one_service, path)
    expect(tab.card("Arms")).to_contain_text("source.episodes = 3")
    expect(tab.card("Sweep").locator("select").first).to_contain_text("source.episodes")
    tab.link("Edit a copy").press("Enter")
    assert json.loads(tab.text()) == spec
    tab.button("Submit").press("Enter")
    assert tab.stored_spec(one_service) == one_service.get(f"{path}/spec")
    progress = one_service.ended(f"/v1/experiments/{id_of(page.url)}")["progress"]
    assert progress["runs_reused"] == progress["runs_total"]


def test_a_copy_gains_no_seeds_and_its_draft_outlasts_the_original(tab, page, idle_service):
    tab.allow("404")
    tuned = {"mdp": TINY["mdp"], "algorithms": [{"kind": "ucb_h", "tune": True}], "episodes": 5}
    path = idle_service.submit(tuned)
    tab.open(idle_service, f"/new?copy={id_of(path)}")
    assert json.loads(tab.text()) == tuned
    tab.paste(draft := tab.text().replace("5", "6"))
    idle_service.http.delete(path).raise_for_status()
    page.reload()
    assert tab.text() == draft
