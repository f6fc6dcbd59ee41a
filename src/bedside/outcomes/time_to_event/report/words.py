"""The sentences on follow-up and on risks at a horizon, and the account of their methods."""

import math
from collections.abc import Iterable, Iterator

from bedside.errors import counted, in_words, listing
from bedside.metrics.estimate import Estimate
from bedside.metrics.survival.performance import FollowUp, HorizonPerformance
from bedside.outcomes.time_to_event.durations import duration, number, shown_in
from bedside.outcomes.time_to_event.report.curves import estimator
from bedside.outcomes.time_to_event.target import FollowUpRecord
from bedside.report import naming
from bedside.report.document import prefaced, qualified
from bedside.report.format import interval, percent
from bedside.report.performance import calibration_words, methods
from bedside.report.performance.grids import share, small
from bedside.studies.cautions import ENOUGH_EVENTS

_AUSTIN = (
    "Austin PC, Harrell FE, van Klaveren D. Graphical calibration curves and the integrated "
    "calibration index (ICI) for survival models. Stat Med 2020;39:2714-42."
)
_BLANCHE = (
    "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing time-dependent areas under "
    "receiver operating characteristic curves for censored event times with competing risks. "
    "Stat Med 2013;32:5381-97."
)
_UNO = (
    "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall "
    "adequacy of risk prediction procedures with censored survival data. Stat Med 2011;30:1105-17."
)
_VICKERS = (
    "Vickers AJ, Cronin AM, Elkin EB, Gonen M. Extensions to decision curve analysis, a novel "
    "method for evaluating diagnostic tests, prediction models and molecular markers. BMC Med "
    "Inform Decis Mak 2008;8:53."
)
_WOLBERS = (
    "Wolbers M, Blanche P, Koller MT, Witteman JCM, Gerds TA. Concordance for prognostic models "
    "with competing risks. Biostatistics 2014;15:526-39."
)


def coding(record: FollowUpRecord) -> str:
    """How the file was read, which a reader must be able to check at a glance."""
    parts = [f"{listing([record.event])} is the event"]
    parts += [f"{listing(record.censored)} censored"] if record.censored else []
    parts += [f"{listing(record.competing)} competing"] if record.competing else []
    time = " to ".join(listing([name]) for name in record.time)
    return (
        f"In column {listing([record.column])}, {', '.join(parts)}; follow-up is "
        f"{'from ' * (len(record.time) > 1)}{time}"
    )


def outcome_sentence(record: FollowUpRecord) -> str:
    def shown(codes: Iterable[str | None]) -> str:
        return listing(naming.level(record.column, code) for code in codes)

    parts = [f"{shown([record.event])} was the event"]
    parts += [f"{shown(record.competing)} a competing event"] if record.competing else []
    parts += [f"{shown(record.censored)} censored"] if record.censored else []
    time = " to ".join(map(naming.column, record.time))
    return (
        f"The outcome was {naming.column(record.column)}, in which {in_words(parts)}. Time was "
        f"taken from {time}, and the horizon of prediction was "
        f"{duration(record.horizon, record.unit)}."
    )


def competing_events(record: FollowUpRecord) -> str:
    return listing(naming.level(record.column, code) for code in record.competing)


def outcome_phrase(found: FollowUp, record: FollowUpRecord) -> str:
    when = duration(found.horizon, record.unit)
    return f", with {counted(found.events, 'event')} by {when}. {coding(record)}"


def participants(found: FollowUp, record: FollowUpRecord) -> str:
    competing = f", {found.competing_events:,} a competing event," if record.competing else ""
    return (
        f"by {duration(found.horizon, record.unit)}, {found.events:,} had the event{competing} and "
        f"{found.censored:,} were censored"
    )


def follow_up(found: FollowUp, record: FollowUpRecord) -> str:
    sentence = (
        f"The observed risk by {duration(found.horizon, record.unit)} is {share(found.observed)}"
    )
    if record.competing:
        sentence += f", and that of a competing event {percent(found.competing_risk.value)}"
    if math.isnan(median := found.median.value):
        return f"{sentence}."
    unit, length = shown_in(record.unit, median)
    shown = f"{median / length:.1f}" if length > 1 else number(float(f"{median:.4g}"))
    unit = unit or f"in the unit of {listing(record.time)}"
    return f"{sentence}. Median follow-up is {shown} {unit}."


def verdict(name: str, model: HorizonPerformance) -> str:
    ranking = f'"{name}" has an AUC of {interval(model.auc)}'
    if math.isnan(model.auc.value):
        ranking = f'"{name}" has no AUC'
    elif model.auc.high < 0.5:
        ranking += ", which is worse than chance"
    elif not model.auc.excludes(0.5):
        ranking += ", which chance could explain"
    return prefaced(f"{ranking}.", calibration_verdict(model))


def calibration_verdict(model: HorizonPerformance) -> str:
    if not model.is_risk:
        return "It is a score, not a probability, so its calibration is not judged."
    ratio, slope = model.observed_over_expected, model.slope
    if faults := calibration_words.faults(ratio, slope, model.mean_risk, model.event_rate):
        return faults
    if model.ici.low > 0:
        ici = small(Estimate(model.ici.value))
        return f"Its risks stray from the observed ones by more than chance explains (ICI {ici})."
    if model.events < ENOUGH_EVENTS:
        opening = f"There are too few events ({model.events}) to tell whether its risks are right."
        return qualified(opening, calibration_words.still_allowed(ratio, slope))
    return calibration_words.without_fault(ratio, slope)


def measure_methods(record: FollowUpRecord, has_risks: bool) -> Iterator[str]:
    competing = bool(record.competing)
    yield (
        f"Observed risks are {estimator(record)} estimates, and the median follow-up is that of "
        "the reverse Kaplan-Meier method. Discrimination was measured by the cumulative/dynamic "
        "AUC with inverse probability of censoring weights (Blanche et al. 2013), "
        + (
            "with competing events among the controls, and by the concordance index for competing "
            "risks, plain and weighted (Wolbers et al. 2014), "
            if competing
            else "and by Harrell's C and Uno's C (Uno et al. 2011), "
        )
        + "both truncated at the horizon. The weights came from the Kaplan-Meier curve of "
        "censoring, which was assumed to be independent of the outcome and of the predictions."
    )
    if has_risks:
        yield (
            "Overall accuracy was measured by the Brier score with the same weights. Calibration "
            "was assessed by the ratio of the observed to the mean predicted risk, and by "
            f"{'Fine-Gray' if competing else 'Cox'} regression on the complementary log-log of the "
            "predicted risk, with follow-up censored at the horizon: linear for the slope, and "
            "with a restricted cubic spline of three knots for the curve, ICI, E50, E90 and Emax "
            "(Austin et al. 2020). Net benefit used the observed risk of those at or above each "
            "threshold (Vickers et al. 2008)."
        )


def interval_methods(bootstrap: int, by_patient: bool, has_risks: bool) -> Iterator[str]:
    clustered = ", summed within patients" if by_patient else ""
    formulas = (
        f"from influence functions{clustered}, on the log scale for ratios and the log-log scale "
        "for observed risks."
    )
    if bootstrap:
        yield (
            f"The 95% intervals of the AUC, C{', Brier score, ratio and slope' * has_risks} are "
            f"percentiles of {bootstrap:,} bootstrap resamples of "
            f"{'whole patients' if by_patient else 'rows'}. The others are {formulas}"
        )
    else:
        yield f"The 95% intervals are {formulas}"
    if has_risks:
        yield (
            "Those of ICI, E50, E90 and Emax invert a test, whose noise was drawn from the "
            "covariance of the fitted curve."
        )


def references(record: FollowUpRecord, has_risks: bool, comparisons: int) -> list[str]:
    found = [_BLANCHE, _WOLBERS if record.competing else _UNO]
    return found + [_AUSTIN, _VICKERS] * has_risks + [methods.HOLM] * (comparisons > 1)
