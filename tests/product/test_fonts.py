"""Labels in scripts that the bundled font lacks."""

from pathlib import Path

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from bedside.report import drawing, fonts
from bedside.report.document import Figure
from tests.manuscript.blank import BLANK

LABEL = "年齢リスク"
FIGURE = Figure("one", "", lambda canvas: canvas.subplot().set_xlabel(LABEL), (1, 1))


@pytest.fixture
def installed(monkeypatch):
    """The computer's fonts, which at first are none."""
    paths = []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    fonts.families_for.cache_clear()
    yield paths
    fonts.families_for.cache_clear()


def font_of_triangles(path, characters):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    builder.setupGlyphOrder(names := [".notdef", "triangle"])
    builder.setupCharacterMap({ord(each): "triangle" for each in characters})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular", "psName": path.stem})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.parametrize("extension", ["png", "pdf"])
def test_installed_fonts_fill_in(installed, tmp_path, extension):
    boxes = drawing.render(FIGURE, extension, undrawn := set())
    assert undrawn == set(LABEL)
    fonts.families_for.cache_clear()
    (tmp_path / "broken.ttf").write_text("no font")
    installed += [
        str(tmp_path / "broken.ttf"),
        font_of_triangles(tmp_path / f"Kanji{extension}.ttf", LABEL[:2]),
        font_of_triangles(tmp_path / f"Kana{extension}.ttf", LABEL[2:]),
    ]
    assert drawing.render(FIGURE, extension, undrawn := set()) != boxes
    assert not undrawn


def test_svg_leaves_them_to_the_reader(installed):
    assert LABEL in drawing.render(FIGURE, "svg", undrawn := set()).decode()
    assert not undrawn


def test_without_a_font_there_is_one_warning(installed, run, monkeypatch):
    monkeypatch.setattr(drawing, "_drawn", lambda *_: (BLANK, frozenset(LABEL)))
    Path("risks.csv").write_text(f"{LABEL},died\n0.1,0\n0.6,0\n0.4,1\n0.9,1\n", "utf-8")
    done = run("evaluate", "risks.csv", "--out", "out", "--figures", "pdf", "--quiet")
    assert done.status == 0
    assert done.err.startswith("Warning: No font") and done.err.count("\n") == 1
