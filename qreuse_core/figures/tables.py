"""A row for each arm, with its regrets and its verdict, for a paper, a page or a program."""

import csv
import html
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from qreuse_core.analysis import reports
from qreuse_core.analysis.frames import cells
from qreuse_core.analysis.naming import Names, original, written
from qreuse_core.analysis.options import ComparisonOptions, among
from qreuse_core.analysis.wording import grid, number, printable, rate, roughly
from qreuse_core.figures.options import TableFormat, TableOptions
from qreuse_core.figures.typesetting import Bold, latex, markdown
from qreuse_core.files.formats import inert

if TYPE_CHECKING:
    from qreuse_core.analysis.study import Study

_CONDITIONS_A_BLOCK = 4
_SYMBOLS = {"alpha": "α", "epsilon": "ε", "weight": "weight", "level": "level"}


def tabulate(study: "Study", table_format: TableFormat, options: TableOptions) -> str:
    summary = study.summary(options["level"])
    comparisons = study.comparison(**among(ComparisonOptions, options))
    if options["layout"] == "grid":
        return _grid(summary, set(comparisons.leading_arms), table_format)
    return ResultsTable(summary, comparisons).written_as(table_format)


class Row(NamedTuple):
    arm: reports.ArmSummary
    comparison: reports.Comparison | None
    verdict: str


class ResultsTable:
    def __init__(self, summary: reports.Summary, comparisons: reports.Comparisons) -> None:
        self._level = f"{100 * summary.level:g}%"
        by_arm = {each.arm: each for each in comparisons.comparisons}
        baselines = {each.baseline_arm for each in comparisons.comparisons}
        self._rows = []
        distinct: dict[object, Row] = {}
        for arm in summary.arms:
            pair = by_arm.get(arm.index)
            verdict = pair.verdict or "" if pair else "baseline" * (arm.index in baselines)
            self._rows.append(Row(arm, pair, verdict))
            against = pair and original(summary.arms[pair.baseline_arm])
            if against != original(arm):
                distinct.setdefault((original(arm), against), self._rows[-1])
        self.distinct_rows = list(distinct.values())
        """Without those that only repeat an earlier one."""
        self._shown = Counter(original(row.arm) for row in self.distinct_rows)
        self._names = Names(summary.arms)
        self._conditions = [axis.path for axis in summary.axes if axis.condition]

    def written_as(self, table_format: TableFormat) -> str:
        rows = self.rows()
        typed = [list(rows[0]), *(list(row.values()) for row in rows)]
        if table_format == "latex":
            return latex(typed, [0.085, 0.305, 0.22, 0.22, 0.17])
        if table_format == "markdown":
            return markdown(typed, "rlrrl")
        # For programs: every arm, and every digit.
        fields = [_fields(*row) for row in self._rows]
        return _csv([list(fields[0]), *(each.values() for each in fields)])

    def rows(self) -> list[dict[str, str]]:
        """For people, wherever they read it."""
        return [
            {
                "Arm": str(row.arm.index),
                "Name": printable(self._name(row)),
                f"Total regret [{self._level} interval]": with_interval(row.arm.total_regret),
                f"Final regret [{self._level} interval]": with_interval(row.arm.final_regret),
                "Verdict": row.verdict,
            }
            for row in self.distinct_rows
        ]

    def _name(self, row: Row) -> str:
        """An arm that a condition does not change is still compared in each."""
        unused = [path for path in self._conditions if path in row.arm.unused_params]
        where = self._names.point(row.arm, unused) if self._shown[original(row.arm)] > 1 else ""
        chosen = row.arm.tuning and row.arm.tuning.chosen
        name = f"{row.arm.name} (tuned: {written(chosen)})" if chosen else row.arm.name
        return f"{name}, {where}" if where else name


def _grid(summary: reports.Summary, leading: set[int], table_format: TableFormat) -> str:
    """A row for each method, a column for each condition, and the leading arms in bold."""
    names, paths = Names(summary.arms), [axis.path for axis in summary.axes if axis.condition]

    def cell(arm: reports.ArmSummary) -> object:
        if not (stat := arm.total_regret):
            return ""
        text = Bold(_with_margin(stat)) if arm.index in leading else _with_margin(stat)
        return stat.mean if table_format == "csv" else text

    methods = defaultdict[str, dict[str, object]](dict)
    for arm in summary.arms:
        condition = printable(names.point(arm, paths)) or "Total regret"
        methods[printable(names.of(arm, paths))].setdefault(condition, cell(arm))
    conditions = list(dict.fromkeys(each for row in methods.values() for each in row))

    def table(columns: list[str]) -> list[list[Any]]:
        body = ([name, *(row.get(each, "") for each in columns)] for name, row in methods.items())
        return [["Method", *columns], *body]

    if table_format == "csv":
        return _csv(table(conditions))
    if table_format == "markdown":
        return markdown(table(conditions), "l" + "r" * len(conditions))
    size = _CONDITIONS_A_BLOCK
    blocks = (conditions[first : first + size] for first in range(0, len(conditions), size))
    parts = (latex(table(block), [0.26, *[0.74 / len(block)] * len(block)]) for block in blocks)
    return "\n".join(parts)


def rows_of_ways(advice: reports.Advice) -> list[dict[str, str]]:
    """An assessment's table, in returns an episode."""
    marks = {"recommended": advice.recommended, "best table": advice.best_table}

    def remarks(way: reports.Way) -> Iterator[str]:
        yield from (mark for mark, role in marks.items() if role == way.role)
        for name, symbol in () if way.role in ("freeze", "plan") else _SYMBOLS.items():
            if (value := getattr(way, name)) is not None:
                yield f"{symbol} {value if isinstance(value, str) else rate(value)}"

    return [
        {
            "Way": way.label,
            "While learning": number(way.learning_return.mean),
            "Afterwards": number(way.final_return.mean),
            "Score": _with_margin(way.score),
            "Settings": ", ".join(remarks(way)),
        }
        for way in advice.ways
    ]


def html_table(rows: Sequence[Mapping[str, str]]) -> str:
    head, *body = ([html.escape(cell) for cell in row] for row in grid(rows))
    cells = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body)
    heading = f"<tr><th>{'</th><th>'.join(head)}</th></tr>"
    return f"<table><thead>{heading}</thead><tbody>{cells}</tbody></table>"


def _csv(rows: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    safe = ([inert(each) if isinstance(each, str) else each for each in row] for row in rows)
    csv.writer(file).writerows(safe)
    return file.getvalue()


def _fields(
    arm: reports.ArmSummary, pair: reports.Comparison | None, verdict: str
) -> dict[str, object]:
    regrets = {
        f"{name}_{part}": stat and getattr(stat, part)
        for name, stat in (("total_regret", arm.total_regret), ("final_regret", arm.final_regret))
        for part in ("mean", "ci_low", "ci_high")
    }
    return {
        "arm": arm.index,
        "label": arm.label,
        **cells(arm.params),
        "tuned": written((arm.tuning and arm.tuning.chosen) or {}),
        "runs": arm.runs,
        **regrets,
        "baseline_arm": pair and pair.baseline_arm,
        "p_adjusted": pair and pair.p_adjusted,
        "verdict": verdict,
    }


def with_interval(stat: reports.Stat | reports.Mean | None) -> str:
    if stat is None or stat.ci_low is None:
        return number(stat.mean if stat else None)
    return f"{number(stat.mean)} [{number(stat.ci_low)}, {number(stat.ci_high)}]"


def _with_margin(stat: reports.Stat | reports.Mean) -> str:
    """Rare failures make an interval lopsided, which ± cannot say."""
    if stat.ci_low is not None and stat.ci_high is not None:
        margin = roughly(stat.ci_high - stat.mean)
        if margin == roughly(stat.mean - stat.ci_low):
            return f"{number(stat.mean)} ± {margin}"
    return with_interval(stat)
