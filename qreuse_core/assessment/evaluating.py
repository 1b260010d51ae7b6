"""What a table or a policy earns as it is, and where it loses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qreuse_core.analysis.reports import Evaluation, Mistake
from qreuse_core.assessment import doubts
from qreuse_core.experiment.limits import Guard, allow_all
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import ResolvedMdp
from qreuse_core.files.tables import table_of
from qreuse_core.mdps.building import build, single, written_outline
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.mdps.solver import (
    Followed,
    SolvedMdp,
    at_random,
    follow,
    greedy_weights,
    policy_regret,
    solve,
)
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.evaluation import EvaluationSpec, PolicySource
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE
from qreuse_core.specs.reuse import Reuse
from qreuse_core.specs.sources import Form, OptimalSource, TableSource
from qreuse_core.transfer.maps import carry_over, check_maps
from qreuse_core.transfer.written import on_task

_MOST_MISTAKES = 10


class Following(NamedTuple):
    task: ResolvedMdp
    solved: SolvedMdp
    weights: Floats
    """The policy's probabilities, [layers, S, A] or [1, S, A]."""
    notes: list[str]


def following(asked: EvaluationSpec, guard: Guard = allow_all) -> Following:
    resolver = Resolver(guard)
    with under("mdp"):
        task, *later = resolver.mdps(asked.mdp, drawn=False)
        single(asked.mdp if later else task.spec)
        solved = solve(build(task.spec))
    source, takes_first = asked.source, asked.tie_break == "first"
    if isinstance(source, PolicySource):
        weights = _of_policy(source, asked, solved)
    elif isinstance(source, TableSource):
        q = on_task(source, _maps(asked, source), task.outline)
        weights = greedy_weights(q, solved.mdp.available, first_of_ties=takes_first)
    else:
        with under("source", "mdp"):
            other = resolver.mdps(source.mdp, task, drawn=False)[0] if source.mdp else task
            theirs = solved if other is task else solve(build(other.spec))
        weights = _of_optimal(theirs, _maps(asked, source), solved, takes_first)
    return Following(task, solved, weights, list(written_outline(task.spec).notes))


def evaluation(asked: EvaluationSpec, guard: Guard = allow_all) -> Evaluation:
    task, solved, weights, notes = following(asked, guard)
    followed, sign = follow(solved, weights), task.outline.sign
    report = Evaluation(
        value=sign * followed.value + 0.0,
        optimal_value=sign * solved.start_value + 0.0,
        regret=followed.regret,
        random_regret=policy_regret(solved, at_random(solved.mdp.available)),
        costs=task.outline.costs,
        mistakes=list(_mistakes(solved, weights, followed)),
        notes=notes,
    )
    if isinstance(task.spec, Logged):
        return doubts.with_doubts(report, task.spec, solved.mdp.outline, weights, followed)
    return report


def _maps(asked: EvaluationSpec, source: TableSource | OptimalSource) -> Reuse:
    return Reuse(source=source, state_map=asked.state_map, action_map=asked.action_map)


def _of_optimal(theirs: SolvedMdp, reuse: Reuse, solved: SolvedMdp, takes_first: bool) -> Floats:
    source, target = theirs.mdp.outline, solved.mdp.outline
    list(check_maps(reuse, source, target))
    # Gaps rank the actions as Q* does, and keep the differences that large values round away.
    ranks = np.where(theirs.mdp.available, -theirs.gaps.reshape(source.shape), np.nan)
    q = carry_over(reuse, ranks, source, target)
    return greedy_weights(q, solved.mdp.available, first_of_ties=takes_first)


def _of_policy(policy: PolicySource, asked: EvaluationSpec, solved: SolvedMdp) -> Floats:
    """Where it says nothing, any available action is as likely."""
    outline, available = solved.mdp.outline, solved.mdp.available
    with under("source"):
        table = _as_table(policy, outline)
    wanted = np.nan_to_num(on_task(table, _maps(asked, table), outline))
    possible = wanted * available
    sums = possible.sum(axis=2, keepdims=True)
    weights: Floats = np.where(sums > 0, possible, available)
    weights /= weights.sum(axis=2, keepdims=True)
    visited = follow(solved, weights).visits[..., None] > 0
    for _, state, action in np.argwhere(visited & (wanted > possible) & (sums == 0))[:1].tolist():
        place = f"{outline.named('action', action)} in state {outline.named('state', state)}"
        raise invalid(f"the policy takes action {place}, where it is unavailable", "source")
    return weights


def _as_table(policy: PolicySource, task: Outline) -> TableSource:
    """Of probabilities, so that it is lined up with the task as any table is."""
    for state, row in enumerate(policy.probabilities or ()):
        if any(row) and abs(sum(row) - 1) > SUM_TOLERANCE:
            raise invalid(f"these sum to {sum(row):g}; make them sum to 1", "probabilities", state)
    table, names = table_of(policy), policy.action_names
    q, taken = table.q, table.actions
    if policy.actions:
        first, count = policy.first_id or 0, len(names) if names else task.actions
        ids = [int(each) - first if each.isdecimal() else -1 for each in taken]
        is_text = any(isinstance(each, str) for each in np.ravel(np.array(policy.actions, object)))
        are_names = set(taken) <= set(task.action_names) and (
            is_text or max(ids, default=0) >= count
        )
        if not are_names and all(map(str.isdecimal, taken)):
            for stray in (n for n in ids if not 0 <= n < count):
                advice = f"give one from {first} to {count - 1 + first}"
                raise invalid(f"there is no action {stray + first}; {advice}", "actions")
            q = q @ np.equal.outer(ids, range(count))
        elif task.action_names:
            names = taken
        else:
            raise invalid("the MDP's actions have no names; give their indices", "actions")
    fields = policy.model_dump(include={"state_names", "first_id"}) | {"kind": "table"}
    form = Form(layout="long")
    return TableSource.model_construct(q=q, action_names=names, costs=False, form=form, **fields)


def _mistakes(solved: SolvedMdp, weights: Floats, followed: Followed) -> Iterator[Mistake]:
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
