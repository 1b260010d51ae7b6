"""The kinds of source. Each gives its outline, and a way to get its table in a run."""

from dataclasses import replace

import numpy as np

from qreuse_core.engine.streams import Streams
from qreuse_core.experiment.prices import solving_seconds
from qreuse_core.experiment.resolving import Scope
from qreuse_core.experiment.tasks import RunContext
from qreuse_core.experiment.training import ResolvedSource
from qreuse_core.mdps.model import Floats, Mdp, Outline
from qreuse_core.mdps.solver import solve
from qreuse_core.specs import sources
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.reuse import Reuse
from qreuse_core.transfer.first_table import ReusedTable
from qreuse_core.transfer.maps import check_alike
from qreuse_core.transfer.merging import Merger
from qreuse_core.transfer.written import laid_out

# In place of γ = 1. Of equal actions it prefers the quicker, by more than rounding, so that the
# greedy policy does not walk in circles.
_ALMOST_ONE = 1 - 1e-6
# A Q* that is finite comes to an end long before this many steps.
_MOST_STEPS = 1e4


def optimal(spec: sources.OptimalSource, scope: Scope, *_: object) -> ResolvedSource:
    mdp = scope.other_mdp(spec.mdp)

    def table(context: RunContext, *_: object) -> ReusedTable:
        solved = context.solved(mdp)
        # An action that the source lacks says nothing about the task's action of that index.
        return ReusedTable(np.where(solved.mdp.available, solved.q, np.nan), mdp.outline)

    return ResolvedSource(mdp.outline, not mdp.differs_by_run, table)


def planned(
    spec: sources.PlannedSource, scope: Scope, reuse: Reuse, target: Outline
) -> ResolvedSource:
    # Planning on the very model that judges the plan would reward it for the log's luck.
    task = scope.task.spec
    frequencies = task.model_copy(update={"seed": None}) if isinstance(task, Logged) else None
    mdp = scope.other_mdp(frequencies, drawn=scope.task.drawn)

    def table(context: RunContext, *_: object) -> ReusedTable:
        return ReusedTable(planned_table(context.solved(mdp).mdp, target), target)

    scope.price.add(solving_seconds(mdp.outline), once=scope.keeps_tables)
    return ResolvedSource(target, not mdp.differs_by_run, table)


def trained(spec: sources.TrainedSource, scope: Scope, *_: object) -> ResolvedSource:
    scope.resolver.guard("episodes", spec.episodes, "episodes")
    mdp = scope.other_mdp(spec.mdp, drawn=scope.arm.rewards == "drawn")
    with under("algorithm"):
        there = replace(scope, task=mdp._replace(position=None))
        training = there.training(spec.algorithm, spec.episodes)
    outline = training.learners[0].seen

    def table(context: RunContext, streams: Streams, _: Merger) -> ReusedTable:
        outcome = training.run(context, streams, {}, count_visits=True)
        return ReusedTable(outcome.known_q(), outline, float(outcome.played.regret.sum()))

    return ResolvedSource(outline, False, table)


def written(
    spec: sources.TableSource, scope: Scope, reuse: Reuse, target: Outline
) -> ResolvedSource:
    q, outline = laid_out(spec, reuse, target)
    scope.resolver.note(*outline.notes)
    if not outline.has_steps:
        # So that it can be combined with tables that have steps.
        outline = replace(outline, one_layer=not target.has_steps)
    table = ReusedTable(np.broadcast_to(q, outline.shape), outline)
    return ResolvedSource(outline, True, lambda *_: table)


def combined(
    spec: sources.CombinedSource, scope: Scope, reuse: Reuse, target: Outline
) -> ResolvedSource:
    parts: list[ResolvedSource] = []
    for number, source in enumerate(spec.sources):
        with under("sources", number):
            parts.append(scope.source(source, reuse, target))
            check_alike(parts[0].outline, parts[-1].outline, "table")
    # An MDP, which has transitions, knows more about its states than a written table does.
    outline = max((part.outline for part in parts), key=lambda outline: outline.nonzeros > 0)

    def table(context: RunContext, streams: Streams, earlier: Merger) -> ReusedTable:
        merger, regrets = Merger(), []
        for number, part in enumerate(parts):
            given = part.table(context, streams.of_part(number), earlier)
            merger.add(given.q if given else np.full(outline.shape, np.nan))
            if given and given.training_regret is not None:
                regrets.append(given.training_regret)
        return ReusedTable(merger.merged(spec.by), outline, sum(regrets) if regrets else None)

    return ResolvedSource(outline, all(part.is_fixed for part in parts), table)


def previous(
    spec: sources.PreviousSource, scope: Scope, reuse: Reuse, target: Outline
) -> ResolvedSource:
    if not scope.task.in_sequence:
        raise invalid("`previous` needs earlier tasks, so it serves only a `sequence` of MDPs")

    def table(context: RunContext, streams: Streams, earlier: Merger) -> ReusedTable | None:
        return ReusedTable(earlier.merged(spec.by), target) if earlier.count >= spec.after else None

    return ResolvedSource(target, False, table)


def planned_table(mdp: Mdp, seen: Outline) -> Floats:
    """[layers, S, A] for a learner that sees the task so, with NaN for an unavailable action.

    Where no one table is right for all steps, it is that of step 0.
    """
    q = None
    if not seen.has_steps and mdp.outline.steps_alike:
        q = solve(mdp.under(min(seen.discount, _ALMOST_ONE), continuing=True)).q
        is_finite = np.abs(q.max(axis=2)).max() <= _MOST_STEPS * np.abs(mdp.rewards).max()
        q = q if seen.discount < 1 or is_finite else None
    if q is None:
        q = solve(mdp.under(seen.discount, continuing=False)).q[: seen.layers]
    return np.where(mdp.available, q, np.nan)
