"""Telling arms apart, briefly: by their labels, and by the swept values that they used."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import starmap

from pydantic import JsonValue
from pydantic_core import to_json

from qreuse_core.analysis.reports import Arm
from qreuse_core.specs.paths import cut

_LONGEST_VALUE = 24
_MOST_DIFFERENCES = 3


def original(arm: Arm) -> int:
    """The index of the first arm that this one is."""
    return arm.index if arm.repeats is None else arm.repeats


class Names:
    """Of an experiment's arms. Give it all of them, so that a name is the same in every view."""

    def __init__(self, arms: Sequence[Arm]) -> None:
        self._texts = {path: _each_briefly(arms, path) for path in arms[0].params}
        fields = (path for path in self._texts if not path.endswith(".label"))
        self.varying = [path for path in fields if len(self.texts(path)) > 1]
        """The swept paths that tell arms apart."""

    def of(self, arm: Arm, without: Collection[str] = ()) -> str:
        """Its label, with the swept values that it used."""
        used = self.varying_but(arm.unused_params)
        values = self.columns(arm, [path for path in used if path not in without], used)
        return ", ".join([arm.caption or arm.label, *starmap(_equation, values.items())])

    def point(self, arm: Arm, paths: Iterable[str]) -> str:
        """Where it lies on these paths, whether or not it used them."""
        return ", ".join(starmap(_equation, self.columns(arm, paths).items()))

    def columns(self, arm: Arm, paths: Iterable[str], among: Sequence[str] = ()) -> dict[str, str]:
        """Its values by short names. Paths that end alike and always hold one value are one."""
        kinds, values = self._kinds, {}
        for path in paths:
            rivals = [other for other in among or self.varying if kinds[other] != kinds[path]]
            values[short_path(path, rivals)] = self._texts[path][arm.index]
        return values

    def texts(self, path: str) -> list[str]:
        return list(dict.fromkeys(self._texts[path]))

    def varying_but(self, paths: Collection[str]) -> list[str]:
        return [path for path in self.varying if path not in paths]

    def following(self, paths: Collection[str]) -> list[str]:
        """The varying paths whose values follow from these: themselves, and those on their axes."""

        def points(*on: str) -> int:
            return len(set(zip(*(self._texts[path] for path in on), strict=True)))

        given = points(*paths)
        return [path for path in self.varying if points(*paths, path) == given]

    @cached_property
    def _kinds(self) -> dict[str, int]:
        """A number for each varying path, which is equal for those that are one."""
        kinds = [(short_path(path), self._texts[path]) for path in self.varying]
        return dict(zip(self.varying, map(kinds.index, kinds), strict=True))


def written(params: Mapping[str, JsonValue]) -> str:
    """As in "c = 0.1, visits = 5". Paths that end alike and hold one value are written once."""
    by_field = {(path.rpartition(".")[2], to_json(value)): path for path, value in params.items()}
    paths = by_field.values()
    return ", ".join(f"{short_path(path, paths)} = {cut(_text(params[path]))}" for path in paths)


def short_path(path: str, others: Iterable[str] = ()) -> str:
    """Its shortest ending that starts with a name, and that no other path has, nor K's."""
    parts, rivals = path.split("."), [f".{each}" for each in (*others, "episodes") if each != path]
    for start in reversed(range(len(parts))):
        ending = ".".join(parts[start:])
        if parts[start].isidentifier() and not any(r.endswith(f".{ending}") for r in rivals):
            return ending
    return path


def brief(values: Sequence[JsonValue]) -> list[str]:
    """Distinct values as they are; if long, by the fields that differ; or else by their number."""
    texts = [_text(value) for value in values]
    if len(set(texts)) < len(texts):
        texts = [to_json(value).decode() for value in values]
    if all(len(text) <= _LONGEST_VALUE for text in texts):
        return texts
    if fields := differences(list(map(leaves, values))):
        return [f"({each or 'default'})" for each in fields]
    return [text if len(text) <= 8 else f"#{place}" for place, text in enumerate(texts, 1)]


def differences(documents: Sequence[Mapping[str, str]]) -> list[str] | None:
    """What sets each apart, given its `leaves`; or None where a few words cannot say that."""
    paths = dict.fromkeys(path for each in documents for path in each)
    differing = [path for path in paths if len({each.get(path) for each in documents}) > 1]
    if "kind" in differing and len({each.get("kind") for each in documents}) == len(documents):
        differing = ["kind"]
    if not 0 < len(differing) <= _MOST_DIFFERENCES or "" in differing:
        return None
    equations: list[list[str]] = [[] for _ in documents]
    for path in differing:
        texts = dict.fromkeys(each[path] for each in documents if path in each)
        is_long = max(map(len, texts)) > _LONGEST_VALUE
        shown = {text: f"#{place}" if is_long else text for place, text in enumerate(texts, 1)}
        for each, own in zip(documents, equations, strict=True):
            if path in each:
                own.append(_equation(short_path(path, differing), shown[each[path]]))
    described = [", ".join(own) for own in equations]
    return described if len(set(described)) == len(described) else None


def leaves(node: JsonValue, path: str = "") -> dict[str, str]:
    """The text of each field that is set, by its path. Only lists of objects are entered."""
    if isinstance(node, list) and 0 < len(node) <= 8 and all(isinstance(n, dict) for n in node):
        node = {str(place): child for place, child in enumerate(node)}
    if not isinstance(node, dict):
        return {} if node is None and path else {path: _text(node)}
    children = (leaves(child, f"{path}.{name}" if path else name) for name, child in node.items())
    return {place: text for each in children for place, text in each.items()}


def _each_briefly(arms: Sequence[Arm], path: str) -> list[str]:
    """Each arm's value. One may be a whole table, so each is held only once."""
    first: dict[bytes, int] = {}
    owners = [first.setdefault(to_json(arm.params[path]), arm.index) for arm in arms]
    texts = brief([arms[index].params[path] for index in first.values()])
    by_owner = dict(zip(first.values(), texts, strict=True))
    return [by_owner[index] for index in owners]


def _equation(name: str, text: str) -> str:
    return f"{name} {text}" if text.startswith(("#", "(")) else f"{name} = {text}"


def _text(value: JsonValue) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else to_json(value).decode()
