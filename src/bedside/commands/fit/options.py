"""The options of `fit`, as the user gave them."""

from dataclasses import dataclass

from bedside.errors import InputError, choose, in_words
from bedside.learners.procedure import Procedure
from bedside.studies import lists
from bedside.studies.lists import Names, Numbers
from bedside.validation import scheme

VALIDATIONS = {
    "cross-validation": scheme.CROSS_VALIDATION,
    "cv": scheme.CROSS_VALIDATION,
    "holdout": scheme.HOLDOUT,
    "hold-out": scheme.HOLDOUT,
    "leave-one-out": scheme.LEAVE_ONE_OUT,
    "loo": scheme.LEAVE_ONE_OUT,
    "bootstrap": scheme.BOOTSTRAP,
}
_RANGES = {
    "folds": (2, 100),
    "repeats": (1, 100),
    "bootstrap": (20, 5000),
    "permutations": (1, 10_000),
}


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What to model and with what, then how to validate and report it."""

    outcome: str
    positive: str | float | None = None
    features: Names | None = None
    exclude: Names | None = None
    categorical: Names | None = None
    text: Names | None = None
    model: Names = "auto"
    calibrator: str | None = None
    select: str | None = None
    patient: str | None = None
    site: str | None = None
    unlabelled: bool = False
    prevalence: str | float | None = None

    validation: str | None = None
    folds: int | None = None
    repeats: int | None = None
    holdout: str | float | None = None
    bootstrap: int | None = None
    permutations: int | None = None
    thresholds: Numbers | None = None
    by: Names | None = None

    def __post_init__(self) -> None:
        for name, (fewest, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not fewest <= value <= most:
                raise InputError(f"--{name} must be from {fewest} to {most:,}, not {value}.")
        self.procedures()

    def procedures(self) -> dict[str, Procedure]:
        """The candidates, by name."""
        stated = self.prevalence
        prevalence = None if stated is None else lists.proportion(stated, "--prevalence")
        names = [name.lower().replace("_", "-") for name in lists.listed(self.model)]
        return {
            name: Procedure(name, self.select, self.calibrator, self.unlabelled, prevalence)
            for name in names or ["auto"]
        }

    def method(self, has_test_file: bool) -> str:
        """The one way of validating that the options ask for."""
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
            named = choose(VALIDATIONS, self.validation, "--validation")
            asked[f"--validation {self.validation}"] = named
        if len(set(asked.values())) > 1:
            raise InputError(f"{in_words(asked)} ask for different validations. Choose one.")
        return next(iter(asked.values()), scheme.CROSS_VALIDATION)
