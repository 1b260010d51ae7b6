"""Specs that many tests share, and short ways to run, solve and refuse them."""

from typing import NamedTuple

import numpy as np
import pytest
from pydantic import TypeAdapter

import qreuse_core
from qreuse_core import ExperimentSpec, SpecError
from qreuse_core.analysis.records import RunRecord
from qreuse_core.mdps.building import build
from qreuse_core.mdps.solver import solve
from qreuse_core.specs.errors import parse
from qreuse_core.specs.mdps import MdpSpec
from service.api.routes.submissions import admit
from service.limits import Limits

CHAIN = {"kind": "chain", "states": 3, "horizon": 3}
SLIPPERY_CHAIN = {"kind": "chain", "states": 4, "horizon": 5, "slip": 0.2}
OPTIMAL = {"kind": "optimal"}
UCB_H = {"kind": "ucb_h"}
# Bonuses are small, so that the policies keep changing within a short run.
EVERY_LEARNER = [
    {"kind": "ucb_h", "c": 0.02},
    {"kind": "max_optimal", "c": 0.02},
    {"kind": "max_optimal", "c": 0.02, "freeze": False},
    {"kind": "ucb_b", "c1": 0.002, "c2": 0.05},
    {"kind": "epsilon_greedy", "epsilon": 0.2},
    {"kind": "ucbvi"},
    {"kind": "eqo", "c": 0.5},
    {"kind": "randql", "ensemble": 3},
    {"kind": "rlsvi", "c": 0.3},
    {"kind": "psrl"},
]

_EXPERIMENT, _MDP = TypeAdapter(ExperimentSpec), TypeAdapter(MdpSpec)


class Dense(NamedTuple):
    """An MDP in its own units, with every step written out."""

    transitions: np.ndarray  # [H, S, A, S]
    rewards: np.ndarray  # [H, S, A]
    start: np.ndarray


def name_of(algorithm):
    return algorithm["kind"] + ("_without_a2" if algorithm.get("freeze") is False else "")


def experiment(mdp=CHAIN, *algorithms, **fields):
    algorithms = list(algorithms) or [UCB_H]
    return {
        "mdp": mdp,
        "algorithms": algorithms,
        "episodes": 40,
        "seeds": 2,
        "tuning_seeds": 10,
    } | fields


def run(mdp=CHAIN, *algorithms, **fields):
    return qreuse_core.run(experiment(mdp, *algorithms, **fields))


def runs_of(results, arm=0):
    """The runs' records and visit counts, which the service serves but `Results` keeps private."""
    return results._arms[arm].runs


def reusing(source=OPTIMAL, learner=UCB_H, **reuse):
    return learner | {"reuse": {"source": source} | reuse}


def hedge(*algorithms, **fields):
    return {"kind": "hedge", "algorithms": list(algorithms)} | fields


def parsed(spec):
    return parse(_EXPERIMENT, spec)


def planned(spec, **limits):
    return admit(parsed(spec), Limits(**limits))


def fault_of(spec, **limits):
    """The first reason why the spec is refused on submission."""
    with pytest.raises(SpecError) as refusal:
        planned(spec, **limits)
    return refusal.value.faults[0]


def parsed_mdp(mdp):
    return parse(_MDP, mdp)


def solved(mdp):
    return solve(build(parsed_mdp(mdp)))


def written_out(mdp):
    """What the core builds from a spec. No other test code knows the sparse arrays' layout."""
    built = build(parsed_mdp(mdp))
    (horizon, states, actions), sparse = built.outline.shape, built.dynamics
    transitions = np.zeros((horizon, states * actions, states))
    for step, pair in np.ndindex(horizon, states * actions):
        index = step * sparse.transition_stride + pair
        entries = slice(sparse.offsets[index], sparse.offsets[index + 1])
        transitions[step, pair, sparse.successors[entries]] = sparse.probabilities[entries]
    rewards = np.broadcast_to(built.rewards.reshape(-1, states, actions), built.outline.shape)
    return Dense(transitions.reshape(horizon, states, actions, states), rewards, built.start)


def random_mdp(
    seed, shape=(4, 3, 2), *, moves_vary=False, rewards_vary=False, rewards=(0, 1), zeros=0.3
):
    """A random MDP of shape (H, S, A), with about a share `zeros` of impossible transitions."""
    random, (horizon, states, actions) = np.random.default_rng(seed), shape
    weights = random.random((horizon if moves_vary else 1, states, actions, states))
    weights[(weights < zeros) & (weights < weights.max(axis=-1, keepdims=True))] = 0
    payoffs = random.uniform(*rewards, (horizon if rewards_vary else 1, states, actions))
    return Dense(
        np.broadcast_to(weights / weights.sum(axis=-1, keepdims=True), (*shape, states)),
        np.broadcast_to(payoffs, shape),
        random.dirichlet(np.ones(states)),
    )


def tabular(dense):
    return {
        "kind": "tabular",
        "layout": "SAS",
        "horizon": len(dense.rewards),
        "transitions": dense.transitions.tolist(),
        "rewards": dense.rewards.tolist(),
        "start": dense.start.tolist(),
    }


def sparse(*rows, horizon=3, **fields):
    """Rows are tuples: state, action, next state, probability, and perhaps reward and terminal."""
    names = "state", "action", "next_state", "probability", "reward", "terminal"
    listed = [dict(zip(names, row, strict=False)) for row in rows]
    return {"kind": "sparse", "horizon": horizon, "rows": listed} | fields


def grid(*layout, horizon=4, **fields):
    return {"kind": "gridworld", "horizon": horizon, "layout": list(layout)} | fields


def record(seed, total_regret, **fields):
    """A made-up run, for statistics whose inputs a test chooses."""
    rest = dict.fromkeys(["first_regret", "halfway_regret", "final_regret", "start_value"], 0.0)
    rest |= {"last_mistake": 0, "min_optimism": None, "lost_optimism": None, "bound": None}
    return RunRecord(seed=seed, total_regret=float(total_regret), **rest | fields)
