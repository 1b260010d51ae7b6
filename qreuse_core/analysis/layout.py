"""Which arms share a panel, and the style of each.

The layout is worked out from all of an experiment's arms, so hiding some restyles no other.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.records import ArmFacts
from qreuse_core.analysis.reports import Arm, Style

COLOURS = 7
_LINES = 4
_MOST_PANELS = 36


class PanelPlace(NamedTuple):
    panel: int
    series: int
    """Arms that differ only by their panel are one series, and look alike."""
    name: str
    """Without what the panel's title says."""


class Panels(NamedTuple):
    titles: list[str]
    places: list[PanelPlace]
    """For each arm. A repeated arm is shown again in each panel that it belongs to."""

    def panels_of(self, arms: Iterable[int]) -> dict[int, dict[PanelPlace, int]]:
        """The panels that show these arms, each with an arm for every line."""
        panels: defaultdict[int, dict[PanelPlace, int]] = defaultdict(dict)
        for arm in arms:
            panels[self.places[arm].panel].setdefault(self.places[arm], arm)
        return dict(sorted(panels.items()))


def style_of(series: int, panel: int = 0) -> Style:
    """Neighbours differ in both colour and line, and the first 28 in at least one."""
    return Style(colour=series % COLOURS, line=series % _LINES, panel=panel)


def lay_out(arms: Sequence[Arm], facts: Sequence[ArmFacts], names: Names) -> Panels:
    """Swept fields make panels until each panel has a colour for each of its lines.

    Where that is not enough, the lines are dealt over more panels, in order.
    """
    algorithms, facets = [each.algorithm for each in facts], list[str]()
    lines = _lines(arms, algorithms, names, facets)
    for path in sorted(names.varying, key=lambda path: path not in facts[0].conditions):
        if _crowding(lines) > COLOURS and path not in facets:
            wider = names.following([*facets, path])
            split = _lines(arms, algorithms, names, wider)
            if len(split) <= _MOST_PANELS and 1 < _crowding(split) < _crowding(lines):
                facets, lines = wider, split

    crowding, panels_each = _crowding(lines), _MOST_PANELS // len(lines)
    room = math.ceil(crowding / min(math.ceil(crowding / COLOURS), panels_each))
    series: dict[_Line, int] = {}
    panels: dict[tuple[str, int], int] = {}
    places = {}
    for title, members in lines.items():
        for position, (line, indices) in enumerate(members.items()):
            panel = panels.setdefault((title, position // room), len(panels))
            place = PanelPlace(panel, series.setdefault(line, len(series)), line.name)
            places.update(dict.fromkeys(indices, place))
    return Panels([title for title, _ in panels], [places[arm.index] for arm in arms])


class _Line(NamedTuple):
    algorithm: int
    name: str


_Panels = dict[str, dict[_Line, list[int]]]


def _lines(
    arms: Sequence[Arm], algorithms: Sequence[int], names: Names, facets: Collection[str]
) -> _Panels:
    panels: _Panels = defaultdict(lambda: defaultdict(list))
    for arm, algorithm in zip(arms, algorithms, strict=True):
        line = _Line(algorithm, names.of(arm, facets))
        panels[names.point(arm, facets)][line].append(arm.index)
    return panels


def _crowding(panels: _Panels) -> int:
    return max(map(len, panels.values()))
