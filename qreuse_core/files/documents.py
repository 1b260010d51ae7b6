"""Reading JSON so that a slip is an error, never another meaning."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from qreuse_core.specs.errors import invalid

_REPEATED = object()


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
        document, repeated_key = _loaded(text)
    except json.JSONDecodeError as error:
        problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise invalid(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {problem}, "
            f"at {repr(found) if found else 'the end'}"
        ) from None
    except RecursionError:
        raise invalid("the JSON is nested too deeply") from None
    except ValueError:
        raise invalid("the JSON holds a number with too many digits") from None
    if repeated_key:
        path = (part.encode(errors="replace").decode()[:100] for part in repeated_key)
        raise invalid("this key appears twice in its object; keep one", *path)
    return document


def _loaded(text: str) -> tuple[object, tuple[str, ...]]:
    """The document, and the path of a key that appears twice, if there is one."""
    repeated = False

    def marking_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        nonlocal repeated
        fields = dict(pairs)
        if len(fields) < len(pairs):
            key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            fields[key], repeated = _REPEATED, True
        return fields

    document = json.loads(text, object_pairs_hook=marking_repeats)
    return document, next(_repeats(document, ())) if repeated else ()


def _repeats(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if node is _REPEATED:
        yield path
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _repeats(child, (*path, str(key)))


def is_json(data: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*[\[{]", data))
