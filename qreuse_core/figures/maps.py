"""An MDP's states, on their grid or in a row, coloured by a figure and marked with a policy."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from qreuse_core.analysis.wording import counted
from qreuse_core.figures import cells
from qreuse_core.figures.arm_tables import ArmMap
from qreuse_core.figures.canvas import PAGE_WIDTH, Canvas, Entries
from qreuse_core.figures.options import FrameOptions
from qreuse_core.mdps.gridworld import tile_array
from qreuse_core.mdps.model import Flags, Floats, Outline
from qreuse_core.mdps.solver import SolvedMdp

_WALL, _UNVISITED, _INK = "#4d4d4d", "#d9d9d9", "#111111"
_LANDMARKS = {b"S": "start", b"G": "goal", b"X": "trap"}
_LEAST_MARKED_CELL = 0.075
"""In inches. A smaller cell has no room for an arrow or a letter."""
_MOST_MARKED_CELLS = 10_000
_UNITS = {"policy": "Share of runs", "visits": "Visits per run", "regret": "Regret per run"}
_NEVER_VISITED: tuple[str, Artist] = "never visited", Patch(fc=_UNVISITED)


class _Picture(NamedTuple):
    outline: Outline
    by_action: Floats
    """[S, A], for the colours where states are no places."""
    by_state: Floats | None
    """For the colours on a grid."""
    unit: str
    colours: str
    marks: Floats | None = None
    """[S, A]: the weight of each action's arrow or dot, from 0 to 1."""
    marks_mean: str = ""
    unvisited: Flags | None = None
    is_log: bool = False


def draw_arm_map(arm_map: ArmMap, frame: FrameOptions, ax: Axes | None = None) -> Figure:
    values, is_policy = arm_map.values, arm_map.view == "policy"
    positive = values[values > 0]
    picture = _Picture(
        arm_map.outline,
        values,
        None if is_policy else values.sum(axis=1),
        _UNITS[arm_map.view],
        "Oranges" if arm_map.view == "regret" else "Blues",
        marks=values if is_policy and arm_map.outline.tiles else None,
        marks_mean="greedy action",
        unvisited=~arm_map.visited,
        is_log=arm_map.view == "visits"
        and positive.size > 0
        and positive.max() > 50 * positive.min(),
    )
    when = "at each state's busiest step" if is_policy else "over all steps"
    when = when if arm_map.step is None else f"at step {arm_map.step}"
    what = "greedy actions" if is_policy else arm_map.view
    last = " of the last task" * arm_map.is_of_last_task
    title = f"{arm_map.name}: {what} {when}{last}, {counted(arm_map.runs, 'run')}"
    return _draw(picture, title, frame, ax)


def draw_solution(
    solved: SolvedMdp, step: int, frame: FrameOptions, ax: Axes | None = None
) -> Figure:
    outline = solved.mdp.outline
    available = solved.mdp.available
    optimal = (solved.gaps.reshape(outline.shape)[step] == 0) & available
    picture = _Picture(
        outline,
        np.where(available, outline.sign * solved.q[step], np.nan),
        outline.sign * solved.v[step],
        "V*" if outline.tiles else "Q* (V* at the dots)",
        "Greens",
        marks=optimal.astype(np.float64),
        marks_mean="optimal action",
    )
    when = f" at step {step}" * (not outline.continuing)
    return _draw(picture, f"Optimal values and actions{when}", frame, ax)


def draw_policy(outline: Outline, weights: Floats, frame: FrameOptions) -> Figure:
    """Of a table's greedy probabilities at the first step, [S, A]."""
    marks = weights if outline.tiles else None
    picture = _Picture(outline, weights, None, "Probability", "Blues", marks, "greedy action")
    return _draw(picture, "What the table does, as it is read", frame, None)


def _draw(picture: _Picture, title: str, frame: FrameOptions, ax: Axes | None) -> Figure:
    outline = picture.outline
    across = outline.grid_width or outline.states
    canvas = Canvas(frame, ax, width=min(PAGE_WIDTH, max(3.25, 1.2 + 0.35 * across)))
    with canvas.drawing(title):
        canvas.legend((_on_grid if outline.tiles else _by_action)(canvas, picture))
    return canvas.figure


def _by_action(canvas: Canvas, picture: _Picture) -> Entries:
    [axes], outline = canvas.panels, picture.outline
    width, height = canvas.panel_width - 0.7, min(4, max(1.1, 0.25 * outline.actions))
    values = picture.by_action.T.copy()
    entries: list[tuple[str, Artist]] = []
    if picture.unvisited is not None and picture.unvisited.any():
        values[:, picture.unvisited] = np.nan
        entries.append(_NEVER_VISITED)
    image = _colour(canvas, picture, values, _UNVISITED)
    axes.set_aspect("auto")
    for axis, name, length in (axes.xaxis, "state", width), (axes.yaxis, "action", height):
        if names := outline.names(name):  # type: ignore[arg-type]
            cells.name_ticks(axis, names, length)
        else:
            cells.number_ticks(axis, length)
        axis.set_label_text(name.capitalize())
    if picture.marks is None:
        cells.write_values(axes, image, width, height)
    elif picture.marks.size <= _MOST_MARKED_CELLS:
        size = min(4, 50 * width / outline.states, 50 * height / outline.actions)
        axes.plot(*picture.marks.nonzero(), "o", c=_INK, ms=max(1, size), mew=0)
        entries.append((picture.marks_mean, Line2D([], [], marker="o", c=_INK, ms=3, ls="")))
    canvas.panel_height = height
    return entries


def _on_grid(canvas: Canvas, picture: _Picture) -> Entries:
    [axes], tiles = canvas.panels, tile_array(picture.outline.tiles)
    rows, columns = tiles.shape
    side = min((canvas.panel_width - 0.5) / columns, 5 / rows, 0.7)
    has_room = side >= _LEAST_MARKED_CELL and tiles.size <= _MOST_MARKED_CELLS
    walls, entries = tiles == b"#", list[tuple[str, Artist]]()
    ground = np.where(walls, 2.0, np.nan)
    # Where reaching a goal or a hole ends the episode, no action is taken there.
    ends = np.isin(tiles, [b"G", b"X"]) & picture.outline.absorbing
    if picture.unvisited is not None:
        unvisited = _laid(picture.unvisited, tiles.shape)
        ends &= unvisited
        ground[unvisited & ~walls & ~ends] = 1
        entries += [_NEVER_VISITED] * bool((ground == 1).any())

    if picture.by_state is not None:
        values = np.where(np.isnan(ground) & ~ends, _laid(picture.by_state, tiles.shape), np.nan)
        image = _colour(canvas, picture, values, "white")
        if picture.marks is None:
            cells.write_values(axes, image, side * columns, side * rows)
    elif not has_room:
        # It is too fine for arrows.
        best = _laid(picture.by_action.argmax(axis=1), tiles.shape).astype(np.float64)
        _colour(canvas, picture._replace(unit="Greedy action", colours="viridis"), best, "white")
    axes.imshow(ground, cmap=ListedColormap([_UNVISITED, _WALL]), vmin=1, vmax=2)
    entries += [("wall", Patch(fc=_WALL))] * bool(walls.any())

    if has_room or np.isin(tiles, list(_LANDMARKS)).sum() <= 100:
        vacant = ends | (tiles == b"X") & (picture.marks is not None)
        entries += _landmarks(axes, tiles, vacant, side)
    if has_room:
        axes.hlines(np.arange(rows) - 0.5, -0.5, columns - 0.5, colors="0.7", lw=0.3)
        axes.vlines(np.arange(columns) - 0.5, -0.5, rows - 0.5, colors="0.7", lw=0.3)
        if picture.marks is not None:
            # A trap is never left, so no action matters in it.
            _arrows(axes, picture, picture.marks, ~walls & ~ends & (tiles != b"X"))
            entries.append((picture.marks_mean, Line2D([], [], **_glyph("→"), ms=7)))
    cells.number_ticks(axes.xaxis, side * columns)
    cells.number_ticks(axes.yaxis, side * rows)
    axes.tick_params(length=0)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    canvas.panel_height = max(0.7, side * rows)
    return entries


def _colour(canvas: Canvas, picture: _Picture, values: Floats, blank: str) -> AxesImage:
    # Only the lighter part of the colours, on which black marks can be read.
    shades = colormaps[picture.colours](np.linspace(0, 0.75, 256))
    colours = ListedColormap(shades).with_extremes(bad=blank)
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.any() else (0, 1)
    norm = Normalize(min(low, 0) if picture.unvisited is not None else low, high)
    if picture.is_log and high > 0:
        norm = LogNorm(known[known > 0].min(), high, clip=True)
    image = canvas.panels[0].imshow(values, cmap=colours, norm=norm)
    # With more cells than pixels, the nearest cell would hide the others.
    image.set_interpolation("nearest" if max(values.shape) <= 600 else "auto")
    cells.colour_bar(canvas, image, picture.unit)
    return image


def _landmarks(
    axes: Axes, tiles: np.ndarray, vacant: Flags, side: float
) -> list[tuple[str, Artist]]:
    """A letter in each such cell: in the corner, unless the middle holds no value or arrow."""
    entries: list[tuple[str, Artist]] = []
    for letter, name in _LANDMARKS.items():
        style, here = _glyph(letter.decode()), tiles == letter
        for places, shift, size in (here & vacant, 0, 30 * side), (here & ~vacant, 0.33, 14 * side):
            rows, columns = places.nonzero()
            axes.plot(columns - shift, rows - shift, ms=max(3, size), **style)
        entries += [(name, Line2D([], [], ms=5, **style))] * bool(here.any())
    return entries


def _glyph(letter: str) -> dict[str, Any]:
    """The style of a marker in the shape of this letter."""
    drawn = TextPath((0, 0), letter, prop=FontProperties(family="DejaVu Sans", weight="bold"))
    centred = Path(
        np.subtract(drawn.vertices, drawn.get_extents().get_points().mean(0)), drawn.codes
    )
    return {"marker": centred, "color": _INK, "markeredgewidth": 0, "linestyle": ""}


def _arrows(axes: Axes, picture: _Picture, marks: Floats, shown: Flags) -> None:
    """One for each action that ties. It is as dark as its weight."""
    states, actions = (marks[: shown.size] * shown.reshape(-1, 1)).nonzero()
    down, right = np.array(picture.outline.directions)[actions].T
    rows, columns = np.divmod(states, shown.shape[1])
    colours = np.zeros((len(states), 4))
    colours[:, 3] = 0.1 + 0.9 * marks[states, actions]
    shape: Any = {"width": 0.045, "headwidth": 4, "headlength": 4, "headaxislength": 3.6}
    scaling: Any = {"angles": "xy", "scale_units": "xy", "scale": 1 / 0.42, "units": "x"}
    if states.size:
        axes.quiver(columns, rows, right, down, color=colours, **shape, **scaling)


def _laid(by_state: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """On the grid, which has no place for an added absorbing state."""
    return by_state[: np.prod(shape)].reshape(shape)
