"""Every control of the Assess form reaches the spec that the service stores."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

import qreuse_core
from tests.dashboard.helpers import STEPS, lake_table

# Values differ from their fields' defaults, so a control that sends nothing cannot pass.
ANY_TASK = {"horizon": 7, "discount": 0.9, "continuing": True, "start": 1}
LAKE = {"is_slippery": True, "success_rate": 0.5}
TASKS = {
    "chain": [ANY_TASK | {"states": 4, "actions": 3, "slip": 0.1}],
    "river_swim": [ANY_TASK | {"states": 4}],
    # It takes no other horizon than its size, and cannot continue.
    "deep_sea": [ANY_TASK | {"size": 7, "continuing": False, "seed": 5}],
    "gridworld": [ANY_TASK | {"layout": ["S.G", "#.."], "slip": 0.1, "terminal_goal": True}],
    "garnet": [ANY_TASK | {"states": 4, "actions": 2, "branching": 3, "seed": 5}],
    "gymnasium": [
        ANY_TASK | {"options": LAKE | {"desc": ["SFF", "FHG"]}},
        {"options": {"is_slippery": False, "map_name": "8x8"}},
        {
            "id": "Taxi-v4",
            "action_mask": True,
            "options": {"is_rainy": True, "rainy_probability": 0.7, "fickle_passenger": False},
        },
    ],
}
STAND_IN = "to try it: Q* of the task itself"
_CONTROLS = "#view :is(input:not([type=file]), select, textarea)"
_NAMES = "all => all.map((each) => each.id || each.labels[0].firstChild.data)"


class Form:
    def __init__(self, tab, stack):
        self._tab, self._stack, self._page = tab, stack, tab.page
        self.shown, self.used = set(), set()

    def open(self):
        self._tab.open(self._stack, "/assess")
        expect(self._tab.button("Assess")).to_be_visible()

    def choose(self, label, option):
        self._tab.choose(label, option)
        self.used.add(label)

    def fill(self, scope, values):
        self._page.locator("details").evaluate_all("all => all.forEach((it) => it.open = true)")
        self.shown |= set(self._page.locator(_CONTROLS).evaluate_all(_NAMES))
        for name, value in values.items():
            if name == "options":
                self.fill(scope, value)
                continue
            control = self._page.locator(f"#{scope}-{name}")
            text = value if isinstance(value, str) else json.dumps(value)
            if control.evaluate("it => it.tagName") == "SELECT":
                control.select_option(label=text)
            else:
                control.fill(text)
            self.used.add(f"{scope}-{name}")

    def stored(self):
        """Submit, and begin again with an empty form."""
        with self._page.expect_response("**/v1/assessments") as submitted:
            self._tab.button("Assess").press("Enter")
        assert submitted.value.status == 202, submitted.value.text()
        path = submitted.value.headers["location"]
        self._page.wait_for_url("**/#/experiments/*")
        self._page.evaluate("sessionStorage.clear()")
        self.open()
        spec = self._stack.get(f"{path}/spec")
        self._stack.http.post(f"{path}/cancel").raise_for_status()
        return spec


@pytest.fixture
def form(tab, idle_service):
    # A half-filled form may be refused. Its pictures are slow to draw, and are left empty.
    tab.allow("422")
    for picture in "mdps/plot", "editor/policy":
        tab.page.route(f"**/v1/{picture}*", lambda route: route.fulfill())
    form = Form(tab, idle_service)
    form.open()
    return form


def part(stored, given):
    """What is stored in the places that were given."""
    if not isinstance(given, dict):
        return stored
    return {name: part(stored[name], value) for name, value in given.items()}


def reuse_in(spec):
    return next(arm["reuse"] for arm in spec["algorithms"] if arm.get("reuse"))


def test_every_control_reaches_the_stored_spec(tab, page, form):
    menu = page.get_by_role("combobox", name="MDP", exact=True)
    assert menu.locator("option").all_inner_texts() == [*TASKS, "your own file"]
    for kind, tasks in TASKS.items():
        for task in tasks:
            form.choose("MDP", kind)
            form.choose("Table", STAND_IN)
            form.fill(kind, task)
            spec = form.stored()
            assert (spec["mdp"]["kind"], part(spec["mdp"], task)) == (kind, task)
            assert reuse_in(spec)["source"]["kind"] == "optimal"

    form.choose("MDP", "your own file")
    tab.upload("Choose an MDP…", "steps.csv", STEPS)
    form.fill("file", ANY_TASK | {"first_id": 1, "start": 2})
    tab.upload("Choose a table…", "q.csv", b"0,-1\n0,-2\n-3,0\n")
    expect(page.get_by_text("Read 3 states")).to_be_visible()
    maps = {"state_map": [1, None], "action_map": [0, 1]}
    form.fill("table", maps | {"costs": True})
    run = {"episodes": 30, "seeds": [4, 2], "name": "7", "rewards": "expected", "regret": "sampled"}
    form.fill("run", run)
    learner = {"alpha": 0.3, "epsilon": 0.2, "gamma": 0.8, "initial": 0.5, "update": "sarsa"}
    learner |= {"tie_break": "first"}
    form.fill("learner", learner)
    spec = form.stored()
    assert part(spec["mdp"], ANY_TASK) == ANY_TASK
    assert part(reuse_in(spec), maps) == maps
    assert reuse_in(spec)["source"]["costs"] is True
    assert part(spec, run) == run
    assert part(spec["algorithms"][0], learner) == learner

    tab.upload("Choose a table…", "q.npy", lake_table())
    expect(page.get_by_text("Read 16 states")).to_be_visible()
    reading = {"action_names": ["left", "down", "right", "up"], "state_order": "index"}
    form.fill("table", reading)
    form.fill("learner", {"kind": "ucb_h"})
    spec = form.stored()
    assert part(reuse_in(spec)["source"], reading) == reading
    assert spec["algorithms"][0]["kind"] == "ucb_h"

    assert form.used == form.shown


@pytest.mark.parametrize(("answer", "costs"), [("Yes", True), ("No", False)])
def test_an_answer_about_costs_reaches_the_stored_spec(tab, page, form, answer, costs):
    table = -np.array(qreuse_core.solve({"kind": "chain", "horizon": 20}).q)
    form.choose("MDP", "chain")
    tab.upload("Choose a table…", "q.json", json.dumps(table.tolist()).encode())
    page.get_by_role("button", name=f"{answer}, ").press("Enter")
    assert reuse_in(form.stored())["source"]["costs"] is costs
