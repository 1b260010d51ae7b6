"""The experiment that answers an assessment: an arm for each of the six ways."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from qreuse_core.analysis.advice import LABELS, ROLES
from qreuse_core.assessment.readings import check_reading
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.sources import planned_table
from qreuse_core.experiment.tasks import Guard, ResolvedMdp, allow_all, instance, written_out
from qreuse_core.learners.base import as_seen_by
from qreuse_core.mdps.building import build, written_tables
from qreuse_core.mdps.log import log_of
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.mdps.solver import solve
from qreuse_core.specs.algorithms import Algorithm, QLearning, UcbH
from qreuse_core.specs.assessment import Assessment
from qreuse_core.specs.base import Role
from qreuse_core.specs.errors import Fault, SpecError, invalid, parse, under
from qreuse_core.specs.experiment import ExperimentSpec, Rewards
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import BaseMdp, Perturbed, Sparse
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.reuse import Reuse, Source
from qreuse_core.specs.sources import CombinedSource, TableSource, TrainedSource
from qreuse_core.transfer.first_table import mean_state_value
from qreuse_core.transfer.written import laid_out, on_task

_PLANNED = {"source": {"kind": "planned"}, "freeze": True}
_Document = dict[str, Any]
Grid = dict[str, list[Any]]

_WEIGHTS = [1.0, 0.5, 0.1]
_SMALL_EPSILON = 0.02


def experiment_of(asked: Assessment, guard: Guard = allow_all) -> ExperimentSpec:
    """Raises `SpecError` where the answer might be about another task or table than the user's."""
    reuse = Reuse(source=asked.source, state_map=asked.state_map, action_map=asked.action_map)
    with under("mdp"):
        mdp = _over_all_models(asked.mdp)
        task, *later = Resolver(guard, checks_gain=True).mdps(mdp, drawn=False)
        _check_start(task)
    table = None
    if isinstance(asked.source, TableSource):
        table = on_task(asked.source, reuse, task.outline)
        if not later:
            check_reading(asked.source, reuse, solve(build(instance(task.spec, 0))), sign=True)
    learner = asked.learner or _default_learner(reuse, task.outline)
    if isinstance(learner, QLearning):
        with under("learner"):
            ways = _textbook_ways(learner, asked.tie_break, reuse, table, task)
    else:
        ways = _other_ways(learner, asked.tie_break, reuse, task.outline)
    own = {"tags", "episodes", "seeds", "tuning_seeds", "regret"}
    document = asked.model_dump(include=own) | {
        "name": asked.name or f"{asked.source.kind.capitalize()} on {getattr(mdp, 'id', mdp.kind)}",
        "mdp": mdp,
        "algorithms": [ways[role] | {"label": LABELS[role], "role": role} for role in ROLES],
        "afterwards": asked.episodes if asked.afterwards is None else asked.afterwards,
        "rewards": asked.rewards or _rewards(task.outline, asked.source),
        "keep_q": "median",
    }
    with locating():
        return parse(ExperimentSpec, document)


@contextmanager
def locating() -> Iterator[None]:
    """Move the faults of an assessment's experiment to the fields that the user wrote."""
    try:
        yield
    except SpecError as error:
        raise SpecError(*dict.fromkeys(map(_located, error.faults))) from None


def _located(fault: Fault) -> Fault:
    path = fault.path
    if "reuse" in path:
        return Fault(path[path.index("reuse") + 1 :], fault.detail)
    if path[:1] == ("algorithms",) and path[2:] and "tune" not in path:
        return Fault(("learner", path[-1]), fault.detail)
    # Any other fault there is a limit on cost, and the user lowers the cost by `episodes`.
    is_a_price = path[:1] in (("algorithms",), ("tuning_seeds",))
    return Fault(("episodes",), fault.detail) if is_a_price else fault


def _over_all_models(mdp: BaseMdp) -> BaseMdp:
    """A log in which some pair has several outcomes allows more than one model."""
    if isinstance(mdp, Logged) and mdp.seed is None:
        log = log_of(mdp)
        return mdp.model_copy(update={"seed": "run"}) if len(log.pair) > len(log.pairs) else mdp
    return mdp


def _check_start(task: ResolvedMdp) -> None:
    spec = written_out(task.spec)
    if isinstance(spec, Sparse | Logged) and spec.start is None and _has_ends(task):
        raise invalid(
            "episodes end in this task, so the answer depends on where they begin; give `start`: "
            "a state, a probability for each, or `uniform` if they do begin anywhere",
            "start",
        )


def _has_ends(task: ResolvedMdp) -> bool:
    """A state that no action leaves is an end too, unless every state is such."""
    tables, outline = written_tables(instance(task.spec, 0)), task.outline
    origins = tables.pairs // outline.actions
    left = np.unique(origins[(tables.successors != origins) & (tables.probabilities > 0)])
    return outline.absorbing or not np.isin(tables.successors[np.isin(origins, left)], left).all()


def _default_learner(reuse: Reuse, outline: Outline) -> Algorithm:
    def has_steps(source: Source) -> bool:
        if isinstance(source, TableSource):
            with under("source"):
                return laid_out(source, reuse, outline)[1].has_steps
        if isinstance(source, CombinedSource):
            return any(map(has_steps, source.sources))
        return not isinstance(source, TrainedSource) or source.algorithm.has_steps

    if has_steps(reuse.source) and not outline.continuing:
        return UcbH(kind="ucb_h")
    return QLearning(kind="q_learning")


def _rewards(outline: Outline, source: Source) -> Rewards:
    trained = (each for _, each in kinds_in(source) if isinstance(each, TrainedSource))
    has_none = outline.only_expected_rewards or any(isinstance(e.mdp, Perturbed) for e in trained)
    return "expected" if has_none else "drawn"


def _textbook_ways(
    learner: QLearning,
    tie_break: str | None,
    reuse: Reuse,
    table: Floats | None,
    task: ResolvedMdp,
) -> dict[Role, _Document]:
    """Each is only a first table and an ε, so the user's own loop can run it."""
    own = {"tie_break": tie_break or "first"} | _written(learner)
    seen = as_seen_by(learner, task.outline)
    frequencies = task.spec.model_copy(update={"seed": None}) if seen.estimated else task.spec
    mdp = build(instance(frequencies, 0))
    plan = planned_table(mdp, seen)
    known = [] if table is None else [np.where(mdp.available, table, np.nan)]
    levels = [mean_state_value(each[:, : seen.own_states]) for each in (*known, plan)]
    levels.append(float(np.nanmax(plan[:, : seen.own_states])))
    grids = textbook_grids(learner, [seen.sign * level + 0.0 for level in levels])

    def tuned(role: Role, **paths: str) -> _Document:
        return own | {"tune": {paths.get(k, k): v for k, v in grids[role].items()} or False}

    initial = learner.initial
    if initial == "optimistic":
        initial = seen.sign * mdp.best_return(seen.discount)
    given, greedy = dict(reuse), own | {"epsilon": 0.0}
    return {
        "scratch": tuned("scratch"),
        "keep": tuned("keep") | {"reuse": given},
        "adjust": tuned("adjust", weight="reuse.rule.weight", level="reuse.rule.level")
        | {"reuse": given | {"rule": {"kind": "adjust", "level": 0}}},
        "freeze": greedy
        | {"reuse": given | {"rule": {"kind": "fill", "value": initial}, "freeze": True}},
        "plan": greedy | {"reuse": _PLANNED},
        "control": tuned("control", level="initial"),
    }


def _other_ways(
    learner: Algorithm, tie_break: str | None, reuse: Reuse, task: Outline
) -> dict[Role, _Document]:
    fields, usual, given = type(learner).model_fields, left_open(learner), dict(reuse)
    defaults = {"ceiling": "steps_left", "tie_break": tie_break}
    own = {k: v for k, v in defaults.items() if k in fields and v} | _written(learner)
    greedy = own | ({"epsilon": 0.0} if "epsilon" in fields else {})
    rescaling = {"reuse.rescale": [False, True]}
    adjusting = rescaling | {"reuse.cap": [False, True], "reuse.margin": [0.0, task.scale.span]}
    return {
        "scratch": own | {"tune": usual or False},
        "keep": own | {"reuse": given, "tune": usual or False},
        "adjust": own | {"reuse": given, "tune": usual | adjusting},
        "freeze": greedy | {"reuse": given | {"freeze": True}, "tune": rescaling},
        "plan": greedy | {"reuse": _PLANNED},
        "control": own | {"reuse": given | {"shuffle": True}, "tune": usual | adjusting},
    }


def _written(learner: Algorithm) -> _Document:
    return learner.model_dump(exclude={"label", "role", "tune"}, exclude_unset=True)


def left_open(learner: Algorithm) -> Grid:
    """The learner's own `tune`, or else its usual values for the fields that were left out."""
    if not isinstance(learner.tune, bool):
        return dict(learner.tune)
    return {k: v for k, v in learner.own_grid.items() if k not in learner.model_fields_set}


def textbook_grids(learner: Algorithm, levels: Sequence[float]) -> dict[Role, Grid]:
    """For the ways that learn, by `alpha`, `epsilon`, `weight` and `level`.

    `levels` are the mean of the table's state values, and the mean and the best of the plan's.
    """
    usual, given = left_open(learner), learner.model_dump(mode="json")
    epsilons, initials = (usual.get(name, [given[name]]) for name in ("epsilon", "initial"))
    adjusted = {name: values for name, values in usual.items() if name != "initial"}
    adjusted["epsilon"] = _distinct(*epsilons, _SMALL_EPSILON)
    # Noise can pass for knowledge where it only lowers a level, so the control gets lower ones too.
    between = [levels[-2] + weight * (levels[0] - levels[-2]) for weight in _WEIGHTS[1:]]
    return {
        "scratch": usual,
        "keep": usual,
        "adjust": adjusted | {"weight": _WEIGHTS, "level": _distinct(*levels)},
        "control": adjusted | {"level": _distinct(*levels, *between, *initials)},
    }


def _distinct(*values: Any) -> list[Any]:
    return [each for place, each in enumerate(values) if each not in values[:place]]
