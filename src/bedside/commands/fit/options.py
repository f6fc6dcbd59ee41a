"""The options of `fit`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, NextStep, Option, Tour
from bedside.errors import InputError, choose, in_words
from bedside.studies.lists import Names, listed

if TYPE_CHECKING:
    from bedside.tables import Source

VALIDATION = "Validation"


@dataclass(frozen=True, kw_only=True)
class ModelOptions(shared.OutcomeOptions):
    """What to model and with what. `curve` takes these too."""

    outcome: Annotated[str, shared.OUTCOME]
    features: shared.Features = None
    formula: str | None = Option(
        'The model\'s terms, as in R: "rcs(age,4)*sex + log(crp) + stage". Without --model it is '
        "fitted by plain regression.",
        "Formula",
        "formula",
        hint="To state the model yourself, such as rcs(age,4)*sex + log(crp) + stage.",
    ).default(None)
    exclude: Names | None = Option(
        "Columns to leave out, such as any that are known only after the outcome.",
        "Leave out",
        "columns",
        hint="Tick whatever is not yet known when the risk is needed. Identifiers are left "
        "out anyway.",
        guess="other follow-up",
    ).default(None)
    categorical: shared.Categorical = None
    text: Names | None = Option(
        "Columns of free text, whose words become features.", "Free text", "columns", guess="text"
    ).default(None)
    transpose: bool = Option(
        "The file has a row for each variable, such as a gene, and a column for each sample.",
        "Each row is a variable, and each column a sample",
    ).default(False)
    outcomes: "Source | None" = Option(
        "A second file with each sample's name and outcome.", "File of outcomes", "table"
    ).default(None)
    model: Names = Option(
        "logistic, firth, ridge, lasso, splines, boosting, dp-svm, ac-lr, tree, forest, svm, "
        "mlp, knn and others; with --time, also cox and fine-gray. Several names are "
        "compared, and the best is saved.",
        "Models",
        "names",
        hint="With none ticked, the recommended one. Several are compared.",
        choices="bedside.learners.names:OFFERED_LEARNERS",
        open=True,
    ).default("auto")
    calibrator: str | None = Option(
        "Put smooth, platt, isotonic, logistic, intercept or sir after the model.",
        "Calibrate by",
        hint="",
        choices="bedside.calibrators.names:CALIBRATORS",
    ).default(None)
    select: str | None = Option(
        "Choose columns by t-test, mutual-information, lasso, svm-rfe, genetic or markov-blanket.",
        "Select columns by",
        hint="",
        choices="bedside.learners.names:SELECTORS",
    ).default(None)
    strata: Names | None = Option(
        "With --time, columns whose groups each get a baseline hazard of their own.",
        "Strata",
        "columns",
        hint="With follow-up, groups that each get a baseline hazard of their own.",
    ).default(None)
    unlabelled: bool = Option(
        "Only some positives are confirmed, and the other rows may be either.",
        "Only some positives are confirmed; the rest may be either",
    ).default(False)
    prevalence: str | float | None = Option(
        "For a case-control sample, the share of its population that has the event. With "
        "--unlabelled, the share of all rows that are truly positive, if it is known.",
        "True prevalence",
        hint="For a case-control sample, or if only some positives are confirmed.",
    ).default(None)
    patient: shared.Patient = None
    labels: shared.Labels = None
    scheduler: shared.Scheduler = None
    site: str | None = Option(
        "Test on each site of this column in turn, to show how the model travels.",
        "Site",
        "column",
        group=VALIDATION,
    ).default(None)
    test: "Source | None" = Option(
        "Test on the patients of this other file.",
        "Other patients to validate on",
        "table",
        group=VALIDATION,
    ).default(None)
    holdout: str | float | None = Option(
        "Test on this share of the rows, such as 25%.", "Share held out", group=VALIDATION
    ).default(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        others = {"--features": self.features, "--text": self.text, "--select": self.select}
        for flag, value in others.items():
            if value and self.formula is not None:
                raise InputError(f"--formula states all the terms, so leave out {flag}.")
        timed = [name for name in listed(self.model) if name.lower() in ("cox", "fine-gray")]
        if timed and self.time is None:
            raise InputError(f"--model {timed[0]} needs --time, the follow-up, and --horizon.")


@dataclass(frozen=True, kw_only=True)
class FitOptions(ModelOptions):
    """Build a risk model, and learn how good it really is.

    Gaps and categories need no preparation. Everything is learnt again inside each fold, so the
    validation cannot flatter the model. With --out, the folder gets model.bedside. For example:

        bedside fit patients.csv --outcome died --exclude length_of_stay --out model
    """

    imputations: int | None = Option(
        "Fill the gaps this many times by chained equations, such as 20, and pool the fits.",
        "Imputations",
        hint="For multiple imputation of missing values, such as 20.",
        range=(2, 1000),
    ).default(None)
    imputed: str | None = Option(
        "The column that numbers the completions in a stacked file, such as .imp from mice.",
        "Number of the imputation",
        "column",
        hint="Only if the file is a stack of imputed copies, from mice, Stata or SPSS.",
    ).default(None)
    added: Names | None = Option(
        "Show what these columns, such as a new marker, add to the others.",
        "Added columns",
        "columns",
        hint="To learn what a new marker adds to the other columns.",
    ).default(None)
    validation: str | None = Option(
        "cross-validation (the default), holdout, leave-one-out or bootstrap.",
        "Validation",
        hint="",
        choices=("cross-validation", "holdout", "leave-one-out", "bootstrap"),
        open=True,
        unset="Recommended",
        group=VALIDATION,
    ).default(None)
    folds: int | None = Option(
        "The folds of the cross-validation. By default 10, or 5 from 2,000 patients.",
        "Folds",
        range=(2, 100),
        group=VALIDATION,
    ).default(None)
    repeats: int | None = Option(
        "How often the cross-validation is repeated. By default up to 3, where data are few.",
        "Repeats",
        range=(1, 100),
        group=VALIDATION,
    ).default(None)
    bootstrap: int | None = Option(
        "Correct for optimism with this many bootstrap replicates, such as 200.",
        "Bootstrap replicates",
        range=(20, 5000),
        group=VALIDATION,
    ).default(None)
    permutations: int | None = Option(
        "Get a p-value for the whole procedure from this many shuffles of the outcome.",
        "Permutations",
        range=(1, 10_000),
        group=VALIDATION,
    ).default(None)
    thresholds: shared.Thresholds = None
    by: shared.By = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.method(self.test is not None)
        if self.added and len(listed(self.model)) > 1:
            raise InputError("--added judges one model with and without columns. Name one --model.")
        if self.imputations and self.imputed is not None:
            raise InputError(
                "--imputed reads completions and --imputations makes them. Choose one."
            )

    def method(self, has_test_file: bool) -> str:
        """The one way of validating that the options ask for."""
        from bedside.validation import scheme

        validations = {
            "cross-validation": scheme.CROSS_VALIDATION,
            "cv": scheme.CROSS_VALIDATION,
            "holdout": scheme.HOLDOUT,
            "hold-out": scheme.HOLDOUT,
            "leave-one-out": scheme.LEAVE_ONE_OUT,
            "loo": scheme.LEAVE_ONE_OUT,
            "bootstrap": scheme.BOOTSTRAP,
        }
        implied = {
            "--folds": (self.folds, scheme.CROSS_VALIDATION),
            "--repeats": (self.repeats, scheme.CROSS_VALIDATION),
            "--holdout": (self.holdout, scheme.HOLDOUT),
            "--bootstrap": (self.bootstrap, scheme.BOOTSTRAP),
            "--site": (self.site, scheme.SITES),
            "--test": (has_test_file or None, scheme.TEST_FILE),
        }
        asked = {flag: method for flag, (value, method) in implied.items() if value is not None}
        if self.validation is not None:
            named = choose(validations, self.validation, "--validation")
            asked[f"--validation {self.validation}"] = named
        if len(set(asked.values())) > 1:
            raise InputError(f"{in_words(asked)} ask for different validations. Choose one.")
        return next(iter(asked.values()), scheme.CROSS_VALIDATION)


_HARD = "Hard data"
COMMAND = Command(
    FitOptions,
    tours={
        "fit": Tour("Can I build a risk model, and how good is it really?"),
        "formula": Tour(
            "What does a new marker add to the model that I state?", "example_of_formula"
        ),
        "continuous": Tour("How long will this patient stay?", "example_of_continuous"),
        "ordinal": Tour("How disabled will this patient be?", "example_of_ordinal"),
        "missing": Tour("What do the missing values cost?", "example_of_gaps", _HARD),
        "survival": Tour("Who will relapse, and when, if some die first?", "example_of_survival"),
        "sites": Tour("Does the model travel between hospitals?", "example_of_sites", _HARD),
        "unlabelled": Tour(
            "Which unreviewed records should be next?", "example_of_unlabelled", _HARD
        ),
        "genes": Tour("Which of many genes matter?", "example_of_genes", _HARD),
        "text": Tour("Which abstracts need reading?", "example_of_text", _HARD),
    },
    saves_model=True,
    form=Form(
        "Build a model",
        "Can I build a risk model, and how good is it?",
        main=("outcome", "positive", "exclude", "model", "formula"),
        needs=shared.PATIENTS_FILE,
        suits="patients",
        downloads={"model.bedside": "the model"},
        steps=(*shared.MODEL_STEPS, NextStep("See whether more patients would help", "curve")),
    ),
    examples={
        "patients": Example(
            "Build a risk calculator",
            "Age, blood pressure and creatinine of 800 admissions, and who died.",
            "simulated_patients:admissions",
            "simulated_patients.csv",
            {"outcome": ["died"], "exclude": ["hospital"], "model": ["splines"]},
        )
    },
)
