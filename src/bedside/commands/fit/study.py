"""Fit the model on all the rows, and judge the procedure that made it on held-out ones."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bedside import progress
from bedside.commands.fit import model_summary, rows, warnings
from bedside.commands.fit.added import added_value, gap_warning
from bedside.commands.fit.design import parameters
from bedside.commands.fit.equation import model_equation
from bedside.commands.fit.missing_values import imputation_summary, imputation_warnings
from bedside.commands.fit.options import FitOptions
from bedside.commands.fit.pace import Pace
from bedside.commands.fit.points.study import by_hand
from bedside.commands.fit.result import FitStudy
from bedside.commands.fit.validating import ValidationRun, check_splits, choose_scheme, validate
from bedside.learners.findings import Fitted
from bedside.metrics.estimate import UNKNOWN
from bedside.modelfile import SavedModel
from bedside.outcomes import characteristics
from bedside.outcomes.design import Design
from bedside.outcomes.kind import Kind
from bedside.outcomes.reading import weighting
from bedside.parallel import generator
from bedside.studies.risks import read_thresholds
from bedside.studies.table_one import TableOne
from bedside.tables import Categories
from bedside.validation import scheme
from bedside.validation.candidates import CHOSEN, Candidates
from bedside.validation.held_out_measures import plan_for
from bedside.validation.importance import importance
from bedside.validation.permutation import permutation_test
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme


def study_fit(design: Design, options: FitOptions, *, seed: int, jobs: int) -> FitStudy:
    candidates, kind, outcome = design.candidates, design.kind, design.outcome
    plan = plan_for(design.sample.groups, read_thresholds(options.thresholds, True), seed, jobs)
    validation = choose_scheme(design, options)
    check_splits(design, validation, seed)
    sample = design.sample.take(slice(scheme.development_rows(validation, design.sample)))
    chosen, finals = _final_fits(sample, candidates, validation, seed, jobs)
    final, strata = finals[chosen], candidates.requested[chosen].strata
    run = validate(design, validation, finals, plan)

    gaps = np.count_nonzero(np.isnan(sample.features.values), axis=0)
    missing = {sample.features.names[at]: int(gaps[at]) for at in np.flatnonzero(gaps)}
    ranked = importance([refit.scrambling for refit in run.refits], sample)
    size = None
    if not sample.features.texts:
        # With selection every candidate counts, not just those that were kept.
        estimated = max(final.parameters or 0, parameters(sample.features))
        size = kind.sample_size(sample, run.validated.performance, estimated)
    events, class_counts = kind.counts(outcome, sample.target)
    test = None
    if options.permutations:
        test = permutation_test(
            sample, candidates, kind.held_out_score, options.permutations, seed=seed, jobs=jobs
        )
    selections = [refit.selection for refit in run.refits if refit.selection]
    descriptions = {
        name: each.described(finals.get(name)) for name, each in candidates.requested.items()
    }
    about = {"model": chosen, "description": descriptions[chosen]}
    about |= _about(design, sample, validation, run, missing)
    selection = (
        model_summary.selection_summary(final.selection, selections) if final.selection else None
    )
    if selection and candidates.null is None:
        # Those measures take the unlabelled for negatives, which serves only to tune.
        selection = replace(selection, by_size=())
    completed = replace(sample, features=final.completions[0]) if final.completions else sample
    particulars = {**run.validated.particulars, **kind.examine(completed, finals, chosen)}
    equations = _equations(
        kind, chosen, finals, sample, () if final.completions else missing, strata
    )
    imputation = imputation_summary(design, finals, chosen, equations["equation"])
    notes = [
        note for name, fitted in finals.items() for note in _notes(name, fitted, chosen, final)
    ]
    run = replace(run, validated=replace(run.validated, particulars=particulars))
    notes += imputation_warnings(design, imputation)
    added = added_value(design, sample, finals, run.validated, run.held, plan.thresholds, seed)
    notes += gap_warning(added, missing)
    own = equations["equation"]
    own = own if own and own.model == chosen else None
    return FitStudy(
        **vars(run.validated),
        **equations,
        **by_hand(design, completed, final.model, own, particulars, plan),
        inputs=design.inputs,
        warnings=tuple(dict.fromkeys(_warnings(design, sample, validation, run, size, notes))),
        outcome=outcome,
        n=len(sample),
        events=events,
        class_counts=class_counts,
        patients=None if sample.groups is None else np.unique(sample.groups).size,
        rows_left_out=design.rows_left_out,
        features=sample.features.all_names,
        strata=strata,
        columns_left_aside=design.columns_left_aside,
        missing=missing,
        imputation=imputation,
        weighting=weighting(sample.target.weights, options.weights, options.prevalence),
        validation=validation,
        chosen=chosen,
        times_chosen=dict(Counter(refit.chosen for refit in run.refits).most_common()),
        added_value=added,
        tuning=final.tuning,
        importance=ranked,
        stability=run.stability,
        selection=selection,
        sample_size=size,
        permutation_test=test,
        main=candidates.main,
        descriptions=descriptions,
        characteristics=_characteristics(design, ranked),
        incomplete_rows=int(np.isnan(sample.features.values).any(axis=1).sum()) if missing else 0,
        test_rows_left_out=design.test_rows_left_out,
        kind=kind,
        stated=getattr(candidates.requested[chosen].specification, "text", None),
        is_recalibrated=options.calibrator is not None,
        places_knots=getattr(candidates.requested[chosen].specification, "places_knots", True),
        takes_gaps=candidates.requested[chosen].method.raw,
        effects=model_summary.effects(
            final.model,
            completed.features,
            list(ranked),
            generator(seed, 4, 0),
            sample.target.weights,
        ),
        tree=next((each.tree for each in (final, *finals.values()) if each.tree), None),
        saved=SavedModel(final.model, outcome.column, outcome.labels, about, outcome.kind),
        out_of_fold=rows.out_of_fold(design, run.held),
    )


def _characteristics(design: Design, ranked: Collection[str]) -> TableOne:
    """By outcome; or with a test file, its rows beside those that made the model."""
    sample = design.sample
    by, groups = characteristics.by_outcome(design.kind, design.outcome, sample.target)
    if design.test_rows:
        tested = np.arange(len(sample)) >= len(sample) - design.test_rows
        by, groups = None, Categories(tested.astype(np.int64), ("Development", "Validation"))
    return characteristics.of_features(sample.features, ranked, design.inputs[0].labels, by, groups)


def _final_fits(
    sample: Sample, candidates: Candidates, validation: Scheme, seed: int, jobs: int
) -> tuple[str, dict[str, Fitted]]:
    """The chosen model's name, and the fits that the file or the report needs."""
    progress.announce("Fitting", 0, 1)
    pace = Pace(sample, candidates, validation, jobs)
    pace.try_a_part(seed)
    chosen = candidates.choose(sample, seed)
    # The bootstrap needs every apparent fit; a tree is drawn even if it lost.
    needed = candidates.procedures if validation.method == scheme.BOOTSTRAP else (chosen, "tree")
    finals = {}
    for name, procedure in candidates.procedures.items():
        is_plain = procedure.is_plain(sample.features, sample.target)
        if name in needed or is_plain:
            finals[name] = procedure.fit(
                sample.features, sample.target, sample.groups, seed, inference=True
            )
            # A plain model's intervals and the final imputations cost far more than a refit.
            if name == chosen and not (is_plain or procedure.imputation):
                pace.first_fit_is_done()
    progress.announce("Fitting", 1, 1)
    return chosen, {candidates.main: finals[chosen]} | finals


def _notes(name: str, fitted: Fitted, chosen: str, final: Fitted) -> list[str]:
    own = name in (chosen, CHOSEN)
    return [
        note if own else f'In "{name}", which is not the saved model: {note}'
        for note in fitted.notes
        if own or note not in final.notes
    ]


def _equations(
    kind: Kind,
    chosen: str,
    finals: Mapping[str, Fitted],
    sample: Sample,
    missing: Collection[str],
    strata: Collection[str],
) -> dict[str, Any]:
    """The saved model's equation if it has one, or else the plain regression's."""
    found: dict[str, Any] = {"equation": None, "strongest_terms": {}, "coefficients": None}
    name = next((n for n in (chosen, *reversed(list(finals))) if finals[n].equation), None)
    if name is None or (equation := finals[name].equation) is None:
        return found
    model = finals[name].model
    if equation.values.size <= model_summary.MOST_TERMS_LISTED and not model.columns.texts:
        return found | {
            "equation": model_equation(
                name, equation, sample.features, kind.words.ratio, list(missing), strata
            )
        }
    return found | {
        "strongest_terms": model_summary.strongest_terms(equation, sample.features),
        "coefficients": pl.DataFrame({"term": equation.terms, "coefficient": equation.values}),
    }


def _warnings(
    design: Design,
    sample: Sample,
    validation: Scheme,
    run: ValidationRun,
    size: Any,
    notes: list[str],
) -> Iterator[str]:
    yield from (*design.warnings, *run.warnings, *notes)
    if size:
        yield from warnings.size_warning(size, np.unique(sample.units).size)
    yield from design.kind.fit_warnings(design, run.validated, run.held, validation)


def _about(
    design: Design,
    sample: Sample,
    validation: Scheme,
    run: ValidationRun,
    missing: Mapping[str, int],
) -> dict[str, Any]:
    """What the model file says of its own making."""
    auc = vars(getattr(run.validated.performance, "auc", UNKNOWN))
    validated = design.kind.validated_phrase(run.validated.performance)
    paired = sample.features.zero_or_one
    return {
        "command": "fit",
        "n": len(sample),
        "fitted_on": design.inputs[0].sha256,
        "class_counts": list(design.kind.counts(design.outcome, sample.target)[1].values()),
        "unlabelled": run.validated.unlabelled is not None,
        "weighted": sample.target.weights is not None,
        "validation": validation.method,
        "auc": auc if np.isfinite(list(auc.values())).all() else None,
        **({"validated": validated} if validated else {}),
        **design.kind.remembered(design.outcome, sample.target),
        "columns_with_gaps": list(missing),
        **({"zero_or_one": paired} if paired else {}),
        **({"value_labels": design.value_labels} if design.value_labels else {}),
    }
