"""Rows of text as a table in LaTeX or Markdown. The first row is the heading."""

import html
import re
import unicodedata
from collections.abc import Sequence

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
    "±": r"$\pm$",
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
# What a page of LaTeX's `article` holds, with its footnotes' size of type.
_LINES_A_PAGE = 48
_LETTERS_A_LINE = 72
_PADDING = 0.036
"""Of a column, as a share of the line."""


class Bold(str):
    pass


Rows = Sequence[Sequence[str]]


def latex(rows: Rows, widths: Sequence[float]) -> str:
    """It needs no package. Widths are shares of the line. A long table comes in parts."""
    head, *body = rows
    parts, lines = [[head]], _lines(head, widths)
    for row in body:
        if lines + _lines(row, widths) > _LINES_A_PAGE:
            parts.append([head])
            lines = _lines(head, widths)
        parts[-1].append(row)
        lines += _lines(row, widths)
    return "\n".join(_tabular(part, widths) for part in parts)


def markdown(rows: Rows, alignment: str) -> str:
    """`alignment` has an l or an r for each column."""
    head, *body = ([_as_markdown(cell) for cell in row] for row in rows)
    rule = ["---:" if side == "r" else "---" for side in alignment]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))


def _lines(row: Sequence[str], widths: Sequence[float]) -> int:
    room = (0.75 * _LETTERS_A_LINE * (width - _PADDING) for width in widths)
    return max(1 + int(len(cell) / letters) for cell, letters in zip(row, room, strict=True))


def _tabular(rows: Rows, widths: Sequence[float]) -> str:
    columns = "".join(rf"p{{{width - _PADDING:.3f}\linewidth}}" for width in widths)
    head, *body = (
        " & ".join(rf"\raggedright {_as_latex(cell)}" for cell in row) + r" \tabularnewline"
        for row in rows
    )
    opening = rf"{{\footnotesize\noindent\begin{{tabular}}{{{columns}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}}", ""])


def _as_latex(text: str) -> str:
    # A long word may break at its points and underscores.
    escaped = "".join(_LATEX.get(each, each) for each in text)
    escaped = re.sub(r"(?<=[a-z]{2})(\.|\\_)(?=[a-z])", r"\1\\allowbreak{}", escaped)
    # Two hyphens would join into a dash.
    escaped = re.sub("-(?=-)", "-{}", escaped)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def _as_markdown(text: str) -> str:
    is_figure = re.fullmatch(r"[-+\d.,e ±\[\]]*|\w+ regret \[.*interval\]", text)
    escaped = text if is_figure else re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", text)
    escaped = html.escape(escaped, quote=False)
    return f"**{escaped}**" if isinstance(text, Bold) else escaped
