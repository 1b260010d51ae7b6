"""What statistics and the conclusion must know of an arm, from its spec."""

from collections.abc import Sequence
from typing import Any

from qreuse_core.analysis.records import ArmFacts
from qreuse_core.experiment.arms import ArmSpec, digest, digest_of
from qreuse_core.experiment.labelling import labels
from qreuse_core.experiment.tasks import ResolvedMdp
from qreuse_core.learners.base import as_seen_by
from qreuse_core.mdps.building import single
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm, Planner, QLearning
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer.written import assumed_order


def problem_of(arm: ArmSpec) -> str:
    return digest(digest_of(arm.mdp), arm.episodes)


def facts_of(
    arm: ArmSpec, variants: Sequence[Algorithm], tasks: Sequence[ResolvedMdp], **known: Any
) -> ArmFacts:
    """`variants` are the candidates of the arm's algorithm, and `known` is what planning found."""
    written, outline = arm.algorithm, tasks[0].outline
    learners = [each for variant in variants for _, each in variant.learners()]
    ceilings = {each.has_lower_ceiling() for each in learners}
    reuses = filter(None, (each.reused() for each in learners))
    own = next((each for each in reuses if isinstance(each.source, TableSource)), None)
    return ArmFacts(
        **known,
        problem=problem_of(arm),
        role=written.declared_role(),
        afterwards=arm.afterwards,
        settings=_settings(written, outline),
        tasks=len(tasks),
        tuned=bool(written.tune),
        pools_steps=any(isinstance(each, Planner) and each.pool_steps for each in learners)
        and any(task.outline.steps_alike and outline.layers > 1 for task in tasks),
        lower_ceiling=ceilings.pop() if len(ceilings) == 1 else None,
        learners=labels([each for place, each in written.learners() if place]),
        table_shape=as_seen_by(learners[0], outline).shape_for_users,
        own_table=bool(own),
        assumed_order=assumed_order(own, outline) if own and written.role else None,
        horizon=outline.horizon,
        discount=outline.discount,
        continuing=outline.continuing,
        costs=outline.costs,
        start=_start(tasks[0]) if len({_start(task) for task in tasks}) == 1 else "",
        models_of_log=all(task.outline.estimated and task.differs_by_run for task in tasks),
    )


def _settings(algorithm: Algorithm, task: Outline) -> dict[str, Any]:
    if not (algorithm.role and isinstance(algorithm, QLearning)):
        return {}
    rates = algorithm.model_dump(mode="json", include={"alpha", "epsilon"})
    return rates | {"gamma": as_seen_by(algorithm, task).discount}


def _start(task: ResolvedMdp) -> str:
    spec = single(task.spec)
    start = spec.timed_by().start if spec.start is None else spec.start
    if isinstance(start, list):
        return f"a start in {sum(map(bool, start)):,} of the states"
    if start == "uniform" or (start is None and spec.timed_by().kind in ("sparse", "logged")):
        return "a start in any state"
    if start is None:
        return "the task's own start"
    return f"a start in state {task.outline.named('state', task.outline.index('state', start))}"
