"""Limits are checked by arithmetic, before anything large is built."""

import tracemalloc

import pytest

from service.limits import Limits
from tests.core.helpers import (
    CHAIN,
    OPTIMAL,
    UCB_H,
    experiment,
    fault_of,
    grid,
    planned,
    reusing,
    run,
    sparse,
)

LARGEST = 2**31 - 1
GARNET = {"kind": "garnet", "states": 2000, "actions": 4, "branching": 5, "horizon": 50}
WIDE = CHAIN | {"states": 100_000}
HUGE = CHAIN | {"states": 10**9}


def trained(episodes, **fields):
    return reusing({"kind": "trained", "algorithm": UCB_H, "episodes": episodes} | fields)


def with_peak_memory(call):
    """NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


TOO_LARGE = {
    "long horizon": (experiment(CHAIN | {"horizon": 1001}), "horizon", "/mdp/horizon"),
    "a billion states": (experiment(HUGE), "cells", "/mdp"),
    "everything at its largest": (
        experiment(GARNET | dict.fromkeys(["states", "actions", "branching"], LARGEST)),
        "cells",
        "/mdp",
    ),
    "long river": (experiment(HUGE | {"kind": "river_swim"}), "cells", "/mdp"),
    "deep sea": (experiment({"kind": "deep_sea", "size": LARGEST}), "horizon", "/mdp/horizon"),
    "large grid": (experiment(grid(*["S" * 1000] * 1000)), "cells", "/mdp"),
    "one far index": (
        experiment(sparse((LARGEST, LARGEST, LARGEST, 1), first_id=0)),
        "cells",
        "/mdp",
    ),
    "dense garnet": (
        experiment(GARNET | {"branching": 2000, "actions": 12}),
        "transitions",
        "/mdp",
    ),
    "large source": (
        experiment(CHAIN, reusing(OPTIMAL | {"mdp": HUGE})),
        "cells",
        "/algorithms/0/reuse/source/mdp",
    ),
    "episodes": (experiment(episodes=10**7 + 1), "episodes", "/episodes"),
    "source episodes": (
        experiment(CHAIN, trained(10**7 + 1)),
        "episodes",
        "/algorithms/0/reuse/source/episodes",
    ),
    "psrl's dense model": (
        experiment(WIDE, {"kind": "psrl"}, episodes=1),
        "run_memory_bytes",
        "/algorithms/0",
    ),
    "days of psrl": (
        experiment(GARNET, {"kind": "psrl"}, episodes=10**6, regret="sampled"),
        "run_cpu_seconds",
        "/algorithms/0",
    ),
    "days of ucbvi": (
        experiment(
            GARNET | {"states": 20_000}, {"kind": "ucbvi"}, episodes=10**7, regret="sampled"
        ),
        "run_cpu_seconds",
        "/algorithms/0",
    ),
    "days of exact regret": (
        experiment(GARNET | {"states": 30_000, "branching": 50}, episodes=10**7),
        "run_cpu_seconds",
        "/algorithms/0",
    ),
    "days of training a source": (
        experiment(CHAIN, trained(10**7, mdp=GARNET | {"states": 30_000, "branching": 50})),
        "run_cpu_seconds",
        "/algorithms/0",
    ),
    "seeds": (experiment(seeds=LARGEST), "seeds", "/seeds"),
    "algorithms": (experiment(CHAIN, *[UCB_H] * 1001), "arms", "/algorithms"),
    "points": (
        experiment(sweep={f"mdp.{f}": [2] * 1000 for f in ("states", "actions", "horizon")}),
        "arms",
        "/sweep",
    ),
    "runs": (experiment(CHAIN, *[UCB_H] * 11, seeds=10_000), "runs", "/seeds"),
    "stored regret": (experiment(episodes=10**7, seeds=200), "stored_bytes", "/seeds"),
    "stored tables": (experiment(WIDE, seeds=5000, keep_q=True), "stored_bytes", "/seeds"),
    "weeks in all": (
        experiment(GARNET, {"kind": "psrl"}, episodes=300, seeds=10_000),
        "cpu_seconds",
        "/seeds",
    ),
    "candidates": (
        experiment(CHAIN, UCB_H | {"tune": dict.fromkeys(["c", "p", "iota"], [0.5] * 1000)}),
        "parts",
        "/algorithms/0/tune",
    ),
    "tuning seeds": (
        experiment(CHAIN, UCB_H | {"tune": True}, tuning_seeds=LARGEST),
        "seeds",
        "/tuning_seeds",
    ),
    "tuning runs": (
        experiment(CHAIN, {"kind": "ucb_b", "tune": True}, tuning_seeds=4000),
        "runs",
        "/tuning_seeds",
    ),
    "a hedge of days": (
        experiment(
            GARNET, {"kind": "hedge", "algorithms": [UCB_H, {"kind": "psrl"}]}, episodes=10**6
        ),
        "run_cpu_seconds",
        "/algorithms/0",
    ),
    "large experience": (
        experiment(CHAIN, {"kind": "psrl", "experience": {"mdp": HUGE, "samples": 1}}),
        "cells",
        "/algorithms/0/experience/mdp",
    ),
    "large task": (
        experiment({"kind": "sequence", "tasks": [HUGE, HUGE]}),
        "cells",
        "/mdp/tasks/0",
    ),
}


def test_these_tests_cover_every_limit():
    of_requests = {"body_bytes", "answer_numbers", "unfinished_experiments"}
    of_requests |= {"heavy_bytes", "plot_panels", "request_cpu_seconds"}
    of_requests |= {"request_memory_bytes"}
    assert {limit for _, limit, _ in TOO_LARGE.values()} == set(Limits.model_fields) - of_requests


@pytest.mark.parametrize("case", TOO_LARGE)
def test_refused_before_anything_large_is_built(case):
    spec, limit, pointer = TOO_LARGE[case]
    fault, peak = with_peak_memory(lambda: fault_of(spec))
    assert fault.pointer == pointer
    assert f"`{limit}` of {getattr(Limits(), limit):,}; " in fault.detail
    assert peak < 4 * 2**20


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("horizon", 3),
        ("cells", 18),
        ("transitions", 6),
        ("episodes", 40),
        ("seeds", 5),
        ("arms", 4),
        ("runs", 20),
    ],
)
def test_limit_is_a_setting_that_may_be_reached(limit, value):
    spec = experiment(CHAIN, UCB_H, UCB_H, seeds=5, sweep={"algorithms.0.c": [1, 2]})
    assert planned(spec, **{limit: value}).runs == 20
    detail = fault_of(spec, **{limit: value - 1}).detail
    assert f": {value}, above the limit `{limit}` of {value - 1}; " in detail


def test_the_loops_of_states_without_rows_count_as_transitions():
    mdp = sparse(*[(0, 9, successor, 0.25) for successor in range(4)])
    # One action with four successors in state 0, and ten loops in each of the other three.
    assert ": 34, " in fault_of(experiment(mdp), transitions=33).detail


def test_sampled_regret_is_offered_as_a_way_out_and_is_one():
    spec = TOO_LARGE["days of exact regret"][0]
    assert "sampled regret" in fault_of(spec).detail
    assert planned(spec | {"regret": "sampled"}).runs == 2
    assert "sampled regret" not in fault_of(TOO_LARGE["days of ucbvi"][0]).detail


@pytest.mark.parametrize("case", ["psrl's dense model", "days of psrl", "days of ucbvi"])
def test_what_is_too_much_for_a_planner_is_fine_for_a_q_learner(case):
    assert planned(TOO_LARGE[case][0] | {"algorithms": [UCB_H]}).runs == 2


def test_submission_builds_nothing_even_at_the_limits():
    largest = GARNET | {"states": 250_000, "horizon": 10}
    spec = experiment(largest, reusing(OPTIMAL | {"mdp": largest}), regret="sampled")
    plan, peak = with_peak_memory(lambda: planned(spec, run_memory_bytes=2**32))
    assert plan.runs == 2
    assert peak < 2**20


def test_training_a_source_counts_as_work():
    plain = planned(experiment(CHAIN, reusing()))
    training = planned(experiment(CHAIN, trained(10**5, mdp=CHAIN | {"horizon": 7})))
    assert training.steps - plain.steps == 2 * 10**5 * 7
    assert training.cpu_seconds > plain.cpu_seconds


def test_exact_regret_costs_more_where_successors_are_scattered():
    scattered = GARNET | {"states": 10_000, "branching": 2}
    nearby = CHAIN | {"states": 10_000, "actions": 4, "slip": 0.1, "horizon": 50}

    def ratio(regret):
        specs = (experiment(mdp, episodes=10_000, regret=regret) for mdp in (scattered, nearby))
        dear, cheap = (planned(spec).cpu_seconds for spec in specs)
        return dear / cheap

    assert ratio("exact") > 3
    assert ratio("sampled") == pytest.approx(1, abs=0.05)  # Only solving costs more.


def test_each_learner_of_a_hedge_needs_the_memory_of_an_evaluator():
    def for_exact_regret(algorithm):
        plans = (planned(experiment(WIDE, algorithm, regret=each)) for each in ("exact", "sampled"))
        more, less = (plan.arms[0].candidates[0].price.memory_bytes for plan in plans)
        return more - less

    hedge = {"kind": "hedge", "algorithms": [UCB_H] * 4}
    assert for_exact_regret(hedge) == 4 * for_exact_regret(UCB_H)


def test_library_has_no_limits():
    assert run(CHAIN | {"horizon": 1001}, episodes=2, seeds=1).regret(0).shape == (1, 2)
