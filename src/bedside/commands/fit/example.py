"""`fit` in the demo."""

from pathlib import Path

from bedside.commands import simulated_patients
from bedside.commands.fit.function import Fit, fit


def example(folder: Path) -> Fit:
    path = simulated_patients.admissions(folder)
    return fit(path, outcome="died", exclude="hospital", folds=5, repeats=1, thresholds=0.2)


def example_of_gaps(folder: Path) -> Fit:
    path = simulated_patients.clinic_visits(folder)
    return fit(path, outcome="progressed", model="logistic", imputations=40, folds=5, repeats=1)


def example_of_formula(folder: Path) -> Fit:
    path = simulated_patients.admissions(folder)
    formula = "rcs(systolic,4) + age*sex + admission + log(creatinine)"
    labels = simulated_patients.admissions_dictionary(folder)
    return fit(
        path, outcome="died", formula=formula, added="creatinine", labels=labels, folds=5, repeats=1
    )


def example_of_survival(folder: Path) -> Fit:
    path = simulated_patients.relapses(folder)
    return fit(
        path,
        outcome="status",
        positive="relapse",
        time="days",
        horizon="5y",
        model="cox",
        folds=5,
        repeats=1,
    )


def example_of_sites(folder: Path) -> Fit:
    path = simulated_patients.admissions(folder)
    return fit(path, outcome="died", site="hospital", model="splines")


def example_of_continuous(folder: Path) -> Fit:
    path = simulated_patients.strokes(folder)
    return fit(path, outcome="nights", kind="continuous", exclude="disability", folds=5, repeats=1)


def example_of_ordinal(folder: Path) -> Fit:
    path, order = simulated_patients.strokes(folder), simulated_patients.DISABILITY
    return fit(
        path, outcome="disability", order=order, exclude="nights", model="ordinal", repeats=1
    )


def example_of_unlabelled(folder: Path) -> Fit:
    path = simulated_patients.discharges(folder)
    return fit(path, outcome="error", unlabelled=True, folds=5, repeats=1)


def example_of_genes(folder: Path) -> Fit:
    genes, samples = simulated_patients.genes(folder)
    return fit(
        genes,
        transpose=True,
        outcomes=samples,
        outcome="relapse",
        model="ridge",
        select="t-test",
        folds=5,
        repeats=1,
    )


def example_of_text(folder: Path) -> Fit:
    path = simulated_patients.abstracts(folder)
    return fit(path, outcome="included", text="abstract", folds=5, repeats=1)
