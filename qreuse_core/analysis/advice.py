"""The start of a conclusion about one condition: what to use, and by how much it wins."""

from collections.abc import Iterator

from qreuse_core.analysis.findings import Namer, how_to_learn
from qreuse_core.analysis.pairs import Pair
from qreuse_core.analysis.profiles import Profile
from qreuse_core.analysis.standings import Standings
from qreuse_core.analysis.wording import counted, listed, number, percent, roughly

_LITTLE = 0.05
_REGRET = "its regret, the reward lost against perfect play,"
_COST_REGRET = "its regret, the cost above that of perfect play,"


def advice(field: Standings, name: Namer) -> Iterator[str]:
    choice = field.choice
    unproven = [arm for arm in field.ahead if not field.beats_placebo(arm)]
    if choice and choice is not field.baseline:
        yield from _for_a_winner(field, choice, name)
    elif choice:
        yield from _for_the_baseline(field, name)
    elif field.nothing_learned:
        yield (
            f"Nothing was learned in {counted(field.baseline.episodes, 'episode')}, so no arm can "
            f"be recommended. {how_to_learn(field.baseline)}."
        )
    elif unproven:
        yield from _like_the_placebo(field, unproven[0], name)
    elif field.ahead or field.behind:
        yield "No arm can be recommended yet; try more episodes."
    else:
        yield _undecided(field)
    if field.leader is not choice:
        yield from _why_not_the_leader(field, name)
    if not (field.sound or unproven):
        yield from _on_the_placebo(field, name)


def _for_a_winner(field: Standings, choice: Profile, name: Namer) -> Iterator[str]:
    baseline, pair = field.baseline, field.against_baseline[choice]
    reserve = ", though it gains little" * (pair.saving < _LITTLE)
    if choice.facts.own_table and not baseline.facts.reuses:
        yield f"Use the table, as {name(choice)} does{reserve}."
    else:
        yield f"Use {name(choice)}{reserve}."
    ours, theirs = pair.totals
    margin = f"{percent(pair.saving)} less than the {number(theirs)} of {name(baseline)}"
    if placebo := field.against_placebo.get(choice):
        margin += (
            f", and {percent(placebo.saving)} less than that of {name(placebo.baseline)}, which "
            "has the same values shuffled"
        )
    yield f"In {_runs(pair)} {_regret(choice)} is {number(ours)}: {margin}."
    yield from _in_the_logs_models(pair, name)

    equals = [arm for arm in field.front if arm is not choice and arm in field.sound]
    learning = [arm for arm in field.sound if not field.acts_frozen(arm)]
    if field.has_best and field.ranked[1] is baseline:
        yield "It is the best arm."
    elif field.has_best:
        runner_up = field.against_leader[field.ranked[1]]
        total = f"{number(runner_up.totals[0])}{_shared_seeds(runner_up)}"
        yield f"It is the best arm, and beats the runner-up, {name(runner_up.arm)} ({total})."
    elif equals and choice in field.front:
        yield f"These runs do not separate it from {listed(map(name, equals))}."
    if choice.facts.frozen and learning:
        saving = percent(field.against_baseline[learning[0]].saving)
        yield f"To go on learning, use {name(learning[0])}, which saves {saving}."
    if harmful := [arm for arm in field.behind if choice.facts.own_table and arm.facts.own_table]:
        yield f"Do not use it as in {listed(map(name, harmful))}: that is worse than no table."


def _for_the_baseline(field: Standings, name: Namer) -> Iterator[str]:
    baseline = field.baseline
    if field.ahead:
        yield f"Use {name(baseline)} for longer runs than these."
        return
    beats_all = field.behind == field.rivals
    if all(arm.facts.reuses for arm in field.rivals) and not baseline.facts.reuses:
        reuse = "The table" if all(arm.facts.own_table for arm in field.rivals) else "Reuse"
        yield f"{reuse} {'does not help here' if beats_all else 'shows no clear benefit'}."
    pair = field.against_baseline[field.rivals[0] if beats_all else field.behind[-1]]
    theirs, ours = map(number, pair.totals)
    if beats_all:
        yield f"Use {name(baseline)}."
        lead = "It is the best arm: in" if field.has_best else "In"
        yield (
            f"{lead} {_runs(pair)} {_regret(baseline)} is {ours}, against {theirs} for "
            f"{name(pair.arm)}, the closest of those that it beats."
        )
    else:
        yield f"Keep to {name(baseline)}."
        yield (
            f"In {_runs(pair)} {_regret(baseline)} is {ours}. No other way is clearly better, and "
            f"it beats {listed(map(name, field.behind))} "
            f"({'up to ' * (len(field.behind) > 1)}{theirs})."
        )
    yield from _in_the_logs_models(field.against_baseline[field.rivals[0]], name, field.baseline)


def _like_the_placebo(field: Standings, arm: Profile, name: Namer) -> Iterator[str]:
    """The arm beats the baseline, but not the same values in another order."""
    pair, control = field.against_baseline[arm], field.against_placebo[arm]
    placebo = control.baseline
    values = "The table's values" if arm.facts.own_table else "The reused values"
    ours, theirs = control.totals
    placebo_helps = field.against_baseline[placebo].is_better
    is_explained = placebo_helps and (control.is_negligible or ours >= theirs)
    if is_explained:
        yield f"{values} help only as any such numbers would, and not by what they say of the task."
    else:
        yield f"{values} help, but these runs do not show that they beat any other such numbers."
    yield (
        f"In {_runs(pair)} {name(arm)} has {percent(pair.saving)} less regret than "
        f"{name(field.baseline)} ({number(pair.totals[0])} against {number(pair.totals[1])}), but "
        f"{name(placebo)}, which has the same values shuffled, has {number(theirs)}"
        f"{_shared_seeds(control)}."
    )
    if placebo_helps:
        yield "The gain comes from how large the first values are, so try other `initial` values."
    if not is_explained and (needed := control.report.seeds_needed):
        yield f"It would take about {roughly(needed)} new seeds to tell the two apart."


def _on_the_placebo(field: Standings, name: Namer) -> Iterator[str]:
    pairs = (pair for arm, pair in field.against_baseline.items() if arm.facts.placebo)
    if pair := next((pair for pair in pairs if pair.is_better), None):
        yield (
            f"{name(pair.arm)}, which has the same values shuffled, has {percent(pair.saving)} "
            f"less regret than {name(pair.baseline)}, so other first values may help."
        )


def _why_not_the_leader(field: Standings, name: Namer) -> Iterator[str]:
    leader = field.leader
    if field.is_stuck(leader) and (leader in field.ahead or field.behind):
        if leader.facts.frozen:
            cause = "its known cells are frozen" if leader.learns else "it is frozen"
        else:
            cause = "it learned nothing" if leader.learned_nothing else "it acts as if frozen"
        outlook = "it ends at a loss of" if leader.learns else "it goes on losing"
        yield (
            f"{name(leader)} has the least regret so far, {number(leader.total_regret)}, but "
            f"{cause}, and {outlook} {number(leader.final_regret)} an episode."
        )
    elif field.choice is field.baseline and not field.ahead:
        pair = field.against_baseline[leader]
        if not pair.is_negligible and (needed := pair.report.seeds_needed):
            yield (
                f"{name(leader)} has the least mean regret, {number(leader.total_regret)}, but it "
                f"would take about {roughly(needed)} new seeds to tell whether that is luck."
            )


def _undecided(field: Standings) -> str:
    pairs = [field.against_baseline[arm] for arm in field.rivals]
    if not pairs:
        return "There is only one distinct arm with runs, so there is nothing to compare."
    seeds = min(pair.report.pairs for pair in pairs)
    if seeds > 1 and all(pair.is_negligible or pair.totals[0] == pair.totals[1] for pair in pairs):
        return "Nothing speaks for one arm: their mean regrets are within 1% of the baseline's."
    needed = [pair.report.seeds_needed for pair in pairs if pair.report.seeds_needed]
    more = f"about {roughly(min(needed))}" if needed else "more"
    return (
        f"Nothing can be concluded: with {counted(seeds, 'seed')}, no arm clearly differs from "
        f"the baseline. Run it again with {more} seeds, all of them new."
    )


def _in_the_logs_models(pair: Pair, name: Namer, choice: Profile | None = None) -> Iterator[str]:
    """Each seed meets another model, so the seeds that it wins are the models in which it does."""
    if pair.arm.facts.models_of_log:
        is_baseline = choice is pair.baseline
        rival = pair.arm if is_baseline else pair.baseline
        yield (
            f"It has less regret than {name(rival)} in {pair.wins[is_baseline]:,} of the "
            f"{counted(pair.report.pairs, 'model')} that were drawn from the log."
        )


def _regret(arm: Profile) -> str:
    return _COST_REGRET if arm.facts.costs else _REGRET


def _runs(pair: Pair) -> str:
    seeds = _shared_seeds(pair)
    return f"{counted(pair.arm.episodes, 'episode')}{seeds}{',' * bool(seeds)}"


def _shared_seeds(pair: Pair) -> str:
    """Where an arm has other runs too, the pair's means differ from those of the summary."""
    if pair.report.pairs == len(pair.arm.records) == len(pair.baseline.records):
        return ""
    return f", on the {counted(pair.report.pairs, 'seed')} that both finished"
