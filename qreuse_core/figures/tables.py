"""A row for each arm, with its regrets and its verdict, for a paper, a page or a program."""

import csv
import html
import io
import re
import unicodedata
from typing import NamedTuple

from qreuse_core.analysis.frames import cells
from qreuse_core.analysis.naming import original, written
from qreuse_core.analysis.reports import ArmSummary, Comparison, Comparisons, Stat, Summary
from qreuse_core.analysis.wording import number, printable
from qreuse_core.figures.options import TableFormat, check_choice
from qreuse_core.files.sheets import inert

# Each is the character as typed in LaTeX's default fonts, with no package.
_LATEX = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "'": r"\textquotesingle{}",
    "ε": r"$\varepsilon$",
    "λ": r"$\lambda$",
    "Λ": r"$\Lambda$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "−": "$-$",
    "∞": r"$\infty$",
    "√": r"$\surd$",
}
_LATEX |= {
    letter: f"$\\{name.lower() if letter.islower() else name.title()}$"
    for letter in "αβγδζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1]]
}


class Row(NamedTuple):
    arm: ArmSummary
    comparison: Comparison | None
    verdict: str


class Table:
    def __init__(self, summary: Summary, comparisons: Comparisons) -> None:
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

    def written_as(self, table_format: TableFormat) -> str:
        check_choice("format", table_format, TableFormat)
        return {"latex": self._latex, "markdown": self._markdown, "csv": self._csv}[table_format]()

    def text(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def html(self) -> str:
        head, *body = ([html.escape(cell) for cell in row] for row in self._cells())
        rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body)
        heading = f"<tr><th>{'</th><th>'.join(head)}</th></tr>"
        return f"<table><thead>{heading}</thead><tbody>{rows}</tbody></table>"

    def _cells(self) -> list[list[str]]:
        regrets = (f"{which} regret [{self._level} interval]" for which in ("Total", "Final"))
        rows = [
            [
                str(arm.index),
                printable(tuned_name(arm)),
                _with_interval(arm.total_regret),
                _with_interval(arm.final_regret),
                verdict,
            ]
            for arm, _, verdict in self.distinct_rows
        ]
        return [["Arm", "Name", *regrets, "Verdict"], *rows]

    def _latex(self) -> str:
        head, *body = (" & ".join(map(_as_latex, row)) + r" \\" for row in self._cells())
        lines = [r"\begin{tabular}{rlrrl}", r"\hline", head, r"\hline", *body, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def _markdown(self) -> str:
        rows = [[*row[:1], _as_markdown(row[1]), *row[2:]] for row in self._cells()]
        rows.insert(1, ["---:", "---", "---:", "---:", "---"])
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def _csv(self) -> str:
        """For programs: every arm, and every digit."""
        rows = [_fields(*row) for row in self._rows]
        file = io.StringIO()
        writer = csv.writer(file)
        for values in rows[0], *(row.values() for row in rows):
            writer.writerow(inert(each) if isinstance(each, str) else each for each in values)
        return file.getvalue()


def tuned_name(arm: ArmSummary) -> str:
    chosen = arm.tuning and arm.tuning.chosen
    return f"{arm.name} (tuned: {written(chosen)})" if chosen else arm.name


def _fields(arm: ArmSummary, pair: Comparison | None, verdict: str) -> dict[str, object]:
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


def _with_interval(stat: Stat | None) -> str:
    if stat is None or stat.ci_low is None:
        return number(stat.mean if stat else None)
    return f"{number(stat.mean)} [{number(stat.ci_low)}, {number(stat.ci_high)}]"


def _as_latex(text: str) -> str:
    escaped = "".join(_LATEX.get(letter, letter) for letter in text)
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", escaped)


def _as_markdown(text: str) -> str:
    return html.escape(re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", text), quote=False)
