"""Every control of the Assess form reaches the spec that the service stores."""

import json

import pytest
from playwright.sync_api import expect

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
OWN = "your own file", "your own code, or another Gymnasium id"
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
def form(tab, idle_service, without_pictures):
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
    assert menu.locator("option").all_inner_texts() == [*TASKS, *OWN]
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
    run |= {"afterwards": 70, "tuning_seeds": 3}
    form.fill("run", run | {"tie_break": "random"})
    learner = {"alpha": 0.3, "epsilon": 0.2, "gamma": 0.8, "initial": 0.5, "update": "sarsa"}
    form.fill("learner", {"kind": "q_learning"})
    form.fill("q_learning", learner)
    learner |= {"tie_break": "random"}
    spec = form.stored()
    assert part(spec["mdp"], ANY_TASK) == ANY_TASK
    assert part(reuse_in(spec), maps) == maps
    assert reuse_in(spec)["source"]["costs"] is True
    assert part(spec, run) == run
    assert part(spec["algorithms"][0], learner) == learner

    tab.upload("Choose a table…", "q.npy", lake_table())
    expect(page.get_by_text("Read 16 states")).to_be_visible()
    reading = {"action_names": ["left", "down", "right", "up"], "state_order": "index"}
    reading |= {"state_names": list(map(str, range(16)))}
    form.fill("table", reading)
    form.fill("learner", {"kind": "ucb_h"})
    learner = {"c": 0.3, "p": 0.1, "iota": 2, "ceiling": "horizon"}
    form.fill("ucb_h", learner)
    spec = form.stored()
    assert part(reuse_in(spec)["source"], reading) == reading
    assert part(spec["algorithms"][0], learner) == learner

    assert form.used == form.shown
