"""What all figures share: their style, their panels and legends, and saving them."""

import io
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from qreuse_core.analysis.layout import look
from qreuse_core.analysis.options import OptionError
from qreuse_core.figures.lettering import LARGE, NORMAL, SMALL, font_families, inches, wrapped
from qreuse_core.figures.options import FrameOptions, ImageFormat

Entries = Sequence[tuple[str, Artist]]
"""Of a legend."""

PAGE_WIDTH = 6.75

# Okabe and Ito's palette, without the yellow, which is faint on white.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"]
_LINES = ["-", (0, (4, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1))]
_DPI = 200
_MOST_PIXELS = 12e6
_LEAST_PANEL_WIDTH, _LEAST_PANEL_HEIGHT = 1.45, 0.7
_LINE_HEIGHT = 1.25 / 72
"""In inches, for each point of a font's size."""
_HANDLE = 4.2 * SMALL / 72
"""The inches that a legend's entry takes beside its text."""

# Users' text must stay text.
_TEXT: Any = {"text.parse_math": False, "text.usetex": False}
_PAPER: Any = {
    "font.size": NORMAL,
    "axes.titlesize": NORMAL,
    "axes.labelsize": NORMAL,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "hatch.linewidth": 0.4,
    # Type 42 is TrueType. Conferences reject the default, Type 3.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "qreuse",
}
# Matplotlib's settings and fonts are shared by all threads.
_DRAWING = threading.RLock()


@contextmanager
def styled(*, own_figure: bool = True) -> Iterator[None]:
    """On a user's axes, their sizes are left as they are."""
    settings = _TEXT | (_PAPER | {"font.family": font_families()} if own_figure else {})
    with _DRAWING, matplotlib.rc_context(settings):
        yield


class PaperFigure(Figure):
    """Keeps its style when it is saved, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        width, height = self.get_size_inches()
        options.setdefault("dpi", min(_DPI, math.sqrt(_MOST_PIXELS / (width * height))))
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return image(self, "png"), {"width": round(100 * self.get_figwidth())}


def image(figure: Figure, image_format: ImageFormat) -> bytes:
    """Without the date, so that the same results give the same file."""
    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[image_format]
    file = io.BytesIO()
    figure.savefig(file, format=image_format, metadata=undated)
    return file.getvalue()


def pen(series: int) -> dict[str, Any]:
    colour, line = look(series)
    return {"color": _COLOURS[colour], "linestyle": _LINES[line], "linewidth": 1.1}


class Canvas:
    """A grid of panels, in a new figure or on the one `ax` that a user gives.

    Legends lie outside the panels, so they cover no data. Whatever is put around the panels is
    added up, so that `finish` can make the figure as high as it needs to be.
    """

    def __init__(
        self,
        frame: FrameOptions,
        panels: int,
        ax: Axes | None = None,
        *,
        width: float = PAGE_WIDTH,
    ) -> None:
        self._frame, self._is_own = frame, ax is None
        if ax is not None and panels > 1:
            raise OptionError("ax", f"these arms make {panels} panels; choose fewer, or give no ax")
        self.width = _width(frame, ax, width)
        self.rows, self.columns = _rows_and_columns(self.width, panels)
        self.panel_width = self.width / self.columns - 0.5 * self._is_own
        self.panel_height = min(3.0, max(0.58 * self.panel_width, 1.0 if self.rows > 1 else 1.4))
        self._margins, self._headings = 0.45, [0.0] * self.rows
        self.panels = [ax] if ax else self._grid(panels)
        self.figure: Any = self.panels[0].figure

    def head(self, panel: int, title: str, entries: Entries = ()) -> None:
        """Put a title above a panel, with a legend of its own if there are entries."""
        axes, size = self.panels[panel], SMALL if self.columns > 2 else NORMAL
        text = wrapped(title, self.panel_width, size)
        height = _height(text, size)
        if entries:
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.1}
            legend, listed = _legend(axes, entries, self.panel_width, **place)
            legend.set_title(text)
            legend.get_title().set_fontsize(size)
            legend.set_alignment("left")
            height += listed
        elif text:
            axes.set_title(text, fontsize=size)
        row = panel // self.columns
        self._headings[row] = max(self._headings[row], height)

    def legend(self, entries: Entries) -> None:
        """One for all the panels."""
        if self._is_own:
            place = {"loc": "outside lower center"}
            self._margins += _legend(self.figure, entries, self.width - 0.15, **place)[1] + 0.1
        else:
            self.head(0, self._frame.get("title") or "", entries)

    def label(self, x: str, y: str) -> None:
        """Name the axes that all the panels share."""
        for axes in self.panels[-self.columns :]:
            axes.set_xlabel(wrapped(x, self.panel_width, NORMAL, 2))
        if self.rows > 1:
            self.figure.supylabel(wrapped(y, 3, NORMAL, 2), fontsize=NORMAL)
        else:
            self.panels[0].set_ylabel(wrapped(y, 1.35 if self.panel_width < 4 else 3, NORMAL, 2))

    def finish(self, title: str, panel_height: float | None = None) -> None:
        """`title` is the default, which a user's axes do without."""
        if not self._is_own:
            if (given := self._frame.get("title")) and not self.panels[0].get_legend():
                self.head(0, given)
            return
        if text := wrapped(
            title if (given := self._frame.get("title")) is None else given,
            self.width - 0.15,
            LARGE,
        ):
            self.figure.suptitle(text, fontsize=LARGE)
        around = self._margins + _height(text, LARGE) + sum(self._headings) + 0.3 * (self.rows - 1)
        least = math.ceil(10 * (around + self.rows * _LEAST_PANEL_HEIGHT)) / 10
        if (self._frame.get("height") or least) < least:
            detail = f"at this width, the panels and their legends need {least:g} inches or more"
            raise OptionError("height", detail)
        natural = panel_height or self.panel_height
        self.figure.set_figheight(self._frame.get("height") or around + self.rows * natural)

    def _grid(self, panels: int) -> list[Axes]:
        figure = PaperFigure(figsize=(self.width, 1), layout="constrained")
        grid = figure.add_gridspec(self.rows, self.columns)
        return [figure.add_subplot(grid[divmod(at, self.columns)]) for at in range(panels)]


def check_panels(count: int, most: int | None) -> None:
    """`most` is a service's limit, since only one figure can be drawn at a time."""
    if most and count > most:
        raise OptionError(
            "arm",
            f"panels: {count:,}, above the limit `plot_panels` of {most}; choose some arms, "
            "plot the metric `total` against a field, or use the Python library",
        )


def column_width(frame: FrameOptions, panels: int, ax: Axes | None) -> float:
    """The inches that a canvas would give each of so many panels."""
    width = _width(frame, ax, PAGE_WIDTH)
    return width / _rows_and_columns(width, panels)[1]


def _width(frame: FrameOptions, ax: Axes | None, default: float) -> float:
    return float(ax.bbox.width / ax.figure.dpi) if ax else frame.get("width") or default


def _rows_and_columns(width: float, panels: int) -> tuple[int, int]:
    widest = max(1, min(int(width // _LEAST_PANEL_WIDTH), max(3, math.ceil(math.sqrt(panels)))))
    # A width that divides the panels evenly usually gives each swept value a row or a column.
    full = (count for count in (widest, widest - 1) if count > 1 and panels % count == 0)
    rows = math.ceil(panels / next(full, widest))
    return rows, math.ceil(panels / rows)


def _legend(owner: Any, entries: Entries, width: float, **place: Any) -> tuple[Legend, float]:
    """In as many columns as fit. Also returns its height."""
    texts = [wrapped(text, width - _HANDLE, SMALL) for text, _ in entries]
    fitting = max(1, width // (max(inches(text, SMALL) for text in texts) + _HANDLE))
    rows = math.ceil(len(texts) / fitting)
    spacing: Mapping[str, float] = {"borderpad": 0.1, "labelspacing": 0.25, "columnspacing": 1.2}
    legend = owner.legend(
        [handle for _, handle in entries],
        # The texts are set afterwards, since a legend would drop one that begins with `_`.
        ["arm"] * len(texts),
        ncols=math.ceil(len(texts) / rows),
        fontsize=SMALL,
        frameon=False,
        handlelength=2.4,
        handletextpad=0.5,
        **spacing,
        **place,
    )
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)
    columns = (texts[at : at + rows] for at in range(0, len(texts), rows))
    return legend, max(sum(_height(text, SMALL) + 0.02 for text in each) for each in columns)


def _height(text: str, size: float) -> float:
    return len(text.splitlines()) * size * _LINE_HEIGHT
