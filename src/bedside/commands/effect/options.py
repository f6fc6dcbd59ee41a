"""The options of `effect`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Example, Form, Option, Tour
from bedside.errors import InputError
from bedside.studies.lists import Names

if TYPE_CHECKING:
    from bedside.commands.effect.graph import GraphSource

CENSORING = (
    "effect cannot use a censored outcome: patients who were followed only briefly would count as "
    "never having the event, and the arm that was followed for longer would look worse. Use an "
    "outcome that is known for everyone, such as death within 30 days, or get an adjusted hazard "
    "ratio from bedside fit --time --model cox."
)


@dataclass(frozen=True, kw_only=True)
class EffectOptions(shared.RunOptions):
    """Estimate what a treatment does, allowing for who got it.

    Compares the outcome had everyone been treated with the outcome had no one been. For example:

        bedside effect cohort.csv --treatment drug --outcome died --adjust age,sex,severity
    """

    treatment: Annotated[
        str,
        Option(
            "The column that says which of two arms each patient was in.",
            "Treatment",
            "column",
            guess="treatment",
        ),
    ]
    outcome: Annotated[str, shared.OUTCOME]
    treated: str | float | None = Option(
        "The value that marks the treated. Not needed for 0/1, yes/no or true/false.",
        "Which value marks the treated?",
        "value",
        hint="",
        of="treatment",
    ).default(None)
    positive: shared.Positive = None
    adjust: Names | None = Option(
        'What to adjust for: columns such as age,sex, or terms such as "rcs(age,4) + sex".',
        "Adjust for",
        "columns",
        hint="What was known before treatment, and bore on its choice or on the outcome.",
    ).default(None)
    formula: str | None = Option(
        "More terms to adjust for, written as for fit.",
        "More terms",
        "formula",
        hint="Curves and interactions, such as rcs(age,4) + log(crp).",
    ).default(None)
    graph: "GraphSource | None" = Option(
        "A causal graph, which chooses what to adjust for or checks --adjust: a file of DOT, of "
        'dagitty, of a network or with the columns from and to, or arcs such as "a->b,a->c".',
        "Causal graph",
        "table",
        hint='From dagitty or "Find connections", or a table with the columns "from" and "to".',
    ).default(None)
    by_arm: bool = Option(
        "Model the outcome in each arm apart, so that the effect may vary with every term.",
        "Model the outcome in each arm apart",
        hint="",
    ).default(False)
    kind: str | None = Option(
        "The kind of outcome, where the column leaves it open: binary or continuous.",
        "Kind of outcome",
        hint="",
        choices={"binary": "An event", "continuous": "An amount"},
        open=True,
        unset="Find it",
    ).default(None)
    categorical: shared.Categorical = None
    patient: str | None = Option(
        "The column that identifies patients with several rows, or clusters such as practices. "
        "The intervals then allow for them.",
        "Patient or cluster",
        "column",
        hint="Only if a patient can have several rows, or treatment was given by cluster.",
    ).default(None)
    imputations: int = Option(
        "How often to fill gaps in the columns adjusted for, by chained equations.",
        "Imputations",
        range=(2, 1000),
    ).default(20)
    complete_cases: bool = Option(
        "Leave out the rows with such gaps instead.", "Leave out rows with gaps", hint=""
    ).default(False)
    time: Names | None = Option(
        "Follow-up time. It is refused, since the outcome must be known for everyone."
    ).default(None)
    uncensored: bool = Option(
        "The outcome is known in full for everyone, though a column looks like follow-up time.",
        "No one's follow-up was cut short",
        hint="",
    ).default(False)
    labels: shared.Labels = None
    scheduler: shared.Scheduler = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is not None or self.kind == "time-to-event":
            raise InputError(CENSORING)
        if self.positive is not None and self.kind == "continuous":
            raise InputError("--positive names an event, and an amount has none. Leave it out.")


_QUESTION = "Does the treatment work?"
COMMAND = Command(
    EffectOptions,
    tours={"effect": Tour(_QUESTION)},
    form=Form(
        "Treatment effect",
        _QUESTION,
        main=("treatment", "treated", "outcome", "positive", "adjust"),
        needs="A row for each patient, with the treatment, the outcome and what was known before.",
    ),
    examples={
        "treatment": Example(
            "Estimate a treatment's effect",
            "A drug that seems to harm, because it was given to the sickest.",
            "effect.example:write_cohort",
            "simulated_cohort.csv",
            {
                "treatment": ["steroids"],
                "outcome": ["died"],
                "adjust": ["age", "severity", "copd", "hospital"],
            },
        )
    },
)
