"""How often two equally good arms get a verdict. As a script, it measures the manual's figures."""

from collections import Counter

from qreuse_core.analysis.comparison import compare
from tests.core.helpers import SLIPPERY_CHAIN, reusing, run, runs_of
from tests.core.made_up import arms_of

_EPSILONS = [0.05, 0.1, 0.2]


def false_verdicts(repeats, seeds, tuning_seeds):
    """For each repeat, whether it gave a verdict, and whether the arms had the same winner.

    Every repeat has seeds of its own, for tuning too, so that each arm's winner varies.
    """
    # Actions 0 and 2 both move left, so forgetting either is the same in distribution. Each arm
    # is left with the noise of the other action, which is drawn independently.
    mdp, learner = SLIPPERY_CHAIN | {"actions": 3}, {"kind": "epsilon_greedy"}
    twins = [
        reusing(learner=learner, unknown=[{"action": action}], noise={"epsilon": 1.5}, visits=5)
        for action in (0, 2)
    ]
    sweep = {"algorithms.*.epsilon": _EPSILONS if tuning_seeds else [0.1]}
    each = seeds + tuning_seeds
    results = run(mdp, *twins, episodes=15, seeds=repeats * each, sweep=sweep)
    records = [[one.record for one in runs_of(results, arm.index)] for arm in results.arms]
    outcomes = []
    for repeat in range(repeats):
        own = [arm[repeat::repeats] for arm in records]
        winners = [_winner(own[side::2], seeds) for side in (0, 1)]
        sides = [own[side::2][winners[side]][:seeds] for side in (0, 1)]
        (comparison,) = compare("succeeded", arms_of(*sides), 0.95).comparisons
        outcomes.append((comparison.verdict != "inconclusive", winners[0] == winners[1]))
    return outcomes


def _winner(candidates, seeds):
    totals = [sum(one.total_regret for one in runs[seeds:]) for runs in candidates]
    return totals.index(min(totals))


if __name__ == "__main__":
    for tuning_seeds in 0, 2, 10:
        counts = Counter(false_verdicts(4000, 20, tuning_seeds))
        print(f"{tuning_seeds} tuning seeds; repeats by (verdict, same winner): {dict(counts)}")
