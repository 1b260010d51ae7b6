"""Curves and sweep figures, read back from what matplotlib was told to draw."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from qreuse_core.figures.canvas import image
from tests.core.helpers import CHAIN, SLIPPERY_CHAIN, UCB_H, reusing, run

# Markup, mathematics that would not parse, what a legend hides, and the end of an XML comment.
AWKWARD = ["<script>alert(1)</script>", r"$\frac$", "_hidden", "--> & ]]>"]
BONUSES = [0.001, 0.01, 0.1]


def labelled(*labels, **fields):
    return run(CHAIN, *(UCB_H | {"label": label} for label in labels), **fields)


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def looks(figure):
    return [(line.get_color(), line.get_linestyle()) for ax in figure.axes for line in ax.lines]


@pytest.fixture(scope="module")
def swept():
    sweep = [{"mdp.states": [3, 4]}, {"algorithms.0.c": BONUSES}]
    return run(SLIPPERY_CHAIN, UCB_H, {"kind": "psrl"}, sweep=sweep, seeds=3)


@pytest.mark.parametrize(
    ("image_format", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_awkward_labels_render_in_every_format(image_format, signature):
    drawn = image(labelled(*AWKWARD).plot(title=" ".join(AWKWARD)), image_format)
    assert drawn.startswith(signature)
    assert b"<script" not in drawn


def test_awkward_labels_stay_text():
    results = labelled(*AWKWARD, "$x^2$", "bell\a")
    # By default the letters become outlines, which cannot be read back.
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        drawn = ElementTree.fromstring(image(results.plot(title="$a_b$ <b>"), "svg"))
    texts = {element.text.strip() for element in drawn.iter("{http://www.w3.org/2000/svg}text")}
    assert {*AWKWARD, "$x^2$", "bell", "$a_b$ <b>"} <= texts


def test_a_column_wide_figure_has_truetype_no_offsets_and_its_legend_outside():
    figure = labelled("one", "other", episodes=200_000, seeds=1).plot(
        metric="cumulative", width=3.25
    )
    pdf, [axes] = image(figure, "pdf"), figure.axes
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    figure.draw_without_rendering()
    assert figure.get_figwidth() == 3.25
    assert [axis.get_offset_text().get_text() for axis in (axes.xaxis, axes.yaxis)] == ["", ""]
    assert not figure.legends[0].get_window_extent().overlaps(axes.get_window_extent())


def test_long_labels_stay_whole_and_within_the_figure():
    labels = ["a warm start from last year's table, with a margin " * 2, "WIDE MAXIMUM " * 7]
    figure = labelled(*(label[:90] for label in labels)).plot(width=3.25)
    figure.draw_without_rendering()
    assert [text.split() for text in legend_of(figure)] == [each[:90].split() for each in labels]
    assert figure.bbox.count_contains(figure.legends[0].get_window_extent().corners()) == 4


def test_options_may_be_numpys_but_not_misspelt(swept):
    assert len(looks(swept.plot(arms=np.array([0, 2]), width=np.float32(4)))) == 2
    assert [arm.index for arm in swept.curves(arm=np.int64(3)).arms] == [3]
    with pytest.raises(TypeError, match="logx"):
        swept.plot(logx=True)


def test_no_arm_is_dropped_and_a_panel_repeats_no_colour():
    figure = run(sweep={"algorithms.0.c": list(range(60))}, seeds=1, episodes=3).plot()
    assert len(looks(figure)) == 60
    for axes in figure.axes:
        assert len({line.get_color() for line in axes.lines}) == len(axes.lines)


def test_an_arm_keeps_its_look_whichever_are_hidden():
    results = labelled(*"abcde")
    every, some = results.plot(), results.plot(arms=[1, 4])
    assert looks(some) == [looks(every)[1], looks(every)[4]]
    assert legend_of(some) == ["b", "e"]


@pytest.mark.parametrize("metric", ["regret", "cumulative"])
def test_the_line_is_the_mean_and_the_band_its_interval(metric):
    results = labelled("arm", seeds=5)
    [axes], [curve] = results.plot(metric=metric).axes, results.curves().arms
    band = getattr(curve, metric)
    assert_array_equal(axes.lines[0].get_data(), [curve.episodes, band.mean])
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert_array_equal(np.unique(heights), np.unique([band.ci_low, band.ci_high]))
    assert "95%" in axes.get_ylabel()


def test_one_run_has_no_band_and_one_point_has_a_marker():
    [axes] = labelled("arm", seeds=1, episodes=1).plot().axes
    assert not axes.collections
    assert axes.lines[0].get_marker() == "o"


def test_a_sequence_marks_where_its_tasks_change():
    [axes] = run({"kind": "sequence", "tasks": [CHAIN] * 3}, episodes=30).plot().axes
    [marks] = [each for each in axes.collections if each.get_gid() == "task changes"]
    assert [segment[0][0] for segment in marks.get_segments()] == [10, 20]


def test_total_regret_against_a_field_has_a_panel_for_each_other_value(swept):
    totals = np.reshape([arm.total_regret.mean for arm in swept.summary().arms], (2, 3, 2))
    figure = swept.plot(x="algorithms.0.c")
    for axes, expected in zip(figure.axes, totals, strict=True):
        assert axes.get_xscale() == "log"
        assert [list(line.get_xdata()) for line in axes.lines] == [BONUSES] * 2
        # PSRL has no `c`, so its line is level.
        assert_allclose([line.get_ydata() for line in axes.lines], expected.T)


def test_two_fields_make_a_heat_map(swept):
    totals = np.reshape([arm.total_regret.mean for arm in swept.summary().arms], (2, 3, 2))
    figure = swept.plot(metric="total", x="algorithms.0.c", y="mdp.states")
    for algorithm, axes in enumerate(figure.axes[:2]):
        assert_allclose(axes.images[0].get_array(), totals[..., algorithm])


def test_a_heat_maps_colours_are_on_the_scale_that_was_asked_for(swept):
    for log_y, middle in (False, np.mean), (True, lambda ends: np.sqrt(np.prod(ends))):
        figure = swept.plot(metric="total", x="algorithms.0.c", y="mdp.states", log_y=log_y)
        norm = figure.axes[0].images[0].norm
        assert norm(middle([norm.vmin, norm.vmax])) == pytest.approx(0.5)


def test_panels_share_their_range_only_if_they_cover_the_same_mdps(swept):
    def ranges(x):
        return {axes.get_ylim() for axes in swept.plot(metric="total", x=x).axes}

    assert (len(ranges("mdp.states")), len(ranges("algorithms.0.c"))) == (1, 2)


def test_a_tuned_field_shows_its_candidates():
    results = run(CHAIN, UCB_H | {"tune": {"c": BONUSES}}, tuning_seeds=2)
    [arm] = results.summary().arms
    [axes] = results.plot(metric="total", x=results.summary().axes[0].path).axes
    assert_allclose(axes.lines[0].get_ydata(), [c.total_regret.mean for c in arm.tuning.candidates])
    assert "tuning seeds" in axes.get_xlabel()


def test_drawing_on_the_users_axes():
    axes = Figure().add_subplot()
    assert labelled("a", "b").plot(axes, log_y=True) is axes
    assert len(axes.lines) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "total"}, "algorithms.0.c"),
        ({"metric": "total", "x": "algorithms.0.p"}, "algorithms.0.c"),
        ({"metric": "regret", "x": "mdp.states"}, "give the metric total"),
        ({"metric": "total", "x": "mdp.states", "y": "mdp.states"}, "another field"),
        ({"width": 0.1}, "width.*1.5"),
        ({"height": 1.5, "width": 2}, "height.*need over"),
        ({"metric": "mean"}, "metric.*cumulative"),
        ({"arms": [12]}, "0 to 11"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_what_can(swept, options, cause):
    with pytest.raises(ValueError, match=cause):
        swept.plot(**options)


def test_a_panel_in_which_the_field_has_one_value_is_drawn_only_if_no_other_is_left():
    results = run(CHAIN, UCB_H, sweep=[{"mdp.states": [3, 9, 3], "mdp.actions": [2, 2, 4]}])
    [axes] = results.plot(x="mdp.states").axes
    assert list(axes.lines[0].get_xdata()) == [3, 9]
    [alone] = results.plot(x="mdp.states", arms=[2]).axes
    assert alone.get_xlim() == axes.get_xlim()


def test_the_panels_of_a_choice_share_their_scale():
    sweep = [{"mdp.states": [3, 5]}, {"algorithms.*.c": [0.001, 0.01, 0.1, 1]}]
    results = run(CHAIN, UCB_H, reusing(), reusing(cap=True), sweep=sweep)
    panels = [
        axes for axes in results.plot(metric="total", x="mdp.states").axes if axes.get_visible()
    ]
    assert len(panels) > 1
    assert len({axes.get_ylim() for axes in panels}) == 1
