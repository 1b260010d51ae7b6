"""The learners that have steps, in plain Python, written from the formulas and not the kernels."""

import math

import numpy as np

from qreuse_core.learners import posterior


def optimal_q(transitions, rewards):
    q, later = np.empty(rewards.shape), np.zeros(rewards.shape[1])
    for step in reversed(range(len(q))):
        q[step] = rewards[step] + transitions[step] @ later
        later = q[step].max(axis=1)
    return q


class Units:
    """Between the MDP's own units and the learner's, where all of `paid` lies in [0, 1]."""

    def __init__(self, paid, horizon):
        self.low, self.span = 0.0, 1.0
        if paid.min() < 0 or paid.max() > 1:
            self.low = min(0, paid.min())
            self.span = max(0, paid.max()) - self.low
        self.offset = self.low * steps_left(horizon)

    def own(self, q):
        return self.offset + self.span * q

    def learner(self, q):
        return (q - self.offset) / self.span

    def reward(self, own):
        return (own - self.low) / self.span


def steps_left(horizon):
    return (horizon - np.arange(horizon))[:, None, None]


def ceiling(spec, shape):
    lower = spec.get("ceiling") == "steps_left" or spec["kind"] == "randql"
    return np.broadcast_to(steps_left(shape[0]) if lower else shape[0], shape).astype(float)


class QLearner:
    """`ucb_h`, `ucb_b` and `epsilon_greedy`. `table` is the reused one, with NaN for unknown."""

    def __init__(self, spec, table, episodes, units):
        self.spec, self.shape, self.horizon = spec, table.shape, len(table)
        reuse, known, top = spec.get("reuse", {}), ~np.isnan(table), ceiling(spec, table.shape)
        blank = units.learner(np.zeros(table.shape)) if spec["kind"] == "epsilon_greedy" else top
        self.q = np.where(known, np.minimum(table, top), blank)
        self.limits = top if spec.get("ceiling") == "steps_left" else np.full(self.shape, np.inf)
        self.limits = np.where(known & reuse.get("cap", False), self.q, self.limits)
        self.counts = known * reuse.get("visits", 0)
        self.learns = ~(known & reuse.get("freeze", False))
        learning = max(1, self.learns.sum())
        self.iota = spec.get("iota", math.log(learning * episodes / spec.get("p", 0.05)))
        self.seen = {cell: [] for cell in np.ndindex(self.shape)}
        self.lowest = self.q.copy()

    def plan(self):
        pass

    def observe(self, step, state, action, reward, successor):
        cell, horizon = (step, state, action), self.horizon
        if not self.learns[cell]:
            return
        self.counts[cell] += 1
        t = int(self.counts[cell])
        alpha = (horizon + 1) / (horizon + t)
        value = min(horizon, self.q[step + 1, successor].max()) if step + 1 < horizon else 0.0
        self.seen[cell].append(value)
        target = reward + value + self.bonus(t, alpha, self.seen[cell])
        self.q[cell] = min(self.limits[cell], (1 - alpha) * self.q[cell] + alpha * target)
        self.lowest[cell] = min(self.lowest[cell], self.q[cell])

    def bonus(self, t, alpha, seen):
        if self.spec["kind"] == "ucb_h":
            return self.spec.get("c", 0.1) * math.sqrt(self.horizon**3 * self.iota / t)
        if self.spec["kind"] == "ucb_b":
            return (self.beta(t, seen) - (1 - alpha) * self.beta(t - 1, seen[:-1])) / (2 * alpha)
        return 0.0

    def beta(self, t, seen):
        if t == 0:
            return 0.0
        (horizon, states, actions), iota = self.shape, self.iota
        variance = np.var(seen) if seen else 0.0
        bernstein = math.sqrt(horizon * (variance + horizon) * iota / t)
        bernstein += math.sqrt(horizon**7 * states * actions) * iota / t
        hoeffding = math.sqrt(horizon**3 * iota / t)
        return min(self.spec.get("c1", 0.1) * bernstein, self.spec.get("c2", 0.1) * hoeffding)


class RandQl:
    def __init__(self, spec, table, random):
        self.spec, self.random, self.horizon = spec, random, len(table)
        self.q = np.fmin(table, ceiling(spec, table.shape))
        self.tables = np.repeat(self.q[..., None], spec.get("ensemble", 10), axis=-1)
        self.counts = np.full(table.shape, spec.get("prior", 1 / table.shape[1]))
        self.prior = self.counts.flat[0]

    def plan(self):
        pass

    def observe(self, step, state, action, reward, successor):
        cell = step, state, action
        self.counts[cell] += 1
        value = self.q[step + 1, successor].max() if step + 1 < self.horizon else 0.0
        for table in range(self.tables.shape[-1]):
            trust = self.random.beta(self.counts[cell], self.prior)
            target = trust * (reward + value) + (1 - trust) * (self.horizon - step)
            share = self.random.beta(self.horizon + 1, self.counts[cell])
            self.tables[*cell, table] += share * (target - self.tables[*cell, table])
        self.q[cell] = min(self.q[cell], self.tables[cell].max())


class ModelLearner:
    def __init__(self, spec, mdp, units):
        self.spec = spec
        self.horizon, self.states, self.actions = mdp.rewards.shape
        alike = all((table == table[0]).all() for table in (mdp.transitions, mdp.rewards))
        self.pooled = alike and spec.get("pool_steps", True)
        self.arrivals, self.sums = np.zeros(mdp.transitions.shape), np.zeros(mdp.rewards.shape)
        if experience := spec.get("experience"):
            past, samples = mdp_of(experience, mdp), experience["samples"]
            arrivals = samples * past.transitions
            sums = samples * units.reward(past.rewards).clip(0, 1)
            self.arrivals[:] = arrivals.mean(axis=0) if self.pooled else arrivals
            self.sums[:] = sums.mean(axis=0) if self.pooled else sums

    def observe(self, step, state, action, reward, successor):
        steps = slice(None) if self.pooled else step
        self.arrivals[steps, state, action, successor] += 1
        self.sums[steps, state, action] += reward


class Optimist(ModelLearner):
    """`ucbvi` and `eqo`."""

    def __init__(self, spec, mdp, units, table, episodes):
        super().__init__(spec, mdp, units)
        self.q = np.fmin(table, ceiling(spec, table.shape))
        # UCBVI's values never rise again, and EQO's may.
        self.limits = self.q if spec["kind"] == "ucbvi" else self.q.copy()
        self.learns = ~(~np.isnan(table) & spec.get("reuse", {}).get("freeze", False))
        steps = episodes * self.horizon
        self.log = math.log(5 * self.states * self.actions * steps / spec.get("p", 0.05))

    def plan(self):
        later = np.zeros(self.states)
        for step in reversed(range(self.horizon)):
            for state, action in np.ndindex(self.states, self.actions):
                cell = step, state, action
                if (n := self.arrivals[cell].sum()) and self.learns[cell]:
                    chances = self.arrivals[cell] / n
                    variance = chances @ (later - chances @ later) ** 2
                    backup = self.sums[cell] / n + chances @ later + self.bonus(n, variance)
                    self.q[cell] = min(self.limits[cell], backup)
            later = self.q[step].max(axis=1)

    def bonus(self, n, variance):
        if self.spec["kind"] == "eqo":
            return self.spec.get("c", 1) / n
        c = self.spec.get("c", 0.01)
        if self.spec.get("bonus") == "bernstein":
            return c * (
                math.sqrt(8 * self.log * variance / n) + 14 * self.horizon * self.log / (3 * n)
            )
        return c * self.horizon * self.log / math.sqrt(n)


class Rlsvi(ModelLearner):
    def __init__(self, spec, mdp, units, random):
        super().__init__(spec, mdp, units)
        self.random = random

    def plan(self):
        n = self.arrivals.sum(axis=-1)
        # The core draws from the last step backwards.
        noise = self.random.standard_normal(n.shape)[::-1] * self.spec.get("c", 1) / np.sqrt(n + 1)
        seen = n.clip(min=1)
        self.q = optimal_q(self.arrivals / seen[..., None], self.sums / seen + noise)


class Psrl(ModelLearner):
    def __init__(self, spec, mdp, units, random, rewards):
        super().__init__(spec, mdp, units)
        self.random, self.prior = random, spec.get("prior", 1 / self.states)
        self.rewards_are_random = rewards != "expected"

    def plan(self):
        transitions, rewards = np.empty(self.arrivals.shape), np.empty(self.sums.shape)
        # The core draws from the last step backwards, and a pooled model once.
        for step in reversed(range(1 if self.pooled else self.horizon)):
            steps = slice(None) if self.pooled else step
            for state, action in np.ndindex(self.states, self.actions):
                counts, total = self.arrivals[step, state, action], self.sums[step, state, action]
                gammas = self.gammas(counts)
                transitions[steps, state, action] = gammas / gammas.sum()
                rewards[steps, state, action] = self.draw_reward(counts.sum(), total)
        self.q = optimal_q(transitions, rewards)

    def gammas(self, counts):
        """A Gamma(prior + count) variate for each state, in the core's order."""
        if self.prior < posterior._SPARSE_PRIOR:
            seen = self.random.standard_gamma(counts)
            return seen + self.prior_gammas(seen.sum())
        gammas = self.random.standard_gamma((self.prior + counts) * (counts > 0))
        return gammas + self.random.standard_gamma(self.prior * (counts == 0))

    def prior_gammas(self, seen):
        """A Gamma(prior) variate for each state, dealt out by breaking a stick."""
        mass, gammas = self.prior * self.states, np.zeros(self.states)
        rest = whole = self.random.standard_gamma(mass) if seen else 1.0
        while rest:
            state, uniform = divmod(self.random.random() * self.states, 1)
            kept = rest * uniform ** (1 / mass)
            kept *= kept > posterior._NEGLIGIBLE * (seen + whole)
            gammas[int(state)] += rest - kept
            rest = kept
        return gammas

    def draw_reward(self, n, total):
        if n == 0:
            return self.random.random()
        if not self.rewards_are_random:
            return total / n
        # Beta(a, b) is the share of a Gamma(a) variate in its sum with a Gamma(b) one.
        gammas = self.random.standard_gamma([1 + total, 1 + max(0, n - total)])
        return gammas[0] / gammas.sum()


def mdp_of(part, default):
    """The `tabular` MDP that a source or an experience names."""
    if "mdp" not in part:
        return default
    return default._make(np.array(part["mdp"][field]) for field in default._fields)
