"""Total regret against one field, as lines, or against two, as heat maps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure

from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.options import OptionError
from qreuse_core.analysis.reports import Stat
from qreuse_core.analysis.study import Study
from qreuse_core.analysis.sweeps import Field, Trace, advice, traces
from qreuse_core.figures import cells
from qreuse_core.figures.canvas import PAGE_WIDTH, Canvas
from qreuse_core.figures.lines import Line, Panel, draw_panels, scale
from qreuse_core.figures.options import PlotOptions
from qreuse_core.mdps.model import Floats

_MOST_CELLS = 10**6
_WIDE_RANGE = 50
"""Values are drawn on a logarithmic scale if the greatest is this many times the least."""


def draw(study: Study, plot: PlotOptions, ax: Axes | None, most_panels: int | None) -> Figure:
    summary, names = study.summary(plot["level"]), Names(study.arms)
    if plot["x"] is None:
        raise OptionError("x", advice(summary))
    fields = [Field("x", plot["x"], summary, names)]
    if plot["y"] is not None:
        fields.append(Field("y", plot["y"], summary, names))
        if plot["x"] == plot["y"] or set(fields[0].swept) & set(fields[1].swept):
            raise OptionError("y", "give another field than x")
    panels = traces(summary, names, fields, set(study.chosen(plot["arms"])))
    count = sum(map(len, panels.values())) if fields[1:] else len(panels)
    width = min(PAGE_WIDTH, 1 + 2.5 * count) if fields[1:] else PAGE_WIDTH
    canvas = Canvas(plot, ax, count, most_panels, width)
    with canvas.drawing(study.name):
        if fields[1:]:
            _draw_heat_maps(canvas, panels, plot, *fields)
        else:
            _draw_lines(canvas, panels, fields[0], plot, study)
    return canvas.figure


def band_note(plot: PlotOptions) -> str:
    return f"(mean, {100 * plot['level']:g}% interval)"


def _draw_lines(
    canvas: Canvas, panels: dict[str, list[Trace]], x: Field, plot: PlotOptions, study: Study
) -> None:
    numbers = x.numbers
    if plot["log_x"] and (numbers is None or numbers[0] < 0):
        raise OptionError("log_x", f"the values of {x.name} are not all numbers of 0 or more")
    places = numbers or list(map(float, range(len(x.values))))
    # An algorithm keeps the style of its first arm, unless a swept kind gives it several labels.
    series: dict[tuple[int, str], int] = {}
    for trace in (trace for each in panels.values() for trace in each):
        taken = trace.algorithm in series.values()
        number = max(series.values()) + 1 if taken else trace.algorithm
        series.setdefault((trace.algorithm, trace.label), number)
    lines = [
        Panel(
            title,
            [_line(trace, series[trace[:2]], places) for trace in each],
            problem=_problems(each, study),
        )
        for title, each in panels.items()
    ]
    draw_panels(canvas, lines, log_y=bool(plot["log_y"]))
    for axes in canvas.panels:
        if numbers:
            log = _is_wide(numbers) if plot["log_x"] is None else plot["log_x"]
            scale(axes.xaxis, numbers, round(1.5 + canvas.panel_width), log=log)
            axes.update_datalim([(number, 0) for number in numbers], updatey=False)
            axes.autoscale(axis="x")
        else:
            cells.name_ticks(axes.xaxis, x.texts, canvas.panel_width)
            axes.set_xlim(-0.3, len(places) - 0.7)
    tuning = ", on the tuning seeds" * all(t.is_tuning for each in panels.values() for t in each)
    canvas.label(f"{x.name}{tuning}", "Total regret", band_note(plot))


def _problems(panel: Sequence[Trace], study: Study) -> str:
    """Equal for the panels that cover the same MDPs and K, whose regrets can be compared."""
    return " ".join(sorted({study.facts[arm].problem for trace in panel for arm in trace.arms}))


def _line(trace: Trace, series: int, places: Sequence[float]) -> Line:
    """An algorithm that does not depend on the field is a level line, with no markers."""
    level = trace.regrets.get((None,))
    points: list[tuple[float, Stat]] = [
        (x, stat) for at, x in enumerate(places) if (stat := level or trace.regrets.get((at,)))
    ]
    stats = [stat for _, stat in points]
    return Line(
        trace.label,
        series,
        [x for x, _ in points],
        [stat.mean for stat in stats],
        [stat.mean if stat.ci_low is None else stat.ci_low for stat in stats],
        [stat.mean if stat.ci_high is None else stat.ci_high for stat in stats],
        marked=level is None and len(points) <= 30,
    )


def _draw_heat_maps(
    canvas: Canvas, panels: dict[str, list[Trace]], plot: PlotOptions, x: Field, y: Field
) -> None:
    titled = [
        (", ".join(filter(None, [trace.label, title])), trace)
        for title, each in panels.items()
        for trace in each
    ]
    if len(titled) * len(x.values) * len(y.values) > _MOST_CELLS:
        raise OptionError("y", f"the heat maps would have over {_MOST_CELLS:,} cells")
    means = [stat.mean for _, trace in titled for stat in trace.regrets.values()] or [0.0]
    norm = Normalize(min(means), max(means) or 1)
    positive = [mean for mean in means if mean > 0]
    if positive and (_is_wide(means) if plot["log_y"] is None else plot["log_y"]):
        norm = LogNorm(min(means), max(means))
        if len(positive) < len(means):
            norm = SymLogNorm(min(positive), vmin=min(means), vmax=max(means))
    width, height = canvas.panel_width - 0.6 / canvas.columns, canvas.panel_height
    for number, (axes, (title, trace)) in enumerate(zip(canvas.panels, titled, strict=True)):
        grid = _grid(trace, len(y.values), len(x.values))
        image = axes.imshow(grid, cmap="viridis", norm=norm, origin="lower", aspect="auto")
        image.set_interpolation("nearest")
        cells.write_values(axes, image, width, height)
        cells.name_ticks(axes.xaxis, x.texts, width)
        cells.name_ticks(axes.yaxis, y.texts, height)
        canvas.head(number, title)
    tuning = " on the tuning seeds" * any(trace.is_tuning for _, trace in titled)
    cells.colour_bar(canvas, image, f"Mean total regret{tuning}")
    canvas.label(x.name, y.name)


def _grid(trace: Trace, rows: int, columns: int) -> Floats:
    grid = np.full((rows, columns), np.nan)
    for position, stat in trace.regrets.items():
        grid[tuple(slice(None) if at is None else at for at in reversed(position))] = stat.mean
    return grid


def _is_wide(values: Sequence[float]) -> bool:
    positive = [value for value in values if value > 0] or [1]
    # Evenly spaced values, such as 1 to 100, are meant for a linear scale.
    is_skewed = np.median(positive) < 0.25 * max(positive)
    return bool(min(values) >= 0 and max(positive) >= _WIDE_RANGE * min(positive) and is_skewed)
