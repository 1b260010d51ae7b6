"""What to write instead, for the slips that people make when they type a spec."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

CURLY_QUOTES = 'replace the curly quotes with straight ones, as in "chain"'
DECIMAL_COMMA = "write decimals with a point, as in 0.01"

_LONGEST_QUOTE = 40
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([, _]\d{3})+", re.ASCII)
_FLAGS = {"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false"}
_FLAGS |= {"off": "false", "1": "true", "0": "false"}
_LITERALS = {"True": "true", "False": "false", "None": "null"}
# Each is matched where the JSON parser stopped.
_JSON_SLIPS = {
    r"-?\.\d": "put a 0 before the point, as in 0.1",
    r"(?<=\d)\.": "put a digit after the point, as in 1.0",
    r"(?<=0)\d": "remove the 0 at the start of this number",
    r"\+[\d.]": "remove the + before this number",
    r"['“”‘’]": 'put text in straight double quotes, as in "chain"',
    r"//|/\*|#": "JSON has no comments; remove this one, or write YAML",
    r",\s*[\]}]": "remove the comma after the last item",
    r"(?:\A|(?<=\n))(?:---|\w+:\s)": "this looks like YAML, which the command line and the "
    "dashboard read, but the API does not",
    r"[A-Za-z_]": "put names and text in double quotes",
}


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` may be a slip for."""
    close = get_close_matches(word[:_LONGEST_QUOTE].lower(), list(known), n=1, cutoff=0.65)
    return close[0] if close else None


def for_a_number(given: object, *, whole: bool) -> str:
    wanted = "give a whole number" if whole else "give a number"
    text = given.strip() if isinstance(given, str) and len(given) <= _LONGEST_QUOTE else ""
    if _NUMBER.fullmatch(text):
        return f"{wanted}: write {text} without the quotes"
    if _GROUPED.fullmatch(text) and text[0] != "0":
        return f"{wanted}, without separators, as in 10000 or 1e4"
    if re.fullmatch(r"-?\d+,\d+", text):
        return f"{wanted}: {DECIMAL_COMMA}"
    if len(words := text.split()) > 1 and all(map(_NUMBER.fullmatch, words)):
        return f"{wanted}; in a list, put a comma between the numbers"
    if isinstance(given, list):
        return f"{wanted}; to try several, list them under `sweep`"
    return wanted


def for_stray_text(given: object) -> str | None:
    """For what YAML has read as plain text, though it was not meant as such."""
    text = given[:_LONGEST_QUOTE] if isinstance(given, str) else ""
    if text.startswith(tuple("“”‘’")):
        return CURLY_QUOTES
    return "put a space after the colon" if re.match(r"[a-z_]+:\S", text) else None


def for_a_flag(given: object) -> str:
    meant = isinstance(given, str | int) and _FLAGS.get(str(given).lower())
    if meant and str(given).lower() == meant:
        return f"write {meant} without the quotes"
    return f"write {meant}: a flag is true or false" if meant else "give true or false"


def for_json(text: str, position: int) -> str | None:
    """For text that stops being JSON at `position`."""
    for wrong, right in _LITERALS.items():
        if text.startswith(wrong, position):
            return f"write {right} for {wrong}"
    # Before Python 3.13, the parser stops after a last comma instead of on it.
    before = text[:position].rstrip()
    position = len(before) - 1 if before.endswith(",") and _closes(text, position) else position
    slips = _JSON_SLIPS.items()
    return next((advice for slip, advice in slips if re.compile(slip).match(text, position)), None)


def _closes(text: str, position: int) -> bool:
    return text.startswith(("]", "}"), position)
