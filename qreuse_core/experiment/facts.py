"""What statistics and the conclusion must know of an arm, from its spec."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from qreuse_core.analysis.records import ArmFacts
from qreuse_core.experiment.arms import ArmSpec, digest, digest_of
from qreuse_core.experiment.labelling import labels
from qreuse_core.experiment.tasks import ResolvedMdp
from qreuse_core.learners.base import as_seen_by
from qreuse_core.mdps.building import single
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm, Planner, QLearning
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import TableSource
from qreuse_core.transfer.written import laid_out


def problem_of(arm: ArmSpec) -> str:
    return digest(digest_of(arm.mdp), arm.episodes)


def facts_of(
    arm: ArmSpec,
    variants: Sequence[Algorithm],
    tasks: Sequence[ResolvedMdp],
    *,
    algorithm: int,
    key: str,
    open_ends: Mapping[str, Sequence[bool]],
) -> ArmFacts:
    """`variants` are the candidates of the arm's algorithm."""
    written, outline = arm.algorithm, tasks[0].outline
    learners = [each for variant in variants for _, each in variant.learners()]
    ceilings = {each.has_lower_ceiling() for each in learners}
    names = {each.name for each in learners}
    return ArmFacts(
        algorithm=algorithm,
        key=key,
        problem=problem_of(arm),
        tasks=len(tasks),
        frozen=all(variant.is_frozen() for variant in variants),
        tuned=bool(written.tune),
        pools_steps=any(isinstance(each, Planner) and each.pool_steps for each in learners)
        and any(task.outline.steps_alike and outline.layers > 1 for task in tasks),
        lower_ceiling=ceilings.pop() if len(ceilings) == 1 else None,
        open_ends=open_ends,
        learners=labels([each for place, each in written.learners() if place]),
        table_shape=as_seen_by(learners[0], outline).shape_for_users,
        learner=names.pop() if len(names) == 1 else "",
        settings=_settings([variant.learners()[0][1] for variant in variants], outline),
        **_of_task(tasks[0]),
        **_of_reuse([reuse for each in learners if (reuse := each.reused())], outline),
    )


def _settings(variants: Sequence[Algorithm], outline: Outline) -> dict[str, JsonValue]:
    first, *others = (
        each.model_dump(mode="json", include={"alpha", "epsilon"})
        | {"gamma": each.own_discount(outline.discount)}
        | ({} if each.update == "max" else {"update": each.update})
        if isinstance(each, QLearning)
        else {}
        for each in variants
    )
    return {
        name: value for name, value in first.items() if all(o.get(name) == value for o in others)
    }


def _of_task(task: ResolvedMdp) -> dict[str, Any]:
    outline = task.outline
    return {
        "horizon": outline.horizon,
        "discount": outline.discount,
        "continuing": outline.continuing,
        "costs": outline.costs,
        "greatest_reward": outline.scale.low + outline.scale.span,
        "start": _start(task),
        "models_of_log": outline.estimated and task.differs_by_run,
    }


def _start(task: ResolvedMdp) -> str:
    spec = single(task.spec)
    start = spec.timed_by().start if spec.start is None else spec.start
    if isinstance(start, list):
        return f"the given start, which covers {sum(map(bool, start)):,} of the states"
    if start == "uniform" or (start is None and spec.timed_by().kind in ("sparse", "logged")):
        return "a start in any state, each as likely"
    if start is None:
        return "the task's own start"
    return f"the start in state {task.outline.named('state', task.outline.index('state', start))}"


def _of_reuse(reuses: Sequence[Reuse], outline: Outline) -> dict[str, Any]:
    own = next(
        ((each.source, each) for each in reuses if isinstance(each.source, TableSource)), None
    )
    table = laid_out(*own, outline)[1] if own else None
    return {
        "reuses": bool(reuses),
        "sources": list(dict.fromkeys(digest_of(each.source) for each in reuses)),
        "own_table": bool(own),
        "table_steps": table.horizon if table and not table.continuing else 0,
        "placebo": any(each.shuffle for each in reuses),
    }
