"""Does the assessment's advice hold in a plain loop on Gymnasium's own environments?"""

import math
from collections import Counter
from statistics import fmean, variance
from typing import Any

import qreuse_core
from benchmarks.studies import loop
from benchmarks.studies.pairs import Pair, pairs

# In the plain loop, an effect is clear at this many standard errors, and this share of the regret.
_ERRORS, _SHARE = 3, 0.05


def measure() -> None:
    from_scratch: dict[str, list[float]] = {}
    counts = Counter[tuple[str, str]]()
    for pair in pairs():
        task = pair.task
        if task.name not in from_scratch:
            from_scratch[task.name] = loop.totals(task, task.filled(0.0))
        mdp = {"kind": "gymnasium", "id": task.id, "options": task.options, "horizon": task.horizon}
        results, was_asked = _assessed(mdp, pair)
        arms, comparison = results.summary().arms, results.comparison()
        best = task.episodes * arms[0].start_value
        scratch, table, placebo = (
            [best - total for total in totals]
            for totals in (
                from_scratch[task.name],
                loop.totals(task, pair.table),
                loop.totals(task, pair.table, shuffle=True),
            )
        )
        truth = _effect(table, scratch)
        if truth == "helps" and _effect(table, placebo) != "helps":
            truth = "helps, but not beyond the placebo"
        advised = [arms[arm].label for arm in comparison.recommended_arms if arm]
        counts[truth, advised[0] if advised else "no table"] += 1
        ratios = fmean(table) / fmean(scratch), comparison.comparisons[0].regret_ratio
        row = (
            task.name,
            pair.name,
            truth,
            "{:.2f} | {:.2f}".format(*ratios),
            *(advised or ["no table"]),
        )
        print(*row, "asked about its reading" * was_asked, sep=" | ", flush=True)
    for (truth, advice), count in sorted(counts.items()):
        print(f"{truth}: {advice}: {count}")


def _assessed(mdp: dict[str, Any], pair: Pair) -> tuple[Any, bool]:
    fields: dict[str, Any] = {"alpha": loop.ALPHA, "gamma": loop.GAMMA, "epsilon": loop.EPSILON}
    fields["episodes"] = pair.task.episodes
    try:
        return qreuse_core.assess(mdp, pair.table, **fields), False
    except qreuse_core.SpecError:
        fields |= {"costs": False, "action_names": qreuse_core.solve(mdp).action_names}
        return qreuse_core.assess(
            mdp, pair.table, **fields, set={"source.state_order": "index"}
        ), True


def _effect(ours: list[float], theirs: list[float]) -> str:
    saving = fmean(theirs) - fmean(ours)
    error = math.sqrt(variance(ours) / len(ours) + variance(theirs) / len(theirs))
    if abs(saving) <= max(_ERRORS * error, _SHARE * abs(fmean(theirs))):
        return "no clear effect"
    return "helps" if saving > 0 else "harms"
