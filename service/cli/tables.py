"""What the commands print: results as tables and sentences, or as JSON."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pydantic_core import to_json

from qreuse_core.analysis import reports
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.wording import counted, number, percent, printable, roughly
from qreuse_core.figures.tables import ResultsTable, with_interval
from service.cli.terminal import print_paragraph, print_table
from service.models import DryRun, Experiment, ListedExperiment

if TYPE_CHECKING:
    from qreuse_core.plugins.listing import KindDescription, Kinds


def print_json(result: object, indent: int | None = None) -> None:
    """Escaped to ASCII, so that it is the same in every locale."""
    print(to_json(result, ensure_ascii=True, indent=indent).decode())


def print_experiments(experiments: Iterable[ListedExperiment]) -> None:
    rows = [
        {
            "id": each.id,
            "name": each.name or " ",
            "owner": each.owner,
            "status": each.status,
            "runs": f"{each.progress.runs_done}/{each.progress.runs_total}",
            "created": f"{each.created_at.astimezone():%Y-%m-%d %H:%M}",
        }
        for each in experiments
    ]
    print_table(rows, always=["id", "name", "owner", "status", "runs", "created"])


def print_summary(
    experiment: Experiment, summary: reports.Summary, comparisons: reports.Comparisons
) -> None:
    if experiment.name:
        print(printable(experiment.name))
    print(_state(experiment))
    if experiment.error:
        print(f"{experiment.error.code}: {printable(experiment.error.detail)}")
    table = ResultsTable(summary, comparisons)
    arms = [arm for arm in summary.arms if arm.repeats is None]
    rows = zip(table.rows(), table.distinct_rows, strict=True)
    print_table([cells | _more_cells(row.arm) for cells, row in rows])
    details = [line for arm in arms for line in _details(arm)]
    print_remarks(experiment.notes, summary.findings + comparisons.findings, details)
    print_conclusion(comparisons, len(arms))


def print_comparisons(
    experiment: Experiment, summary: reports.Summary, report: reports.Comparisons
) -> None:
    arms, table = summary.arms, ResultsTable(summary, report)
    pairs = [row.comparison for row in table.distinct_rows if row.comparison]
    baselines = {each.baseline_arm for each in pairs}
    if pairs:
        names = {arms[index].name for index in baselines}
        rival = names.pop() if len(names) == 1 else "the baseline at the same point"
        print(f"Total regret, less that of {printable(rival)}:")
        rows = [
            {
                "arm": str(each.arm),
                "name": arms[each.arm].name,
                "against": str(each.baseline_arm) if len(baselines) > 1 else "",
                f"difference [{100 * report.level:g}% interval]": with_interval(each.difference),
                "p (Holm)": "" if each.p_adjusted is None else f"{each.p_adjusted:.2g}",
                "verdict": _verdict(each),
                "at the end": each.final_verdict or "",
            }
            for each in pairs
        ]
        print_table(rows)
    elif len(arms) == 1:
        print("The experiment has one arm, so there is nothing to compare.")
    else:
        print("No other algorithm shares a point with the baseline; try --baseline-arm.")
    if report.status in reports.UNFINISHED:
        print(f"The experiment is still {report.status}; verdicts come when it has ended.")
    print_remarks(experiment.notes, summary.findings + report.findings)
    print_conclusion(report, len(arms))


def print_dry_run(estimate: DryRun) -> None:
    seconds, names = roughly(estimate.estimated_cpu_seconds), Names(estimate.arms)
    print(f"{counted(estimate.runs, 'run')}, {estimate.steps:,} steps, about {seconds} CPU seconds")
    arms = [arm for arm in estimate.arms if arm.repeats is None]
    print_table([{"arm": str(arm.index), "name": names.of(arm)} for arm in arms])
    print_remarks(estimate.notes, [])


def print_kinds(kinds: "Kinds") -> None:
    rows = [
        {"of": group, "kind": each.kind, "description": each.description.partition("\n")[0]}
        for group, members in kinds
        for each in members
    ]
    print_table(rows)


def print_kind(kind: "KindDescription") -> None:
    print_paragraph(kind.description, kind.kind)
    rows = [
        {
            "field": field.name,
            "default": "required" if field.required else json.dumps(field.default)[:20],
            "description": field.description,
        }
        for field in kind.fields
    ]
    print_table(rows, always=["field"])


def _state(experiment: Experiment) -> str:
    progress = experiment.progress
    reused = f", {progress.runs_reused} of them reused" if progress.runs_reused else ""
    runs = f"{progress.runs_done} of {progress.runs_total} runs{reused}"
    return f"{experiment.id}: {experiment.status}, {runs}"


def _more_cells(arm: reports.ArmSummary) -> dict[str, str]:
    return {
        "Runs": str(arm.runs),
        "Exponent": "" if arm.growth_exponent is None else f"{arm.growth_exponent:.2f}",
        "Settled by": number(arm.episodes_to_settle),
        "Mean a step": number(arm.mean_reward.mean if arm.mean_reward else None),
    }


def _details(arm: reports.ArmSummary) -> Iterable[str]:
    if arm.shares and arm.learners:
        shares = (f"{name} {percent(s)}" for name, s in zip(arm.learners, arm.shares, strict=True))
        yield f"Arm {arm.index} gave its episodes to: {', '.join(shares)}."
    if tasks := arm.task_regret:
        totals = [number(task.mean) for task in tasks]
        shown = totals if len(totals) <= 12 else [*totals[:9], "…", *totals[-2:]]
        yield f"Arm {arm.index}, regret by task: {'; '.join(shown)}."


def _verdict(pair: reports.Comparison) -> str:
    needs = f" (needs about {roughly(pair.seeds_needed)} seeds)" if pair.seeds_needed else ""
    return f"{pair.verdict or ''}{needs}"


def print_remarks(
    notes: Sequence[str], findings: Sequence[reports.Finding], details: Sequence[str] = ()
) -> None:
    """After the table, where a long one cannot push them off the screen."""
    if notes or findings or details:
        print()
    for detail in details:
        print_paragraph(detail)
    for note in notes:
        print_paragraph(note, "Note")
    for finding in findings:
        print_paragraph(finding.detail, "Finding", "bold yellow")


def print_conclusion(comparisons: reports.Comparisons, arms: int) -> None:
    if arms > 1 and comparisons.status not in reports.UNFINISHED:
        sentences, _, table = comparisons.conclusion.partition("\n\n")
        print()
        print_paragraph(sentences, "Conclusion")
        print(f"\n{table}\n" * bool(table), end="")
