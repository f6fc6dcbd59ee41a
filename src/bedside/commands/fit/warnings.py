"""What a reader must know before trusting a fitted model."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from bedside.errors import counted, listing
from bedside.metrics.performance import Performance
from bedside.studies import checks
from bedside.studies.cautions import cautions, few_events
from bedside.studies.risks import left_aside
from bedside.studies.suspects import suspect_features
from bedside.tables import Table
from bedside.validation import scheme
from bedside.validation.sample import Sample
from bedside.validation.sample_size import SampleSize

_MOST_NAMES_READ = 2000


def column_warnings(
    table: Table, sample: Sample, aside: Mapping[str, str], roles: Collection[str]
) -> Iterator[str]:
    features = sample.features
    if leaks := checks.likely_leaks(features, sample.y):
        names = ",".join(leak.columns[0] for leak in leaks[:6])
        yield (
            f"Possible leak: {checks.joined(leaks)} A column that is known only after the moment "
            f"of prediction makes every figure here too good. If so, pass --exclude {names}."
        )
    if times := checks.follow_up_times(
        table, [n for n in table.names[:_MOST_NAMES_READ] if n not in roles]
    ):
        used = any(time.columns[0] in features.names for time in times)
        yield (
            f"{checks.joined(times)} "
            + ("If so, it gives the outcome away: pass it to --exclude. " if used else "")
            + "Censoring is not handled: every outcome is taken as known."
        )
    if aside:
        yield (
            f"Left aside: {left_aside(aside)}. To use a column all the same, name it with "
            "--categorical, --text or --features."
        )
    if sample.groups is None:
        for name in (name for name, reason in aside.items() if reason == "identifier"):
            if (values := table.text(name).drop_nulls()).n_unique() < len(values):
                yield (
                    f"Values repeat in {listing([name])}. If patients have several rows, the "
                    "validation is flattered by testing on patients that it trained on: name "
                    "their column with --patient."
                )
        yield from (concern.message for concern in checks.duplicate_rows(features, sample.y))
    if suspects := suspect_features(features):
        yield (
            f"Some values look like missing ones in disguise: {checks.joined(suspects)} They were "
            f"used as they stand. If they are codes, pass --missing {suspects[0].columns[0]}=CODE."
        )
    yield from (concern.message for concern in checks.constant_columns(features))
    yield from (concern.message for concern in checks.coded_categories(features))
    if pairs := checks.collinear_pairs(features):
        yield (
            f"Collinear columns: {checks.joined(pairs, 4)} The risks can bear this, but their odds "
            "ratios and importance cannot be read one by one."
        )


def size_warning(size: SampleSize, rows: int) -> Iterator[str]:
    if rows < size.needed:
        yield (
            f"The sample is small: by Riley's criteria, a regression with "
            f"{counted(size.parameters, 'parameter')} needs at least {size.needed:,} patients, and "
            f"there are {rows:,}. Expect unstable risks, and validate on new patients before use."
        )


def performance_warnings(name: str, model: Performance, method: str) -> Iterator[str]:
    """As for any evaluation, except that a low AUC here is no sign of a reversed score."""
    shared = cautions({name: model})
    yield from (text for text in shared if "may be reversed" not in text)
    if model.auc.value < 0.5:
        yield (
            f'"{name}" has an AUC below 0.5. A model that has learnt only noise often does, on '
            "held-out rows. It does not mean that reversing the risks would help."
        )
    if math.isnan(model.auc.value) and method == scheme.SITES:
        yield "No site has both outcomes, so there is no AUC."


def class_warnings(labels: tuple[str, ...], y: np.ndarray) -> Iterator[str]:
    yield (
        f"The outcome has {len(labels)} classes: {listing(labels, 20)}. If one of them means "
        "unknown, declare it with --missing."
    )
    if few_events(int(np.bincount(y).min()), y.size):
        yield (
            f"The rarest class has only {counted(int(np.bincount(y).min()), 'row')} to be judged "
            "on, so its estimates are imprecise and their intervals approximate."
        )


LEAVE_ONE_OUT = (
    "Leave-one-out gives no AUC. Each fold has one patient, and risks from different folds are "
    "not on one scale: pooled, they can rank a useless model far below chance. The same bias "
    "lowers the calibration slope. Use the default cross-validation for both."
)
REVIEW_OF_A_HOLDOUT = (
    "review.csv ranks only the held-out rows. Leave out --holdout to have every row ranked."
)
UNLABELLED = (
    "These figures assume that the confirmed positives are a random sample of all the positives. "
    "If the obvious cases were confirmed first, recall is flattered, and the prevalence and the "
    "yield are too low. There is no AUC or calibration, which would need known negatives."
)
ESTIMATED_PREVALENCE = (
    "The prevalence was estimated from the shape of the scores, and can be far off, beyond its "
    "interval. The risks and the expected yield rest on it; the order of the rows hardly does. "
    "If it is known, pass --prevalence."
)
PATIENT_TESTS = (
    "The Hosmer-Lemeshow and Spiegelhalter tests, and the ranges expected under perfect "
    "calibration, treat rows as independent, which a patient's rows are not."
)
