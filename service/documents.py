"""Reading JSON so that a slip is an error, never another meaning."""

import json
from collections import Counter

from qreuse_core.specs.errors import invalid


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise invalid(f"line {line} is not UTF-8; save the text as UTF-8") from None


def read_json(data: bytes) -> object:
    """NaN and infinities are let through, for the spec to refuse at their field."""
    text = decode(data)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise invalid(f"not valid JSON at {place}: {error.msg}") from None
    except RecursionError:
        raise invalid("the JSON is nested too deeply") from None
    except _RepeatedKeyError as error:
        raise invalid(f"the key {error} appears twice in one object; keep one") from None
    except ValueError:
        raise invalid("the JSON holds a number with too many digits") from None


class _RepeatedKeyError(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise _RepeatedKeyError(json.dumps(key[:60]))
    return fields
