"""The sections on the held-out performance of a model of two classes."""

from dataclasses import replace
from typing import TYPE_CHECKING

from bedside.commands.fit.report import ranking
from bedside.commands.fit.result import FitStudy
from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Figure, Grid, Paragraph, Section
from bedside.report.drawing import GREY, VERMILION
from bedside.report.format import ABSENT, decimal, interval
from bedside.report.performance import figures, grids, subgroups
from bedside.report.performance import sections as shared
from bedside.validation import scheme
from bedside.validation.candidates import EVENT_RATE

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_TITLES = {
    "auc": "AUC",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "log_loss": "Log loss",
    "calibration_in_the_large": "Calibration-in-the-large",
    "slope": "Calibration slope",
    "intercept_with_slope": "Intercept fitted with the slope",
}


def sections(study: FitStudy) -> tuple[list[Section], list[Section]]:
    """Those that come before the account of the model, and the detail that follows it."""
    every = study.binary_models
    models = {name: model for name, model in every.items() if name != EVENT_RATE}
    drawn = dict(list(models.items())[: figures.MOST_DRAWN])
    pictures: list[Block] = [
        figures.calibration(drawn),
        figures.decision(drawn),
        figures.by_outcome(drawn),
    ]
    if study.roc:
        roc = figures.roc({name: replace(drawn[name], ranking=study.roc[name]) for name in drawn})
        if study.validation.folds > 1:
            roc = replace(roc, caption=roc.caption.replace("curve.", "curve, averaged over folds."))
        pictures.insert(0, roc)
    measures = shared.measures(every, study.comparisons)
    sites = subgroups.section("Sites", models, study.sites)
    return [
        Section("Figures", pictures),
        Section(measures.title, [Paragraph(legend(study)), *measures.blocks, *_optimism(study)]),
        Section(sites.title, [*sites.blocks, *_between_sites(study)]),
        subgroups.section("Subgroups", models, study.subgroups),
        ranking.screening_section(study),
    ], [shared.thresholds(models), shared.detail({study.main: models[study.main]})]


def legend(study: FitStudy) -> str:
    """What the models' names stand for."""
    parts = []
    if len(study.descriptions) > 1:
        times = ", ".join(f'"{name}" in {count}' for name, count in study.times_chosen.items())
        parts.append(
            '"chosen" is the candidate that each training set picked for itself, so its figures '
            "allow for the choice, and are the ones to quote. Of "
            f"{sum(study.times_chosen.values())} "
            f"training sets, the pick was {times}."
        )
    for name in study.models:
        if name == EVENT_RATE:
            parts.append(f'"{name}" gives everyone the training rows\' share of the outcome.')
        elif name != study.main and name not in study.descriptions:
            plain = name.removeprefix("plain_")
            parts.append(f'"{name}" is the baseline: {plain} regression on all the features.')
    if study.validation.method == scheme.BOOTSTRAP:
        parts.append(
            "The measures in the table of optimism are corrected for it. The others, and the "
            "curves, come from rows left out of a resample, and are a little pessimistic."
        )
    return " ".join(parts)


def _optimism(study: FitStudy) -> list[Grid]:
    rows = [
        [_TITLES[measure], *map(decimal, vars(correction).values())]
        for measure, correction in study.optimism.items()
    ]
    columns = ["Measure", "Apparent", "On resamples", "On the original", "Optimism", "Corrected"]
    note = (
        "The procedure is repeated on each resample. Optimism is how much better it does there "
        "than on the original rows, and is taken off the apparent value."
    )
    return [Grid(f'Optimism of "{study.main}"', columns, rows, note)] if rows else []


def _between_sites(study: FitStudy) -> list[Grid]:
    rows = [
        [
            _TITLES[measure],
            f"{decimal(spread.lowest, 2)} to {decimal(spread.highest, 2)}"
            if spread.sites
            else ABSENT,
            decimal(spread.between_site_sd, 2),
            interval(spread.new_site, 2),
        ]
        for measure, spread in study.between_sites.items()
    ]
    columns = ["Measure", "Range", "Between-site SD", "A new site (95% prediction interval)"]
    note = (
        "Each site is judged by a model learnt from the others. The SD is that of a random-effects "
        "meta-analysis, on the logit scale for the AUC. With few sites the prediction interval is "
        "very wide, and with two there is none."
    )
    return [Grid(f'How "{study.main}" varies between sites', columns, rows, note)] if rows else []


def permutations(study: FitStudy) -> Section:
    if (test := study.permutation_test) is None:
        return Section("", [])

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        axes.hist(test.shuffled, bins="sturges", color=GREY, label="Shuffled outcomes")
        axes.axvline(test.auc, color=VERMILION, label="Real outcomes")
        axes.set(xlabel="Held-out AUC" if not study.unlabelled else "Ranking of the confirmed")
        axes.set(ylabel="Shuffles", ylim=(0, 1.25 * axes.get_ylim()[1]))
        axes.locator_params("y", integer=True)
        axes.legend(loc="upper left")

    caption = (
        f"Permutation test. The whole procedure was validated on {test.permutations:,} shuffles of "
        f"the outcome, and once more on the real one: {grids.p_phrase(test.p)}. The least that so "
        f"many shuffles can give is {grids.small(Estimate(1 / (test.permutations + 1)))}."
    )
    return Section("Could it be chance?", [Figure("permutations", caption, draw, (4.0, 2.8))])
