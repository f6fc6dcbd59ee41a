"""The sentences of a learning curve's report."""

import math
from collections.abc import Iterator

from bedside.commands.curve import result
from bedside.commands.curve.result import CurveStudy, ModelCurve
from bedside.errors import counted, in_words
from bedside.metrics.estimate import Estimate
from bedside.outcomes.names import kind_named
from bedside.report import weighting
from bedside.report.format import decimal, interval, places
from bedside.validation import scheme
from bedside.version import __version__

_MODELS_IN_THE_LEAD = 3
_EXTREME_SLOPE = 0.9

NADEAU_BENGIO = (
    "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-81."
)


def subtitle(study: CurveStudy) -> str:
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    outcome = study.outcome
    told = f'. The outcome is "{outcome.column}".'
    if outcome.labels:
        told = f' and {len(outcome.labels)} classes in column "{outcome.column}".'
    if study.events is not None:
        events = counted(study.events, "confirmed positive" if study.unlabelled else "event")
        when = kind_named(outcome.kind).horizon_phrase(outcome)
        share = f" ({weighting.share(study.events, study.n, study.weighting)})"
        told = (
            f", {events}{when or share}. "
            f'The event is "{outcome.event}" in column "{outcome.column}".'
        )
    return (
        f"{study.inputs[0].name}: {counted(study.n, 'row')}{patients}{told} "
        f"{weighting.phrase(study.weighting)}Each size was fitted "
        f"{study.repeats:,} times, and tested on about {counted(study.test_rows, 'other row')}."
    )


def lead(study: CurveStudy) -> Iterator[str]:
    if study.sizes[-1] < 0.6 * study.n:
        yield (
            f"This curve ends at {study.sizes[-1]:,} of the file's {study.n:,} rows, so it says "
            "whether more than that would help, not whether the file is large enough."
        )
    asked = [name for name, model in study.models.items() if not model.baseline]
    if len(asked) > _MODELS_IN_THE_LEAD:
        best = f"end with the highest {study.scales.score}"
        yield f"Of {len(asked)} models, these {_MODELS_IN_THE_LEAD} {best}."
        asked.sort(key=lambda name: -study.models[name].points[-1].score.value)
    for name in asked[:_MODELS_IN_THE_LEAD]:
        yield " ".join(_answer(study, name, study.models[name]))
    for name, model in study.models.items():
        if model.baseline and (end := model.points[-1]).runs:
            score = f"{study.scales.a_score} of {interval(end.score)}"
            yield f'The plain baseline, "{name}", ends at {score}.'


def loss_digits(study: CurveStudy) -> int:
    """Enough to show a worthwhile gain, however rare the outcome."""
    return places(result.WORTHWHILE_LOSS * study.null_loss, 2, fewest=0)


def signed(estimate: Estimate, digits: int = 3) -> str:
    return interval(estimate, digits, lambda x, d: "+" * (round(x, d) > 0) + decimal(x, d))


def _answer(study: CurveStudy, name: str, model: ModelCurve) -> Iterator[str]:
    end, scales = model.points[-1], study.scales
    reached = (
        f"With {end.training_rows:,} training rows its {scales.score} is {interval(end.score)}."
    )
    if model.compared_rows is None or math.isnan(model.score_gain.high):
        yield f'"{name}" could be measured too seldom to tell whether its curve has flattened.'
        return
    if model.verdict == result.UNCLEAR and end.score.low <= scales.chance:
        yield (
            f'With only {end.runs} fits at its last size, the intervals of "{name}" are too wide '
            "to judge its curve: pass more --repeats."
        )
        yield reached
        return
    seems = "to have flattened" if model.leans_flat else "to be still rising"
    yield {
        result.RISING: f'More patients would help "{name}": its curve has not flattened.',
        result.FLAT: f'More patients would add little to "{name}": its curve has flattened.',
        result.UNCLEAR: f'The curve of "{name}" seems {seems}, but that is not certain.',
        result.NO_SIGNAL: f'"{name}" is not clearly better than chance, so its curve cannot tell '
        "whether more patients would help or the columns hold no signal.",
    }[model.verdict]
    yield reached
    if model.verdict == result.NO_SIGNAL:
        return
    changes = [f"the {scales.score} by {signed(model.score_gain)}"]
    if not study.unlabelled:
        fall = model.loss_gain
        change = Estimate(-fall.value, -fall.high, -fall.low)
        changes.append(f"the {scales.loss} by {signed(change, loss_digits(study))}")
    step = f"Doubling the rows from {model.compared_rows:,} changed"
    if abs(2 * model.compared_rows - end.training_rows) > 1:
        step = f"From {model.compared_rows:,} rows on, the change for each doubling was, in"
        changes = [change.replace(" by ", " ") for change in changes]
    yield f"{step} {in_words(changes)}."
    if model.verdict == result.UNCLEAR:
        yield (
            "That is little, but the intervals do not rule out a worthwhile gain."
            if model.leans_flat
            else "That would be worthwhile, but could be chance."
        )
    if model.enough_rows is not None and model.enough_rows < end.training_rows:
        yield f"About {model.enough_rows:,} rows already do nearly as well."
    if end.slope.upper < _EXTREME_SLOPE and math.isfinite(end.slope.median):
        yield (
            f"Its {study.prediction}s are still too extreme (calibration slope "
            f"{decimal(end.slope.median, 2)}), which more patients or a stronger penalty would "
            "ease."
        )


def rule(study: CurveStudy) -> str:
    scales = study.scales
    loss = decimal(result.WORTHWHILE_LOSS * study.null_loss, loss_digits(study))
    second = f", or {loss} in {scales.loss} ({result.WORTHWHILE_LOSS:.0%} of the {scales.null}'s)"
    return (
        f"For a doubling of the rows, a worthwhile gain is {result.WORTHWHILE_SCORE} in "
        f"{scales.score}{'' if study.unlabelled else second}. "
        "A curve is rising if a gain is that large and its interval lies "
        "above 0, flat if every interval lies below that, and otherwise unclear; it has no signal "
        f"if the interval of its last {scales.score} reaches {scales.chance:g}. The next doubling "
        "usually gains less than the last."
    )


def methods(study: CurveStudy) -> Iterator[str]:
    models = "; ".join(f'{model.description} ("{name}")' for name, model in study.models.items())
    yield f"We drew learning curves from {study.n:,} observations for: {models}."
    if study.rows_left_out:
        yield f"We had excluded {study.rows_left_out:,} with a missing outcome."
    tested = {
        scheme.CROSS_VALIDATION: "one fold of a repeated stratified cross-validation",
        scheme.HOLDOUT: "a stratified random sample",
        scheme.SITES: "one site, taken in turn",
        scheme.TEST_FILE: "a separate data set",
    }[study.validation]
    yield (
        f"In each of {study.repeats:,} repeats, the test set was {tested} (on average "
        f"{study.test_rows:,} observations), and the training sets were nested stratified samples "
        f"of {in_words(f'{size:,}' for size in study.sizes)} other observations."
    )
    if study.patients is not None:
        yield "No patient was in both a training set and its test set."
    yield "All imputation, selection, tuning and calibration were repeated on each training set."
    if study.weighting:
        yield weighting.method(study.weighting)
    source = (
        "for the AUC, from DeLong's placement values; DeLong et al. 1988"
        if study.scales.score_key == "auc"
        else "from each one's influence function"
    )
    yield (
        "Means over the repeats have 95% t intervals, whose variance adds that between the repeats "
        f"to that from sampling the test patients ({source})."
    )
    if study.validation != scheme.TEST_FILE:
        yield (
            "For points of the curve, the corrected resampled variance of Nadeau and Bengio (2003) "
            "was used where it was larger."
        )
    yield "Gains between sizes were paired on the test set."
    if any(not math.isnan(point.hosmer_lemeshow_passed.value) for point in study.points):
        yield (
            "A repeat passed the Hosmer-Lemeshow test if p exceeded 0.05, with groups by decile "
            "and as many degrees of freedom as groups."
        )
    yield f"The analysis used bedside {__version__}."
