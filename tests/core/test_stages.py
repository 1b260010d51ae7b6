"""The stages of an experiment, on made-up regrets."""

import random
from collections import defaultdict

from qreuse_core.experiment.stages import Design, Race, Score, next_stage

EPISODES = 100
TUNING_SEEDS = list(range(1000, 1300))


def design_of(*races, arms=1, keep_q=False):
    seeds = list(range(5))
    return Design(arms=arms, seeds=seeds, tuning_seeds=TUNING_SEEDS, races=races, keep_q=keep_q)


def race(candidates, arms=(0,), **fields):
    return Race(arms=arms, episodes=[EPISODES] * len(arms), candidates=candidates, **fields)


def played(design, regret, *, most_at_once=10**6, policy_regret=lambda seed: None):
    """The last stage, and every run that was asked for. Random play loses 1 an episode."""
    scores, asked, order = defaultdict(dict), [], random.Random(0)
    while (stage := next_stage(design, scores)).batches:
        runs = [(batch, seed) for batch in stage.batches for seed in batch.seeds]
        for batch, seed in order.sample(runs, min(len(runs), most_at_once)):
            total = regret(batch.arm, batch.candidate, seed)
            score = Score(total, 1.0, policy_regret(seed), batch.keep_q)
            scores[batch.arm, batch.candidate][seed] = score
            asked.append((batch.role, batch.arm, batch.candidate, seed))
    return stage, asked


def rarely_failing(arm, candidate, seed):
    """Candidate 0 costs 10, but 100 in every 40th run, which is 12.25 on average."""
    return [100 if seed % 40 == 39 else 10, 11, 30, 90][candidate]


def test_a_leader_whose_failures_are_yet_to_show_drops_only_those_far_behind():
    stage, asked = played(design_of(race(4)), rarely_failing)
    assert stage.winners == {0: 1}
    assert stage.tried == {0: [300, 300, 30, 10]}
    assert stage.runs == len(asked) == len(set(asked)) == 640 + 5


def test_neither_the_order_of_finishing_nor_further_runs_change_anything():
    design = design_of(race(4))
    stage, asked = played(design, rarely_failing)
    trickled, asked_slowly = played(design, rarely_failing, most_at_once=17)
    assert (trickled, set(asked_slowly)) == (stage, set(asked))

    def borrowed(candidate, seed):
        is_unasked = candidate == 3 and seed >= TUNING_SEEDS[10]
        return Score(0 if is_unasked else rarely_failing(0, candidate, seed), 1.0, None, False)

    seeds = design.seeds + TUNING_SEEDS
    everything = {(0, each): {seed: borrowed(each, seed) for seed in seeds} for each in range(4)}
    assert next_stage(design, everything) == stage


def test_shared_tuning_weighs_each_condition_by_the_baselines_regret():
    # Arms 0 and 2 are the baseline. Candidate 0 has less in all, but candidate 1 less relatively.
    regrets = {0: [1], 1: [2, 1], 2: [50], 3: [40, 50]}
    baseline = race(1, arms=[0, 2], baselines=[0, 2], is_tuned=False)
    design = design_of(baseline, race(2, arms=[1, 3], baselines=[0, 2]), arms=4)
    stage, asked = played(design, lambda arm, candidate, seed: regrets[arm][candidate])
    assert stage.winners == {1: 1, 3: 1}
    assert stage.runs == len(asked)


def test_the_run_of_median_policy_regret_is_repeated_for_its_tables():
    lost = [5.0, 0.0, 9.0, 1.0, 3.0]
    design = design_of(keep_q="median")
    stage, asked = played(design, lambda *_: 1.0, policy_regret=lost.__getitem__)
    assert asked[5:] == [("tables", 0, 0, 4)]
    assert stage.runs == 5
