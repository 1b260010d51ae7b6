"""Panels of coloured cells: their named ticks, their written values, and their colour bar."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator, NullFormatter

from qreuse_core.analysis.wording import number, printable
from qreuse_core.figures.canvas import Canvas
from qreuse_core.figures.lettering import NORMAL, SMALL, TICK, inches, wrapped
from qreuse_core.figures.lines import log_ticks

_SIZE = SMALL - 1
_TEXT_HEIGHT = 1.4 * SMALL / 72
_LONGEST_NAME = 24


def name_ticks(axis: Axis, names: Sequence[str], length: float) -> None:
    """Name the places 0, 1, 2…, as many as fit along so many inches."""
    step = math.ceil(len(names) * _TEXT_HEIGHT / length)
    texts = [_shortened(name) for name in names[::step]]
    is_crowded = len(texts) * (max(inches(text, SMALL) for text in texts) + 0.06) > length
    rotation = 90 if is_crowded and axis is axis.axes.xaxis else 0
    axis.set_ticks(range(0, len(names), step), texts, rotation=rotation, parse_math=False)


def number_ticks(axis: Axis, length: float) -> None:
    """Of places that have no names."""
    most = max(1, int(length / 0.27))
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def write_values(axes: Axes, image: AxesImage, width: float, height: float) -> None:
    """In each cell, if they fit in a panel of these inches."""
    values = np.asarray(image.get_array())
    rows, columns = values.shape
    if height / rows < _TEXT_HEIGHT or width / columns < 0.2:
        return
    texts = {place: number(value) for place, value in np.ndenumerate(values) if np.isfinite(value)}
    if inches(max(texts.values(), key=len, default=""), _SIZE) > 0.95 * width / columns:
        return
    is_light = image.to_rgba(values)[..., :3] @ [0.3, 0.59, 0.11] > 0.5
    for (row, column), text in texts.items():
        written = axes.text(column, row, text, size=_SIZE, ha="center", va="center")
        written.set(color="black" if is_light[row, column] else "white", in_layout=False)


def colour_bar(canvas: Canvas, image: AxesImage, label: str) -> None:
    place: dict[str, Any]
    if len(canvas.panels) == 1:
        place = {"cax": canvas.panels[0].inset_axes((1.03, 0, 0.11 / canvas.panel_width, 1))}
    else:
        place = {"ax": canvas.panels, "aspect": 15 * canvas.rows, "pad": 0.02}
    bar = canvas.figure.colorbar(image, format=TICK, label=wrapped(label, 1.3, NORMAL), **place)
    if isinstance(image.norm, LogNorm):
        bar.locator, bar.minorformatter = log_ticks(*image.get_clim(), 5), NullFormatter()


def _shortened(name: str) -> str:
    """Its end is kept, since ends tell names apart."""
    return printable(name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}")
