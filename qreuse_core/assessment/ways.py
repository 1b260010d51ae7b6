"""The experiment that answers an assessment: every way to use the table, all tuned alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from qreuse_core.assessment.readings import check_reading
from qreuse_core.experiment.limits import Guard, allow_all
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import ResolvedMdp, written_out
from qreuse_core.mdps.log import log_of
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.algorithms import Algorithm, QLearning, UcbH
from qreuse_core.specs.assessment import Assessment
from qreuse_core.specs.errors import Fault, SpecError, invalid, parse, under
from qreuse_core.specs.experiment import ExperimentSpec, Rewards
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import BaseMdp, Perturbed, Sparse
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.reuse import Reuse, Source
from qreuse_core.specs.sources import CombinedSource, TableSource, TrainedSource
from qreuse_core.transfer.written import laid_out, on_task

_SPEC = TypeAdapter(ExperimentSpec)
_Document = dict[str, Any]


def experiment_of(asked: Assessment, guard: Guard = allow_all) -> ExperimentSpec:
    """Raises `SpecError` where the answer might be about another task or table than the user's."""
    reuse = Reuse(source=asked.source, state_map=asked.state_map, action_map=asked.action_map)
    with under("mdp"):
        mdp = _over_all_models(asked.mdp)
        task, *later = Resolver(guard, checks_gain=True).mdps(mdp, drawn=False)
        _check_start(task)
    knows_all = False
    if isinstance(asked.source, TableSource):
        q = on_task(asked.source, reuse, task.outline)
        knows_all = not np.isnan(q[:, : task.outline.own_states]).any()
        if not later:
            check_reading(asked.source, reuse, q, task)
    learner = asked.learner or _default_learner(reuse, task.outline)
    grid = _grid(learner, is_given=asked.learner is not None)
    own = {"tags", "episodes", "seeds", "tuning_seeds", "regret"}
    document = asked.model_dump(include=own) | {
        "name": asked.name or f"{asked.source.kind.capitalize()} on {getattr(mdp, 'id', mdp.kind)}",
        "mdp": mdp,
        "algorithms": _ways(learner, dict(reuse), grid, knows_all=knows_all),
        "rewards": asked.rewards or _rewards(task.outline, asked.source),
        "keep_q": "median",
    }
    with locating():
        return parse(_SPEC, document)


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
    if isinstance(spec, Sparse | Logged) and spec.start is None and task.outline.absorbing:
        raise invalid(
            "episodes end in this task, so the answer depends on where they begin; give `start`: "
            "a state, a probability for each, or `uniform` if they do begin anywhere",
            "start",
        )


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


def _grid(learner: Algorithm, *, is_given: bool) -> _Document:
    """What the user left open."""
    if not isinstance(learner.tune, bool):
        return dict(learner.tune)
    grid = {k: v for k, v in learner.own_grid.items() if k not in learner.model_fields_set}
    may_be_optimistic = isinstance(learner, QLearning) and not is_given
    return grid | ({"initial": [0.0, "optimistic"]} if may_be_optimistic else {})


def _ways(learner: Algorithm, reuse: _Document, grid: _Document, *, knows_all: bool) -> list[Any]:
    fields = type(learner).model_fields
    scratch = learner.model_dump(exclude={"label", "tune"}, exclude_unset=True)
    if "ceiling" in fields:
        scratch.setdefault("ceiling", "steps_left")
    rescaling = {} if learner.in_own_units else {"reuse.rescale": [False, True]}
    # Where the table knows every cell, none starts at `initial`, and a frozen one never learns.
    learning = {k: v for k, v in grid.items() if not (knows_all and k == "initial")} | rescaling
    greedy = {"epsilon": 0.0} if "epsilon" in fields else {}
    following = {
        k: [greedy[k]] if k in greedy else v[: 1 if knows_all else None] for k, v in grid.items()
    }

    def using(**how: bool) -> _Document:
        return scratch | {"reuse": reuse | how}

    frozen = using(freeze=True) | greedy
    hedging = {f"algorithms.{0 if k in greedy else '*'}.{k}": v for k, v in grid.items()}
    hedging |= {f"algorithms.1.{path}": values for path, values in rescaling.items()}
    ways = {
        "From scratch": (scratch, grid),
        "Table, learning on": (using(), learning),
        "Table, capped": (using(cap=True), learning),
        "Table, frozen": (frozen, following | rescaling),
        "Table, hedged": ({"kind": "hedge", "algorithms": [scratch, frozen]}, hedging),
        "Placebo": (using(shuffle=True), learning),
    }
    return [way | {"label": label, "tune": tune or False} for label, (way, tune) in ways.items()]
