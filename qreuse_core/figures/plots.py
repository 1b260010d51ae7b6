"""An experiment's figure: regret against episodes, or total regret against a field."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qreuse_core.analysis.inference import estimate
from qreuse_core.analysis.layout import PanelPlace, Panels, lay_out
from qreuse_core.analysis.naming import Names
from qreuse_core.analysis.records import MOST_BINS
from qreuse_core.analysis.study import Study
from qreuse_core.analysis.summary import curves_of
from qreuse_core.figures import sweeps
from qreuse_core.figures.canvas import Canvas
from qreuse_core.figures.lines import Line, Panel, draw_panels, scale
from qreuse_core.figures.options import FrameOptions, PlotOptions, settled
from qreuse_core.mdps.model import Floats

_AXIS_LABELS: dict[object, str] = {
    "regret": "Regret per episode",
    "cumulative": "Cumulative regret",
}
# Finer noise than this would hide a line's dashes, and the lines behind it.
_POINTS_AN_INCH = 40


def draw(
    study: Study, options: PlotOptions, ax: Axes | None = None, most_panels: int | None = None
) -> Figure:
    plot = settled(**options)
    if plot["metric"] == "total":
        return sweeps.draw(study, plot, ax, most_panels)
    layout = _layout(study)
    by_panel = layout.panels_of(study.chosen(plot["arms"]))
    canvas = Canvas(plot, ax, len(by_panel), most_panels)
    points = min(MOST_BINS, round(_POINTS_AN_INCH * canvas.width / canvas.columns))
    panels = [
        Panel(
            layout.titles[number],
            [_line(study, plot, place, arm, points) for place, arm in arms.items()],
            sorted({change for arm in arms.values() for change in _task_changes(study, arm)}),
            study.facts[min(arms.values())].problem,
        )
        for number, arms in by_panel.items()
    ]
    with canvas.drawing(study.name):
        draw_panels(canvas, panels, log_y=bool(plot["log_y"]))
        for axes, panel in zip(canvas.panels, panels, strict=True):
            episodes = [episode for line in panel.lines for episode in line.x]
            scale(axes.xaxis, episodes, round(1.5 + canvas.panel_width), log=bool(plot["log_x"]))
            axes.margins(x=0.01)
            if episodes and not plot["log_x"]:
                axes.set_xlim(-0.01 * max(episodes), 1.01 * max(episodes))
        canvas.label("Episode", _AXIS_LABELS[plot["metric"]], sweeps.band_note(plot))
    return canvas.figure


def draw_returns(
    title: str, returns: Mapping[str, Floats], frame: FrameOptions, ax: Axes | None
) -> Figure:
    """Each line's returns are [seeds, K]."""
    canvas, lines = Canvas(frame, ax), []
    for series, (name, each) in enumerate(returns.items()):
        bins = np.array_split(each, min(each.shape[1], 100), axis=1)
        band = estimate(np.transpose([part.mean(axis=1) for part in bins]), 0.95).plain()
        ends = np.cumsum([part.shape[1] for part in bins]).tolist()
        lines.append(Line(name, series, ends, band["mean"], band["ci_low"], band["ci_high"]))
    with canvas.drawing(title):
        draw_panels(canvas, [Panel("", lines)], log_y=False)
        canvas.panels[0].autoscale(axis="y")
        canvas.label("Episode", "Return while learning", "(mean, 95% interval)")
    return canvas.figure


def first_arms(study: Study, panels: int) -> list[int]:
    """Those in the first panels."""
    by_panel = _layout(study).panels_of(study.chosen(None))
    return [arm for arms in list(by_panel.values())[:panels] for arm in arms.values()]


def _layout(study: Study) -> Panels:
    return lay_out(study.arms, study.facts, Names(study.arms))


def _line(study: Study, plot: PlotOptions, place: PanelPlace, arm: int, points: int) -> Line:
    runs = study.runs(arm)
    # With as many points in each task, no point averages over a change of task.
    points = max(points // runs.facts.tasks, 4) * runs.facts.tasks
    curve = curves_of(runs, plot["level"], points, geometric=bool(plot["log_x"]))
    band = curve.cumulative if plot["metric"] == "cumulative" else curve.regret
    if band is None:
        return Line(place.name, place.series, [], [], None, None)
    return Line(place.name, place.series, curve.episodes, band.mean, band.ci_low, band.ci_high)


def _task_changes(study: Study, arm: int) -> range:
    length = study.episodes[arm] // study.facts[arm].tasks
    return range(length, study.episodes[arm], length)
