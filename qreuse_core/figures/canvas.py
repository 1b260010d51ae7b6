"""What all figures share: their style, their panels and legends, and saving them."""

import io
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine

from qreuse_core.analysis.options import OptionError
from qreuse_core.figures.lettering import LARGE, NORMAL, SMALL, font_families, inches, wrapped
from qreuse_core.figures.options import FrameOptions, ImageFormat

Entries = Sequence[tuple[str, Artist]]
"""Of a legend."""

PAGE_WIDTH = 6.75

_DPI = 200
_MOST_PIXELS = 12e6
_LEAST_PANEL_WIDTH, _LEAST_PANEL_HEIGHT = 1.45, 0.7
_HANDLE = 4.2 * SMALL / 72
"""The inches that a legend's entry takes beside its text."""

_ALWAYS: Any = {
    # Users' text must stay text.
    "text.parse_math": False,
    "text.usetex": False,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.borderpad": 0.1,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.4,
    "legend.handletextpad": 0.5,
}
_PAPER: Any = {
    "font.size": NORMAL,
    "axes.titlesize": NORMAL,
    "axes.labelsize": NORMAL,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "figure.titlesize": LARGE,
    "figure.labelsize": NORMAL,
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
    settings = _ALWAYS | (_PAPER | {"font.family": font_families()} if own_figure else {})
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


class Canvas:
    """A grid of panels, in a new figure or on the one `ax` that a user gives.

    Legends lie outside the panels, so they cover no data. `most` is a service's limit on panels.
    """

    figure: Figure
    panels: list[Axes]

    def __init__(
        self,
        frame: FrameOptions,
        ax: Axes | None,
        count: int = 1,
        most: int | None = None,
        width: float = PAGE_WIDTH,
    ) -> None:
        if most and count > most:
            raise OptionError(
                "arm",
                f"panels: {count:,}, above the limit `plot_panels` of {most}; choose some arms, "
                "plot the metric `total` against a field, or use the Python library",
            )
        if ax and count > 1:
            raise OptionError("ax", f"these arms make {count} panels; choose fewer, or give no ax")
        self._frame, self._ax, self._count = frame, ax, count
        self.width = ax.bbox.width / ax.figure.dpi if ax else frame.get("width") or width
        self.rows, self.columns = _rows_and_columns(self.width, count)
        self.panel_width = self.width if ax else self.width / self.columns - 0.5
        self.panel_height = min(3.0, max(0.58 * self.panel_width, 1.0 if self.rows > 1 else 1.4))

    @contextmanager
    def drawing(self, default_title: str) -> Iterator[None]:
        """Only one thread can draw at a time, so read the results first."""
        title = self._frame.get("title")
        with styled(own_figure=not self._ax):
            if self._ax:
                self.figure, self.panels = cast(Figure, self._ax.figure), [self._ax]
                yield
                if title:
                    self.head(0, title)
                return
            self.figure = PaperFigure(layout=ConstrainedLayoutEngine(hspace=0))
            grid = self.figure.add_gridspec(self.rows, self.columns)
            self.panels = [self.figure.add_subplot(grid[at]) for at in range(self._count)]
            yield
            if text := wrapped(default_title if title is None else title, self.width - 0.15, LARGE):
                self.figure.suptitle(text)
            self._set_height()

    def head(self, panel: int, title: str, entries: Entries = ()) -> None:
        """Put a title above a panel, and above its own legend if it has one."""
        axes, size = self.panels[panel], SMALL if self.columns > 2 else NORMAL
        text = wrapped(title, self.panel_width, size)
        if entries:
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.1}
            _legend(axes, entries, self.panel_width, alignment="left", **place)
        if legend := axes.get_legend():
            legend.set_title(text, FontProperties(size=size))
        elif text:
            axes.set_title(text, fontsize=size)

    def legend(self, entries: Entries) -> None:
        """One for all the panels."""
        if self._ax:
            self.head(0, "", entries)
        elif entries:
            _legend(self.figure, entries, self.width - 0.15, loc="outside lower center")

    def label(self, x: str, y: str, note: str = "") -> None:
        """Name the axes that all the panels share. The note has a line of its own, under `y`."""
        for axes in self.panels[-self.columns :]:
            axes.set_xlabel(wrapped(x, self.panel_width, NORMAL))
        set_y = self.figure.supylabel if self.rows > 1 else self.panels[0].set_ylabel
        set_y(f"{wrapped(y, self.rows * self.panel_height, NORMAL)}\n{note}".strip())

    def _set_height(self) -> None:
        """A layout with room to spare shows how much the titles, ticks and legends take."""
        ample = 8 + self.rows * (self.panel_height + 6)
        first, aspect = self.panels[0], self.panels[0].get_aspect()
        self.figure.set_size_inches(self.width, ample)
        first.set_aspect("auto")
        cast(ConstrainedLayoutEngine, self.figure.get_layout_engine()).execute(self.figure)
        around = ample * (1 - self.rows * first.get_position().height)
        first.set_aspect(aspect)
        height = self._frame.get("height") or around + self.rows * self.panel_height
        least = around + self.rows * _LEAST_PANEL_HEIGHT
        if self._frame.get("height") and height < least:
            detail = f"at this width, the panels and their legends need over {least:.2f} inches"
            raise OptionError("height", detail)
        self.figure.set_figheight(height)


def _rows_and_columns(width: float, panels: int) -> tuple[int, int]:
    widest = max(1, min(int(width // _LEAST_PANEL_WIDTH), max(3, math.ceil(math.sqrt(panels)))))
    # A width that divides the panels evenly usually gives each swept value a row or a column.
    full = (count for count in (widest, widest - 1) if count > 1 and panels % count == 0)
    rows = math.ceil(panels / next(full, widest))
    return rows, math.ceil(panels / rows)


def _legend(owner: Axes | Figure, entries: Entries, width: float, **place: Any) -> None:
    """In as many columns as fit."""
    texts = [wrapped(text, width - _HANDLE, SMALL) for text, _ in entries]
    widest = max(inches(line, SMALL) for text in texts for line in text.split("\n"))
    rows = math.ceil(len(texts) / max(1, width // (widest + _HANDLE)))
    handles = [handle for _, handle in entries]
    owner.legend(handles, texts, ncols=math.ceil(len(texts) / rows), **place)
