"""How far a log can be trusted about one policy."""

import numpy as np

from qreuse_core.analysis.reports import Evaluation, ThinPair
from qreuse_core.mdps.assembly import assemble
from qreuse_core.mdps.log import FEW_SAMPLES, log_of
from qreuse_core.mdps.logged import weighted
from qreuse_core.mdps.model import Floats, Outline
from qreuse_core.mdps.solver import Followed, policy_regret, solve
from qreuse_core.specs.logs import Logged

_MODELS, _MOST_PAIRS = 100, 10
_FLATTERED = (
    "The optimal value is that of the estimate, which the log's luck flatters. No policy is likely "
    "to earn it in the real task, so the regret is overstated too."
)


def with_doubts(
    report: Evaluation, spec: Logged, outline: Outline, weights: Floats, followed: Followed
) -> Evaluation:
    log = log_of(spec)
    uses = (followed.visits[..., None] * weights).sum(axis=0).ravel()[log.pairs]
    # Pairs are ranked by uses² / samples. Their own variance is left out: few samples hide it.
    order = np.argsort(-(uses**2) / log.samples, kind="stable")[:_MOST_PAIRS]
    pairs = [
        ThinPair(
            state=outline.label("state", int(log.pairs[at]) // outline.actions),
            action=outline.label("action", int(log.pairs[at]) % outline.actions),
            samples=log.samples[at],
            visits=uses[at],
        )
        for at in order[uses[order] > 0]
    ]
    figures = {
        **_intervals(spec, outline, weights),
        "thin_share": float(uses[log.samples < FEW_SAMPLES].sum() / uses.sum()),
        "log_next": pairs,
        "notes": [*report.notes, *[_FLATTERED] * (len(log.pair) > len(log.pairs))],
    }
    return report.model_copy(update=figures)


def _intervals(spec: Logged, outline: Outline, weights: Floats) -> dict[str, list[float]]:
    log, random, figures = log_of(spec), np.random.default_rng(0), []
    # Dirichlet(counts) spreads less than a mean of n samples does, by (n - 1) / (n + 1).
    shrunk = log.count * ((log.samples - 2).clip(min=1) / log.samples)[log.group]
    for _ in range(_MODELS):
        drawn = weighted(log, random.standard_gamma(shrunk) + 1e-300)
        regret = policy_regret(solved := solve(assemble(outline, drawn, spec.start)), weights)
        figures.append((outline.sign * (solved.start_value - regret), regret))
    values, regrets = np.quantile(figures, [0.025, 0.975], axis=0, method="weibull").T.tolist()
    return {"interval": values, "regret_interval": regrets}
