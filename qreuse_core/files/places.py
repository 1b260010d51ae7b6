"""Where a fault lies in the text of a spec, be it YAML or JSON."""

import re

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

_NAMED_PLACE = re.compile(r"\bline (\d{1,9})(?:, column (\d{1,9}))?")

Place = tuple[int, int]
"""A line and a column, which count from 1."""


def named_in(detail: str) -> Place | None:
    """A fault of the syntax has no pointer, and the readers name its place in words."""
    named = _NAMED_PLACE.search(detail)
    return (int(named[1]), int(named[2] or 1)) if named else None


def places_of(pointers: list[str], text: str) -> list[Place | None]:
    """The key or item that each JSON pointer leads to; for a missing one, its nearest ancestor."""
    try:
        # JSON may be indented with tabs, which YAML refuses.
        root = YAML(typ="safe", pure=True).compose(text.replace("\t", " "))
    except (YAMLError, RecursionError, AssertionError, ValueError):
        root = None
    return [_follow(pointer, root) if root and pointer else None for pointer in pointers]


def _follow(pointer: str, node: Node) -> Place:
    mark = node.start_mark
    for part in pointer.split("/")[1:]:
        found = _child(node, part.replace("~1", "/").replace("~0", "~"))
        if found is None:
            break
        label, node = found
        mark = label.start_mark
    return mark.line + 1, mark.column + 1


def _child(node: Node, part: str) -> tuple[Node, Node] | None:
    """What stands for the child in the text, and the child. Of a repeated key, the last."""
    if isinstance(node, MappingNode):
        return next((pair for pair in reversed(node.value) if pair[0].value == part), None)
    if isinstance(node, SequenceNode) and part.isdecimal() and int(part) < len(node.value):
        return node.value[int(part)], node.value[int(part)]
    return None
