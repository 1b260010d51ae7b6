"""Numbers and lists as a person would write them."""

from collections.abc import Iterable, Mapping, Sequence

_LISTED = 3


def number(value: float | None) -> str:
    """Three significant digits, or every digit before the point. Empty if undefined."""
    if value is None:
        return ""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value + 0:.3g}"


def roughly(value: float) -> str:
    return number(float(f"{value:.2g}"))


def percent(share: float) -> str:
    """Never rounded to all or nothing, unless it is."""
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"


def rate(value: float | Mapping[str, float | None]) -> str:
    """A number or a schedule, to follow its symbol: "ε = 0.1", or "ε from 1 to 0.05, …"."""
    if not isinstance(value, Mapping):
        return f"= {value:.4g}"
    if value.get("power"):
        return f"= 1 / n^{value['power']:g}"
    span, decay = f"from {value['start']:g} to {value['end']:g}", value.get("decay")
    return (
        f"{span} over {value['episodes']:,} episodes"
        if decay is None
        else f"{span}, ×{decay:g} an episode"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c", each item once. A long list ends with the number left out."""
    distinct = list(dict.fromkeys(items))
    if len(distinct) > _LISTED + 1:
        distinct[_LISTED:] = [f"{len(distinct) - _LISTED:,} more"]
    *others, last = distinct
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def aligned(rows: Sequence[Mapping[str, str]]) -> str:
    """A table as plain text, under its headings."""
    cells = grid(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def grid(rows: Sequence[Mapping[str, str]]) -> list[list[str]]:
    """The headings, and then each row's cells. A column that is empty in every row is left out."""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    cells = [headings, *([row[heading] for heading in headings] for row in rows)]
    return [list(map(printable, row)) for row in cells]


def printable(text: str) -> str:
    """Without control characters, which steer a terminal and which SVG cannot hold."""
    return "".join(character if character.isprintable() else " " for character in text)
