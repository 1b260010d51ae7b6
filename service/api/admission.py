"""Letting in only what the limits allow."""

from functools import partial

from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.plans import Plan
from qreuse_core.specs.experiment import ExperimentSpec
from service.limits import Limits


def admit(spec: ExperimentSpec, limits: Limits, *, fresh: bool = False) -> Plan:
    """Raises `SpecError` for a spec that cannot run, or that passes a limit."""
    return plan(spec, partial(limits.guard, exact=spec.regret == "exact"), shares_runs=not fresh)
