"""Asking whether a table helps, without writing a spec."""

import json
import pickle
import re
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect

import qreuse_core
from tests.dashboard.helpers import STEPS, drawn, lake_table

CHAIN = {"kind": "chain", "horizon": 20}


@pytest.fixture
def answer(tab, idle_service):
    """The form's last card."""
    tab.allow("422")
    tab.open(idle_service, "/assess")
    return tab.card("3. The answer")


def as_json(table):
    return json.dumps(np.asarray(table).tolist()).encode()


def source_in(spec):
    return spec["algorithms"][1]["reuse"]["source"]


def test_the_assumed_order_is_told_and_another_lake_needs_a_map(
    tab, page, without_pictures, answer, idle_service
):
    tab.upload("Choose a table…", "q.npy", lake_table())
    expect(tab.card("2. The table")).to_contain_text("left, down, right, up")
    tab.button("Change the order").press("Enter")
    page.keyboard.type("left, down, up, right")

    tab.choose("id", "FrozenLake8x8-v1")
    expect(answer.locator(".bad:visible")).to_have_text(re.compile("^The table: .*state_map"))
    corner = [row * 4 + at if max(row, at) < 4 else None for row, at in np.ndindex(8, 8)]
    page.get_by_label("state_map").fill(str(corner))
    tab.unfold("3. The answer")
    tab.type("seeds", "[1, 1,]")
    expect(answer.locator(".bad:visible")).to_contain_text("seeds: seed 1 is listed 2 times")
    tab.type("seeds", "0,2")
    tab.choose("costs", "false")
    tab.choose("state_order", "index")
    tab.button("Assess").press("Enter")
    spec = tab.stored_spec(idle_service)
    assert source_in(spec)["action_names"] == ["left", "down", "up", "right"]
    assert (spec["algorithms"][1]["reuse"]["state_map"], spec["seeds"]) == (corner, [0, 2])


def test_what_was_given_for_a_table_goes_with_it(tab, page, without_pictures, answer, idle_service):
    q = np.array(qreuse_core.solve(CHAIN).q)
    tab.choose("MDP", "chain")
    tab.unfold("3. The answer", "Your learner")
    tab.type("alpha", "0.3")
    for reply, costs in ("No", False), ("Yes", True):
        tab.upload("Choose a table…", "negated.json", as_json(-q))
        page.get_by_role("button", name=f"{reply}, ").press("Enter")
        expect(tab.button("Assess")).to_be_focused()
        # The table has steps, and so its learner has no α.
        expect(answer).to_contain_text("Ready to run")
        expect(page.get_by_label("alpha")).to_have_count(0)
        page.keyboard.press("Enter")
        spec = tab.stored_spec(idle_service)
        assert (source_in(spec)["costs"], spec["algorithms"][0]["kind"]) == (costs, "ucb_h")
        page.go_back()
        expect(page.get_by_label("costs")).to_have_value(json.dumps(costs))

    tab.upload("Choose a table…", "plain.json", as_json(q[0]))
    expect(page.get_by_label("alpha")).to_have_value("0.3")
    tab.button("Assess").press("Enter")
    spec = tab.stored_spec(idle_service)
    assert (source_in(spec)["costs"], spec["algorithms"][0]["alpha"]) == (None, 0.3)


def test_a_tasks_file_is_read_or_its_fault_named_and_its_fields_go_with_it(
    tab, page, answer, idle_service
):
    tab.choose("MDP", "your own file")
    tab.button("Assess").press("Enter")
    expect(answer.get_by_role("alert")).to_have_text("Choose the task's file.")
    tab.upload("Choose an MDP…", "steps.csv", STEPS)
    expect(tab.card("1. The task").get_by_role("alert")).to_contain_text("first_id")
    tab.button("Assess").press("Enter")
    expect(answer.get_by_role("alert")).to_contain_text("The task's file was refused")

    tab.type("horizon", "3")
    tab.unfold("1. The task")
    tab.choose("first_id", "1")
    tab.upload("Choose a table…", "q.csv", b"0.5,1\n0,2\n")
    expect(answer).to_contain_text("Ready to run")
    assert drawn(page.get_by_alt_text("The MDP"))

    tab.upload("Choose an MDP…", "river.yaml", b"kind: river_swim\nhorizon: 5\nstates: 1\n")
    expect(answer.locator(".bad:visible")).to_contain_text("states in river.yaml: ")
    tab.upload("Choose an MDP…", "chain.yaml", b"kind: chain\nhorizon: 5\nstates: 2\n")
    tab.unfold("3. The answer", "Your learner")
    tab.type("gamma", "2")
    expect(answer.locator(".bad:visible")).to_have_text(re.compile("^gamma: [^/`]*$"))
    tab.type("gamma", "1")
    tab.button("Assess").press("Enter")
    assert tab.stored_spec(idle_service)["mdp"]["horizon"] == 5


def test_a_pickle_or_code_gets_the_command_that_serves_it(tab, page, without_pictures, answer):
    def command(ending):
        listing = page.get_by_label("The command")
        expect(listing).to_contain_text(ending)
        expect(tab.button("Assess")).to_be_hidden()
        return " ".join(map(shlex.quote, shlex.split(listing.inner_text().replace("\\\n", ""))))

    tab.upload("Choose a table…", "it's mine.pkl", pickle.dumps({0: [1.0, 2.0]}))
    tab.unfold("3. The answer", "Your learner")
    tab.type("alpha", "0.25")
    table = shlex.quote("it's mine.pkl")
    rest = "--learner q_learning --alpha 0.25 --save-table best.pkl --save-start start.pkl"
    assert command("0.25") == f"qreuse assess {table} --mdp FrozenLake-v1 --episodes 2000 {rest}"

    tab.choose("MDP", "your own file")
    tab.upload("Choose an MDP…", "shop.py", b"class Shop: ...\n")
    assert "--mdp shop.py:NAME --episodes" in command("shop.py")
    tab.type("simulator", "MountainCar-v0")
    tab.type("state", "train.py:discretise")
    assert "--mdp MountainCar-v0 --state train.py:discretise --episodes" in command("discretise")
