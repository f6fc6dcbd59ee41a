"""What a page shows first and folds away, and how it writes numbers and terms."""

import re
from itertools import chain, combinations

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.metrics.estimate import Estimate
from bedside.report.curves import in_figures
from bedside.report.decimals import evened_rows
from bedside.report.document import (
    Aside,
    Document,
    Figure,
    Folded,
    Grave,
    Grid,
    Paragraph,
    Section,
    Setting,
    even_bands,
    prefaced,
    qualified,
)
from bedside.report.drawing import Pictures
from bedside.report.format import p_value, percent, ratio_interval, significant
from bedside.report.glossary import Glossary, terms
from bedside.report.graph.layout import lay_out
from bedside.report.outline import outline
from bedside.report.page import page


def column(*cells):
    return [row[1] for row in evened_rows(Grid("", ["Term", "x"], [["a", c] for c in cells]))]


def unfolded(blocks):
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


def test_a_column_gains_true_digits_and_not_zeros():
    assert column(significant(1.23456), significant(0.040312)) == ["1.2346", "0.0403"]
    ratios = Estimate(1.0412, 1.0261, 1.0563), Estimate(0.8627, 0.5791, 1.2852)
    assert column(*map(ratio_interval, ratios)) == [
        "1.041 (1.026 to 1.056)",
        "0.863 (0.579 to 1.285)",
    ]
    assert column(percent(0.9931, 0), percent(0.9849, 0), "–") == ["99.3%", "98.5%", "–"]


def test_a_tiny_number_neither_vanishes_nor_lengthens_the_others():
    shares = map(percent, (0.00008, 0, 0.225, 1, 0.99999))
    assert column(*shares) == ["<0.1%", "0.0%", "22.5%", "100.0%", ">99.9%"]
    assert column(*map(percent, (0.00002, 0.00008, 0.003))) == ["0.002%", "0.008%", "0.300%"]
    assert column(p_value(1e-9), p_value(0.25)) == ["<0.001", "0.250"]


def test_each_band_of_a_wide_table_repeats_the_names():
    grid = Grid("", [*"xabcde"], [[*"y12345"]], bands=even_bands(5))
    bands = [["".join(row) for row in (each.columns, *each.rows)] for each in grid.in_bands()]
    assert bands == [["xabc", "y123"], ["xde", "y45"]]


def test_what_the_first_screen_cannot_hold_gives_way_to_the_figure():
    def opening(inches, warnings):
        sections = [Section("A", [Figure("a", "", print, (8.2, inches))])]
        found = outline(Document("", "", ["It is so."], sections), warnings)
        return found.figure_is_before_warnings, found.figure_room

    assert opening(3, ["Short."]) == (False, None)
    assert opening(3, ["Long. " * 50] * 6) == (True, None)
    assert 550 < opening(9, [])[1] < 650


def test_the_verdict_has_three_sentences_and_the_lead_loses_none():
    lead = [
        Grave("It leaks."),
        Setting("It was fitted."),
        Aside("Another is worse."),
        "Its AUC is 0.8. St. Mary is right. The data still allow more.",
        "It helps. By a lot.",
        "It is cheap.",
    ]
    found = outline(Document("", "", lead, []), [])
    assert (found.grave, found.setting) == (lead[:1], lead[1:2])
    assert [(each.text, each.qualifier) for each in found.verdict] == [
        ("Its AUC is 0.8. St. Mary is right.", "The data still allow more."),
        ("It helps.", "By a lot."),
    ]
    assert found.findings == ["Another is worse.", "It is cheap."]


def test_a_statement_is_known_by_its_type_and_not_by_its_words():
    lead = [
        "Warning: signs vary.",
        prefaced("Before:", qualified("Good.", "Or not.")),
        "So.",
    ]
    found = outline(Document("", "", lead, []), [])
    assert not found.grave and lead[1] == "Before: Good. Or not."
    assert [each.text for each in found.verdict] == [lead[0], "Before: Good.", "So."]
    assert found.verdict[1].qualifier == "Or not."


def test_what_has_no_room_is_folded_and_nothing_is_lost():
    def blocks(name):
        grids = [Grid(f"{name} {at}", ["a"], [["1"]] * 20) for at in range(5)]
        return [Paragraph(name), Figure(name, name, print), *grids]

    sections = [Section(name, blocks(name)) for name in ("One", "Two", "Methods")]
    found = outline(Document("", "", [], sections, leading=["absent", "Two"]), [])
    assert found.figure.name == "Two"
    assert [each.title for each in found.main] == ["One", "Two"]
    assert all(isinstance(each.blocks[-1], Folded) for each in found.main)
    kept = [b for each in (*found.main, *found.folded) for b in unfolded(each.blocks)]
    assert kept == [b for each in sections for b in each.blocks if b is not found.figure]


def test_a_term_is_linked_once_in_a_section_and_never_in_a_name():
    text = 'The AUC of "AUC <b>" and my_AUC; AUC, --bootstrap, calibration slope.'
    html = page(Document("", "", [text], [Section("A", [Paragraph(text)])]), [], [], {}, Pictures())
    assert re.findall(r'href="#term-([\w-]+)', html) == ["auc", "calibration-slope"] * 2
    assert re.findall(r"<dt>(.*?)</dt>", html) == ["AUC", "Calibration slope"]
    assert "AUC &lt;b&gt;" in html
    assert "".join(piece for piece, _ in Glossary().split(text)) == text
    assert len({term.anchor for term in terms()}) == len(terms())


def test_scores_get_no_table_of_calibration():
    table = pl.DataFrame({"died": [0, 1, 0, 1, 1] * 8, "marker": range(40)})
    html = bedside.evaluate(table, outcome="died", scores="marker").to_html()
    assert "Area under" in html and "Emax" not in html


def test_a_year_has_no_thousands_mark():
    years = [*np.tile(np.arange(1985, 1995), 5), 2020]
    table = pl.DataFrame({"diagnosed": years, "cost": np.linspace(3000, 9000, 51)})
    text = repr(bedside.profile(table))
    assert "from 1985 to 2020" in text and "from 3,000 to 9,000" in text
    assert not re.search(r"\b(1,9|2,0)\d\d", bedside.profile(table).to_html())


def test_the_opening_figure_leaves_no_series_out():
    for count in (1, 6, 7, 19):
        first, *others = in_figures(range(count))
        assert len(first) == min(count, 6) and [*chain(first, *others)] == [*range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_no_two_arcs_of_a_small_network_share_a_stretch(seed):
    pairs = list(combinations(range(11), 2))
    arcs = tuple(pairs[at] for at in np.random.default_rng(seed).permutation(len(pairs))[:28])
    routes = lay_out(((0.9, 0.24),) * 11, arcs).routes.values()
    for one, other in combinations(routes, 2):
        assert np.linalg.norm(one[:, None] - other, axis=2).min() > 0.05
