"""The options of `size`."""

from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, Option, Tour

_TIMED, _AMOUNT, _VALIDATING = "Time to an event", "Continuous outcome", "Validation"
_WIDTH = (0.001, 2)


@dataclass(frozen=True, kw_only=True)
class SizeOptions(shared.RunOptions):
    """Learn how many patients it takes to develop a model, or to validate one.

    It needs no data, only what you expect of the outcome and of the model. For example:

        bedside size --kind binary --parameters 24 --prevalence 17.4% --r2 0.288
    """

    kind: str = Option(
        "The kind of outcome: binary, time-to-event or continuous.",
        "Kind of outcome",
        hint="",
        choices={"time-to-event": "Time to an event", "continuous": "Continuous"},
        open=True,
        unset="Binary",
    ).default("binary")
    parameters: int | None = Option(
        "The candidate parameters: one for a number, one less than its levels for a category, and "
        "one for each further term of a spline or an interaction.",
        "Candidate parameters",
        range=(1, 100_000),
    ).default(None)
    prevalence: str | float | None = Option(
        "The share of patients who have the event, such as 12%. To validate a model of a time to "
        "an event, the risk by its horizon.",
        "Share with the event",
    ).default(None)
    auc: float | None = Option(
        "The AUC or C-statistic that you expect in new patients.",
        "Expected AUC",
        range=(0.501, 0.999),
    ).default(None)
    r2: float | None = Option(
        "The R² that you expect in new patients. For an event it is Cox and Snell's, not "
        "Nagelkerke's.",
        "Or expected R²",
        range=(0.0001, 0.999),
    ).default(None)
    shrinkage: float = Option(
        "The lowest calibration slope to expect of the new model.", "Shrinkage", range=(0.5, 0.999)
    ).default(0.9)
    rate: float | None = Option(
        "Events for each unit of follow-up, such as 0.065 a year.",
        "Event rate",
        range=(1e-9, 1e6),
        group=_TIMED,
    ).default(None)
    follow_up: float | None = Option(
        "The mean follow-up, in that unit.", "Mean follow-up", range=(1e-6, 1e9), group=_TIMED
    ).default(None)
    horizon: float | None = Option(
        "The time by which the risks predict the event, in that unit.",
        "Horizon",
        range=(1e-6, 1e9),
        group=_TIMED,
    ).default(None)
    lost: str | float | None = Option(
        "For a validation, the share whose follow-up would end before the horizon, such as 20%.",
        "Share censored before the horizon",
        group=_TIMED,
    ).default(None)
    mean: float | None = Option("The outcome's mean.", "Mean", group=_AMOUNT).default(None)
    sd: float | None = Option(
        "The outcome's standard deviation.",
        "Standard deviation",
        range=(1e-12, 1e12),
        group=_AMOUNT,
    ).default(None)
    validate: bool = Option(
        "Plan the validation of an existing model.",
        "Validate an existing model, and develop none",
        group=_VALIDATING,
    ).default(False)
    auc_width: float = Option(
        "The width of the 95% interval of the AUC.",
        "Width for the AUC",
        range=_WIDTH,
        group=_VALIDATING,
    ).default(0.1)
    slope_width: float = Option(
        "The width of the 95% interval of the calibration slope.",
        "Width for the slope",
        range=_WIDTH,
        group=_VALIDATING,
    ).default(0.2)
    ratio_width: float = Option(
        "The width of the 95% interval of observed over expected.",
        "Width for observed over expected",
        range=_WIDTH,
        group=_VALIDATING,
    ).default(0.2)
    r2_width: float = Option(
        "The width of the 95% interval of a continuous outcome's R².",
        "Width for R²",
        range=_WIDTH,
        group=_VALIDATING,
    ).default(0.1)
    mean_width: float | None = Option(
        "The width of the 95% interval of the mean error, in a continuous outcome's unit.",
        "Width for the mean error",
        range=(1e-12, 1e12),
        group=_VALIDATING,
    ).default(None)


COMMAND = Command(
    SizeOptions,
    tours={"size": Tour("How many patients do I need?")},
    arguments=(),
    reads_tables=False,
    form=Form(
        "Plan a study",
        "How many patients do I need?",
        main=("kind", "parameters", "prevalence", "auc", "r2", "validate"),
    ),
)
