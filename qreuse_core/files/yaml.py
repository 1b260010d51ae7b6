"""Reading YAML 1.2, in which `1e-3` is a number and `no` is text."""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.parser import ParserError
from ruamel.yaml.scanner import ScannerError

from qreuse_core.files.documents import decode, read_json
from qreuse_core.specs.errors import invalid

# Aliases can make a small file stand for a huge document, or for an endless one.
_MOST_VALUES = 10**6
_MOST_CHARACTERS = 10**7
_JSON_TAGS = {"str", "int", "float", "bool", "null", "seq", "map", "timestamp", "merge"}
_COMMENT = re.compile(r"(?<!\S)#.*")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s|#.*)*+")
_CUT_OFF_DIGITS = re.compile(r"(?<=\d,)0\d")
_DECIMAL_COMMA = re.compile(r"-?0,\d")
_BEGINS_LIKE_JSON = re.compile(r'\s*\{\s*["“]')
_NO_COMMAS = "write decimals with a point, thousands without a comma, and a space between items"
_GIVE_A_VALUE = (
    "write one after a colon and a space, or indent its fields below it. Decimals take a point, "
    "and text that holds a comma or begins with # goes in quotes"
)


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
        raise invalid(f"not valid YAML at {_described(error)}") from None
    except RecursionError:
        raise invalid("the YAML is nested too deeply, or holds itself") from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        # The parser raises the last two for `!!bool maybe` and `%YAML 1.9`.
        raise invalid(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _described(error: MarkedYAMLError) -> str:
    stop = error.problem_mark
    found = f"line {stop.line + 1}, column {stop.column + 1}: {error.problem}"
    if not isinstance(error, ScannerError | ParserError):
        return found
    # The parser stops where it can go no further, which may be below the slip.
    begun = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    return (
        f"{found}; check the indentation, dashes, colons, commas, brackets and quotes{begun} up "
        "to here, and put text that holds : or # in quotes"
    )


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
                yield key
                if str(key.value).rpartition(".")[2] == "layout":
                    self._refuse_lost_rows(key, value, _legend_of(node))
                yield value
            _check_keys(node)
        elif not isinstance(node, ScalarNode):
            self._check_items(node)
            yield from node.value

    def _check_items(self, items: Node) -> None:
        """YAML joins an item that lost its dash to the last, and splits one at a decimal comma."""
        bare = [item for item in items.value if isinstance(item, ScalarNode) and not item.style]
        starts = [item.start_mark.index for item in bare]
        is_spaced = any(self._text.endswith(", ", 0, start) for start in starts)
        for item, start in zip(bare, starts, strict=True):
            if item.end_mark.line > item.start_mark.line:
                advice = "give each item its own dash or comma, or put this one in quotes"
                raise _fault_at(item, f"this item runs on into the next line; {advice}")
            if _CUT_OFF_DIGITS.match(self._text, start) or (
                is_spaced and _DECIMAL_COMMA.match(self._text, start)
            ):
                raise _fault_at(item, _NO_COMMAS)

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


def _check_keys(mapping: MappingNode) -> None:
    """YAML reads whatever a slip has cut off as a key whose value is null."""
    seen = set()
    for key, value in mapping.value:
        if _tag(value) == "null" and not value.value:
            raise _fault_at(key, f"{str(key.value)[:40]!r} has no value; {_GIVE_A_VALUE}")
        if _tag(key) not in ("str", "timestamp", "merge"):
            raise _fault_at(key, "every key of a spec is text; put this one in quotes")
        if (name := str(key.value)) in seen:
            advice = "keep one, or put a dash before this one if it begins a list's next item"
            raise _fault_at(key, f"{name[:40]!r} appears twice in its object; {advice}")
        seen.add(name)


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
