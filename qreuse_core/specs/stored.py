"""Opening a stored spec, whose plugins may no longer be installed."""

from typing import Annotated

from pydantic import ConfigDict, Field

from qreuse_core.registry import ALGORITHMS, MDPS, RULES
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.base import Spec
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Rule

LAST_GUESSING_ENGINE = 2
"""The specs of engines up to this one need `as_first_read`."""
FIRST_TUNING_SEEDS = 10
"""The default of engine 2, which left it out of the specs that it stored."""


class Absent(Spec):
    """Stands in for a plugin's kind that is missing here, or has changed. It keeps its fields."""

    model_config = ConfigDict(extra="allow")

    kind: Annotated[str, Field(pattern=r"\.")]


class AbsentAlgorithm(Absent, Algorithm):
    model_config = Absent.model_config


class AbsentMdp(Absent, BaseMdp):
    model_config = Absent.model_config


class AbsentRule(Absent, Rule):
    model_config = Absent.model_config


def read_stored(document: object) -> ExperimentSpec:
    """The spec can be read, changed and submitted. It runs only where its plugins are."""
    stand_ins = {ALGORITHMS: AbsentAlgorithm, MDPS: AbsentMdp, RULES: AbsentRule}
    return ExperimentSpec.model_validate(document, context=stand_ins)


def as_first_read(node: object) -> object:
    """A spec of engine 1 or 2, with what those guessed written out, since it is now asked for."""
    if isinstance(node, list) and node and isinstance(node[0], dict):
        return list(map(as_first_read, node))
    if not isinstance(node, dict):
        return node
    if node.get("kind") == "tabular":
        return node | {"layout": node.get("layout") or "SAS"}
    if node.get("kind") == "sparse":
        return node | {"first_id": 0}
    return {name: as_first_read(child) for name, child in node.items()}
