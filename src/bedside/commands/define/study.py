"""From a paper's table to a model."""

from collections.abc import Iterator
from dataclasses import dataclass

from bedside.commands.declaration import flag
from bedside.commands.define.endings import ENDINGS
from bedside.commands.define.options import DefineOptions
from bedside.commands.define.reading import Published, read_published
from bedside.commands.define.worked import WorkedPatient, worked_patient
from bedside.errors import InputError, listing
from bedside.fitted.features import ANY_OTHER
from bedside.fitted.model import Model
from bedside.modelfile import SavedModel
from bedside.outcomes.names import kind_named
from bedside.studies.study import GraveWarning, OutcomeRecord, Study
from bedside.tables import Table, read_table
from bedside.unrecorded import Unrecorded

_EXTREME_RISK = 1e-4


@dataclass(frozen=True, kw_only=True)
class DefinitionStudy(Study):
    outcome: OutcomeRecord
    scale: str
    columns: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    example: WorkedPatient
    saved: Unrecorded[SavedModel]


def study_definition(table: Table, options: DefineOptions) -> DefinitionStudy:
    is_timed = options.horizon is not None or options.baseline_survival is not None
    kind = options.kind or (
        "time-to-event" if is_timed else "ordinal" if options.order else "binary"
    )
    own = ENDINGS[kind]
    for name in (n for each in ENDINGS.values() for n in each.options if n not in own.options):
        if getattr(options, name) is not None:
            raise InputError(f"{flag(name)} has no meaning for this {kind} outcome. Check --kind.")
    has_ratios = kind_named(kind).words.ratio is not None
    paper = read_published(table, options.scale, has_ratios, own.equations(table, options))
    _check_points(paper, options, own.options)
    risks = None if options.risks is None else read_table(options.risks)
    ending = own.end(paper, options, risks)
    about = {"command": "define", "source": paper.name, "places": paper.places, **ending.about}
    model = Model(paper.encoding, ending.formula)
    saved = SavedModel(model, options.outcome or "outcome", ending.labels, about, kind)
    example = worked_patient(saved, options.example)
    return DefinitionStudy(
        inputs=tuple(each.origin for each in (table, risks) if each),
        warnings=(*paper.warnings, *_warnings(paper, example, options)),
        outcome=kind_named(kind).saved_record(saved),
        scale=paper.scale,
        columns=model.columns.names,
        levels=model.columns.levels,
        example=example,
        saved=saved,
    )


def _check_points(paper: Published, options: DefineOptions, read: tuple[str, ...]) -> None:
    given = (options.risks is not None) + (options.per_point is not None)
    if paper.scale != "points":
        if given:
            raise InputError('--risks and --per-point are for a table with a column "points".')
    elif "per_point" not in read:
        raise InputError("Points cannot give the risks of several levels. Give the coefficients.")
    elif given != 1:
        raise InputError(
            "Points need one way to become risks. Give the paper's table to --risks, with the "
            "columns points and risk. Or give --per-point, the coefficient of one point, and for "
            "a binary outcome a row (intercept) with the log-odds at 0 points."
        )


def _warnings(paper: Published, example: WorkedPatient, options: DefineOptions) -> Iterator[str]:
    risk = example.predictions.get("risk", 0.5)
    if example.given and options.risks is None and min(risk, 1 - risk) < _EXTREME_RISK:
        yield GraveWarning(
            "The worked patient's risk is all but 0 or 1. Check the units, the intercept's sign, "
            "and whether the paper centres or scales its terms."
        )
    levels = paper.encoding.columns.levels
    if unnamed := [name for name, own in levels.items() if ANY_OTHER in own]:
        yield (
            f"No reference level is given for {listing(unnamed)}, so any value that the table does "
            f"not list counts as it. To catch misspelt values, add a row {unnamed[0]}=LEVEL with "
            "ref for its number."
        )
    if paper.scale == "ratios":
        yield (
            "The coefficients are the logarithms of the table's ratios. Ratios are often rounded "
            "too far for a risk: 1.02 a year is anything from 2.8 to 5.6 at 70 years."
        )
