"""Panels of lines in their bands: what curves and sweeps are both drawn as."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullFormatter

from qreuse_core.analysis.layout import COLOURS, style_of
from qreuse_core.figures.canvas import Canvas
from qreuse_core.figures.lettering import TICK

# Okabe and Ito's palette, without the yellow, which is faint on white.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"]
_LINES = ["-", (0, (4, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1))]
_MARKERS = "os^Dv<>"


class Line(NamedTuple):
    name: str
    series: int
    x: Sequence[float]
    mean: Sequence[float]
    low: Sequence[float] | None
    high: Sequence[float] | None
    marked: bool = False


class Panel(NamedTuple):
    title: str
    lines: list[Line]
    task_changes: Sequence[int] = ()
    problem: str | None = None
    """Panels of one MDP and one K share their range of regret."""


def draw_panels(canvas: Canvas, panels: Sequence[Panel], *, log_y: bool) -> None:
    """With one legend for all, unless that would repeat a colour."""
    entries = [
        {line.series: (line.name, _draw_line(axes, line)) for line in panel.lines}
        for axes, panel in zip(canvas.panels, panels, strict=True)
    ]
    everything = {series: entry for each in entries for series, entry in each.items()}
    is_shared = len(everything) <= COLOURS or all(e.keys() == everything.keys() for e in entries)
    for number, (axes, panel) in enumerate(zip(canvas.panels, panels, strict=True)):
        own = [] if is_shared else list(entries[number].values())
        canvas.head(number, panel.title, own)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25, linewidth=0.5)
        if panel.task_changes:
            across = axes.get_xaxis_transform()
            marks = axes.vlines(panel.task_changes, 0, 1, transform=across, colors="0.45", lw=0.5)
            marks.set(zorder=0, gid="task changes")
            axes.grid(False, axis="x")
        peers = [each for each in panels if panel.problem and each.problem == panel.problem]
        lines = [line for each in peers or [panel] for line in each.lines]
        _scale_regret(axes, lines, canvas.panel_width, log=log_y)
    if is_shared:
        canvas.legend(list(everything.values()))


def scale(axis: Axis, values: Sequence[float], ticks: int, *, log: bool) -> None:
    """A logarithmic axis has no 0, so where one occurs, the axis is linear below the rest."""
    set_scale = getattr(axis.axes, f"set_{axis.axis_name}scale")  # type: ignore[attr-defined]
    positive = [value for value in values if value > 0]
    if not (log and positive):
        whole = all(float(value).is_integer() for value in values) and len(set(values)) > 1
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole))
    elif len(positive) < len(values):
        least, most = np.floor(np.log10(min(positive))), np.log10(max(positive))
        step = int(np.ceil((most - least + 1) / ticks))
        set_scale("symlog", linthresh=10**least, linscale=0.7 * step)
        axis.set_ticks([0, *10 ** np.arange(least, most + 0.01, step)])
    else:
        set_scale("log")
        axis.set_major_locator(log_ticks(min(positive), max(positive), ticks))
    axis.set_major_formatter(TICK)
    axis.set_minor_formatter(NullFormatter())


def log_ticks(low: float, high: float, ticks: int) -> Locator:
    """Powers of ten are too few for a narrow range."""
    if high < 5 * low:
        return MaxNLocator(ticks, steps=[1, 2, 5, 10])
    return LogLocator(subs=(1, 2, 5) if high < 30 * low else (1,), numticks=ticks + 1)


def _draw_line(axes: Axes, line: Line) -> Line2D:
    style = style_of(line.series)
    colour, dashes = _COLOURS[style.colour], _LINES[style.line]
    marker = _MARKERS[style.colour] if line.marked or len(line.x) == 1 else ""
    [drawn] = axes.plot(line.x, line.mean, color=colour, ls=dashes, lw=1.1, marker=marker, ms=3)
    if line.low is None or line.high is None:
        return drawn
    if len(line.x) == 1:
        axes.vlines(line.x, line.low, line.high, colors=colour, linewidth=0.8)
    else:
        axes.fill_between(line.x, line.low, line.high, fc=colour, alpha=0.2)
    return drawn


def _scale_regret(axes: Axes, lines: Sequence[Line], width: float, *, log: bool) -> None:
    means = [value for line in lines for value in line.mean]
    scale(axes.yaxis, means, 4 if width < 4 else 6, log=log)
    top = max([0, *means, *(value for line in lines for value in line.high or ())]) or 1
    if axes.get_yscale() == "log":
        # A band may reach below 0, and would stretch the axis without end.
        room = max(1.1, (top / min(means)) ** 0.08)
        axes.set_ylim(min(means) / room, top * room)
    elif axes.get_yscale() == "symlog":
        axes.set_ylim(-0.02 * min(value for value in means if value > 0), 1.5 * top)
    else:
        axes.set_ylim(-0.03 * top, 1.04 * top)
