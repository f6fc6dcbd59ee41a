"""The options of `curve`."""

from dataclasses import dataclass

from bedside.commands.declaration import Command, Form, NextStep, Option, Tour, declared
from bedside.commands.fit.options import VALIDATION, FitOptions, ModelOptions
from bedside.commands.shared_options import PATIENTS_FILE
from bedside.errors import InputError
from bedside.studies import lists
from bedside.studies.lists import Numbers

MOST_SIZES = 30


@dataclass(frozen=True, kw_only=True)
class CurveOptions(ModelOptions):
    """Learn whether more patients would help.

    Each model is fitted again and again at growing training sizes, and tested on other rows. The
    report says whether its curve has flattened. No model is saved. For example:

        bedside curve patients.csv --outcome died --model ridge,boosting --out curves
    """

    sizes: Numbers | None = Option(
        "Training sizes: rows, such as 100,200,400, or shares of the largest, such as "
        "25%,50%,100%.",
        "Training sizes",
    ).default(None)
    folds: int | None = Option(
        "Each repeat is tested on one of this many folds. By default 5.",
        "Folds",
        range=(2, 100),
        group=VALIDATION,
    ).default(None)
    repeats: int | None = Option(
        "The fits at each size. By default 20, or fewer for large tables.",
        "Fits at each size",
        range=(2, 1000),
        group=VALIDATION,
    ).default(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = lists.listed_numbers(self.sizes, "--sizes")
        if self.sizes is not None and not 2 <= len(sizes) <= MOST_SIZES:
            raise InputError(
                f"--sizes takes from 2 to {MOST_SIZES} training sizes, as in 100,200,400 or "
                "25%,50%,100%."
            )

    def of_fit(self) -> FitOptions:
        """Without `repeats`: one is a split here, where for `fit` it is a whole validation."""
        alike = {name: getattr(self, name) for name in declared(ModelOptions)}
        return FitOptions(**alike, folds=self.folds, reading=self.reading)


_QUESTION = "Would more patients help?"
COMMAND = Command(
    CurveOptions,
    tours={"curve": Tour(_QUESTION)},
    form=Form(
        "Learning curve",
        _QUESTION,
        main=("outcome", "positive", "exclude", "model"),
        needs=PATIENTS_FILE,
        downloads={"curve.csv": "the curves"},
        steps=(NextStep("Build the model", "fit"),),
    ),
)
