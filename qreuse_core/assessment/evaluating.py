"""What a table or a policy earns as it is, and where it loses."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.analysis.reports import Evaluation, Mistake
from qreuse_core.assessment import doubts
from qreuse_core.assessment.readings import check_reading
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import Guard, ResolvedMdp, allow_all
from qreuse_core.files.tables import Table
from qreuse_core.mdps import solver
from qreuse_core.mdps.building import build, single, written_outline
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.specs.assessment import EvaluationSpec, PolicySource
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import Form, TableSource
from qreuse_core.transfer.maps import carry_over, check_maps
from qreuse_core.transfer.written import assumed_order, line_up, on_task

_MOST_MISTAKES = 10


class Following(NamedTuple):
    task: ResolvedMdp
    solved: solver.SolvedMdp
    weights: Floats
    """The policy's probabilities, [layers, S, A] or [1, S, A]."""
    reuse: Reuse


def following(asked: EvaluationSpec, guard: Guard = allow_all) -> Following:
    resolver, source, takes_first = Resolver(guard), asked.source, asked.tie_break == "first"
    with under("mdp"):
        task, *later = resolver.mdps(asked.mdp, drawn=False)
        single(asked.mdp if later else task.spec)
        solved = solver.solve(build(task.spec))
    with under("source"):
        table = _as_table(source, task.outline) if isinstance(source, PolicySource) else source
    reuse = Reuse(source=table, state_map=asked.state_map, action_map=asked.action_map)
    if isinstance(table, TableSource):
        q, form = on_task(table, reuse, task.outline), table.form
        if form and (form.layout == "pairs" or form.default is not None):
            # Its owner's loop finds 0 for a pair that it lacks.
            q = np.nan_to_num(q)
    else:
        with under("source", "mdp"):
            other = resolver.mdps(table.mdp, task, drawn=False)[0] if table.mdp else task
            theirs = solved if other is task else solver.solve(build(other.spec))
        q = _ranks(theirs, reuse, task.outline)
    if isinstance(source, PolicySource):
        return Following(task, solved, _of_policy(np.nan_to_num(q), solved), reuse)
    weights = solver.greedy_weights(q, solved.mdp.available, first_of_ties=takes_first)
    return Following(task, solved, weights, reuse)


def evaluation(asked: EvaluationSpec, guard: Guard = allow_all) -> Evaluation:
    task, solved, weights, reuse = following(asked, guard)
    outline, notes = task.outline, written_outline(task.spec).notes
    if isinstance(asked.source, TableSource):
        check_reading(asked.source, reuse, solved, sign=False)
        notes += line_up(asked.source, reuse, outline).outline.notes
    followed = solver.follow(solved, weights)
    report = Evaluation(
        assumed_order=assumed_order(reuse, outline),
        value=outline.sign * followed.value + 0.0,
        optimal_value=outline.sign * solved.start_value + 0.0,
        regret=followed.regret,
        random_regret=solver.policy_regret(solved, solver.at_random(solved.mdp.available)),
        costs=outline.costs,
        mistakes=list(_mistakes(solved, weights, followed)),
        notes=list(notes),
    )
    if isinstance(task.spec, Logged):
        return doubts.with_doubts(report, task.spec, solved.mdp.outline, weights, followed)
    return report


def _ranks(theirs: solver.SolvedMdp, reuse: Reuse, task: Outline) -> Floats:
    """Gaps rank the actions as Q* does, and keep the differences that large values round away."""
    source = theirs.mdp.outline
    list(check_maps(reuse, source, task))
    ranks = np.where(theirs.mdp.available, -theirs.gaps.reshape(source.shape), np.nan)
    return carry_over(reuse, ranks, source, task)


def _of_policy(wanted: Floats, solved: solver.SolvedMdp) -> Floats:
    """Where it says nothing, any available action is as likely."""
    outline, available = solved.mdp.outline, solved.mdp.available
    possible = wanted * available
    sums = possible.sum(axis=2, keepdims=True)
    weights: Floats = np.where(sums > 0, possible, available)
    weights /= weights.sum(axis=2, keepdims=True)
    visited = solver.follow(solved, weights).visits[..., None] > 0
    for _, state, action in np.argwhere(visited & (wanted > possible) & (sums == 0))[:1].tolist():
        place = f"{outline.named('action', action)} in state {outline.named('state', state)}"
        raise invalid(f"the policy takes action {place}, where it is unavailable", "source")
    return weights


def _as_table(policy: PolicySource, task: Outline) -> TableSource:
    """Of probabilities, so that it is lined up with the task as any table is."""
    for state, row in enumerate(policy.probabilities or ()):
        if any(row) and abs(sum(row) - 1) > SUM_TOLERANCE:
            raise invalid(f"these sum to {sum(row):g}; make them sum to 1", "probabilities", state)
    table, names, first = Table.of(dict(policy)), policy.action_names, policy.first_id or 0
    q, ids = table.q, [str(first + n) for n in range(len(names) if names else task.actions)]
    if policy.actions:
        is_text = str in set(map(type, np.array(policy.actions, dtype=object).flat))
        are_names = is_text and set(table.actions) <= set(task.action_names)
        if set(table.actions) <= set(ids) and not are_names:
            q = q @ np.equal.outer(np.array(table.actions, dtype=str), ids)
        elif set(table.actions) <= set(task.action_names) or (is_text and task.action_names):
            names = table.actions
        else:
            stray = next(action for action in table.actions if action not in ids)
            raise invalid(f"there is no action {stray}; give {ids[0]} to {ids[-1]}", "actions")
    fields: dict[str, Any] = {"kind": "table", "q": q, "action_names": names, "costs": False}
    fields |= policy.model_dump(include={"state_names", "state_order", "first_id"})
    return TableSource.model_construct(form=Form(layout="long"), **fields)


def _mistakes(
    solved: solver.SolvedMdp, weights: Floats, followed: solver.Followed
) -> Iterator[Mistake]:
    outline, by_state = solved.mdp.outline, followed.losses.sum(axis=0)
    gaps = solved.gaps.reshape(outline.shape)
    for state in np.argsort(-by_state, kind="stable")[:_MOST_MISTAKES].tolist():
        if by_state[state] > 0:
            step = int(followed.losses[:, state].argmax())
            taken = int((weights[step % len(weights), state] * gaps[step, state]).argmax())
            best = int(np.where(solved.mdp.available[state], gaps[step, state], np.inf).argmin())
            yield Mistake(
                state=outline.label("state", state),
                step=None if outline.continuing else step,
                action=outline.label("action", taken),
                best_action=outline.label("action", best),
                share=by_state[state] / followed.regret,
            )
