"""Panels of coloured cells: their named ticks, their written values, and their colour bar."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, SymLogNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from qreuse_core.figures.canvas import Canvas
from qreuse_core.figures.lettering import NORMAL, SMALL, inches, tick, wrapped

_SIZE = SMALL - 1
_TEXT_HEIGHT = 1.4 * SMALL / 72
_LONGEST_NAME = 0.8
"""In inches."""


def name_ticks(axis: Axis, names: Sequence[str], length: float) -> None:
    """Name the places 0, 1, 2…, as many as fit along so many inches."""
    step, upright = math.ceil(len(names) * _TEXT_HEIGHT / length), False
    if axis is axis.axes.xaxis:
        widest = max(inches(name[:40], SMALL) for name in names[::step]) + 0.06
        level_step = math.ceil(len(names) * widest / length)
        # Crowded numbers are thinned out. Names are turned upright instead, so that more are shown.
        upright = level_step > 1 and not all(name.isdecimal() for name in names[::step])
        step = step if upright else _round_up(level_step)
    texts = [wrapped(name, _LONGEST_NAME, SMALL, 1) for name in names[::step]]
    axis.set_ticks(range(0, len(names), step), texts, rotation=90 * upright, parse_math=False)


def write_values(axes: Axes, image: AxesImage, width: float, height: float) -> None:
    """In each cell, if they fit in a panel of these inches."""
    values = np.asarray(image.get_array())
    rows, columns = values.shape
    if height / rows < _TEXT_HEIGHT or width / columns < 0.2:
        return
    known = {place: value for place, value in np.ndenumerate(values) if np.isfinite(value)}
    for digits in 3, 2:
        texts = {place: _short(value, digits) for place, value in known.items()}
        if all(inches(text, _SIZE) < 0.88 * width / columns for text in texts.values()):
            for (row, column), text in texts.items():
                written = axes.text(column, row, text, size=_SIZE, ha="center", va="center")
                written.set(color=_ink_on(image, known[row, column]), in_layout=False)
            return


def _ink_on(image: AxesImage, value: float) -> str:
    red, green, blue, _ = image.to_rgba(np.array([value]))[0]
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def colour_bar(canvas: Canvas, image: AxesImage, label: str) -> None:
    place: dict[str, Any]
    if len(canvas.panels) == 1:
        place = {"cax": canvas.panels[0].inset_axes((1.03, 0, 0.11 / canvas.panel_width, 1))}
    else:
        place = {"ax": canvas.panels, "aspect": 15 * canvas.rows, "pad": 0.02}
    bar = canvas.figure.colorbar(image, **place)
    bar.set_label(wrapped(label, 1.3, NORMAL, 2))
    bar.outline.set_linewidth(0.4)
    largest = 0.0
    if isinstance(image.norm, LogNorm):
        low, high = image.get_clim()
        bar.locator = LogLocator(subs=(1, 3) if high < 300 * low else (1,))
    elif not isinstance(image.norm, SymLogNorm):
        bar.locator, largest = MaxNLocator(5, steps=[1, 2, 5, 10]), max(map(abs, image.get_clim()))
    bar.formatter = FuncFormatter(lambda value, _: tick(value, largest))
    bar.minorformatter = NullFormatter()


def _short(value: float, digits: int) -> str:
    rounded = float(f"{value:.{digits if abs(value) >= 10 else 2}g}")
    return f"{rounded / 1000:g}k" if digits < 3 and 1e3 <= rounded < 1e4 else tick(rounded)


def _round_up(step: int) -> int:
    unit = 10 ** (len(str(step)) - 1)
    return next(int(unit * factor) for factor in (1, 2, 5, 10) if unit * factor >= step)
