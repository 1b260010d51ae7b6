"""Asking whether a table helps, without writing a spec."""

import io
import re

import numpy as np
from playwright.sync_api import expect

import qreuse_core
from tests.dashboard.helpers import STEPS, drawn, id_of, lake_table


def more_fields(tab, card):
    tab.card(card).get_by_text("More fields").press("Enter")


def expect_use_of_the_table(page, service):
    page.wait_for_url(re.compile("/[0-9a-f]{16}"))
    # How long tuning takes depends on the machine's load, which is no matter of the page's.
    service.ended(f"/v1/experiments/{id_of(page.url)}")
    expect(page.locator(".answer .lead")).to_contain_text("Use “Table")


def test_a_table_of_another_lake_needs_a_map_which_the_screen_takes(tab, page, idle_service):
    tab.allow("422")
    tab.open(idle_service, "/assess")
    answer = tab.card("3. The answer")
    tab.choose("id", "FrozenLake8x8-v1")
    tab.upload("Choose a table…", "q.json", str(np.zeros((2, 5, 4)).tolist()).encode())
    expect(answer.locator(".bad:visible")).to_contain_text("[2, 5, 4]")
    tab.upload("Choose a table…", "q.npy", lake_table())
    expect(answer).to_contain_text("a grid of 4 × 4 cells")
    page.get_by_text("How to read it").press("Enter")
    corner = [row * 4 + at if max(row, at) < 4 else None for row, at in np.ndindex(8, 8)]
    page.get_by_label("state_map").fill(str(corner))
    expect(answer).to_contain_text("Ready to run")


def test_lists_are_read_as_people_type_them(tab, page, idle_service):
    tab.allow("422")
    tab.open(idle_service, "/assess")
    tab.choose("Table", "to try it: Q* of the task itself")
    more_fields(tab, "1. The task")
    page.get_by_label("desc").fill('["SFF", "FHG"]')
    more_fields(tab, "3. The answer")
    for typed, sent in ("[1,2,]", "[1,2]"), ("0,1,2", "[0,1,2]"), ("[]", "[]"):
        with page.expect_response(
            lambda got, sent=sent: f'"seeds":{sent}' in (got.request.post_data or "")
        ) as checked:
            page.get_by_label("seeds").fill(typed)
        assert checked.value.ok == (sent != "[]")


def test_a_chosen_mdp_and_an_uploaded_table_lead_to_the_conclusion(tab, page, one_service):
    mdp = {"kind": "gridworld", "horizon": 4, "layout": ["S.G", "#.."]}
    table = io.BytesIO()
    np.save(table, qreuse_core.solve(mdp).q)
    tab.open(one_service)
    tab.link("Assess a table").press("Enter")
    tab.choose("MDP", "gridworld")
    page.get_by_label("layout").fill("\n".join(mdp["layout"]))
    with page.expect_response(lambda answer: '"horizon":4' in (answer.request.post_data or "")):
        page.get_by_label("horizon").fill("4")
    assert drawn(page.get_by_alt_text("The MDP"))

    tab.upload("Choose a table…", "q.npy", table.getvalue())
    expect(page.get_by_text("Read 4 × 6 × 4 values.")).to_be_visible()
    page.get_by_label("episodes").fill("100")
    more_fields(tab, "3. The answer")
    page.get_by_label("seeds").fill("8")
    expect(page.get_by_text("Ready to run: 6 arms")).to_be_visible()
    tab.button("Assess").press("Enter")

    expect_use_of_the_table(page, one_service)
    expect(tab.card("The hedge's shares")).to_be_visible()
    spec = one_service.get(f"/v1/experiments/{id_of(page.url)}/spec")
    assert (spec["mdp"]["layout"], spec["episodes"], spec["seeds"]) == (mdp["layout"], 100, 8)

    page.go_back()
    expect(page.get_by_label("episodes")).to_have_value("100")
    expect(page.get_by_text("Ready to run: 6 arms")).to_be_visible()


def test_uploaded_files_are_read_or_their_faults_named(tab, page, idle_service):
    tab.allow("422")
    tab.open(idle_service, "/assess")
    answer = tab.card("3. The answer")
    tab.choose("MDP", "your own file")
    tab.button("Assess").press("Enter")
    expect(answer).to_contain_text("Choose the missing file")

    tab.upload("Choose an MDP…", "steps.csv", STEPS)
    page.get_by_label("horizon").fill("3")
    tab.upload("Choose a table…", "q.csv", b"0.5,1\n0,2\n")
    expect(page.locator(".bad:visible")).to_have_text(re.compile("^In steps.csv: .*first_id"))
    more_fields(tab, "1. The task")
    tab.choose("first_id", "1")
    tab.upload("Choose a table…", "q.pkl", b"\x80\x04.")
    expect(tab.card("2. The table").get_by_role("alert")).to_contain_text("pickle")
    tab.button("Assess").press("Enter")
    expect(answer).to_contain_text("file was refused")
    tab.upload("Choose a table…", "q.csv", b"0.5,1\n0,2\n")
    expect(answer).to_contain_text("Ready to run")
    assert drawn(page.get_by_alt_text("The MDP"))

    tab.upload("Choose an MDP…", "river.yaml", b"kind: river_swim\nhorizon: 5\nstates: 7\n")
    expect(answer.locator(".bad:visible")).to_contain_text("7")
    assert "`" not in answer.inner_text()
