"""What a user may ask of a figure or a table. Routes and commands read it without matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from qreuse_core.analysis.options import OptionError

Metric = Literal["regret", "cumulative", "total"]
View = Literal["policy", "visits", "regret"]
ImageFormat = Literal["png", "svg", "pdf"]
TableLayout = Literal["list", "grid"]
TableFormat = Literal["latex", "markdown", "csv"]

LEAST_INCHES = 1.5
MOST_INCHES = 40


class FrameOptions(TypedDict, total=False):
    """A `Frame`, as keyword arguments."""

    width: float | None
    height: float | None
    title: str | None


class PlotOptions(FrameOptions, total=False):
    """A `Plot`, as keyword arguments, less `metric` and `arms`."""

    x: str | None
    y: str | None
    log_x: bool | None
    log_y: bool | None
    level: float


@dataclass(frozen=True, kw_only=True)
class Frame:
    width: float | None = None
    height: float | None = None
    """In inches. By default, what the panels need."""
    title: str | None = None
    """By default, the figure's own. An empty one is left out."""
    most_panels: int | None = None
    """A service's limit, since only one figure can be drawn at a time."""

    def __post_init__(self) -> None:
        for option, inches in ("width", self.width), ("height", self.height):
            if inches is not None and not LEAST_INCHES <= inches <= MOST_INCHES:
                raise OptionError(option, f"give from {LEAST_INCHES} to {MOST_INCHES} inches")

    def check_panels(self, count: int) -> None:
        if self.most_panels and count > self.most_panels:
            raise OptionError(
                "arm",
                f"panels: {count:,}, above the limit `plot_panels` of {self.most_panels}; choose "
                "some arms, plot the metric `total` against a field, or use the Python library",
            )

    def title_or(self, default: str) -> str:
        return default if self.title is None else self.title


@dataclass(frozen=True, kw_only=True)
class Plot(Frame):
    metric: Metric = "regret"
    arms: Sequence[int] | None = None
    x: str | None = None
    y: str | None = None
    log_x: bool | None = None
    """By default, only for a field whose values span orders of magnitude."""
    log_y: bool | None = None
    """The scale of regret. By default, only colours that span orders of magnitude are in logs."""
    level: float = 0.95

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("metric", self.metric, Metric)
        if self.metric != "total" and (self.x, self.y) != (None, None):
            detail = f"{self.metric} is drawn against episodes; for a field, give the metric total"
            raise OptionError("y" if self.x is None else "x", detail)


def check_choice(option: str, given: str, choices: object) -> None:
    if given not in get_args(choices):
        raise OptionError(option, f"give one of {', '.join(get_args(choices))}")
