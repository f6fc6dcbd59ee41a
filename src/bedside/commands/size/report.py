"""The report of a calculation of sample size."""

from textwrap import fill
from typing import TYPE_CHECKING

import polars as pl

from bedside.commands.size.study import SizeStudy
from bedside.errors import counted
from bedside.report import drawing
from bedside.report.document import (
    WIDE,
    Bullets,
    Document,
    Figure,
    Grid,
    Paragraph,
    Section,
    even_bands,
)
from bedside.version import __version__

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_ASSUMPTIONS = {
    "prevalence": "Share with the event",
    "rate": "Events for each unit of follow-up",
    "follow_up": "Mean follow-up",
    "horizon": "Horizon",
    "lost": "Share censored before the horizon",
    "auc": "AUC",
    "cox_snell_r2": "Cox-Snell R²",
    "largest_r2": "Largest possible Cox-Snell R²",
    "nagelkerke_r2": "Nagelkerke's R²",
    "r2": "R²",
    "mean": "Mean",
    "sd": "Standard deviation",
}
_DEVELOPING = (
    "Riley RD, Snell KIE, Ensor J, et al. Minimum sample size for developing a multivariable "
    "prediction model: part"
)
_VALIDATING = "Minimum sample size for external validation of a clinical prediction model with a"
_REFERENCES = {
    "2019a": f"{_DEVELOPING} I, continuous outcomes. Stat Med 2019;38:1262-75.",
    "2019b": f"{_DEVELOPING} II, binary and time-to-event outcomes. Stat Med 2019;38:1276-96.",
    "Riley et al. 2021": f"Riley RD, Debray TPA, Collins GS, et al. {_VALIDATING} binary outcome. "
    "Stat Med 2021;40:4230-51.",
    "Archer et al. 2021": f"Archer L, Snell KIE, Ensor J, et al. {_VALIDATING} continuous outcome. "
    "Stat Med 2021;40:133-46.",
    "Riley et al. 2022": "Riley RD, Collins GS, Ensor J, et al. Minimum sample size calculations "
    "for external validation of a clinical prediction model with a time-to-event outcome. Stat "
    "Med 2022;41:1280-95.",
}


def document(study: SizeStudy) -> Document:
    sample = counted(study.needed, "patient")
    if study.events is not None:
        sample += f", of whom about {study.events:,} would have the event"
        if study.parameters:
            sample += f" ({study.events / study.parameters:.1f} for each parameter)"
    aim = max(study.criteria.values(), key=lambda criterion: criterion.needed).aim
    aim = aim if aim.startswith("R²") else aim[0].lower() + aim[1:]
    terms = f", with {counted(study.parameters, 'candidate parameter')}" if study.parameters else ""
    titles = [_ASSUMPTIONS[key] for key in study.assumptions]
    values = [f"{value:.4g}" for value in study.assumptions.values()]
    assumed = Grid("What was expected", titles, [values], "", 0, even_bands(len(titles)))
    methods = (
        f"{study.method} To {study.purpose} the model{terms and terms + ','} takes at least "
        f"{sample}. The calculation used bedside {__version__}."
    )
    rows = [[each.aim, f"{each.needed:,}"] for each in study.criteria.values()]
    criteria = Grid("Patients for each criterion", ["Criterion", "Patients"], rows)
    cited = [text for key, text in _REFERENCES.items() if key in study.method]
    return Document(
        title=f"Sample size to {study.purpose} a model",
        subtitle=f"A {study.kind} outcome{terms}.",
        lead=[
            f"You need at least {sample}.",
            f"The criterion that asks most is {aim}.",
            *study.remarks,
        ],
        headline=criteria,
        sections=[
            Section("Criteria", [_figure(study), criteria]),
            Section("Assumptions", [assumed]),
            Section("Methods", [Paragraph(methods), Bullets(cited, numbered=True)]),
        ],
    )


def _figure(study: SizeStudy) -> Figure:
    criteria = sorted(study.criteria.values(), key=lambda each: -each.needed)

    def draw(canvas: "Canvas") -> None:
        axes, letters = canvas.subplot(), 26 if canvas.is_for_phone else 48
        for row, each in enumerate(criteria):
            colour = drawing.BLUE if each.needed == study.needed else drawing.PALE_GREY
            axes.barh([row], [each.needed], 0.6, color=colour)
            axes.text(each.needed, row, f"{each.needed:,}", (4, 0), va="center")
        axes.set_yticks(range(len(criteria)), [fill(each.aim, letters) for each in criteria])
        axes.set(xlabel="Patients", xlim=(0, 1.25 * study.needed), ylim=(len(criteria) - 0.5, -0.5))
        axes.tick_params(axis="y", length=0)
        axes.locator_params("x", nbins=3 if canvas.is_for_phone else 6, integer=True)
        drawing.as_amounts(axes.xaxis)

    caption = "The patients that each criterion asks for. The longest bar meets them all."
    rows = len(criteria)
    return Figure("criteria", caption, draw, (WIDE[0], 0.7 + 0.5 * rows), 0.7 + 0.65 * rows)


def tables(study: SizeStudy) -> dict[str, pl.DataFrame]:
    rows = [{"criterion": name, **vars(each)} for name, each in study.criteria.items()]
    return {"criteria": pl.DataFrame(rows)}
