"""The episode loop in plain Python, which plays the plain learners and measures their regret.

It shares with the core only the random streams, and how a uniform number becomes a choice.
Regret is V* - V^π by policy evaluation, where the core sums gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from qreuse_core.engine.streams import Stream, Streams
from tests.core.plain_learners import (
    Optimist,
    Psrl,
    QLearner,
    RandQl,
    Rlsvi,
    Units,
    mdp_of,
    optimal_q,
    steps_left,
)


class Outcome(NamedTuple):
    """In the MDP's own units."""

    exact: np.ndarray
    sampled: np.ndarray
    q: np.ndarray
    visits: np.ndarray
    min_optimism: float | None
    known: np.ndarray
    """`q` where a cell was inherited or visited, and NaN elsewhere."""


def policy_value(mdp, policy):
    value = np.zeros(len(mdp.start))
    for step in reversed(range(len(policy))):
        value = (policy[step] * (mdp.rewards[step] + mdp.transitions[step] @ value)).sum(axis=1)
    return value


class World:
    """An MDP with one run's random numbers. `outcomes` are rewards shaped like the transitions."""

    def __init__(self, mdp, streams, rewards="expected", outcomes=None, units=None):
        self.mdp, self.streams, self.rewards, self.outcomes = mdp, streams, rewards, outcomes
        paid = outcomes[mdp.transitions > 0] if rewards == "drawn" else mdp.rewards
        self.units = units or Units(paid, len(mdp.rewards))
        self.best = optimal_q(mdp.transitions, mdp.rewards)
        self.visits, self.exact, self.sampled = np.zeros(self.best.shape, int), [], []
        self.keys = streams.loop_keys()

    def play(self, learner, *watchers):
        """One episode. Returns what it paid, in the learner's units."""
        learner.plan()
        spec, mdp, best = learner.spec, self.mdp, self.best
        epsilon = spec.get("epsilon", 0.1) if spec["kind"] == "epsilon_greedy" else 0.0
        # A step's row changes only after it has been acted on, so this holds for the episode.
        greedy = learner.q >= learner.q.max(axis=2, keepdims=True) - 1e-9
        if spec.get("tie_break") == "first":
            greedy &= greedy.cumsum(axis=2) == 1
        shares = greedy / greedy.sum(axis=2, keepdims=True)
        policy = epsilon / best.shape[2] + (1 - epsilon) * shares
        keys, begins = self.keys, len(self.exact) * len(best)
        state, earned, lost = draw(mdp.start, uniform(keys.starts, begins)), 0.0, 0.0
        self.exact.append(best[0, state].max() - policy_value(mdp, policy)[state])
        for step in range(len(best)):
            time, anything = begins + step, np.ones_like(greedy[step, state])
            cell = (
                step,
                state,
                act(greedy[step, state], anything, epsilon, uniform(keys.actions, time)),
            )
            self.visits[cell] += 1
            lost += best[step, state].max() - best[cell]
            state = draw(mdp.transitions[cell], uniform(keys.transitions, time))
            earned += (reward := self.pay(cell, state, uniform(keys.rewards, time)))
            for each in learner, *watchers:
                each.observe(*cell, reward, state)
        self.sampled.append(lost)
        return earned

    def pay(self, cell, successor, coin):
        if self.rewards == "drawn":
            return self.units.reward(self.outcomes[*cell, successor])
        expected = self.units.reward(self.mdp.rewards[cell])
        return float(coin < expected) if self.rewards == "bernoulli" else expected

    def enter(self, spec, episodes, own_streams, earlier=()):
        """A new learner, and the table that it inherits."""
        if spec["kind"] == "max_optimal":
            cell = spec.get("cell", {"step": 0, "state": 0, "action": 0})
            reuse = {"source": {"kind": "optimal"}, "unknown": [cell]}
            spec = {"iota": math.log(episodes / spec.get("p", 0.05))} | spec
            spec |= {"kind": "ucb_h", "reuse": reuse | {"freeze": spec.get("freeze", True)}}
        table = self.units.learner(self.reused(spec.get("reuse"), earlier))
        random = own_streams.generator(Stream.AGENT)
        match spec["kind"]:
            case "ucbvi" | "eqo":
                return Optimist(spec, self.mdp, self.units, table, episodes), table
            case "psrl":
                return Psrl(spec, self.mdp, self.units, random, self.rewards), table
            case "rlsvi":
                return Rlsvi(spec, self.mdp, self.units, random), table
            case "randql":
                return RandQl(spec, table, random), table
        return QLearner(spec, table, episodes, self.units), table

    def learn(self, spec, episodes, earlier=()):
        learner, table = self.enter(spec, episodes, self.streams, earlier)
        for _ in range(episodes):
            self.play(learner)
        min_optimism, q = None, self.units.own(learner.q)
        if isinstance(learner, QLearner) and learner.learns.any():
            min_optimism = (self.units.own(learner.lowest) - self.best)[learner.learns].min()
        known = np.where((self.visits > 0) | ~np.isnan(table), q, np.nan)
        regrets = np.array(self.exact), np.array(self.sampled)
        return Outcome(*regrets, q, self.visits, min_optimism, known)

    def reused(self, reuse, earlier):
        """In own units. Maps and noise are tested apart."""
        if reuse is None:
            return np.full(self.best.shape, np.nan)
        table = self.source(reuse["source"], self.streams.of_source(), earlier).copy()
        if reuse.get("rescale"):
            for left, q in zip(steps_left(len(table)), table, strict=True):
                q[:] = left * (q - np.nanmin(q)) / (np.nanmax(q) - np.nanmin(q))
            table = self.units.own(table)
        for selector in reuse.get("unknown", []):
            place = (selector.get(axis, slice(None)) for axis in ("step", "state", "action"))
            table[tuple(place)] = np.nan
        return table + reuse.get("margin", 0)

    def source(self, source, streams, earlier):
        mdp = mdp_of(source, self.mdp)
        match source["kind"]:
            case "optimal":
                return optimal_q(mdp.transitions, mdp.rewards)
            case "table":
                return np.broadcast_to(np.array(source["q"], dtype=float), self.best.shape)
            case "trained":
                world = World(mdp, streams, self.rewards, self.outcomes)
                return world.learn(source["algorithm"], source["episodes"]).known
            case "combined":
                parts = enumerate(source["sources"])
                tables = [self.source(each, streams.of_part(n), earlier) for n, each in parts]
                return _merged(tables, source["by"])
            case "previous" if len(earlier) >= source.get("after", 1):
                return _merged(earlier, source.get("by", "last"))
        return np.full(self.best.shape, np.nan)


def simulate(mdp, spec, episodes, seed, **payment):
    return World(mdp, Streams(seed), **payment).learn(spec, episodes)


def simulate_sequence(tasks, spec, episodes, seed, **payment):
    """An outcome for each task."""
    units = Units(np.array([task.rewards for task in tasks]), len(tasks[0].rewards))
    outcomes = []
    for position, task in enumerate(tasks):
        world = World(task, Streams(seed).of_part(position), units=units, **payment)
        earlier = [each.known for each in outcomes]
        outcomes.append(world.learn(spec, episodes // len(tasks), earlier))
    return outcomes


def _merged(tables, by):
    if by == "mean":
        return np.ma.masked_invalid(tables).mean(axis=0).filled(np.nan)
    return np.max(tables, axis=0) if by == "max" else tables[-1]


def uniform(key, time):
    """SplitMix64's number at this place in its sequence, before the low bits are stirred."""
    bits = (key + time * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return (bits >> 11) / 2**53


def draw(probabilities, drawn):
    return int((drawn < probabilities.cumsum()).argmax())


def act(greedy, available, epsilon, drawn):
    """One uniform serves twice: under ε it picks an available action, and above it a tied one."""
    if drawn < epsilon:
        return int(np.flatnonzero(available)[int(drawn / epsilon * available.sum())])
    return int(np.flatnonzero(greedy)[int((drawn - epsilon) / (1 - epsilon) * greedy.sum())])
