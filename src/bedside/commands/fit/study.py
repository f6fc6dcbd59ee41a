"""Fit the model on all the rows, and judge the procedure that made it on held-out ones."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bedside import progress
from bedside.commands.fit import model_summary, rows, warnings
from bedside.commands.fit.design import Design, parameters
from bedside.commands.fit.options import FitOptions
from bedside.commands.fit.result import FitStudy
from bedside.commands.fit.validating import ValidationRun, check_splits, choose_scheme, validate
from bedside.errors import InputError
from bedside.fitted.formula import Mean, chain
from bedside.learners.findings import Fitted
from bedside.learners.names import LEARNERS
from bedside.learners.procedure import Procedure
from bedside.metrics.performance import Performance
from bedside.modelfile import SavedModel
from bedside.parallel import generator
from bedside.studies.risks import read_thresholds
from bedside.studies.subgroups import subgroup_warnings
from bedside.validation import scheme
from bedside.validation.candidates import CHOSEN, Candidates
from bedside.validation.held_out_measures import plan_for
from bedside.validation.importance import importance
from bedside.validation.permutation import permutation_test
from bedside.validation.sample import Sample
from bedside.validation.sample_size import SampleSize, anticipated_r2, sample_size
from bedside.validation.scheme import Scheme


def study_fit(design: Design, options: FitOptions, *, seed: int, jobs: int) -> FitStudy:
    candidates, outcome = design.candidates, design.outcome
    _refuse_unmeasurable(design, options)
    plan = plan_for(design.sample.groups, read_thresholds(options.thresholds, True), seed, jobs)
    validation = choose_scheme(design, options)
    check_splits(design, validation, seed)
    sample = design.sample.take(slice(scheme.development_rows(validation, design.sample)))
    chosen, finals = _final_fits(sample, candidates, validation, seed)
    final = finals[chosen]
    run = validate(design, validation, finals, plan)

    gaps = np.count_nonzero(np.isnan(sample.features.values), axis=0)
    missing = {sample.features.names[at]: int(gaps[at]) for at in np.flatnonzero(gaps)}
    ranked = importance([refit.scrambling for refit in run.refits], sample.units)
    size = _sample_size(sample, run.validated.performance)
    test = None
    if options.permutations:
        test = permutation_test(sample, candidates, options.permutations, seed=seed, jobs=jobs)
    selections = [refit.selection for refit in run.refits if refit.selection]
    descriptions = {
        name: _described(each, finals.get(name)) for name, each in candidates.requested.items()
    }
    about = {"model": chosen, "description": descriptions[chosen]}
    about |= _about(design, sample, validation, run, missing)
    selection = (
        model_summary.selection_summary(final.selection, selections) if final.selection else None
    )
    if selection and candidates.unlabelled:
        # Those measures take the unlabelled for negatives, which serves only to tune.
        selection = replace(selection, by_size=())
    notes = [note for name, fitted in finals.items() for note in _notes(name, fitted, chosen)]
    return FitStudy(
        **vars(run.validated),
        **_equations(chosen, finals, sample, missing),
        inputs=design.inputs,
        warnings=tuple(dict.fromkeys(_warnings(design, sample, validation, run, size, notes))),
        outcome=outcome,
        n=len(sample),
        events=int(sample.y.sum()) if outcome.kind == "binary" else None,
        class_counts=dict(zip(outcome.labels, np.bincount(sample.y).tolist(), strict=True)),
        patients=None if sample.groups is None else np.unique(sample.groups).size,
        rows_left_out=design.rows_left_out,
        features=sample.features.all_names,
        columns_left_aside=design.columns_left_aside,
        missing=missing,
        validation=validation,
        chosen=chosen,
        times_chosen=dict(Counter(refit.chosen for refit in run.refits).most_common()),
        tuning=final.tuning,
        importance=ranked,
        stability=run.stability,
        selection=selection,
        sample_size=size,
        permutation_test=test,
        main=candidates.main,
        descriptions=descriptions,
        takes_gaps=candidates.requested[chosen].method.raw,
        effects=model_summary.effects(
            final.model, sample.features, list(ranked), generator(seed, 4, 0)
        ),
        tree=next((each.tree for each in (final, *finals.values()) if each.tree), None),
        saved=SavedModel(final.model, outcome.column, outcome.labels, about),
        out_of_fold=rows.out_of_fold(design, run.held),
    )


def _refuse_unmeasurable(design: Design, options: FitOptions) -> None:
    if options.unlabelled and (options.thresholds is not None or design.subgroups):
        raise InputError("--thresholds and --by need known negatives, which --unlabelled lacks.")
    if design.sample.classes > 2 and options.thresholds is not None:
        raise InputError("--thresholds needs an outcome with two classes.")


def _final_fits(
    sample: Sample, candidates: Candidates, validation: Scheme, seed: int
) -> tuple[str, dict[str, Fitted]]:
    """The chosen model's name, and the fits that the file or the report needs."""
    progress.announce("Fitting", 0, 1)
    chosen = candidates.choose(sample, seed)
    # The bootstrap needs every apparent fit; a tree is drawn even if it lost.
    needed = candidates.procedures if validation.method == scheme.BOOTSTRAP else (chosen, "tree")
    finals = {
        name: procedure.fit(sample.features, sample.y, sample.groups, seed, inference=True)
        for name, procedure in candidates.procedures.items()
        if name in needed or (procedure.model == "logistic" and not candidates.unlabelled)
    }
    progress.announce("Fitting", 1, 1)
    return chosen, {candidates.main: finals[chosen]} | finals


def _described(procedure: Procedure, fitted: Fitted | None) -> str:
    """On wide data and text, auto is not the mean of three models that its description says."""
    if (
        procedure.method is LEARNERS["auto"]
        and fitted
        and not isinstance(chain(fitted.model.formula).steps[0], Mean)
    ):
        return replace(procedure, model="ridge").description
    return procedure.description


def _notes(name: str, fitted: Fitted, chosen: str) -> list[str]:
    own = name in (chosen, CHOSEN)
    return [
        note if own else f'In "{name}", which is not the saved model: {note}'
        for note in fitted.notes
    ]


def _equations(
    chosen: str, finals: Mapping[str, Fitted], sample: Sample, missing: Mapping[str, int]
) -> dict[str, Any]:
    """The saved model's equation if it has one, or else the plain logistic model's."""
    found: dict[str, Any] = {"equation": None, "strongest_terms": {}, "coefficients": None}
    name = next((n for n in (chosen, *reversed(list(finals))) if finals[n].equation), None)
    if name is None or (equation := finals[name].equation) is None:
        return found
    model = finals[name].model
    if equation.values.size <= model_summary.MOST_TERMS_LISTED and not model.columns.texts:
        return found | {
            "equation": model_summary.logistic_equation(name, equation, model, list(missing))
        }
    return found | {
        "strongest_terms": model_summary.strongest_terms(equation, model, sample.features),
        "coefficients": pl.DataFrame({"term": equation.terms, "coefficient": equation.values}),
    }


def _sample_size(sample: Sample, performance: object) -> SampleSize | None:
    if not isinstance(performance, Performance) or sample.features.texts:
        return None
    rate = float(sample.y.mean())
    # The validated R² holds for the outcome's rate among the tested rows only.
    alike = abs(performance.events / performance.n - rate) < 0.1 * min(rate, 1 - rate)
    r2 = anticipated_r2(performance.log_loss.value if alike else np.inf, rate)
    return sample_size(parameters(sample.features), rate, r2)


def _warnings(
    design: Design,
    sample: Sample,
    validation: Scheme,
    run: ValidationRun,
    size: SampleSize | None,
    notes: list[str],
) -> Iterator[str]:
    found, main = run.validated, design.candidates.main
    yield from (*design.warnings, *run.warnings, *notes)
    if size:
        yield from warnings.size_warning(size, np.unique(sample.units).size)
    if found.unlabelled:
        if validation.method == scheme.HOLDOUT:
            yield warnings.REVIEW_OF_A_HOLDOUT
        yield warnings.UNLABELLED
        if not found.unlabelled.prevalence_stated:
            yield warnings.ESTIMATED_PREVALENCE
        return
    if isinstance(found.performance, Performance):
        yield from warnings.performance_warnings(main, found.performance, validation.method)
    else:
        yield from warnings.class_warnings(design.outcome.labels, run.held.y[run.held.tested])
    if validation.method == scheme.LEAVE_ONE_OUT:
        yield warnings.LEAVE_ONE_OUT
    if sample.groups is not None:
        yield warnings.PATIENT_TESTS
    if parts := (*found.sites, *found.subgroups):
        yield from subgroup_warnings(parts, list(parts[0].models))


def _about(
    design: Design,
    sample: Sample,
    validation: Scheme,
    run: ValidationRun,
    missing: Mapping[str, int],
) -> dict[str, Any]:
    """What the model file says of its own making."""
    performance = run.validated.performance
    auc = {} if performance is None else vars(performance.auc)
    return {
        "command": "fit",
        "n": len(sample),
        "class_counts": np.bincount(sample.y).tolist(),
        "unlabelled": design.candidates.unlabelled,
        "validation": validation.method,
        "auc": auc if auc and np.isfinite(list(auc.values())).all() else None,
        "columns_with_gaps": list(missing),
    }
