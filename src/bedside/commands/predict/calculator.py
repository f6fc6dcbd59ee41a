"""Risks patient by patient, for the web app's calculator and its /api/predict."""

import re
from collections.abc import Mapping, Sequence

from bedside.commands.predict.function import as_source
from bedside.commands.predict.model import RiskModel
from bedside.commands.predict.patients import PatientRisk, check_plain, study_patients
from bedside.commands.predict.study import check
from bedside.errors import InputError
from bedside.modelfile import SavedModel
from bedside.outcomes.findings import PatientCurve
from bedside.outcomes.names import kind_named
from bedside.studies.doubts import Checked
from bedside.studies.missing_codes import with_remembered_codes
from bedside.tables import read_table

# A form or a JSON row has no options of the reader to set.
_ADVICE_ON_OPTIONS = re.compile(r" (?:Correct \w+, or pass|Pass) --.*", re.DOTALL)


def patient_risks(
    model: RiskModel, records: Sequence[Mapping[str, object]], *, explain: bool = False
) -> list[PatientRisk]:
    """The risks are those of `predict`. `explain` adds intervals and reasons."""
    saved = model._saved
    return study_patients(saved, _checked(saved, records), explain)


def patient_curve(model: RiskModel, record: Mapping[str, object]) -> PatientCurve | None:
    saved = model._saved
    return kind_named(saved.kind).patient_curve(saved, _checked(saved, [record]).features)


def at_horizon(model: RiskModel, horizon: str | float | None) -> RiskModel:
    if not (typed := "" if horizon is None else str(horizon).strip()):
        return model
    try:
        return RiskModel(kind_named(model._saved.kind).at_horizon(model._saved, typed))
    except InputError as error:
        message = str(error).removeprefix("--horizon: ").replace("--horizon", "The horizon", 1)
        raise InputError(message[0].upper() + message[1:]) from None


def _checked(saved: SavedModel, records: Sequence[Mapping[str, object]]) -> Checked:
    reading = with_remembered_codes(saved, {})
    try:
        plain = None if reading else check_plain(saved, records)
        return plain or check(saved, read_table(as_source(records), **reading))
    except InputError as error:
        message = str(error).replace("data frame", "The input", 1)
        raise InputError(_ADVICE_ON_OPTIONS.sub("", message)) from None
