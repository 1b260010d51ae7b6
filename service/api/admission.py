"""Letting in only what the limits allow."""

from qreuse_core.experiment.limits import Guard, guarded_outline
from qreuse_core.experiment.planning import Plan, plan
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.mdps import BaseMdp
from service.limits import Limits

_WAYS_OUT = {
    "solving_seconds": "use a smaller MDP, or the Python library",
    "reading_seconds": "the table's order and sign cannot be checked on so large an MDP, so state "
    "them with `costs`, `action_names` and `state_order`",
}


def admit(spec: ExperimentSpec, limits: Limits, *, fresh: bool = False) -> Plan:
    """Raises `SpecError` for a spec that cannot run, or that passes a limit."""
    return plan(spec, guard_of(limits, exact=spec.regret == "exact"), shares_runs=not fresh)


def admit_mdp(spec: BaseMdp, limits: Limits) -> Outline:
    return guarded_outline(spec, limits.guard)


def guard_of(limits: Limits, *, exact: bool = False) -> Guard:
    def guard(need: str, amount: float, *path: str | int) -> None:
        if need in _WAYS_OUT:
            limits.enforce(
                "map_cpu_seconds", amount, "estimated CPU seconds", _WAYS_OUT[need], *path
            )
        else:
            limits.guard(need, amount, *path, exact=exact)

    return guard
