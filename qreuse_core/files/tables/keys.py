"""The keys of a table's states and actions, as text."""

import ast
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from qreuse_core.mdps.model import Axis
from qreuse_core.specs.sources import Form

_QUOTES = "'", '"'
_NUMPY_TYPE = re.compile(r"np\.\w+\(([^()]*)\)")
_PUNCTUATION = re.compile(r"""np\.\w+(?=\()|[][()'"]|(?<=,) +|,(?=\))|(?<=\d)\.0*(?![\de])""")
_TRUTH = re.compile(r"(?:np\.|\b)(?:(true)|false)_?\b", re.IGNORECASE)
_INTEGER = re.compile(r"(?<![\d.-])(?<!int)-?\d+")
_TUPLE, _QUOTED = r"(?:np\.\w+)?\((?:[^()]|\([^()]*\))*+\)", r"""'(?:[^'\\]|\\.)*+'|"[^"]*+\""""
PAIR = re.compile(rf"""(\()?(.{{1,300}})(, *+)({_TUPLE}|{_QUOTED}|[^\s,()'"][^,()'"]*+)(?(1)\))""")
"""A key `(state, action)`: its bracket, its state, its comma and its action."""


def plain(key: Any) -> Any:
    """NumPy's numbers, and tuples with names, print unlike the plain ones that they equal."""
    key = key.tolist() if isinstance(key, np.ndarray | np.generic) else key
    return tuple(map(plain, key)) if isinstance(key, tuple | list) else key


def evaluated(text: str) -> Any:
    """The key that Python prints so, or else the text."""
    try:
        hash(value := int(text) if text.isdecimal() else ast.literal_eval(text))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
    return value


def names(form: Form, axis: Axis) -> list[str]:
    """The keys as `str` prints them, which in some forms `repr` has printed."""
    written: list[str] = list(getattr(form, f"{axis}s"))
    if not (form.literal or form.bracketed):
        return written
    texts = (_NUMPY_TYPE.sub(r"\1", key) for key in written)
    return [str(evaluated(text)) if text.startswith(_QUOTES) else text for text in texts]


def canonical(name: str) -> str:
    """So that "(np.int64(3), True)", "[3 1]" and "3.0,1" are one key."""
    name = unicodedata.normalize("NFC", _TRUTH.sub(lambda truth: "1" if truth[1] else "0", name))
    return re.sub(r"(?<=\d) +(?=-?\d)", ",", _PUNCTUATION.sub("", name).strip())


def coordinates(name: str) -> tuple[int, ...]:
    """The parts of a key that holds only whole numbers, and otherwise none."""
    parts = canonical(name).split(",")
    return tuple(map(int, parts)) if all(re.fullmatch(r"-?\d{1,9}", p) for p in parts) else ()


def spelled_like(example: str, name: str, form: Form) -> str:
    """A new key in the spelling of an old one, such as `s7`, `2,3` or `'worn'`."""
    parts, pieces = coordinates(name), _INTEGER.split(example)
    if parts and len(parts) == len(pieces) - 1:
        return "".join(f"{piece}{part}" for piece, part in zip(pieces, [*parts, ""], strict=True))
    return repr(name) if (form.literal or form.bracketed) and example.startswith(_QUOTES) else name


def only_count(names: Sequence[str]) -> bool:
    """Whether they are 0, 1, … or 1, 2, …, in that order."""
    first = int("1" in names[:1])
    return bool(names) and list(names) == list(map(str, range(first, first + len(names))))
