"""MDPs written out as dense tables."""

from typing import NamedTuple

import numpy as np

from qreuse_core.mdps.assembly import Tables, scale_of
from qreuse_core.mdps.listing import note_on_sums
from qreuse_core.mdps.model import Flags, Floats, Outcomes, Outline
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE
from qreuse_core.specs.mdps import Tabular


class _Layers(NamedTuple):
    """Each table has one layer, unless the steps differ."""

    transitions: Floats
    """[layers, S, A, S]."""
    rewards: Floats
    """[layers, S, A]."""
    outcome_rewards: Floats | None
    """[layers, S, A, S], if rewards were given for each transition."""
    available: Flags
    """[S, A]."""


def outline(spec: Tabular) -> Outline:
    layers = _layers(spec)
    sums = np.where(layers.available, layers.transitions.sum(axis=-1), 1.0)
    for step, state, action in np.argwhere(np.abs(sums - 1) > SUM_TOLERANCE)[:1].tolist():
        by_step = np.ndim(spec.transitions[0]) == 3
        pair = [action, state] if spec.layout == "ASS" else [state, action]
        raise invalid(
            f"the probabilities at {f'step {step}' if by_step else 'every step'}, state {state}, "
            f"action {action} sum to {sums[step, state, action]:g}; make them sum to 1",
            "transitions",
            *([step, *pair] if by_step else pair),
        )
    _, states, actions = layers.rewards.shape
    return Outline(
        spec.steps,
        states,
        actions,
        nonzeros=int(np.count_nonzero(layers.transitions)),
        transitions_vary=len(layers.transitions) > 1,
        rewards_vary=len(layers.rewards) > 1,
        costs=spec.costs is not None,
        scale=scale_of(layers.rewards),
        outcomes=_outcomes(layers.transitions, layers.outcome_rewards),
        notes=note_on_sums(sums),
    )


def tables(spec: Tabular) -> Tables:
    transitions, rewards, paid, available = _layers(spec)
    by_pair = transitions.reshape(-1, transitions.shape[-1])
    pairs, successors = by_pair.nonzero()
    written = Tables(pairs, successors, by_pair[pairs, successors], rewards, available=available)
    if paid is None or not _outcomes(transitions, paid):
        return written
    possible, paid = np.broadcast_arrays(transitions > 0, paid)
    return written._replace(outcome_rewards=paid[possible])


def rectangular(table: object, *field: str) -> Floats:
    """Nested lists as an array, with NaN for null."""
    try:
        return np.array(table, dtype=np.float64)
    except ValueError:
        raise invalid("give the lists at each depth equal lengths", *field) from None


@once_for_each
def _layers(spec: Tabular) -> _Layers:
    written = rectangular(spec.transitions, "transitions")
    _check_transitions(written, spec)
    transitions = _by_state(written, spec)
    field = "rewards" if spec.costs is None else "costs"
    with under(field):
        rewards, paid = _payments(spec, written, transitions)
    is_null = np.isnan(rewards)
    available = np.asarray(transitions.any(axis=(0, 3)) & ~is_null.all(axis=0))
    for step, state, action in np.argwhere(is_null & available)[:1].tolist():
        raise invalid(
            f"action {action} is unavailable in state {state} at step {step}, but not at every "
            "step; make the step a part of the state, or give the action a penalty there",
            field,
        )
    for state in np.flatnonzero(~available.any(axis=1))[:1].tolist():
        raise invalid(
            f"state {state} has no available action; if nothing follows it, let one of its "
            "actions stay there for nothing",
            field if is_null[:, state].all() else "transitions",
        )
    rewards = _layered(np.where(available, rewards, 0.0), 2)
    return _Layers(transitions * available[..., None], rewards, paid, available)


def _payments(spec: Tabular, written: Floats, transitions: Floats) -> tuple[Floats, Floats | None]:
    """As rewards: the expected ones, NaN where unavailable, and those of each transition."""
    given = rectangular(spec.costs or spec.rewards)
    given = given if spec.costs is None else 0.0 - given
    _, states, actions, _ = transitions.shape
    by_step = spec.steps, states, actions
    if given.shape == (states,):
        if spec.paid is None:
            raise invalid(
                "these are for each state, so say when they are `paid`: `on_arrival` in the state, "
                "or `on_leaving` it"
            )
        if spec.paid == "on_leaving":
            return given.repeat(actions).reshape(1, states, actions), None
        paid = np.broadcast_to(given, (1, states, actions, states))
    elif spec.paid:
        raise invalid(f"`paid` needs one for each of the {states} states; or remove `paid`")
    elif given.shape == written.shape == by_step and states > 1:
        raise invalid(
            "H = S = A, so these may be by step or by transition; repeat the transitions for each "
            "step, and rewards that are by transition too"
        )
    elif given.shape in ((states, actions), by_step):
        return _layered(given, 2), None
    elif given.shape == written.shape:
        paid = _by_state(given, spec)
    else:
        turned = " (these look transposed)" if given.shape == (actions, states) else ""
        raise invalid(
            f"the shape is {list(given.shape)}; give [S][A], {[states, actions]}{turned}, "
            f"or [H][S][A], {list(by_step)}, or that of the transitions"
        )
    sums = transitions.sum(axis=-1).clip(min=SUM_TOLERANCE)
    # A null reward on a transition of probability 0 does not make its action unavailable.
    expected = np.where(transitions > 0, transitions * paid, 0.0).sum(axis=-1) / sums
    return expected, np.nan_to_num(paid)


def _check_transitions(written: Floats, spec: Tabular) -> None:
    shape = written.shape
    layout, other = ("ASS", "SAS") if spec.layout == "ASS" else ("SAS", "ASS")
    from_states = {"SAS": shape[-3], "ASS": shape[-2]}
    axes = {"SAS": "[S][A][S]", "ASS": "[A][S][S]"}
    if from_states[layout] != shape[-1]:
        advice = f"make it {axes[layout]}, with a probability for every next state"
        if from_states[other] == shape[-1]:
            advice = f"that is {axes[other]}, so give `layout`: {other}"
        elif shape[-3] == shape[-2]:
            advice = "if that is MATLAB's [S][S][A], move the last axis to the middle"
        raise invalid(f"the shape is {list(shape)}; {advice}", "transitions")
    if spec.layout is None and shape[-3] == shape[-2] > 1:
        raise invalid(
            "S = A, so the shape can't tell the order of the axes; give `layout`: SAS for "
            "[S][A][S], or ASS for pymdptoolbox's [A][S][S]",
            "layout",
        )
    if shape[:-3] not in ((), (spec.steps,)):
        raise invalid(
            f"these are for {shape[0]} steps, but the horizon is {spec.steps}", "transitions"
        )


def _by_state(table: Floats, spec: Tabular) -> Floats:
    """A table by transition, as [layers, S, A, S]."""
    ordered = table.swapaxes(-2, -3) if spec.layout == "ASS" else table
    return _layered(np.ascontiguousarray(ordered), 3)


def _layered(table: Floats, axes: int) -> Floats:
    layers = table.reshape(-1, *table.shape[-axes:])
    return layers[:1] if (layers == layers[0]).all() else layers


def _outcomes(transitions: Floats, paid: Floats | None) -> Outcomes | None:
    if paid is None:
        return None
    least = np.where(transitions > 0, paid, np.inf).min(axis=-1)
    most = np.where(transitions > 0, paid, -np.inf).max(axis=-1)
    if averaged := int(np.count_nonzero((least < most).any(axis=0))):
        return Outcomes(float(least.min()), float(most.max()), averaged, vary=len(paid) > 1)
    return None
