"""From an MDP's spec to its arrays. Each family is a module with two functions."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from qreuse_core.mdps.assembly import Tables, assemble, check_start, scale_of
from qreuse_core.mdps.model import Mdp, Outline
from qreuse_core.mdps.objective import objective_of
from qreuse_core.registry import MDPS
from qreuse_core.specs.caching import once_for_each
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdps import BaseMdp, SingleMdp


class Family(Protocol):
    def outline(self, spec: Any) -> Outline:
        """Check the spec and size the MDP, at a cost no larger than the spec."""

    def tables(self, spec: Any) -> Tables:
        """Write out the MDP of a checked spec."""


def outline_of(spec: BaseMdp, *, drawn: bool = False) -> Outline:
    """With `drawn`, each outcome pays its own reward, not the expected one of its pair."""
    outline = written_outline(spec)
    if drawn:
        return _with_drawn_rewards(outline)
    if outline.outcomes and outline.outcomes.averaged_pairs:
        return outline.noting(
            f"Rewards that depend on the outcome were averaged for "
            f"{outline.outcomes.averaged_pairs} state-action pair(s); with `rewards: drawn`, "
            "learners get the one that happens."
        )
    return outline


def build(spec: BaseMdp, *, drawn: bool = False) -> Mdp:
    outline = outline_of(spec, drawn=drawn)
    return assemble(outline, written_tables(spec), single(spec).start, drawn=drawn)


@once_for_each
def written_outline(spec: BaseMdp) -> Outline:
    """The outline before it is known how learners are paid."""
    if getattr(spec, "seed", None) == "run":
        raise invalid("with `run`, each run has its own MDP; give a number to pick one", "seed")
    spec = single(spec)
    outline, objective = family_of(spec).outline(_with_horizon(spec)), objective_of(spec)
    outline = replace(outline, discount=objective.discount, continuing=objective.continuing)
    if outline.continuing and not outline.steps_alike:
        raise invalid("a task whose steps differ cannot go on for ever; remove this", "continuing")
    check_start(spec.start, outline)
    if isinstance(spec.start, list) and abs(math.fsum(spec.start) - 1) > 1e-12:
        return outline.noting("The start probabilities were normalised to sum to 1.")
    return outline


def written_tables(spec: BaseMdp) -> Tables:
    return family_of(spec).tables(_with_horizon(single(spec)))


def family_of(spec: BaseMdp) -> Family:
    family: Family = MDPS.code(spec.kind)
    return family


def single(spec: BaseMdp) -> SingleMdp:
    if not isinstance(spec, SingleMdp):
        raise invalid(f"a {spec.kind} is not a single MDP; give one of those that it holds", "kind")
    return spec


def _with_horizon(spec: SingleMdp) -> SingleMdp:
    """So that no family has to know where a horizon may come from."""
    if spec.horizon or spec.timed_by() is not spec:
        return spec
    return spec.model_copy(update={"horizon": objective_of(spec).horizon})


def _with_drawn_rewards(outline: Outline) -> Outline:
    if outline.only_expected_rewards:
        raise invalid(
            "a perturbed MDP has only expected rewards, so `rewards: drawn` has none to draw; "
            "use `expected` or `bernoulli`"
        )
    if not (outcomes := outline.outcomes):
        return outline
    outline = replace(outline, scale=scale_of(np.array([outcomes.least, outcomes.most])))
    if outcomes.vary and not outline.transitions_vary:
        # Rewards are stored with the transitions, so each step needs its own copy of those.
        return replace(outline, transitions_vary=True, nonzeros=outline.nonzeros * outline.horizon)
    return outline
