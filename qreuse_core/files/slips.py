"""Finding the slip behind a syntax error in YAML or JSON.

A parser stops where it can go no further, which is often a correct line below the slip. So the
usual slips are undone one at a time, and the one whose undoing lets the text parse is reported.
"""

import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from qreuse_core.specs.advice import CURLY_QUOTES

# Each try parses the whole text again.
_MOST_TRIES = 40
_MOST_CHARACTERS = 100_000
_STARTS_A_VALUE = r"(?<![^\s\[{,:])"
_QUOTED_OR_COMMENT = re.compile(
    _STARTS_A_VALUE + r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')|(?<!\S)#.*"""
)
_OPEN_QUOTE = re.compile(_STARTS_A_VALUE + "[\"']")
_CLOSERS = {"{": "}", "[": "]"}
_COMMA = "put a comma here, between the two items"
# The pattern's group is what to replace.
_REPAIRS = [
    (r"(\t+)", "  ", "replace the tab with spaces"),
    (r"(?:^ *+(?:- )?|[{,] *+)[\w.*]++(:)\S", ": ", "put a space after the colon"),
    (r"^ *+(-)[A-Za-z{]", "- ", "put a space after the dash"),
    (r"^ *+(?:- )?[\w.*]++( *= *| +)[^\s:]", ": ", "put a colon and a space after the name"),
    (r"[^\s,:\[{-]( ++)(?=[^\s,:\]}])", ", ", _COMMA),
    (r"[\]}]()(?=[\[{])", ", ", _COMMA),
    (r": [^,:\[{]++(:)(?: |$)", "", 'put text that holds a colon in quotes, as in "Wall: again"'),
    (r"[^\s,:\[{]() *+$", ",", "put a comma at the end of this line"),
]


class Slip(NamedTuple):
    """Its line and column count from 0."""

    line: int
    column: int
    advice: str

    def __str__(self) -> str:
        return f"line {self.line + 1}, column {self.column + 1}: {self.advice}"


def find_slip(text: str, stop: int, stop_of: Callable[[str], float]) -> Slip | None:
    """`stop_of` gives the line at which the parser stops in a text, or infinity if it does not.

    For this text, that is `stop`.
    """
    if len(text) > _MOST_CHARACTERS:
        return None
    lines = text.replace("\r\n", "\n").split("\n")
    bare = [_QUOTED_OR_COMMENT.sub(_masked, line) for line in lines]
    tries = min(_MOST_TRIES, _MOST_CHARACTERS // (len(text) + 1))
    best, furthest = None, float(stop)
    for slip, mended in islice(_repairs(lines, bare[: stop + 1]), tries):
        reached = stop_of("\n".join([*lines[: slip.line], mended, *lines[slip.line + 1 :]]))
        if reached == math.inf:
            return slip
        if reached > furthest:
            best, furthest = slip, reached
    # No single repair was enough, so something is left open, or there are several slips.
    unclosed = _unclosed_quote(lines, bare[: stop + 1]) or _unclosed_bracket(bare)
    return unclosed if unclosed and (unclosed.line <= stop or not best) else best


def _masked(match: re.Match[str]) -> str:
    """Drops a comment, and turns quoted text into a word of the same length."""
    return "" if match[0].startswith("#") else "x" * len(match[0])


def _repairs(lines: list[str], bare: list[str]) -> Iterator[tuple[Slip, str]]:
    """Each possible slip in the last lines of `bare`, with its line as it should have been."""
    written = [number for number in reversed(range(len(bare))) if bare[number].strip()]
    suspects = written[:2]
    for number in suspects:
        if curly := re.search("[“”]", bare[number]):
            yield Slip(number, curly.start(), CURLY_QUOTES), re.sub("[“”]", '"', lines[number])
    for pattern, replacement, advice in _REPAIRS:
        for number in suspects:
            line = lines[number]
            for match in reversed(list(re.finditer(pattern, bare[number]))):
                start, end = match.span(1)
                yield Slip(number, start, advice), line[:start] + replacement + line[end:]
    # Of two lines that do not line up, the one with an odd number of spaces has slipped.
    odd = [number for number in written if _indentation(bare[number]) % 2]
    for number in dict.fromkeys(odd[:2] + suspects):
        spaces = _indentation(bare[number])
        advice = (
            f"this line begins with {spaces} space{'s' * (spaces != 1)}; "
            "indent it exactly like the fields that it belongs with"
        )
        for width in spaces - 1, spaces + 1, spaces - 2, spaces + 2:
            if width >= 0:
                yield Slip(number, spaces, advice), " " * width + lines[number].lstrip()


def _unclosed_quote(lines: list[str], bare: list[str]) -> Slip | None:
    for number, line in enumerate(bare):
        if quote := _OPEN_QUOTE.search(line):
            if re.search("[“”‘’]", lines[number]):
                return Slip(number, quote.start(), CURLY_QUOTES)
            return Slip(number, quote.start(), f"this {quote[0]} is never closed; add the other")
    return None


def _unclosed_bracket(bare: list[str]) -> Slip | None:
    """A later bracket may close it by accident, so the indentation tells which one it is."""
    text = "".join(bare)
    for opener, closer in _CLOSERS.items():
        if text.count(opener) <= text.count(closer):
            continue
        advice = f"this {opener} is never closed; add its {closer}"
        opened: list[Slip] = []
        for number, line in enumerate(bare):
            if opened and _leaves(line, bare[opened[-1].line], closer):
                break
            for column, character in enumerate(line):
                if character == opener:
                    opened.append(Slip(number, column, advice))
                elif character == closer and opened:
                    opened.pop()
        return opened[-1]
    return None


def _leaves(line: str, opening_line: str, closer: str) -> bool:
    """Whether a line stands outside the brackets that `opening_line` opened."""
    deeper = _indentation(line) - _indentation(opening_line)
    closes = deeper == 0 and line.lstrip().startswith(closer)
    return bool(line.strip()) and deeper <= 0 and not closes


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
