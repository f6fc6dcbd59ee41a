"""The options that several commands take."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from bedside.commands.declaration import Declared, NextStep, Option, Options, declared, flag
from bedside.errors import InputError
from bedside.studies.lists import Names, Numbers

if TYPE_CHECKING:
    from bedside.outcomes.saved import ModelSource
    from bedside.tables import Source

READING, RUNNING = "Reading the file", "Output and running"


def place_in_help(each: Declared) -> int:
    """Options without a heading come first, then a command's own headings, then these two."""
    return {None: 0, READING: 2, RUNNING: 3}.get(each.option.group, 1)


OUTCOME = Option(
    "The column that holds the outcome.",
    "Outcome",
    "column",
    hint="What happened to each patient.",
    guess="outcome",
)
Outcome = Annotated[str | None, OUTCOME]
Positive = Annotated[
    str | float | None,
    Option(
        "The value that marks an event. Not needed for 0/1, yes/no or true/false.",
        "Which value is the event?",
        "value",
        hint="",
        guess="event",
    ),
]
Percent = Annotated[
    bool,
    Option(
        "The risks are percentages without the sign, from 0 to 100.",
        "The risks are percentages, from 0 to 100",
    ),
]
Thresholds = Annotated[
    Numbers | None,
    Option("Risks at or above which a patient is treated, such as 10%,20%.", "Thresholds"),
]
By = Annotated[Names | None, Option("Columns that define subgroups.", "Subgroups", "columns")]
Patient = Annotated[
    str | None,
    Option(
        "The column that identifies patients with several rows. Splits and resamples then keep "
        "each patient whole.",
        "Patient",
        "column",
        hint="Only if a patient can have several rows.",
    ),
]
Features = Annotated[
    Names | None,
    Option("The columns to use. By default, all but identifiers.", "Use only", "columns"),
]
Exclude = Annotated[Names | None, Option("Columns to leave out.", "Leave out", "columns", hint="")]
Categorical = Annotated[
    Names | None,
    Option(
        "Columns whose numbers are codes for categories.",
        "Numbers that are codes for categories",
        "columns",
        hint="",
    ),
]
DateOrder = Annotated[
    str | None,
    Option(
        "How to read 01/02/03, where the file leaves it open: dmy, mdy or ymd.",
        "Order in dates",
        hint="",
        choices={"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
        open=True,
        unset="Find it",
        group=READING,
    ),
]
Labels = Annotated[
    "Source | None",
    Option(
        "A data dictionary, for the names and units in tables and figures: a table with column, "
        "label and perhaps unit and levels, or REDCap's own.",
        "Data dictionary",
        "table",
        hint="For names and units in the report: column, label and unit, or REDCap's own.",
        group=READING,
    ),
]
ModelFile = Annotated[
    "ModelSource | None",
    Option(
        "A model.bedside, from fit, define or calibrate, to apply to these patients first.",
        "Or a saved model",
        "model",
        hint="One that you built or defined here, or a model.bedside.",
    ),
]
Scheduler = Annotated[
    str | None,
    Option(
        "Send the work, and the data with it, to the Dask cluster at this address.",
        group=RUNNING,
        recorded=False,
    ),
]


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    seed: int = Option("The same seed gives the same numbers.", "Seed", group=RUNNING).default(0)
    jobs: int = Option("Cores to use; -1 for all of them.", group=RUNNING, recorded=False).default(
        1
    )


@dataclass(frozen=True, kw_only=True)
class FollowUpOptions(RunOptions):
    """Which value of an outcome is the event, and how long each patient was followed for it."""

    positive: Positive = None
    time: Names | None = Option(
        "For a time to an event: the column of follow-up, or those of its first and last dates.",
        "Follow-up time",
        "columns",
        hint="Only if patients were followed for different lengths of time.",
        guess="follow-up",
    ).default(None)
    horizon: str | float | None = Option(
        "With --time, the time by which the risks predict the event: in the same unit, or like 5y.",
        "Horizon",
        hint="In the unit of follow-up, or like 5y if its column names the unit.",
        guess="horizon",
    ).default(None)
    censored: str | float | None = Option(
        "With --time, the value that marks censoring; by default 0. Any value but it and the event "
        "is a competing event.",
        "Value that marks censoring",
        "value",
        hint="Any value but this and the event is a competing event.",
        unset="0",
    ).default(None)
    date_order: DateOrder = None


@dataclass(frozen=True, kw_only=True)
class KindOptions(FollowUpOptions):
    """How an outcome is read, beside the name of its column."""

    kind: Annotated[
        str | None,
        Option(
            "The kind of outcome, where the column leaves it open: binary, multiclass, ordinal, "
            "continuous or time-to-event.",
            "Kind of outcome",
            hint="",
            choices="bedside.outcomes.names:KINDS",
            unset="Find it",
        ),
    ] = None
    order: Annotated[
        Names | None,
        Option(
            "The levels of an ordinal outcome, lowest first, where they are not numbers.",
            "Order of the levels",
            hint="Lowest first, such as mild,moderate,severe.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class OutcomeOptions(KindOptions):
    weights: Annotated[
        str | None,
        Option(
            "The column of sampling weights: how many of the population each row stands for.",
            "Sampling weights",
            "column",
        ),
    ] = None


NEIGHBOURS = Option(
    "A table with two columns: each row names two linked sites.", "Neighbours", "table"
)
TIME = Option(
    "The column of dates, or two columns: a date and a time, a year and a week, or a year and a "
    "month.",
    "Time",
    "columns",
    hint="The column of dates, or two columns, such as a year and a week.",
    guess="time",
)


@dataclass(frozen=True, kw_only=True)
class CalendarOptions(RunOptions):
    weeks: str | None = Option(
        "How weeks are numbered, where the file leaves it open: mmwr, iso or 52.",
        "Numbering of weeks",
        hint="",
        choices={"mmwr": "MMWR (United States)", "iso": "ISO", "52": "Always 52 a year"},
        open=True,
        unset="Find it",
        group=READING,
    ).default(None)
    date_order: DateOrder = None


@dataclass(frozen=True, kw_only=True)
class SeriesOptions(CalendarOptions):
    time: Names | None = replace(
        TIME, help=f"{TIME.help} Leave it out if the periods run across the header."
    ).default(None)
    site: Names | None = Option(
        "The column or columns that name the site. Without it, each value column is a site.",
        "Site",
        "columns",
        hint="The column that names each row's site. With none, each column of values is a site.",
        guess="site",
    ).default(None)
    value: Names | None = Option(
        "The columns of values. With --site, each is a channel of its site.",
        "Values",
        "columns",
        hint="With none ticked, the columns that look like series; the report names any left out. "
        "A list of cases needs none.",
        guess="value",
    ).default(None)
    cumulative: bool = Option(
        "The values are running totals, so take each period's rise.",
        "The values are running totals",
        group=READING,
    ).default(False)
    gaps: str | None = Option(
        "What an empty cell or an absent row means: missing (the default) or zero.",
        "An empty cell or absent row is",
        hint="",
        choices={"zero": "Zero"},
        open=True,
        unset="Missing",
        group=READING,
    ).default(None)
    line_list: bool = Option(
        "Each row is one case. A period without any counts 0.",
        "Each row is one case",
        guess="cases",
    ).default(False)
    step: str | None = Option(
        "Count the cases by day, week or month. By default, as they are dated.",
        "Count cases by",
        hint="",
        choices={"day": "Day", "week": "Week", "month": "Month"},
        unset="As dated",
    ).default(None)
    now: str | None = Option(
        "The day on which the list of cases was closed; by default its last date. Nothing later "
        "is seen.",
        "As of",
        hint="By default, the last date in the list of cases.",
    ).default(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self._needing_cases():
            if self.is_set(name):
                raise InputError(f"{flag(name)} is for a list of cases, so it needs --line-list.")

    def _needing_cases(self) -> tuple[str, ...]:
        return () if self.line_list else ("step", "now")

    def layout(self) -> dict[str, Any]:
        """The keywords of `read_series` that also hold for another version of the same file."""
        names = declared(SeriesOptions).keys() - declared(RunOptions)
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class ReportedOptions(SeriesOptions):
    """For a command that allows for late reports, through `read_completed`."""

    reported: str | None = Option(
        "The column with the date of each report, to allow for what is still to come. Rows are "
        "cases, or with --value counts of new reports.",
        "Date of report",
        "column",
        hint="When each case became known.",
        guess="reported",
    ).default(None)
    max_delay: int | None = Option(
        "The delay, in periods, after which a count is taken as complete. By default the longest "
        "in the file, stragglers aside.",
        "Longest delay",
        range=(1, 120),
    ).default(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_delay is not None and not self._knows_delays():
            raise InputError("--max-delay needs --reported, the column with the date of report.")

    def _knows_delays(self) -> bool:
        return self.reported is not None

    def _needing_cases(self) -> tuple[str, ...]:
        return () if self._knows_delays() else super()._needing_cases()

    def layout(self) -> dict[str, Any]:
        return super().layout() | {"reported": self.reported, "max_delay": self.max_delay}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The keys of `ReadOptions`, which a Python function takes as `**reading`."""

    sheet: str | None = Option(
        "The sheet of an Excel workbook.", "Sheet", "sheet", hint="", unset="Find it", group=READING
    ).default(None)
    missing: Names | None = Option(
        "Codes that stand for a missing value, such as UNK,999, or in one column, chol=0.",
        "Codes for a missing value",
        hint="Such as UNK,999.",
        repeatable=True,
        group=READING,
    ).default(None)
    header: int | None = Option(
        "The line that holds the column names, or 0 if none does.",
        "Line with the column names",
        hint="0 if there is none.",
        group=READING,
    ).default(None)
    separator: str | None = Option(
        "What separates the fields, if it was found wrongly.",
        "Separator",
        hint="",
        choices={",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Vertical bar"},
        open=True,
        unset="Find it",
        group=READING,
    ).default(None)
    decimal: str | None = Option(
        "The decimal mark, where numbers such as 1,234 leave it open.",
        "Decimal mark",
        hint="",
        choices={".": "Point", ",": "Comma"},
        unset="Find it",
        group=READING,
    ).default(None)
    encoding: str | None = Option(
        "The text encoding, such as cp1252, if it was found wrongly.",
        "Text encoding",
        group=READING,
    ).default(None)
    all_rows: bool = Option(
        "Keep the rows that look like totals, footnotes or units.",
        "Keep rows that look like totals, footnotes or units",
        hint="",
    ).default(False)


MODEL_STEPS = (
    NextStep("Validate it on other patients", "evaluate", on_new_file=True),
    NextStep("Repair it for other patients", "calibrate", on_new_file=True),
    NextStep("Apply it to new patients", "predict", on_new_file=True),
)
ALARMS = NextStep("Look for alarms", "detect")
GROWTH = NextStep("Measure the growth", "growth")
FORECAST = NextStep("Forecast the next periods", "forecast")
BULLETIN = NextStep("Write the bulletin", "bulletin")
PATIENTS_FILE = "A row for each patient, with what was known at the start and what happened."
SERIES_FILE = "Dated counts, for one site or many; or a list of cases, each with its date."

FIGURES = Option(
    "Also write each figure as svg, pdf, png or tiff.",
    "Figures as files",
    hint="For a journal or a talk.",
    choices={"pdf": "PDF", "png": "PNG", "svg": "SVG", "tiff": "TIFF"},
    group=RUNNING,
)
