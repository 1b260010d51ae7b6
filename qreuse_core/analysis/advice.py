"""An assessment's answer, from what each of the six ways earned: one score, and one rule."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from qreuse_core.analysis.inference import Differences, estimate, holm
from qreuse_core.analysis.reports import Advice, Mean, Way
from qreuse_core.analysis.wording import counted, number, rate
from qreuse_core.mdps.model import Floats
from qreuse_core.specs.base import Role

ROLES: tuple[Role, ...] = get_args(Role)
"""In the order of an assessment's arms."""
LABELS: dict[Role, str] = {
    "scratch": "From scratch",
    "keep": "Table, learning on",
    "adjust": "Table, adjusted",
    "freeze": "Table, frozen",
    "plan": "Planned",
    "control": "No table, adjusted",
}

# The less a way trusts the table, the earlier it comes.
_PREFERRED: tuple[Role, ...] = "scratch", "control", "keep", "adjust", "freeze"
_CLEAR_SHARE = 0.05
_FAR_SHARE = 0.2

_BEST_TABLES: dict[Role, str] = {
    "scratch": "is one learned from scratch",
    "keep": "is yours after learning on",
    "adjust": "is yours after adjusting it and learning on",
    "freeze": "is yours as it is",
    "plan": "is the planned one",
    "control": "is one learned without yours",
}
_STARTS: dict[Role, str] = {
    "scratch": "start from scratch{epsilon}, as no start clearly beats its score of {score}",
    "control": "start without your table, from {values}{epsilon}: {gain}",
    "keep": "load your table as it is{epsilon}: {gain}",
    "adjust": "load your table adjusted{epsilon}: {gain}",
    "freeze": "load your table and neither explore nor update it: {gain}",
}


class Trial(NamedTuple):
    """What one way earned an episode, in the task's own units, on the same seeds as the others."""

    learning: Floats
    final: Floats
    settings: Mapping[str, Any] = {}
    """Its `epsilon`, `alpha`, `gamma`, `weight` and `level`, as far as it has them."""


def score_of(learning: Any, final: Any, episodes: int, afterwards: int) -> Any:
    """The mean return over the episodes of learning and those of use."""
    return (episodes * learning + afterwards * final) / (episodes + afterwards)


def advise(
    trials: Mapping[Role, Trial],
    episodes: int,
    afterwards: int,
    level: float,
    *,
    costs: bool = False,
    on_a_model: bool = True,
    optimal_return: float | None = None,
) -> Advice:
    sign = -1 if costs else 1
    scores = {role: score_of(*trials[role][:2], episodes, afterwards) for role in ROLES}
    recommended, doubted = _recommend({role: sign * each for role, each in scores.items()}, level)
    ways = [
        Way(
            role=role,
            label=LABELS[role],
            learning_return=Mean(**estimate(trials[role].learning, level).plain()),
            final_return=Mean(**estimate(trials[role].final, level).plain()),
            score=Mean(**estimate(scores[role], level).plain()),
            **trials[role].settings,
        )
        for role in ROLES
    ]
    advice = Advice(
        ways=ways,
        episodes=episodes,
        afterwards=afterwards,
        costs=costs,
        recommended=recommended,
        recommended_arms=[ROLES.index(recommended)],
        table_helps=recommended in ("keep", "adjust", "freeze"),
        best_table=_best_table({role: sign * each.final for role, each in trials.items()}),
        may_be_better=doubted,
        optimal_return=optimal_return,
    )
    return advice.model_copy(update={"conclusion": _conclusion(advice, on_a_model)})


def _recommend(scores: Mapping[Role, Floats], level: float) -> tuple[Role, Role | None]:
    """The first way that the leader does not clearly beat. More is better.

    The leader is returned too, if only the test kept it from beating that way.
    """
    means = {role: float(each.mean()) for role, each in scores.items()}
    leader = max(_PREFERRED, key=means.__getitem__)
    leads = {
        role: Differences(scores[leader], scores[role]) for role in _PREFERRED if role != leader
    }
    p_values = [1.0 if (p := lead.p_value()) is None else p for lead in leads.values()]
    adjusted = dict(zip(leads, holm(p_values), strict=True))
    for role in _PREFERRED[: _PREFERRED.index(leader)]:
        if leads[role].mean <= _CLEAR_SHARE * (max(means.values()) - means[role]):
            return role, None
        if adjusted[role] >= 1 - level:
            return role, leader
    return leader, None


def _best_table(finals: Mapping[Role, Floats]) -> Role:
    """In a tie it is the planned one, which is also right in the states that play seldom meets."""
    best = max(ROLES, key=lambda role: finals[role].mean())
    return best if Differences(finals[best], finals["plan"]).mean > 0 else "plan"


def _conclusion(advice: Advice, on_a_model: bool) -> str:
    way, earns = advice.way(advice.recommended), "costs" if advice.costs else "earns"
    ends, best = way.final_return.mean, advice.way(advice.best_table).final_return.mean
    score, scratch = number(way.score.mean), number(advice.way("scratch").score.mean)
    start = _STARTS[way.role].format(
        epsilon="" if way.epsilon is None else f", with ε {rate(way.epsilon)}",
        values=_values(way.level),
        score=score,
        gain=f"that scores {score}, against {scratch} from scratch",
    )
    as_it_is = number(advice.way("freeze").final_return.mean)
    optimum = number(best if advice.optimal_return is None else advice.optimal_return)
    earned = number(best) + f" (the optimum is {optimum})" * (optimum != number(best))
    sentences = [
        f"As it is, your table {earns} {as_it_is} an episode.",
        f"The best table {_BEST_TABLES[advice.best_table]}, which {earns} {earned}.",
        f"That holds only as far as the model does; if you must learn, {start}."
        if on_a_model
        else f"If you must learn, {start}.",
    ]
    if abs(best - ends) > _FAR_SHARE * abs(best) and Differences([best], [ends]).mean:
        after = counted(advice.episodes, "episode")
        far = f"After {after}, the advised start ends at {number(ends)}, far from the best table."
        sentences.insert(0, far)
    if advice.may_be_better:
        sentences.append(f"More seeds may favour “{LABELS[advice.may_be_better]}”.")
    return " ".join(sentences)


def _values(level: float | str | None) -> str:
    if level is None:
        return "its values shuffled"
    return f"{level} values" if isinstance(level, str) else f"{number(level)} everywhere"
