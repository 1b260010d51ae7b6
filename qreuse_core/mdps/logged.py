"""MDPs estimated from a log: by its frequencies, or drawn from Dirichlet(counts) for a seed."""

from collections.abc import Iterator

import numpy as np

from qreuse_core.mdps.assembly import Tables, scale_of
from qreuse_core.mdps.listing import with_end
from qreuse_core.mdps.log import FEW_SAMPLES, Log, log_of
from qreuse_core.mdps.model import AXES, Floats, Integers, Outcomes, Outline
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.logs import Logged

# Keeps this stream apart from those of a run with the same seed.
_STREAM_KEY = int.from_bytes(b"logs")


def outline(spec: Logged) -> Outline:
    log = log_of(spec)
    absorbing, (least, most) = bool(log.terminal.any()), log.reward_range
    states, averaged = log.states + absorbing, int(np.count_nonzero(least < most))
    # Drawn models share one scale, so it spans every logged reward and not only their means.
    rewards = log.expected_rewards(log.count) if spec.seed is None else log.reward
    plain = Outline(
        spec.steps,
        states,
        log.actions,
        nonzeros=len(log.pair) + (states - len(log.live_states)) * log.actions,
        costs=log.costs,
        absorbing=absorbing,
        estimated=True,
        unordered=tuple(axis for axis in AXES if _is_unordered(spec, log, f"{axis}_names")),
        scale=scale_of(rewards),
        outcomes=Outcomes(least.min(), most.max(), averaged) if averaged else None,
        state_names=with_end(log.state_names) if absorbing else log.state_names,
        action_names=log.action_names,
    )
    return plain.noting(*spec.notes, *_on_samples(spec, log, plain), *_on_start(spec, log, plain))


def tables(spec: Logged) -> Tables:
    log = log_of(spec)
    if spec.seed is None:
        return weighted(log, log.count)
    entropy = np.random.SeedSequence(int(spec.seed), spawn_key=[_STREAM_KEY])
    # Gamma variables, once normalised, are a Dirichlet one.
    return weighted(log, np.random.default_rng(entropy).standard_gamma(log.count))


def weighted(log: Log, weights: Floats) -> Tables:
    """The MDP in which each row has this weight among those of its pair."""
    available = np.ones((log.states + log.terminal.any(), log.actions), dtype=np.bool_)
    available[log.live_states] = False
    # A state without an action is never reached. Like the end, it loops and pays 0.
    looping, rewards = np.flatnonzero(available), np.zeros(available.shape)
    can_start = ~available[: log.states, 0]
    available.flat[log.pairs], rewards.flat[log.pairs] = True, log.expected_rewards(weights)
    return Tables(
        pairs=np.concatenate([log.pair, looping]),
        successors=np.concatenate([log.successor, looping // log.actions]),
        probabilities=np.concatenate([weights, np.ones(len(looping))]),
        rewards=rewards,
        start=can_start.astype(np.float64),
        can_start=can_start,
        available=available,
        outcome_rewards=np.concatenate([log.reward, np.zeros(len(looping))]),
    )


def _is_unordered(spec: Logged, log: Log, names: str) -> bool:
    return bool(getattr(log, names)) and (spec.unordered or not getattr(spec, names))


def _on_samples(spec: Logged, log: Log, outline: Outline) -> Iterator[str]:
    thin = np.count_nonzero(log.samples < FEW_SAMPLES)
    yield (
        f"The MDP is estimated from {log.samples.sum():,.0f} logged transitions of "
        f"{len(log.pairs):,} state-action pairs"
        + (f", {thin:,} of which have fewer than {FEW_SAMPLES}." if thin else ".")
        + " An action that was never logged in a state is unavailable there."
    )
    if rare := np.count_nonzero(log.logged_samples < spec.min_count):
        yield f"{rare:,} pair(s) logged fewer than {spec.min_count:,} times are unavailable."
    if dropped := log.loose_ends.transitions:
        states = log.loose_ends.states
        yield (
            f"{dropped:,} transition(s) were dropped as loose ends: they lead into "
            f"{len(states):,} state(s) from which nothing is left in the log, such as "
            f"{outline.named('state', states[0])}. If reaching those ends an episode, set "
            "`terminal` in their rows."
        )


def _on_start(spec: Logged, log: Log, outline: Outline) -> Iterator[str]:
    if isinstance(spec.start, list):
        weights, states = np.array(spec.start), np.flatnonzero(spec.start)
        if len(weights) != log.states or not states.size:
            return
        lost = _without_action(states, log)
        if len(lost) == len(states):
            raise invalid("the log has no action in any of these states", "start")
        if lost.size:
            yield (
                f"{weights[lost].sum():.1%} of the starts were dropped: the log has no action in "
                f"their states, such as {outline.named('state', lost[0])}."
            )
    elif spec.start not in (None, "uniform"):
        with under("start"):
            if _without_action(np.array([outline.index("state", spec.start)]), log).size:
                raise invalid("the log has no action in this state; start in another")


def _without_action(states: Integers, log: Log) -> Integers:
    return np.setdiff1d(states, log.live_states)
