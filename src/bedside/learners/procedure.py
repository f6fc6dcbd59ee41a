"""The whole way from a table's columns to a model, so that all of it can run inside a fold."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.calibrators.names import CALIBRATORS, calibration
from bedside.errors import InputError, choose, listing
from bedside.fitted.encoding import Encoding
from bedside.fitted.features import Features
from bedside.fitted.formula import Formula, chain, logistic_equation
from bedside.fitted.method import Method
from bedside.fitted.model import Model
from bedside.fitted.terms import MOST_STATED_TERMS, as_terms
from bedside.learners.base import Learner, input_for
from bedside.learners.equation import equation_of, with_intervals
from bedside.learners.findings import Fitted, Selection
from bedside.learners.imputation import ENOUGH_TO_PREDICT, Imputation, pooled_fit
from bedside.learners.logistic import MOST_TERMS, Logistic
from bedside.learners.names import LEARNERS, SELECTORS
from bedside.learners.refitting import Refitter, WeightedLogistic, WholeRefit
from bedside.learners.tuned import calibration_folds
from bedside.learners.wald import wald_equation
from bedside.preparation.chained_equations import Completions
from bedside.preparation.encode import learn_encoding
from bedside.preparation.specification import Specification
from bedside.preparation.splines import spline_basis
from bedside.targets import Target


@dataclass(frozen=True)
class Procedure:
    """Impute, encode, select, tune, learn and calibrate, each by name."""

    model: str = "auto"
    select: str | None = None
    calibrator: str | None = None
    learners: Mapping[str, Method] = field(default_factory=lambda: LEARNERS)
    """The table in which `model` is found, which depends on the kind of outcome."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    strata: tuple[str, ...] = ()
    """Columns of categories that get baselines of their own, and no coefficients."""
    specification: Specification | None = None
    """The terms, if a formula states them."""
    left_out: tuple[str, ...] = ()
    """Columns that it does without."""
    imputation: Imputation | None = None
    """Without it, a gap takes its column's typical value."""

    def __post_init__(self) -> None:
        self.description  # noqa: B018  (looks every name up)

    @property
    def method(self) -> Method:
        return choose(self.learners, self.model, "--model")

    @property
    def description(self) -> str:
        return self.described(None)

    def described(self, fitted: Fitted | None) -> str:
        text = (fitted and fitted.method_used) or self.method.description
        if self.specification:
            text += f" with the formula {self.specification.text}"
        if self.left_out:
            text += f", without {listing(self.left_out)}"
        if self.select:
            text += (
                f", on columns chosen by {choose(SELECTORS, self.select, '--select').description}"
            )
        if name := self.calibrator:
            text += f", recalibrated by {choose(CALIBRATORS, name, '--calibrator').description}"
        return text

    def is_plain(self, features: Features, target: Target) -> bool:
        """Whether this is an unpenalised regression, which has an equation with intervals."""
        return bool(self._learner(features, target, 0)._is_plain)

    def check(self, features: Features, target: Target) -> None:
        """Refuse, before any work, what the model cannot take."""
        learner = self._learner(features, target, 0)
        rows, columns = features.values.shape
        if self.imputation:
            self.imputation.check(features)
        if self.specification:
            if self.method.raw:
                raise InputError(f'--model "{self.model}" takes whole columns, and no --formula.')
            columns = len(self.specification.encoding(features).terms)
            if learner._is_plain and columns >= rows:
                raise InputError(
                    f"--formula makes {columns:,} terms, which {rows:,} rows cannot estimate. "
                    "Leave some out, or add --model ridge."
                )
        if not getattr(learner, "_takes_classes", True) and (classes := target.y.max() + 1) > 2:
            raise InputError(
                f'--model "{self.model}" takes only two classes, and the outcome has {classes}. '
                "Choose another model, such as auto or ridge, or recode the outcome as two values."
            )
        if target.weights is not None and not learner._takes_weights:
            able = (name for name, each in self.learners.items() if each.make()._takes_weights)
            raise InputError(
                f'--model "{self.model}" cannot take weights. These can: {listing(able, 12)}.'
            )
        if target.weights is not None and self.select:
            raise InputError(f'--select "{self.select}" cannot take weights. Try --model lasso.')
        is_plain = learner._is_plain
        if features.texts and (is_plain or self.method.raw):
            raise InputError(f'--model "{self.model}" cannot take --text. Choose auto or ridge.')
        if self.select:
            if not columns:
                raise InputError("--select chooses among columns, not words. Try --model lasso.")
            return
        if is_plain and columns >= min(rows, MOST_TERMS + 1):
            raise InputError(
                f'--model "{self.model}" cannot be fitted to {columns:,} columns with {rows:,} '
                "rows. Choose auto, ridge or lasso, or pass --select."
            )
        learner.check_size(rows, columns)

    def fit(
        self,
        features: Features,
        target: Target,
        groups: Integers | None = None,
        seed: int = 0,
        inference: bool = False,
    ) -> Fitted:
        """`inference` adds what only a final model needs."""
        target.check_learnable()
        fitted = self._uncalibrated(features, target, groups, seed, inference)
        if not self.calibrator:
            return fitted
        folds = calibration_folds(target.strata, groups, seed)
        held_out = []
        for train, test in folds:
            inner = None if groups is None else groups[train]
            model = self._uncalibrated(
                features.take(train), target.take(train), inner, seed, False
            ).model
            held_out.append(model.risks(features.take(test)).reshape(len(test), -1))
        outcomes = target.take(np.concatenate([fold.test for fold in folds]))
        curve = calibration(
            self.calibrator, "risk", np.vstack(held_out), outcomes.y, outcomes.weights
        )
        return _followed_by(fitted, curve)

    def refitter(
        self, features: Features, target: Target, groups: Integers | None = None
    ) -> Refitter:
        """For fitting the whole procedure again to many bootstrap samples of these rows."""
        whole = WholeRefit(self.fit, features, target, groups)
        is_plain = self.method is LEARNERS["logistic"] and not (self.select or self.calibrator)
        is_plain = is_plain and not (self.specification or self.left_out or self.imputation)
        return (WeightedLogistic.instead_of(whole) if is_plain else None) or whole

    def without(self, columns: Collection[str]) -> "Procedure":
        specification = self.specification and self.specification.without(columns)
        return replace(self, specification=specification, left_out=tuple(columns))

    def _learner(self, features: Features, target: Target, seed: int) -> Any:
        return _made(self.method, features, seed, **self.settings, **target.learner_settings)

    def _uncalibrated(
        self,
        features: Features,
        target: Target,
        groups: Integers | None,
        seed: int,
        inference: bool,
    ) -> Fitted:
        completions = self.imputation and self.imputation.completions(
            features, target, seed, inference
        )
        selection = None
        if self.specification:
            features = features.named(self.specification.columns)
        elif self.left_out:
            features = features.named(set(features.names) - set(self.left_out))
        if self.select:
            method = choose(SELECTORS, self.select, "--select")
            versions = (
                completions.of(features.names, ENOUGH_TO_PREDICT) if completions else [features]
            )
            selection = _by_majority(
                [_selected(method, each, target.y, groups, seed) for each in versions]
            )
            features = features.named(selection.kept)
        encoding = self._terms(features, target)
        procedure = self._with_fixed_knots(encoding, completions, target) if completions else self

        def learn(rows: Features, final: bool) -> Fitted:
            own = rows.named(features.names) if completions else rows
            return procedure._learnt(encoding, selection, own, target, groups, seed, final)

        if completions:
            return pooled_fit(learn, completions, target, groups, inference)
        return learn(features, inference)

    def _terms(self, features: Features, target: Target) -> Encoding:
        if self.specification:
            return self.specification.encoding(features, target.weights)
        reference = self.is_plain(features, target)
        return _encoding(features, self.method.raw, reference, target.weights, not self.imputation)

    def _with_fixed_knots(
        self, encoding: Encoding, completions: Completions, target: Target
    ) -> "Procedure":
        """Splines of several completions can share an equation only if they share their knots."""
        first = completions[0]
        count = getattr(self._learner(first, target, 0), "knots", None)
        if count is None or first.texts:
            return self
        knots = spline_basis(encoding.matrix(first), count)
        return replace(self, settings={**self.settings, "knots": knots})

    def _learnt(
        self,
        encoding: Encoding,
        selection: Selection | None,
        features: Features,
        target: Target,
        groups: Integers | None,
        seed: int,
        inference: bool,
    ) -> Fitted:
        learner = self._learner(features, target, seed)
        if self.strata:
            learner.set_params(strata=encoding.terms_of(self.strata))
        X = input_for(learner, encoding.matrix(features))
        if self.specification and (undefined := np.isnan(X).any(axis=0)).any():
            raise InputError(
                f"--formula: {listing([encoding.term_names()[undefined.argmax()]])} is undefined "
                "in some rows once their gaps are filled. Work it out in the file, as a column."
            )
        learner.fit(X, target.y, groups, target.weights)
        linear, coefficients = (
            logistic_equation(learner.formula_),
            getattr(learner, "coefficients_", None),
        )
        fitted = Fitted(
            Model(encoding, learner.formula_),
            (
                *learner.notes_,
                *_notes_on_terms(learner, encoding),
                *_pooled_levels(features, encoding),
            ),
            learner.tuning_,
            equation_of(linear, encoding)
            if linear
            else wald_equation(coefficients, _written(learner, encoding, inference), features),
            selection,
            getattr(learner, "labelling_", None),
            learner.nodes(encoding) if hasattr(learner, "nodes") else None,
            getattr(learner, "parameters_", None),
            getattr(learner, "method_used_", None),
            coefficients,
            getattr(learner, "competing_coefficients_", None),
        )
        if not inference:
            return fitted
        fitted = _with_inference(fitted, learner, features, target, groups, seed)
        return replace(fitted, notes=(*fitted.notes, *_inestimable(fitted, learner, self.strata)))


def _made(method: Method, features: Features, seed: int, **options: Any) -> Any:
    if method.raw:
        options["categorical"] = np.array([name in features.levels for name in features.names])
    estimator = method.make(**options)
    if "random_state" in estimator.get_params(deep=False):
        estimator.set_params(random_state=int(seed) % 2**32)
    return estimator


def _encoding(
    features: Features,
    raw: bool,
    reference: bool = False,
    weights: Floats | None = None,
    flag_gaps: bool = True,
) -> Encoding:
    encoding = learn_encoding(
        features, reference=reference, raw=raw, weights=weights, flag_gaps=flag_gaps
    )
    if not encoding.owners.size:
        raise InputError(
            f"Nothing can be learnt from {listing(features.all_names)}: no value or word occurs "
            "in enough rows. Choose other columns with --features."
        )
    return encoding


def _written(learner: Any, encoding: Encoding, inference: bool) -> Encoding:
    """The terms of a final model's equation: with splines, the curved ones too."""
    basis = getattr(learner, "basis_", None)
    if basis is None or not inference or encoding.vocabularies:
        return encoding
    count = encoding.owners.size + sum(knots.size - 2 for knots in basis.knots)
    return as_terms(encoding).with_bends(basis) if count <= MOST_STATED_TERMS else encoding


def _selected(
    method: Method, features: Features, y: Integers, groups: Integers | None, seed: int
) -> Selection:
    """A column is kept if any of its terms is. Text is always kept."""
    columns = replace(features, texts={})
    encoding = _encoding(columns, method.raw)
    selector = _made(method, columns, seed)
    grouping = {"groups": groups} if "groups" in signature(selector.fit).parameters else {}
    selector.fit(encoding.matrix(columns), y, **grouping)
    kept = features.only(np.unique(encoding.source[selector.get_support()]))
    if not kept.names:
        raise InputError("--select found no column worth keeping. Try another selector, or none.")
    curve = (tuple(getattr(selector, name, ())) for name in ("sizes_", "log_loss_", "auc_"))
    return Selection(kept.names, *curve)


def _by_majority(selections: Sequence[Selection]) -> Selection:
    """The columns that at least half the completions chose (Wood, White and Royston 2008)."""
    votes = Counter(name for each in selections for name in each.kept)
    needed = min(len(selections) / 2, max(votes.values()))
    return replace(selections[0], kept=tuple(name for name in votes if votes[name] >= needed))


def _notes_on_terms(learner: Any, encoding: Encoding) -> Iterable[str]:
    knows = hasattr(learner, "notes_on_terms")
    return learner.notes_on_terms(encoding.term_names()) if knows else ()


def _pooled_levels(features: Features, encoding: Encoding) -> list[str]:
    if not encoding.columns.levels:
        return []
    known = encoding.columns.values_of(features)
    lost = np.flatnonzero(np.any(np.isnan(known) & ~np.isnan(features.values), axis=0))
    names = listing(features.names[position] for position in lost)
    note = f"Rare levels of {names} are treated as missing, as there are too many to estimate."
    return [note] if lost.size else []


def _inestimable(fitted: Fitted, learner: Any, strata: Collection[str]) -> list[str]:
    if (equation := fitted.equation) is None:
        # Several classes have no single equation, and their weak penalty shares out the weight.
        terms = fitted.model.encoding.term_names
        names, fate = [terms()[at] for at in getattr(learner, "aliased_", ())], "gains nothing from"
    elif equation.se is None:
        return []
    else:
        lost = (np.isnan(equation.se) & (equation.values == 0))[equation.intercepts :]
        lost[equation.encoding.terms_of(strata)] = False
        names = [equation.terms[equation.intercepts + at] for at in np.flatnonzero(lost)]
        fate = "gives no weight to"
    note = (
        f"These rows cannot estimate {listing(names)}, so the equation {fate} "
        f"{'them: each' if len(names) > 1 else 'it: it'} is constant"
        f"{' within strata' * bool(strata)}, or follows exactly from the terms before it."
    )
    return [note] if names else []


def _with_inference(
    fitted: Fitted,
    learner: Learner,
    features: Features,
    target: Target,
    groups: Integers | None,
    seed: int,
) -> Fitted:
    if not isinstance(learner, Logistic) or learner.covariance_ is None or not fitted.equation:
        return fitted
    encoding = fitted.model.encoding
    equation, covariance = with_intervals(
        fitted.equation, learner, encoding, features, target.y, groups, seed, target.weights
    )
    notes = list(fitted.notes)
    if fitted.selection:
        notes.append(
            "The intervals and p-values of the logistic model are too narrow and too small: they "
            "ignore that its columns were selected on the same rows."
        )
    model = replace(fitted.model, covariance=covariance)
    return replace(fitted, model=model, equation=equation, notes=tuple(notes))


def _followed_by(fitted: Fitted, curve: Formula) -> Fitted:
    model = replace(fitted.model, formula=chain(fitted.model.formula, curve))
    notes, tree = fitted.notes, fitted.tree
    if fitted.equation:
        notes += ("The logistic equation gives the risk before the calibrator is applied.",)
    if tree:
        risks = curve(np.array([node.risks for node in tree])).tolist()
        tree = tuple(replace(node, risks=tuple(own)) for node, own in zip(tree, risks, strict=True))
    return replace(fitted, model=model, notes=notes, tree=tree)
