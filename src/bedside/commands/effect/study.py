"""A cohort in; the effect, and the evidence that its arms can be compared, out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.commands.effect import comparability
from bedside.commands.effect.cohort import Arms, ComparedArms, TreatmentCohort
from bedside.commands.effect.comparability import IMBALANCE, RARELY, Balance, Overlap
from bedside.commands.effect.contrasts import (
    EValue,
    TreatmentContrast,
    contrast,
    e_value,
    number_needed,
)
from bedside.commands.effect.estimators import Estimated, estimate
from bedside.commands.effect.graph import CausalGraph
from bedside.commands.effect.options import EffectOptions
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Features
from bedside.learners.imputation import MOST_IMPUTING_TERMS
from bedside.metrics.estimate import Estimate
from bedside.parallel import generator, seeded_map
from bedside.preparation.chained_equations import Completions, impute
from bedside.studies.study import GraveWarning, OutcomeRecord, Study
from bedside.studies.table_one import TableOne, describe
from bedside.tables import Categories
from bedside.tables.roles.columns import column_types
from bedside.unrecorded import Unrecorded

_FEW_EVENTS = 10
_ROWS_PER_TERM = 5
_FEW_CLUSTERS = 30
_MOST_CELLS = 50_000_000


@dataclass(frozen=True, kw_only=True)
class EffectStudy(Study):
    n: int
    n_treated: int
    rows_left_out: int
    treatment: Arms
    outcome: OutcomeRecord
    adjusted_for: tuple[str, ...]
    difference: Estimate
    ratio: Estimate | None
    crude: Estimate
    """The difference without adjustment."""
    methods: dict[str, TreatmentContrast]
    number_needed_to_treat: Estimate | None
    e_value: EValue | None
    overlap: Overlap
    balance: tuple[Balance, ...]
    imputations: int | None
    terms: Unrecorded[tuple[str, ...]]
    outcome_terms: Unrecorded[tuple[str, ...]]
    events: Unrecorded[tuple[int, int] | None]
    """Among the treated, and the untreated."""
    incomplete: Unrecorded[int]
    clusters: Unrecorded[int | None]
    table_one: Unrecorded[TableOne]
    graph: Unrecorded[CausalGraph | None]
    chosen_by_graph: Unrecorded[bool]


def study_effect(cohort: TreatmentCohort, options: EffectOptions) -> EffectStudy:
    treated, y, features, graph = cohort.treated, cohort.y, cohort.features, cohort.graph
    terms = cohort.treatment_model.encoding(features).term_names() if features.names else []
    outcome_terms = cohort.outcome_model.encoding(cohort.with_arm(features, treated)).term_names()
    _refuse_too_many(cohort, len(terms), len(outcome_terms))
    completions = _completions(cohort, options, len(terms))
    count = len(completions)
    shared, jobs = (cohort.compared, completions), options.jobs
    fits = seeded_map(_completed, shared, range(count), seed=0, jobs=jobs, label="Estimating")
    means, balances = [found.means for found, _ in fits], [rows for _, rows in fits]
    propensity = sum((found.propensity / count for found, _ in fits), np.zeros(len(y)))
    methods = {
        # No gap touches the crude figures.
        name: contrast(
            [own[name] for own in means[: 1 if name == "crude" else None]],
            cohort.units,
            cohort.is_binary,
        )
        for name in means[0]
    }
    main, overlap = methods["doubly_robust"], comparability.overlap(propensity, treated)
    width, crude = (own.difference.high - own.difference.low for own in (main, methods["crude"]))
    if width < 1e-6 * crude:
        raise InputError(
            f"The outcome follows exactly from {listing(features.names)} and the treatment. Take "
            "out of --adjust any column that restates it, or that was known only later."
        )
    balance = comparability.balance(features, balances)
    events = (int(y[treated].sum()), int(y[~treated].sum())) if cohort.is_binary else None
    clusters = None if cohort.units is None else np.unique(cohort.units).size
    warnings = [
        *_incomparable(cohort, overlap, balance),
        *_too_little(cohort, len(terms), clusters),
        *cohort.warnings,
    ]
    return EffectStudy(
        inputs=(cohort.table.origin, *([graph.origin] if graph and graph.origin else [])),
        warnings=tuple(warnings),
        n=len(y),
        n_treated=int(treated.sum()),
        rows_left_out=cohort.rows_left_out,
        treatment=cohort.arms,
        outcome=cohort.outcome,
        adjusted_for=features.names,
        difference=main.difference,
        ratio=main.ratio,
        crude=methods["crude"].difference,
        methods=methods,
        number_needed_to_treat=number_needed(main.difference) if cohort.is_binary else None,
        e_value=e_value(main, float(y.std(ddof=1))),
        overlap=overlap,
        balance=balance,
        imputations=count if count > 1 else None,
        terms=tuple(terms),
        outcome_terms=tuple(name for name in outcome_terms if name not in terms),
        events=events,
        incomplete=int(np.isnan(features.values).any(axis=1).sum()),
        clusters=clusters,
        table_one=_table_one(cohort),
        graph=graph,
        chosen_by_graph=cohort.chosen_by_graph,
    )


def _refuse_too_many(cohort: TreatmentCohort, terms: int, outcome_terms: int) -> None:
    smaller = int(min(cohort.treated.sum(), (~cohort.treated).sum()))
    if terms + 1 >= smaller:
        raise InputError(
            f"--adjust makes {counted(terms, 'term')}, and the smaller arm has only "
            f"{counted(smaller, 'row')}. Adjust for fewer columns, or merge rare categories."
        )
    if outcome_terms * len(cohort.y) > _MOST_CELLS:
        raise InputError(
            f"With {len(cohort.y):,} rows the limit is {_MOST_CELLS // len(cohort.y):,} terms, and "
            f"--adjust makes {outcome_terms:,}."
        )


def _completions(cohort: TreatmentCohort, options: EffectOptions, terms: int) -> Completions:
    features, treated, y = cohort.features, cohort.treated, cohort.y
    if not np.isnan(features.values).any():
        return Completions(features, np.empty((1, 0)))
    if terms > MOST_IMPUTING_TERMS:
        raise InputError(
            f"Gaps can be imputed among at most {MOST_IMPUTING_TERMS} terms, and --adjust makes "
            f"{terms:,}. Adjust for fewer columns, or pass --complete-cases."
        )
    given = np.column_stack([treated, y, treated * (y - y.mean())])
    return impute(features, given, options.imputations, generator(options.seed))


def _completed(
    shared: tuple[ComparedArms, Completions], number: int, _: np.random.Generator
) -> tuple[Estimated, Floats]:
    cohort, completions = shared
    found = _estimated(cohort, complete := completions[number])
    return found, comparability.balance_rows(complete, cohort.treated, found.propensity)


def _estimated(cohort: ComparedArms, features: Features) -> Estimated:
    treated = cohort.treated
    terms: Floats = np.empty((len(features), 0))
    if features.names:
        terms = cohort.treatment_model.encoding(features).with_gaps(features)
    encoding = cohort.outcome_model.encoding(cohort.with_arm(features, treated))
    without, given = (encoding.with_gaps(cohort.with_arm(features, arm)) for arm in (False, True))
    if np.isnan(given).any() or np.isnan(without).any():
        raise InputError(
            "--adjust has a term that is undefined for some imputed values. Simplify it, or pass "
            "--complete-cases."
        )
    found = estimate(cohort.y, treated, terms, (without, given), cohort.is_binary)
    if found.propensity[treated].min() > found.propensity[~treated].max() + 1e-9:
        raise InputError(
            f"The arms do not overlap at all: {listing(features.names)} "
            f"{'tells' if len(features.names) == 1 else 'tell'} for certain who was treated, so no "
            "treated patient has an untreated one to be compared with. Take out of --adjust any "
            "column that restates the treatment, such as its dose."
        )
    return found


def _table_one(cohort: TreatmentCohort) -> TableOne:
    table, features, arms = cohort.table, cohort.features, cohort.arms
    types = column_types(table, features.names, features.levels, features.names)
    columns = (
        (name, table.numbers(name) if kind == "number" else table.categories(name))
        for name, kind in types.items()
    )
    groups = Categories(cohort.treated.astype(np.int64), (arms.untreated, arms.treated))
    return describe(columns, arms.column, groups)


def _incomparable(
    cohort: TreatmentCohort, overlap: Overlap, balance: tuple[Balance, ...]
) -> Iterator[str]:
    rows, treated = len(cohort.y), int(cohort.treated.sum())
    if not cohort.features.names and cohort.graph is None:
        yield (
            "Nothing was adjusted for, which is right only if the treatment was given at random. "
            "Otherwise, name what bore on its choice with --adjust."
        )
    if overlap.poor:
        beyond = (
            f"{overlap.out_of_reach:,} of {rows:,} patients had next to no chance of one arm "
            f"(under 1/{RARELY} of the average), and "
        )
        yield GraveWarning(
            f"The arms overlap poorly: {beyond * bool(overlap.out_of_reach)}weighting leaves an "
            f"effective {overlap.effective_treated:,.0f} of {treated:,} treated and "
            f"{overlap.effective_untreated:,.0f} of {rows - treated:,} untreated. The estimate "
            "leans on a few patients or on extrapolation, and its interval may be too narrow. "
            "Keep to the kinds of patient who could have had either."
        )
    if lone := [
        row.variable if row.level is None else f"{row.variable} = {row.level}"
        for row in balance
        if np.isnan(row.variance_ratio)
        and row.treated != row.untreated
        and {row.treated, row.untreated} & {0, 1}
    ]:
        yield (
            f"Some kinds of patient are found in one arm only, going by {listing(lone)}. What the "
            "other arm would do for them is extrapolated. Merge rare levels, or leave them out."
        )
    if uneven := [row for row in balance if abs(row.after) > IMBALANCE]:
        worst = max(abs(row.after) for row in uneven)
        yield (
            f"After weighting the arms still differ in "
            f"{listing(dict.fromkeys(row.variable for row in uneven))}, by up to {worst:.2f} "
            "standard deviations. The model of treatment may need curves or interactions in "
            "--adjust, such as rcs(age,4)."
        )


def _too_little(cohort: TreatmentCohort, terms: int, clusters: int | None) -> Iterator[str]:
    arms = {"treated": cohort.y[cohort.treated], "untreated": cohort.y[~cohort.treated]}
    scarcest = min((len(y), f"{name} patient") for name, y in arms.items())
    if cohort.is_binary:
        sides = {"event": 1, "non-event": 0}
        count, noun, arm = min(
            (int((y == side).sum()), noun, name)
            for name, y in arms.items()
            for noun, side in sides.items()
        )
        if count < _FEW_EVENTS:
            text = (
                f"The {arm} have {counted(count, noun)}, too few for the intervals to be trusted."
            )
            yield text if count else GraveWarning(text)
        scarcest = min(scarcest, *((int((cohort.y == s).sum()), n) for n, s in sides.items()))
    if scarcest[0] < max(_ROWS_PER_TERM * terms, 0 if cohort.is_binary else 2 * _FEW_EVENTS):
        shared = f" for {counted(terms, 'term')}" if terms else ""
        yield f"With {counted(*scarcest)}{shared}, the intervals are likely to be too narrow."
    if clusters is not None and clusters < _FEW_CLUSTERS:
        yield f"With only {clusters} clusters in --patient, the intervals may be too narrow."
