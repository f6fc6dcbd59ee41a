"""Charts put marks where their axes say, keep their text on the page, and agree in every format."""

import io
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.ticker import MaxNLocator
from PIL import Image

from bedside.report import drawing
from bedside.report.chart import ticks
from bedside.report.chart.axis import AxisScale
from bedside.report.chart.canvas import Canvas
from bedside.report.chart.colours import shades
from bedside.report.chart.lettering import ems
from bedside.report.chart.shapes import Outline, TextLine
from bedside.report.document import Figure


def laid_out(draw, size=(4, 3)):
    draw(canvas := Canvas(size))
    shapes = canvas.shapes()
    return [[each for each in shapes if isinstance(each, kind)] for kind in (Outline, TextLine)]


def everything(canvas, values=(1, 4, 2, 30)):
    left, right = canvas.subplots(1, 2)
    places = np.arange(len(values))
    left.plot(places, values, "o--", label="A <line> & more")
    left.fill_between(places, np.zeros(len(values)), values, alpha=0.3, color=drawing.GREEN)
    left.stairs(values, np.arange(len(values) + 1), color=drawing.VERMILION)
    left.axhline(2, **drawing.GUIDE)
    left.set(xlim=(0.5, 2.5), xlabel="Across", ylabel="Up", title="Left")
    left.legend()
    right.cells(shades("blues", [[0, 0.5, 0.5], [1, 1, math.nan]]), gap=1)
    right.barh(places, values, label="Bars")
    right.set_xticks([0, 1], ["A long name", "Two\nlines"], rotation=45, ha="right")
    canvas.legend(loc="upper center", ncols=2)


@pytest.mark.parametrize("scale", [None, "log"])
def test_a_point_lies_level_with_the_label_of_its_value(scale):
    def draw(canvas):
        axes = canvas.subplot()
        axes.plot([0.2, 0.6], [20, 100], "o")
        axes.set(xlim=(0, 1), ylim=(120, 10), yscale=scale)
        drawing.as_percent(axes.xaxis)

    outlines, words = laid_out(draw)
    (points,) = (each.copies for each in outlines if each.copies is not None)
    labels = {each.text: each for each in words}
    assert points[:, 0] == pytest.approx([labels["20%"].x, labels["60%"].x])
    assert points[:, 1] - 3 == pytest.approx([labels["20"].y, labels["100"].y], abs=0.5)
    assert labels["20"].y > labels["100"].y


def test_round_numbers_are_matplotlibs():
    rng = np.random.default_rng(0)
    for _ in range(300):
        low, high = np.sort(rng.normal(size=2)) * 10.0 ** rng.integers(-5, 8)
        most = int(rng.integers(2, 10))
        theirs = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
        found = ticks.round_numbers(low, high, most, False)
        assert found == pytest.approx(theirs[(low <= theirs) & (theirs <= high)])
        read = [text.replace("−", "-").replace(",", "") for text in ticks.number_labels(found)]
        assert [float(text) for text in read] == pytest.approx(found)


@pytest.mark.parametrize(
    ("first", "last", "labels", "footnote"),
    [
        ("1965-06-01", "1972-02-01", "1966 1968 1970 1972", ""),
        ("2023-09-10", "2024-05-01", "Nov 2024 Mar May", ""),
        ("2024-02-20", "2024-03-16", "22 Mar 08 15", "Mar 2024"),
        ("2024-02-28T17:00", "2024-02-29T13:00", "18:00 29 Feb 06:00 12:00", "29 Feb 2024"),
    ],
)
def test_dates_are_round_and_tell_their_year(first, last, labels, footnote):
    _, found, note = ticks.round_dates(*ticks.as_numbers(np.array([first, last], "M8[s]")), 5)
    assert (" ".join(found), note) == (labels, footnote)


def test_a_gap_parts_a_line_and_its_band():
    def draw(canvas):
        axes, values = canvas.subplot(), np.array([1, 2, math.nan, 3, 4, 5])
        axes.plot(range(6), values, color=drawing.GREEN)
        axes.fill_between(range(6), values - 1, values + 1, color=drawing.GREEN)

    band, line = (each for each in laid_out(draw)[0] if drawing.GREEN in (each.fill, each.stroke))
    assert [[len(piece) for piece in each.pieces()] for each in (line, band)] == [[2, 3], [4, 6]]


def test_a_value_between_two_gaps_is_a_dot():
    def draw(canvas):
        values = [1, math.nan, 2, 3, math.nan, 5]
        canvas.subplot().plot(range(6), values, color=drawing.GREEN)

    line, dots = (each for each in laid_out(draw)[0] if each.stroke == drawing.GREEN)
    assert dots.copies == pytest.approx(line.points[[0, 5]])


@pytest.mark.parametrize("scale", [None, "log"])
def test_an_interval_without_an_end_runs_off_the_frame(scale):
    def draw(canvas):
        axes = canvas.subplot()
        axes.hlines([0, 1], [1, 2], [3, math.inf], color=drawing.GREEN)
        axes.set(xscale=scale)

    (lines,) = (each for each in laid_out(draw)[0] if each.stroke == drawing.GREEN)
    closed, endless = lines.pieces()
    assert closed[0, 0] < endless[0, 0] < closed[1, 0] < lines.clip.right < endless[1, 0]


@pytest.mark.parametrize("is_log", [False, True])
@pytest.mark.parametrize("noise", [0, 2e-16, 1e-11])
def test_a_constant_with_rounding_errors_is_drawn_as_a_constant(is_log, noise):
    (scale := AxisScale(is_log)).include(np.array([1.0, 1 + noise]))
    assert scale.shares([1, 1 + noise]) == pytest.approx([0.5, 0.5], abs=0.02)
    labels = scale.marks(5)[1]
    assert len(set(labels)) == len(labels) > 1


def test_text_stays_on_the_page():
    for words in laid_out(everything)[1]:
        length, angle = words.size * ems(words.text, False), math.radians(words.degrees)
        for along in -words.anchor * length, (1 - words.anchor) * length:
            assert 0 < words.x + along * math.cos(angle) < 4 * 72
            assert 0 < words.y + along * math.sin(angle) < 3 * 72


def test_the_manuscripts_picture_is_the_printers():
    def coarse(settings):
        png = drawing.render_as(Figure("", "", everything, (4, 3)), {"png": settings})["png"]
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(10), float)

    quick, printed = coarse(drawing.IN_WORD), coarse({"dpi": 200})
    assert np.abs(quick - printed).mean() < 2 < 20 < printed.std()
    assert np.abs(quick - printed).max() < 60


@pytest.mark.parametrize(
    "values", [[], [0], [5, 5], [math.nan] * 3, [1, math.inf, -math.inf], [1e-300, 0], [1, 1e300]]
)
def test_any_numbers_can_be_drawn(values):
    figure = Figure("", "", lambda canvas: everything(canvas, values), (2, 1.5))
    files = drawing.render_as(figure, {"svg": {}, "png": drawing.IN_WORD})
    assert b"nan" not in files["svg"] and b"inf" not in files["svg"]
    assert "A <line> & more" in "".join(ElementTree.fromstring(files["svg"]).itertext())
