"""Reading JSON so that a slip is an error, never another meaning."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from qreuse_core.specs.errors import invalid

_REPEATED = object()
_MOST_KEYS = 1_000
_DEEPEST_OBJECTS = 50
# Each of these takes many times the memory of its text. The limits are for a service whose
# `body_bytes` is `_USUAL_BYTES`, and grow in step with a larger one.
_MOST = {
    "objects": 10**6,
    "lists": 2 * 10**6,
    "strings": 4 * 10**6,
    "numbers in one list": 2 * 10**6,
}
_USUAL_BYTES = 32 * 2**20
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'"[{:}')
_NOT_LISTING = bytes(byte for byte in range(256) if byte not in b'"[{,')


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise invalid(f"line {line} is not UTF-8; save the text as UTF-8") from None


def read_json(data: bytes, *, most_keys: int = _MOST_KEYS, body_bytes: int | None = None) -> object:
    """NaN and infinities are let through, for the spec to refuse at their field.

    A service gives its limit `body_bytes`. Without that, the text may hold any amount.
    """
    if body_bytes:
        _refuse_costly(data, most_keys, max(1, body_bytes / _USUAL_BYTES))
    text = decode(data)
    try:
        return _without_repeats(text)
    except json.JSONDecodeError as error:
        problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise invalid(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {problem}, "
            f"at {repr(found) if found else 'the end'}"
        ) from None
    except RecursionError:
        raise invalid("the JSON is nested too deeply") from None
    except _RepeatedKeyError as error:
        path = (part.encode(errors="replace").decode()[:100] for part in error.args)
        raise invalid("this key appears twice in its object; keep one", *path) from None
    except ValueError:
        raise invalid("the JSON holds a number with too many digits") from None


def _refuse_costly(data: bytes, most_keys: int, scale: float) -> None:
    """Count what the text holds from its punctuation alone, before parsing builds it."""

    most = {what: int(count * scale) for what, count in _MOST.items()}

    def refuse_if(too_many: bool, what: str) -> None:
        if too_many:
            raise invalid(
                f"the JSON holds more than {most[what]:,} {what}, which is all that the limit "
                "`body_bytes` allows; use the Python library, which has no limits"
            )

    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    refuse_if(marks.count(b'"') // 2 > most["strings"], "strings")
    # Most strings hold no punctuation, and `replace` drops those far sooner than a pattern.
    marks = re.sub(rb'"[^"]*+"', b"", marks.replace(b'""', b""))
    refuse_if(marks.count(b"[") > most["lists"], "lists")
    refuse_if(marks.count(b"{") > most["objects"], "objects")
    longest = b"," * most["numbers in one list"]
    refuse_if(longest in data.translate(None, _NOT_LISTING), "numbers in one list")
    marks = marks.replace(b"[", b"")
    for _ in range(_DEEPEST_OBJECTS):
        if b":" * (most_keys + 1) in marks:
            raise invalid(f"an object in the JSON has more keys than the limit of {most_keys:,}")
        # Without the innermost objects, the keys of those around them stand side by side.
        marks, removed = re.subn(rb"\{:*+\}", b"", marks)
        if not removed:
            return
    raise invalid("the JSON is nested too deeply")


class _RepeatedKeyError(Exception):
    """Its arguments are the key's path."""


def _without_repeats(text: str) -> object:
    repeated = False

    def marking_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        nonlocal repeated
        fields = dict(pairs)
        if len(fields) < len(pairs):
            key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            fields[key], repeated = _REPEATED, True
        return fields

    document = json.loads(text, object_pairs_hook=marking_repeats)
    if repeated:
        raise _RepeatedKeyError(*next(_repeats(document, ())))
    return document


def _repeats(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if node is _REPEATED:
        yield path
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _repeats(child, (*path, str(key)))


def is_json(data: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*[\[{]", data))
