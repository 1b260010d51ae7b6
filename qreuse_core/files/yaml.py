"""Reading YAML 1.2, in which `1e-3` is a number and `no` is text."""

import math
import re
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.parser import ParserError
from ruamel.yaml.scanner import ScannerError

from qreuse_core.files.documents import decode, read_json
from qreuse_core.files.slips import Slip, find_slip
from qreuse_core.specs.advice import CURLY_QUOTES, DECIMAL_COMMA
from qreuse_core.specs.errors import invalid

# Aliases can make a small file stand for a huge document, or for an endless one.
_MOST_VALUES = 10**6
_MOST_CHARACTERS = 10**7
_JSON_TAGS = {"str", "int", "float", "bool", "null", "seq", "map", "timestamp", "merge"}
_COMMENT = re.compile(r"(?<!\S)#.*")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s|#.*)*+")
_BEGINS_LIKE_JSON = re.compile(r'\s*\{\s*["“]')
_LOST_AS_A_COMMENT = re.compile(r"(?:[\[,{]|layout:) *#[^ ]|: #[,}]|(?m:^ +#[.#SGX]+$)")
_ANY_SLIP = "check the indentation and brackets up to here, and put text with punctuation in quotes"


class _Constructor(SafeConstructor):
    """Builds only what JSON has: a date stays the text that was typed."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def read_yaml(data: bytes) -> object:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    text = decode(data)
    try:
        if (root := yaml.compose(text)) is None:
            return None
        # Before anything is built, since merging keys copies what they stand for.
        _Checker(text).size(root)
        return yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        if _BEGINS_LIKE_JSON.match(text):
            return read_json(data)
        raise invalid(f"not valid YAML at {_slip_behind(error, text)}") from None
    except RecursionError:
        raise invalid("the YAML is nested too deeply, or holds itself") from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        # The parser raises the last two for `!!bool maybe` and `%YAML 1.9`.
        raise invalid(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _slip_behind(error: MarkedYAMLError, text: str) -> Slip:
    line, column = error.problem_mark.line, error.problem_mark.column
    if not isinstance(error, ScannerError | ParserError) or text.startswith("%"):
        return Slip(line, column, error.problem)
    if lost := _LOST_AS_A_COMMENT.search(text):
        *above, before = text[: text.index("#", lost.start())].split("\n")
        return Slip(len(above), len(before), "put text that begins with # in quotes")
    return find_slip(text, line, _stop_of) or Slip(line, column, _ANY_SLIP)


def _stop_of(text: str) -> float:
    try:
        for _ in YAML(typ="safe", pure=True).parse(text):
            pass
    except MarkedYAMLError as error:
        return int(error.problem_mark.line)
    except (YAMLError, ValueError, AssertionError):
        return 0
    return math.inf


def _fault_at(node: Node, advice: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=advice, problem_mark=node.start_mark)


class _Checker:
    """Visits each node once, however many aliases stand for it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._sizes: dict[int, tuple[int, int]] = {}

    def size(self, node: Node) -> tuple[int, int]:
        """The values and characters that a node stands for."""
        if id(node) not in self._sizes:
            sizes = [self.size(child) for child in self._children(node)]
            own = len(node.value) if isinstance(node, ScalarNode) else 0
            values = 1 + sum(size[0] for size in sizes)
            characters = own + sum(size[1] for size in sizes)
            if values > _MOST_VALUES + len(self._text):
                raise ValueError(f"its aliases stand for more than {_MOST_VALUES:,} values")
            if characters > _MOST_CHARACTERS + len(self._text):
                raise ValueError(f"its aliases stand for more than {_MOST_CHARACTERS:,} characters")
            self._sizes[id(node)] = values, characters
        return self._sizes[id(node)]

    def _children(self, node: Node) -> Iterator[Node]:
        if _tag(node) not in _JSON_TAGS:
            raise ValueError(f"a spec holds no value of type {_tag(node)}")
        if isinstance(node, MappingNode):
            for key, value in node.value:
                self._check_key(key, value)
                yield from (key, value)
                if str(key.value).rpartition(".")[2] == "layout":
                    self._refuse_lost_rows(key, value, _legend_of(node))
        elif not isinstance(node, ScalarNode):
            yield from node.value
        elif re.fullmatch(r"0\d+", node.value) and self._follows_a_digit_and_comma(node):
            raise _fault_at(node, f"{DECIMAL_COMMA}, and thousands without a comma")

    def _check_key(self, key: Node, value: Node) -> None:
        """Between braces, YAML takes whatever a slip has cut off for a key without a value."""
        bare = key.value if isinstance(key, ScalarNode) and not key.style else ""
        if _tag(value) == "null" and self._follows_a_digit_and_comma(key) and bare[:1].isdigit():
            raise _fault_at(key, f"{DECIMAL_COMMA}, and thousands without a comma")
        if _tag(value) == "null" and ":" in bare:
            raise _fault_at(key, "put a space after the colon")
        if re.search("^[“”]|”$", bare):
            raise _fault_at(key, CURLY_QUOTES)
        if _tag(key) not in ("str", "timestamp", "merge"):
            raise _fault_at(key, "every key of a spec is text; put this one in quotes")

    def _follows_a_digit_and_comma(self, node: Node) -> bool:
        start = node.start_mark.index
        return bool(re.fullmatch(r"\d,", self._text[max(start - 2, 0) : start]))

    def _refuse_lost_rows(self, key: Node, layout: Node, legend: str) -> None:
        """A grid's row that begins with a wall is a comment to YAML, unless it is quoted."""
        if layout.start_mark.index < key.start_mark.index:
            return  # An alias.
        scalars = sorted(set(_scalars(layout)), key=lambda node: node.start_mark.index)
        # YAML joins the lines of unmarked text with spaces.
        rows = [row for node in scalars for row in node.value.split("\n" if node.style else None)]
        if rows in (["SAS"], ["ASS"]):
            return
        widths, tiles = {len(row) for row in rows if row}, {*"".join(rows), *".#SGX", *legend}
        following = _BLANKS_AND_COMMENTS.match(self._text, layout.end_mark.index)
        written = [node for node in scalars if node.value]
        begins = [key.end_mark.index, *(node.end_mark.index for node in written)]
        ends = [*(node.start_mark.index for node in written), following.end() if following else 0]
        for begin, end in zip(begins, ends, strict=True):
            for comment in _COMMENT.finditer(self._text, begin, end):
                row = re.split(r"[,\]]| # ", comment[0])[0].rstrip()
                if set(row) <= tiles and (len(row) in widths or not widths):
                    line = self._text.count("\n", 0, comment.start()) + 1
                    raise ValueError(
                        f"line {line} has a row that begins with #, which starts a comment; put "
                        "each row in quotes, or write `layout: |` above the bare rows"
                    )


def _tag(node: Node) -> str:
    return str(node.tag).rpartition(":")[2]


def _legend_of(grid: MappingNode) -> str:
    """The characters that a grid gives a meaning."""
    for key, legend in grid.value:
        if key.value == "legend" and isinstance(legend, MappingNode):
            return "".join(tile.value for tile, _ in legend.value if isinstance(tile, ScalarNode))
    return ""


def _scalars(node: Node, depth: int = 2) -> Iterator[ScalarNode]:
    """Those of a layout, or of a sweep's list of layouts."""
    if isinstance(node, ScalarNode):
        yield node
    elif depth and not isinstance(node, MappingNode):
        for child in node.value:
            yield from _scalars(child, depth - 1)
