"""What the report of `effect` says."""

import math
from collections.abc import Iterator

from bedside.commands.effect.comparability import IMBALANCE, RARELY, Balance
from bedside.commands.effect.study import EffectStudy
from bedside.errors import counted, listing
from bedside.metrics.estimate import Estimate
from bedside.report import naming
from bedside.report.document import Aside
from bedside.report.format import decimal, interval, percent, places, ratio_interval

METHODS = {
    "crude": "Crude",
    "standardised": "Standardised",
    "weighted": "Weighted",
    "doubly_robust": "Doubly robust",
}


def arm(study: EffectStudy, treated: bool) -> str:
    arms = study.treatment
    level = naming.level(arms.column, arms.treated if treated else arms.untreated)
    return f"{naming.column(arms.column)} = {level}"


def outcome(study: EffectStudy) -> str:
    column, event = study.outcome.column, study.outcome.event
    if event is None or (level := naming.level(column, event)).lower() in ("1", "yes", "true"):
        return naming.column(column)
    return f"{naming.column(column)} = {level}"


def row_name(row: Balance) -> str:
    level = "" if row.level is None else f" = {naming.level(row.variable, row.level)}"
    return naming.column(row.variable) + level


def digits(study: EffectStudy) -> int:
    """As many as the main interval's width calls for."""
    width = study.difference.high - study.difference.low
    return places(width, 3, fewest=0) if study.events is None else places(100 * width, 1, fewest=1)


def mean(study: EffectStudy, value: float) -> str:
    return (decimal if study.events is None else percent)(value, digits(study))


def difference(study: EffectStudy, found: Estimate) -> str:
    """That of two risks is in percentage points."""
    scale = 1 if study.events is None else 100
    return interval(found, digits(study), lambda value, own: decimal(scale * value, own))


def lead(study: EffectStudy) -> Iterator[str]:
    main, is_binary = study.methods["doubly_robust"], study.events is not None
    what = f"{'risk' if is_binary else 'mean'} of {listing([outcome(study)])}"
    unit = " percentage points" if is_binary else ""
    ratio = ""
    if study.ratio and not math.isnan(study.ratio.value):
        ratio = f", and the risk ratio {ratio_interval(study.ratio)}"
    yield (
        f"Had all {study.n:,} patients been treated ({arm(study, True)}), the {what} would be "
        f"{mean(study, main.treated.value)}, against {mean(study, main.untreated.value)} had none "
        f"been ({arm(study, False)}). The difference is {difference(study, study.difference)}"
        f"{unit}{ratio}."
    )
    yield _verdict(study)
    if study.adjusted_for:
        yield Aside(
            f"This is adjusted for {naming.quoted(study.adjusted_for, 12)}. The crude difference "
            f"is {difference(study, study.crude)}{unit}."
        )
        yield (
            "It is the treatment's effect only if nothing else bore on both the choice of "
            "treatment and the outcome, which these data cannot show. " + hidden_cause(study)
        ).strip()
    else:
        because = "the graph is right, by which nothing needs adjusting for"
        yield (
            "It is the treatment's effect only if "
            f"{because if study.graph else 'the treatment was given at random'}."
        )


def _verdict(study: EffectStudy) -> str:
    found, needed = study.difference, study.number_needed_to_treat
    if not found.excludes(0):
        text = "The interval includes zero, so it neither shows an effect nor rules one out."
        if needed is None or not found.low < 0 < found.high:
            return text
        return (
            f"{text} As a number needed to treat, it runs from one event fewer for every "
            f"{_patients(-1 / found.low)} patients to one more for every "
            f"{_patients(1 / found.high)}."
        )
    if needed is None:
        way = "rise" if found.value > 0 else "fall"
        return Aside(f"That is a {way} too large to put down to chance.")
    name = "treat" if found.value < 0 else "treat, or to harm if the event is unwanted"
    return Aside(
        f"That is one event {'more' if found.value > 0 else 'fewer'} for every "
        f"{interval(needed, style=_patients)} patients treated: the number needed to {name}."
    )


def _patients(number: float, _: int = 0) -> str:
    return decimal(number, 1 if number < 10 else 0)


def hidden_cause(study: EffectStudy) -> str:
    found = study.e_value
    if found is None or not study.difference.excludes(0):
        return ""
    return (
        "To explain the estimate away, an unmeasured cause would need a risk ratio of "
        f"{'about ' * (study.events is None)}{decimal(found.estimate, 2)} with both (the E-value), "
        f"or of {decimal(found.interval, 2)} to bring no effect within the interval."
    )


def sensitivity(study: EffectStudy) -> str:
    if (found := study.e_value) is None:
        return "There is no risk ratio, and so no E-value."
    if not study.difference.excludes(0):
        return (
            f"An unmeasured cause with a risk ratio of {decimal(found.estimate, 2)} with both "
            "treatment and outcome (the E-value) could explain the estimate away. None is needed "
            "for the interval, which already includes zero. One could as well be hiding an "
            "effect."
        )
    return (
        f"{hidden_cause(study)} That is over and above what was adjusted for. The E-value says "
        "nothing of other biases, such as who entered the study."
    )


def assumptions(study: EffectStudy) -> Iterator[str]:
    if study.adjusted_for:
        yield (
            "No unmeasured confounding. Among patients who are alike in the columns adjusted for, "
            "the treated would have fared as the untreated did, had they gone untreated, and the "
            "reverse."
        )
        yield (
            "Everything adjusted for was known before treatment. Adjusting for what the treatment "
            "changes can hide an effect, or make one."
        )
        yield "Every kind of patient could have had either treatment. See Overlap."
        yield (
            "At least one of two models is right: that of who was treated, or that of the "
            "outcome. If the three adjusted estimates differ much, one is wrong."
        )
    else:
        yield "No confounding. The arms would have fared alike, had both been treated alike."
    yield (
        "The arm was settled when follow-up began. If patients had to survive for a while to count "
        "as treated, the treatment gets the credit for it."
    )
    yield (
        "The treatment is one well-defined act, and one patient's treatment does not change "
        "another's outcome."
    )
    yield (
        "Each outcome is known in full, and being in this table does not depend on both the "
        "treatment and the outcome."
    )
    if study.graph:
        yield (
            "The graph is right, above all in the arcs that it lacks. One that was learnt from "
            "data knows nothing of unmeasured causes."
        )
    if study.imputations:
        yield "Whether a value is missing depends only on what was recorded."


def overlap(study: EffectStudy) -> str:
    found = study.overlap
    beyond = counted(found.out_of_reach, "patient") if found.out_of_reach else "No patient"
    return (
        f"The chance of being treated, or propensity, runs from {percent(found.lowest_propensity)} "
        f"to {percent(found.highest_propensity)}. {beyond} had under 1/{RARELY} of the average "
        f"chance of either arm. Weighting leaves an effective {found.effective_treated:,.0f} of "
        f"{study.n_treated:,} treated and {found.effective_untreated:,.0f} of "
        f"{study.n - study.n_treated:,} untreated, and the largest stabilised weight is "
        f"{decimal(found.largest_weight, 1)}."
    )


def balance(study: EffectStudy) -> str:
    before = max(study.balance, key=lambda row: abs(row.before))
    after = max(study.balance, key=lambda row: abs(row.after))
    return (
        f"The largest standardised difference between the arms is {abs(before.before):.2f} before "
        f"weighting ({row_name(before)}), and {abs(after.after):.2f} after ({row_name(after)}). "
        f"Under {IMBALANCE} is commonly taken as balanced. That says nothing of what was not "
        "measured."
    )


def methods(study: EffectStudy) -> Iterator[str]:
    is_binary = study.events is not None
    yield (
        f"The target is the average effect in all {study.n:,} patients. Each difference is the "
        "treated less the untreated."
    )
    if study.terms:
        yield (
            "The propensity came from a logistic regression on "
            f"{_listed(study.terms)}. The outcome was modelled by "
            f"{'logistic regression' if is_binary else 'least squares'} on the same terms and "
            f"{_listed(study.outcome_terms)}."
        )
        yield (
            "The standardised estimate averages the outcome model's predictions with everyone "
            "treated, and with no one. The weighted estimate weighs each patient by the inverse "
            "of the chance of their own arm, normalised within arms and not trimmed. The doubly "
            "robust estimate (augmented inverse probability weighting) corrects the first by the "
            "weighted residuals."
        )
    models = " of the stacked estimating equations, which allows for fitting both models"
    yield (
        f"The 95% intervals are from the sandwich variance{models * bool(study.terms)}."
        + " That of a ratio is on the log scale." * is_binary
        + (f" It is summed within {study.clusters:,} clusters." if study.clusters else "")
    )
    if study.imputations:
        yield (
            f"{counted(study.incomplete, 'row has', 'rows have')} a gap in a column adjusted for. "
            f"The gaps were filled {study.imputations} times by chained equations, given the "
            "treatment, the outcome and their product. The estimates were pooled by Rubin's "
            "rules, and the propensities and the balance were averaged."
        )
    rough = ", taking a difference of d standard deviations as a risk ratio of exp(0.91 d)"
    yield f"The E-value is that of VanderWeele and Ding (2017){rough * (not is_binary)}."


def _listed(terms: tuple[str, ...], most: int = 40) -> str:
    more = f" and {len(terms) - most:,} more" if len(terms) > most else ""
    return ", ".join(map(naming.term, terms[:most])) + more
