"""Tables and paragraphs on standard output. Users' text in them stays text."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from qreuse_core.analysis.wording import printable

# Only these columns hold sentences or names, which may take several lines.
_FOLDED = ("name", "Name", "Settings", "description", "optimal actions")
_ROOMY = 120


def print_table(rows: Sequence[Mapping[str, str]], always: Iterable[str] = ()) -> None:
    """A column that is empty in every row is left out."""
    headings = [*always] if not rows else [h for h in rows[0] if any(row[h] for row in rows)]
    console = _console()
    columns = [
        Column(
            heading if console.width >= _ROOMY else heading.replace(" ", "\n", 1),
            no_wrap=heading not in _FOLDED,
            overflow="fold",
        )
        for heading in headings
    ]
    table = Table(
        *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False
    )
    for row in rows:
        table.add_row(*(Text(printable(row[heading])) for heading in headings))
    console.print(table)


def print_paragraph(text: str, lead: str = "", style: str = "bold") -> None:
    _console().print(Text.assemble((f"{lead}: " if lead else "", style), printable(text)))


def _console() -> Console:
    """In a file or a pipe, lines are not wrapped."""
    console = Console()
    if not console.is_terminal:
        console.width = 2000
    return console
