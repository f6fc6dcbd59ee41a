"""Whether the odds are proportional: the test, and its section of the report."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bedside.errors import listing
from bedside.metrics.estimate import Estimate, holm, normal_interval
from bedside.metrics.grouped_calibration import ChiSquared
from bedside.report import naming
from bedside.report.document import WIDE, Block, Figure, Folded, Grid, Paragraph, Section
from bedside.report.drawing import BLUE, GUIDE, VERMILION, label
from bedside.report.format import decimal, p_value
from bedside.report.performance.grids import p_phrase
from bedside.validation.sample import Sample

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_MOST_FEATURES = 200
_MOST_PANELS, _PANELS_ACROSS = 12, 4
_ROWS_SHOWN_OPEN = 15
BRANT = (
    "Brant R. Assessing proportionality in the proportional odds model for ordinal logistic "
    "regression. Biometrics 1990;46:1171-8."
)


@dataclass(frozen=True)
class FeatureTest:
    feature: str
    statistic: float
    df: int
    p: float
    p_holm: float
    coefficients: dict[str, dict[str, Estimate]]
    """By term and then by cut: the log odds ratio in that cut's own logistic regression."""


@dataclass(frozen=True)
class BrantTest:
    """Brant's test. `features` begin with the one that departs most clearly."""

    overall: ChiSquared
    features: tuple[FeatureTest, ...]

    @property
    def at_fault(self) -> list[str]:
        return [test.feature for test in self.features if test.p_holm < 0.05]


def proportionality(sample: Sample, labels: Sequence[str]) -> BrantTest | None:
    """None where the cuts cannot support regressions of their own."""
    from bedside.learners.ordinal.assumption import cut_regressions
    from bedside.learners.training import TrainingRows
    from bedside.preparation.encode import learn_encoding

    features, target = sample.features, sample.target
    if features.texts or len(features.names) > _MOST_FEATURES:
        return None
    encoding = learn_encoding(features, reference=True, weights=target.weights)
    rows = TrainingRows.of(encoding.matrix(features), target.y, sample.groups, target.weights)
    if (found := cut_regressions(rows)) is None or not (overall := found.test()).df:
        return None
    names, errors = encoding.term_names(), found.errors

    def by_cut(term: int) -> dict[str, Estimate]:
        own = zip(found.cuts, found.values[:, term], errors[:, term], strict=True)
        return {labels[cut]: normal_interval(value, error) for cut, value, error in own}

    owned = {name: encoding.owners == at for at, name in enumerate(encoding.columns.all_names)}
    tests = {name: test for name, terms in owned.items() if (test := found.test(terms)).df}
    adjusted = holm(np.array([test.p for test in tests.values()]))
    each = [
        FeatureTest(
            name,
            **vars(test),
            p_holm=float(p),
            coefficients={
                names[term]: by_cut(term) for term in np.flatnonzero(owned[name]).tolist()
            },
        )
        for (name, test), p in zip(tests.items(), adjusted, strict=True)
    ]
    return BrantTest(overall, tuple(sorted(each, key=lambda test: test.p)))


def verdict(found: BrantTest | None) -> str:
    if found is None:
        return (
            "The assumption of proportional odds could not be tested: that needs two cuts with "
            "more rows on each side than there are terms, and no free text."
        )
    test = f"Brant's test, {p_phrase(found.overall.p)}"
    if found.overall.p >= 0.05 and not found.at_fault:
        return f"There is no clear departure from proportional odds ({test})."
    where = f" The effect of {listing(found.at_fault)} differs between cuts." * bool(found.at_fault)
    return (
        f"The odds may not be proportional ({test}).{where} If a cut is poorly calibrated, "
        "compare with --kind multiclass."
    )


def section(found: BrantTest | None, outcome: str) -> Section:
    text = (
        "The models take each feature to have the same odds ratio at every cut; one above 1 "
        "favours the higher levels. To check this, a plain logistic regression on all the features "
        f"was fitted at each cut. {verdict(found)}"
    )
    if found is None:
        return Section("Proportional odds", [Paragraph(verdict(found))])
    overall = found.overall
    rows = [
        ["All features", decimal(overall.statistic, 1), str(overall.df), p_value(overall.p), ""]
    ]
    rows += [
        [
            naming.column(test.feature),
            decimal(test.statistic, 1),
            str(test.df),
            *map(p_value, (test.p, test.p_holm)),
        ]
        for test in found.features
    ]
    note = (
        "A large sample finds departures too small to matter, and a small one misses large ones. "
        "Calibration at each cut shows whether the risks suffer."
    )
    grid: Block = Grid("Brant's test", ["Feature", "χ²", "df", "p", "p (Holm)"], rows, note)
    if len(rows) > _ROWS_SHOWN_OPEN:
        grid = Folded("The test of every feature", [grid])
    return Section("Proportional odds", [Paragraph(text), _figure(found, outcome), grid])


def _terms(found: BrantTest) -> Iterator[tuple[str, dict[str, Estimate], bool]]:
    for test in found.features:
        for term, cuts in test.coefficients.items():
            if sum(not math.isnan(each.value) for each in cuts.values()) > 1:
                yield term, cuts, test.p_holm < 0.05


def _figure(found: BrantTest, outcome: str) -> Figure:
    terms = list(_terms(found))
    shown, across = terms[:_MOST_PANELS], min(len(terms), _PANELS_ACROSS)
    down = -(-len(shown) // across)

    def draw(canvas: "Canvas") -> None:
        panels = canvas.wrapped(len(shown), across)
        for axes, (term, cuts, at_fault) in zip(panels, shown, strict=True):
            colour = VERMILION if at_fault else BLUE
            value, low, high = np.array([(e.value, e.low, e.high) for e in cuts.values()]).T
            precision = (high - low) ** -2.0
            axes.axhline(np.nansum(value * precision) / np.nansum(precision), **GUIDE)
            axes.vlines(range(len(cuts)), low, high, color=colour, linewidth=1)
            axes.plot(
                range(len(cuts)), value, "s" if at_fault else "o", color=colour, markersize=3.5
            )
            names = [f"≥ {label(naming.level(outcome, cut), 12)}" for cut in cuts]
            is_crowded = sum(map(len, names)) > 18
            axes.set_xticks(range(len(cuts)), names, rotation=90 if is_crowded else 0)
            axes.set(xlim=(-0.5, len(cuts) - 0.5), title=naming.in_figure(term, 24))
        canvas.supylabel("Log odds ratio")

    which = f" These are the first {len(shown)} of {len(terms)} terms." * (len(terms) > len(shown))
    caption = (
        "Each term's coefficient at each cut, with its 95% interval, starting with the feature "
        "that departs most. Under proportional odds they all lie near the level line. Squares "
        f"mark a feature whose departure is clear after Holm's adjustment.{which}"
    )
    return Figure("proportional_odds", caption, draw, (WIDE[0], 0.3 + 2.0 * down))
