"""What `assess`, `evaluate` and `solve` print."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qreuse_core.analysis.reports import Advice, Evaluation, Solution
from qreuse_core.analysis.wording import counted, listed, percent, printable, rate
from qreuse_core.figures.tables import rows_of_ways
from service.cli.tables import print_remarks
from service.cli.terminal import print_paragraph, print_table

_MOST_STATES = 100
_SUFFIXES = {".npz": ".npy", ".pickle": ".pkl", ".p": ".pkl", ".txt": ".csv", ".tsv": ".csv"}


def print_advice(advice: Advice, notes: Sequence[str], table: Path, start: Path | None) -> None:
    """`table` is the user's file, and `start` the one to which the start is saved."""
    for paragraph in filter(None, [advice.assumed_order, advice.conclusion]):
        print_paragraph(paragraph)
    print()
    print_table(rows_of_ways(advice))
    print_paragraph(
        f"{'Costs' if advice.costs else 'Returns'} an episode. The score is their mean over "
        f"{counted(advice.episodes, 'episode')} of learning and {advice.afterwards:,} afterwards."
    )
    way = advice.way(advice.recommended)
    file = start or Path(f"start{_SUFFIXES.get(table.suffix, table.suffix)}")
    hint = "" if start else printable(f"  # add --save-start {file} to write it")
    print(f"\nq = {_loading(file, table, advice.costs)}{hint}")
    if way.epsilon is not None:
        alpha = 0 if way.role == "freeze" else way.alpha
        remark = "" if alpha is None else f"  # with α {rate(alpha)} and γ = {way.gamma}"
        print(f"epsilon = {_in_python(way.epsilon)}{remark}")
    print_remarks(notes, [])


def _loading(file: Path, table: Path, costs: bool) -> str:
    """The Python that loads a file that is saved in the form of `table`."""
    from qreuse_core.files.tables import load_table

    form, name = load_table(table).form, repr(str(file))
    is_own, is_long = form.layout in ("wide", "long"), form.layout == "long"
    labels = len(form.headings) - is_long if is_own else 1 + (costs and not form.layout)
    is_numbered = bool(form.row_numbers)
    options = f", index_col={list(range(is_numbered + (labels or bool(form.states)))) or None}"
    if is_own and form.separator != ",":
        options += f", sep={form.separator!r}, decimal={form.decimal!r}"
    options += ", header=None" * (is_own and not form.actions)
    is_dict = form.pickled and bool(form.states)
    return {
        ".csv": f"pandas.read_csv({name}{options})" + ".droplevel(0)" * is_numbered,
        ".json": f"json.load(open({name}))",
        ".pkl": f"pickle.load(open({name}, 'rb'))",
    }.get(file.suffix.lower(), f"numpy.load({name}{', allow_pickle=True).item(' * is_dict})")


def _in_python(epsilon: float | Mapping[str, Any]) -> str:
    if not isinstance(epsilon, Mapping):
        return repr(epsilon)
    start, end, decay = epsilon["start"], epsilon["end"], epsilon["decay"]
    if decay is None:
        return f"{start} + ({end} - {start}) * min(1, episode / {epsilon['episodes']})"
    return f"max({end}, {start} * {decay} ** episode)"


def print_evaluation(found: Evaluation, first_id: int) -> None:
    if found.assumed_order:
        print_paragraph(found.assumed_order)
    value = f"{'Cost' if found.costs else 'Value'} {found.value:.6g}{_within(found.interval)}"
    print_paragraph(
        f"{value}, against the optimal {found.optimal_value:.6g}: a regret of {found.regret:.6g}"
        f"{_within(found.regret_interval)}. That of random play is {found.random_regret:.6g}."
        if found.unknown_share is None
        else f"{value}. Of its steps, {percent(found.unknown_share)} were in states that it lacks."
    )
    rows = [
        {
            "state": _shown(each.state, first_id),
            "worst step": "" if each.step is None else str(each.step),
            "takes": _shown(each.action, first_id),
            "best": _shown(each.best_action, first_id),
            "share of regret": percent(each.share),
        }
        for each in found.mistakes
    ]
    if rows:
        print_table(rows)
    details = []
    if found.log_next and found.thin_share is not None:
        pairs = (
            f"action {_shown(each.action, first_id)} in state {_shown(each.state, first_id)}"
            for each in found.log_next[:3]
        )
        thin = f"{percent(found.thin_share)} of its steps rest on pairs with few samples."
        details = [f"{thin} Log these next: {listed(pairs)}."]
    print_remarks(found.notes, [], details)


def _within(ends: Sequence[float] | None) -> str:
    return f" (95% interval {ends[0]:.4g} to {ends[1]:.4g})" if ends else ""


def print_solution(solution: Solution, step: int, first_id: int) -> None:
    states, actions = counted(solution.states, "state"), counted(solution.actions, "action")
    length = "continuing" if solution.continuing else f"horizon {solution.horizon}"
    discount = f", discount {solution.discount:g}" * (solution.discount < 1)
    start = "start value" if solution.gain is None else "gain"
    kind = " (a cost)" * solution.costs
    print(f"{states}, {actions}, {length}{discount}; {start} {solution.start_value:.6g}{kind}")
    v: Any = solution.v if solution.continuing else solution.v[step]
    q: Any = solution.q if solution.continuing else solution.q[step]
    heading = f"V* at step {step}"
    if solution.continuing:
        heading = "V*" if solution.gain is None else "bias"
    # `min_gap` is the least that counts as a gap at any step, so anything nearer is a tie.
    tie = (solution.min_gap or float("inf")) / 2
    rows = []
    for state, (best, values) in enumerate(zip(v[:_MOST_STATES], q, strict=False)):
        tied = [
            n for n, value in enumerate(values) if value is not None and abs(best - value) < tie
        ]
        optimal = ", ".join(_named(solution.action_names, action, first_id) for action in tied)
        rows.append(
            {
                "state": _named(solution.state_names, state, first_id),
                heading: f"{best:.6g}",
                "optimal actions": "any" if len(tied) == solution.actions else optimal,
            }
        )
    print_table(rows)
    if solution.states > _MOST_STATES:
        print(f"These are the first {_MOST_STATES} states; --json prints all.")
    print_remarks(solution.notes, [])


def _named(names: Sequence[str] | None, index: int, first_id: int) -> str:
    return _shown(names[index] if names else index, first_id)


def _shown(label: int | str, first_id: int) -> str:
    return label if isinstance(label, str) else str(label + first_id)
