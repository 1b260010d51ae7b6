"""From an MDP's spec to its arrays. Each family is a module with two functions."""

import math
from dataclasses import replace
from typing import Any, Protocol

from qreuse_core.environments import (
    chain,
    deep_sea,
    garnet,
    gridworld,
    river_swim,
    sparse,
    tabular,
    toy_text,
)
from qreuse_core.environments.assembly import Tables, assemble, check_start
from qreuse_core.mdp import Mdp, Outline, Scale
from qreuse_core.specs import mdps


class Family(Protocol):
    def outline(self, spec: Any) -> Outline:
        """Check the spec and size the MDP, at a cost no larger than the spec."""

    def tables(self, spec: Any) -> Tables:
        """Write out the MDP of a checked spec."""


FAMILIES: dict[type[mdps.BaseMdp], Family] = {
    mdps.Chain: chain,
    mdps.RiverSwim: river_swim,
    mdps.DeepSea: deep_sea,
    mdps.Gridworld: gridworld,
    mdps.Garnet: garnet,
    mdps.Tabular: tabular,
    mdps.Sparse: sparse,
    mdps.Gymnasium: toy_text,
}


def outline_of(spec: mdps.BaseMdp) -> Outline:
    outline = FAMILIES[type(spec)].outline(spec)
    check_start(spec.start, outline)
    notes = list(outline.notes)
    if isinstance(spec.start, list) and abs(math.fsum(spec.start) - 1) > 1e-12:
        notes.append("The start probabilities were normalised to sum to 1.")
    if outline.scale != Scale():
        low, span = outline.scale
        notes.append(
            f"Learners see the rewards scaled from [{low:g}, {low + span:g}] to [0, 1]; "
            "results are in the MDP's own units."
        )
    return replace(outline, notes=tuple(notes))


def build(spec: mdps.BaseMdp) -> Mdp:
    return assemble(outline_of(spec), FAMILIES[type(spec)].tables(spec), spec.start)
