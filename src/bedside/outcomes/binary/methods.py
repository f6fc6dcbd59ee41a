"""How held-out risks of classes were measured, as sentences for Methods."""

from collections.abc import Iterator

from bedside.outcomes.findings import ValidatedStudy
from bedside.report.performance import methods
from bedside.validation import scheme
from bedside.validation.held_out_measures import PATIENT_REPLICATES


def measures(study: ValidatedStudy, *own: str) -> Iterator[str]:
    yield from _auc(study)
    if study.validation.repeats > 1:
        yield "Other measures and their intervals were computed within each repeat, and averaged."
    yield from own
    if study.weighting:
        yield methods.WEIGHTED_MEASURES
        yield methods.weighted_intervals(study.patients is not None)
    else:
        yield methods.MEASURES
    if study.patients is not None:
        yield (
            f"The intervals of these measures came from {PATIENT_REPLICATES:,} bootstrap resamples "
            "of patients."
        )
    if study.between_sites:
        yield methods.RANDOM_EFFECTS
    if study.reading_saved:
        yield (
            "Screening was judged by the work saved over sampling at 95% recall (Cohen "
            "et al. 2006)."
        )


def _auc(study: ValidatedStudy) -> Iterator[str]:
    method = study.validation.method
    if method == scheme.LEAVE_ONE_OUT:
        yield "No AUC was computed, since risks from different folds are not on one scale."
        return
    if method in (scheme.HOLDOUT, scheme.TEST_FILE):
        how = "DeLong's method (DeLong et al. 1988)"
        how = f"a weighted form of {how}" if study.weighting else how
        how = how if study.patients is None else "resampling patients"
        yield f"The area under the ROC curve (AUC) had its interval from {how}."
    elif method == scheme.BOOTSTRAP:
        yield (
            "The area under the ROC curve (AUC), Brier score, log loss, slope and "
            "calibration-in-the-large were corrected for optimism. Their intervals have the "
            "margins of the out-of-bag estimates, which the other measures use."
        )
    else:
        unit = "site" if method == scheme.SITES else "fold"
        wider = ", or from the spread between sites if that was wider" if unit == "site" else ""
        yield (
            f"The area under the ROC curve (AUC) was computed within each {unit} and averaged. Its "
            "95% interval, on the logit scale, came from the variance of the placement values "
            "(DeLong et al. 1988) plus their jackknife variance between refits, which allows for "
            f"shared training rows{wider}."
        )
    yield "Models were compared on the same rows, with Holm's adjustment (Holm 1979)."
